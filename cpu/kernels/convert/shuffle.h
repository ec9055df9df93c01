/* A target whose every byte is a constant, or a byte of a source, needs no values. In general each
 * vector of its rows is put together from a few stretches of the sources' rows by vec_pick_bytes(),
 * so that channels, byte orders and mirrors are all data.
 *
 * Between 4:2:0 and packed 4:2:2, chroma is also filtered down the picture. Its bytes keep their
 * columns, so the forms that zip and unzip take them from a blend of rows. Two more
 * kinds of work come close enough: moving deep samples within their words, and doubling chroma. */
#pragma once

#include "cpu/kernels/convert/lines.h"

enum { MAX_TERMS = 8, MAX_RUNS = 8, MAX_PIXEL_BYTES = 8, CONSTANT = -1 };

/* Where a byte of a target's row comes from. */
typedef struct {
  int source;       /* or CONSTANT */
  int offset;       /* in the source's row, or the constant */
  int advance;      /* bytes for each further pixel of the target */
  CifLevels levels; /* at most a negation, which acts on this byte alone */
} Origin;

/* What one load for each stretch adds to a vector. */
typedef struct {
  Vec picks;
  int source, advance;
  int32_t starts[STRETCHES]; /* bytes into the row, for the run's first vector */
} Term;

/* Moves picked samples of two bytes to other bits of those. */
typedef struct {
  int down, up;
  Value max; /* 0 if they stay */
} Realignment;

/* One recipe for the vectors that start at any pixel from `first` to `last`. The ends of a row
 * have their own, because no stretch may pass them. */
typedef struct {
  Codec codec; /* negates the bytes once they are picked */
  Realignment realignment;
  Vec constants;
  Term terms[MAX_TERMS];
  int n_terms;
  int first, last;
} Run;

/* The simplest shuffles are quicker without picks, and so need no such instruction. */
typedef enum {
  SHUFFLE_NONE, /* the target needs values */
  SHUFFLE_PICKED,
  SHUFFLE_COPIED,         /* from the first strand on */
  SHUFFLE_ZIPPED,         /* from the two strands in turn */
  SHUFFLE_ZIPPED_TWICE,   /* from one strand, and between its bytes from two others in turn */
  SHUFFLE_UNZIPPED,       /* every other byte, from the first strand on */
  SHUFFLE_UNZIPPED_TWICE, /* every fourth byte */
  SHUFFLE_DOUBLED,        /* its `columns` need no care at the edges; see doubling.c */
  SHUFFLE_BY_OTHER,       /* it has the bytes halfway between those of another, which makes both */
} ShuffleForm;

/* The sources whose rows are blended, and how. */
typedef struct {
  bool takes[CIF_MAX_PLANES];
  CifSiting siting;
  int height; /* of their pictures; 0 if there are none */
} Blend;

typedef struct {
  Run runs[MAX_RUNS];
  int n_runs;
  ShuffleForm form;
  Origin strands[4]; /* of the first bytes of `columns` */
  int other;         /* the target that an unzipped one also makes, or CIF_UNUSED */

  Range columns, rows;            /* that the form makes; the fill lies around them */
  int first_rows[CIF_MAX_PLANES]; /* of each source, for the first of `rows`; CIF_UNUSED if none */
  Realignment realignment;
  Blend blend; /* its sources' first rows are those of their pictures */

  /* The pixels on either side of `columns`, whose pairs may be half fill or repeat a sample. */
  Origin edges[2][MAX_PIXEL_BYTES];
  uint8_t fill[3 * VEC_BYTES]; /* whole pixels of any size */
} Shuffle;

void ISA(find_shuffles)(const CifPass *pass, Shuffle shuffles[]);
void ISA(shuffle_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows);

/* Two views of a plane have the same rows, so shuffles name only the first. */
CIF_INLINE int first_view(const CifPass *pass, int source) {
  int i = 0;
  while (pass->sources[i].store != pass->sources[source].store ||
         pass->sources[i].plane != pass->sources[source].plane)
    i++;
  return i;
}

CIF_INLINE int source_bytes(const CifPass *pass, int source) {
  return cif_row_bytes(pass->sources[source].layout, pass->sources[source].width);
}

/* Of a byte of pixel x, in the rows of the window. A fourth byte pads three. */
Origin ISA(origin_of)(const CifPass *pass, int target, int x, int byte);

/* Fails if there would be too many runs or terms. */
bool ISA(find_runs)(const CifPass *pass, int target, Shuffle *shuffle);

/* The rows of a target and its sources, from the first of some on. */
typedef struct {
  CifRows sources[CIF_MAX_PLANES], target, other;
  Blend blend; /* its sources start with their pictures */
  int first, count;
  int size; /* of the target's pixels */
  bool streams;
} Slab;

CIF_INLINE const uint8_t *byte_at(const Slab *slab, Origin origin, int y) {
  return cif_row(slab->sources[origin.source], y) + origin.offset;
}

/* The rows that a row of a slab is blended from. One without weight repeats another. */
typedef struct {
  int rows[MAX_TRIANGLE_TAPS], weights[MAX_TRIANGLE_TAPS], total;
} BlendTaps;

CIF_INLINE BlendTaps blend_taps(const Slab *slab, int y) {
  CifTriangle down = cif_triangle(slab->blend.siting, slab->first + y);
  BlendTaps taps = {0};
  UNROLL
  for (int k = 0; k < MAX_TRIANGLE_TAPS; k++) {
    taps.total += taps.weights[k] = cif_triangle_weight(down, k, slab->blend.height);
    taps.rows[k] = cif_triangle_sample(down, taps.weights[k] ? k : 1, slab->blend.height);
  }
  return taps;
}

/* The two rows that chroma which doubles lies between. The weight is in eighths. */
typedef struct {
  int nearest, next, next_weight;
} DoubledRows;

CIF_INLINE DoubledRows doubled_rows(const Slab *slab, int y) {
  int position = slab->blend.siting.start + (slab->first + y) * slab->blend.siting.step;
  int upper = position >> CIF_SITE_BITS, part = position & (CIF_SITE_ONE - 1);
  bool is_lower = part >= CIF_SITE_ONE / 2;
  return (DoubledRows){cif_clamp(upper + is_lower, 0, slab->blend.height - 1),
                       cif_clamp(upper + !is_lower, 0, slab->blend.height - 1),
                       is_lower ? CIF_SITE_ONE - part : part};
}

void ISA(move_strands)(const Shuffle *shuffle, const Slab *slab);
void ISA(double_rows)(const CifSweep *sweep, int target, const Shuffle *shuffle, Range rows);
void ISA(pick_run)(const Run *run, const Slab *slab);
