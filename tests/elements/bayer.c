/* Where the rows of Bayer buffers are. */
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

/* At 16 bits, this width tells rows of four samples from rows of four bytes. */
enum { WIDTH = 10, HEIGHT = 6, ROW_BYTES = 2 * WIDTH, DEFAULT_STRIDE = 24, WIDE_STRIDE = 64 };

static Rig *bayer_rig_new(void) {
  Rig *rig = rig_new("op=none");
  rig_set_downstream(rig, "format=RGB");
  g_assert_true(
      rig_try_caps(rig, gst_caps_new_simple("video/x-bayer", "format", G_TYPE_STRING, "rggb16le",
                                            "width", G_TYPE_INT, WIDTH, "height", G_TYPE_INT,
                                            HEIGHT, "framerate", GST_TYPE_FRACTION, 30, 1, NULL)));
  return rig;
}

/* The same samples at any stride. */
static GstBuffer *mosaic_new(int stride) {
  guint8 *data = g_malloc0((gsize)stride * HEIGHT);
  for (int i = 0; i < ROW_BYTES * HEIGHT; i++)
    data[i / ROW_BYTES * stride + i % ROW_BYTES] = (guint8)(i * 37);
  return gst_buffer_new_wrapped(data, (gsize)stride * HEIGHT);
}

TEST(rows_are_padded_to_four_samples_unless_a_meta_gives_a_stride) {
  g_autoptr(Rig) rig = bayer_rig_new();
  g_autoptr(GstSample) expected = rig_process(rig, mosaic_new(DEFAULT_STRIDE));
  static const GstVideoFormat labels[] = {GST_VIDEO_FORMAT_ENCODED, GST_VIDEO_FORMAT_GRAY16_LE};
  FOR_EACH (label, labels) {
    GstBuffer *wide = mosaic_new(WIDE_STRIDE);
    gst_buffer_add_video_meta_full(wide, 0, *label, WIDTH, HEIGHT, 1,
                                   (gsize[GST_VIDEO_MAX_PLANES]){0},
                                   (int[GST_VIDEO_MAX_PLANES]){WIDE_STRIDE});
    g_autoptr(GstSample) got = rig_process(rig, wide);
    assert_same_frames(got, expected);
  }
  rig_assert_refuses(rig, mosaic_new(ROW_BYTES), "too small for 10x6 rggb16le");
}

TEST(a_cameras_meta_with_no_planes_is_ignored) {
  g_autoptr(Rig) rig = bayer_rig_new();
  g_autoptr(GstSample) expected = rig_process(rig, mosaic_new(DEFAULT_STRIDE));
  GstBuffer *buffer = mosaic_new(DEFAULT_STRIDE);
  gst_buffer_add_video_meta_full(buffer, 0, GST_VIDEO_FORMAT_ENCODED, WIDTH, HEIGHT, 0,
                                 (gsize[GST_VIDEO_MAX_PLANES]){0}, (int[GST_VIDEO_MAX_PLANES]){0});
  g_autoptr(GstSample) got = rig_process(rig, buffer);
  assert_same_frames(got, expected);
}

TEST(the_offered_pool_holds_whole_mosaics) {
  g_autoptr(Rig) rig = bayer_rig_new();
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  GstBuffer *buffer = NULL;
  g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), ==, GST_FLOW_OK);
  g_assert_cmpuint(gst_buffer_get_size(buffer), ==, (gsize)DEFAULT_STRIDE * HEIGHT);
  g_assert_null(gst_buffer_get_video_meta(buffer));
  gst_sample_unref(rig_process(rig, buffer));
  gst_buffer_pool_set_active(pool, FALSE);
}

TEST(gstreamers_own_mosaics_keep_their_colour) {
  static const char *const patterns[] = {"rggb", "grbg", "gbrg", "bggr"};
  FOR_EACH (pattern, patterns) {
    test_note("%s", *pattern);
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "videotestsrc num-buffers=1 pattern=red ! video/x-bayer,format=%s,width=34,height=8 ! "
        "cudaimgfilter backend=%s ! appsink name=out",
        *pattern, test_backend());
    g_autoptr(GstSample) sample = pipeline_pull(pipeline);
    g_autoptr(Image) got = image_from_sample(sample);
    g_autoptr(Image) red = image_new(format_named("RGB"), 34, 8);
    image_fill_channel(red, 0, 255);
    assert_image_matches(got, red);
  }
}
