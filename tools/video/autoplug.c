/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "tools/video/autoplug.h"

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
