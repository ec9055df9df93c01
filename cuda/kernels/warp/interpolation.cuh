/* A warp's samples from their taps: the definition, and faster forms of it for 8-bit pixels. */
#pragma once

#include "core/math/interpolation.h"
#include "cuda/kernels/common/alpha.cuh"

/* How many of a side's taps lie before the position. */
constexpr __host__ __device__ int taps_before(int taps) {
  return taps == 4;
}

/* Adds TAPS neighbouring 8-bit pixels of the patch, weighted, to each channel's sum. */
template <int CHANNELS, int TAPS>
DEVICE void weigh_row(const uint8_t *patch, int at, const int (&weights)[TAPS],
                      int (&sums)[CHANNELS]) {
  constexpr int count = (CHANNELS * TAPS + 3) / 4, pairs = CHANNELS * TAPS / 2;

  const uint32_t *aligned =
      reinterpret_cast<const uint32_t *>(patch + (CHANNELS == 4 ? at : at & ~3));
  Words<count> row;
#pragma unroll
  for (int i = 0; i < count; i++)
    row.at[i] = CHANNELS == 4 ? aligned[i] : __funnelshift_r(aligned[i], aligned[i + 1], 8 * at);
#pragma unroll
  for (int pair = 0; pair < pairs; pair++) {
    int tap = pair / CHANNELS * 2;
    uint32_t bytes = row.shuffled(pair / 2, [](int byte) {
      int of = cif_min(byte / 2, pairs - 1);
      return (of / CHANNELS * 2 + byte % 2) * CHANNELS + of % CHANNELS;
    });
    sums[pair % CHANNELS] = dot_pair(__byte_perm(weights[tap], weights[tap + 1], 0x5410), bytes,
                                     pair % 2, sums[pair % CHANNELS]);
  }
}

/* One sample, from its taps: value(column, row). */
template <int TAPS, class Value>
DEVICE int interpolate(CifLayout layout, int fraction_x, int fraction_y, Value value) {
  if (TAPS == 1)
    return value(0, 0);
  if (TAPS == 2) {
    CifLinearWeights weights = cif_linear_weights(fraction_x, fraction_y);
    return cif_round_shift(weights.top_left * value(0, 0) + weights.top_right * value(1, 0) +
                               weights.bottom_left * value(0, 1) +
                               weights.bottom_right * value(1, 1),
                           CIF_LINEAR_BITS);
  }
  int bits = cif_cubic_bits(layout);
  CifCubicWeights across = cif_cubic_weights(fraction_x, bits);
  CifCubicWeights down = cif_cubic_weights(fraction_y, bits);
  int64_t sum = 0;
#pragma unroll
  for (int row = 0; row < 4; row++) {
    int64_t row_sum = 0;
#pragma unroll
    for (int column = 0; column < 4; column++)
      row_sum += int64_t(across.at[column]) * value(column, row);
    sum += int64_t(down.at[row]) * cif_separable_between(layout, bits, row_sum);
  }
  return cif_separable_result(layout, bits, sum);
}

/* interpolate() for all channels of an 8-bit pixel, two taps an instruction, without the clamp. */
template <int CHANNELS, int TAPS>
DEVICE void interpolate_bytes(const uint8_t *patch, int at, int pitch, int fraction_x,
                              int fraction_y, int (&sums)[CHANNELS]) {
  constexpr int between_shift = 8, bits = TAPS == 2 ? CIF_LINEAR_BITS : 2 * 14 - between_shift;
  for (int &sum : sums)
    sum = 1 << (bits - 1);
  if constexpr (TAPS == 2) {
    CifLinearWeights weights = cif_linear_weights(fraction_x, fraction_y);
    weigh_row(patch, at, {weights.top_left, weights.top_right}, sums);
    weigh_row(patch + pitch, at, {weights.bottom_left, weights.bottom_right}, sums);
  } else {
    CifCubicWeights across = cif_cubic_weights(fraction_x, 14);
    CifCubicWeights down = cif_cubic_weights(fraction_y, 14);
#pragma unroll
    for (int row = 0; row < 4; row++) {
      int between[CHANNELS];
      for (int &sum : between)
        sum = 1 << (between_shift - 1);
      weigh_row(patch + row * pitch, at, across.at, between);
#pragma unroll
      for (int channel = 0; channel < CHANNELS; channel++)
        sums[channel] += down.at[row] * (between[channel] >> between_shift);
    }
  }
  for (int &sum : sums)
    sum >>= bits;
}

/* Turns a plain pixel into the weighted one. Its taps start at `first`, with rows `pitch` apart. */
template <int TAPS>
DEVICE uint32_t weigh_by_alpha(const Alpha &alpha, uint32_t plain, const uint8_t *first, int pitch,
                               int fraction_x, int fraction_y) {
  auto tap = [=](int i) {
    return reinterpret_cast<const uint32_t *>(first + i / TAPS * pitch)[i % TAPS];
  };
  uint32_t changes = 0;
#pragma unroll
  for (int i = 1; i < TAPS * TAPS; i++)
    changes |= tap(i) ^ tap(0);
  if (!(changes & alpha.mask))
    return plain;

  auto add = [&](int i, int weight, int(&sums)[4]) {
    int share = weight * int(alpha.pick(tap(i), 0, alpha.byte));
#pragma unroll
    for (int channel = 0; channel < 4; channel++)
      sums[channel] +=
          share * (channel < 3 ? int(alpha.pick(tap(i), 0, alpha.colours[channel])) : 0xff);
  };
  constexpr int BITS = 14, LAST_SHIFT = TAPS == 2 ? BITS : BITS - 2, HALF = 1 << (LAST_SHIFT - 1);
  int sums[] = {HALF, HALF, HALF, HALF};
  if constexpr (TAPS == 2) {
    CifLinearWeights weights = cif_linear_weights(fraction_x, fraction_y);
    add(0, weights.top_left, sums);
    add(1, weights.top_right, sums);
    add(2, weights.bottom_left, sums);
    add(3, weights.bottom_right, sums);
  } else {
    CifCubicWeights across = cif_cubic_weights(fraction_x, BITS),
                    down = cif_cubic_weights(fraction_y, BITS);
#pragma unroll
    for (int row = 0; row < 4; row++) {
      int between[] = {2 << BITS, 2 << BITS, 2 << BITS, 2 << BITS};
#pragma unroll
      for (int column = 0; column < 4; column++)
        add(4 * row + column, across.at[column], between);
#pragma unroll
      for (int channel = 0; channel < 4; channel++)
        sums[channel] += down.at[row] * (between[channel] >> (BITS + 2));
    }
  }
  for (int &sum : sums)
    sum >>= LAST_SHIFT;
  return alpha.weigh(plain, sums);
}

/* The linear interpolate() of one 8-bit channel, regrouped by the weights' factors and scaled by
 * 4, which spares shifts. */
static DEVICE int interpolate_grey(const uint8_t *taps, int pitch, uint32_t x, uint32_t y) {
  static_assert(CIF_POSITION_BITS == 16 && CIF_LINEAR_BITS == 14);
  int across = x & 0xfffc, down = y & 0xfffc;
  int both = (uint32_t(across) * down + (1 << 17)) >> 16 & 0xfffc;
  int corner = taps[0], right = taps[1] - corner, below = taps[pitch] - corner;
  int twist = taps[pitch + 1] - taps[pitch] - right;
  return corner + (((1 << 15) + across * right + down * below + both * twist) >> 16);
}
