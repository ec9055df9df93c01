/* A warp's weighted sums, two taps to a multiplication. A lane is a pixel. */
#pragma once

#include "cpu/vector/lanes.h"

#include "core/math/interpolation.h"
#include "cpu/kernels/alpha/planes.h"
#include "cpu/kernels/alpha/products.h"
#include "cpu/kernels/warp/warp.h"

/* One channel of the taps in `row` at `column` and the next. */
CIF_INLINE Vec tap_pair(Kind kind, const Vec *gathered, int row, int column, int channel) {
  int stacked = stacked_rows(kind);
  int at = row / stacked * PART_BYTES + column * stack_bytes(kind) +
           row % stacked * held_size(kind.pixel) + channel * kind.pixel.bytes;
  return pair_at(kind.pixel, gathered, at, at + stack_bytes(kind));
}

CIF_INLINE Vec make_pair(Vec first, Vec second) {
  return vec_join_halves(first, vec_shift_left(second, 16));
}

CIF_INLINE Vec interpolate_linear(Kind kind, const Vec *gathered, Vec x, Vec y) {
  enum { ONE = 1 << CIF_LINEAR_BITS };
  CifLinearWeights weights = cif_linear_weights(x, y);
  Vec top = weights.top_left | weights.top_right << 16;
  Vec bottom = weights.bottom_left | weights.bottom_right << 16;

  /* Two-byte samples are made signed, and the sum starts with what that takes away. */
  int32_t sign = kind.pixel.bytes == 2 ? PAIR_SIGNS : 0;
  Vec result = {0}, start = vec_splat(ONE / 2 + (sign ? ONE * 0x8000 : 0));
  UNROLL
  for (int channel = 0; channel < kind.pixel.channels; channel++) {
    Vec sum = vec_dot_pairs(start, top, tap_pair(kind, gathered, 0, 0, channel) ^ sign);
    sum = vec_dot_pairs(sum, bottom, tap_pair(kind, gathered, 1, 0, channel) ^ sign);
    result |= vec_shift_left(sum >> CIF_LINEAR_BITS, 8 * kind.pixel.bytes * channel);
  }
  return result;
}

/* For depths up to 10 bits, where weights and the values in between fit 16. */
CIF_INLINE Vec interpolate_cubic(Kind kind, CifLayout layout, const Vec *gathered, Vec x, Vec y) {
  int bits = cif_cubic_bits(layout), first_shift = bits - cif_between_bits(layout);
  int last_shift = bits + cif_between_bits(layout);
  CifCubicWeights across = cif_cubic_weights(x, bits), down = cif_cubic_weights(y, bits);
  Vec result = {0};
  UNROLL
  for (int channel = 0; channel < kind.pixel.channels; channel++) {
    Vec rows[4], sum = vec_splat(1 << (last_shift - 1));
    UNROLL
    for (int row = 0; row < 4; row++) {
      rows[row] = vec_splat(1 << (first_shift - 1));
      UNROLL
      for (int i = 0; i < 4; i += 2)
        rows[row] = vec_dot_pairs(rows[row], make_pair(across.at[i], across.at[i + 1]),
                                  tap_pair(kind, gathered, row, i, channel));
    }
    UNROLL
    for (int i = 0; i < 4; i += 2)
      sum = vec_dot_pairs(sum, make_pair(down.at[i], down.at[i + 1]),
                          shifted_pair(rows[i], rows[i + 1], first_shift));
    Vec value =
        vec_min(vec_max(sum >> last_shift, vec_splat(0)), vec_splat(cif_sample_max(layout)));
    result |= vec_shift_left(value, 8 * kind.pixel.bytes * channel);
  }
  return result;
}

/* cif_round_shift(sum, 16) of a sum too large for a lane, from the weights' two bytes apart. */
CIF_INLINE Vec weigh_deep(const Vec weights[4], const Vec values[4]) {
  Vec high = {0}, low = vec_splat(1 << 15);
  UNROLL
  for (int i = 0; i < 4; i++) {
    high += (weights[i] >> 8) * values[i];
    low += (weights[i] & 0xff) * values[i];
  }
  return (high + (low >> 8)) >> 8;
}

CIF_INLINE Vec interpolate_deep_cubic(Kind kind, CifLayout layout, const Vec *gathered, Vec x,
                                      Vec y) {
  CifCubicWeights across = cif_cubic_weights(x, 16), down = cif_cubic_weights(y, 16);
  Vec result = {0};
  UNROLL
  for (int channel = 0; channel < kind.pixel.channels; channel++) {
    Vec rows[4];
    UNROLL
    for (int row = 0; row < 4; row++) {
      Vec left = tap_pair(kind, gathered, row, 0, channel);
      Vec right = tap_pair(kind, gathered, row, 2, channel);
      rows[row] = weigh_deep(across.at, (Vec[]){left & 0xffff, vec_shift_right(left, 16),
                                                right & 0xffff, vec_shift_right(right, 16)});
    }
    Vec value = vec_min(vec_max(weigh_deep(down.at, rows), vec_splat(0)),
                        vec_splat(cif_sample_max(layout)));
    result |= vec_shift_left(value, 16 * channel);
  }
  return result;
}

/* What is gathered for weighting. The two are the same if pixels hold their own alpha. */
typedef struct {
  const Vec *colours, *alphas;
  int first; /* the first channel of colour */
} Taps;

CIF_INLINE int colour_count(Kind kind) {
  return kind.pixel.channels == 4 ? 3 : 1;
}

/* Adds a pair of taps' products, of 8-bit samples, for each colour and last for alpha. */
CIF_INLINE void add_products(Kind kind, Taps taps, int row, int column, Vec weights, Vec sums[4]) {
  int n = colour_count(kind);
  Vec alpha = tap_pair(kind, taps.alphas, row, column, (taps.first + n) % kind.pixel.channels);
  UNROLL
  for (int i = 0; i <= n; i++) {
    Vec pairs =
        i < n ? tap_pair(kind, taps.colours, row, column, taps.first + i) : vec_splat_words(0xff);
    sums[i] = vec_dot_pairs(sums[i], weights, centred_products(pairs, alpha));
  }
}

CIF_INLINE void sum_linear_products(Kind kind, Taps taps, Vec x, Vec y, Vec sums[4]) {
  CifLinearWeights weights = cif_linear_weights(x, y);
  sums[0] = sums[1] = sums[2] = sums[3] = vec_splat(PRODUCT_CENTRE + (1 << (CIF_LINEAR_BITS - 1)));
  add_products(kind, taps, 0, 0, weights.top_left | weights.top_right << 16, sums);
  add_products(kind, taps, 1, 0, weights.bottom_left | weights.bottom_right << 16, sums);
  UNROLL
  for (int i = 0; i <= colour_count(kind); i++)
    sums[i] >>= CIF_LINEAR_BITS;
}

CIF_INLINE void sum_cubic_products(Kind kind, Taps taps, Vec x, Vec y, Vec sums[4]) {
  enum { BITS = 14, FIRST_SHIFT = BITS + 2, LAST_SHIFT = BITS - 2 };
  CifCubicWeights across = cif_cubic_weights(x, BITS), down = cif_cubic_weights(y, BITS);
  Vec rows[4][4];
  UNROLL
  for (int row = 0; row < 4; row++) {
    Vec *line = rows[row];
    line[0] = line[1] = line[2] = line[3] = vec_splat(PRODUCT_CENTRE + (1 << (FIRST_SHIFT - 1)));
    add_products(kind, taps, row, 0, make_pair(across.at[0], across.at[1]), line);
    add_products(kind, taps, row, 2, make_pair(across.at[2], across.at[3]), line);
  }
  UNROLL
  for (int i = 0; i <= colour_count(kind); i++) {
    Vec sum = vec_splat(1 << (LAST_SHIFT - 1));
    UNROLL
    for (int row = 0; row < 4; row += 2)
      sum = vec_dot_pairs(sum, make_pair(down.at[row], down.at[row + 1]),
                          shifted_pair(rows[row][i], rows[row + 1][i], FIRST_SHIFT));
    sums[i] = sum >> LAST_SHIFT;
  }
}

CIF_INLINE Vec weigh_bytes(Kind kind, Taps taps, Vec x, Vec y, Vec plain) {
  Vec sums[4], result = plain & alpha_bytes((taps.first + 3) % 4);
  if (kind.taps == 2)
    sum_linear_products(kind, taps, x, y, sums);
  else
    sum_cubic_products(kind, taps, x, y, sums);
  CifCoverage coverage = cif_coverage((CifLayout){.depth = 8}, sums[colour_count(kind)]);
  UNROLL
  for (int i = 0, shift = 8 * taps.first; i < colour_count(kind); i++, shift += 8)
    result |=
        vec_shift_left(cif_weighted_colour(coverage, sums[i], plain >> shift & 0xff) & 0xff, shift);
  return result;
}

/* Adds a row of taps, of deeper samples. */
CIF_INLINE void add_plane_products(Kind kind, CifLayout layout, Taps taps, int row,
                                   const Vec *weights, LongSums sums[PLANE_PRODUCTS]) {
  UNROLL
  for (int i = 0; i < kind.taps; i++) {
    Vec colour = vec_shift_right(tap_pair(kind, taps.colours, row, i & -2, 0), i % 2 * 16) & 0xffff;
    Vec alpha = vec_shift_right(tap_pair(kind, taps.alphas, row, i & -2, 0), i % 2 * 16) & 0xffff;
    sums[OF_COLOUR] = long_sums_add(sums[OF_COLOUR], weights[i], plane_product(colour, alpha));
    sums[OF_ALPHA] = long_sums_add(sums[OF_ALPHA], weights[i],
                                   plane_product(vec_splat(cif_sample_max(layout)), alpha));
  }
}

/* Returns the shift that rounds the sums. */
CIF_INLINE int sum_linear_plane(Kind kind, CifLayout layout, Taps taps, Vec x, Vec y,
                                LongSums sums[PLANE_PRODUCTS]) {
  int shift = CIF_LINEAR_BITS + layout.depth - 8; /* as in cif_product_linear_sum() */
  CifLinearWeights at = cif_linear_weights(x, y);
  sums[0] = sums[1] = long_sums_new(plane_product_centre(CIF_LINEAR_BITS), shift);
  add_plane_products(kind, layout, taps, 0, (Vec[4]){at.top_left, at.top_right}, sums);
  add_plane_products(kind, layout, taps, 1, (Vec[4]){at.bottom_left, at.bottom_right}, sums);
  return shift;
}

CIF_INLINE int sum_cubic_plane(Kind kind, CifLayout layout, Taps taps, Vec x, Vec y,
                               LongSums sums[PLANE_PRODUCTS]) {
  int bits = cif_cubic_bits(layout), first_shift = product_between_shift(layout, bits);
  CifCubicWeights across = cif_cubic_weights(x, bits), down = cif_cubic_weights(y, bits);
  sums[0] = sums[1] = long_sums_new(0, product_sum_shift(bits));
  UNROLL
  for (int row = 0; row < 4; row++) {
    LongSums start = long_sums_new(plane_product_centre(bits), first_shift);
    LongSums line[] = {start, start};
    add_plane_products(kind, layout, taps, row, across.at, line);
    UNROLL
    for (int i = 0; i < PLANE_PRODUCTS; i++)
      sums[i] = long_sums_add(sums[i], down.at[row], long_sums_rounded(line[i], first_shift));
  }
  return product_sum_shift(bits);
}

CIF_INLINE Vec weigh_words(Kind kind, CifLayout layout, Taps taps, Vec x, Vec y, Vec plain) {
  LongSums sums[PLANE_PRODUCTS];
  int shift = kind.taps == 2 ? sum_linear_plane(kind, layout, taps, x, y, sums)
                             : sum_cubic_plane(kind, layout, taps, x, y, sums);
  return weighted_samples(
      layout, (Vec[]){long_sums_rounded(sums[0], shift), long_sums_rounded(sums[1], shift)}, plain);
}

/* Turns interpolate()'s result into the weighted one. */
CIF_INLINE Vec weigh(Kind kind, CifLayout layout, const Vec *colours, const Vec *alphas, Vec x,
                     Vec y, int alpha_channel, Vec plain) {
  x &= CIF_POSITION_ONE - 1;
  y &= CIF_POSITION_ONE - 1;
  if (kind.pixel.bytes == 2)
    return weigh_words(kind, layout, (Taps){colours, alphas, 0}, x, y, plain);
  if (kind.pixel.channels == 4 && alpha_channel == 0)
    return weigh_bytes(kind, (Taps){colours, alphas, 1}, x, y, plain);
  return weigh_bytes(kind, (Taps){colours, alphas, 0}, x, y, plain);
}

/* The values of the pixels at positions x and y, each in the low bytes of its lane. */
CIF_INLINE Vec interpolate(Kind kind, CifLayout layout, const Vec *gathered, Vec x, Vec y) {
  x &= CIF_POSITION_ONE - 1;
  y &= CIF_POSITION_ONE - 1;
  if (kind.taps == 1)
    return gathered[0];
  if (kind.taps == 2)
    return interpolate_linear(kind, gathered, x, y);
  if (kind.pixel.bytes == 2 && cif_layout_is_deep(layout))
    return interpolate_deep_cubic(kind, layout, gathered, x, y);
  return interpolate_cubic(kind, (CifLayout){.depth = kind.pixel.bytes == 1 ? 8 : 10}, gathered, x,
                           y);
}
