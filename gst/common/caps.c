#include "gst/common/caps.h"

#include "core/error.h"
#include "gst/common/interop.h"

#include <math.h>

#define PAR "pixel-aspect-ratio"

GstCaps *cif_caps_template(const char *formats) {
  g_autofree char *text = g_strdup_printf(GST_VIDEO_CAPS_MAKE("%s"), formats);
  return cif_caps_in_any_memory(gst_caps_from_string(text), cif_interop_is_built(), FALSE);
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

GstCaps *cif_caps_choose(GstCaps *ours, GstCaps *peer) {
  /* Where the peer takes any memory, an intersection keeps our order, which has system memory
   * first. */
  GstCaps *common = gst_caps_intersect_full(peer, ours, GST_CAPS_INTERSECT_FIRST);
  if (!gst_caps_is_empty(common))
    return gst_caps_make_writable(gst_caps_truncate(common));
  gst_caps_unref(common);
  return NULL;
}

static gboolean scales(const CifSettings *settings) {
  return (settings->ops & CIF_OP_SCALE) != 0;
}

static gboolean takes_size_from_downstream(const CifSettings *settings) {
  return scales(settings) && settings->scale_factor == 0;
}

static gboolean expands(const CifSettings *settings) {
  return cif_settings_free_angle(settings) != 0 && settings->canvas == CIF_CANVAS_EXPAND;
}

static gboolean resizes(const CifSettings *settings) {
  return scales(settings) || settings->ops & CIF_OP_CROP || expands(settings);
}

static void set_size(GstStructure *structure, int width, int height) {
  gst_structure_set(structure, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
}

static gboolean get_size(const GstStructure *structure, int *width, int *height) {
  return gst_structure_get_int(structure, "width", width) &&
         gst_structure_get_int(structure, "height", height);
}

static void open_side(GstStructure *structure, const char *field) {
  gst_structure_set(structure, field, GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
}

static void open_size(GstStructure *structure) {
  open_side(structure, "width");
  open_side(structure, "height");
}

static GstStructure *transposed(const GstStructure *structure) {
  GstStructure *result = gst_structure_copy(structure);
  int par_n, par_d;
  gst_structure_set_value(result, "width", gst_structure_get_value(structure, "height"));
  gst_structure_set_value(result, "height", gst_structure_get_value(structure, "width"));
  if (gst_structure_get_fraction(structure, PAR, &par_n, &par_d) && par_n > 0)
    gst_structure_set(result, PAR, GST_TYPE_FRACTION, par_d, par_n, NULL);
  else
    gst_structure_remove_field(result, PAR);
  return result;
}

static GstStructure *oriented(const CifSettings *settings, const GstStructure *structure) {
  GstStructure *result = cif_settings_orientation(settings).transpose
                             ? transposed(structure)
                             : gst_structure_copy(structure);
  if (scales(settings))
    gst_structure_remove_field(result, PAR);
  return result;
}

/* What a caps query on the source pad can promise: the exact size where the input has one. */
static void append_outputs(GstCaps *caps, const CifSettings *settings, const GstStructure *input) {
  GstStructure *output = oriented(settings, input);
  GstVideoInfo info = {.finfo = gst_video_format_get_info(GST_VIDEO_FORMAT_GRAY8)};
  CifFormat grey = cif_format_from_video(&info);
  CifGeometry geometry;
  /* An expanded canvas also depends on the format and the pixels' shape, which may be open. */
  if (!takes_size_from_downstream(settings) && !expands(settings) &&
      get_size(input, &info.width, &info.height) &&
      cif_geometry_init(&geometry, settings, &grey, cif_shape_from_video(&info), &grey, NULL))
    set_size(output, geometry.output.width, geometry.output.height);
  else if (resizes(settings))
    open_size(output);
  gst_caps_append_structure(caps, output);
}

/* Makes a side that downstream has fixed into the input's that gives it, and any other open. */
static gboolean invert_side(GstStructure *structure, const char *field, const CifSettings *settings,
                            double cropped) {
  int side = 0;
  if (!gst_structure_get_int(structure, field, &side)) {
    open_side(structure, field);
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
  if (resizes(settings) && !takes_size_from_downstream(settings)) {
    g_autoptr(GstStructure) preferred = gst_structure_copy(input);
    gboolean has_width = invert_side(preferred, "width", settings,
                                     (double)settings->crop_left + settings->crop_right);
    gboolean has_height = invert_side(preferred, "height", settings,
                                      (double)settings->crop_top + settings->crop_bottom);
    if (has_width || has_height)
      gst_caps_append_structure(caps, g_steal_pointer(&preferred));
  }
  if (resizes(settings))
    open_size(input);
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

GstCaps *cif_caps_downstream(const CifSettings *settings, gboolean may_turn, const GstCaps *input) {
  return map_caps(append_outputs, settings, may_turn, input);
}

GstCaps *cif_caps_upstream(const CifSettings *settings, gboolean may_turn, const GstCaps *output) {
  return map_caps(append_inputs, settings, may_turn, output);
}

static void set_shape(GstStructure *structure, CifShape shape) {
  set_size(structure, shape.width, shape.height);
  gst_structure_set(structure, PAR, GST_TYPE_FRACTION, shape.par_n, shape.par_d, NULL);
}

static int nearest_side(const GstStructure *allowed, const char *field, int wanted) {
  g_autoptr(GstStructure) fixed = gst_structure_copy(allowed);
  gst_structure_fixate_field_nearest_int(fixed, field, wanted);
  gst_structure_get_int(fixed, field, &wanted);
  return wanted;
}

/* The shape within what downstream allows that best shows the picture. */
static CifShape fit_shape(GstStructure *allowed, CifShape picture) {
  CifShape shape = picture;
  gst_structure_fixate_field_nearest_fraction(allowed, PAR, picture.par_n, picture.par_d);
  gst_structure_get_fraction(allowed, PAR, &shape.par_n, &shape.par_d);
  shape.height = nearest_side(allowed, "height", picture.height);
  int width = cif_shape_width_for(picture, shape);
  gboolean is_given = gst_structure_get_int(allowed, "width", &shape.width);
  shape.width = nearest_side(allowed, "width", width);
  if (is_given || shape.width != width)
    shape.height = nearest_side(allowed, "height", cif_shape_height_for(picture, shape));
  return shape;
}

/* Missing and incomplete colour fields mean other things at other sizes. */
static void keep_colour(GstCaps *output, GstCaps *input) {
  CifVideo from, to;
  if (!cif_video_from_caps(&from, input, "input", NULL) ||
      !cif_video_from_caps(&to, output, "output", NULL) || !GST_VIDEO_INFO_IS_YUV(&from.info))
    return;
  CifFormat before = cif_format_from_video(&from.info), after = cif_format_from_video(&to.info);
  if (before.cosited_x == after.cosited_x &&
      gst_video_colorimetry_is_equal(&from.info.colorimetry, &to.info.colorimetry))
    return;
  GstStructure *structure = gst_caps_get_structure(output, 0);
  g_autofree char *colorimetry = gst_video_colorimetry_to_string(&from.info.colorimetry);
  gst_structure_set(structure, "colorimetry", G_TYPE_STRING, colorimetry, NULL);
  if (!gst_structure_has_field(structure, "chroma-site"))
    gst_structure_set(structure, "chroma-site", G_TYPE_STRING, before.cosited_x ? "mpeg2" : "jpeg",
                      NULL);
}

static GstCaps *possible_outputs(GstCaps *input, const CifSettings *settings, CifShape shape) {
  GstCaps *caps = gst_caps_copy(input);
  GstStructure *structure = gst_caps_get_structure(caps, 0);
  set_shape(structure, shape);
  if (takes_size_from_downstream(settings))
    open_size(structure);
  if (scales(settings))
    gst_structure_set(structure, PAR, GST_TYPE_FRACTION_RANGE, 1, G_MAXINT, G_MAXINT, 1, NULL);
  return caps;
}

/* The input's caps with a new shape and the memory of `chosen`, and no field that is not needed. */
static GstCaps *output_like_input(GstCaps *input, GstCaps *chosen, CifShape shape) {
  GstCaps *output = gst_caps_copy(input);
  GstStructure *structure = gst_caps_get_structure(output, 0);
  gboolean states_par = gst_structure_has_field(structure, PAR);
  gst_caps_set_features(output, 0, gst_caps_features_copy(gst_caps_get_features(chosen, 0)));
  set_shape(structure, shape);
  if (!states_par && shape.par_n == shape.par_d)
    gst_structure_remove_field(structure, PAR);
  keep_colour(output, input);
  return output;
}

/* Where downstream insists on fields that `bare` lacks, they get the values that it implies. */
static GstCaps *fixate_missing_fields(GstCaps *caps, const GstCaps *bare) {
  GstStructure *structure = gst_caps_get_structure(caps, 0);
  GstVideoInfo info;
  g_autoptr(GstCaps) implied =
      gst_video_info_from_caps(&info, bare) ? gst_video_info_to_caps(&info) : gst_caps_copy(bare);
  const GstStructure *values = gst_caps_get_structure(implied, 0);
  for (int i = 0; i < gst_structure_n_fields(values); i++) {
    const char *field = gst_structure_nth_field_name(values, i);
    const GValue *value = gst_structure_get_value(values, field),
                 *allowed = gst_structure_get_value(structure, field);
    if (allowed && gst_value_can_intersect(allowed, value) &&
        gst_value_intersect(NULL, allowed, value))
      gst_structure_set_value(structure, field, value);
  }
  return gst_caps_fixate(caps);
}

GstCaps *cif_caps_negotiate(GstPad *srcpad, GstCaps *input, const CifSettings *settings,
                            const CifGeometry *geometry, gboolean with_cuda, GError **error) {
  CifShape shape = geometry->output;
  g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(srcpad, NULL);
  g_autoptr(GstCaps) possible =
      cif_caps_in_any_memory(possible_outputs(input, settings, shape), with_cuda, FALSE);
  g_autoptr(GstCaps) chosen = cif_caps_choose(possible, peer);
  if (!chosen) {
    g_set_error(error, CIF_ERROR, CIF_ERROR_INPUT,
                "Downstream does not take the %dx%d %s frames that these settings make%s",
                shape.width, shape.height, geometry->output_format.name,
                scales(settings) ? "" : "; op=scale would fit their size to its caps");
    return NULL;
  }
  if (scales(settings))
    shape = fit_shape(gst_caps_get_structure(chosen, 0), shape);
  g_autoptr(GstCaps) output = output_like_input(input, chosen, shape);
  if (gst_pad_peer_query_accept_caps(srcpad, output))
    return g_steal_pointer(&output);

  GstCaps *completed = cif_caps_choose(output, peer);
  if (completed)
    return fixate_missing_fields(completed, output);
  g_autofree char *text = gst_caps_to_string(output);
  g_set_error(error, CIF_ERROR, CIF_ERROR_INPUT, "Downstream does not take %s", text);
  return NULL;
}
