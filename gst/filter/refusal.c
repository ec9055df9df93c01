#include "gst/filter/refusal.h"

#include "core/error.h"
#include "gst/common/caps.h"

#define refusal_new(...) g_error_new(CIF_ERROR, CIF_ERROR_INPUT, __VA_ARGS__)

static gboolean clashes(const GstStructure *wanted, const GstStructure *ours, const char *field) {
  const GValue *a = gst_structure_get_value(wanted, field),
               *b = gst_structure_get_value(ours, field);
  return a && b && !(gst_value_can_intersect(a, b) && gst_value_intersect(NULL, a, b));
}

static const char *advice_for(const char *field, const CifSettings *settings) {
  if (g_str_equal(field, "width") || g_str_equal(field, "height") || g_str_equal(field, CIF_PAR))
    return settings->ops & CIF_OP_SCALE
               ? "without scale-factor, op=scale would fit its caps, and zoom magnifies within them"
               : "op=scale would fit its caps";
  if (g_str_equal(field, "framerate"))
    return "videorate changes that";
  if (g_str_equal(field, "interlace-mode"))
    return "deinterlace and interlace change that";
  return "this element does not change that";
}

/* NULL if no field clashes. */
static GError *explain_field(const GstStructure *wanted, const GstStructure *ours,
                             const CifSettings *settings) {
  for (int i = 0; i < gst_structure_n_fields(wanted); i++) {
    const char *field = gst_structure_nth_field_name(wanted, i);
    if (!clashes(wanted, ours, field))
      continue;
    g_autofree char *theirs = gst_value_serialize(gst_structure_get_value(wanted, field));
    g_autofree char *made = gst_value_serialize(gst_structure_get_value(ours, field));
    return refusal_new("Downstream wants %s=%s, but these settings give %s; %s", field, theirs,
                       made, advice_for(field, settings));
  }
  return NULL;
}

static gboolean has_memory(const GstCaps *possible, const GstCapsFeatures *memory) {
  for (guint i = 0; i < gst_caps_get_size(possible); i++)
    if (gst_caps_features_is_equal(memory, gst_caps_get_features(possible, i)))
      return TRUE;
  return FALSE;
}

/* The structure that comes nearest to being possible is the one that the user meant. */
GError *cif_refusal_explain(const GstCaps *wanted, const GstCaps *possible,
                            const CifSettings *settings) {
  const GstStructure *ours = gst_caps_get_structure(possible, 0);
  const GValue *other_formats = NULL;
  const GstCapsFeatures *other_memory = NULL;
  for (guint i = 0; i < gst_caps_get_size(wanted); i++) {
    const GstStructure *structure = gst_caps_get_structure(wanted, i);
    const GstCapsFeatures *memory = gst_caps_get_features(wanted, i);
    GError *cause = NULL;
    if (!gst_structure_has_name(structure, CIF_RAW))
      continue;
    if (!has_memory(possible, memory))
      other_memory = memory;
    else if (clashes(structure, ours, "format"))
      other_formats = gst_structure_get_value(structure, "format");
    else if ((cause = explain_field(structure, ours, settings)))
      return cause;
  }
  g_autofree char *text = other_formats  ? gst_value_serialize(other_formats)
                          : other_memory ? gst_caps_features_to_string(other_memory)
                                         : gst_caps_to_string(wanted);
  if (other_formats)
    return refusal_new("Downstream wants format=%s, which this element cannot make; put "
                       "videoconvert after it",
                       text);
  if (other_memory)
    return refusal_new("Downstream wants %s, which this back end cannot give", text);
  return refusal_new("Downstream takes no raw video; its caps are %s", text);
}
