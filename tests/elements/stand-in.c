/* The frames that stand in for others in GStreamer's CUDA allocator. This needs no GPU. */
#include "gst/common/stand-in.h"
#include "tests/support/format.h"
#include "tests/support/runner.h"

/* The allocator gives RGBA its rows and no more, and a host mapping copies no padding. */
static void assert_planes_fit(const Format *format, const GstVideoInfo *frame,
                              const GstVideoInfo *rgba) {
  enum { PITCH = 4096 };
  GstVideoMeta meta = {.n_planes = 1, .stride = {PITCH}};
  cif_stand_in_describe(&meta, frame);
  g_assert_cmpint(meta.format, ==, GST_VIDEO_INFO_FORMAT(frame));
  g_assert_cmpint(meta.n_planes, ==, format_n_planes(format));
  gsize rows = 0;
  for (int plane = 0; plane < format_n_planes(format); plane++) {
    g_assert_cmpint(meta.stride[plane], ==, PITCH);
    g_assert_cmpuint(meta.offset[plane], ==, rows * PITCH);
    g_assert_cmpint(format_row_bytes(format, plane, frame->width), <=, rgba->stride[0]);
    rows += format_rows(format, plane, frame->height);
  }
  g_assert_cmpuint(rows, ==, rgba->height);
}

static GstVideoInfo allocated_for(const char *format, int side, GstVideoInfo *frame) {
  GstVideoInfo allocated;
  test_note("%s %dx%d", format, side, side);
  gst_video_info_set_format(frame, gst_video_format_from_string(format), side, side);
  g_assert_true(cif_stand_in_find(frame, &allocated));
  return allocated;
}

CPU_TEST(a_stand_in_holds_every_plane) {
  static const int sides[] = {1, 2, 47, 90, 161};
  int n_stand_ins = 0;
  FOR_EACH (format, all_formats)
    FOR_EACH (side, sides) {
      GstVideoInfo frame, allocated = allocated_for(format->name, *side, &frame);
      if (allocated.finfo == frame.finfo || allocated.finfo->format != GST_VIDEO_FORMAT_RGBA)
        continue;
      assert_planes_fit(format, &frame, &allocated);
      n_stand_ins++;
    }
  g_assert_cmpint(n_stand_ins, >, 0);
}

CPU_TEST(only_what_the_allocator_gets_wrong_has_a_stand_in) {
  static const struct {
    const char *format;
    int side;
    const char *allocated;
  } cases[] = {{"NV12", 91, "NV12"}, {"I420", 90, "I420"},  {"GBRA", 91, "GBRA"},
               {"NV21", 90, "NV21"}, {"NV21", 91, "NV12"},  {"A420", 90, "RGBA"},
               {"v210", 90, "RGBA"}, {"GRAY8", 90, "RGBA"}, {"xRGB", 90, "RGBA"}};
  FOR_EACH (one, cases) {
    GstVideoInfo frame, allocated = allocated_for(one->format, one->side, &frame);
    g_assert_cmpstr(allocated.finfo->name, ==, one->allocated);
  }
}
