#include "core/format/colour.h"

#include "core/error.h"

#include <math.h>

bool cif_transfer_is_hdr(GstVideoTransferFunction transfer) {
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084 || transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

GstVideoColorPrimaries cif_distinct_primaries(GstVideoColorPrimaries primaries) {
  switch (primaries) {
  case GST_VIDEO_COLOR_PRIMARIES_BT2020:
  case GST_VIDEO_COLOR_PRIMARIES_ADOBERGB:
  case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
  case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
    return primaries;
  default:
    return GST_VIDEO_COLOR_PRIMARIES_BT709;
  }
}

/* The gamma curves of displays count as one. */
static GstVideoTransferFunction distinct_transfer(GstVideoTransferFunction transfer) {
  return cif_transfer_is_hdr(transfer) || transfer == GST_VIDEO_TRANSFER_GAMMA10
             ? transfer
             : GST_VIDEO_TRANSFER_BT709;
}

bool cif_colour_needs_light(const CifFormat *from, const CifFormat *to) {
  bool has_hues = from->family != CIF_FAMILY_GREY && to->family != CIF_FAMILY_GREY;
  return distinct_transfer(from->colour.transfer) != distinct_transfer(to->colour.transfer) ||
         (has_hues && cif_distinct_primaries(from->colour.primaries) !=
                          cif_distinct_primaries(to->colour.primaries));
}

bool cif_colour_is_alike(const CifFormat *from, const CifFormat *to) {
  CifColour a = from->colour, b = to->colour;
  return from->family == to->family && from->depth == to->depth && a.full_range == b.full_range &&
         a.kr == b.kr && a.kb == b.kb && !cif_colour_needs_light(from, to);
}

bool cif_format_converts(const CifFormat *from, const CifFormat *to) {
  return !cif_format_stores_alike(from, to) || !cif_format_sites_alike(from, to) ||
         !cif_colour_is_alike(from, to);
}

bool cif_format_uses_levels(const CifFormat *from, const CifFormat *to) {
  return from->is_mosaic || (from->family == CIF_FAMILY_GREY &&
                             (to->family != CIF_FAMILY_GREY || to->depth != from->depth));
}

int cif_format_white(const CifFormat *format, guint white_level) {
  guint max = (1U << format->depth) - 1;
  return (int)(white_level == 0 || white_level > max ? max : white_level);
}

static const char *transfer_name(GstVideoTransferFunction transfer) {
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084      ? "PQ"
         : transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? "HLG"
                                                       : "SDR";
}

gboolean cif_check_conversion(const CifFormat *from, const CifFormat *to, GError **error) {
  GstVideoTransferFunction given = from->colour.transfer, wanted = to->colour.transfer;
  if (!cif_transfer_is_hdr(wanted) || !cif_colour_needs_light(from, to))
    return TRUE;
  if (given == wanted)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "Downstream wants %s video with other primaries; HDR converts only to SDR",
                    transfer_name(wanted));
  return cif_fail(error, CIF_ERROR_INPUT,
                  "Downstream wants %s (HDR) video, which cannot be made from %s input",
                  transfer_name(wanted), transfer_name(given));
}

CifColourMap cif_colour_map_then(CifColourMap first, CifColourMap second) {
  CifColourMap both = {0};
  for (int row = 0; row < 3; row++) {
    both.offsets[row] = second.offsets[row];
    for (int k = 0; k < 3; k++) {
      both.offsets[row] += second.weights[row][k] * first.offsets[k];
      for (int column = 0; column < 3; column++)
        both.weights[row][column] += second.weights[row][k] * first.weights[k][column];
    }
  }
  return both;
}

static double cofactor(const CifColourMap *map, int row, int column) {
  const double *a = map->weights[(row + 1) % 3], *b = map->weights[(row + 2) % 3];
  return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

CifColourMap cif_colour_map_invert(CifColourMap map) {
  CifColourMap inverse = {0};
  double determinant = 0;
  for (int column = 0; column < 3; column++)
    determinant += map.weights[0][column] * cofactor(&map, 0, column);
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++) {
      inverse.weights[row][column] = cofactor(&map, column, row) / determinant;
      inverse.offsets[row] -= inverse.weights[row][column] * map.offsets[column];
    }
  return inverse;
}

CifColourMap cif_colour_to_samples(const CifFormat *format) {
  CifColourMap map = {0};
  int unit = 1 << (format->depth - 8), max = (1 << format->depth) - 1;
  bool full = format->colour.full_range;
  for (int i = 0; i < 3; i++) {
    bool is_chroma = format->family == CIF_FAMILY_YUV && i > 0;
    map.weights[i][i] = full ? max : (is_chroma ? 224 : 219) * unit;
    map.offsets[i] = (is_chroma ? 128 : full ? 0 : 16) * unit;
  }
  return map;
}

CifColourMap cif_colour_from_rgb(const CifFormat *format) {
  double kr = format->colour.kr, kb = format->colour.kb, kg = 1 - kr - kb;
  double u = 0.5 / (1 - kb), v = 0.5 / (1 - kr);
  if (format->family == CIF_FAMILY_RGB)
    return (CifColourMap){.weights = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  return (CifColourMap){
      .weights = {{kr, kg, kb}, {-kr * u, -kg * u, 0.5}, {0.5, -kg * v, -kb * v}}};
}

static double fill_sample(const CifFormat *format, int component, int max, guint32 argb,
                          guint white_level) {
  double rgba[] = {argb >> 16 & 255, argb >> 8 & 255, argb & 255, argb >> 24};
  if (component == CIF_COMPONENT_ALPHA)
    return rgba[component] * max / 255;

  CifColour colour = format->colour;
  double red = rgba[0] / 255, green = rgba[1] / 255, blue = rgba[2] / 255;
  double luma = colour.kr * red + (1 - colour.kr - colour.kb) * green + colour.kb * blue;
  if (format->family == CIF_FAMILY_GREY)
    return luma * cif_format_white(format, white_level);
  double own[] = {luma, (blue - luma) / (2 - 2 * colour.kb), (red - luma) / (2 - 2 * colour.kr)};
  double value = format->family == CIF_FAMILY_RGB ? rgba[component] / 255 : own[component];
  CifColourMap samples = cif_colour_to_samples(format);
  return samples.offsets[component] + value * samples.weights[component][component];
}

void cif_format_fill(const CifFormat *format, const CifPlane *plane, guint32 argb,
                     guint white_level, int samples[CIF_MAX_CHANNELS]) {
  for (int channel = 0; channel < plane->layout.channels; channel++) {
    int max = (1 << cif_channel_depth(plane->layout, channel)) - 1;
    double sample = fill_sample(format, plane->component[channel], max, argb, white_level);
    samples[channel] = cif_clamp((int)lround(sample), 0, max);
  }
}

static int component_pivot(const CifFormat *format, int component, guint white_level) {
  if (component == CIF_COMPONENT_ALPHA)
    return 0;
  if (format->family == CIF_FAMILY_GREY)
    return cif_format_white(format, white_level);
  bool is_chroma = format->family == CIF_FAMILY_YUV && component > 0;
  if (!is_chroma && format->colour.full_range)
    return cif_format_white(format, 0);
  return (is_chroma ? 256 : 16 + 235) << (format->depth - 8);
}

void cif_format_pivots(const CifFormat *format, const CifPlane *plane, guint white_level,
                       int pivots[CIF_MAX_CHANNELS]) {
  for (int channel = 0; channel < plane->layout.channels; channel++)
    pivots[channel] = component_pivot(format, plane->component[channel], white_level);
}
