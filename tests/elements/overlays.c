/* Overlay compositions, which downstream draws. */
#include "tests/support/boxes.h"
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#define OVERLAY GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION

static GstBuffer *with_overlay(GstBuffer *buffer, Box box) {
  g_autoptr(GstBuffer) pixels = gst_buffer_new_and_alloc(4);
  gst_buffer_memset(pixels, 0, 0xff, 4);
  gst_buffer_add_video_meta(pixels, 0, GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, 1, 1);
  g_autoptr(GstVideoOverlayRectangle) rectangle =
      gst_video_overlay_rectangle_new_raw(pixels, box.x, box.y, box.width, box.height, 0);
  g_autoptr(GstVideoOverlayComposition) overlays = gst_video_overlay_composition_new(rectangle);
  gst_buffer_add_video_overlay_composition_meta(buffer, overlays);
  return buffer;
}

static Box overlay_of(GstSample *sample) {
  GstVideoOverlayCompositionMeta *meta =
      gst_buffer_get_video_overlay_composition_meta(gst_sample_get_buffer(sample));
  Box box = {0};
  if (meta)
    gst_video_overlay_rectangle_get_render_rectangle(
        gst_video_overlay_composition_get_rectangle(meta->overlay, 0), &box.x, &box.y,
        (guint *)&box.width, (guint *)&box.height);
  return box;
}

static gboolean announces_overlays(GstSample *sample) {
  return gst_caps_features_contains(gst_caps_get_features(gst_sample_get_caps(sample), 0), OVERLAY);
}

TEST(overlays_follow_the_picture) {
  static const BoxCase cases[] = {
      {"op=none", "", {4, 8, 10, 12}},
      {"op=negate", "format=RGB", {4, 8, 10, 12}},
      {"op=scale scale-factor=2", "", {8, 16, 20, 24}},
      {"op=scale", "width=64,height=64", {4, 16, 10, 12}},
      {"op=reflect", "", {50, 8, 10, 12}},
      {"op=rotate", "", {29, 3, 10, 12}},
      {"op=crop crop-left=6", "", {-2, 8, 10, 12}},
      {"op=crop crop-left=14", "", {0}},
  };
  static const char *const spellings[] = {OVERLAY, "memory:SystemMemory, " OVERLAY};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, cases)
    FOR_EACH (features, spellings) {
      test_note("%s with %s", one->properties, *features);
      g_autoptr(Rig) rig = rig_new("%s", one->properties);
      const char *comma = *one->downstream ? "," : "";
      g_autofree char *downstream =
          g_strdup_printf("video/x-raw%s%s; video/x-raw(%s)%s%s", comma, one->downstream, *features,
                          comma, one->downstream);
      gst_harness_set_sink_caps_str(rig->harness, downstream);
      GstCaps *caps = image_caps(input, NULL);
      gst_caps_set_features(caps, 0, gst_caps_features_from_string(*features));
      g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig->harness->srcpad, caps);
      g_assert_false(gst_caps_is_empty(offered));
      g_assert_true(rig_try_caps(rig, caps));
      g_autoptr(GstSample) output =
          rig_process(rig, with_overlay(image_to_buffer(input), moved_box));
      g_assert_true(announces_overlays(output));
      assert_box(overlay_of(output), one->expected);
    }
}

TEST(overlays_are_offered_only_if_downstream_takes_them) {
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_downstream(rig, "format=NV12");
  g_autoptr(GstCaps) overlaid = gst_caps_from_string("video/x-raw(" OVERLAY ")");
  g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig->harness->srcpad, overlaid);
  g_assert_true(gst_caps_is_empty(offered));
}

static GstPadProbeReturn take_overlays(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  if (GST_QUERY_TYPE(info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta(info->data, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static GstVideoOverlayComposition *draw(GstElement *element, GstSample *sample, gpointer unused) {
  g_autoptr(GstBuffer) carrier = with_overlay(gst_buffer_new(), moved_box);
  return gst_video_overlay_composition_ref(
      gst_buffer_get_video_overlay_composition_meta(carrier)->overlay);
}

TEST(upstream_leaves_its_overlay_to_a_sink_that_draws_it) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find("overlaycomposition");
  if (!factory) {
    test_skip("no overlaycomposition");
    return;
  }
  g_autoptr(Pipeline) pipeline = pipeline_new(
      "videotestsrc num-buffers=1 ! video/x-raw,format=NV12 ! overlaycomposition name=overlay "
      "! cudaimgfilter backend=%s op=scale scale-factor=2 ! appsink name=out",
      test_backend());
  g_signal_connect(pipeline_element(pipeline, "overlay"), "draw", G_CALLBACK(draw), NULL);
  gst_pad_add_probe(GST_BASE_SINK_PAD(pipeline->sink), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                    take_overlays, NULL, NULL);
  g_autoptr(GstSample) output = pipeline_pull(pipeline);
  g_assert_true(announces_overlays(output));
  assert_box(overlay_of(output), (Box){8, 16, 20, 24});
}
