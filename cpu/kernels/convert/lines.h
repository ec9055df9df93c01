/* The loops of a conversion. Each works on some rows of the values of core/math/conversion.h, and
 * may run on into a line's margins.
 *
 * They prefetch a row ahead, which is also what is wanted next if a strip ends before the row does.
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
};

/* Where the rows of something are: in a picture, in a ring of lines, or all in one line. */
typedef struct {
  uint8_t *data;
  ptrdiff_t stride;
  int first, last; /* row y is the picture's row first + y, but from 0 to `last` */
  int mask;        /* a ring's size less one, or -1 */
} Lines;

CIF_INLINE void *line_at(const Lines *lines, int y) {
  y += lines->first;
  if (__builtin_expect_with_probability((unsigned)y > (unsigned)lines->last, false, 0.9999))
    y = y < 0 ? 0 : lines->last;
  return lines->data + (y & lines->mask) * lines->stride;
}

CIF_INLINE Lines one_line(Value *line) {
  return (Lines){.data = (uint8_t *)line};
}

CIF_INLINE Lines lines_from(Lines lines, int column) {
  lines.data += column * (ptrdiff_t)sizeof(Value);
  return lines;
}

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

/* Where the channels of some rows go. */
typedef struct {
  Lines lines[CIF_MAX_CHANNELS]; /* without data for one that is not wanted */
  Value signs[CIF_MAX_CHANNELS]; /* 0 or CENTRED */
} Channels;

void ISA(read_values)(const CifLayout *layout, const Lines *from, Range pixels, const Channels *to,
                      Range rows);

/* For CIF_PACKING_THREES. */
void ISA(read_threes)(int channels, const Lines *from, Range pixels, const Channels *to,
                      Range rows);

/* The columns of a target that are written. */
typedef struct {
  CifLayout layout;
  Lines lines; /* from the first of them */
  int count;
  bool streams;
} Destination;

/* Of paired channels, the first has the values of both. */
void ISA(write_values)(const Lines from[CIF_MAX_CHANNELS], const Destination *to, Range rows,
                       const Lines *spare);

/* For CIF_PACKING_THREES, with two channels. */
void ISA(write_threes)(const Lines from[2], const Destination *to, Range rows);

/* Makes red, green and blue from the rows of a mosaic around theirs, which have CIF_DEMOSAIC_REACH
 * more values on each side. The red sample is at (red_x, red_y) from the first pixel. */
void ISA(demosaic)(const Value *const rows[2 * CIF_DEMOSAIC_REACH + 1], int depth, int red_x,
                   int red_y, const Channels *to, int y, int count);

/* From centred lines to centred lines, which may be the same. An input that a mix lacks has no
 * weight, so any line will do for it. */
void ISA(apply_light)(const CifLight *light, const Value *const from[3], Value *const to[3],
                      int count);

/* From centred lines to plain ones. A line may be both. */
void ISA(apply_matrix)(const CifMatrix *matrix, const Lines from[3], int n_inputs,
                       const Lines to[3], int n_results, int count, Range rows);
