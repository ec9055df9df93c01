/* Weighting colour by alpha, so that invisible pixels add nothing.
 *
 * A filter or a warp runs twice over the same taps: on the samples, which gives the plain result,
 * and on their products with alpha. In the products, alpha's own sample counts as the maximum, so
 * a colour is its sum over alpha's:
 *
 *   between = cif_product_between(sum of across taps x products)
 *   sum     = cif_product_sum(sum of down taps x between)
 *   colour  = cif_weighted_colour(cif_coverage(alpha's sum), the colour's sum, the plain colour)
 *
 * The plain colour stays wherever rounding could explain the difference, which it always can if the
 * taps meet only one alpha. So a back end may skip the products wherever it finds that. */
#pragma once

#include "core/math/lanes.h"

/* `between` has 6 bits more than a sample, and fits an int16_t for 8-bit ones. A sum has 8 more. */
CIF_INLINE int cif_product_between(CifLayout layout, int tap_bits, int64_t sum) {
  return cif_round_shift(sum, tap_bits + layout.depth - 6);
}

CIF_INLINE int cif_product_sum(int tap_bits, int64_t sum) {
  return cif_round_shift(sum, tap_bits - 2);
}

/* A linear warp has only one set of taps. */
CIF_INLINE int cif_product_linear_sum(CifLayout layout, int tap_bits, int64_t sum) {
  return cif_round_shift(sum, tap_bits + layout.depth - 8);
}

typedef struct {
  CifFloats reciprocal; /* of alpha's sum */
  CifFloats doubt;      /* how far rounding can part a plain colour from a weighted one */
  float max;
} CifCoverage;

CIF_INLINE CifCoverage cif_coverage(CifLayout layout, CifInts alpha_sum) {
  /* With gains up to 2, each of two sums is off by up to 4.5, and a plain colour by a half and a
   * step of its own `between`. */
  float max = (float)cif_sample_max(layout),
        plain_error = 0.51F + 1.0F / (float)(1 << cif_between_bits(layout));
  CifFloats reciprocal =
      cif_floats_reciprocal(cif_floats_from(cif_ints_clamp(alpha_sum, 1, INT32_MAX)));
  CifCoverage coverage = {reciprocal, 9 * max * reciprocal + plain_error, max};
  return coverage;
}

/* Only the low 16 bits of the result count. */
CIF_INLINE CifInts cif_weighted_colour(CifCoverage coverage, CifInts sum, CifInts plain) {
  CifFloats colour = cif_floats_saturate(cif_floats_from(sum) * coverage.reciprocal) * coverage.max;
  return cif_choose_beyond(colour - cif_floats_from(plain), coverage.doubt,
                           cif_bits_of(colour + 0x1p23F), plain);
}
