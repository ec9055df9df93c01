/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "tools/video/decoders.h"

#include "tools/filter.h"
#include "tools/report.h"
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

gboolean decoders_is_for_video(GstElementFactory *factory) {
  return gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE);
}

static gboolean is_of_class(GstElementFactory *factory, const char *word) {
  return strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word) !=
         NULL;
}

/* nvcodec's older kind of decoder loses the frames that it holds when the size changes. Asking
 * loads its plugin, which starts CUDA. */
static gboolean loses_frames(GstElementFactory *factory) {
  g_autoptr(GstPluginFeature) loaded = gst_plugin_feature_load(GST_PLUGIN_FEATURE(factory));
  return loaded && g_type_is_a(gst_element_factory_get_element_type(GST_ELEMENT_FACTORY(loaded)),
                               g_type_from_name("GstNvDec"));
}

typedef enum { PARSERS, WANTED_DECODERS, OTHER_DECODERS, LAST_RESORTS } Turn;

static Turn turn_of(GstElementFactory *factory, gboolean wants_hardware) {
  if (!decoders_is_for_video(factory))
    return PARSERS;
  if (!is_of_class(factory, "Hardware"))
    return wants_hardware ? OTHER_DECODERS : WANTED_DECODERS;
  return wants_hardware && !loses_frames(factory) ? WANTED_DECODERS : LAST_RESORTS;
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
  gboolean wants_hardware = stream_kind(caps) == STREAM_VIDEO && decoders_want_gpu(job, pad, caps);
  GValueArray *sorted = g_value_array_new(factories->n_values);
  for (Turn turn = PARSERS; turn <= LAST_RESORTS; turn++) {
    for (guint i = 0; i < factories->n_values; i++) {
      GstElementFactory *factory = g_value_get_object(&factories->values[i]);
      /* These would open whatever files and addresses the input names. */
      if (is_of_class(factory, "Adaptive") || is_of_class(factory, "Network"))
        fail("cannot decode %s: it is a playlist, not a video", job->options.input);
      if (turn_of(factory, wants_hardware) == turn && !decodes_unwanted_alpha(job, factory, caps))
        g_value_array_append(sorted, &factories->values[i]);
    }
  }
  return sorted;
}

/* A decoder chooses its memory before it is linked, and would take the GPU's. */
static gboolean ask_for_system_memory(GstElement *decodebin, GstPad *pad, GstElement *decoder,
                                      GstQuery *query, gpointer unused) {
  GstElementFactory *factory = gst_element_get_factory(decoder);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS || !factory || !decoders_is_for_video(factory) ||
      !is_of_class(factory, "Hardware"))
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
}
