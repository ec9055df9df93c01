#include "tests/support/format.h"

#include <string.h>

#include "tests/support/runner.h"

// clang-format off
#define BYTES(depth) (((depth) + 7) / 8)
#define SINGLE(name, family, depth) {name, family, 1, depth, 0, 1, 1, 0, {{0, 0, BYTES(depth)}}}
#define PLANAR(name, family, n, depth, chroma_x, chroma_y, first, second, third) \
  {name, family, n, depth, 0, chroma_x, chroma_y, 0, \
   {{first, 0, BYTES(depth)}, {second, 0, BYTES(depth)}, {third, 0, BYTES(depth)}, {3, 0, 1}}}
#define PLANAR_YUV(name, depth, chroma_x, chroma_y) \
  PLANAR(name, FAMILY_YUV, 3, depth, chroma_x, chroma_y, 0, 1, 2)
#define PLANAR_GBR(name, n, depth) PLANAR(name, FAMILY_RGB, n, depth, 1, 1, 2, 0, 1)
#define SEMI_PLANAR(name, depth, chroma_y, u, v) \
  {name, FAMILY_YUV, 3, depth, 8 * BYTES(depth) - (depth), 2, chroma_y, 0, \
   {{0, 0, BYTES(depth)}, {1, u, 2 * BYTES(depth)}, {1, v, 2 * BYTES(depth)}}}
#define PACKED_422(name, depth, fields, y, u, v) \
  {name, FAMILY_YUV, 3, depth, 0, 2, 1, fields, {{0, y, 2}, {0, u, 4}, {0, v, 4}}}
#define PACKED(name, family, n, depth, fields, step, first, second, third, alpha) \
  {name, family, n, depth, 0, 1, 1, fields, \
   {{0, first, step}, {0, second, step}, {0, third, step}, {0, alpha, step}}}
#define PACKED_RGB(name, n, r, g, b, a) PACKED(name, FAMILY_RGB, n, 8, 0, n, r, g, b, a)

const Format all_formats[] = {
    SINGLE("GRAY8",     FAMILY_GRAY,  8),
    SINGLE("GRAY16_LE", FAMILY_GRAY, 16),
    SINGLE("GRAY16_BE", FAMILY_GRAY, 16),
    PLANAR_YUV("I420",       8, 2, 2),
    PLANAR_YUV("I420_10LE", 10, 2, 2),
    PLANAR_YUV("I420_12LE", 12, 2, 2),
    PLANAR_YUV("Y42B",       8, 2, 1),
    PLANAR_YUV("I422_10LE", 10, 2, 1),
    PLANAR_YUV("I422_12LE", 12, 2, 1),
    PLANAR_YUV("Y444",       8, 1, 1),
    PLANAR_YUV("Y444_10LE", 10, 1, 1),
    PLANAR_YUV("Y444_12LE", 12, 1, 1),
    PLANAR_YUV("Y444_16LE", 16, 1, 1),
    PLANAR("YV12", FAMILY_YUV, 3, 8, 2, 2, 0, 2, 1),
    PLANAR("A420", FAMILY_YUV, 4, 8, 2, 2, 0, 1, 2),
    SEMI_PLANAR("NV12",       8, 2, 0, 1),
    SEMI_PLANAR("NV21",       8, 2, 1, 0),
    SEMI_PLANAR("NV16",       8, 1, 0, 1),
    SEMI_PLANAR("P010_10LE", 10, 2, 0, 2),
    SEMI_PLANAR("P012_LE",   12, 2, 0, 2),
    SEMI_PLANAR("P016_LE",   16, 2, 0, 2),
    PACKED_422("YUY2",  8, 0, 0, 1, 3),
    PACKED_422("YVYU",  8, 0, 0, 3, 1),
    PACKED_422("UYVY",  8, 0, 1, 0, 2),
    PACKED_422("v210", 10, 3, 1, 0, 2),
    PACKED("AYUV", FAMILY_YUV, 4, 8, 0, 4, 1, 2, 3, 0),
    PACKED("VUYA", FAMILY_YUV, 4, 8, 0, 4, 2, 1, 0, 3),
    PACKED_RGB("RGB",  3, 0, 1, 2, 0),
    PACKED_RGB("BGR",  3, 2, 1, 0, 0),
    PACKED_RGB("RGBA", 4, 0, 1, 2, 3),
    PACKED_RGB("BGRA", 4, 2, 1, 0, 3),
    PACKED_RGB("ARGB", 4, 1, 2, 3, 0),
    PACKED_RGB("ABGR", 4, 3, 2, 1, 0),
    PACKED_RGB("RGBx", 4, 0, 1, 2, 3),
    PACKED_RGB("BGRx", 4, 2, 1, 0, 3),
    PACKED_RGB("xRGB", 4, 1, 2, 3, 0),
    PACKED_RGB("xBGR", 4, 3, 2, 1, 0),
    PACKED("RGB10A2_LE", FAMILY_RGB, 4, 10, 4, 4, 0, 1, 2, 3),
    PACKED("BGR10A2_LE", FAMILY_RGB, 4, 10, 4, 4, 2, 1, 0, 3),
    PACKED("RGBA64_LE",  FAMILY_RGB, 4, 16, 0, 8, 0, 2, 4, 6),
    PACKED("RGBA64_BE",  FAMILY_RGB, 4, 16, 0, 8, 0, 2, 4, 6),
    PLANAR("RGBP", FAMILY_RGB, 3, 8, 1, 1, 0, 1, 2),
    PLANAR("BGRP", FAMILY_RGB, 3, 8, 1, 1, 2, 1, 0),
    PLANAR_GBR("GBR",      3,  8),
    PLANAR_GBR("GBRA",     4,  8),
    PLANAR_GBR("GBR_10LE", 3, 10),
    PLANAR_GBR("GBR_12LE", 3, 12),
#if HAS_GBR_16LE
    PLANAR_GBR("GBR_16LE", 3, 16),
#endif
};

#define DEEP_BAYER(pattern, depth) \
  SINGLE(#pattern #depth "le", FAMILY_BAYER, depth), \
  SINGLE(#pattern #depth "be", FAMILY_BAYER, depth)
#define BAYER(pattern) \
  SINGLE(#pattern, FAMILY_BAYER, 8), DEEP_BAYER(pattern, 10), DEEP_BAYER(pattern, 12), \
  DEEP_BAYER(pattern, 14), DEEP_BAYER(pattern, 16)

const Format bayer_formats[] = {BAYER(rggb), BAYER(bggr), BAYER(grbg), BAYER(gbrg)};
// clang-format on

const char *const storage_kinds[] = {
    "GRAY8", "GRAY16_BE", "I420", "A420", "I422_10LE", "Y444",       "NV12",      "P010_10LE",
    "YUY2",  "v210",      "RGB",  "BGRA", "VUYA",      "RGB10A2_LE", "RGBA64_BE", "GBR_12LE"};

const Format *format_named(const char *name) {
  FOR_EACH (format, all_formats)
    if (g_strcmp0(format->name, name) == 0)
      return format;
  FOR_EACH (format, bayer_formats)
    if (g_strcmp0(format->name, name) == 0)
      return format;
  test_fail("unknown format %s", name);
}

int format_max(const Format *format) {
  return (1 << format->depth) - 1;
}

int format_channel_max(const Format *format, int channel) {
  return channel == ALPHA && format->fields_per_word ? 3 : format_max(format);
}

int format_sub_x(const Format *format, int channel) {
  return channel == 1 || channel == 2 ? format->chroma_x : 1;
}

int format_sub_y(const Format *format, int channel) {
  return channel == 1 || channel == 2 ? format->chroma_y : 1;
}

gboolean format_is_big_endian(const Format *format) {
  return g_str_has_suffix(format->name, format->family == FAMILY_BAYER ? "be" : "BE");
}

gboolean format_has_padding(const Format *format) {
  return strchr(format->name, 'x') != NULL;
}

gboolean format_has_alpha(const Format *format) {
  return format->n_channels > ALPHA && !format_has_padding(format);
}

gboolean format_is_packed_422(const Format *format) {
  return format->chroma_x > 1 && format_n_planes(format) == 1;
}

int format_n_planes(const Format *format) {
  int last = 0;
  for (int c = 0; c < format->n_channels; c++)
    last = MAX(last, format->places[c].plane);
  return last + 1;
}

int format_row_bytes(const Format *format, int plane, int width) {
  int length = 0;
  for (int c = 0; c < format->n_channels; c++)
    if (format->places[c].plane == plane)
      length = MAX(length, divide_up(width, format_sub_x(format, c)) * format->places[c].step);
  /* v210 comes in groups of 12 fields in 16 bytes. */
  return format->fields_per_word == 3 ? divide_up(length, 12) * 16 : length;
}

int format_rows(const Format *format, int plane, int height) {
  return divide_up(height, format_sub_y(format, plane));
}

GstVideoInfo format_video_info(const Format *format, int width, int height) {
  const char *name = format->family != FAMILY_BAYER ? format->name
                     : format->depth == 8           ? "GRAY8"
                     : format_is_big_endian(format) ? "GRAY16_BE"
                                                    : "GRAY16_LE";
  GstVideoInfo info;
  g_assert_true(
      gst_video_info_set_format(&info, gst_video_format_from_string(name), width, height));
  /* GStreamer's Bayer elements pad rows to four samples. */
  if (format->family == FAMILY_BAYER) {
    info.stride[0] = format_row_bytes(format, 0, GST_ROUND_UP_4(width));
    info.size = (gsize)info.stride[0] * height;
  }
  return info;
}
