#include "gst/common/frames.h"

#include "core/error.h"
#include "gst/common/interop.h"

gboolean cif_video_from_caps(CifVideo *video, const GstCaps *caps, const char *what,
                             GError **error) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  const char *format_name = gst_structure_get_string(structure, "format");
  int width = 0, height = 0;
  if (!format_name || !gst_structure_get(structure, "width", G_TYPE_INT, &width, "height",
                                         G_TYPE_INT, &height, NULL))
    return cif_fail(error, CIF_ERROR_INPUT, "The %s caps lack a format, a width or a height", what);
  CifFormat stored = cif_format_from_video(&(GstVideoInfo){
      .finfo = gst_video_format_get_info(gst_video_format_from_string(format_name))});
  if (!cif_check_size(&stored, width, height, what, error))
    return FALSE;
  if (!gst_video_info_from_caps(&video->info, caps))
    return cif_fail(error, CIF_ERROR_INPUT, "The %s caps do not describe valid video", what);

  /* GStreamer 1.22 loses this field from caps that have no colorimetry. */
  const char *site = gst_structure_get_string(structure, "chroma-site");
  video->info.chroma_site =
      site ? gst_video_chroma_site_from_string(site) : GST_VIDEO_CHROMA_SITE_UNKNOWN;
  video->format = cif_format_from_video(&video->info);
  video->size = cif_frame_size(&video->format, width, height);
  video->is_cuda_memory =
      gst_caps_features_contains(gst_caps_get_features(caps, 0), CIF_CUDA_MEMORY);
  return TRUE;
}

GstVideoCropMeta *cif_frame_crop_meta(GstBuffer *buffer, const CifVideo *video) {
  GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
  GstVideoMeta *meta = crop ? gst_buffer_get_video_meta(buffer) : NULL;
  guint width = video->info.width, height = video->info.height;
  gboolean marks_frame = meta && crop->width == width && crop->height == height &&
                         (guint64)crop->x + width <= meta->width &&
                         (guint64)crop->y + height <= meta->height;
  return marks_frame ? crop : NULL;
}

static void apply_crop(CifPlacement *placement, const GstVideoCropMeta *crop,
                       const CifVideo *video) {
  CifFormat format = cif_format_from_video(&video->info);
  for (int i = 0; i < video->size.n_planes; i++) {
    const CifPlane *plane = &format.planes[i];
    placement->offset[i] +=
        (gint64)(MIN(crop->y, CIF_MAX_FRAME_BYTES) / plane->sub_y) * placement->stride[i] +
        (gint64)(crop->x / plane->sub_x) * cif_pixel_bytes(plane->layout);
  }
}

/* The bytes [*start, *end) of the buffer that a plane spans. */
static void plane_span(const CifPlacement *placement, const CifVideo *video, int plane,
                       gint64 *start, gint64 *end) {
  gint64 to_last_row = (gint64)(video->size.planes[plane].rows - 1) * placement->stride[plane];
  *start = placement->offset[plane] + MIN(to_last_row, 0);
  *end = placement->offset[plane] + MAX(to_last_row, 0) + video->size.planes[plane].row_bytes;
}

static gboolean check_plane(const CifPlacement *placement, GstBuffer *buffer, const CifVideo *video,
                            int plane, GError **error) {
  const GstVideoInfo *info = &video->info;
  int stride = placement->stride[plane], row_bytes = video->size.planes[plane].row_bytes;
  gint64 start, end, size = (gint64)gst_buffer_get_size(buffer);
  plane_span(placement, video, plane, &start, &end);
  if (ABS((gint64)stride) < row_bytes)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "The stride of plane %d, %d, is too small for rows of %d bytes", plane, stride,
                    row_bytes);
  if (start < 0 || end > size)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "A buffer of %" G_GINT64_FORMAT
                    " bytes is too small for %dx%d %s: with a stride "
                    "of %d, plane %d spans bytes %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT "%s",
                    size, info->width, info->height, info->finfo->name, stride, plane, start, end,
                    gst_buffer_get_video_meta(buffer) || stride == row_bytes
                        ? ""
                        : ". Rows without padding need a GstVideoMeta");
  return TRUE;
}

gboolean cif_placement_find(CifPlacement *placement, GstBuffer *buffer, const CifVideo *video,
                            GError **error) {
  const GstVideoInfo *info = &video->info;
  const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  if (meta && (meta->format != GST_VIDEO_INFO_FORMAT(info) || meta->width < (guint)info->width ||
               meta->height < (guint)info->height))
    return cif_fail(error, CIF_ERROR_INPUT,
                    "A buffer's video meta (%ux%u) is too small for its caps (%dx%d %s), or has "
                    "another format",
                    meta->width, meta->height, info->width, info->height, info->finfo->name);
  for (int i = 0; i < video->size.n_planes; i++) {
    /* Past any buffer, yet safe to add to. */
    placement->offset[i] = (gint64)MIN(meta ? meta->offset[i] : info->offset[i], G_MAXINT64 / 4);
    placement->stride[i] = meta ? meta->stride[i] : info->stride[i];
  }
  const GstVideoCropMeta *crop = cif_frame_crop_meta(buffer, video);
  if (crop)
    apply_crop(placement, crop, video);

  placement->is_default = TRUE;
  for (int i = 0; i < video->size.n_planes; i++) {
    if (!check_plane(placement, buffer, video, i, error))
      return FALSE;
    placement->is_default &=
        placement->offset[i] == (gint64)info->offset[i] && placement->stride[i] == info->stride[i];
  }
  return TRUE;
}

/* gst_video_frame_map() would map only the memory in which a plane starts, and check no sizes. */
gboolean cif_mapping_begin(CifMapping *mapping, CifFrame *frame, GstBuffer *buffer,
                           const CifVideo *video, GstMapFlags access, CifContext *context,
                           GError **error) {
  CifPlacement placement;
  GstMapFlags device_flag = 0;
  mapping->buffer = buffer;
  mapping->n_maps = 0;
  *frame = (CifFrame){0};
  if (!cif_placement_find(&placement, buffer, video, error))
    return FALSE;
  frame->on_device =
      context && cif_interop_is_on_device(buffer, context, &device_flag, &frame->stream);

  for (int i = 0; i < video->size.n_planes; i++) {
    gint64 start, end;
    guint first, count;
    gsize skip;
    plane_span(&placement, video, i, &start, &end);
    if (!gst_buffer_find_memory(buffer, start, end - start, &first, &count, &skip) ||
        !gst_buffer_map_range(buffer, first, (int)count, &mapping->maps[i], access | device_flag))
      return cif_fail(error, CIF_ERROR_DEVICE, "Could not map plane %d of a frame for %s", i,
                      access & GST_MAP_WRITE ? "writing" : "reading");
    mapping->n_maps++;
    frame->planes[i] = (CifRows){mapping->maps[i].data + skip + (placement.offset[i] - start),
                                 placement.stride[i]};
  }
  return TRUE;
}

GstBuffer *cif_mapping_end(CifMapping *mapping) {
  while (mapping->n_maps > 0)
    gst_buffer_unmap(mapping->buffer, &mapping->maps[--mapping->n_maps]);
  return g_steal_pointer(&mapping->buffer);
}
