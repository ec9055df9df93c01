/* The view: crop-to-fit, zoom and its centre. */
#include <gst/controller/controller.h>
#include <math.h>

#include "tests/support/job.h"
#include "tests/support/runner.h"

TEST(views_match_the_reference) {
  static const char *const formats[] = {"GRAY16_LE", "RGB", "NV12", "I420_10LE", "YUY2"};
  static const char *const views[] = {
      "op=scale zoom=1.001",
      "op=scale zoom=1000 center-x=1 center-y=0",
      "op=scale crop-to-fit=true",
      "op=scale crop-to-fit=true zoom=1.142857 center-x=0.1",
      "op=crop+rotate+scale crop-left=3 zoom=2.5 center-x=0.37 center-y=0.9",
  };
  FOR_EACH (format, formats)
    FOR_EACH (view, views)
      FOR_EACH (kernel, kernel_names) {
        g_autofree char *properties = g_strdup_printf("%s interpolation=%s", *view, *kernel);
        job_check(JOB(*format, 75, 42, properties));
        job_check(JOB(*format, 75, 42, properties, .downstream = "width=30,height=30"));
      }
}

TEST(crop_to_fit_at_the_pictures_own_scale_is_an_exact_crop) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 32, 1);
  g_autoptr(Image) got =
      job_check_image(JOB("NV12", 64, 32, "op=scale crop-to-fit=true interpolation=lanczos",
                          .downstream = "width=32,height=32"),
                      input);
  assert_filtered(got, input, "op=crop crop-left=16 crop-right=16");
}

TEST(a_zoom_leaves_the_borders_where_they_are) {
  const char *square = "width=40,height=40";
  g_autoptr(Image) whole =
      job_check_flat(JOB("GRAY8", 64, 32, "op=scale", .downstream = square), (int[]){200});
  g_autoptr(Image) near = job_check_flat(
      JOB("GRAY8", 64, 32, "op=scale zoom=1.37", .downstream = square), (int[]){200});
  assert_image_matches(near, whole);
}

TEST(boxes_follow_the_view) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=scale zoom=2");
  rig_set_caps(rig, input, NULL);
  GstBuffer *buffer = image_to_buffer(input);
  gst_buffer_add_video_region_of_interest_meta(buffer, "unseen", 0, 0, 16, 48);
  gst_buffer_add_video_region_of_interest_meta(buffer, "cut", 40, 14, 20, 5);
  g_autoptr(GstSample) output = rig_process(rig, buffer);
  buffer = gst_sample_get_buffer(output);
  GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  g_assert_cmpuint(gst_buffer_get_n_meta(buffer, api), ==, 1);
  const GstVideoRegionOfInterestMeta *box = (gconstpointer)gst_buffer_get_meta(buffer, api);
  g_assert_true(box->x == 48 && box->y == 4 && box->w == 16 && box->h == 10);
}

TEST(interlaced_frames_take_only_a_view_that_keeps_their_rows) {
  const char *fields = "interlace-mode=interleaved";
  job_check(JOB("NV12", 64, 32, "op=scale crop-to-fit=true center-x=0.41", .fields = fields,
                .downstream = "width=32,height=32"));
  g_autoptr(Image) input = image_new_noise("NV12", 64, 32, 1);
  g_autoptr(Rig) rig = rig_new("op=scale zoom=2");
  rig_set_caps(rig, input, fields);
  rig_assert_refuses(rig, image_to_buffer(input), "deinterlace");
}

enum { WIDTH = 320, HEIGHT = 180, N_FRAMES = 60 };
#define MARK_X 200.3

static void animate(Rig *rig, const char *property, double from, double to) {
  g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
  g_object_set(source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), 0, from);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source),
                                     N_FRAMES * FRAME_DURATION, to);
  GstObject *filter = GST_OBJECT(rig->filter);
  gst_object_add_control_binding(filter,
                                 gst_direct_control_binding_new_absolute(filter, property, source));
}

/* A soft upright line. */
static Image *mark_new(void) {
  Image *image = image_new(format_named("NV12"), WIDTH, HEIGHT);
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      SAMPLE(image->channels, x, y) = round(250 * exp(-pow((x + 0.5 - MARK_X) / 4, 2)));
  return image;
}

static double find_mark(GstSample *sample) {
  g_autoptr(Image) image = image_from_sample(sample);
  double sum = 0, moment = 0;
  for (int x = 0; x < image->width; x++) {
    sum += SAMPLE(image->channels, x, HEIGHT / 2);
    moment += SAMPLE(image->channels, x, HEIGHT / 2) * (x + 0.5);
  }
  return moment / sum;
}

static GstPadProbeReturn count_allocations(GstPad *pad, GstPadProbeInfo *info, gpointer count) {
  *(int *)count += GST_QUERY_TYPE(GST_PAD_PROBE_INFO_QUERY(info)) == GST_QUERY_ALLOCATION;
  return GST_PAD_PROBE_OK;
}

/* The mark must move to the right. */
static void track_mark(double first_zoom, double last_zoom, double first_centre,
                       double last_centre) {
  g_autoptr(Image) input = mark_new();
  int n_allocations = 0;
  g_autoptr(Rig) rig = rig_new("op=scale");
  animate(rig, "zoom", first_zoom, last_zoom);
  animate(rig, "center-x", first_centre, last_centre);
  rig_set_caps(rig, input, NULL);
  double previous = 0;
  for (int i = 0; i < N_FRAMES; i++) {
    g_autoptr(GstSample) output = rig_process(rig, stamp(image_to_buffer(input), i));
    if (i == 0)
      gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                        count_allocations, &n_allocations, NULL);
    double zoom = first_zoom + (last_zoom - first_zoom) * i / N_FRAMES;
    double centre = first_centre + (last_centre - first_centre) * i / N_FRAMES;
    double found = find_mark(output);
    g_assert_cmpfloat_with_epsilon(found, WIDTH / 2.0 + (MARK_X - centre * WIDTH) * zoom, 0.05);
    g_assert_cmpfloat(found, >, previous);
    previous = found;
  }
  g_assert_cmpint(rig->n_caps_events, ==, 1);
  g_assert_cmpint(n_allocations, ==, 0);
}

TEST(a_slow_zoom_is_smooth_and_negotiates_once) {
  track_mark(1, 1.1, 0.5, 0.5);
}

TEST(a_slow_pan_is_smooth_and_negotiates_once) {
  track_mark(2, 2, 0.505, 0.5);
}

TEST(a_factor_that_outgrows_fixed_caps_points_to_zoom) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=scale scale-factor=1");
  rig_set_downstream(rig, "width=64,height=48");
  animate(rig, "scale-factor", 1, 2);
  image_free(rig_filter(rig, input));
  rig_assert_refuses(rig, stamp(image_to_buffer(input), N_FRAMES / 2), "zoom");
}
