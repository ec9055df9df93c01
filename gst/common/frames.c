#include "gst/common/frames.h"

#include "core/error.h"
#include "gst/common/frame-allocator.h"
#include "gst/common/interop.h"

/* v4l2src gives Bayer buffers a meta with no planes, which says nothing. */
static GstVideoMeta *layout_meta(GstBuffer *buffer, const CifVideo *video) {
  GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
  return meta && video->format.is_mosaic && meta->n_planes == 0 ? NULL : meta;
}

GstVideoCropMeta *cif_frame_crop_meta(GstBuffer *buffer, const CifVideo *video) {
  GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
  GstVideoMeta *meta = crop ? layout_meta(buffer, video) : NULL;
  guint width = video->info.width, height = video->info.height;
  gboolean marks_frame = meta && crop->width == width && crop->height == height &&
                         (guint64)crop->x + width <= meta->width &&
                         (guint64)crop->y + height <= meta->height;
  return marks_frame ? crop : NULL;
}

CifRect cif_frame_visible(GstBuffer *buffer, const CifVideo *video) {
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
  CifRect frame = {0, 0, video->info.width, video->info.height};
  if (!crop || crop->width == 0 || crop->height == 0 || cif_frame_crop_meta(buffer, video))
    return frame;
  return cif_rect_intersect(
      frame, (CifRect){(int)MIN(crop->x, G_MAXINT), (int)MIN(crop->y, G_MAXINT),
                       (int)MIN(crop->width, G_MAXINT), (int)MIN(crop->height, G_MAXINT)});
}

static gboolean apply_crop(CifPlacement *placement, const GstVideoCropMeta *crop,
                           const CifVideo *video, GError **error) {
  enum { V210_GROUP_PIXELS = 6 };
  if (GST_VIDEO_INFO_FORMAT(&video->info) == GST_VIDEO_FORMAT_v210 && crop->x % V210_GROUP_PIXELS)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "A crop meta starts at column %u, inside one of v210's groups of %d", crop->x,
                    V210_GROUP_PIXELS);
  if (MAX(crop->x, crop->y) > CIF_MAX_SIDE)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "A crop meta starts at %u,%u; the limit is %d pixels a side", crop->x, crop->y,
                    CIF_MAX_SIDE);
  for (int i = 0; i < video->size.n_planes; i++) {
    const CifPlane *plane = &video->format.planes[i];
    placement->offset[i] += (gint64)(crop->y / plane->sub_y) * placement->stride[i] +
                            cif_row_bytes(plane->layout, (int)crop->x / plane->sub_x);
  }
  return TRUE;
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
                    size, info->width, info->height, video->format.name, stride, plane, start, end,
                    layout_meta(buffer, video) || stride == row_bytes
                        ? ""
                        : ". Rows without padding need a GstVideoMeta");
  return TRUE;
}

gboolean cif_placement_find(CifPlacement *placement, GstBuffer *buffer, const CifVideo *video,
                            GError **error) {
  const GstVideoInfo *info = &video->info;
  const GstVideoMeta *meta = layout_meta(buffer, video);
  /* No video format names Bayer, so its meta may have any. */
  gboolean is_other_format =
      meta && !video->format.is_mosaic && meta->format != GST_VIDEO_INFO_FORMAT(info);
  if (meta &&
      (is_other_format || meta->width < (guint)info->width || meta->height < (guint)info->height))
    return cif_fail(error, CIF_ERROR_INPUT,
                    "A buffer's video meta (%ux%u) is too small for its caps (%dx%d %s), or has "
                    "another format",
                    meta->width, meta->height, info->width, info->height, video->format.name);
  for (int i = 0; i < video->size.n_planes; i++) {
    /* Past any buffer, yet safe to add to. */
    placement->offset[i] = (gint64)MIN(meta ? meta->offset[i] : info->offset[i], G_MAXINT64 / 4);
    placement->stride[i] = meta ? meta->stride[i] : info->stride[i];
  }
  const GstVideoCropMeta *crop = cif_frame_crop_meta(buffer, video);
  if (crop && !apply_crop(placement, crop, video, error))
    return FALSE;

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
  mapping->buffer = buffer;
  mapping->n_maps = 0;
  *frame = (CifFrame){0};
  if (!cif_placement_find(&placement, buffer, video, error))
    return FALSE;
  frame->on_device = context && cif_interop_is_on_device(buffer, context, &access, frame);

  for (int i = 0; i < video->size.n_planes; i++) {
    gint64 start, end;
    guint first, count;
    gsize skip;
    plane_span(&placement, video, i, &start, &end);
    if (!gst_buffer_find_memory(buffer, start, end - start, &first, &count, &skip) ||
        !gst_buffer_map_range(buffer, first, (int)count, &mapping->maps[i], access))
      return cif_fail(error, CIF_ERROR_DEVICE, "Could not map plane %d of a frame for %s", i,
                      access & GST_MAP_WRITE ? "writing" : "reading");
    mapping->n_maps++;
    frame->planes[i] = (CifRows){mapping->maps[i].data + skip + (placement.offset[i] - start),
                                 placement.stride[i]};
  }
  frame->is_pinned = context && gst_buffer_n_memory(buffer) == 1 &&
                     cif_frame_memory_is_pinned(mapping->maps[0].memory);
  return TRUE;
}

GstBuffer *cif_mapping_end(CifMapping *mapping) {
  while (mapping->n_maps > 0)
    gst_buffer_unmap(mapping->buffer, &mapping->maps[--mapping->n_maps]);
  return g_steal_pointer(&mapping->buffer);
}
