/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "python/native/reader.h"

#include "python/native/device.h"
#include "tools/video/autoplug.h"
#include "tools/video/mend.h"

#include <unistd.h>

/* videoconvert works only on formats that the next element lacks, such as 4:1:1. */
#define LAUNCH_LINE                                                                                \
  "videoconvert name=cudaimg-entrance dither=none ! %s ! "                                         \
  "appsink name=cudaimg-sink sync=false max-buffers=4 enable-last-sample=false"

static gboolean may_hold_video(GstElement *decoder, GstPad *pad, GstCaps *caps, gpointer unused) {
  return gst_caps_get_size(caps) == 0 ||
         !g_regex_match_simple("^(audio|text|subpicture|closedcaption|meta)/",
                               gst_structure_get_name(gst_caps_get_structure(caps, 0)), 0, 0);
}

static GValueArray *sort_factories(GstElement *decoder, GstPad *pad, GstCaps *caps,
                                   GValueArray *factories, gpointer unused) {
  return autoplug_sort(factories, caps, TRUE);
}

static const char *reason_to_refuse(GstElementFactory *factory, const GstCaps *caps,
                                    const char *uri) {
  if (autoplug_is_named(factory, "avdemux_gif"))
    return "GIF is not supported, because GStreamer's reader hangs at its end";
  if (gst_uri_has_protocol(uri, "file") && autoplug_follows_playlists(factory))
    return "It is a playlist, not a video";
  return autoplug_reason_to_refuse(caps);
}

static int select_factory(GstElement *decoder, GstPad *pad, GstCaps *caps,
                          GstElementFactory *factory, gpointer unused) {
  enum { TRY, EXPOSE, SKIP }; /* GstAutoplugSelectResult, which has no header */
  g_autofree char *uri = NULL;
  g_object_get(decoder, "uri", &uri, NULL);
  const char *reason = reason_to_refuse(factory, caps, uri);
  if (reason)
    GST_ELEMENT_ERROR(decoder, STREAM, WRONG_TYPE, ("%s", reason), (NULL));
  return reason ? SKIP : TRY;
}

/* A decoder chooses its context and memory before it is linked. */
static gboolean answer_decoder(GstElement *decoder, GstPad *pad, GstElement *element,
                               GstQuery *query, Reader *self) {
  GstElementFactory *factory = gst_element_get_factory(element);
  gboolean is_ours = query->type == GST_QUERY_CONTEXT
                         ? autoplug_is_video_decoder(factory)
                         : query->type == GST_QUERY_CAPS && autoplug_is_hardware_decoder(factory);
  return is_ours && gst_pad_query(self->entrance, query);
}

/* Of several video streams, the first. Caps that do not suit are an error once frames flow. */
static void link_video(GstElement *decoder, GstPad *pad, Reader *self) {
  g_autoptr(GstCaps) caps = gst_pad_query_caps(pad, NULL);
  if (gst_caps_get_size(caps) > 0 &&
      gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw"))
    gst_pad_link_full(pad, self->entrance, GST_PAD_LINK_CHECK_NOTHING);
}

static void check_linked(GstElement *decoder, Reader *self) {
  if (!gst_pad_is_linked(self->entrance))
    GST_ELEMENT_ERROR(decoder, STREAM, WRONG_TYPE,
                      ("It holds no picture or video that GStreamer can decode"), (NULL));
}

static gboolean add_decoder(Reader *self, const char *uri, GError **error) {
  GstElement *decoder = gst_parse_launch("uridecodebin", error);
  if (!decoder)
    return FALSE;
  g_object_set(decoder, "uri", uri, NULL);
  g_signal_connect(decoder, "autoplug-continue", G_CALLBACK(may_hold_video), NULL);
  g_signal_connect(decoder, "autoplug-sort", G_CALLBACK(sort_factories), NULL);
  g_signal_connect(decoder, "autoplug-select", G_CALLBACK(select_factory), NULL);
  g_signal_connect(decoder, "autoplug-query", G_CALLBACK(answer_decoder), self);
  g_signal_connect(decoder, "pad-added", G_CALLBACK(link_video), self);
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(check_linked), self);
  mend_plugged_elements(decoder);
  return gst_bin_add(GST_BIN(self->pipeline), decoder);
}

Reader *reader_new(const char *uri, const char *elements, const char *caps, GError **error) {
  g_autofree char *line = g_strdup_printf(LAUNCH_LINE, elements);
  GstElement *pipeline = gst_parse_launch_full(line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!pipeline)
    return NULL;
  g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(pipeline), "cudaimg-entrance");
  Reader *self = g_new(Reader, 1);
  *self = (Reader){gst_object_ref_sink(pipeline), gst_element_get_static_pad(first, "sink"),
                   GST_APP_SINK(gst_bin_get_by_name(GST_BIN(pipeline), "cudaimg-sink")), getpid()};
  gst_util_set_object_arg(G_OBJECT(self->sink), "caps", caps);
  if (!add_decoder(self, uri, error)) {
    reader_free(self);
    return NULL;
  }
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  return self;
}

/* A forked child would wait for threads that it does not have. */
void reader_stop(Reader *self) {
  if (self->process == getpid())
    gst_element_set_state(self->pipeline, GST_STATE_NULL);
}

void reader_free(Reader *self) {
  if (self->process != getpid())
    return;
  reader_stop(self);
  gst_object_unref(self->sink);
  gst_object_unref(self->entrance);
  gst_object_unref(self->pipeline);
  g_free(self);
}

GstSample *reader_pull(Reader *self, GstClockTime timeout) {
  GstSample *sample =
      device_catch_up(timeout) ? gst_app_sink_try_pull_sample(self->sink, timeout) : NULL;
  GstBuffer *buffer = sample ? gst_sample_get_buffer(sample) : NULL;
  if (buffer && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) &&
      gst_buffer_get_size(buffer) == 0)
    g_clear_pointer(&sample, gst_sample_unref);
  return sample;
}
