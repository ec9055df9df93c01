#include "gst/common/analytics.h"

#ifdef HAVE_ANALYTICS

#include <gst/analytics/analytics.h>
#include <math.h>

typedef struct {
  CifRect box;
  float angle; /* in radians, clockwise about the box's centre */
  float confidence;
} Detection;

gboolean cif_is_analytics_meta(const GstMeta *meta) {
  return meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE;
}

/* Detections have had angles since 1.26. */
static Detection read_detection(GstAnalyticsODMtd *result) {
  Detection found = {0};
  CifRect *box = &found.box;
#if GST_CHECK_VERSION(1, 26, 0)
  gst_analytics_od_mtd_get_oriented_location(result, &box->x, &box->y, &box->width, &box->height,
                                             &found.angle, &found.confidence);
#else
  gst_analytics_od_mtd_get_location(result, &box->x, &box->y, &box->width, &box->height,
                                    &found.confidence);
#endif
  return found;
}

static gboolean add_detection(GstAnalyticsRelationMeta *to, GQuark label, Detection found,
                              GstAnalyticsMtd *added) {
  CifRect box = found.box;
#if GST_CHECK_VERSION(1, 26, 0)
  return gst_analytics_relation_meta_add_oriented_od_mtd(
      to, label, box.x, box.y, box.width, box.height, found.angle, found.confidence, added);
#else
  return gst_analytics_relation_meta_add_od_mtd(to, label, box.x, box.y, box.width, box.height,
                                                found.confidence, added);
#endif
}

/* Rounds outwards, but not for the noise of a sine. */
static void set_span(int *start, int *length, double center, double exact_length) {
  const double noise = 1e-6;
  *start = (int)CLAMP(floor(center - exact_length / 2 + noise), G_MININT, G_MAXINT);
  *length = (int)CLAMP(ceil(center + exact_length / 2 - noise) - *start, 1, G_MAXINT);
}

/* All of a turned box. GStreamer's own bounding box cuts corners off. */
static CifRect bounding_box(Detection found) {
  CifRect box = found.box, around;
  if (found.angle == 0 || box.width <= 0 || box.height <= 0)
    return box;
  double cosine = isfinite(found.angle) ? fabsf(cosf(found.angle)) : 1;
  double sine = isfinite(found.angle) ? fabsf(sinf(found.angle)) : 1;
  set_span(&around.x, &around.width, box.x + box.width / 2.0,
           cosine * box.width + sine * box.height);
  set_span(&around.y, &around.height, box.y + box.height / 2.0,
           sine * box.width + cosine * box.height);
  return around;
}

void cif_analytics_collect_boxes(GstMeta *meta, const GArray *labels, GArray *boxes) {
  GstAnalyticsODMtd result;
  for (gpointer state = NULL;
       gst_analytics_relation_meta_iterate((GstAnalyticsRelationMeta *)meta, &state,
                                           gst_analytics_od_mtd_get_mtd_type(), &result);) {
    CifNamedBox box = {bounding_box(read_detection(&result)),
                       {(int)result.id, gst_analytics_od_mtd_get_obj_type(&result)}};
    if (cif_label_is_among(box.name.label, labels))
      g_array_append_val(boxes, box);
  }
}

/* Leaves it as it is if it cannot stay turned. */
static gboolean move_turned(const CifGeometry *geometry, Detection *found) {
  CifRect *box = &found->box;
  CifTurnedBox turned = {{box->x + box->width / 2.0, box->y + box->height / 2.0},
                         {box->width, box->height},
                         found->angle};
  if (!cif_geometry_map_turned(geometry, &turned))
    return FALSE;
  set_span(&box->x, &box->width, turned.centre.x, turned.size.x);
  set_span(&box->y, &box->height, turned.centre.y, turned.size.y);
  found->angle = (float)fmod(turned.angle + 2 * G_PI, 2 * G_PI);
  return TRUE;
}

static gboolean move_detection(const CifMetaMove *move, GstAnalyticsODMtd *result,
                               GstAnalyticsRelationMeta *to, GstAnalyticsMtd *moved) {
  Detection found = read_detection(result);
  CifRect visible = cif_geometry_map_box(move->geometry, bounding_box(found));
  if (visible.width == 0)
    return FALSE;
  if (found.angle == 0 || !move_turned(move->geometry, &found))
    found = (Detection){visible, 0, found.confidence};
  return add_detection(to, gst_analytics_od_mtd_get_obj_type(result), found, moved);
}

/* A mask's transform takes a reference even when it then refuses, so it must not be made to. */
static gboolean is_mask_that_cannot_follow(const CifMetaMove *move, GstAnalyticsMtd *result) {
#if GST_CHECK_VERSION(1, 28, 0)
  if (gst_analytics_mtd_get_mtd_type(result) != gst_analytics_segmentation_mtd_get_mtd_type() ||
      !GST_VIDEO_META_TRANSFORM_IS_MATRIX(move->type))
    return FALSE;
  GstVideoRectangle place;
  gst_buffer_unref(gst_analytics_segmentation_mtd_get_mask(result, &place.x, &place.y,
                                                           (guint *)&place.w, (guint *)&place.h));
  const GstVideoMetaTransformMatrix *map = &move->data.matrix;
  return map->matrix[0][1] != 0 || map->matrix[1][0] != 0 || map->matrix[0][0] < 0 ||
         map->matrix[1][1] < 0 ||
         cif_geometry_map_box(move->geometry, (CifRect){place.x, place.y, place.w, place.h})
                 .width == 0 ||
         !gst_video_meta_transform_matrix_rectangle(map, &place);
#else
  return FALSE;
#endif
}

static const GstAnalyticsMtdImpl *kind_of(GstAnalyticsMtd *result) {
  return (gconstpointer)gst_analytics_mtd_get_mtd_type(result);
}

static gpointer add_bytes(GstAnalyticsMtd *result, GstAnalyticsRelationMeta *to,
                          GstAnalyticsMtd *added) {
  gsize size = gst_analytics_mtd_get_size(result);
  gpointer data = gst_analytics_relation_meta_add_mtd(to, kind_of(result), size, added);
  return memcpy(data, gst_analytics_relation_meta_get_mtd_data(result->meta, result->id), size);
}

/* Adds a result to a buffer's, and tells whether its kind's transform took it. */
static gboolean add_transformed(CifMetaMove *move, GstAnalyticsMtd *result, GstBuffer *buffer,
                                GstAnalyticsRelationMeta *to, GstAnalyticsMtd *added) {
  gpointer data = add_bytes(result, to, added);
  if (kind_of(result)->mtd_meta_transform(buffer, added, move->input, move->type, &move->data))
    return TRUE;
  memset(data, 0, gst_analytics_mtd_get_size(result)); /* it owns none of what it pointed to */
  return FALSE;
}

static gboolean move_result(CifMetaMove *move, GstAnalyticsMtd *result,
                            GstAnalyticsRelationMeta *to, GstAnalyticsMtd *moved) {
  /* What an element upstream could not transform stays behind, with no kind. */
  if (!kind_of(result))
    return FALSE;
  gboolean is_detection =
      gst_analytics_mtd_get_mtd_type(result) == gst_analytics_od_mtd_get_mtd_type();
  if (is_detection && !GST_META_TRANSFORM_IS_COPY(move->type))
    return move_detection(move, result, to, moved);
  if (is_detection || !kind_of(result)->mtd_meta_transform)
    return add_bytes(result, to, moved) != NULL;
  if (!move->type || is_mask_that_cannot_follow(move, result))
    return FALSE;
  /* A result cannot be removed once added, so it is tried on a buffer of its own first. */
  g_autoptr(GstBuffer) trial = gst_buffer_new();
  return add_transformed(move, result, trial, gst_buffer_add_analytics_relation_meta(trial),
                         moved) &&
         add_transformed(move, result, move->output, to, moved);
}

void cif_analytics_move(CifMetaMove *move, GstMeta *meta) {
  GstAnalyticsRelationMeta *from = (GstAnalyticsRelationMeta *)meta;
  GstAnalyticsRelationMeta *to = gst_buffer_add_analytics_relation_meta(move->output);
  typedef struct {
    guint from, to;
  } Ids;
  g_autofree Ids *ids = g_new(Ids, gst_analytics_relation_get_length(from));
  guint count = 0;
  GstAnalyticsMtd result, moved;
  for (gpointer state = NULL;
       gst_analytics_relation_meta_iterate(from, &state, GST_ANALYTICS_MTD_TYPE_ANY, &result);)
    if (move_result(move, &result, to, &moved))
      ids[count++] = (Ids){result.id, moved.id};
  for (guint a = 0; a < count; a++)
    for (guint b = 0; b < count; b++)
      gst_analytics_relation_meta_set_relation(
          to, gst_analytics_relation_meta_get_relation(from, ids[a].from, ids[b].from), ids[a].to,
          ids[b].to);
}

void cif_analytics_copy(GstBuffer *output, GstBuffer *input, GstMeta *meta) {
  cif_analytics_move(
      &(CifMetaMove){input, output, .type = _gst_meta_transform_copy, .data.copy.size = -1}, meta);
}

#else

gboolean cif_is_analytics_meta(const GstMeta *meta) {
  return FALSE;
}

void cif_analytics_collect_boxes(GstMeta *meta, const GArray *labels, GArray *boxes) {}

void cif_analytics_move(CifMetaMove *move, GstMeta *meta) {}

void cif_analytics_copy(GstBuffer *output, GstBuffer *input, GstMeta *meta) {}

#endif
