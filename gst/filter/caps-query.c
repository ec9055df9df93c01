#include "gst/filter/caps-query.h"

#include "core/plan/ops.h"
#include "gst/common/caps.h"

#include <math.h>

static gboolean scales(const CifSettings *settings) {
  return (settings->ops & CIF_OP_SCALE) != 0;
}

static gboolean get_size(const GstStructure *structure, int *width, int *height) {
  return gst_structure_get_int(structure, "width", width) &&
         gst_structure_get_int(structure, "height", height);
}

static GstStructure *transposed(const GstStructure *structure) {
  GstStructure *result = gst_structure_copy(structure);
  int par_n, par_d;
  gst_structure_set_value(result, "width", gst_structure_get_value(structure, "height"));
  gst_structure_set_value(result, "height", gst_structure_get_value(structure, "width"));
  if (gst_structure_get_fraction(structure, CIF_PAR, &par_n, &par_d) && par_n > 0)
    gst_structure_set(result, CIF_PAR, GST_TYPE_FRACTION, par_d, par_n, NULL);
  else
    gst_structure_remove_field(result, CIF_PAR);
  return result;
}

static GstStructure *oriented(const CifSettings *settings, const GstStructure *structure) {
  GstStructure *result = cif_settings_orientation(settings).transpose
                             ? transposed(structure)
                             : gst_structure_copy(structure);
  if (scales(settings))
    gst_structure_remove_field(result, CIF_PAR);
  return result;
}

static void set_either(GstStructure *structure, const char *field, int first, int second) {
  g_auto(GValue) a = G_VALUE_INIT, b = G_VALUE_INIT, either = G_VALUE_INIT;
  g_value_set_int(g_value_init(&a, G_TYPE_INT), first);
  g_value_set_int(g_value_init(&b, G_TYPE_INT), second);
  gst_value_list_merge(&either, &a, &b);
  gst_structure_set_value(structure, field, &either);
}

/* The format is still open, and decides how a factor's sides are rounded. */
static gboolean set_sizes(GstStructure *output, const CifSettings *settings, CifShape input) {
  CifFormat grey = cif_format_of(GST_VIDEO_FORMAT_GRAY8),
            i420 = cif_format_of(GST_VIDEO_FORMAT_I420);
  CifGeometry plain, subsampled;
  if (!cif_geometry_init(&plain, settings, &grey, input, &grey, NULL) ||
      !cif_geometry_init(&subsampled, settings, &i420, input, &i420, NULL))
    return FALSE;
  set_either(output, "width", subsampled.output.width, plain.output.width);
  set_either(output, "height", subsampled.output.height, plain.output.height);
  return TRUE;
}

/* What a caps query on the source pad can promise: the size where the input has one. */
static void append_outputs(GstCaps *caps, const CifSettings *settings, const GstStructure *input) {
  GstStructure *output = oriented(settings, input);
  CifShape shape = {.par_n = 1, .par_d = 1};
  /* An expanded canvas also depends on the pixels' shape, which may be open. */
  gboolean is_known =
      !cif_settings_take_size_from_downstream(settings) && !cif_settings_expand_canvas(settings) &&
      get_size(input, &shape.width, &shape.height) && set_sizes(output, settings, shape);
  if (!is_known && cif_ops_resize(settings))
    cif_caps_open_size(output);
  gst_caps_append_structure(caps, output);
}

/* Makes a side that downstream has fixed into the input's that gives it, and any other open. */
static gboolean invert_side(GstStructure *structure, const char *field, const CifSettings *settings,
                            double cropped) {
  int side = 0;
  if (!gst_structure_get_int(structure, field, &side)) {
    cif_caps_open_side(structure, field);
    return FALSE;
  }
  double length = scales(settings) ? round(side / settings->scale_factor) : side;
  length += settings->ops & CIF_OP_CROP ? cropped : 0;
  gst_structure_set(structure, field, G_TYPE_INT, (int)CLAMP(length, 1, G_MAXINT), NULL);
  return TRUE;
}

/* A source that can make any size is steered to one that gives downstream's. Not so if any size
 * will do: a scaler upstream would take over, and boxes and crops would miss their pixels. */
static void append_inputs(GstCaps *caps, const CifSettings *settings, const GstStructure *output) {
  GstStructure *input = oriented(settings, output);
  if (cif_ops_resize(settings) && !cif_settings_take_size_from_downstream(settings) &&
      !(settings->ops & CIF_OP_PERSPECTIVE)) {
    g_autoptr(GstStructure) preferred = gst_structure_copy(input);
    gboolean has_width = invert_side(preferred, "width", settings,
                                     (double)settings->crop_left + settings->crop_right);
    gboolean has_height = invert_side(preferred, "height", settings,
                                      (double)settings->crop_top + settings->crop_bottom);
    if (has_width || has_height)
      gst_caps_append_structure(caps, g_steal_pointer(&preferred));
  }
  if (cif_ops_resize(settings))
    cif_caps_open_size(input);
  gst_caps_append_structure(caps, input);
}

typedef void (*Append)(GstCaps *caps, const CifSettings *settings, const GstStructure *structure);

static GstCaps *map_caps(Append append, const CifSettings *settings, gboolean may_turn,
                         const GstCaps *from) {
  GstCaps *caps = gst_caps_new_empty();
  CifSettings variant = *settings;
  for (int turned = 0; turned <= may_turn; turned++) {
    if (may_turn)
      variant.direction = turned ? GST_VIDEO_ORIENTATION_90R : GST_VIDEO_ORIENTATION_IDENTITY;
    for (guint i = 0; i < gst_caps_get_size(from); i++)
      append(caps, &variant, gst_caps_get_structure(from, i));
  }
  return caps;
}

GstCaps *cif_filter_outputs_for(const CifSettings *settings, gboolean may_turn,
                                const GstCaps *input) {
  return map_caps(append_outputs, settings, may_turn, input);
}

GstCaps *cif_filter_inputs_for(const CifSettings *settings, gboolean may_turn,
                               const GstCaps *output) {
  return map_caps(append_inputs, settings, may_turn, output);
}
