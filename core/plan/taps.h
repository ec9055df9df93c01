/* Integer tap tables for the separable filters. */
#pragma once

#include "core/geometry/grid.h"
#include "core/plan/pass.h"

#include <glib.h>

/* One axis of a filter over `source_length` pixels. */
typedef struct {
  int source_length, length;

  /* A Gaussian that repeats the edge pixels if above 0; the other fields are then unused. */
  double sigma;

  /* Output i samples at (start + i step) / unit, where source pixel k covers [k, k + 1). */
  CifInterpolation interpolation;
  gint64 start, step, unit;
} CifAxis;

/* From a plane's samples in the `view` of a picture to others in a picture of `to_pixels`. */
CifAxis cif_axis_scale(CifInterpolation interpolation, CifGridAxis from, CifSpan view,
                       CifGridAxis to, int to_pixels);

CifAxis cif_axis_blur(int length, double sigma);

/* The distance from which a filter's weights are 0, in pixels unless it shrinks; 0 for nearest. */
int cif_interpolation_support(CifInterpolation interpolation);

/* Its weights at `count` distances within that, from `start` on. */
void cif_interpolation_weigh(CifInterpolation interpolation, double start, double spacing,
                             double *weights, int count);

/* An animated view has a row for every column, mostly of 2, 4 or 6 taps. Loops over so few cost
 * more than their work, so this calls an inline `function` with such a count as a constant. */
#define CIF_WITH_TAP_COUNT(count, function, ...)                                                   \
  ((count) == 2   ? function(2, __VA_ARGS__)                                                       \
   : (count) == 4 ? function(4, __VA_ARGS__)                                                       \
   : (count) == 6 ? function(6, __VA_ARGS__)                                                       \
                  : function(count, __VA_ARGS__))

/* Makes both tables, with the fewest fraction bits that are accurate at this layout's depth, or
 * with all that there is room for if they must be `fine`. */
void cif_taps_new_pair(CifAxis across, CifAxis down, CifLayout layout, bool fine,
                       CifTaps **across_taps, CifTaps **down_taps);

/* The worst among the rows: the summed magnitudes of errors and of weights, and the largest one. */
typedef struct {
  double error, gain, peak;
} CifTapQuality;

/* The same tables one at a time. A pair is narrow if that is accurate, and else wide. */
CifTaps *cif_taps_new_narrow(CifAxis axis, CifTapQuality *quality);
CifTaps *cif_taps_new_wide(CifAxis axis, CifTapQuality narrow);

/* Whether the worst possible picture stays within the promised accuracy. Tap errors sum to zero, so
 * they act on a sample's distance from mid-grey. */
static inline bool cif_taps_are_accurate(CifTapQuality across, CifTapQuality down,
                                         CifLayout layout) {
  double allowed = layout.depth == 16 ? 15 : 0.99;
  double from_taps = across.error * (down.gain + down.error) + down.error * across.gain;
  double from_rounding = down.gain * 0.5 / (1 << cif_between_bits(layout));
  return from_taps * cif_sample_max(layout) / 2 + from_rounding < allowed;
}

/* Turns a table for a flipped source into one for the source itself whose results are flipped. */
void cif_taps_reverse(CifTaps *taps, int source_length);

/* Keeps `length` entries from `start` on. */
void cif_taps_slice(CifTaps *taps, int start, int length);

void cif_taps_free(CifTaps *taps);
