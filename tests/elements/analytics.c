/* GstAnalytics object detections, which came with GStreamer 1.24. */
#if WITH_ANALYTICS
#include <gst/analytics/analytics.h>

#include "tests/support/boxes.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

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
