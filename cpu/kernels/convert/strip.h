/* A conversion is worked through in strips, a row at a time. Each step asks the one before it for
 * the lines that it needs, and keeps what will be asked for again:
 *
 *   targets.c        mixes.c                      sources.c
 *   write     <---   matrix, light, resample <--- mirror, levels, demosaic, read
 *
 * A row takes well under a microsecond, so all that rows have in common is worked out first. */
#pragma once

#include "cpu/kernels/convert/fused.h"
#include "cpu/kernels/convert/shuffle.h"

enum { MOSAIC_ROWS = 2 * CIF_DEMOSAIC_REACH + 1, NO_ROW = -1 };

/* The latest rows of a source's flipped picture. Its components have the lines. */
typedef struct {
  Range columns;        /* of the flipped picture */
  Range stored_columns; /* the same, in the source */
  int ring_size;        /* a power of two */
  int rows[MAX_TRIANGLE_TAPS];
  Channels channels[MAX_TRIANGLE_TAPS]; /* where each of those is read to */
  bool pads;                            /* lines repeat the picture's edges beyond them */
  bool adjusts; /* lines are mirrored, or have levels, after they are read */
} SourceState;

typedef struct {
  Line ring[MAX_TRIANGLE_TAPS];
  Line unadjusted;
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
  int first_row; /* of the flipped picture, for the target's first; unless it is resampled */
  int offset;    /* of its first sample in a line, or in bytes in a row of the source */
  Across across;
  bool is_shallow; /* its values have no more than EXACT_DEPTH bits */
} InputState;

typedef struct {
  Line lines[3];
  Range samples; /* of the strip that are in the window; none if no target wants them */
  InputState inputs[3];
  Feed feeds[3];
  const Value *results[3]; /* from the first of `samples` */
  int row;
} MixState;

typedef struct {
  Range columns; /* none if the strip leaves it out */
  CifRows rows;  /* from the first of those */
  Writer writer;
  void (*fused_loop)(const Fused *job, uint8_t *row, int count, bool streams); /* or NULL */
  Fused fused;
  int fused_mixes[3], n_fused_mixes; /* that feed it; they have the same rows */
} TargetState;

/* Larger tables cost more to make than a small frame saves. */
enum { MAX_TABLE_BITS = 12 };

/* A mix's results, by the top bits of its centred input. */
typedef struct {
  _Alignas(CIF_CACHE_LINE) Value results[3][1 << MAX_TABLE_BITS];
  int bits; /* 0 if the mix has no table */
} MixTable;

/* What is worked out once for a pass. */
typedef struct {
  Shuffle shuffles[CIF_MAX_PLANES];
  MixTable mixes[CIF_MAX_MIXES];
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
  Line mosaic[MOSAIC_ROWS];
  int mosaic_rows[MOSAIC_ROWS];
  Line filled[CIF_MAX_CHANNELS]; /* results with the fill around them */
  Line spare;
} Strip;

/* Of a plane `length` long with one for every `sub` pixels, the samples that start within these. */
CIF_INLINE Range samples_in(Range pixels, int sub, int length) {
  int shift = __builtin_ctz(sub);
  return (Range){(pixels.first + sub - 1) >> shift,
                 cif_min((pixels.end + sub - 1) >> shift, length)};
}

CIF_INLINE const CifComponentSource *source_of(const Strip *strip, CifMixInput input) {
  return &strip->conversion->components[input.component];
}

void ISA(tabulate)(const CifPass *pass, const CifMix *mix, MixTable *table);
void ISA(look_up)(const MixTable *table, int result, const Value *from, Value *to, int count);

/* These start a strip, in this order. A target says which samples of its mixes it wants, and by
 * what routes. */
void ISA(reset_mixes)(Strip *strip);
void ISA(start_target)(Strip *strip, int target, Range pixels);
void ISA(choose_loop)(Strip *strip, int target);
void ISA(start_sources)(Strip *strip);
void ISA(start_mixes)(Strip *strip);

/* A row of a component's flipped picture, from its source's first column on. */
const Value *ISA(component_line)(Strip *strip, int component, int y);

/* Make the mix's `feeds`, or its `results`, those of a row within its window. */
void ISA(feed_mix)(Strip *strip, int mix, int y);
void ISA(make_mix)(Strip *strip, int mix, int y);

void ISA(write_target)(Strip *strip, int target, int y);
