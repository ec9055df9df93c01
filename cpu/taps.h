/* Weighted sums of lines of vectors: the one loop that both axes of a separable filter run.
 *
 * Narrow sums take two taps at a time, from lanes that hold two 16-bit neighbours. Wide sums take
 * one, from 32-bit lanes, in doubles; these are exact, as no sum needs more than 50 bits. */
#pragma once

#include "cpu/pixels.h"

enum { MAX_SUMS = 12 }; /* with a weight and a product, these fit 16 registers */

/* `count` lines from `first` on, `stride` vectors apart. In a ring, the line at `end` is the one
 * `size` vectors before it; otherwise `size` is 0. */
typedef struct {
  const Vec *first;
  int count, stride;
  const Vec *end;
  ptrdiff_t size;
} Lines;

static inline bool is_wide(const CifPass *pass) {
  return pass->filter.across->bits != CIF_NARROW_TAP_BITS || pass->layout.depth == 16;
}

/* Narrow weights have zeros around each row, since pairs start at even positions. */
static inline int padded_count(const CifTaps *taps) {
  return taps->count + 3;
}

static inline size_t narrow_table_bytes(const CifTaps *taps) {
  return cif_whole_lines(sizeof(int16_t) * taps->n_rows * padded_count(taps));
}

static inline void make_narrow_table(const CifTaps *taps, int16_t *table) {
  memset(table, 0, narrow_table_bytes(taps));
  for (ptrdiff_t row = 0; row < taps->n_rows; row++)
    for (int k = 0; k < taps->count; k++)
      table[row * padded_count(taps) + 1 + k] = (int16_t)taps->weights[row * taps->count + k];
}

/* The weights of an entry whose first sample is at `position` among the lines' samples. */
CIF_INLINE const void *entry_weights(bool wide, const CifTaps *taps, const int16_t *table,
                                     int entry, unsigned position) {
  ptrdiff_t row = taps->row[entry];
  if (wide)
    return taps->weights + row * taps->count;
  return table + row * padded_count(taps) + 1 - position % 2;
}

CIF_INLINE const Vec *next_line(Lines lines, const Vec *line) {
  line += lines.stride;
  return lines.size && line >= lines.end ? line - lines.size : line;
}

/* The sums include the half that rounds them, but are not yet shifted. */
CIF_INLINE void sum_narrow(Lines lines, const int16_t *weights, int shift, int n, Vec *sums) {
  const Vec *line = lines.first;
  const int16_t *end = weights + 2 * lines.count;
  UNROLL
  for (int i = 0; i < n; i++)
    sums[i] = vec_splat(1 << (shift - 1));
  do {
    int32_t pair;
    memcpy(&pair, weights, sizeof pair);
    UNROLL
    for (int i = 0; i < n; i++)
      sums[i] = vec_dot_pairs(sums[i], vec_splat(pair), line[i]);
    line = next_line(lines, line);
  } while ((weights += 2) < end);
}

/* cif_round_shift() of the sums. */
CIF_INLINE void sum_wide(Lines lines, const int32_t *weights, int shift, int n, Vec *results) {
  /* Lifting the sums above zero makes the conversion round down. */
  int lift = 1 << cif_min(20, 49 - shift);
  double one = (double)(INT64_C(1) << shift);
  const Vec *line = lines.first;
  VecF64 sums[MAX_SUMS];
  UNROLL
  for (int i = 0; i < 2 * n; i++)
    sums[i] = vec_splat_double((lift + 0.5) * one);
  for (int k = 0; k < lines.count; k++, line = next_line(lines, line)) {
    VecF64 weight = vec_splat_double(weights[k]);
    UNROLL
    for (int i = 0; i < 2 * n; i++)
      sums[i] = vec_multiply_add(sums[i], weight, vec_load_as_doubles(line + i / 2, i % 2));
  }
  UNROLL
  for (int i = 0; i < n; i++)
    results[i] = vec_from_doubles(sums[2 * i] * (1 / one), sums[2 * i + 1] * (1 / one)) - lift;
}
