#include "tools/filter.h"

#include "tools/elements.h"
#include "tools/frame-caps.h"
#include "tools/settings.h"

/* About 8 seconds of 1080p30, which the CPU filters in the time that CUDA takes to start. */
#define PIXELS_WORTH_THE_GPU 5e8

static GstVideoOrientationMethod orientation_at(GstPad *pad) {
  GstVideoOrientationMethod orientation = GST_VIDEO_ORIENTATION_IDENTITY;
  GstEvent *event;
  for (guint i = 0; (event = gst_pad_get_sticky_event(pad, GST_EVENT_TAG, i)); i++) {
    GstTagList *tags;
    gst_event_parse_tag(event, &tags);
    gboolean is_final = gst_video_orientation_from_tag(tags, &orientation) &&
                        gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM;
    gst_event_unref(event);
    if (is_final)
      break;
  }
  return orientation;
}

/* With video-direction=auto, the element negotiates only when the first frame reaches it, or an
 * event in its place, such as the gap of a video that starts late. */
static GstPadProbeReturn fix_caps(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Job *job = data;
  if (GST_IS_EVENT(info->data))
    return GST_EVENT_IS_SERIALIZED(info->data) && !GST_EVENT_IS_STICKY(info->data)
               ? GST_PAD_PROBE_DROP
               : GST_PAD_PROBE_OK;
  g_autoptr(GstCaps) input = gst_pad_get_current_caps(pad);
  g_autoptr(GstCaps) shown = frame_caps_as_shown(input, orientation_at(pad));
  g_autoptr(GstCaps) wanted = frame_caps_for_output(job, input);
  g_object_set(child_named(job->filter, "shown"), "caps", shown, NULL);
  g_object_set(child_named(job->filter, "wanted"), "caps", wanted, NULL);
  return GST_PAD_PROBE_REMOVE;
}

void filter_add(Job *job) {
  job->filter = add_bin(
      job->pipeline, "cudaimgfilter name=viewer video-direction=auto op=scale interpolation=cubic"
                     " ! capsfilter name=shown ! cudaimgfilter name=element"
                     " ! capsfilter name=wanted");
  job->element = child_named(job->filter, "element");
  gst_element_set_locked_state(job->filter, TRUE);
  settings_apply(job);
  gst_pad_add_probe(pad_named(job->filter, "sink"),
                    GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, fix_caps, job,
                    NULL);
  progress_count_frames(&job->progress, pad_named(job->filter, "sink"),
                        pad_named(job->filter, "src"));
}

const char *filter_backend_name(const Job *job, const char *property) {
  int backend;
  g_object_get(job->element, property, &backend, NULL);
  GParamSpec *kinds = g_object_class_find_property(G_OBJECT_GET_CLASS(job->element), property);
  return g_enum_get_value(G_PARAM_SPEC_ENUM(kinds)->enum_class, backend)->value_nick;
}

gboolean filter_wants_gpu(const Job *job, double n_pixels) {
  if (job->names_backend)
    return !g_str_equal(filter_backend_name(job, "backend"), "cpu");
  return n_pixels >= PIXELS_WORTH_THE_GPU;
}

void filter_start(Job *job, GstPad *frames, gboolean wants_gpu) {
  static const char *const SHARED[] = {"backend", "cuda-device-id", "n-threads"};
  if (!wants_gpu)
    gst_util_set_object_arg(G_OBJECT(job->element), "backend", "cpu");
  for (guint i = 0; i < G_N_ELEMENTS(SHARED); i++)
    g_object_bind_property(job->element, SHARED[i], child_named(job->filter, "viewer"), SHARED[i],
                           G_BINDING_SYNC_CREATE);
  link_pads(frames, pad_named(job->filter, "sink"));
  gst_element_set_locked_state(job->filter, FALSE);
  gst_element_sync_state_with_parent(job->filter);
}
