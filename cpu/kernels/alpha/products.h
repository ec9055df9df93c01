/* Vectors of four-byte pixels that hold their own alpha: the forms of core/math/alpha.h. */
#pragma once

#include "cpu/vector/lanes.h"

#include "core/math/alpha.h"
#include "cpu/kernels/pixels.h"

/* All ones in each pixel's alpha. */
CIF_INLINE Vec alpha_bytes(int alpha_channel) {
  return vec_shift_left(vec_splat(0xff), 8 * alpha_channel);
}

/* The products of pairs of samples. They are centred on zero, to fit the halves of a lane. */
CIF_INLINE Vec centred_products(Vec pairs, Vec alpha_pairs) {
  return (Vec)((VecU16)pairs * (VecU16)alpha_pairs) ^ PAIR_SIGNS;
}

/* What a sum of those lacks, with taps of 14 bits. */
enum { PRODUCT_CENTRE = 0x8000 << 14 };

/* Where lanes are samples, and so a part is a pixel: all ones in alpha's. */
CIF_INLINE Vec alpha_lanes(int alpha_channel) {
  Vec lanes = {0};
  for (int i = alpha_channel; i < LANES; i += 4)
    lanes[i] = -1;
  return lanes;
}

/* There, each pixel's alpha in all of its lanes. */
CIF_INLINE Vec spread_alpha(Vec samples, int alpha_channel) {
  return alpha_channel ? vec_spread_in_parts(samples, 3) : vec_spread_in_parts(samples, 0);
}
