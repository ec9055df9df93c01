#include "gst/common/caps.h"

#include "gst/common/interop.h"

#define BAYER_PATTERNS(suffix) "rggb" suffix ", grbg" suffix ", gbrg" suffix ", bggr" suffix
#define BAYER_DEPTH(bits) BAYER_PATTERNS(bits "le") ", " BAYER_PATTERNS(bits "be")

static const char BAYER_FORMATS[] = "{ " BAYER_PATTERNS("") ", " BAYER_DEPTH("10") ", " BAYER_DEPTH(
    "12") ", " BAYER_DEPTH("14") ", " BAYER_DEPTH("16") " }";

static GstCaps *any_size(const char *formats) {
  g_autofree char *text = g_strdup_printf(GST_VIDEO_CAPS_MAKE("%s"), formats);
  return gst_caps_from_string(text);
}

static GstCaps *known_formats(const char *formats) {
  GstCaps *caps = any_size(formats);
  GstStructure *structure = gst_caps_get_structure(caps, 0);
  const GValue *all = gst_structure_get_value(structure, "format");
  GValue known = G_VALUE_INIT;
  g_value_init(&known, GST_TYPE_LIST);
  const char *name;
  for (guint i = 0; (name = cif_caps_nth_string(all, i)); i++)
    if (gst_video_format_from_string(name) != GST_VIDEO_FORMAT_UNKNOWN)
      gst_value_list_append_value(&known, gst_value_list_get_value(all, i));
  gst_structure_take_value(structure, "format", &known);
  return caps;
}

GstCaps *cif_caps_template(const char *formats) {
  return cif_caps_in_any_memory(known_formats(formats), cif_interop_is_built(), FALSE);
}

GstCaps *cif_caps_input_template(void) {
  GstCaps *bayer = any_size(BAYER_FORMATS);
  gst_structure_set_name(gst_caps_get_structure(bayer, 0), CIF_BAYER);
  return cif_caps_in_any_memory(gst_caps_merge(known_formats(CIF_FORMATS), bayer),
                                cif_interop_is_built(), FALSE);
}

static GstCaps *in_memory(const GstCaps *caps, gboolean is_cuda) {
  GstCaps *moved = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(caps); i++)
    moved = gst_caps_merge_structure_full(
        moved, gst_structure_copy(gst_caps_get_structure(caps, i)),
        is_cuda ? gst_caps_features_from_string(CIF_CUDA_MEMORY) : NULL);
  return moved;
}

GstCaps *cif_caps_in_any_memory(GstCaps *caps, gboolean with_cuda, gboolean cuda_first) {
  GstCaps *all = in_memory(caps, with_cuda && cuda_first);
  if (with_cuda)
    gst_caps_append(all, in_memory(caps, !cuda_first));
  gst_caps_unref(caps);
  return all;
}

GstCaps *cif_caps_in_any_format(const GstCaps *caps) {
  static const char *const names[] = {CIF_RAW, CIF_BAYER};
  GstCaps *all = gst_caps_new_empty();
  for (guint n = 0; n < G_N_ELEMENTS(names); n++)
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
      GstStructure *structure = gst_structure_copy(gst_caps_get_structure(caps, i));
      gst_structure_set_name(structure, names[n]);
      gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site", CIF_HDR_FIELDS,
                                  NULL);
      all = gst_caps_merge_structure(all, structure);
    }
  return all;
}

/* Beside another feature, system memory may be spelled out or not, and the two do not intersect. */
GstCaps *cif_caps_with_overlay(const GstCaps *caps) {
  GstCaps *all = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(caps); i++) {
    const GstStructure *structure = gst_caps_get_structure(caps, i);
    gboolean is_cuda = gst_caps_features_contains(gst_caps_get_features(caps, i), CIF_CUDA_MEMORY);
    const char *memory = is_cuda ? CIF_CUDA_MEMORY : GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY;
    gst_caps_append_structure_full(all, gst_structure_copy(structure),
                                   gst_caps_features_new(memory, CIF_OVERLAY, NULL));
    if (!is_cuda)
      gst_caps_append_structure_full(all, gst_structure_copy(structure),
                                     gst_caps_features_new(CIF_OVERLAY, NULL));
  }
  return all;
}

GstCaps *cif_caps_take_feature(const GstCaps *caps, const char *feature) {
  if (gst_caps_is_any(caps))
    return gst_caps_new_any();
  GstCaps *rest = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(caps); i++) {
    const GstCapsFeatures *features = gst_caps_get_features(caps, i);
    if (!gst_caps_features_contains(features, feature))
      continue;
    GstCapsFeatures *others = gst_caps_features_copy(features);
    gst_caps_features_remove(others, feature);
    if (!gst_caps_features_is_any(others) && gst_caps_features_get_size(others) == 0)
      gst_caps_features_add(others, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
    rest = gst_caps_merge_structure_full(rest, gst_structure_copy(gst_caps_get_structure(caps, i)),
                                         others);
  }
  return rest;
}

GstCaps *cif_caps_choose(GstCaps *ours, GstCaps *peer) {
  /* Where the peer takes any memory, an intersection keeps our order, which has system memory
   * first. */
  GstCaps *common = gst_caps_intersect_full(peer, ours, GST_CAPS_INTERSECT_FIRST);
  if (!gst_caps_is_empty(common))
    return gst_caps_make_writable(gst_caps_truncate(common));
  gst_caps_unref(common);
  return NULL;
}

const char *cif_caps_nth_string(const GValue *field, guint index) {
  if (field && GST_VALUE_HOLDS_LIST(field))
    field = index < gst_value_list_get_size(field) ? gst_value_list_get_value(field, index) : NULL;
  else if (index > 0)
    return NULL;
  return field && G_VALUE_HOLDS_STRING(field) ? g_value_get_string(field) : NULL;
}

void cif_caps_set_size(GstStructure *structure, int width, int height) {
  gst_structure_set(structure, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
}

void cif_caps_open_side(GstStructure *structure, const char *side) {
  gst_structure_set(structure, side, GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
}

void cif_caps_open_size(GstStructure *structure) {
  cif_caps_open_side(structure, "width");
  cif_caps_open_side(structure, "height");
}
