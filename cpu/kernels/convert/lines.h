/* The loops of a conversion. Each works on lines of the values of core/math/conversion.h, and may
 * run on into a line's margins.
 *
 * Multiplications take signed numbers, so what they read is centred: its top bit is flipped. */
#pragma once

#include "cpu/kernels/pixels.h"

typedef uint16_t Value;

#define BYTE_SIGNS ((int32_t)0x80808080)

enum {
  VALUES = VEC_BYTES / sizeof(Value), /* in a vector */
  CENTRED = 0x8000,
  MAX_TRIANGLE_TAPS = 4,

  /* Pixels that are converted at a time. Memory is much quicker at whole rows, and that matters
   * more than whether their lines stay in the first cache. */
  STRIP_WIDTH = 4224,
};

typedef struct {
  _Alignas(CIF_CACHE_LINE) Value margin[CIF_CACHE_LINE / sizeof(Value)];
  Value values[STRIP_WIDTH + 4 * CIF_CACHE_LINE];
} Line;

/* Columns or rows; none unless first < end. */
typedef struct {
  int first, end;
} Range;

CIF_INLINE int range_length(Range range) {
  return range.end - range.first;
}

CIF_INLINE Vec load_values(const Value *from) {
  return vec_load((const uint8_t *)from, VEC_BYTES);
}

CIF_INLINE void store_values(Value *to, Vec v) {
  vec_store((uint8_t *)to, v, VEC_BYTES);
}

CIF_INLINE void fill_values(Value *to, Value value, int count) {
  for (int x = 0; x < count; x += VALUES)
    store_values(to + x, vec_splat_words(value));
}

/* A result of a mix that has no inputs. */
CIF_INLINE Value constant_of(const CifMix *mix, int result) {
  return (Value)cif_clamp(cif_matrix_row(&mix->matrix, result, 0, 0, 0), 0, CIF_VALUE_MAX);
}

/* Where row y of a source's flipped picture is stored. */
CIF_INLINE int stored_row(const CifPass *pass, int source, int y) {
  const CifRect *picture = &pass->pictures[source];
  return picture->y + (pass->orientation.flip_y ? picture->height - 1 - y : y);
}

/* Where the channels of a row go. */
typedef struct {
  Value *lines[CIF_MAX_CHANNELS]; /* NULL for one that is not wanted */
  Value signs[CIF_MAX_CHANNELS];  /* 0 or CENTRED */
} Channels;

void ISA(read_values)(const CifLayout *layout, const uint8_t *row, Range pixels,
                      const Channels *to);

/* For CIF_PACKING_THREES. */
void ISA(read_threes)(int channels, const uint8_t *row, Range pixels, const Channels *to);

/* What a row is written from. Of paired channels, the first has the values of both. */
typedef struct {
  CifLayout layout;
  const Value *lines[CIF_MAX_CHANNELS];
} Writer;

/* `row` is where the first pixel goes. */
void ISA(write_values)(const Writer *writer, uint8_t *row, int count, bool streams, Line *spare);

/* For CIF_PACKING_THREES, with two channels. */
void ISA(write_threes)(const Writer *writer, uint8_t *row, int count, bool streams);

/* Makes red, green and blue from the rows of a mosaic around theirs, which have CIF_DEMOSAIC_REACH
 * more values on each side. The red sample is at (red_x, red_y) from the first pixel. */
void ISA(demosaic)(const Value *const rows[2 * CIF_DEMOSAIC_REACH + 1], int depth, int red_x,
                   int red_y, const Channels *to, int count);

/* The centred lines that a row of a mix's input is made from. Beyond the picture they repeat its
 * edge. */
typedef struct {
  int count, total; /* of the weights */
  const Value *lines[MAX_TRIANGLE_TAPS];
  int weights[MAX_TRIANGLE_TAPS];
} WeightedLines;

enum { MAX_PHASES = 4 };

/* How the samples of a strip are made from such lines; see resample.c. */
typedef struct {
  CifSiting siting;
  Range samples;
  int origin, width; /* the picture's column at which the lines start, and its width */

  Range inner;             /* the samples that need no care at the picture's edges */
  int offsets[MAX_PHASES]; /* of each phase's first tap, in a line */
  int16_t taps[MAX_PHASES][MAX_TRIANGLE_TAPS];
  int total; /* of a sample's taps */
} Across;

Across ISA(plan_across)(CifSiting siting, Range samples, int origin, int width);

/* Values from samples of up to this many bits have room for the fractions of most filters. */
enum { EXACT_DEPTH = 10 };

/* For such values. It fails, and does nothing, if the filter is not one of those. */
bool ISA(blend)(const WeightedLines *from, const Across *across, Value *to);

/* For any values. As above, the result is centred. */
void ISA(resample)(const WeightedLines *from, const Across *across, Value *to);

/* From centred lines to centred lines, which may be the same. An input that a mix lacks has no
 * weight, so any line will do for it. */
void ISA(apply_light)(const CifLight *light, const Value *const from[3], Value *const to[3],
                      int count);

/* From centred lines to plain ones. A line may be both. */
void ISA(apply_matrix)(const CifMatrix *matrix, const Value *const from[3], int n_inputs,
                       Value *const to[3], int n_results, int count);
