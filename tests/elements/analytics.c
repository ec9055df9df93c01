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
#endif
#endif
