#include "tests/support/format.h"

#include "tests/support/runner.h"

// clang-format off
#define GRAY(name, depth, big_endian) \
  {name, FAMILY_GRAY, 1, depth, 0, big_endian, 1, 1, {{0, 0, (depth) / 8}}}
#define YUV(name, depth, shift, chroma_x, chroma_y, ...) \
  {name, FAMILY_YUV, 3, depth, shift, FALSE, chroma_x, chroma_y, {__VA_ARGS__}}
#define PACKED_RGB(name, n, r, g, b, a) \
  {name, FAMILY_RGB, n, 8, 0, FALSE, 1, 1, {{0, r, n}, {0, g, n}, {0, b, n}, {0, a, n}}}

const Format all_formats[] = {
    GRAY("GRAY8", 8, FALSE),
    GRAY("GRAY16_LE", 16, FALSE),
    GRAY("GRAY16_BE", 16, TRUE),
    YUV("I420",       8, 0, 2, 2, {0, 0, 1}, {1, 0, 1}, {2, 0, 1}),
    YUV("YV12",       8, 0, 2, 2, {0, 0, 1}, {2, 0, 1}, {1, 0, 1}),
    YUV("NV12",       8, 0, 2, 2, {0, 0, 1}, {1, 0, 2}, {1, 1, 2}),
    YUV("NV21",       8, 0, 2, 2, {0, 0, 1}, {1, 1, 2}, {1, 0, 2}),
    YUV("Y42B",       8, 0, 2, 1, {0, 0, 1}, {1, 0, 1}, {2, 0, 1}),
    YUV("Y444",       8, 0, 1, 1, {0, 0, 1}, {1, 0, 1}, {2, 0, 1}),
    YUV("YUY2",       8, 0, 2, 1, {0, 0, 2}, {0, 1, 4}, {0, 3, 4}),
    YUV("UYVY",       8, 0, 2, 1, {0, 1, 2}, {0, 0, 4}, {0, 2, 4}),
    YUV("P010_10LE", 10, 6, 2, 2, {0, 0, 2}, {1, 0, 4}, {1, 2, 4}),
    YUV("I420_10LE", 10, 0, 2, 2, {0, 0, 2}, {1, 0, 2}, {2, 0, 2}),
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
};
// clang-format on

const Format *format_named(const char *name) {
  FOR_EACH (format, all_formats)
    if (g_strcmp0(format->name, name) == 0)
      return format;
  test_fail("unknown format %s", name);
}

int format_max(const Format *format) {
  return (1 << format->depth) - 1;
}

int format_sub_x(const Format *format, int channel) {
  return channel ? format->chroma_x : 1;
}

int format_sub_y(const Format *format, int channel) {
  return channel ? format->chroma_y : 1;
}

int format_n_planes(const Format *format) {
  return MAX(format->places[1].plane, format->places[2].plane) + 1;
}

gboolean format_is_packed_yuv(const Format *format) {
  return format->family == FAMILY_YUV && format_n_planes(format) == 1;
}

int format_row_bytes(const Format *format, int plane, int width) {
  int channel = plane > 0 || format_is_packed_yuv(format);
  return divide_up(width, format_sub_x(format, channel)) * format->places[channel].step;
}

int format_rows(const Format *format, int plane, int height) {
  return divide_up(height, format_sub_y(format, plane));
}
