#include "gst/common/metas.h"

#include "core/format/colour.h"

#include <math.h>

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* One frame's metas on their way from input to output. */
typedef struct {
  GstBuffer *input, *output;
  const CifGeometry *geometry;
  GQuark type; /* of the transform that GStreamer has for this geometry; 0 if it has none */
  union {
    GstVideoMetaTransform scale;
#if GST_CHECK_VERSION(1, 28, 0)
    GstVideoMetaTransformMatrix matrix;
#endif
  } data;
} Move;

/* Detectors put negative corners in these unsigned fields. */
static CifRect region_box(const GstVideoRegionOfInterestMeta *region) {
  return (CifRect){(int)region->x, (int)region->y, (int)MIN(region->w, G_MAXINT),
                   (int)MIN(region->h, G_MAXINT)};
}

static gboolean is_among(GQuark label, const GArray *labels) {
  for (guint i = 0; i < labels->len; i++)
    if (g_array_index(labels, GQuark, i) == label)
      return TRUE;
  return labels->len == 0;
}

static void copy_meta(const Move *move, GstMeta *meta) {
  GstMetaTransformCopy whole = {.size = -1};
  meta->info->transform_func(move->output, meta, move->input, _gst_meta_transform_copy, &whole);
}

static void move_region(const Move *move, const GstVideoRegionOfInterestMeta *region) {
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
static GstVideoOverlayRectangle *move_overlay(const Move *move, GstVideoOverlayRectangle *overlay) {
  enum { FAR = G_MAXINT / 2 };
  int left = 0, top = 0;
  guint width = 0, height = 0;
  gst_video_overlay_rectangle_get_render_rectangle(overlay, &left, &top, &width, &height);
  CifRect box = {left, top, (int)MIN(width, G_MAXINT), (int)MIN(height, G_MAXINT)};
  if (cif_geometry_map_box(move->geometry, box).width == 0)
    return NULL;
  CifAffine map = cif_affine_invert(cif_geometry_source(move->geometry));
  double x = left + width / 2.0, y = top + height / 2.0;
  cif_affine_apply(map, &x, &y);
  double across = CLAMP(round(width * hypot(map.xx, map.yx)), 1, FAR);
  double down = CLAMP(round(height * hypot(map.xy, map.yy)), 1, FAR);
  GstVideoOverlayRectangle *moved = gst_video_overlay_rectangle_copy(overlay);
  gst_video_overlay_rectangle_set_render_rectangle(
      moved, (int)CLAMP(round(x - across / 2), -FAR, FAR),
      (int)CLAMP(round(y - down / 2), -FAR, FAR), (guint)across, (guint)down);
  return moved;
}

/* GStreamer's own transform knows only a stretch of the whole frame, before 1.28. */
static void move_overlays(const Move *move, GstVideoOverlayComposition *overlays) {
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
static void move_crop(const Move *move) {
  CifRect box = cif_geometry_map_box(move->geometry, move->geometry->visible);
  if (box.width == 0)
    return;
  GstVideoCropMeta *moved = gst_buffer_add_video_crop_meta(move->output);
  moved->x = box.x;
  moved->y = box.y;
  moved->width = box.width;
  moved->height = box.height;
}

#ifdef HAVE_ANALYTICS

#if GST_CHECK_VERSION(1, 26, 0)

static void resize_span(int *start, int *length, double new_length) {
  double center = *start + *length / 2.0;
  *start = (int)CLAMP(floor(center - new_length / 2), G_MININT, G_MAXINT);
  *length = (int)CLAMP(ceil(center + new_length / 2) - *start, 0, G_MAXINT);
}

/* All of a box that is turned about its centre. GStreamer's own bounding box cuts corners off. */
static CifRect detection_box(GstAnalyticsODMtd *detection, float *confidence) {
  CifRect box = {0};
  float angle = 0, unwanted = 0;
  gst_analytics_od_mtd_get_oriented_location(detection, &box.x, &box.y, &box.width, &box.height,
                                             &angle, confidence ? confidence : &unwanted);
  if (angle == 0 || box.width <= 0 || box.height <= 0)
    return box;
  double cosine = isfinite(angle) ? fabsf(cosf(angle)) : 1;
  double sine = isfinite(angle) ? fabsf(sinf(angle)) : 1;
  double width = cosine * box.width + sine * box.height;
  double height = sine * box.width + cosine * box.height;
  resize_span(&box.x, &box.width, width);
  resize_span(&box.y, &box.height, height);
  return box;
}

#else

static CifRect detection_box(GstAnalyticsODMtd *detection, float *confidence) {
  CifRect box = {0};
  gst_analytics_od_mtd_get_location(detection, &box.x, &box.y, &box.width, &box.height, confidence);
  return box;
}

#endif

static void collect_detections(GstAnalyticsRelationMeta *results, const GArray *labels,
                               GArray *boxes) {
  GstAnalyticsODMtd detection;
  for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
           results, &state, gst_analytics_od_mtd_get_mtd_type(), &detection);) {
    CifRect box = detection_box(&detection, NULL);
    if (is_among(gst_analytics_od_mtd_get_obj_type(&detection), labels))
      g_array_append_val(boxes, box);
  }
}

static gboolean move_detection(const Move *move, GstAnalyticsODMtd *detection,
                               GstAnalyticsRelationMeta *to, GstAnalyticsMtd *moved) {
  float confidence = 0;
  CifRect box = cif_geometry_map_box(move->geometry, detection_box(detection, &confidence));
  return box.width > 0 && gst_analytics_relation_meta_add_od_mtd(
                              to, gst_analytics_od_mtd_get_obj_type(detection), box.x, box.y,
                              box.width, box.height, confidence, moved);
}

/* Adds a result of another kind to a buffer's, and tells whether it could follow the picture. */
static gboolean add_result(Move *move, GstAnalyticsMtd *result, GstBuffer *buffer,
                           GstAnalyticsRelationMeta *to, GstAnalyticsMtd *added) {
  const GstAnalyticsMtdImpl *kind = (gconstpointer)gst_analytics_mtd_get_mtd_type(result);
  gsize size = gst_analytics_mtd_get_size(result);
  gpointer data = gst_analytics_relation_meta_add_mtd(to, kind, size, added);
  memcpy(data, gst_analytics_relation_meta_get_mtd_data(result->meta, result->id), size);
  if (!kind->mtd_meta_transform ||
      (move->type && kind->mtd_meta_transform(buffer, added, move->input, move->type, &move->data)))
    return TRUE;
  memset(data, 0, size); /* it owns none of what it pointed to */
  return FALSE;
}

/* A result cannot be removed once added, so it is tried on a buffer of its own first. */
static gboolean move_result(Move *move, GstAnalyticsMtd *result, GstAnalyticsRelationMeta *to,
                            GstAnalyticsMtd *moved) {
  if (gst_analytics_mtd_get_mtd_type(result) == gst_analytics_od_mtd_get_mtd_type())
    return move_detection(move, result, to, moved);
  g_autoptr(GstBuffer) trial = gst_buffer_new();
  return add_result(move, result, trial, gst_buffer_add_analytics_relation_meta(trial), moved) &&
         add_result(move, result, move->output, to, moved);
}

/* GStreamer's own transform neither clips detections nor turns them by a free angle. */
static void move_analytics(Move *move, GstAnalyticsRelationMeta *from) {
  GstAnalyticsRelationMeta *to = gst_buffer_add_analytics_relation_meta(move->output);
  g_autofree guint *old_ids = g_new(guint, gst_analytics_relation_get_length(from));
  guint count = 0;
  GstAnalyticsMtd result, moved;
  for (gpointer state = NULL;
       gst_analytics_relation_meta_iterate(from, &state, GST_ANALYTICS_MTD_TYPE_ANY, &result);)
    if (move_result(move, &result, to, &moved))
      old_ids[count++] = result.id;
  for (guint a = 0; a < count; a++)
    for (guint b = 0; b < count; b++)
      gst_analytics_relation_meta_set_relation(
          to, gst_analytics_relation_meta_get_relation(from, old_ids[a], old_ids[b]), a, b);
}

#endif

void cif_metas_collect_boxes(GstBuffer *buffer, const GArray *labels, GArray *boxes) {
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(buffer, &state));) {
    if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
      const GstVideoRegionOfInterestMeta *region = (gconstpointer)meta;
      CifRect box = region_box(region);
      if (is_among(region->roi_type, labels))
        g_array_append_val(boxes, box);
    }
#ifdef HAVE_ANALYTICS
    if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
      collect_detections((GstAnalyticsRelationMeta *)meta, labels, boxes);
#endif
  }
}

static gboolean only_stretches(const CifGeometry *geometry) {
  CifGeometry unscaled = *geometry;
  unscaled.output = geometry->rotated;
  unscaled.scaled = (CifRect){0, 0, geometry->rotated.width, geometry->rotated.height};
  return cif_geometry_keeps_pixels(&unscaled) && geometry->scaled.width == geometry->output.width &&
         geometry->scaled.height == geometry->output.height;
}

static void choose_transform(Move *move, const GstVideoInfo *input, const GstVideoInfo *output) {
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

static void move_meta(Move *move, GstMeta *meta) {
  if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    move_region(move, (GstVideoRegionOfInterestMeta *)meta);
  else if (meta->info->api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE)
    move_overlays(move, ((GstVideoOverlayCompositionMeta *)meta)->overlay);
  else if (meta->info->api == GST_VIDEO_CROP_META_API_TYPE)
    move_crop(move);
#ifdef HAVE_ANALYTICS
  else if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    move_analytics(move, (GstAnalyticsRelationMeta *)meta);
#endif
  else if (!has_positions(meta))
    copy_meta(move, meta);
  else if (move->type)
    meta->info->transform_func(move->output, meta, move->input, move->type, &move->data);
}

void cif_metas_copy(GstBuffer *output, const CifVideo *output_video, GstBuffer *input,
                    const CifVideo *input_video, const CifGeometry *geometry) {
  gst_buffer_copy_into(output, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  Move move = {.input = input, .output = output, .geometry = geometry};
  gboolean moves = !cif_geometry_keeps_pixels(geometry);
  if (moves)
    choose_transform(&move, &input_video->info, &output_video->info);
  gboolean converts = cif_format_converts(&input_video->format, &output_video->format);
  const GstMeta *used_crop = (GstMeta *)cif_frame_crop_meta(input, input_video);
  gpointer state = NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(input, &state));) {
    if (!meta->info->transform_func || meta == used_crop ||
        has_tag(meta, GST_META_TAG_MEMORY_STR) ||
        has_tag(meta, GST_META_TAG_MEMORY_REFERENCE_STR) ||
        (converts && has_tag(meta, GST_META_TAG_VIDEO_COLORSPACE_STR)))
      continue;
    if (moves)
      move_meta(&move, meta);
    else
      copy_meta(&move, meta);
  }
}
