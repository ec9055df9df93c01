/* cudamandelbrotsrc. */
#include "tests/support/job.h"
#include "tests/support/pipeline.h"
#include "tests/support/runner.h"

#include <stdio.h>

#define SMALL "format=GRAY8,width=96,height=64,framerate=1/1"

static const char *const formats[] = {"GRAY8", "NV12", "RGBA"};

static Pipeline *source_new(const char *properties, const char *fields) {
  return pipeline_new("cudamandelbrotsrc name=source backend=%s %s ! video/x-raw%s%s ! "
                      "appsink name=out sync=false max-buffers=1",
                      test_backend(), properties, *fields ? "," : "", fields);
}

static GstSample *nth_frame(const char *properties, const char *fields, int n) {
  g_autoptr(Pipeline) pipeline = source_new(properties, fields);
  for (int i = 0; i < n; i++)
    gst_sample_unref(pipeline_pull(pipeline));
  return pipeline_pull(pipeline);
}

static Image *first_image(const char *properties, const char *fields) {
  g_autoptr(GstSample) sample = nth_frame(properties, fields, 0);
  return image_from_sample(sample);
}

static gboolean escapes(double re, double im, double radius, int iterations) {
  double x = 0, y = 0;
  for (int i = 0; i < iterations; i++) {
    double next_x = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next_x;
    if (x * x + y * y > radius * radius)
      return TRUE;
  }
  return FALSE;
}

static gboolean is_black(const Image *image, int x, int y) {
  const Channel *c = image->channels;
  if (image->format->family == FAMILY_RGB)
    return SAMPLE(&c[0], x, y) == 0 && SAMPLE(&c[1], x, y) == 0 && SAMPLE(&c[2], x, y) == 0;
  return SAMPLE(c, x, y) <= (image->format->family == FAMILY_YUV ? 16 : 0);
}

static void check_view(const char *format, double re, double im, double span, int iterations,
                       gboolean smooth) {
  g_autofree char *properties =
      g_strdup_printf("center-x=%.17g center-y=%.17g span=%.17g max-iterations=%d smooth=%d", re,
                      im, span, iterations, smooth);
  g_autofree char *fields = g_strdup_printf("format=%s,width=151,height=100", format);
  g_autoptr(Image) image = first_image(properties, fields);
  double pixel = span / image->width;
  for (int y = 0; y < image->height; y++)
    for (int x = 0; x < image->width; x++) {
      double at_re = re + (x + 0.5 - image->width / 2.0) * pixel;
      double at_im = im - (y + 0.5 - image->height / 2.0) * pixel;
      /* Between these two, the answer depends on the escape radius. */
      gboolean inside = !escapes(at_re, at_im, 2, iterations + 2);
      gboolean outside = escapes(at_re, at_im, 1e6, iterations - 2);
      if (is_black(image, x, y) ? outside : inside)
        test_fail("pixel %d,%d is %s the set", x, y, inside ? "in" : "not in");
    }
}

TEST(the_set_is_black_and_nothing_else_is) {
  FOR_EACH (format, formats)
    for (int smooth = 0; smooth < 2; smooth++) {
      check_view(*format, -0.5, 0, 3.4, 200, smooth);
      check_view(*format, 0, 0, 1000, 50, smooth);
    }
  check_view("GRAY8", -0.12, 0.75, 0.5, 100, TRUE);
}

static int count_levels(const Image *image) {
  gboolean seen[256] = {0};
  int count = 0;
  for (int y = 0; y < image->height; y++)
    for (int x = 0; x < image->width; x++) {
      count += !seen[SAMPLE(image->channels, x, y)];
      seen[SAMPLE(image->channels, x, y)] = TRUE;
    }
  return count;
}

TEST(a_deep_zoom_keeps_its_detail) {
  /* In single precision every pixel here would be the same point. */
  g_autoptr(Image) image =
      first_image("center-x=-0.77568377 center-y=0.13646737 span=1e-9 max-iterations=3000", SMALL);
  g_assert_cmpint(count_levels(image), >, 4);
}

TEST(smooth_removes_the_bands) {
  g_autoptr(Image) banded = first_image("max-iterations=12 smooth=false", SMALL);
  g_autoptr(Image) smooth = first_image("max-iterations=12", SMALL);
  g_assert_cmpint(count_levels(banded), <=, 13);
  g_assert_cmpint(count_levels(smooth), >, 2 * count_levels(banded));
}

TEST(the_defaults_are_1000_square_at_30) {
  g_autoptr(GstSample) plain = nth_frame("", "", 1);
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, gst_sample_get_caps(plain)));
  g_assert_cmpint(info.width, ==, 1000);
  g_assert_cmpint(info.height, ==, 1000);
  g_assert_true(info.fps_n == 30 && info.fps_d == 1 && info.par_n == info.par_d);
  g_assert_cmpuint(GST_BUFFER_PTS(gst_sample_get_buffer(plain)), ==, FRAME_DURATION);

  g_autoptr(GstSample) spelled_out =
      nth_frame("center-x=-0.5 center-y=0 span=3.4 max-iterations=500 smooth=true", "", 0);
  assert_same_frames(plain, spelled_out);
}

TEST(rgba_is_opaque) {
  g_autoptr(Image) image = first_image("", "format=RGBA,width=33,height=17");
  g_autoptr(Image) opaque = image_copy(image);
  image_fill_channel(opaque, 3, 255);
  assert_image_matches(image, opaque);
}

TEST(the_view_narrows_by_zoom_rate_each_second) {
  g_autoptr(GstSample) zoomed = nth_frame("span=4 zoom-rate=2", SMALL, 2);
  g_autoptr(GstSample) narrow = nth_frame("span=1", SMALL, 0);
  assert_same_frames(zoomed, narrow);
}

TEST(a_seek_gives_the_frame_of_that_time) {
  g_autoptr(GstSample) expected = nth_frame("zoom-rate=1.5", SMALL, 3);
  g_autoptr(Pipeline) pipeline = source_new("zoom-rate=1.5", SMALL);
  pipeline_set_state(pipeline, GST_STATE_PAUSED);
  g_assert_true(
      gst_element_seek_simple(pipeline->bin, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 3 * GST_SECOND));
  pipeline_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstSample) got = pipeline_pull(pipeline);
  g_assert_cmpuint(GST_BUFFER_PTS(gst_sample_get_buffer(got)), ==, 3 * GST_SECOND);
  assert_same_frames(got, expected);
}

static int count_frames(const char *properties, const char *fields) {
  g_autoptr(Pipeline) pipeline = source_new(properties, fields);
  int count = 0;
  for (GstSample *sample; (sample = pipeline_pull(pipeline)); count++)
    gst_sample_unref(sample);
  g_assert_cmpstr(enum_property(pipeline_element(pipeline, "source"), "active-backend"), ==,
                  test_backend());
  return count;
}

TEST(the_stream_ends_when_it_should) {
  g_assert_cmpint(count_frames("num-buffers=7", SMALL), ==, 7);
  g_assert_cmpint(count_frames("", "width=32,height=32,framerate=0/1"), ==, 1);
}

TEST(a_live_source_does_not_preroll) {
  g_autoptr(Pipeline) pipeline = source_new("is-live=true", "width=32,height=32,framerate=100/1");
  g_assert_cmpint(gst_element_set_state(pipeline->bin, GST_STATE_PAUSED), ==,
                  GST_STATE_CHANGE_NO_PREROLL);
  pipeline_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstSample) first = pipeline_pull(pipeline);
  g_autoptr(GstSample) second = pipeline_pull(pipeline);
  g_assert_cmpuint(GST_BUFFER_PTS(gst_sample_get_buffer(second)), >,
                   GST_BUFFER_PTS(gst_sample_get_buffer(first)));
}

TEST(a_size_past_the_limit_is_an_error) {
  g_autoptr(Pipeline) wide = source_new("", "width=40000,height=1");
  pipeline_assert_fails(wide, "32768");
  g_autoptr(Pipeline) large = source_new("", "format=RGBA,width=30000,height=30000");
  pipeline_assert_fails(large, "2 GiB");
}

/* The CUDA back end, or the CPU's widest instructions, against the CPU's plainest. */
TEST(every_back_end_draws_the_same_bytes) {
  static const char *const views[] = {"", "smooth=false",
                                      "center-x=-0.743644 center-y=0.131826 span=1e-4 zoom-rate=3"};
  static const char *const sizes[] = {"width=1,height=1", "width=203,height=101"};
  FOR_EACH (format, formats)
    FOR_EACH (size, sizes)
      FOR_EACH (view, views) {
        g_autofree char *fields = g_strdup_printf("format=%s,%s", *format, *size);
        g_autofree char *on_cpu = g_strdup_printf("%s backend=cpu", *view);
        g_autoptr(GstSample) got = nth_frame(*view, fields, 1);
        for (int isa = 0; isa < (test_on_cuda() ? 1 : 2); isa++) {
          force_cpu_isa(cpu_isas[isa]);
          g_autoptr(GstSample) expected = nth_frame(on_cpu, fields, 1);
          force_cpu_isa(NULL);
          assert_same_frames(got, expected);
        }
      }
}

/* Nearly every point is in the set, and none in the parts that need no iterating. A whole frame
 * takes minutes on a GPU and hours on a CPU, so the test runs out of time if it waits for one. */
#define ENDLESS "max-iterations=1000000 center-x=-0.1226 center-y=0.7449 span=0.1"

static Pipeline *endless_source_new(void) {
  Pipeline *pipeline = source_new(ENDLESS, "format=GRAY8,width=8192,height=8192");
  gst_element_set_state(pipeline->bin, GST_STATE_PLAYING);
  g_usleep(200 * G_TIME_SPAN_MILLISECOND); /* into the frame */
  return pipeline;
}

TEST(a_stop_does_not_wait_for_a_slow_frame) {
  g_autoptr(Pipeline) pipeline = endless_source_new();
  gint64 start = g_get_monotonic_time();
  pipeline_set_state(pipeline, GST_STATE_NULL);
  printf("     stopped in %.3f s\n", (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
}

TEST(a_seek_abandons_a_slow_frame_and_none_of_it_shows) {
  const char *view = "max-iterations=3000 center-x=-0.7436 center-y=0.1318 span=0.001";
  g_autoptr(Pipeline) pipeline = source_new(ENDLESS, "format=GRAY8,width=320,height=240");
  gst_element_set_state(pipeline->bin, GST_STATE_PAUSED);
  g_usleep(20 * G_TIME_SPAN_MILLISECOND);
  set_properties(pipeline_element(pipeline, "source"), view);
  g_assert_true(gst_element_seek_simple(pipeline->bin, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
  pipeline_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstSample) got = pipeline_pull(pipeline);
  g_autoptr(GstSample) expected = nth_frame(view, "format=GRAY8,width=320,height=240", 0);
  assert_same_frames(got, expected);
}
