/* A conversion is worked through in strips, a batch of rows at a time. Each step asks the one
 * before it for the rows that it needs, and keeps what will be asked for again in a ring of lines:
 *
 *   targets.c        mixes.c                      sources.c
 *   write     <---   matrix, light, resample <--- mirror, levels, demosaic, read
 *
 * A short row takes less time than starting a loop, so the shorter they are, the more a batch has.
 * All that batches have in common, such as where every row will be, is worked out first. */
#pragma once

#include "cpu/kernels/convert/fused.h"
#include "cpu/kernels/convert/resample.h"
#include "cpu/kernels/convert/shuffle.h"

enum {
  /* Pixels that are converted at a time. Memory is much quicker at whole rows, and that matters
   * more than whether their lines stay in the first cache. */
  STRIP_WIDTH = 4224,

  /* Values before and after a line, that loops may write to. */
  MARGIN_BEFORE = CIF_CACHE_LINE / sizeof(Value),
  MARGIN_AFTER = 2 * MARGIN_BEFORE,

  /* A filter takes this many rows beyond those of a batch. */
  FILTER_ROWS = MAX_TRIANGLE_TAPS - 2,

  /* What batches are sized for, at most. The lines of a source can be a little longer than the
     strip. */
  MAX_RING_ROWS = 32,
  FAR_RING_VALUES = 16 << 10,

  /* No ring has more values, but a mosaic's, which counts as two. */
  RING_VALUES = FAR_RING_VALUES + MAX_RING_ROWS * 2 * CIF_CACHE_LINE,
  MAX_RINGS = 2 + 2 * CIF_MAX_COMPONENTS + 3 * CIF_MAX_MIXES + CIF_MAX_CHANNELS + 1,
};

/* The rows that some rings have. */
typedef struct {
  Range rows;
  int most;
} Held;

/* The latest rows of a source's flipped picture. Its components have the lines. */
typedef struct {
  Range columns;        /* of the flipped picture */
  Range stored_columns; /* the same, in the source */
  Lines stored;         /* its rows, in the source */
  Held held;
  Channels channels; /* where they are read to */
  bool pads;         /* lines repeat the picture's edges beyond them */
  bool adjusts;      /* lines are mirrored, or have levels, after they are read */
} SourceState;

typedef struct {
  Lines lines, unadjusted;
  bool is_wanted;
  Value sign; /* CENTRED if a mix calculates with it */
} ComponentState;

typedef enum {
  INPUT_FROM_LINE,
  INPUT_RESAMPLED,
  INPUT_FROM_SOURCE, /* only for the loops of fused.h */
} InputRoute;

typedef struct {
  InputRoute route;
  Resampling resampling;
} InputState;

/* Its lines start with the first of `samples`. */
typedef struct {
  Range samples; /* of the strip that are in the window; none if no target wants them */
  Range rows;    /* that were last asked for */
  InputState inputs[3];
  Feed feeds[3];
  Lines lines[3], results[3];
} MixState;

typedef struct {
  int first;      /* column */
  Destination to; /* with no columns if the strip leaves it out */
  void (*fused_loop)(const Fused *job, const Destination *to, Range rows); /* or NULL */
  Fused fused;
  int fused_mixes[3], n_fused_mixes; /* that feed it; they have the same rows */
} TargetState;

/* A mix's results, by the top bits of its centred input. */
typedef struct {
  Value *results[3];
  int bits; /* 0 if the mix has no table */
} MixTable;

/* What is worked out once for a pass. */
typedef struct {
  Shuffle shuffles[CIF_MAX_PLANES];
  MixTable mixes[CIF_MAX_MIXES];
  _Alignas(CIF_CACHE_LINE) Value values[]; /* of those */
} Tables;

/* The state of one thread's work on a strip. */
typedef struct {
  const CifSweep *sweep;
  const CifPass *pass;
  const CifConversion *conversion;
  SourceState sources[CIF_MAX_PLANES];
  ComponentState components[CIF_MAX_COMPONENTS];
  MixState mixes[CIF_MAX_MIXES];
  TargetState targets[CIF_MAX_PLANES];
  Lines mosaic; /* by the source's own rows */
  Held mosaic_held;
  Lines filled[CIF_MAX_CHANNELS]; /* results with the fill around them */
  Lines spare;
  int batch;     /* rows of pixels */
  Value *unused; /* of `memory` */
  _Alignas(CIF_CACHE_LINE) Value memory[MAX_RINGS * RING_VALUES];
} Strip;

/* The least power of two that is enough. */
CIF_INLINE int ring_size(int rows) {
  return rows <= 1 ? 1 : 1 << (32 - __builtin_clz(rows - 1));
}

CIF_INLINE int line_pitch(int count) {
  return MARGIN_BEFORE + cif_divide_up(count, MARGIN_BEFORE) * MARGIN_BEFORE + MARGIN_AFTER;
}

/* Has room for so many consecutive rows of `count` values, until the next strip starts. */
CIF_INLINE Lines ring_new(Strip *strip, int rows, int count) {
  Lines ring = {(uint8_t *)(strip->unused + MARGIN_BEFORE),
                line_pitch(count) * (ptrdiff_t)sizeof(Value), 0, INT32_MAX, ring_size(rows) - 1};
  strip->unused += ring_size(rows) * line_pitch(count);
  return ring;
}

/* The rows of a source's flipped picture. */
CIF_INLINE Lines picture_lines(const Strip *strip, int source) {
  CifRows rows = strip->sweep->sources[source];
  return (Lines){cif_row(rows, stored_row(strip->pass, source, 0)),
                 strip->pass->orientation.flip_y ? -rows.stride : rows.stride, 0,
                 strip->pass->pictures[source].height - 1, -1};
}

/* The samples of a picture of `length` that these of a mix are made from. */
CIF_INLINE Range taps_of(CifSiting siting, Range samples, int length) {
  CifTriangle last = cif_triangle(siting, samples.end - 1);
  return (Range){cif_triangle_sample(cif_triangle(siting, samples.first), 0, length),
                 cif_triangle_sample(last, cif_siting_copies(siting) ? 0 : last.count - 1, length) +
                     1};
}

/* Of a plane `length` long with one for every `sub` pixels, the samples that start within these. */
CIF_INLINE Range samples_in(Range pixels, int sub, int length) {
  int shift = __builtin_ctz(sub);
  return (Range){(pixels.first + sub - 1) >> shift,
                 cif_min((pixels.end + sub - 1) >> shift, length)};
}

CIF_INLINE const CifComponentSource *source_of(const Strip *strip, CifMixInput input) {
  return &strip->conversion->components[input.component];
}

size_t ISA(table_values)(const CifPass *pass, const CifMix *mix);
MixTable ISA(tabulate)(const CifPass *pass, const CifMix *mix, Value *values);
void ISA(look_up)(const MixTable *table, int result, const Value *from, Value *to, int count);

/* These start a strip, in this order. A target says which samples of its mixes it wants, and by
 * what routes. */
void ISA(reset_mixes)(Strip *strip);
void ISA(start_target)(Strip *strip, int target, Range pixels);
void ISA(choose_loop)(Strip *strip, int target);
void ISA(start_sources)(Strip *strip);
void ISA(start_mixes)(Strip *strip);

/* Brings rows of a source's flipped picture to its components' lines. */
void ISA(fetch_rows)(Strip *strip, int source, Range rows);

/* Bring rows within a mix's window to its `feeds`, or to its `results`. */
void ISA(feed_mix)(Strip *strip, int mix, Range rows);
void ISA(make_mix)(Strip *strip, int mix, Range rows);

void ISA(write_target)(Strip *strip, int target, Range rows);
