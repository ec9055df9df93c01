/* GstAnalytics object detections, which came with GStreamer 1.24. */
#if WITH_ANALYTICS
#include <gst/analytics/analytics.h>

#include "tests/support/boxes.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <math.h>

static guint add_detection(GstBuffer *buffer, const char *label, Box box) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  if (!meta)
    meta = gst_buffer_add_analytics_relation_meta(buffer);
  GstAnalyticsODMtd detection;
  g_assert_true(gst_analytics_relation_meta_add_od_mtd(
      meta, g_quark_from_string(label), box.x, box.y, box.width, box.height, 0.75f, &detection));
  return detection.id;
}

static gboolean first_detection(GstBuffer *buffer, GstAnalyticsODMtd *detection) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
  gpointer state = NULL;
  return meta && gst_analytics_relation_meta_iterate(
                     meta, &state, gst_analytics_od_mtd_get_mtd_type(), detection);
}

static void assert_detection(GstBuffer *buffer, Box expected) {
  GstAnalyticsODMtd detection;
  g_assert_cmpint(first_detection(buffer, &detection), ==, expected.width > 0);
  if (expected.width == 0)
    return;
  Box got;
  float confidence;
  g_assert_true(gst_analytics_od_mtd_get_location(&detection, &got.x, &got.y, &got.width,
                                                  &got.height, &confidence));
  assert_box(got, expected);
  g_assert_cmpfloat(confidence, ==, 0.75);
  g_assert_cmpstr(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&detection)), ==, "face");
}

static GstSample *process(const Image *input, GstBuffer *buffer, const char *properties,
                          const char *downstream) {
  test_note("%s", properties);
  g_autoptr(Rig) rig = rig_new("%s", properties);
  rig_set_downstream(rig, downstream);
  rig_set_caps(rig, input, NULL);
  return rig_process(rig, buffer);
}

TEST(detections_follow_the_picture) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, box_cases) {
    g_autoptr(GstBuffer) buffer = image_to_buffer(input);
    add_detection(buffer, "face", moved_box);
    g_autoptr(GstSample) output =
        process(input, gst_buffer_ref(buffer), one->properties, one->downstream);
    assert_detection(gst_sample_get_buffer(output), one->expected);
    assert_detection(buffer, moved_box);
  }
}

TEST(a_detection_keeps_its_id_and_its_class) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  GstBuffer *buffer = image_to_buffer(input);
  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(buffer);
  GstAnalyticsClsMtd kind;
  g_assert_true(
      gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.5f, g_quark_from_string("child"), &kind));
  guint id = add_detection(buffer, "face", moved_box);
  g_assert_true(gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, id,
                                                         kind.id));
  g_autoptr(GstSample) output = process(input, buffer, "op=reflect", "");

  GstAnalyticsODMtd detection = {0};
  g_assert_true(first_detection(gst_sample_get_buffer(output), &detection));
  g_assert_cmpuint(detection.id, ==, id);
  g_assert_true(gst_analytics_relation_meta_get_direct_related(
      detection.meta, id, GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_cls_mtd_get_mtd_type(),
      NULL, &kind));
  g_assert_cmpstr(g_quark_to_string(gst_analytics_cls_mtd_get_quark(&kind, 0)), ==, "child");
}

TEST(a_recycled_buffer_has_its_own_frames_detections) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=reflect");
  rig_set_caps(rig, input, NULL);
  for (int i = 0; i < 8; i++) {
    GstBuffer *buffer = image_to_buffer(input);
    if (i % 3 != 2)
      add_detection(buffer, "face", (Box){i, 8, 10, 12});
    g_autoptr(GstSample) output = rig_process(rig, buffer);
    GstBuffer *moved = gst_sample_get_buffer(output);
    assert_detection(moved, i % 3 != 2 ? (Box){54 - i, 8, 10, 12} : (Box){0});
    g_assert_cmpuint(gst_buffer_get_n_meta(moved, GST_ANALYTICS_RELATION_META_API_TYPE), <=, 1);
  }
}

TEST(detections_are_redacted) {
  static const char *const cases[][2] = {
      {"op=redact", "op=redact regions=<<0,0,30,20>,<20,10,40,36>>"},
      {"op=redact region-type=plate", "op=redact regions=<<20,10,40,36>>"},
  };
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, cases) {
    GstBuffer *buffer = image_to_buffer(input);
    add_detection(buffer, "face", (Box){-5, -5, 35, 25});
    add_detection(buffer, "plate", (Box){20, 10, 40, 36});
    g_autoptr(GstSample) output = process(input, buffer, (*one)[0], "");
    assert_sample_filtered(output, input, (*one)[1]);
  }
}

static gboolean refuse(GstBuffer *output, GstAnalyticsMtd *result, GstBuffer *input, GQuark type,
                       gpointer data) {
  return FALSE;
}

/* As videoflip leaves a mask: from 1.28, what a transform refuses stays, with no kind. */
TEST(a_result_that_upstream_could_not_transform_is_skipped) {
  static const GstAnalyticsMtdImpl stubborn = {.name = "stubborn", .mtd_meta_transform = refuse};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(GstBuffer) original = image_to_buffer(input);
  gst_analytics_relation_meta_add_mtd(gst_buffer_add_analytics_relation_meta(original), &stubborn,
                                      8, &(GstAnalyticsMtd){0});
  FOR_EACH (one, box_cases) {
    GstBuffer *buffer = gst_buffer_copy(original);
    add_detection(buffer, "face", moved_box);
    g_autoptr(GstSample) output = process(input, buffer, one->properties, one->downstream);
    GstBuffer *moved = gst_sample_get_buffer(output);
    assert_detection(moved, one->expected);
    g_assert_cmpuint(
        gst_analytics_relation_get_length(gst_buffer_get_analytics_relation_meta(moved)), ==,
        one->expected.width > 0);
  }
}

/* That frame is marked as a discontinuity, which takes a copy if the buffer is shared. */
TEST(the_frame_after_a_late_one_is_still_redacted) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact qos=true");
  rig_set_caps(rig, input, NULL);
  gst_harness_push_upstream_event(rig->harness,
                                  gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, FRAME_DURATION));
  rig_push(rig, stamp(image_to_buffer(input), 0));
  g_autoptr(GstBuffer) shared = stamp(image_to_buffer(input), 9);
  add_detection(shared, "face", moved_box);
  g_autoptr(GstSample) output = rig_process(rig, gst_buffer_ref(shared));
  g_assert_true(GST_BUFFER_IS_DISCONT(gst_sample_get_buffer(output)));
  assert_sample_filtered(output, input, "op=redact regions=<<4,8,10,12>>");
  assert_detection(gst_sample_get_buffer(output), moved_box);
}

#if GST_CHECK_VERSION(1, 26, 0)
/* Its corners land within x 12.05 to 51.95 and y 10.02 to 37.98. */
TEST(all_of_a_turned_detection_is_redacted) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  GstBuffer *buffer = image_to_buffer(input);
  GstAnalyticsODMtd detection;
  g_assert_true(gst_analytics_relation_meta_add_oriented_od_mtd(
      gst_buffer_add_analytics_relation_meta(buffer), g_quark_from_string("plate"), 12, 19, 40, 10,
      0.5f, 0.75f, &detection));
  g_autoptr(GstSample) output = process(input, buffer, "op=redact", "");
  assert_sample_filtered(output, input, "op=redact regions=<<12,10,40,28>>");
}

TEST(a_turned_detection_stays_turned) {
  static const struct {
    const char *properties, *downstream;
    Box box;
    double angle;
  } cases[] = {
      {"op=negate", "", {40, 50, 100, 20}, 0.5},
      {"op=scale scale-factor=0.5", "", {20, 25, 50, 10}, 0.5},
      {"op=reflect", "", {60, 50, 100, 20}, G_PI - 0.5},
      {"op=rotate", "", {10, 80, 100, 20}, G_PI / 2 + 0.5},
      {"op=translate offset-x=-80", "", {-40, 50, 100, 20}, 0.5},
      {"op=translate offset-x=170", "", {0}, 0},
      /* Its sides become (175.5, 47.9) and (-19.2, 17.6), which span 195.8 by 22.0 along the first.
       */
      {"op=scale add-borders=false",
       "width=400,height=120,pixel-aspect-ratio=1/1",
       {82, 49, 196, 22},
       0.26665},
  };
  g_autoptr(Image) input = image_new_noise("GRAY8", 200, 120, 1);
  FOR_EACH (one, cases) {
    GstBuffer *buffer = image_to_buffer(input);
    GstAnalyticsODMtd detection;
    g_assert_true(gst_analytics_relation_meta_add_oriented_od_mtd(
        gst_buffer_add_analytics_relation_meta(buffer), g_quark_from_string("plate"), 40, 50, 100,
        20, 0.5f, 0.75f, &detection));
    g_autoptr(GstSample) output = process(input, buffer, one->properties, one->downstream);
    Box got = {0};
    float angle = 0, confidence;
    if (first_detection(gst_sample_get_buffer(output), &detection))
      gst_analytics_od_mtd_get_oriented_location(&detection, &got.x, &got.y, &got.width,
                                                 &got.height, &angle, &confidence);
    assert_box(got, one->box);
    g_assert_cmpfloat_with_epsilon(angle, one->angle, 1e-4);
  }
}

typedef struct {
  Box box;
  float angle;
} Turned;

/* How far a pixel's centre is inside each side; negative if beyond it. */
static void find_depths(Turned turned, int x, int y, double depths[4]) {
  Box box = turned.box;
  double right = x + 0.5 - box.x - box.width / 2.0, down = y + 0.5 - box.y - box.height / 2.0;
  double cosine = cosf(turned.angle), sine = sinf(turned.angle);
  double along = right * cosine + down * sine, across = down * cosine - right * sine;
  for (int side = 0; side < 4; side++)
    depths[side] = (side < 2 ? box.width : box.height) / 2.0 +
                   (side % 2 ? -1 : 1) * (side < 2 ? along : across);
}

static Image *image_new_marked(Turned mark) {
  Image *image = image_new_noise("GRAY8", 640, 480, 1);
  for (int y = 0; y < image->height; y++)
    for (int x = 0; x < image->width; x++) {
      double depths[4];
      find_depths(mark, x, y, depths);
      SAMPLE(image->channels, x, y) =
          MIN(MIN(depths[0], depths[1]), MIN(depths[2], depths[3])) > 0 ? 255 : 0;
    }
  return image;
}

/* Filters a white box with its detection, and measures the room between them at each side. */
static Turned follow_mark(Turned mark, const char *properties, double room[4]) {
  g_autoptr(Image) input = image_new_marked(mark);
  GstBuffer *buffer = image_to_buffer(input);
  GstAnalyticsODMtd detection;
  g_assert_true(gst_analytics_relation_meta_add_oriented_od_mtd(
      gst_buffer_add_analytics_relation_meta(buffer), g_quark_from_string("plate"), mark.box.x,
      mark.box.y, mark.box.width, mark.box.height, mark.angle, 0.75f, &detection));
  g_autoptr(GstSample) sample = process(input, buffer, properties, "");
  g_autoptr(Image) output = image_from_sample(sample);
  Turned got;
  float confidence;
  g_assert_true(first_detection(gst_sample_get_buffer(sample), &detection));
  gst_analytics_od_mtd_get_oriented_location(&detection, &got.box.x, &got.box.y, &got.box.width,
                                             &got.box.height, &got.angle, &confidence);
  room[0] = room[1] = room[2] = room[3] = INFINITY;
  for (int y = 0; y < output->height; y++)
    for (int x = 0; x < output->width; x++) {
      double depths[4];
      find_depths(got, x, y, depths);
      for (int side = 0; side < 4 && SAMPLE(output->channels, x, y) > 127; side++)
        room[side] = MIN(room[side], depths[side]);
    }
  return got;
}

#define BARREL "camera-matrix=<420,420,320,240> distortion=<-0.3,0.1,0.002,0>"
#define TAPER "corners=<<150,40>,<480,60>,<630,460>,<15,440>>"

TEST(a_turned_detection_fits_its_object_through_a_lens_and_a_perspective) {
  static const char *const cases[] = {
      "op=undistort " BARREL,
      "op=undistort lens-model=fisheye undistort-zoom=0.7 camera-matrix=<300,300,320,240> "
      "distortion=<-0.01,0.04,-0.04,0.01>",
      "op=perspective " TAPER,
      "op=perspective corners=<<480,60>,<150,40>,<15,440>,<630,460>>",
      "op=undistort+perspective+rotate+scale angle=20 canvas=expand scale-factor=0.7 " BARREL
      " " TAPER,
  };
  static const Turned marks[] = {{{190, 150, 240, 50}, 0.5f}, {{250, 300, 260, 60}, -0.3f}};
  FOR_EACH (properties, cases) {
    FOR_EACH (mark, marks) {
      double room[4];
      Turned got = follow_mark(*mark, *properties, room);
      g_assert_cmpint(got.box.width, >, 2 * got.box.height);
      for (int side = 0; side < 4; side++)
        g_assert_cmpfloat_with_epsilon(room[side], 1, 2);
    }
  }
}

/* The ends of these have no place in the rectified picture. */
TEST(a_turned_detection_past_a_horizon_or_a_fold_becomes_upright) {
  static const char *const cases[] = {
      "op=perspective corners=<<280,240>,<360,240>,<630,470>,<10,470>>",
      "op=undistort camera-matrix=<300,300,320,240> distortion=<-0.5,0,0,0>",
  };
  FOR_EACH (properties, cases) {
    double room[4];
    Turned got = follow_mark((Turned){{120, 260, 400, 40}, 1.2f}, *properties, room);
    g_assert_cmpfloat(got.angle, ==, 0);
    for (int side = 0; side < 4; side++)
      g_assert_true(room[side] > -1 && isfinite(room[side]));
  }
}

TEST(a_mask_follows_the_picture_or_goes_and_never_leaks) {
  static const struct {
    const char *properties;
    Box expected;
  } cases[] = {
    {"op=negate", {4, 8, 10, 12}},
    {"op=scale scale-factor=2", {8, 16, 20, 24}},
#if GST_CHECK_VERSION(1, 28, 0)
    {"op=translate offset-x=6", {10, 8, 10, 12}},
#endif
    {"op=reflect", {0}},
    {"op=rotate", {0}},
    {"op=rotate angle=30", {0}},
    {"op=crop crop-left=40", {0}},
  };
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(GstBuffer) mask = gst_buffer_new_and_alloc(16);
  gst_buffer_add_video_meta(mask, 0, GST_VIDEO_FORMAT_GRAY8, 4, 4);
  FOR_EACH (one, cases) {
    GstBuffer *buffer = image_to_buffer(input);
    GstAnalyticsSegmentationMtd result;
    g_assert_true(gst_analytics_relation_meta_add_segmentation_mtd(
        gst_buffer_add_analytics_relation_meta(buffer), gst_buffer_ref(mask),
        GST_SEGMENTATION_TYPE_INSTANCE, 1, (guint[]){7}, 4, 8, 10, 12, &result));
    GstSample *output = process(input, buffer, one->properties, "");
    Box got = {0};
    if (gst_analytics_relation_meta_iterate(
            gst_buffer_get_analytics_relation_meta(gst_sample_get_buffer(output)),
            &(gpointer){NULL}, gst_analytics_segmentation_mtd_get_mtd_type(), &result)) {
      g_autoptr(GstBuffer) kept = gst_analytics_segmentation_mtd_get_mask(
          &result, &got.x, &got.y, (guint *)&got.width, (guint *)&got.height);
      g_assert_true(kept == mask);
    }
    assert_box(got, one->expected);
    gst_sample_unref(output);
    g_assert_cmpint(GST_MINI_OBJECT_REFCOUNT_VALUE(mask), ==, 1);
  }
}
#endif
#endif
