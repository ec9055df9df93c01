#include "core/format/format.h"

#include <math.h>

/* Heights up to this are standard definition, whose chroma is centred unless the caps say so. */
enum { SD_LINES = 576 };

static int sample_bytes(const GstVideoFormatInfo *info) {
  return info->depth[0] > 8 ? 2 : 1;
}

/* Rounds up, because GStreamer's table puts P010's V one byte after U instead of two. */
static int channel_of(const GstVideoFormatInfo *info, int component) {
  return cif_divide_up((int)info->poffset[component], sample_bytes(info));
}

static void add_component(CifFormat *format, int component) {
  const GstVideoFormatInfo *info = format->info;
  CifPlane *plane = &format->planes[info->plane[component]];
  int bytes = sample_bytes(info);
  if (plane->layout.channels == 0)
    for (int channel = 0; channel < CIF_MAX_CHANNELS; channel++)
      plane->component[channel] = GST_VIDEO_FORMAT_INFO_IS_RGB(info) ? CIF_COMPONENT_ALPHA : 0;
  plane->layout = (CifLayout){
      .channels = info->pixel_stride[component] / bytes,
      .bytes = bytes,
      .depth = (int)info->depth[0],
      .shift = (int)info->shift[0],
      .big_endian = bytes == 2 && !GST_VIDEO_FORMAT_INFO_IS_LE(info),
  };
  plane->sub_x = 1 << info->w_sub[component];
  plane->sub_y = 1 << info->h_sub[component];
  plane->component[channel_of(info, component)] = component;
  format->sub_x = MAX(format->sub_x, plane->sub_x);
  format->sub_y = MAX(format->sub_y, plane->sub_y);
}

CifFormat cif_format_from_video(const GstVideoInfo *video) {
  GstVideoChromaSite site = video->chroma_site;
  if (site == GST_VIDEO_CHROMA_SITE_UNKNOWN && video->height > SD_LINES)
    site = GST_VIDEO_CHROMA_SITE_H_COSITED;
  CifFormat format = {
      .info = video->finfo,
      .n_planes = (int)video->finfo->n_planes,
      .cosited_x = site & GST_VIDEO_CHROMA_SITE_H_COSITED,
      .cosited_y = site & GST_VIDEO_CHROMA_SITE_V_COSITED,
      .full_range = video->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255,
  };
  for (guint component = 0; component < video->finfo->n_components; component++)
    add_component(&format, (int)component);
  if (!GST_VIDEO_INFO_IS_YUV(video) ||
      !gst_video_color_matrix_get_Kr_Kb(video->colorimetry.matrix, &format.kr, &format.kb))
    gst_video_color_matrix_get_Kr_Kb(GST_VIDEO_COLOR_MATRIX_BT601, &format.kr, &format.kb);
  return format;
}

bool cif_format_is_packed_422(const CifFormat *format) {
  return format->n_planes == 1 && format->sub_x > 1;
}

int cif_plane_width(const CifPlane *plane, int frame_width) {
  return cif_divide_up(frame_width, plane->sub_x);
}

int cif_plane_height(const CifPlane *plane, int frame_height) {
  return cif_divide_up(frame_height, plane->sub_y);
}

static int grey_white(CifLayout layout, guint white_level) {
  guint max = (guint)cif_sample_max(layout);
  return (int)(white_level == 0 || white_level > max ? max : white_level);
}

static double component_value(const CifFormat *format, CifLayout layout, int component,
                              guint32 argb, guint white_level) {
  double rgba[] = {argb >> 16 & 255, argb >> 8 & 255, argb & 255, argb >> 24};
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(format->info))
    return rgba[component];

  double red = rgba[0] / 255, green = rgba[1] / 255, blue = rgba[2] / 255;
  double luma = format->kr * red + (1 - format->kr - format->kb) * green + format->kb * blue;
  if (GST_VIDEO_FORMAT_INFO_IS_GRAY(format->info))
    return luma * grey_white(layout, white_level);

  int unit = 1 << (layout.depth - 8), max = cif_sample_max(layout);
  if (component == 0)
    return format->full_range ? luma * max : (16 + 219 * luma) * unit;
  double chroma =
      component == 1 ? (blue - luma) / (2 - 2 * format->kb) : (red - luma) / (2 - 2 * format->kr);
  return 128 * unit + chroma * (format->full_range ? max : 224 * unit);
}

void cif_format_colour(const CifFormat *format, const CifPlane *plane, guint32 argb,
                       guint white_level, int values[CIF_MAX_CHANNELS]) {
  for (int channel = 0; channel < plane->layout.channels; channel++) {
    double value =
        component_value(format, plane->layout, plane->component[channel], argb, white_level);
    values[channel] = cif_clamp((int)lround(value), 0, cif_sample_max(plane->layout));
  }
}

static int component_pivot(const CifFormat *format, CifLayout layout, int component,
                           guint white_level) {
  if (component == CIF_COMPONENT_ALPHA)
    return 0;
  if (GST_VIDEO_FORMAT_INFO_IS_GRAY(format->info))
    return grey_white(layout, white_level);
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(format->info) || (component == 0 && format->full_range))
    return cif_sample_max(layout);
  return (component == 0 ? 16 + 235 : 256) << (layout.depth - 8);
}

void cif_format_pivots(const CifFormat *format, const CifPlane *plane, guint white_level,
                       int pivots[CIF_MAX_CHANNELS]) {
  for (int channel = 0; channel < plane->layout.channels; channel++)
    pivots[channel] =
        component_pivot(format, plane->layout, plane->component[channel], white_level);
}

CifComponent cif_format_component(const CifFormat *format, int index, int width, int height) {
  const GstVideoFormatInfo *info = format->info;
  return (CifComponent){
      .layout = format->planes[info->plane[index]].layout,
      .plane = (int)info->plane[index],
      .offset = channel_of(info, index) * sample_bytes(info),
      .step = info->pixel_stride[index],
      .width = cif_divide_up(width, 1 << info->w_sub[index]),
      .height = cif_divide_up(height, 1 << info->h_sub[index]),
  };
}
