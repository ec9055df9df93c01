#include "gst/filter/output-caps.h"

#include "core/error.h"
#include "gst/common/caps.h"
#include "gst/filter/fork.h"
#include "gst/filter/output-colour.h"
#include "gst/filter/output-format.h"
#include "gst/filter/refusal.h"

static void set_shape(GstStructure *structure, CifShape shape) {
  cif_caps_set_size(structure, shape.width, shape.height);
  gst_structure_set(structure, CIF_PAR, GST_TYPE_FRACTION, shape.par_n, shape.par_d, NULL);
}

static int nearest_int(const GstStructure *allowed, const char *field, int wanted) {
  g_autoptr(GstStructure) fixed = gst_structure_copy(allowed);
  gst_structure_fixate_field_nearest_int(fixed, field, wanted);
  gst_structure_get_int(fixed, field, &wanted);
  return wanted;
}

/* Where a range ends within a chroma sample, the side stops short of its end. */
static int nearest_side(const GstStructure *allowed, const char *field, int wanted, int unit) {
  int side = nearest_int(allowed, field, wanted);
  if (side == wanted || side % unit == 0 || side == G_MAXINT)
    return side;
  int whole = side < wanted ? side - 1 : side + 1;
  return nearest_int(allowed, field, whole) == whole ? whole : side;
}

static CifShape with_nearest_aspect(const GstStructure *allowed, CifShape shape) {
  g_autoptr(GstStructure) fixed = gst_structure_copy(allowed);
  gst_structure_fixate_field_nearest_fraction(fixed, CIF_PAR, shape.par_n, shape.par_d);
  gst_structure_get_fraction(fixed, CIF_PAR, &shape.par_n, &shape.par_d);
  return shape;
}

/* The shape within what downstream allows that best shows the picture. */
static CifShape fit_shape(const GstStructure *allowed, CifShape picture, const CifFormat *format) {
  CifShape shape = with_nearest_aspect(allowed, picture);
  gboolean has_width = gst_structure_get_int(allowed, "width", &shape.width);
  if (has_width && gst_structure_get_int(allowed, "height", &shape.height))
    return cif_shape_fills(picture, shape, format)
               ? shape
               : with_nearest_aspect(allowed, (CifShape){shape.width, shape.height, 1, 1});
  shape.height = nearest_side(allowed, "height", picture.height, format->sub_y);
  int width = cif_shape_width_for(picture, shape, format->sub_x);
  shape.width = nearest_side(allowed, "width", width, format->sub_x);
  if (has_width || shape.width != width)
    shape.height = nearest_side(allowed, "height",
                                cif_shape_height_for(picture, shape, format->sub_y), format->sub_y);
  return shape;
}

/* The input in every format, shape and memory, whatever its colour. */
static GstCaps *possible_outputs(GstPad *srcpad, const CifOffer *offer) {
  g_autoptr(GstCaps) formats = gst_pad_get_pad_template_caps(srcpad);
  GstCaps *caps = gst_caps_truncate(cif_caps_in_any_format(offer->input_caps));
  GstStructure *structure = gst_caps_get_structure(caps, 0);
  gst_structure_set_value(structure, "format",
                          gst_structure_get_value(gst_caps_get_structure(formats, 0), "format"));
  gst_structure_remove_fields(structure, "width", "height", CIF_PAR, NULL);
  return cif_caps_in_any_memory(caps, offer->with_cuda, FALSE);
}

/* What downstream allows of the shapes that `wanted` can become. */
static GstCaps *allowed_shapes(GstCaps *allowed, CifShape wanted, const CifSettings *settings,
                               GError **error) {
  g_autoptr(GstCaps) shapes = gst_caps_copy(allowed);
  GstStructure *structure = gst_caps_get_structure(shapes, 0);
  set_shape(structure, wanted);
  if (cif_settings_take_size_from_downstream(settings))
    cif_caps_open_size(structure);
  if (settings->ops & CIF_OP_SCALE)
    gst_structure_set(structure, CIF_PAR, GST_TYPE_FRACTION_RANGE, 1, G_MAXINT, G_MAXINT, 1, NULL);
  GstCaps *common = cif_caps_choose(shapes, allowed);
  if (!common)
    g_propagate_error(error, cif_refusal_explain(allowed, shapes, settings));
  return common;
}

/* Downstream may insist on the odd side that a factor gives. */
static void prefer_given_side(const GstStructure *allowed, const char *field, int unrounded,
                              int *side) {
  if (gst_structure_has_field(allowed, field) && nearest_int(allowed, field, *side) == unrounded)
    *side = unrounded;
}

/* It depends on the format, since the sides that we choose are whole chroma samples. */
static gboolean choose_shape(CifShape *shape, GstVideoFormat format, GstCaps *allowed,
                             const CifOffer *offer, GError **error) {
  const CifSettings *settings = offer->settings;
  CifFormat output = cif_format_of(format);
  CifGeometry geometry;
  if (!cif_geometry_init(&geometry, settings, &offer->input->format,
                         cif_shape_from_video(&offer->input->info), &output, error))
    return FALSE;
  *shape = geometry.output;
  CifShape unrounded = cif_geometry_scaled_in_pixels(&geometry, settings);
  const GstStructure *fields = gst_caps_get_structure(allowed, 0);
  prefer_given_side(fields, "width", unrounded.width, &shape->width);
  prefer_given_side(fields, "height", unrounded.height, &shape->height);
  g_autoptr(GstCaps) common = allowed_shapes(allowed, *shape, settings, error);
  if (common && settings->ops & CIF_OP_SCALE)
    *shape = fit_shape(gst_caps_get_structure(common, 0), *shape, &output);
  return common != NULL;
}

/* The input's caps with what one of downstream's structures changes, and no needless field. */
static GstCaps *output_within(GstCaps *structure, const CifOffer *offer, GError **error) {
  const GstStructure *allowed = gst_caps_get_structure(structure, 0);
  g_autoptr(GstCaps) caps = gst_caps_copy(offer->input_caps);
  GstStructure *output = gst_caps_get_structure(caps, 0);
  gst_caps_set_features(caps, 0, gst_caps_features_copy(gst_caps_get_features(structure, 0)));

  GstVideoFormat format =
      cif_output_format(&offer->input->format, gst_structure_get_value(allowed, "format"));
  gst_structure_set_name(output, CIF_RAW);
  gst_structure_set(output, "format", G_TYPE_STRING, gst_video_format_to_string(format), NULL);

  CifShape shape;
  if (!choose_shape(&shape, format, structure, offer, error))
    return NULL;
  gboolean states_par = gst_structure_has_field(output, CIF_PAR);
  set_shape(output, shape);
  if (!states_par && shape.par_n == shape.par_d)
    gst_structure_remove_field(output, CIF_PAR);

  return cif_output_colour(output, offer->input, allowed, error) ? g_steal_pointer(&caps) : NULL;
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

static GstCaps *accepted_output(GstPad *srcpad, GstCaps *structure, const CifOffer *offer,
                                GError **error) {
  g_autoptr(GstCaps) output = output_within(structure, offer, error);
  if (!output || gst_pad_peer_query_accept_caps(srcpad, output))
    return g_steal_pointer(&output);
  GstCaps *completed = cif_caps_choose(output, structure);
  if (completed)
    completed = fixate_missing_fields(completed, output);
  if (completed && gst_pad_peer_query_accept_caps(srcpad, completed))
    return completed;
  gst_clear_caps(&completed);
  g_autofree char *text = gst_caps_to_string(output);
  g_set_error(error, CIF_ERROR, CIF_ERROR_INPUT, "Downstream does not take %s", text);
  return NULL;
}

/* The outputs that lose nothing of the input's colours. */
static GstCaps *unconverted(const GstCaps *possible, const CifOffer *offer) {
  const GValue *formats = gst_structure_get_value(gst_caps_get_structure(possible, 0), "format");
  GstCaps *caps = gst_caps_copy(possible);
  gst_caps_set_simple(caps, "format", G_TYPE_STRING,
                      gst_video_format_to_string(cif_output_format(&offer->input->format, formats)),
                      NULL);
  const GValue *colorimetry =
      gst_structure_get_value(gst_caps_get_structure(offer->input_caps, 0), "colorimetry");
  if (colorimetry && !offer->input->format.is_mosaic)
    gst_caps_set_value(caps, "colorimetry", colorimetry);
  return caps;
}

/* What the peer takes of the possible outputs, in its order. Where it takes any memory, ours stays,
 * which has system memory first. */
static GstCaps *common_outputs(GstPad *srcpad, GstCaps *peer, GstCaps *possible,
                               const CifOffer *offer) {
  GstCaps *common = gst_caps_intersect_full(peer, possible, GST_CAPS_INTERSECT_FIRST);
  if (!cif_leads_to_fork(srcpad))
    return common;
  /* A tee puts one branch's wishes first. Converting for it would cost the others colour. */
  g_autoptr(GstCaps) kept = unconverted(possible, offer);
  return cif_can_reach_fork(srcpad, kept)
             ? gst_caps_merge(gst_caps_intersect_full(common, kept, GST_CAPS_INTERSECT_FIRST),
                              common)
             : common;
}

GstCaps *cif_output_caps(GstPad *srcpad, const CifOffer *offer, GError **error) {
  g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(srcpad, NULL);
  g_autoptr(GstCaps) possible = possible_outputs(srcpad, offer);
  g_autoptr(GstCaps) common = common_outputs(srcpad, peer, possible, offer);
  if (gst_caps_features_contains(gst_caps_get_features(offer->input_caps, 0), CIF_OVERLAY)) {
    g_autoptr(GstCaps) overlaid = cif_caps_with_overlay(possible);
    common = gst_caps_merge(common_outputs(srcpad, peer, overlaid, offer), common);
  }
  g_autoptr(GError) first_cause = NULL;
  for (guint i = 0; i < gst_caps_get_size(common); i++) {
    g_autoptr(GstCaps) structure = gst_caps_copy_nth(common, i);
    GstCaps *output = accepted_output(srcpad, structure, offer, i == 0 ? &first_cause : NULL);
    if (output)
      return output;
  }
  g_propagate_error(error, first_cause ? g_steal_pointer(&first_cause)
                                       : cif_refusal_explain(peer, possible, offer->settings));
  return NULL;
}
