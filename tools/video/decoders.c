/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "tools/video/decoders.h"

#include "tools/filter.h"
#include "tools/report.h"
#include "tools/video/autoplug.h"
#include "tools/video/mend.h"
#include "tools/video/streams.h"

#include <math.h>

gboolean decoders_want_gpu(const Job *job, GstPad *pad, const GstCaps *caps) {
  StreamSize size = stream_size(caps);
  int rate_n = 0, rate_d = 1;
  gint64 duration;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &rate_n, &rate_d);
  double rate = rate_n > 0 ? (double)rate_n / rate_d : 30, n_frames = INFINITY;
  if (!format_has_frames(&job->format))
    n_frames = 1;
  else if (gst_pad_query_duration(pad, GST_FORMAT_TIME, &duration) && duration > 0)
    n_frames = rate * (double)duration / GST_SECOND;
  return filter_wants_gpu(job, n_frames * size.width * size.height);
}

/* These can lose the last frame, and no output of several frames holds alpha. */
static gboolean decodes_unwanted_alpha(const Job *job, GstElementFactory *factory,
                                       const GstCaps *caps) {
  gboolean has_alpha = FALSE;
  if (!format_has_frames(&job->format) ||
      !g_str_has_suffix(GST_OBJECT_NAME(factory), "alphadecodebin"))
    return FALSE;
  if (gst_structure_get_boolean(gst_caps_get_structure(caps, 0), "codec-alpha", &has_alpha) &&
      has_alpha)
    report_dropped("transparency");
  return TRUE;
}

static GValueArray *sort(GstElement *decodebin, GstPad *pad, GstCaps *caps, GValueArray *factories,
                         Job *job) {
  const char *reason = autoplug_reason_to_refuse(caps);
  if (reason)
    fail("cannot decode %s: %s", job->options.input, reason);
  gboolean wants_hardware = stream_kind(caps) == STREAM_VIDEO && decoders_want_gpu(job, pad, caps);
  GValueArray *sorted = autoplug_sort(factories, caps, wants_hardware);
  for (guint i = sorted->n_values; i-- > 0;) {
    GstElementFactory *factory = g_value_get_object(&sorted->values[i]);
    if (autoplug_follows_playlists(factory))
      fail("cannot decode %s: it is a playlist, not a video", job->options.input);
    if (decodes_unwanted_alpha(job, factory, caps))
      g_value_array_remove(sorted, i);
  }
  return sorted;
}

/* A decoder chooses its memory before it is linked, and would take the GPU's. */
static gboolean ask_for_system_memory(GstElement *decodebin, GstPad *pad, GstElement *decoder,
                                      GstQuery *query, gpointer unused) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS ||
      !autoplug_is_hardware_decoder(gst_element_get_factory(decoder)))
    return FALSE;
  GstCaps *filter;
  gst_query_parse_caps(query, &filter);
  g_autoptr(GstCaps) raw = gst_caps_new_empty_simple("video/x-raw");
  g_autoptr(GstCaps) common =
      gst_caps_intersect_full(filter ? filter : raw, raw, GST_CAPS_INTERSECT_FIRST);
  gst_query_set_caps_result(query, common);
  return TRUE;
}

void decoders_choose_for(Job *job, GstElement *decodebin) {
  g_signal_connect(decodebin, "autoplug-query", G_CALLBACK(ask_for_system_memory), NULL);
  g_signal_connect(decodebin, "autoplug-sort", G_CALLBACK(sort), job);
  mend_plugged_elements(decodebin);
}
