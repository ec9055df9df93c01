/* Vectors of samples that are weighted by a plane of alpha: the forms of core/math/alpha.h at any
 * depth. A lane is a sample. A product takes all of its 32 bits, so sums take 64. */
#pragma once

#include "cpu/vector/lanes.h"

#include "core/math/alpha.h"
#include "cpu/kernels/pixels.h"

/* The products with alpha of colour, and of the maximum. */
enum { OF_COLOUR, OF_ALPHA, PLANE_PRODUCTS };

/* Of the even lanes and of the odd ones. */
typedef struct {
  VecI64 even, odd;
} LongSums;

/* Centred on zero, to fit a signed lane. */
CIF_INLINE Vec plane_product(Vec value, Vec alpha) {
  return (Vec)((VecU32)value * (VecU32)alpha) ^ INT32_MIN;
}

/* What a sum of those lacks. */
CIF_INLINE int64_t plane_product_centre(int tap_bits) {
  return INT64_C(1) << (31 + tap_bits);
}

/* For sums that will be rounded by `shift` bits. */
CIF_INLINE LongSums long_sums_new(int64_t start, int shift) {
  VecI64 sums = (VecI64){0} + (start + (INT64_C(1) << (shift - 1)));
  return (LongSums){sums, sums};
}

CIF_INLINE LongSums long_sums_add(LongSums sums, Vec weights, Vec values) {
  return (LongSums){
      sums.even + vec_multiply_even(weights, values),
      sums.odd + vec_multiply_even(vec_odd_lanes(weights), vec_odd_lanes(values)),
  };
}

/* With one weight for all lanes. */
CIF_INLINE LongSums long_sums_add_equal(LongSums sums, Vec weight, Vec values) {
  return (LongSums){sums.even + vec_multiply_even(weight, values),
                    sums.odd + vec_multiply_even(weight, vec_odd_lanes(values))};
}

CIF_INLINE Vec long_sums_rounded(LongSums sums, int shift) {
  return (Vec)(sums.even >> shift & UINT32_MAX) | (Vec)((VecU64)(sums.odd >> shift) << 32);
}

/* The shifts of cif_product_between() and cif_product_sum(). */
CIF_INLINE int product_between_shift(CifLayout layout, int tap_bits) {
  return tap_bits + layout.depth - 6;
}

CIF_INLINE int product_sum_shift(int tap_bits) {
  return tap_bits - 2;
}

CIF_INLINE Vec weighted_samples(CifLayout layout, const Vec sums[PLANE_PRODUCTS], Vec plain) {
  return cif_weighted_colour(cif_coverage(layout, sums[OF_ALPHA]), sums[OF_COLOUR], plain) & 0xffff;
}
