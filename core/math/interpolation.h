/* The weights that a warp gives the pixels around a position, from the position's fractions. */
#pragma once

#include "core/math/lanes.h"

/* They sum to 1 << CIF_LINEAR_BITS. The sample is cif_round_shift(weighted sum, CIF_LINEAR_BITS).
 */
typedef struct {
  CifInts top_left, top_right, bottom_left, bottom_right;
} CifLinearWeights;

enum { CIF_LINEAR_BITS = 14 };

CIF_INLINE CifLinearWeights cif_linear_weights(CifInts fraction_x, CifInts fraction_y) {
  CifInts x = fraction_x >> (CIF_POSITION_BITS - CIF_LINEAR_BITS);
  CifInts y = fraction_y >> (CIF_POSITION_BITS - CIF_LINEAR_BITS);
  CifInts both = cif_ints_short_product(x, y, 1 << (CIF_LINEAR_BITS - 1)) >> CIF_LINEAR_BITS;
  CifLinearWeights weights = {(1 << CIF_LINEAR_BITS) - x - (y - both), x - both, y - both, both};
  return weights;
}

/* Catmull-Rom weights of the pixels at -1, 0, 1 and 2, applied as a separable filter's taps. */
typedef struct {
  CifInts at[4];
} CifCubicWeights;

CIF_INLINE int cif_cubic_bits(CifLayout layout) {
  return cif_layout_is_deep(layout) ? 16 : 14;
}

CIF_INLINE CifCubicWeights cif_cubic_weights(CifInts fraction, int bits) {
  int rounding = 1 << (32 - bits);
  CifInts bulge = fraction * (CIF_POSITION_ONE - fraction);            /* t (1 - t), 32 bits */
  CifInts half = (bulge + rounding) >> (33 - bits);                    /* t (1 - t) / 2 */
  CifInts skew = ((bulge >> 16) * fraction + rounding) >> (33 - bits); /* t^2 (1 - t) / 2 */
  CifInts next = (fraction >> (CIF_POSITION_BITS - bits)) + 3 * skew - half;
  CifCubicWeights weights = {{skew - half, (1 << bits) - next + half, next, -skew}};
  return weights;
}
