/* decodebin's signals use GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "tools/video/autoplug.h"

#include "tools/video/jpeg-sampling.h"

static gboolean is_of_class(GstElementFactory *factory, const char *word) {
  return strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word) !=
         NULL;
}

gboolean autoplug_is_named(GstElementFactory *factory, const char *name) {
  return g_str_equal(GST_OBJECT_NAME(factory), name);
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

static gboolean is_jpeg(const GstCaps *caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), "image/jpeg");
}

/* Whether a JPEG's chroma sampling, such as "YCbCr-4:2:0", is known and starts so. */
static gboolean has_sampling(const GstCaps *caps, const char *start) {
  const char *sampling = gst_structure_get_string(gst_caps_get_structure(caps, 0), "sampling");
  return sampling && g_str_has_prefix(sampling, start);
}

const char *autoplug_reason_to_refuse(const GstCaps *caps) {
  return is_jpeg(caps) && has_sampling(caps, "YCbCr-4:1:")
             ? "JPEG with 4:1:1 or 4:1:0 chroma is not supported, because GStreamer garbles it"
             : NULL;
}

/* jpegdec reduces all chroma to 4:2:0, garbles FFmpeg's kind of 4:2:2 at most widths, and knows
 * neither fields nor limited range, which only video has. libav's crashes on rare samplings. */
static const char *best_jpeg_decoder(const GstCaps *caps) {
  int rate_n = 0, rate_d;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &rate_n, &rate_d);
  return has_sampling(caps, "YCbCr-4:4:4") || has_sampling(caps, "YCbCr-4:2:2") ||
                 (has_sampling(caps, "YCbCr-4:2:0") && rate_n > 0)
             ? "avdec_mjpeg"
             : "jpegdec";
}

/* Caps with a frame rate come with whole frames. Otherwise it takes jpegparse, which also reads a
 * photograph's orientation, and whose rank may keep it from being plugged. */
static void choose_jpeg_parser(GValueArray *factories, const GstCaps *caps) {
  for (guint i = factories->n_values; i-- > 0;)
    if (autoplug_is_named(g_value_get_object(&factories->values[i]), "jpegparse"))
      g_value_array_remove(factories, i);
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  g_auto(GValue) parser = G_VALUE_INIT;
  g_value_take_object(g_value_init(&parser, G_TYPE_OBJECT),
                      gst_structure_has_field(fields, "framerate")
                          ? jpeg_sampling_factory()
                          : gst_element_factory_find("jpegparse"));
  if (!gst_structure_has_field(fields, "sampling") && g_value_get_object(&parser))
    g_value_array_prepend(factories, &parser);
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
  return autoplug_is_named(factory, best_jpeg_decoder(wish->caps)) ? PREFERRED : OTHER;
}

static int compare_turns(gconstpointer a, gconstpointer b, gpointer wish) {
  return turn_of(g_value_get_object(a), wish) - turn_of(g_value_get_object(b), wish);
}

GValueArray *autoplug_sort(const GValueArray *factories, const GstCaps *caps,
                           gboolean wants_hardware) {
  /* Hardware decoders know too few kinds of JPEG. */
  Wish wish = {caps, wants_hardware && !is_jpeg(caps)};
  GValueArray *sorted =
      g_value_array_sort_with_data(g_value_array_copy(factories), compare_turns, &wish);
  if (is_jpeg(caps))
    choose_jpeg_parser(sorted, caps);
  return sorted;
}
