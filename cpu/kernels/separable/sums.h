/* Weighted sums of lines of vectors: the one loop that both axes of a separable filter run. Each
 * lane holds two 16-bit neighbours, so a line takes two taps at once. */
#pragma once

#include "cpu/kernels/pixels.h"

/* Vectors that are summed at once. With a weight and a product they fit 16 registers, or 32. */
enum { MAX_SUMS = 12, SPLIT_SUMS = VEC_BYTES == 64 ? MAX_SUMS : 4 };

/* CifTaps as 16-bit numbers. Taps of more than CIF_NARROW_TAP_BITS are split in two tables, as
 * (high << split) + low. Rows have zeros around them, since pairs start at even positions. */
typedef struct {
  int16_t *high, *low;
  int split;
  int repeat; /* how often each tap is given */
  int stride;
} Weights;

/* `count` lines from `first` on, `stride` vectors apart. In a ring, the line at `end` is the one
 * `size` vectors before it; otherwise `size` is 0. */
typedef struct {
  const Vec *first;
  int count, stride;
  const Vec *end;
  ptrdiff_t size;
} Lines;

static inline int split_of(const CifTaps *taps) {
  return taps->bits - CIF_NARROW_TAP_BITS;
}

CIF_INLINE int16_t split_tap(int32_t tap, int split, bool is_low) {
  int32_t one = 1 << split, high = (tap + one / 2) >> split;
  return (int16_t)(is_low ? tap - high * one : high);
}

static inline size_t weights_bytes(const CifTaps *taps, int repeat) {
  int tables = split_of(taps) ? 2 : 1;
  return cif_whole_lines(sizeof(int16_t) * tables * taps->n_rows * (taps->count * repeat + 3));
}

static inline Weights weights_at(void *memory, const CifTaps *taps, int repeat) {
  int stride = taps->count * repeat + 3, split = split_of(taps);
  int16_t *high = memory;
  return (Weights){high, split ? high + (ptrdiff_t)taps->n_rows * stride : high, split, repeat,
                   stride};
}

CIF_INLINE void write_weights(void *memory, const CifTaps *taps, int repeat) {
  Weights weights = weights_at(memset(memory, 0, weights_bytes(taps, repeat)), taps, repeat);
  for (ptrdiff_t row = 0; row < taps->n_rows; row++)
    for (int k = 0; k < taps->count; k++)
      for (int i = 0; i < repeat; i++) {
        ptrdiff_t at = row * weights.stride + 1 + k * repeat + i;
        int32_t tap = taps->weights[row * taps->count + k];
        weights.low[at] = split_tap(tap, weights.split, true);
        weights.high[at] = split_tap(tap, weights.split, false);
      }
}

/* Where a row's weights start, for an entry whose first sample is at `position` in the lines. */
CIF_INLINE ptrdiff_t weights_start(const Weights *weights, int row, unsigned position) {
  return (ptrdiff_t)row * weights->stride + 1 - position % 2;
}

CIF_INLINE void add_line(const Vec *line, const int16_t *weights, int n, Vec *sums) {
  int32_t pair;
  memcpy(&pair, weights, sizeof pair);
  UNROLL
  for (int i = 0; i < n; i++)
    sums[i] = vec_dot_pairs(sums[i], vec_splat(pair), line[i]);
}

/* Moves whole units from the low sums to the high ones. A low sum is kept one unit below its true
 * value: it then holds 2^(16 - split) more lines even if every product is (-2^15)^2. */
CIF_INLINE void carry(int split, int n, Vec *sums, Vec *lows) {
  UNROLL
  for (int i = 0; i < n; i++) {
    sums[i] = vec_add(sums[i], (lows[i] >> split) + 1);
    lows[i] |= -(1 << split);
  }
}

/* For each of the first `n` vectors of the lines: `base` plus the weighted sum, rounded down to
 * CIF_NARROW_TAP_BITS fraction bits. A later rounding gives what it would from the exact sum. */
CIF_INLINE void sum_lines(bool splits, Lines lines, const Weights *weights, ptrdiff_t start,
                          Vec base, int n, Vec *sums) {
  Vec lows[MAX_SUMS];
  UNROLL
  for (int i = 0; i < n; i++) {
    sums[i] = base;
    lows[i] = vec_splat(-(1 << weights->split));
  }
  const Vec *line = lines.first;
  ptrdiff_t k = 0;
  do {
    ptrdiff_t end =
        splits ? cif_min((int)k + (0x10000 >> weights->split), lines.count) : lines.count;
    do {
      add_line(line, weights->high + start + 2 * k, n, sums);
      if (splits)
        add_line(line, weights->low + start + 2 * k, n, lows);
      line += lines.stride;
      line = lines.size && line >= lines.end ? line - lines.size : line;
    } while (++k < end);
    if (splits)
      carry(weights->split, n, sums, lows);
  } while (k < lines.count);
}
