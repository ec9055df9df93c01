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

typedef double (*Curve)(const Curves *curves, double argument);

/* How a table's positions and results stand for a curve's. */
typedef struct {
  int cells, first, fraction_bits;
  double (*argument)(double cell);
  double (*result)(double value);
} Scales;

static double signal_at(double cell) {
  return cell / CIF_SIGNAL_CELLS;
}

static double light_at(double cell) {
  return cif_floats_of(CIF_LIGHT_LEAST + (int)ldexp(cell, CIF_LIGHT_FRACTION_BITS));
}

/* Never so small that a product could be subnormal, which is slow on a CPU. */
static double as_float_bits(double value) {
  return cif_bits_of((float)fmax(value, 0x1p-48));
}

static double as_encoded(double value) {
  return ldexp(fmin(value, 1) * CIF_VALUE_MAX + 0.5, CIF_ENCODED_SHIFT);
}

/* Each line goes through the middle of its cell's errors. The first entry and the last are flat and
 * exact, so that black and white stay so. */
static void tabulate(int32_t *table, Scales scales, Curve curve, const Curves *curves) {
  double width = 1 << scales.fraction_bits, end = scales.result(curve(curves, 0));
  for (int cell = 0; cell <= scales.cells; cell++) {
    double start = end, middle = start;
    int slope = 0;
    if (cell < scales.cells)
      end = scales.result(curve(curves, scales.argument(cell + 1)));
    if (cell > 0 && cell < scales.cells) {
      slope = (int)CLAMP(round((end - start) / width), INT8_MIN, INT8_MAX);
      middle = (start + end) / 4 + scales.result(curve(curves, scales.argument(cell + 0.5))) / 2;
    }
    double first = fmin(middle - slope * width / 2, as_encoded(1) - MAX(slope, 0) * width);
    gint64 entry = llround((fmax(first, 0) - slope) / 256) * 256 + slope;
    table[cell] =
        (int32_t)(entry - (gint64)slope * (scales.first + (cell << scales.fraction_bits)));
  }
}

static void tabulate_all(CifLight *light, const Curves *curves) {
  Scales signals = {CIF_SIGNAL_CELLS, 0, CIF_SIGNAL_FRACTION_BITS, signal_at, as_float_bits};
  Scales encoded = {CIF_LIGHT_CELLS, CIF_LIGHT_LEAST, CIF_LIGHT_FRACTION_BITS, light_at,
                    as_encoded};
  Scales gains = {CIF_LIGHT_CELLS, CIF_LIGHT_LEAST >> CIF_GAIN_SHIFT,
                  CIF_LIGHT_FRACTION_BITS - CIF_GAIN_SHIFT, light_at, as_float_bits};
  tabulate(light->decode, signals, decode, curves);
  tabulate(light->encode, encoded, encode, curves);
  tabulate(light->tone_gain, gains, tone_gain, curves);
  tabulate(light->display_gain, gains, display_gain, curves);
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
  for (int row = 0; row < 3; row++) {
    light->steps.luminance[row] = (float)given.weights[1][row];
    for (int column = 0; column < 3; column++)
      light->steps.primaries[row][column] =
          (float)(change.weights[row][column] * full_nits(colour.transfer) / SDR_WHITE_NITS);
  }
  return light;
}

/* Octaves differ by one factor, which spares an animated gamma most of its powers. */
CifLight *cif_light_new_gamma(double gamma, const CifMatrix *to_signal) {
  enum { OCTAVE_CELLS = CIF_SIGNAL_CELLS / CIF_GAMMA_OCTAVES, WHITE = 16 * CIF_VALUE_MAX };
  CifLight *light = g_new0(CifLight, 1);
  light->steps = (CifLightSteps){.to_signal = *to_signal, .is_gamma = true};
  double lower = pow(0.5, 1 / gamma);
  for (int cell = 0; cell < OCTAVE_CELLS; cell++) {
    double value = WHITE * pow(0.5 + 0.5 * cell / OCTAVE_CELLS, 1 / gamma);
    for (int octave = CIF_GAMMA_OCTAVES - 1; octave >= 0; octave--) {
      light->decode[octave * OCTAVE_CELLS + cell] = (int32_t)lrint(value);
      value *= lower;
    }
  }
  light->decode[CIF_SIGNAL_CELLS] = light->decode[CIF_SIGNAL_CELLS + 1] = WHITE;
  return light;
}
