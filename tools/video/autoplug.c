/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "tools/video/autoplug.h"

#include "tools/caps-probe.h"

static gboolean is_of_class(GstElementFactory *factory, const char *word) {
  return strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word) !=
         NULL;
}

gboolean autoplug_is_video_decoder(GstElementFactory *factory) {
  return factory &&
         gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                                       GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE);
}

gboolean autoplug_is_hardware_decoder(GstElementFactory *factory) {
  return autoplug_is_video_decoder(factory) && is_of_class(factory, "Hardware");
}

gboolean autoplug_follows_playlists(GstElementFactory *factory) {
  return is_of_class(factory, "Adaptive") || is_of_class(factory, "Network");
}

gboolean autoplug_is_jpeg(const GstCaps *caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), "image/jpeg");
}

gboolean autoplug_has_sampling(const GstCaps *caps, const char *start) {
  const char *sampling = gst_structure_get_string(gst_caps_get_structure(caps, 0), "sampling");
  return sampling && g_str_has_prefix(sampling, start);
}

/* jpegdec reduces all chroma to 4:2:0, and libav's decoder crashes on rare samplings. */
static const char *best_jpeg_decoder(const GstCaps *caps) {
  return autoplug_has_sampling(caps, "YCbCr-4:4:4") ? "avdec_mjpeg" : "jpegdec";
}

/* nvcodec's older kind of decoder loses the frames that it holds when the size changes. Asking
 * loads its plugin, which starts CUDA. */
static gboolean loses_frames(GstElementFactory *factory) {
  g_autoptr(GstPluginFeature) loaded = gst_plugin_feature_load(GST_PLUGIN_FEATURE(factory));
  return loaded && g_type_is_a(gst_element_factory_get_element_type(GST_ELEMENT_FACTORY(loaded)),
                               g_type_from_name("GstNvDec"));
}

typedef struct {
  const GstCaps *caps;
  gboolean wants_hardware;
} Wish;

static int turn_of(GstElementFactory *factory, const Wish *wish) {
  enum { PARSER, PREFERRED, OTHER, LAST };
  if (!autoplug_is_video_decoder(factory))
    return PARSER;
  if (autoplug_is_hardware_decoder(factory))
    return wish->wants_hardware && !loses_frames(factory) ? PREFERRED : LAST;
  return g_str_equal(GST_OBJECT_NAME(factory), best_jpeg_decoder(wish->caps)) ? PREFERRED : OTHER;
}

static int compare_turns(gconstpointer a, gconstpointer b, gpointer wish) {
  return turn_of(g_value_get_object(a), wish) - turn_of(g_value_get_object(b), wish);
}

GValueArray *autoplug_sort(const GValueArray *factories, const GstCaps *caps,
                           gboolean wants_hardware) {
  /* Hardware decoders know too few kinds of JPEG. */
  Wish wish = {caps, wants_hardware && !autoplug_is_jpeg(caps)};
  return g_value_array_sort_with_data(g_value_array_copy(factories), compare_turns, &wish);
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

/* Its pad cannot tell: a decoder may name its output before it has accepted its input. */
static gboolean decodes_mpeg(GstElementFactory *factory) {
  g_autoptr(GstCaps) codecs =
      gst_caps_from_string("video/x-h264; video/x-h265; video/mpeg, mpegversion={2, 4}");
  return autoplug_is_video_decoder(factory) &&
         gst_element_factory_can_sink_any_caps(factory, codecs);
}

/* Chroma is left-sited from MPEG-2 on. nvcodec and openh264dec do not say so, and in small frames
 * it would then be taken as centred. */
static GstPadProbeReturn name_chroma_site(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstCaps *caps = probed_caps(info);
  if (caps && !gst_structure_has_field(gst_caps_get_structure(caps, 0), "chroma-site")) {
    caps = gst_caps_copy(caps);
    gst_caps_set_simple(caps, "chroma-site", G_TYPE_STRING, "mpeg2", NULL);
    replace_probed_caps(info, caps);
  }
  return GST_PAD_PROBE_OK;
}

static void prepare_element(GstBin *decoder, GstBin *parent, GstElement *element, gpointer unused) {
  GstElementFactory *factory = gst_element_get_factory(element);
  if (factory && gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    keep_early_errors(element);
  if (decodes_mpeg(factory) && element->numsrcpads == 1)
    gst_pad_add_probe(element->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, name_chroma_site,
                      NULL, NULL);
  /* Its default lowers every sample by half a level. */
  if (factory && g_str_equal(GST_OBJECT_NAME(factory), "jpegdec"))
    gst_util_set_object_arg(G_OBJECT(element), "idct-method", "islow");
}

void autoplug_mend_elements(GstElement *decodebin) {
  g_signal_connect(decodebin, "deep-element-added", G_CALLBACK(prepare_element), NULL);
}
