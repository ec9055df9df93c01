#include "core/plan/curves.h"

#include "core/format/colour.h"
#include "core/math/light.h"

#include <math.h>

enum { PQ_NITS = 10000, HLG_NITS = 1000, DEFAULT_PEAK_NITS = 1000, SDR_WHITE_NITS = 203 };

/* All that the tables depend on. */
typedef struct {
  double peak_nits;
  GstVideoTransferFunction from, to;
} Curves;

/* SMPTE ST 2084, with light as a fraction of PQ_NITS. */
static const double M1 = 2610 / 16384.0, M2 = 2523 / 32.0;
static const double C1 = 3424 / 4096.0, C2 = 2413 / 128.0, C3 = 2392 / 128.0;

static double pq_light(double signal) {
  double root = pow(signal, 1 / M2);
  return pow(fmax(root - C1, 0) / (C2 - C3 * root), 1 / M1);
}

static double pq_signal(double nits) {
  double power = pow(nits / PQ_NITS, M1);
  return pow((C1 + C2 * power) / (1 + C3 * power), M2);
}

/* BT.1886, for a display whose black is 0. */
static const double DISPLAY_GAMMA = 2.4;

static bool is_as_gstreamer_defines(GstVideoTransferFunction transfer) {
  return transfer == GST_VIDEO_TRANSFER_SRGB || transfer == GST_VIDEO_TRANSFER_GAMMA10 ||
         transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

static double decode(const Curves *curves, double signal) {
  if (curves->from == GST_VIDEO_TRANSFER_SMPTE2084)
    return pq_light(signal);
  return is_as_gstreamer_defines(curves->from)
             ? gst_video_transfer_function_decode(curves->from, signal)
             : pow(signal, DISPLAY_GAMMA);
}

static double encode(const Curves *curves, double light) {
  bool is_tone_mapped =
      cif_transfer_is_hdr(curves->from) && curves->to != GST_VIDEO_TRANSFER_GAMMA10;
  return is_as_gstreamer_defines(curves->to) && !is_tone_mapped
             ? gst_video_transfer_function_encode(curves->to, light)
             : pow(light, 1 / DISPLAY_GAMMA);
}

/* BT.2100's system gamma for HLG_NITS. */
static double display_gain(const Curves *curves, double luminance) {
  return pow(luminance, 1.2 - 1);
}

static double full_nits(GstVideoTransferFunction transfer) {
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084      ? PQ_NITS
         : transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? HLG_NITS
                                                       : SDR_WHITE_NITS;
}

/* BT.2390's Hermite spline, from the peak to SDR's white. */
static double tone_gain(const Curves *curves, double light) {
  double nits = light * full_nits(curves->from), peak = pq_signal(curves->peak_nits);
  double white = pq_signal(SDR_WHITE_NITS) / peak, knee = 1.5 * white - 0.5;
  double signal = pq_signal(nits) / peak;
  if (signal <= knee)
    return 1;
  double t = signal < 1 ? (signal - knee) / (1 - knee) : 1;
  double mapped = (2 * t * t * t - 3 * t * t + 1) * knee +
                  (t * t * t - 2 * t * t + t) * (1 - knee) + (3 * t * t - 2 * t * t * t) * white;
  return pq_light(mapped * peak) * PQ_NITS / nits;
}

static double tone_gain_of_signal(const Curves *curves, double signal) {
  return tone_gain(curves, decode(curves, signal));
}

/* A curve's results at the start, the middle and the end of a cell, as a table gives them. */
typedef struct {
  double start, middle, end;
} Stretch;

static int nearest_byte(double value, bool is_signed) {
  return (int)(CLAMP(value + 128 * is_signed, 0, UINT8_MAX) + 0.5) - 128 * is_signed;
}

/* The entry from which cif_curve() makes a line through the middle of a cell's errors, or to its
 * very end. Its height is then off by up to half of 256 and the position's upper half. */
static inline int32_t entry_for(Stretch stretch, int cell, int fraction_bits, bool falls,
                                bool meets_end) {
  int width = 1 << fraction_bits, position = cell << fraction_bits;
  int slope = nearest_byte((stretch.end - stretch.start) / width, falls);
  double height = meets_end
                      ? stretch.end - slope * width
                      : (stretch.start + stretch.end) / 4 + (stretch.middle - slope * width) / 2;
  int64_t rest = (int64_t)height - (int64_t)slope * ((position & 0xffff) + 1);
  int64_t upper = (rest + (falls ? 0x8000 : 0)) & ~0xffff;
  int step = 256 + (position >> 16), second = nearest_byte((double)(rest - upper) / step, falls);
  return (int32_t)(upper + second * 256 + slope);
}

static int32_t flat_entry(double result, int cell, int fraction_bits, bool falls) {
  return entry_for((Stretch){result, result, result}, cell, fraction_bits, falls, false);
}

typedef double (*Curve)(const Curves *curves, double argument);

/* How a table's cells and results stand for a curve's. */
typedef struct {
  int cells, first, last; /* the curve runs from 0 to 1 between these two */
  int fraction_bits;
  bool falls;
  double (*argument)(double cell);
  double (*result)(double value);
  double unit; /* multiplies the curve */
} Scales;

static double signal_at(double cell) {
  return cell / CIF_SIGNAL_CELLS;
}

static double light_at(double cell) {
  return cif_floats_of(CIF_LIGHT_LEAST +
                       (int)ldexp(cell, CIF_FLOAT_FRACTION_BITS + CIF_LIGHT_SHIFT));
}

/* With a little more than entries can be off by, so that white is not short of 1. */
static double as_float_bits(double value) {
  return cif_bits_of((float)value) + 192;
}

/* Never so small that a product could be subnormal, which is slow on a CPU. */
static double as_light(double value) {
  return as_float_bits(fmax(value, 0x1p-48));
}

static double as_value(double value, int shift) {
  return (value * CIF_VALUE_MAX + 0.5) * (double)(1 << shift);
}

static double as_encoded(double value) {
  return as_value(value, CIF_ENCODED_SHIFT);
}

/* The cells beyond the curve are flat, and the last line meets them, so that black and white stay
 * so. */
static void tabulate(int32_t *table, Scales scales, Curve curve, const Curves *curves) {
#define RESULT(argument) scales.result(scales.unit *curve(curves, argument))
  double black = RESULT(0), end = RESULT(scales.argument(scales.first));
  for (int cell = 0; cell < scales.cells; cell++) {
    if (cell < scales.first || cell >= scales.last) {
      table[cell] =
          flat_entry(cell < scales.first ? black : end, cell, scales.fraction_bits, scales.falls);
      continue;
    }
    Stretch stretch = {end, RESULT(scales.argument(cell + 0.5)), RESULT(scales.argument(cell + 1))};
    table[cell] =
        entry_for(stretch, cell, scales.fraction_bits, scales.falls, cell + 1 == scales.last);
    end = stretch.end;
  }
#undef RESULT
}

/* See cif_hlg_gain(): a display gain of 1 makes this much light a whole signal. */
static double decoded_white(GstVideoTransferFunction transfer) {
  return transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? CIF_SIGNAL_ONE / as_encoded(1) : 1;
}

static void tabulate_all(CifLight *light, const Curves *curves) {
  enum { OCTAVE_CELLS = 8 };
  bool is_hlg = curves->from == GST_VIDEO_TRANSFER_ARIB_STD_B67;
  Scales signals = {CIF_SIGNAL_CELLS + 1,
                    1,
                    CIF_SIGNAL_CELLS,
                    CIF_SIGNAL_FRACTION_BITS,
                    false,
                    signal_at,
                    as_light,
                    decoded_white(curves->from)};
  Scales gains = {CIF_SIGNAL_CELLS + 1,
                  1,
                  CIF_SIGNAL_CELLS,
                  CIF_SIGNAL_FRACTION_BITS,
                  true,
                  signal_at,
                  as_float_bits,
                  is_hlg ? CIF_GAIN_UNIT / CIF_SIGNAL_ONE : CIF_GAIN_UNIT};
  Scales lights = {CIF_LIGHT_CELLS,
                   CIF_LIGHT_FLAT_CELLS,
                   CIF_LIGHT_CELLS - OCTAVE_CELLS,
                   CIF_FLOAT_FRACTION_BITS,
                   false,
                   light_at,
                   as_encoded,
                   1};
  tabulate(light->decode, signals, decode, curves);
  tabulate(light->encode, lights, encode, curves);
  tabulate(light->tone_gain, gains, is_hlg ? tone_gain : tone_gain_of_signal, curves);
  tabulate(light->display_gain, lights, display_gain, curves);
}

static CifLight *light_with_tables(Curves curves) {
  static GMutex lock;
  static Curves latest;
  static CifLight tables;
  g_mutex_lock(&lock);
  if (curves.from != latest.from || curves.to != latest.to || curves.peak_nits != latest.peak_nits)
    tabulate_all(&tables, &curves);
  latest = curves;
  CifLight *light = g_memdup2(&tables, sizeof tables);
  g_mutex_unlock(&lock);
  return light;
}

/* From linear RGB to CIE XYZ, with D65 for white. */
static CifColourMap to_xyz(GstVideoColorPrimaries primaries) {
  const GstVideoColorPrimariesInfo *p = gst_video_color_primaries_get_info(primaries);
  const GstVideoColorPrimariesInfo *d65 =
      gst_video_color_primaries_get_info(GST_VIDEO_COLOR_PRIMARIES_BT709);
  CifColourMap map = {.weights = {{p->Rx, p->Gx, p->Bx},
                                  {p->Ry, p->Gy, p->By},
                                  {1 - p->Rx - p->Ry, 1 - p->Gx - p->Gy, 1 - p->Bx - p->By}}};
  CifColourMap white = {.offsets = {d65->Wx / d65->Wy, 1, (1 - d65->Wx - d65->Wy) / d65->Wy}};
  CifColourMap shares = cif_colour_map_then(white, cif_colour_map_invert(map));
  for (int i = 0; i < 9; i++)
    map.weights[i / 3][i % 3] *= shares.offsets[i % 3];
  return map;
}

CifLight *cif_light_new(const CifFormat *from, const CifFormat *to, const CifMatrix *to_signal) {
  CifColour colour = from->colour;
  bool is_hlg = colour.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
  double peak = is_hlg ? HLG_NITS : colour.peak_nits > 0 ? colour.peak_nits : DEFAULT_PEAK_NITS;
  CifLight *light = light_with_tables(
      (Curves){CLAMP(peak, SDR_WHITE_NITS, PQ_NITS), colour.transfer, to->colour.transfer});
  light->steps = (CifLightSteps){.to_signal = *to_signal,
                                 .has_display_gain = is_hlg,
                                 .has_tone_gain = cif_transfer_is_hdr(colour.transfer)};
  CifColourMap given = to_xyz(cif_distinct_primaries(colour.primaries));
  CifColourMap change = cif_colour_map_then(
      given, cif_colour_map_invert(to_xyz(cif_distinct_primaries(to->colour.primaries))));
  const double *luminance = given.weights[1];
  light->steps.red_share = (float)(luminance[0] / luminance[1]);
  light->steps.blue_share = (float)(luminance[2] / luminance[1]);
  light->steps.luminous = (float)(CIF_GAIN_UNIT * luminance[1] / decoded_white(colour.transfer));
  for (int i = 0; i < 9; i++)
    light->steps.primaries[i / 3][i % 3] =
        (float)(change.weights[i / 3][i % 3] * full_nits(colour.transfer) / SDR_WHITE_NITS);
  return light;
}

/* As many fraction bits as leave the steepest cell's slope a byte. That is the last one. */
static int gamma_shift(double power) {
  int shift = CIF_VALUE_BITS - 1;
  while (ldexp(power / 256, shift) > UINT8_MAX)
    shift--;
  return shift;
}

/* Octaves differ by one factor, which spares an animated gamma most of its powers. */
CifLight *cif_light_new_gamma(double gamma, const CifMatrix *to_signal) {
  enum { OCTAVE_CELLS = CIF_SIGNAL_CELLS / CIF_GAMMA_OCTAVES, BITS = CIF_FLOAT_FRACTION_BITS };
  enum { WHITE_CELL = CIF_GAMMA_BLACK_CELLS + CIF_SIGNAL_CELLS };
  int shift = gamma_shift(1 / gamma);
  CifLight *light = g_new0(CifLight, 1);
  light->steps = (CifLightSteps){.to_signal = *to_signal, .is_gamma = true, .gamma_shift = shift};
  double lower = pow(0.5, 1 / gamma), end = lower;
  for (int step = 0; step < OCTAVE_CELLS; step++) {
    Stretch top = {end, pow(0.5 + 0.5 * (step + 0.5) / OCTAVE_CELLS, 1 / gamma),
                   pow(0.5 + 0.5 * (step + 1) / OCTAVE_CELLS, 1 / gamma)};
    double factor = 1;
    for (int cell = WHITE_CELL - OCTAVE_CELLS + step; cell >= CIF_GAMMA_BLACK_CELLS;
         cell -= OCTAVE_CELLS) {
      Stretch stretch = {as_value(factor * top.start, shift), as_value(factor * top.middle, shift),
                         as_value(factor * top.end, shift)};
      light->decode[cell] = entry_for(stretch, cell, BITS, false, cell + 1 == WHITE_CELL);
      factor *= lower;
    }
    end = top.end;
  }
  for (int cell = 0; cell < CIF_GAMMA_BLACK_CELLS; cell++)
    light->decode[cell] = flat_entry(as_value(0, shift), cell, BITS, false);
  light->decode[WHITE_CELL] = flat_entry(as_value(1, shift), WHITE_CELL, BITS, false);
  return light;
}
