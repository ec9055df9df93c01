#include "gst/common/metas.h"

#include "core/format/colour.h"
#include "gst/common/analytics.h"

#include <math.h>

/* Detectors put negative corners in these unsigned fields. */
static CifRect region_box(const GstVideoRegionOfInterestMeta *region) {
  return (CifRect){(int)region->x, (int)region->y, (int)MIN(region->w, G_MAXINT),
                   (int)MIN(region->h, G_MAXINT)};
}

void cif_metas_copy_one(GstBuffer *output, GstBuffer *input, GstMeta *meta) {
  GstMetaTransformCopy whole = {.size = -1};
  if (cif_is_analytics_meta(meta))
    cif_analytics_copy(output, input, meta);
  else
    meta->info->transform_func(output, meta, input, _gst_meta_transform_copy, &whole);
}

static void move_region(const CifMetaMove *move, const GstVideoRegionOfInterestMeta *region) {
  CifRect box = cif_geometry_map_box(move->geometry, region_box(region));
  if (box.width == 0)
    return;
  GstVideoRegionOfInterestMeta *moved = gst_buffer_add_video_region_of_interest_meta_id(
      move->output, region->roi_type, box.x, box.y, box.width, box.height);
  moved->id = region->id;
  moved->parent_id = region->parent_id;
  for (const GList *param = region->params; param; param = param->next)
    gst_video_region_of_interest_meta_add_param(moved, gst_structure_copy(param->data));
}

/* Its centre and size follow the picture, but it stays upright. NULL if it leaves the frame. */
static GstVideoOverlayRectangle *move_overlay(const CifMetaMove *move,
                                              GstVideoOverlayRectangle *overlay) {
  enum { FAR = G_MAXINT / 2 };
  int left = 0, top = 0;
  guint width = 0, height = 0;
  gst_video_overlay_rectangle_get_render_rectangle(overlay, &left, &top, &width, &height);
  CifRect box = {left, top, (int)MIN(width, G_MAXINT), (int)MIN(height, G_MAXINT)};
  if (cif_geometry_map_box(move->geometry, box).width == 0)
    return NULL;
  double x = left + width / 2.0, y = top + height / 2.0;
  CifAffine map = cif_geometry_map_near(move->geometry, (CifPoint){x, y});
  cif_affine_apply(map, &x, &y);
  if (!isfinite(x + y))
    return NULL;
  double across = CLAMP(round(width * hypot(map.xx, map.yx)), 1, FAR);
  double down = CLAMP(round(height * hypot(map.xy, map.yy)), 1, FAR);
  GstVideoOverlayRectangle *moved = gst_video_overlay_rectangle_copy(overlay);
  gst_video_overlay_rectangle_set_render_rectangle(
      moved, (int)CLAMP(round(x - across / 2), -FAR, FAR),
      (int)CLAMP(round(y - down / 2), -FAR, FAR), (guint)across, (guint)down);
  return moved;
}

/* GStreamer's own transform knows only a stretch of the whole frame, before 1.28. */
static void move_overlays(const CifMetaMove *move, GstVideoOverlayComposition *overlays) {
  g_autoptr(GstVideoOverlayComposition) all = gst_video_overlay_composition_new(NULL);
  for (guint i = 0; i < gst_video_overlay_composition_n_rectangles(overlays); i++) {
    g_autoptr(GstVideoOverlayRectangle) moved =
        move_overlay(move, gst_video_overlay_composition_get_rectangle(overlays, i));
    if (moved)
      gst_video_overlay_composition_add_rectangle(all, moved);
  }
  if (gst_video_overlay_composition_n_rectangles(all) > 0)
    gst_buffer_add_video_overlay_composition_meta(move->output, all);
}

/* Where nothing visible is left, the whole frame is fill, and needs no meta. */
static void move_crop(const CifMetaMove *move) {
  CifRect box = cif_geometry_map_box(move->geometry, move->geometry->visible);
  if (box.width == 0)
    return;
  GstVideoCropMeta *moved = gst_buffer_add_video_crop_meta(move->output);
  moved->x = box.x;
  moved->y = box.y;
  moved->width = box.width;
  moved->height = box.height;
}

void cif_metas_collect_boxes(GstBuffer *buffer, const GArray *labels, GArray *boxes) {
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(buffer, &state));) {
    if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      const GstVideoRegionOfInterestMeta *region = (gconstpointer)meta;
      CifNamedBox box = {region_box(region), {region->id, region->roi_type}};
      if (cif_label_is_among(region->roi_type, labels))
        g_array_append_val(boxes, box);
    }
    if (cif_is_analytics_meta(meta))
      cif_analytics_collect_boxes(meta, labels, boxes);
  }
}

static gboolean only_stretches(const CifGeometry *geometry) {
  CifGeometry unscaled = *geometry;
  unscaled.output = geometry->rotated;
  unscaled.scaled = (CifRect){0, 0, geometry->rotated.width, geometry->rotated.height};
  return cif_geometry_keeps_pixels(&unscaled) && geometry->scaled.width == geometry->output.width &&
         geometry->scaled.height == geometry->output.height;
}

static void choose_transform(CifMetaMove *move, const GstVideoInfo *input,
                             const GstVideoInfo *output) {
  if (cif_optics_act(&move->geometry->optics))
    return;
  if (only_stretches(move->geometry)) {
    move->type = gst_video_meta_transform_scale_get_quark();
    move->data.scale = (GstVideoMetaTransform){(GstVideoInfo *)input, (GstVideoInfo *)output};
    return;
  }
#if GST_CHECK_VERSION(1, 28, 0)
  CifAffine map = cif_affine_invert(cif_geometry_source(move->geometry));
  move->type = gst_video_meta_transform_matrix_get_quark();
  move->data.matrix = (GstVideoMetaTransformMatrix){
      .in_info = input,
      .in_rectangle = {0, 0, input->width, input->height},
      .out_info = output,
      .out_rectangle = {0, 0, output->width, output->height},
      .matrix = {{map.xx, map.xy, map.x0}, {map.yx, map.yy, map.y0}, {0, 0, 1}},
  };
#endif
}

static gboolean has_tag(const GstMeta *meta, const char *tag) {
  return gst_meta_api_type_has_tag(meta->info->api, g_quark_from_static_string(tag));
}

static gboolean has_positions(const GstMeta *meta) {
  return has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR) ||
         has_tag(meta, GST_META_TAG_VIDEO_ORIENTATION_STR);
}

static void move_meta(CifMetaMove *move, GstMeta *meta) {
  if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    move_region(move, (GstVideoRegionOfInterestMeta *)meta);
  else if (meta->info->api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE)
    move_overlays(move, ((GstVideoOverlayCompositionMeta *)meta)->overlay);
  else if (meta->info->api == GST_VIDEO_CROP_META_API_TYPE)
    move_crop(move);
  else if (cif_is_analytics_meta(meta))
    cif_analytics_move(move, meta);
  else if (!has_positions(meta))
    cif_metas_copy_one(move->output, move->input, meta);
  else if (move->type)
    meta->info->transform_func(move->output, meta, move->input, move->type, &move->data);
}

static gboolean stays_behind(const GstMeta *meta, gboolean converts) {
  /* Each tag takes two locks to look up, and a frame may have hundreds of these. */
  if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    return FALSE;
  return !meta->info->transform_func || has_tag(meta, GST_META_TAG_MEMORY_STR) ||
         has_tag(meta, GST_META_TAG_MEMORY_REFERENCE_STR) ||
         (converts && has_tag(meta, GST_META_TAG_VIDEO_COLORSPACE_STR));
}

static void copy_metas(GstBuffer *output, const CifVideo *output_video, GstBuffer *input,
                       const CifVideo *input_video, const CifGeometry *geometry) {
  CifMetaMove move = {.input = input, .output = output, .geometry = geometry};
  gboolean moves = !cif_geometry_keeps_pixels(geometry);
  if (moves)
    choose_transform(&move, &input_video->info, &output_video->info);
  gboolean converts = cif_format_converts(&input_video->format, &output_video->format);
  const GstMeta *used_crop = (GstMeta *)cif_frame_crop_meta(input, input_video);
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(input, &state));) {
    if (meta == used_crop || stays_behind(meta, converts))
      continue;
    if (moves)
      move_meta(&move, meta);
    else
      cif_metas_copy_one(output, input, meta);
  }
}

struct CifMetaCopy {
  GstBuffer *input;
  CifVideo input_video, output_video;
  CifGeometry geometry;
};

CifMetaCopy *cif_meta_copy_begin(GstBuffer *output, const CifVideo *output_video, GstBuffer *input,
                                 const CifVideo *input_video, const CifGeometry *geometry) {
  gst_buffer_copy_into(output, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gpointer state = NULL;
  GstMeta *meta = gst_buffer_iterate_meta(input, &state);
  if (meta && meta->info->api == GST_VIDEO_META_API_TYPE)
    meta = gst_buffer_iterate_meta(input, &state);
  if (!meta)
    return NULL;
  CifMetaCopy *copy = g_new(CifMetaCopy, 1);
  *copy = (CifMetaCopy){gst_buffer_ref(input), *input_video, *output_video, *geometry};
  return copy;
}

void cif_meta_copy_end(CifMetaCopy *copy, GstBuffer *output) {
  if (!copy)
    return;
  if (output)
    copy_metas(output, &copy->output_video, copy->input, &copy->input_video, &copy->geometry);
  gst_buffer_unref(copy->input);
  g_free(copy);
}

static gboolean remove_analytics(GstBuffer *buffer, GstMeta **meta, gpointer unused) {
  if (cif_is_analytics_meta(*meta))
    *meta = NULL;
  return TRUE;
}

GstBuffer *cif_metas_make_writable(GstBuffer *buffer) {
  if (gst_buffer_is_writable(buffer))
    return buffer;
  GstBuffer *copy = gst_buffer_copy(buffer);
  gst_buffer_foreach_meta(copy, remove_analytics, NULL);
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(buffer, &state));)
    if (cif_is_analytics_meta(meta))
      cif_analytics_copy(copy, buffer, meta);
  gst_buffer_unref(buffer);
  return copy;
}
