/* op=undistort and op=perspective. */
#include <math.h>

#include "tests/support/corrections.h"
#include "tests/support/job.h"
#include "tests/support/runner.h"

/* The calibration of the 640x480 chessboard pictures in OpenCV's samples (left_intrinsics.yml). */
#define SAMPLE_LENS                                                                                \
  "camera-matrix=<535.9157,535.9157,342.2832,235.5708> "                                           \
  "distortion=<-0.2663726,-0.0385889,0.0017832,-0.0002812,0.2383915>"
#define FISHEYE                                                                                    \
  "lens-model=fisheye camera-matrix=<285.7,286.4,321.6,238.2> "                                    \
  "distortion=<-0.0072,0.0434,-0.0412,0.0076>"
#define RATIONAL                                                                                   \
  "camera-matrix=<504,505,318.5,244.1> distortion=<0.52,-2.61,0.0006,-0.0003,1.52,0.4,-2.43,1.44>"
#define PAGE "corners=<<131.5,62>,<540,101.25>,<601,452>,<37,409.5>>"

/* Samples that count 64 to a pixel across, or down. */
static Image *ramp_new(int width, int height, gboolean goes_down) {
  Image *ramp = image_new(format_named("GRAY16_LE"), width, height);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      SAMPLE(ramp->channels, x, y) = 64 * (goes_down ? y : x);
  return ramp;
}

/* Where the pixels of a 640x480 picture come from, in 64ths and with whole numbers at centres. */
static Image *measure_map(const char *properties, gboolean goes_down) {
  g_autoptr(Image) ramp = ramp_new(640, 480, goes_down);
  g_autoptr(GstSample) output =
      job_run(JOB("GRAY16_LE", 640, 480, properties), ramp, test_backend());
  return image_from_sample(output);
}

static Settings settings_for(const char *properties) {
  g_autoptr(GstCaps) caps = video_caps("GRAY8", 640, 480, NULL);
  return settings_parse(caps, properties, NULL);
}

/* Half of the allowance goes to the rounding of the ramp. */
TEST(positions_are_within_a_64th_of_a_pixel) {
  static const char *const maps[] = {
      "op=undistort " SAMPLE_LENS,
      "op=undistort undistort-zoom=0.5 " FISHEYE,
      "op=undistort " RATIONAL,
      "op=perspective " PAGE,
      "op=undistort+perspective " SAMPLE_LENS " " PAGE,
      "op=perspective corners=<<300,20>,<340,20>,<630,470>,<10,470>>"};
  FOR_EACH (map, maps) {
    Settings settings = settings_for(*map);
    g_autoptr(Image) across = measure_map(*map, FALSE), down = measure_map(*map, TRUE);
    int n_inside = 0;
    for (int y = 0; y < across->height; y++)
      for (int x = 0; x < across->width; x++) {
        double u = x + 0.5, v = y + 0.5;
        optics_to_input(&settings, across->width, across->height, &u, &v);
        if (u < 1 || u > 639 || v < 1 || v > 479)
          continue;
        n_inside++;
        g_assert_cmpfloat(fabs(SAMPLE(across->channels, x, y) - 64 * (u - 0.5)), <=, 1);
        g_assert_cmpfloat(fabs(SAMPLE(down->channels, x, y) - 64 * (v - 0.5)), <=, 1);
      }
    g_assert_cmpint(n_inside, >, across->width * across->height / 2);
  }
}

/* From OpenCV's initUndistortRectifyMap(), its fisheye twin, and getPerspectiveTransform(). */
TEST(positions_are_opencvs) {
  static const struct {
    const char *properties;
    int x, y;
    double from_x, from_y;
  } points[] = {
      {"op=undistort " SAMPLE_LENS, 45, 60, 74.9677, 78.1320},
      {"op=undistort " SAMPLE_LENS, 590, 410, 570.0380, 396.2831},
      {"op=undistort " RATIONAL, 45, 60, 36.9345, 54.7439},
      {"op=undistort " RATIONAL, 590, 410, 597.5841, 414.7917},
      {"op=undistort undistort-zoom=0.5 " FISHEYE, 45, 60, 44.4326, 59.6345},
      {"op=undistort undistort-zoom=0.5 " FISHEYE, 590, 410, 596.7606, 414.3274},
      {"op=perspective " PAGE, 400, 77, 424.9707, 147.6076},
  };
  FOR_EACH (point, points) {
    g_autoptr(Image) across = measure_map(point->properties, FALSE),
                     down = measure_map(point->properties, TRUE);
    g_assert_cmpfloat(fabs(SAMPLE(across->channels, point->x, point->y) - 64 * point->from_x), <=,
                      1);
    g_assert_cmpfloat(fabs(SAMPLE(down->channels, point->x, point->y) - 64 * point->from_y), <=, 1);
  }
}

TEST(every_format_matches_the_reference) {
  const char *properties =
      "op=undistort+perspective camera-matrix=<60,61,33,22> distortion=<-0.2,0.1,0.001,0> "
      "corners=<<-3,2>,<60,5>,<66,47>,<4,40>> fill-color=0x80c04020";
  FOR_EACH (format, all_formats)
    job_check(JOB(format->name, 67, 45, properties));
}

TEST(optics_that_change_nothing_are_exact) {
  g_autoptr(Image) input = image_new_noise("NV12", 67, 45, 1);
  g_autoptr(Image) got =
      job_check_image(JOB("NV12", 67, 45,
                          "op=undistort+perspective camera-matrix=<60,61,33,22> "
                          "distortion=<0,0,0,0> corners=<<0,0>,<67,0>,<67,45>,<0,45>>"),
                      input);
  assert_image_matches(got, input);
}

/* The radius stops growing at 1 / sqrt(3 x 0.5) focal lengths, well inside the picture. */
TEST(beyond_a_fold_is_fill) {
  g_autoptr(Image) input = image_new_flat(format_named("GRAY8"), 320, 240, (int[]){200});
  g_autoptr(GstSample) output =
      job_run(JOB("GRAY8", 320, 240,
                  "op=undistort camera-matrix=<100,100,160,120> distortion=<-0.5,0,0,0>"),
              input, test_backend());
  g_autoptr(Image) got = image_from_sample(output);
  for (int y = 0; y < 240; y++)
    for (int x = 0; x < 320; x++) {
      double radius = hypot(x - 160, y - 120);
      if (radius < 76 || radius > 82)
        g_assert_cmpint(SAMPLE(got->channels, x, y), ==, radius < 76 ? 200 : 0);
    }
}

TEST(a_transparent_fill_needs_no_alpha_in_the_input) {
  g_autoptr(Image) input = image_new_flat(format_named("NV12"), 64, 48, (int[]){235, 128, 128});
  g_autoptr(GstSample) output = job_run(
      CONVERSION("NV12", "RGBA", 64, 48,
                 "op=perspective fill-color=0 corners=<<-8.5,0>,<55.5,0>,<55.5,48>,<-8.5,48>>"),
      input, test_backend());
  g_autoptr(Image) got = image_from_sample(output);
  g_assert_cmpint(SAMPLE(&got->channels[ALPHA], 0, 9), ==, 0);
  g_assert_cmpint(SAMPLE(&got->channels[ALPHA], 8, 9), ==, 128);
  g_assert_cmpint(SAMPLE(&got->channels[0], 8, 9), ==, 255);
}

TEST(bad_numbers_are_an_error_that_names_the_property) {
  static const char *const cases[][2] = {
      {"op=undistort distortion=<0,0,0,0>", "camera-matrix"},
      {"op=undistort camera-matrix=<0,50,30,20> distortion=<0,0,0,0>", "camera-matrix"},
      {"op=undistort camera-matrix=<50,50,30,twenty> distortion=<0,0,0,0>", "camera-matrix"},
      {"op=undistort camera-matrix=<50,50,30,20>", "distortion"},
      {"op=undistort camera-matrix=<50,50,30,20> distortion=<0,0,0,0,0,0>", "distortion"},
      {"op=undistort camera-matrix=<50,50,30,20> distortion=<0,0,0,0,0> lens-model=fisheye",
       "distortion"},
      {"op=perspective", "corners"},
      {"op=perspective corners=<0,0,9,0,9,9,0,9>", "corners"},
      {"op=perspective corners=<<0,0>,<9,0>,<0,9>,<9,9>>", "corners is not a convex"},
      {"op=perspective corners=<<0,0>,<5,0>,<9,0>,<0,9>>", "corners is not a convex"},
      {"op=perspective corners=<<0,0>,<1e9,0>,<1e9,9>,<0,9>>", "corners"},
  };
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  FOR_EACH (bad, cases) {
    test_note("%s", (*bad)[0]);
    g_autoptr(Rig) rig = rig_new("%s", (*bad)[0]);
    rig_try_caps(rig, image_caps(input, NULL));
    g_assert_cmpint(gst_pad_push(rig->harness->srcpad, image_to_buffer(input)), !=, GST_FLOW_OK);
    g_autofree char *text = pop_message_text(rig->errors);
    g_assert_nonnull(strstr(text, (*bad)[1]));
    g_assert_cmpint(g_async_queue_length(rig->errors), ==, 0);
  }
}

/* The box's pixels are lit, so the picture shows where it went. */
TEST(boxes_and_pointers_follow) {
  static const char *const maps[] = {"op=undistort " SAMPLE_LENS,
                                     "op=undistort undistort-zoom=0.4 " FISHEYE,
                                     "op=undistort+perspective+reflect " SAMPLE_LENS " " PAGE};
  g_autoptr(Image) input = image_new(format_named("GRAY8"), 640, 480);
  for (int y = 120; y < 200; y++)
    for (int x = 150; x < 500; x++)
      SAMPLE(input->channels, x, y) = 255;
  FOR_EACH (map, maps) {
    g_autoptr(Rig) rig = rig_new("interpolation=nearest %s", *map);
    rig_set_caps(rig, input, NULL);
    GstBuffer *buffer = image_to_buffer(input);
    gst_buffer_add_video_region_of_interest_meta(buffer, "lit", 150, 120, 350, 80);
    g_autoptr(GstSample) output = rig_process(rig, buffer);
    g_autoptr(Image) got = image_from_sample(output);
    int edges[] = {G_MAXINT, G_MAXINT, 0, 0};
    for (int y = 0; y < got->height; y++)
      for (int x = 0; x < got->width; x++)
        if (SAMPLE(got->channels, x, y))
          memcpy(edges,
                 (int[]){MIN(edges[0], x), MIN(edges[1], y), MAX(edges[2], x + 1),
                         MAX(edges[3], y + 1)},
                 sizeof edges);
    const GstVideoRegionOfInterestMeta *box =
        gst_buffer_get_video_region_of_interest_meta_id(gst_sample_get_buffer(output), 0);
    int margins[] = {edges[0] - (int)box->x, edges[1] - (int)box->y,
                     (int)(box->x + box->w) - edges[2], (int)(box->y + box->h) - edges[3]};
    FOR_EACH (margin, margins)
      g_assert_true(*margin >= 0 && *margin <= 2);

    for (GstEvent *event; (event = gst_harness_try_pull_upstream_event(rig->harness));)
      gst_event_unref(event);
    gst_harness_push_upstream_event(rig->harness, gst_navigation_event_new_mouse_move(100, 50, 0));
    g_autoptr(GstEvent) pointer = gst_harness_pull_upstream_event(rig->harness);
    Settings settings = settings_for(*map);
    double x = 0, y = 0, u = settings.ops & OP_REFLECT ? got->width - 100 : 100, v = 50;
    g_assert_true(gst_navigation_event_get_coordinates(pointer, &x, &y));
    optics_to_input(&settings, got->width, got->height, &u, &v);
    g_assert_cmpfloat(hypot(x - u, y - v), <, 1e-6);
  }
}
