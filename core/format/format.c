#include "core/format/format.h"

/* Heights up to this are standard definition, whose chroma is centred unless the caps say so. */
enum { SD_LINES = 576 };

static const CifColour PLAIN_COLOUR = {
    true, 0.299, 0.114, GST_VIDEO_TRANSFER_UNKNOWN, GST_VIDEO_COLOR_PRIMARIES_UNKNOWN, 0};

/* Where samples share bytes, GStreamer's table does not say how. */
static const struct {
  GstVideoFormat format;
  CifPlane plane;
} BIT_PACKED[] = {
    {GST_VIDEO_FORMAT_v210, {{4, 1, 10, 0, false, 0xa, CIF_PACKING_THREES}, 2, 1, {1, 0, 2, 0}}},
    {GST_VIDEO_FORMAT_RGB10A2_LE,
     {{4, 1, 10, 0, false, 0, CIF_PACKING_10_10_10_2}, 1, 1, {0, 1, 2, 3}}},
    {GST_VIDEO_FORMAT_BGR10A2_LE,
     {{4, 1, 10, 0, false, 0, CIF_PACKING_10_10_10_2}, 1, 1, {2, 1, 0, 3}}},
};

static CifLayout plain_layout(int channels, int depth) {
  return (CifLayout){.channels = channels, .bytes = depth > 8 ? 2 : 1, .depth = depth};
}

static void add_component(CifFormat *format, const GstVideoFormatInfo *info, int component) {
  CifPlane *plane = &format->planes[info->plane[component]];
  CifLayout layout = plain_layout(0, format->depth);
  if (plane->layout.channels == 0)
    for (int channel = 0; channel < CIF_MAX_CHANNELS; channel++)
      plane->component[channel] = format->family == CIF_FAMILY_RGB ? CIF_COMPONENT_ALPHA : 0;
  layout.channels = info->pixel_stride[component] / layout.bytes;
  layout.shift = (int)info->shift[0];
  layout.big_endian = layout.bytes == 2 && !GST_VIDEO_FORMAT_INFO_IS_LE(info);
  if (info->n_planes == 1 && format->sub_x > 1)
    layout.paired = 5 << info->poffset[0];
  plane->layout = layout;
  plane->sub_x = 1 << info->w_sub[component];
  plane->sub_y = 1 << info->h_sub[component];
  /* Rounds up, because GStreamer's table puts P010's V one byte after U instead of two. */
  plane->component[cif_divide_up((int)info->poffset[component], layout.bytes)] = component;
}

static void add_planes(CifFormat *format, const GstVideoFormatInfo *info) {
  for (gsize i = 0; i < G_N_ELEMENTS(BIT_PACKED); i++)
    if (info->format == BIT_PACKED[i].format) {
      format->planes[0] = BIT_PACKED[i].plane;
      return;
    }
  for (guint component = 0; component < info->n_components; component++)
    add_component(format, info, (int)component);
}

static CifColour colour_of(CifFamily family, GstVideoColorimetry colorimetry) {
  CifColour colour = PLAIN_COLOUR;
  colour.transfer = colorimetry.transfer;
  colour.primaries = colorimetry.primaries;
  if (family == CIF_FAMILY_RGB)
    colour.full_range = colorimetry.range != GST_VIDEO_COLOR_RANGE_16_235;
  if (family == CIF_FAMILY_YUV) {
    colour.full_range = colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
    gst_video_color_matrix_get_Kr_Kb(colorimetry.matrix, &colour.kr, &colour.kb);
  }
  return colour;
}

CifFormat cif_format_from_video(const GstVideoInfo *video) {
  const GstVideoFormatInfo *info = video->finfo;
  GstVideoChromaSite site = video->chroma_site;
  if (site == GST_VIDEO_CHROMA_SITE_UNKNOWN && video->height > SD_LINES)
    site = GST_VIDEO_CHROMA_SITE_H_COSITED;
  CifFormat format = {
      .name = info->name,
      .family = GST_VIDEO_INFO_IS_YUV(video)   ? CIF_FAMILY_YUV
                : GST_VIDEO_INFO_IS_RGB(video) ? CIF_FAMILY_RGB
                                               : CIF_FAMILY_GREY,
      .depth = (int)info->depth[0],
      .has_alpha = info->n_components == 4,
      .n_planes = (int)info->n_planes,
      .sub_x = 1 << info->w_sub[1],
      .sub_y = 1 << info->h_sub[1],
      .cosited_x = site & GST_VIDEO_CHROMA_SITE_H_COSITED,
      .cosited_y = site & GST_VIDEO_CHROMA_SITE_V_COSITED,
  };
  format.colour = colour_of(format.family, video->colorimetry);
  add_planes(&format, info);
  format.has_padding =
      !format.has_alpha && cif_format_find(&format, CIF_COMPONENT_ALPHA).plane >= 0;
  return format;
}

gboolean cif_format_from_bayer(CifFormat *format, const char *name) {
  if (!g_regex_match_simple("^(rggb|grbg|gbrg|bggr)(1[0246][lb]e)?$", name, G_REGEX_DOLLAR_ENDONLY,
                            0))
    return FALSE;
  int red = (int)(strchr(name, 'r') - name), depth = name[4] ? 10 + name[5] - '0' : 8;
  *format = (CifFormat){
      .name = g_intern_string(name),
      .family = CIF_FAMILY_RGB,
      .depth = depth,
      .n_planes = 1,
      .planes = {{plain_layout(1, depth), 1, 1, {0}}},
      .sub_x = 1,
      .sub_y = 1,
      .colour = PLAIN_COLOUR,
      .is_mosaic = true,
      .red_x = red % 2,
      .red_y = red / 2,
  };
  format->planes->layout.big_endian = g_str_has_suffix(name, "be");
  return TRUE;
}

bool cif_format_is_plain(const CifFormat *format) {
  return !format->is_mosaic && cif_layout_is_plain(format->planes->layout);
}

CifFormat cif_format_plain(const CifFormat *format) {
  CifFormat plain = *format;
  if (cif_format_is_plain(format))
    return plain;
  plain.is_mosaic = false;
  plain.n_planes = format->sub_x > 1 ? 2 : cif_format_n_components(format);
  for (int i = 0; i < plain.n_planes; i++)
    plain.planes[i] = (CifPlane){plain_layout(1, format->depth), 1, 1, {i}};
  if (format->sub_x > 1)
    plain.planes[1] = (CifPlane){plain_layout(2, format->depth), format->sub_x, 1, {1, 2}};
  return plain;
}

static bool planes_alike(const CifPlane *a, const CifPlane *b) {
  CifLayout x = a->layout, y = b->layout;
  return x.channels == y.channels && x.depth == y.depth && x.shift == y.shift &&
         x.big_endian == y.big_endian && x.packing == y.packing &&
         memcmp(a->component, b->component, x.channels * sizeof *a->component) == 0;
}

bool cif_format_stores_alike(const CifFormat *a, const CifFormat *b) {
  bool alike = a->family == b->family && a->n_planes == b->n_planes &&
               a->has_alpha == b->has_alpha && a->is_mosaic == b->is_mosaic;
  for (int i = 0; alike && i < a->n_planes; i++)
    alike = planes_alike(&a->planes[i], &b->planes[i]);
  return alike;
}

bool cif_format_sites_alike(const CifFormat *a, const CifFormat *b) {
  return a->sub_x == b->sub_x && a->sub_y == b->sub_y &&
         (a->sub_x == 1 || a->cosited_x == b->cosited_x) &&
         (a->sub_y == 1 || a->cosited_y == b->cosited_y);
}

int cif_format_n_components(const CifFormat *format) {
  return format->family == CIF_FAMILY_GREY ? 1 : 3 + format->has_alpha;
}

double cif_format_bytes_per_pixel(const CifFormat *format) {
  enum { WIDTH = 6 }; /* whole groups in every packing */
  double bytes = 0;
  for (const CifPlane *plane = format->planes; plane < format->planes + format->n_planes; plane++)
    bytes += (double)cif_row_bytes(plane->layout, WIDTH / plane->sub_x) / plane->sub_y;
  return bytes / WIDTH;
}

CifPlace cif_format_find(const CifFormat *format, int component) {
  for (int plane = 0; plane < format->n_planes; plane++)
    for (int channel = 0; channel < format->planes[plane].layout.channels; channel++)
      if (format->planes[plane].component[channel] == component)
        return (CifPlace){plane, channel};
  return (CifPlace){-1, -1};
}

bool cif_plane_is_chroma(const CifFormat *format, const CifPlane *plane) {
  return format->family == CIF_FAMILY_YUV && plane->layout.channels <= 2 &&
         (plane->component[0] == 1 || plane->component[0] == 2);
}

int cif_plane_width(const CifPlane *plane, int frame_width) {
  return cif_divide_up(frame_width, plane->sub_x);
}

int cif_plane_height(const CifPlane *plane, int frame_height) {
  return cif_divide_up(frame_height, plane->sub_y);
}
