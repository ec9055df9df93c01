#include "gst/common/video.h"

#include "core/error.h"

CifFormat cif_format_of(GstVideoFormat format) {
  return cif_format_from_video(&(GstVideoInfo){.finfo = gst_video_format_get_info(format)});
}

/* GStreamer's own reading drops a stated range or transfer along with an unknown matrix. */
GstVideoColorimetry cif_colorimetry_read(const char *text, GstVideoFormat format, int height) {
  GstVideoInfo usual;
  GstVideoColorimetry stated;
  gst_video_info_set_format(&usual, format, 1, MIN(height, CIF_MAX_SIDE));
  gboolean is_yuv = GST_VIDEO_INFO_IS_YUV(&usual);
  if (!text || !gst_video_colorimetry_from_string(&stated, text) ||
      (is_yuv && stated.matrix == GST_VIDEO_COLOR_MATRIX_RGB))
    return usual.colorimetry;
  if (stated.range == GST_VIDEO_COLOR_RANGE_UNKNOWN || GST_VIDEO_INFO_IS_GRAY(&usual))
    stated.range = usual.colorimetry.range;
  if (stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN || !is_yuv)
    stated.matrix = usual.colorimetry.matrix;
  return stated;
}

/* MaxCLL, else the mastering display's maximum, else 0. */
static double peak_nits(const GstCaps *caps) {
  enum { MASTERING_UNITS_PER_NIT = 10000 };
  GstVideoContentLightLevel light;
  GstVideoMasteringDisplayInfo display;
  if (gst_video_content_light_level_from_caps(&light, caps) && light.max_content_light_level > 0)
    return light.max_content_light_level;
  if (gst_video_mastering_display_info_from_caps(&display, caps))
    return (double)display.max_display_mastering_luminance / MASTERING_UNITS_PER_NIT;
  return 0;
}

static GstVideoFormat grey_like(const CifFormat *bayer) {
  return bayer->depth == 8                  ? GST_VIDEO_FORMAT_GRAY8
         : bayer->planes->layout.big_endian ? GST_VIDEO_FORMAT_GRAY16_BE
                                            : GST_VIDEO_FORMAT_GRAY16_LE;
}

/* GStreamer's Bayer elements pad rows to four samples, not four bytes. */
static void lay_out_bayer(CifVideo *video) {
  GstVideoInfo *info = &video->info;
  info->finfo = gst_video_format_get_info(grey_like(&video->format));
  info->stride[0] = GST_ROUND_UP_4(info->width) * video->format.planes->layout.bytes;
  info->size = (gsize)info->stride[0] * info->height;
}

static gboolean find_format(CifFormat *format, const GstStructure *fields, const char *name) {
  if (gst_structure_has_name(fields, CIF_BAYER))
    return cif_format_from_bayer(format, name);
  GstVideoFormat raw = gst_video_format_from_string(name);
  g_auto(GStrv) ours = g_strsplit_set(CIF_FORMATS, "{ ,}", -1);
  if (raw == GST_VIDEO_FORMAT_UNKNOWN || !g_strv_contains((const char *const *)ours, name))
    return FALSE;
  *format = cif_format_of(raw);
  return TRUE;
}

static void read_colour(CifVideo *video, const GstCaps *caps) {
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  GstVideoInfo *info = &video->info;
  gboolean is_mosaic = video->format.is_mosaic;
  info->colorimetry = cif_colorimetry_read(
      gst_structure_get_string(fields, "colorimetry"),
      is_mosaic ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_INFO_FORMAT(info), info->height);
  /* GStreamer 1.22 loses this field from caps that have no colorimetry. */
  const char *site = gst_structure_get_string(fields, "chroma-site");
  info->chroma_site =
      site ? gst_video_chroma_site_from_string(site) : GST_VIDEO_CHROMA_SITE_UNKNOWN;
  if (is_mosaic) {
    info->colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    video->format.colour.transfer = info->colorimetry.transfer;
    video->format.colour.primaries = info->colorimetry.primaries;
  } else {
    video->format = cif_format_from_video(info);
  }
  video->format.colour.peak_nits = peak_nits(caps);
}

gboolean cif_video_from_caps(CifVideo *video, const GstCaps *caps, const char *what,
                             GError **error) {
  if (!gst_caps_is_fixed(caps))
    return cif_fail(error, CIF_ERROR_INPUT, "The %s caps are not fixed", what);
  *video = (CifVideo){0};
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  const char *name = gst_structure_get_string(fields, "format");
  int width = 0, height = 0;
  if (!name || !find_format(&video->format, fields, name) ||
      !gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
                         NULL) ||
      MIN(width, height) < 1)
    return cif_fail(error, CIF_ERROR_INPUT, "The %s caps lack a usable format, width or height",
                    what);
  if (!cif_check_size(&video->format, width, height, what, error))
    return FALSE;
  if (!gst_video_info_from_caps(&video->info, caps))
    return cif_fail(error, CIF_ERROR_INPUT, "The %s caps do not describe valid video", what);
  if (video->format.is_mosaic)
    lay_out_bayer(video);
  read_colour(video, caps);
  video->size = cif_frame_size(&video->format, width, height);
  video->is_cuda_memory =
      gst_caps_features_contains(gst_caps_get_features(caps, 0), CIF_CUDA_MEMORY);
  return TRUE;
}

/* With a stride that the kernels like, so that they write the tensor where it is. */
void cif_video_hold_items(CifVideo *tensor, guint count) {
  int bytes = (int)(count * tensor->item_bytes);
  tensor->size = (CifFrameSize){1, {{bytes, 1}}};
  tensor->info.size = bytes;
  tensor->info.stride[0] = GST_ROUND_UP_N(bytes, CIF_SCRATCH_ALIGNMENT);
}
