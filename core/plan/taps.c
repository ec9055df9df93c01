#include "core/plan/taps.h"

#include "core/plan/phases.h"

#include <gst/gst.h>
#include <math.h>

/* The largest tap is under 2 and must fit 24 bits with its sign. */
enum { WIDE_TAP_BITS = 22 };

/* A table before rounding: `taps` lacks only its weights and bits. */
typedef struct {
  CifTaps *taps;
  double *weights; /* each row sums to 1 */
} ExactTaps;

CifAxis cif_axis_scale(CifInterpolation interpolation, CifGridAxis from, CifSpan view,
                       CifGridAxis to, int to_pixels) {
  gint64 pixel = cif_span_of_pixels(1).length;
  CifAxis axis = {
      .source_length = from.count,
      .length = to.count,
      .start =
          to.site * view.length + (2 * view.start + (from.sub - from.site) * pixel) * to_pixels,
      .step = 2 * view.length * to.sub,
      .unit = 2 * pixel * from.sub * to_pixels,
  };
  bool copies = axis.step == axis.unit && (axis.start - axis.unit / 2) % axis.unit == 0;
  axis.interpolation = copies ? CIF_INTERPOLATION_NEAREST : interpolation;
  return axis;
}

CifAxis cif_axis_blur(int length, double sigma) {
  return (CifAxis){.source_length = length, .length = length, .sigma = sigma};
}

/* With room for so many rows, and never NULL. */
static ExactTaps exact_new(int length, int count, int room) {
  CifTaps *taps = g_new(CifTaps, 1);
  *taps = (CifTaps){.length = length,
                    .count = count,
                    .first = g_new(int32_t, length),
                    .row = g_new(int32_t, length)};
  return (ExactTaps){taps, g_new0(double, (size_t)MAX(room, 1) * count)};
}

/* Gives `entry` a new row of zeros. */
CIF_INLINE double *add_row(ExactTaps *exact, int entry) {
  CifTaps *taps = exact->taps;
  taps->row[entry] = taps->n_rows;
  return exact->weights + (size_t)taps->n_rows++ * taps->count;
}

CIF_INLINE void normalise(int count, double *weights, int n_rows) {
  for (double *row = weights; row < weights + (size_t)n_rows * count; row += count) {
    double sum = 0;
    for (int k = 0; k < count; k++)
      sum += row[k];
    double scale = 1 / sum;
    for (int k = 0; k < count; k++)
      row[k] *= scale;
  }
}

static ExactTaps exact_blur(CifAxis axis) {
  int radius = (int)ceil(3 * axis.sigma), span = 2 * radius + 1, length = axis.length;
  g_autofree double *bell = g_new(double, span);
  for (int k = 0; k < span; k++)
    bell[k] = exp(-0.5 * pow((k - radius) / axis.sigma, 2));
  normalise(span, bell, 1);

  ExactTaps exact = exact_new(length, MIN(span, length), MIN(span, length));
  CifTaps *taps = exact.taps;
  for (int i = 0; i < length; i++) {
    taps->first[i] = cif_clamp(i - radius, 0, length - taps->count);
    if (i > radius && i + radius < length) {
      taps->row[i] = taps->row[radius];
      continue;
    }
    double *row = add_row(&exact, i);
    for (int k = 0; k < span; k++)
      row[cif_clamp(i - radius + k, 0, length - 1) - taps->first[i]] += bell[k];
  }
  return exact;
}

static ExactTaps exact_nearest(CifAxis axis) {
  ExactTaps exact = exact_new(axis.length, 1, 1);
  *add_row(&exact, 0) = 1;
  for (int i = 0; i < axis.length; i++) {
    int pixel = (int)((axis.start + i * axis.step) / axis.unit);
    exact.taps->first[i] = cif_clamp(pixel, 0, axis.source_length - 1);
    exact.taps->row[i] = 0;
  }
  return exact;
}

static double catmull_rom(double x) {
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((-0.5 * x + 2.5) * x - 4) * x + 2;
}

/* The kernel along a row, at distances that start somewhere and grow by `spacing`. */
typedef struct {
  CifInterpolation interpolation;
  double spacing, sine, cosine; /* of pi spacing / 3 */
} Kernel;

static Kernel kernel_of(CifInterpolation interpolation, double spacing) {
  return (Kernel){interpolation, spacing, sin(G_PI / 3 * spacing), cos(G_PI / 3 * spacing)};
}

/* Sines would be most of the time of a plan that shrinks. So each of pi x / 3 comes from the one
 * before by a rotation, and gives that of pi x by the formula for a triple angle. */
CIF_INLINE void weigh_lanczos(int count, const Kernel *kernel, double start, double *weights) {
  double sine = sin(G_PI / 3 * start), cosine = cos(G_PI / 3 * start);
  for (int k = 0; k < count; k++) {
    double angle = G_PI * (start + k * kernel->spacing), square = sine * sine;
    weights[k] = fabs(angle) < 1e-5 ? 1 : 3 * square * (3 - 4 * square) / (angle * angle);
    double next = sine * kernel->cosine + cosine * kernel->sine;
    cosine = cosine * kernel->cosine - sine * kernel->sine;
    sine = next;
  }
}

/* For distances within the kernel's support. */
CIF_INLINE void weigh(int count, const Kernel *kernel, double start, double *weights) {
  if (kernel->interpolation == CIF_INTERPOLATION_LANCZOS) {
    weigh_lanczos(count, kernel, start, weights);
    return;
  }
  for (int k = 0; k < count; k++) {
    double x = fabs(start + k * kernel->spacing);
    weights[k] = kernel->interpolation == CIF_INTERPOLATION_LINEAR ? 1 - x : catmull_rom(x);
  }
}

int cif_interpolation_support(CifInterpolation interpolation) {
  static const int supports[] = {[CIF_INTERPOLATION_LINEAR] = 1,
                                 [CIF_INTERPOLATION_CUBIC] = 2,
                                 [CIF_INTERPOLATION_LANCZOS] = 3};
  return supports[interpolation];
}

void cif_interpolation_weigh(CifInterpolation interpolation, double start, double spacing,
                             double *weights, int count) {
  Kernel kernel = kernel_of(interpolation, spacing);
  weigh(count, &kernel, start, weights);
}

static gint64 floor_divide(gint64 a, gint64 b) {
  return a / b - (a % b < 0);
}

/* A fraction that is added to with no division. */
typedef struct {
  gint64 whole, rest;
} Mixed;

static Mixed mixed_of(gint64 numerator, gint64 denominator) {
  gint64 whole = floor_divide(numerator, denominator);
  return (Mixed){whole, numerator - whole * denominator};
}

static Mixed mixed_sum(Mixed a, Mixed b, gint64 denominator) {
  bool carries = a.rest + b.rest >= denominator;
  return (Mixed){a.whole + b.whole + carries, a.rest + b.rest - carries * denominator};
}

/* Twice the distance from which the weights are 0, in the axis's units. */
static gint64 width_of(CifAxis axis) {
  return 2 * MAX(axis.step, axis.unit) * cif_interpolation_support(axis.interpolation);
}

/* An entry weighs the source pixels strictly within its support, some perhaps outside the picture:
 * those after `low` up to `high`, both rounded down. */
typedef struct {
  Mixed low, high, step;
  gint64 unit;
} Reach;

static Reach reach_of(CifAxis axis, int entry) {
  gint64 centre = 2 * (axis.start + entry * axis.step) - axis.unit, unit = 2 * axis.unit;
  return (Reach){mixed_of(centre - width_of(axis), unit),
                 mixed_of(centre + width_of(axis) - 1, unit), mixed_of(2 * axis.step, unit), unit};
}

CIF_INLINE void advance(Reach *reach) {
  reach->low = mixed_sum(reach->low, reach->step, reach->unit);
  reach->high = mixed_sum(reach->high, reach->step, reach->unit);
}

/* The first entry whose reach starts at source pixel `low` or later; the length if none does. */
static int first_entry_from(CifAxis axis, int low) {
  gint64 lacking = (2 * (gint64)low - 1) * axis.unit + width_of(axis) - 2 * axis.start;
  return (int)CLAMP(-floor_divide(-lacking, 2 * axis.step), 0, axis.length);
}

/* The taps of the entries [begin, end) are inside the picture. Their weights repeat with the
 * sampling phase, so those from `repeats` on need no rows of their own. */
typedef struct {
  int count; /* of each entry's taps */
  int begin, repeats, end;
} Zones;

static Zones zones_of(CifAxis axis) {
  gint64 period = axis.unit / gst_util_greatest_common_divisor_int64(axis.step, axis.unit);
  gint64 most = -floor_divide(-width_of(axis), axis.unit), longest = 1;
  Reach reach = reach_of(axis, 0);
  for (int i = 0; i < MIN(period, axis.length) && longest < most; i++, advance(&reach))
    longest = MAX(longest, reach.high.whole - reach.low.whole);
  int count = (int)MIN(longest, axis.source_length), begin = first_entry_from(axis, 0);
  int end = count < longest ? begin : first_entry_from(axis, axis.source_length - count + 1);
  return (Zones){count, begin, (int)MIN(begin + period, end), end};
}

/* In samples. Flipped chroma can leave a site further beyond the edge, where the weights that are
 * left add up to next to nothing, and renormalising would blow them up. */
#define MOST_OVERHANG 0.25

/* Linear weights cannot cancel, so any one will do. */
CIF_INLINE bool is_too_far_out(const Kernel *kernel, double overhang) {
  return kernel->interpolation == CIF_INTERPOLATION_LINEAR ? (overhang + 0.5) * kernel->spacing >= 1
                                                           : overhang > MOST_OVERHANG;
}

/* Gives the entries [begin, end) rows of their own. */
static void add_rows(ExactTaps *exact, CifAxis axis, int begin, int end) {
  int source_length = axis.source_length, count = exact->taps->count;
  double spacing = (double)axis.unit / (double)MAX(axis.step, axis.unit);
  Kernel kernel = kernel_of(axis.interpolation, spacing);
  double per_unit = 1 / (double)axis.unit;
  double *rows = exact->weights + (size_t)exact->taps->n_rows * count;
  Reach reach = reach_of(axis, begin);
  for (int i = begin; i < end; i++, advance(&reach)) {
    int low = MAX((int)reach.low.whole + 1, 0),
        high = MIN((int)reach.high.whole + 1, source_length);
    double centre = (double)(axis.start + i * axis.step) * per_unit;
    if (is_too_far_out(&kernel, MAX(-centre, centre - source_length))) {
      double radius = cif_interpolation_support(axis.interpolation) / spacing;
      centre = CLAMP(centre, -MOST_OVERHANG, source_length + MOST_OVERHANG);
      low = MAX((int)floor(centre - radius + 0.5), 0);
      high = MIN((int)ceil(centre + radius - 0.5), source_length);
    }
    int first = exact->taps->first[i] = MIN(low, source_length - count);
    CIF_WITH_TAP_COUNT(high - low, weigh, &kernel, (low + 0.5 - centre) * spacing,
                       add_row(exact, i) + low - first);
  }
  /* Not in the loop above, where its wide loads would wait for the narrow stores. */
  CIF_WITH_TAP_COUNT(count, normalise, rows, end - begin);
}

static void repeat_rows(CifTaps *taps, CifAxis axis, Zones zones) {
  int period = zones.repeats - zones.begin, shift = (int)(period * axis.step / axis.unit);
  int32_t *first = taps->first, *row = taps->row;
  for (int i = zones.repeats; i < zones.end; i++) {
    first[i] = first[i - period] + shift;
    row[i] = row[i - period];
  }
}

static ExactTaps exact_resample(CifAxis axis) {
  Zones zones = zones_of(axis);
  ExactTaps exact = exact_new(axis.length, zones.count, zones.repeats + axis.length - zones.end);
  add_rows(&exact, axis, 0, zones.repeats);
  repeat_rows(exact.taps, axis, zones);
  add_rows(&exact, axis, zones.end, axis.length);
  return exact;
}

static ExactTaps exact_taps(CifAxis axis) {
  if (axis.sigma > 0)
    return exact_blur(axis);
  return axis.interpolation == CIF_INTERPOLATION_NEAREST ? exact_nearest(axis)
                                                         : exact_resample(axis);
}

CIF_INLINE CifTapQuality worse_of(CifTapQuality a, CifTapQuality b) {
  return (CifTapQuality){MAX(a.error, b.error), MAX(a.gain, b.gain), MAX(a.peak, b.peak)};
}

/* Adding this leaves a double no fraction bits. It is far quicker than rint() without SSE4. */
#define ROUNDER 0x1.8p52

/* Rounds along each row's running sum, so that the taps add up exactly and errors cancel. */
CIF_INLINE CifTapQuality quantise_rows(int count, const double *weights, int n_rows, int bits,
                                       int32_t *rounded) {
  double one = 1 << bits, least = 1 / one;
  CifTapQuality worst = {0};
  for (size_t start = 0; start < (size_t)n_rows * count; start += count) {
    double running = 0, given = 0, error = 0, gain = 0, peak = 0;
    for (size_t k = start; k < start + count; k++) {
      running += weights[k];
      double due = running * one + ROUNDER - ROUNDER;
      rounded[k] = (int32_t)(due - given);
      error += fabs((due - given) * least - weights[k]);
      given = due;
      gain += fabs(weights[k]);
      peak = MAX(peak, fabs(weights[k]));
    }
    worst = worse_of(worst, (CifTapQuality){error, gain, peak});
  }
  return worst;
}

static CifTapQuality quantise(ExactTaps exact, int bits) {
  CifTaps *taps = exact.taps;
  taps->weights = g_renew(int32_t, taps->weights, (size_t)taps->n_rows * taps->count);
  taps->bits = bits;
  return CIF_WITH_TAP_COUNT(taps->count, quantise_rows, exact.weights, taps->n_rows, bits,
                            taps->weights);
}

/* Small taps leave room for more fraction bits, which very long filters need. */
static int wide_bits(CifTapQuality quality) {
  return MIN(WIDE_TAP_BITS + MAX(0, (int)floor(-log2(quality.peak))), CIF_MAX_TAP_BITS);
}

static CifTaps *taps_new(CifAxis axis, int bits, CifTapQuality *quality) {
  ExactTaps exact = exact_taps(axis);
  *quality = quantise(exact, bits);
  g_free(exact.weights);
  return exact.taps;
}

CifTaps *cif_taps_new_narrow(CifAxis axis, CifTapQuality *quality) {
  return taps_new(axis, CIF_NARROW_TAP_BITS, quality);
}

CifTaps *cif_taps_new_wide(CifAxis axis, CifTapQuality narrow) {
  return taps_new(axis, wide_bits(narrow), &narrow);
}

static bool enlarges(CifAxis axis) {
  return axis.sigma == 0 && axis.interpolation != CIF_INTERPOLATION_NEAREST &&
         axis.step < axis.unit;
}

/* As cif_taps_new_narrow(), but an enlargement with many phases is a little less exact, in a
 * fraction of the time. */
static CifTaps *quick_taps_new(CifAxis axis, CifTapQuality *quality) {
  enum { FEW_PHASES = 64 };
  Zones zones = enlarges(axis) ? zones_of(axis) : (Zones){0};
  int n_phases = zones.repeats - zones.begin, n_edges = zones.begin + axis.length - zones.end;
  if (n_phases <= FEW_PHASES)
    return cif_taps_new_narrow(axis, quality);
  ExactTaps exact = exact_new(axis.length, zones.count, n_edges);
  add_rows(&exact, axis, 0, zones.begin);
  add_rows(&exact, axis, zones.end, axis.length);
  CifTapQuality of_edges = quantise(exact, CIF_NARROW_TAP_BITS);
  g_free(exact.weights);
  CifTaps *taps = exact.taps;
  taps->weights = g_renew(int32_t, taps->weights, (size_t)(n_edges + n_phases) * taps->count);
  *quality = worse_of(of_edges, cif_phases_add_rows(taps, axis, zones.begin, zones.repeats));
  repeat_rows(taps, axis, zones);
  return taps;
}

static void new_exact_pair(CifAxis across, CifAxis down, CifLayout layout, bool fine,
                           CifTaps **across_taps, CifTaps **down_taps) {
  ExactTaps x = exact_taps(across), y = exact_taps(down);
  CifTapQuality x_quality = quantise(x, CIF_NARROW_TAP_BITS),
                y_quality = quantise(y, CIF_NARROW_TAP_BITS);
  if (fine || !cif_taps_are_accurate(x_quality, y_quality, layout)) {
    quantise(x, wide_bits(x_quality));
    quantise(y, wide_bits(y_quality));
  }
  *across_taps = x.taps;
  *down_taps = y.taps;
  g_free(x.weights);
  g_free(y.weights);
}

void cif_taps_new_pair(CifAxis across, CifAxis down, CifLayout layout, bool fine,
                       CifTaps **across_taps, CifTaps **down_taps) {
  if (!fine && !cif_layout_is_deep(layout) && (enlarges(across) || enlarges(down))) {
    CifTapQuality x_quality, y_quality;
    *across_taps = quick_taps_new(across, &x_quality);
    *down_taps = quick_taps_new(down, &y_quality);
    if (cif_taps_are_accurate(x_quality, y_quality, layout))
      return;
    cif_taps_free(*across_taps);
    cif_taps_free(*down_taps);
  }
  new_exact_pair(across, down, layout, fine, across_taps, down_taps);
}

static void reverse(int32_t *values, int count) {
  for (int low = 0, high = count - 1; low < high; low++, high--) {
    int32_t kept = values[low];
    values[low] = values[high];
    values[high] = kept;
  }
}

void cif_taps_reverse(CifTaps *taps, int source_length) {
  reverse(taps->first, taps->length);
  reverse(taps->row, taps->length);
  for (int i = 0; i < taps->length; i++)
    taps->first[i] = source_length - taps->count - taps->first[i];
  for (int row = 0; row < taps->n_rows; row++)
    reverse(taps->weights + (size_t)row * taps->count, taps->count);
}

void cif_taps_slice(CifTaps *taps, int start, int length) {
  taps->length = length;
  memmove(taps->first, taps->first + start, length * sizeof *taps->first);
  memmove(taps->row, taps->row + start, length * sizeof *taps->row);
}

void cif_taps_free(CifTaps *taps) {
  g_free(taps->first);
  g_free(taps->row);
  g_free(taps->weights);
  g_free(taps);
}
