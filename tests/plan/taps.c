/* Tables of taps. Narrow ones of enlargements come from a table of phases; fine ones never do. */
#include "core/plan/taps.h"

#include "tests/plan/request.h"

#include <math.h>

/* The entry's weights for the source pixels up to `pixel`, in units of a narrow tap. */
static double running_sum(const CifTaps *taps, int entry, int pixel) {
  const int32_t *weights = taps->weights + (size_t)taps->row[entry] * taps->count;
  double sum = 0;
  for (int k = 0; k < taps->count && taps->first[entry] + k <= pixel; k++)
    sum += weights[k];
  return ldexp(sum, CIF_NARROW_TAP_BITS - taps->bits);
}

static void compare(CifAxis axis, const CifTaps *narrow, const CifTaps *fine) {
  double worst = 0;
  bool is_in_order = true;
  for (int i = 0; i < axis.length; i++) {
    int first = narrow->first[i], end = first + narrow->count;
    is_in_order &= first >= (i ? narrow->first[i - 1] : 0) && end <= axis.source_length;
    for (int pixel = first - 1; pixel < end; pixel++)
      worst = MAX(worst, fabs(running_sum(narrow, i, pixel) - running_sum(fine, i, pixel)));
  }
  g_assert_true(is_in_order);
  g_assert_cmpint(narrow->bits, ==, CIF_NARROW_TAP_BITS);
  g_assert_cmpfloat(worst, <, 0.5625);
}

/* Half are whole pictures, whose phases repeat. */
static CifAxis draw_axis(GRand *rand, CifInterpolation interpolation) {
  int to = (int)exp2(g_rand_double_range(rand, 6, 15)), sub = g_rand_int_range(rand, 1, 3);
  int from = g_rand_int_range(rand, 1, to);
  CifSpan whole = cif_span_of_pixels(from), view = whole;
  if (g_rand_boolean(rand)) {
    view.length = (gint64)((double)whole.length * exp2(g_rand_double_range(rand, -10, 0)));
    view.start = (gint64)((double)(whole.length - view.length) *
                          CLAMP(g_rand_int_range(rand, -2, 12), 0, 10) / 10);
  }
  return cif_axis_scale(interpolation, cif_grid_axis(sub, g_rand_boolean(rand), from), view,
                        cif_grid_axis(sub, g_rand_boolean(rand), to), to);
}

static void phases_round_as_exact_weights_do(void) {
  g_autoptr(GRand) rand = g_rand_new_with_seed(1);
  for (int round = 0; round < 150; round++) {
    CifInterpolation interpolation = CIF_INTERPOLATION_LINEAR + round % 3;
    CifAxis axes[] = {draw_axis(rand, interpolation), draw_axis(rand, interpolation)};
    CifTaps *narrow[2], *fine[2];
    cif_taps_new_pair(axes[0], axes[1], (CifLayout){.depth = 8}, false, &narrow[0], &narrow[1]);
    cif_taps_new_pair(axes[0], axes[1], (CifLayout){.depth = 8}, true, &fine[0], &fine[1]);
    for (int i = 0; i < 2; i++) {
      compare(axes[i], narrow[i], fine[i]);
      cif_taps_free(narrow[i]);
      cif_taps_free(fine[i]);
    }
  }
}

/* Flips and odd crops leave chroma sites up to a sample beyond either edge. */
static void sites_beyond_the_edge_do_not_amplify(void) {
  enum { UNIT = 1000 };
  g_autoptr(GRand) rand = g_rand_new_with_seed(1);
  for (int round = 0; round < 3000; round++) {
    CifAxis axis = {.interpolation = CIF_INTERPOLATION_LINEAR + round % 3,
                    .source_length = g_rand_int_range(rand, 1, 12),
                    .start = g_rand_int_range(rand, -UNIT, 0),
                    .step = g_rand_int_range(rand, UNIT / 4, 3 * UNIT),
                    .unit = UNIT};
    axis.length = 1 + (int)(((axis.source_length + 1) * axis.unit - axis.start) / axis.step);
    CifTapQuality quality;
    CifTaps *taps = cif_taps_new_narrow(axis, &quality);
    for (int i = 0; i < axis.length; i++)
      g_assert_cmpfloat(running_sum(taps, i, axis.source_length - 1), ==, 1 << taps->bits);
    g_assert_cmpfloat(quality.gain, <, 2);
    cif_taps_free(taps);
  }
}

void add_taps(void) {
  g_test_add_func("/taps/sites-beyond-the-edge-do-not-amplify",
                  sites_beyond_the_edge_do_not_amplify);
  g_test_add_func("/taps/phases-round-as-exact-weights-do", phases_round_as_exact_weights_do);
}
