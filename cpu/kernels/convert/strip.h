/* A conversion is worked through in strips, a row at a time. Each step asks the one before it for
 * the lines that it needs, and keeps what will be asked for again:
 *
 *   convert.c        mixes.c                      sources.c
 *   write     <---   matrix, light, resample <--- mirror, levels, demosaic, read
 */
#pragma once

#include "cpu/kernels/convert/lines.h"

enum { MOSAIC_ROWS = 2 * CIF_DEMOSAIC_REACH + 1, NO_ROW = -1 };

/* The latest rows of a source's flipped picture. Its components have the lines. */
typedef struct {
  Range columns;
  int ring_size; /* a power of two */
  int rows[MAX_TRIANGLE_TAPS];
  bool pads;    /* lines repeat the picture's edges beyond them */
  bool adjusts; /* lines are mirrored, or have levels, after they are read */
} SourceState;

typedef struct {
  Line ring[MAX_TRIANGLE_TAPS];
  Line unadjusted;
  bool is_wanted;
  Value sign; /* CENTRED if a mix calculates with it */
} ComponentState;

typedef struct {
  Line lines[3];
  const Value *results[3]; /* from the first of `samples` */
  Range samples;           /* of the strip that are in the window; none if no target wants them */
  int row;
} MixState;

/* The state of one thread's work on a strip. */
typedef struct {
  const CifSweep *sweep;
  const CifPass *pass;
  const CifConversion *conversion;
  SourceState sources[CIF_MAX_PLANES];
  ComponentState components[CIF_MAX_COMPONENTS];
  MixState mixes[CIF_MAX_MIXES];
  Line mosaic[MOSAIC_ROWS];
  int mosaic_rows[MOSAIC_ROWS];
  Line filled[CIF_MAX_CHANNELS]; /* results with the fill around them */
  Stream stream;
} Strip;

/* Both follow from the mixes' `samples`. */
void ISA(start_sources)(Strip *strip);
void ISA(start_mixes)(Strip *strip);

/* A row of a component's flipped picture, from its source's first column on. */
const Value *ISA(component_line)(Strip *strip, int component, int y);

/* Makes the mix's `results` those of a row within its window. */
void ISA(make_mix)(Strip *strip, int mix, int y);
