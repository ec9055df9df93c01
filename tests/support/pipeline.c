#include "tests/support/pipeline.h"

#include "tests/support/rig.h"
#include "tests/support/runner.h"

#define ERROR_POLL_TIME (20 * GST_MSECOND)

Pipeline *pipeline_new(const char *launch, ...) {
  va_list arguments;
  va_start(arguments, launch);
  g_autofree char *filled = g_strdup_vprintf(launch, arguments);
  va_end(arguments);
  test_note("%s", filled);

  g_autoptr(GError) error = NULL;
  Pipeline *pipeline = g_new0(Pipeline, 1);
  pipeline->bin = gst_parse_launch_full(filled, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  g_assert_no_error(error);
  gst_object_ref_sink(pipeline->bin);
  pipeline->source = GST_APP_SRC(pipeline_element(pipeline, "in"));
  pipeline->sink = GST_APP_SINK(pipeline_element(pipeline, "out"));
  return pipeline;
}

void pipeline_free(Pipeline *pipeline) {
  gst_element_set_state(pipeline->bin, GST_STATE_NULL);
  gst_object_unref(pipeline->bin);
  g_free(pipeline);
}

GstElement *pipeline_element(Pipeline *pipeline, const char *name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline->bin), name);
  return element;
}

GstCaps *pipeline_caps(Pipeline *pipeline, const char *element, const char *pad_name) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline_element(pipeline, element), pad_name);
  GstCaps *caps = gst_pad_get_current_caps(pad);
  g_assert_nonnull(caps);
  return caps;
}

static GstMessage *pop_message(Pipeline *pipeline, GstClockTime timeout, GstMessageType types) {
  return gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline->bin), timeout, types);
}

static void assert_not_error(GstMessage *message) {
  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    test_fail("error from %s: %s", GST_MESSAGE_SRC_NAME(message), message_text(message));
}

static void assert_no_error(Pipeline *pipeline) {
  assert_not_error(pop_message(pipeline, 0, GST_MESSAGE_ERROR));
}

void pipeline_set_state(Pipeline *pipeline, GstState state) {
  GstStateChangeReturn result = gst_element_set_state(pipeline->bin, state);
  while (result == GST_STATE_CHANGE_ASYNC) {
    assert_no_error(pipeline);
    result = gst_element_get_state(pipeline->bin, NULL, NULL, ERROR_POLL_TIME);
  }
  assert_no_error(pipeline);
  g_assert_cmpint(result, !=, GST_STATE_CHANGE_FAILURE);
}

static GstMessage *play_to_the_end(Pipeline *pipeline) {
  gst_element_set_state(pipeline->bin, GST_STATE_PLAYING);
  return pop_message(pipeline, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
}

void pipeline_run_to_eos(Pipeline *pipeline) {
  g_autoptr(GstMessage) message = play_to_the_end(pipeline);
  assert_not_error(message);
}

GstSample *pipeline_pull(Pipeline *pipeline) {
  if (GST_STATE(pipeline->bin) == GST_STATE_NULL)
    pipeline_set_state(pipeline, GST_STATE_PLAYING);
  for (;;) {
    GstSample *sample = gst_app_sink_try_pull_sample(pipeline->sink, ERROR_POLL_TIME);
    assert_no_error(pipeline);
    if (sample || gst_app_sink_is_eos(pipeline->sink))
      return sample;
  }
}

void pipeline_assert_fails(Pipeline *pipeline, const char *cause) {
  g_autoptr(GstMessage) message = play_to_the_end(pipeline);
  g_assert_cmpstr(GST_MESSAGE_TYPE_NAME(message), ==, "error");
  g_autofree char *text = message_text(message);
  assert_contains(text, cause);
}

gboolean caps_have_cuda_memory(const GstCaps *caps) {
  for (guint i = 0; i < gst_caps_get_size(caps); i++) {
    GstCapsFeatures *features = gst_caps_get_features(caps, i);
    if (features && gst_caps_features_contains(features, "memory:CUDAMemory"))
      return TRUE;
  }
  return FALSE;
}
