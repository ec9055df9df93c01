#include "tests/support/light.h"

#include <math.h>
#include <string.h>

#define SDR_WHITE_NITS 203.0

/* SMPTE ST 2084. */
#define PQ_M1 (2610 / 16384.0)
#define PQ_M2 (2523 / 32.0)
#define PQ_C1 (3424 / 4096.0)
#define PQ_C2 (2413 / 128.0)
#define PQ_C3 (2392 / 128.0)

static double pq_to_nits(double signal) {
  double root = pow(signal, 1 / PQ_M2);
  return 10000 * pow(MAX(root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1);
}

static double nits_to_pq(double nits) {
  double power = pow(nits / 10000, PQ_M1);
  return pow((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2);
}

/* BT.2100. */
static double hlg_to_scene_light(double signal) {
  const double a = 0.17883277, b = 1 - 4 * a, c = 0.5 - a * log(4 * a);
  return signal <= 0.5 ? signal * signal / 3 : (exp((signal - c) / a) + b) / 12;
}

static void show_hlg_at_1000_nits(double rgb[3]) {
  double gain = 1000 * pow(0.2627 * rgb[0] + 0.6780 * rgb[1] + 0.0593 * rgb[2], 0.2);
  for (int c = 0; c < 3; c++)
    rgb[c] *= gain;
}

static double decode_signal(double signal, GstVideoTransferFunction transfer) {
  switch (transfer) {
  case GST_VIDEO_TRANSFER_SMPTE2084:
    return pq_to_nits(signal);
  case GST_VIDEO_TRANSFER_ARIB_STD_B67:
    return hlg_to_scene_light(signal);
  case GST_VIDEO_TRANSFER_GAMMA10:
    return signal;
  case GST_VIDEO_TRANSFER_SRGB:
    return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
  default:
    return pow(signal, 2.4);
  }
}

void encode_light(double rgb[3], GstVideoTransferFunction transfer) {
  for (int c = 0; c < 3; c++) {
    double light = CLAMP(rgb[c], 0, 1);
    if (transfer == GST_VIDEO_TRANSFER_SRGB)
      rgb[c] = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
    else
      rgb[c] = transfer == GST_VIDEO_TRANSFER_GAMMA10 ? light : pow(light, 1 / 2.4);
  }
}

/* BT.2390's curve, with no black lift. */
static double roll_off(double nits, double peak_nits) {
  double peak = nits_to_pq(peak_nits), signal = MIN(nits_to_pq(nits) / peak, 1);
  double white = nits_to_pq(SDR_WHITE_NITS) / peak, knee = 1.5 * white - 0.5;
  if (signal > knee) {
    double t = (signal - knee) / (1 - knee), t2 = t * t, t3 = t2 * t;
    signal =
        (2 * t3 - 3 * t2 + 1) * knee + (t3 - 2 * t2 + t) * (1 - knee) + (3 * t2 - 2 * t3) * white;
  }
  return pq_to_nits(signal * peak);
}

void tone_map(double rgb[3], double peak_nits) {
  double brightest = MAX(MAX(rgb[0], rgb[1]), rgb[2]);
  double gain = brightest > 0 ? roll_off(brightest, peak_nits) / brightest / SDR_WHITE_NITS : 0;
  for (int c = 0; c < 3; c++)
    rgb[c] *= gain;
}

/* From the chromaticities of BT.709 and BT.2020; BT.2087 and BT.2407 give them to four places. */
static const double narrow_to_wide[3][3] = {{0.627403896, 0.329283038, 0.043313066},
                                            {0.069097289, 0.919540395, 0.011362316},
                                            {0.016391439, 0.088013308, 0.895595253}};
static const double wide_to_narrow[3][3] = {{1.660491002, -0.587641139, -0.072849863},
                                            {-0.124550475, 1.132899897, -0.008349423},
                                            {-0.018150763, -0.100578898, 1.118729661}};

static void multiply(const double matrix[3][3], double rgb[3]) {
  double product[3];
  for (int c = 0; c < 3; c++)
    product[c] = matrix[c][0] * rgb[0] + matrix[c][1] * rgb[1] + matrix[c][2] * rgb[2];
  memcpy(rgb, product, sizeof product);
}

void narrow_primaries(double rgb[3]) {
  multiply(wide_to_narrow, rgb);
}

gboolean is_hdr(const GstVideoColorimetry *colorimetry) {
  return colorimetry->transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
         colorimetry->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

static gboolean is_wide(const GstVideoColorimetry *colorimetry) {
  return colorimetry->primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
}

static gboolean primaries_differ(const GstVideoColorimetry *from, const GstVideoColorimetry *to) {
  return from->primaries && to->primaries && is_wide(from) != is_wide(to);
}

gboolean light_differs(const GstVideoColorimetry *from, const GstVideoColorimetry *to) {
  gboolean one_is_linear = (from->transfer == GST_VIDEO_TRANSFER_GAMMA10) !=
                           (to->transfer == GST_VIDEO_TRANSFER_GAMMA10);
  gboolean transfers_differ = one_is_linear || is_hdr(from) != is_hdr(to);
  return primaries_differ(from, to) || (from->transfer && to->transfer && transfers_differ);
}

void convert_light(double rgb[3], const GstVideoColorimetry *from, const GstVideoColorimetry *to,
                   double peak_nits) {
  g_assert_false(is_hdr(to));
  for (int c = 0; c < 3; c++)
    rgb[c] = decode_signal(CLAMP(rgb[c], 0, 1), from->transfer);
  if (from->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    show_hlg_at_1000_nits(rgb);
  if (is_hdr(from))
    tone_map(rgb, peak_nits);
  if (primaries_differ(from, to))
    multiply(is_wide(from) ? wide_to_narrow : narrow_to_wide, rgb);
  encode_light(rgb, to->transfer);
}
