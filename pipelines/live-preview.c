/* Shows video in a window and changes the filter while it plays: a timer steps through the ops, and
 * a control binding sways the angle from frame to frame. */
#include <gst/controller/controller.h>
#include <gst/gst.h>

static const char *const STEPS[] = {"rotate", "rotate+negate", "rotate+blur", "rotate+reflect"};

static void sway_angle(GstElement *filter) {
  g_autoptr(GstControlSource) wave = gst_lfo_control_source_new();
  /* The binding maps 0..1 onto the property's -360..360, so this is 15 degrees each way. */
  g_object_set(wave, "frequency", 0.25, "offset", 0.5, "amplitude", 15.0 / 720, NULL);
  gst_object_add_control_binding(GST_OBJECT(filter),
                                 gst_direct_control_binding_new(GST_OBJECT(filter), "angle", wave));
}

/* Plays for a second. Returns FALSE if the stream ended first, with *error set if it failed. */
static gboolean play_a_second(GstBus *bus, GError **error) {
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop_filtered(bus, GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, error, NULL);
  return !message;
}

static void play(const char *source, const char *sink, int seconds, GError **error) {
  g_autofree char *line =
      g_strdup_printf("%s ! cudaimgfilter name=filter op=rotate sigma=6 ! %s", source, sink);
  g_autoptr(GstElement) pipeline =
      gst_parse_launch_full(line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!pipeline)
    return;
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(pipeline), "filter");
  sway_angle(filter);

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (int second = 0; seconds == 0 || second < seconds; second++) {
    const char *op = STEPS[second % G_N_ELEMENTS(STEPS)];
    gst_util_set_object_arg(G_OBJECT(filter), "op", op);
    g_print("op=%s\n", op);
    if (!play_a_second(bus, error))
      break;
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

int main(int argc, char **argv) {
  g_autofree char *source = NULL, *sink = NULL;
  int seconds = 0;
  const GOptionEntry options[] = {
      {"source", 0, 0, G_OPTION_ARG_STRING, &source, "In place of test video", "v4l2src"},
      {"sink", 0, 0, G_OPTION_ARG_STRING, &sink, "In place of a window", "ELEMENTS"},
      {"seconds", 0, 0, G_OPTION_ARG_INT, &seconds, "Stop after this long", "N"},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new("- change cudaimgfilter while it plays");
  g_option_context_add_main_entries(context, options, NULL);
  g_option_context_add_group(context, gst_init_get_option_group());

  g_autoptr(GError) error = NULL;
  if (g_option_context_parse(context, &argc, &argv, &error))
    play(source ? source : "videotestsrc is-live=true ! video/x-raw,width=640,height=480",
         sink ? sink : "autovideosink", seconds, &error);
  if (error)
    g_printerr("live-preview: %s\n", error->message);
  return error != NULL;
}
