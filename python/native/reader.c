/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "python/native/reader.h"

#include "python/native/device.h"

#include <unistd.h>

/* videoconvert works only on formats that the next element lacks, such as 4:1:1. */
#define LAUNCH_LINE                                                                                \
  "videoconvert name=cudaimg-entrance dither=none ! %s ! "                                         \
  "appsink name=cudaimg-sink sync=false max-buffers=4 enable-last-sample=false"

static gboolean is_video_decoder(GstElementFactory *factory) {
  return factory &&
         gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE);
}

static gboolean is_of_class(GstElementFactory *factory, const char *word) {
  return strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word) !=
         NULL;
}

static gboolean may_hold_video(GstElement *decoder, GstPad *pad, GstCaps *caps, gpointer unused) {
  return gst_caps_get_size(caps) == 0 ||
         !g_regex_match_simple("^(audio|text|subpicture|closedcaption|meta)/",
                               gst_structure_get_name(gst_caps_get_structure(caps, 0)), 0, 0);
}

static gboolean is_jpeg(const GstCaps *caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), "image/jpeg");
}

static gboolean has_sampling(const GstCaps *caps, const char *start) {
  const char *sampling = gst_structure_get_string(gst_caps_get_structure(caps, 0), "sampling");
  return sampling && g_str_has_prefix(sampling, start);
}

/* jpegdec reduces all chroma to 4:2:0, and libav's decoder crashes on rare samplings. */
static const char *best_jpeg_decoder(const GstCaps *caps) {
  return has_sampling(caps, "YCbCr-4:4:4") ? "avdec_mjpeg" : "jpegdec";
}

/* Hardware decoders know too few kinds of JPEG. */
static int turn_of(const GValue *value, const GstCaps *caps) {
  enum { PARSER, PREFERRED, OTHER, LAST };
  GstElementFactory *factory = g_value_get_object(value);
  if (!is_video_decoder(factory))
    return PARSER;
  if (is_of_class(factory, "Hardware"))
    return is_jpeg(caps) ? LAST : PREFERRED;
  return g_str_equal(GST_OBJECT_NAME(factory), best_jpeg_decoder(caps)) ? PREFERRED : OTHER;
}

static int compare_turns(gconstpointer a, gconstpointer b, gpointer caps) {
  return turn_of(a, caps) - turn_of(b, caps);
}

static GValueArray *sort_factories(GstElement *decoder, GstPad *pad, GstCaps *caps,
                                   GValueArray *factories, gpointer unused) {
  GValueArray *sorted =
      g_value_array_sort_with_data(g_value_array_copy(factories), compare_turns, caps);
  /* It alone reads a photograph's orientation, and its rank keeps it from being plugged. */
  g_auto(GValue) parser = G_VALUE_INIT;
  g_value_take_object(g_value_init(&parser, G_TYPE_OBJECT), gst_element_factory_find("jpegparse"));
  if (is_jpeg(caps) && g_value_get_object(&parser))
    g_value_array_prepend(sorted, &parser);
  return sorted;
}

static const char *reason_to_refuse(GstElementFactory *factory, const GstCaps *caps,
                                    const char *uri) {
  if (is_jpeg(caps) && has_sampling(caps, "YCbCr-4:1:"))
    return "JPEG with 4:1:1 or 4:1:0 chroma is not supported, because GStreamer garbles it";
  if (g_str_equal(GST_OBJECT_NAME(factory), "avdemux_gif"))
    return "GIF is not supported, because GStreamer's reader hangs at its end";
  /* These would open whatever files and addresses the file names. */
  if (gst_uri_has_protocol(uri, "file") &&
      (is_of_class(factory, "Adaptive") || is_of_class(factory, "Network")))
    return "It is a playlist, not a video";
  return NULL;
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
  return is_video_decoder(gst_element_get_factory(element)) &&
         (GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT ||
          (GST_QUERY_TYPE(query) == GST_QUERY_CAPS &&
           is_of_class(gst_element_get_factory(element), "Hardware"))) &&
         gst_pad_query(self->entrance, query);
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

/* Takes a demuxer's messages in place of its parent's bus. */
static GstBusSyncReply route_message(GstBus *bus, GstMessage *message, gpointer parents_bus) {
  gboolean is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  g_autoptr(GstObject) parent = is_error ? gst_object_get_parent(message->src) : NULL;
  if (parent)
    gst_element_post_message(GST_ELEMENT(parent), message);
  else
    gst_bus_post(parents_bus, message);
  return GST_BUS_DROP;
}

/* decodebin discards an element's errors while it plugs it in. A demuxer's own thread may fail by
 * then, and the pipeline would wait for ever. */
static void keep_early_errors(GstElement *element) {
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, route_message, gst_element_get_bus(element), gst_object_unref);
  gst_element_set_bus(element, bus);
}

static void prepare_element(GstBin *decoder, GstBin *parent, GstElement *element, gpointer unused) {
  GstElementFactory *factory = gst_element_get_factory(element);
  if (factory && gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    keep_early_errors(element);
  /* Its default lowers every sample by half a level. */
  if (factory && g_str_equal(GST_OBJECT_NAME(factory), "jpegdec"))
    gst_util_set_object_arg(G_OBJECT(element), "idct-method", "islow");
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
  g_signal_connect(decoder, "deep-element-added", G_CALLBACK(prepare_element), NULL);
  g_signal_connect(decoder, "pad-added", G_CALLBACK(link_video), self);
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(check_linked), self);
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
