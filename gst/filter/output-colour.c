#include "gst/filter/output-colour.h"

#include "core/format/colour.h"
#include "gst/common/caps.h"

/* The output's format and height, with the colour that these texts, or NULL, would give it. */
static GstVideoInfo described(const GstStructure *output, const char *colorimetry,
                              const char *site) {
  GstVideoFormat format = gst_video_format_from_string(gst_structure_get_string(output, "format"));
  GstVideoInfo info = {.finfo = gst_video_format_get_info(format)};
  gst_structure_get_int(output, "height", &info.height);
  info.colorimetry = cif_colorimetry_read(colorimetry, format, info.height);
  info.chroma_site = site ? gst_video_chroma_site_from_string(site) : GST_VIDEO_CHROMA_SITE_UNKNOWN;
  return info;
}

/* The colorimetry where downstream names none. `usual` is the output with GStreamer's defaults. */
static GstVideoColorimetry unasked_colorimetry(const CifVideo *input, const GstVideoInfo *usual) {
  CifFormat to = cif_format_from_video(usual);
  GstVideoColorimetry given = input->info.colorimetry, result = given;
  if (to.family != input->format.family) {
    result = usual->colorimetry;
    if (given.transfer != GST_VIDEO_TRANSFER_UNKNOWN)
      result.transfer = given.transfer;
    if (given.primaries != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
      result.primaries = given.primaries;
  }
  if (cif_transfer_is_hdr(given.transfer) && input->format.depth > 8 && to.depth == 8) {
    result.transfer = GST_VIDEO_TRANSFER_BT709;
    result.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
    if (to.family == CIF_FAMILY_YUV)
      result.matrix = GST_VIDEO_COLOR_MATRIX_BT709;
  }
  return result;
}

/* Each difference outweighs all those after it. */
static guint colorimetry_distance(const CifVideo *input, const GstVideoInfo *candidate,
                                  GstVideoColorimetry wanted) {
  CifFormat to = cif_format_from_video(candidate);
  GstVideoColorimetry got = candidate->colorimetry;
  const bool differences[] = {
      !cif_check_conversion(&input->format, &to, NULL),
      cif_transfer_is_hdr(got.transfer) != cif_transfer_is_hdr(wanted.transfer),
      cif_distinct_primaries(got.primaries) != cif_distinct_primaries(wanted.primaries),
      got.range != wanted.range,
      got.matrix != wanted.matrix,
      got.transfer != wanted.transfer,
      got.primaries != wanted.primaries,
  };
  guint distance = 0;
  for (guint i = 0; i < G_N_ELEMENTS(differences); i++)
    distance = 2 * distance + differences[i];
  return distance;
}

/* NULL if downstream names none. */
static const char *nearest_colorimetry(const GstStructure *output, const CifVideo *input,
                                       const GValue *allowed, GstVideoColorimetry wanted) {
  const char *nearest = NULL, *text;
  guint least = G_MAXUINT;
  for (guint i = 0; (text = cif_caps_nth_string(allowed, i)); i++) {
    GstVideoInfo candidate = described(output, text, NULL);
    guint distance = colorimetry_distance(input, &candidate, wanted);
    if (distance < least) {
      nearest = text;
      least = distance;
    }
  }
  return nearest;
}

static gboolean has_sites_of(const GstStructure *output, const char *site, const CifFormat *model) {
  GstVideoInfo info = described(output, NULL, site);
  CifFormat format = cif_format_from_video(&info);
  return format.cosited_x == model->cosited_x &&
         (format.sub_y == 1 || format.cosited_y == model->cosited_y);
}

/* Whether it had to change the field. */
static gboolean set_chroma_site(GstStructure *output, const CifVideo *input, const GValue *allowed,
                                gboolean is_new_format) {
  const char *given = gst_structure_get_string(output, "chroma-site"), *site = given, *text;
  GstVideoInfo usual = described(output, NULL, NULL);
  CifFormat to = cif_format_from_video(&usual);
  const CifFormat *model = input->format.sub_x > 1 ? &input->format : &to;
  if (to.sub_x == 1)
    site = is_new_format ? NULL : given;
  else if (given ? !has_sites_of(output, given, model)
                 : is_new_format || !has_sites_of(output, NULL, model))
    site = model->cosited_x ? "mpeg2" : "jpeg";

  /* Downstream's first, unless it allows one that leaves the chroma where it is. */
  for (guint i = 0; (text = cif_caps_nth_string(allowed, i)); i++)
    if (i == 0 || (!has_sites_of(output, site, model) && has_sites_of(output, text, model)))
      site = text;
  if (g_strcmp0(site, given) == 0)
    return FALSE;
  if (site)
    gst_structure_set(output, "chroma-site", G_TYPE_STRING, site, NULL);
  else
    gst_structure_remove_field(output, "chroma-site");
  return TRUE;
}

/* Frames that keep their format keep their fields too, where those still mean the same. */
static void set_colorimetry(GstStructure *output, const CifVideo *input, const GValue *allowed,
                            gboolean must_state) {
  GstVideoInfo usual = described(output, NULL, NULL);
  GstVideoInfo implied = described(output, gst_structure_get_string(output, "colorimetry"), NULL);
  GstVideoColorimetry wanted = unasked_colorimetry(input, &usual);
  g_autofree char *text = g_strdup(nearest_colorimetry(output, input, allowed, wanted));
  if (!text && (must_state || !gst_video_colorimetry_is_equal(&implied.colorimetry, &wanted)))
    text = gst_video_colorimetry_to_string(&wanted);
  if (text)
    gst_structure_set(output, "colorimetry", G_TYPE_STRING, text, NULL);
}

gboolean cif_output_colour(GstStructure *output, const CifVideo *input, const GstStructure *allowed,
                           GError **error) {
  gboolean is_new_format =
      !g_str_equal(gst_structure_get_string(output, "format"), input->format.name);
  /* GStreamer 1.22 heeds a chroma site only beside a colorimetry. */
  gboolean is_new_site = set_chroma_site(
      output, input, gst_structure_get_value(allowed, "chroma-site"), is_new_format);
  set_colorimetry(output, input, gst_structure_get_value(allowed, "colorimetry"),
                  is_new_format || is_new_site);

  GstVideoInfo info = described(output, gst_structure_get_string(output, "colorimetry"), NULL);
  CifFormat to = cif_format_from_video(&info);
  if (cif_transfer_is_hdr(input->format.colour.transfer) &&
      !cif_transfer_is_hdr(to.colour.transfer))
    gst_structure_remove_fields(output, CIF_HDR_FIELDS, NULL);
  return cif_check_conversion(&input->format, &to, error);
}
