#include "gst/common/transform/allocation.h"

#include "core/tensor/tensor.h"
#include "gst/common/caps.h"
#include "gst/common/pools.h"
#include "gst/common/transform/delivery.h"

/* One uploading, one computing, one downloading, and one to cover the threads' wake-ups. */
enum { USUAL_DEPTH = 4 };

/* A wake-up outlasts several small frames' trips over the bus. */
static guint chosen_depth(const CifTransform *self, gsize frame_bytes) {
  enum { WAKE_UPS_BYTES = 24 << 20 };
  return self->engine.context ? CLAMP(WAKE_UPS_BYTES / frame_bytes, USUAL_DEPTH, CIF_MAX_IN_FLIGHT)
                              : USUAL_DEPTH;
}

static guint depth_for(const CifTransform *self, gsize frame_bytes) {
  enum { MAX_BYTES_IN_FLIGHT = 1 << 30 };
  frame_bytes = MAX(frame_bytes, 1);
  guint asked = self->stream.max_in_flight;
  return CLAMP(MAX_BYTES_IN_FLIGHT / frame_bytes, 1,
               asked ? asked : chosen_depth(self, frame_bytes));
}

guint cif_transform_depth(const CifTransform *self) {
  const CifStream *stream = &self->stream;
  return depth_for(self, stream->input.info.size +
                             stream->output.info.size * MAX(stream->pooled_items, 1));
}

static gboolean decide_pool(CifTransform *self, GstQuery *query, GError **error) {
  CifStream *stream = &self->stream;
  CifVideo largest = stream->output;
  if (largest.item_bytes == 0)
    return cif_pools_decide(&self->engine, query, error);
  cif_video_hold_items(&largest,
                       CLAMP(stream->pooled_items, 1, CIF_MAX_TENSOR_BYTES / largest.item_bytes));
  return cif_pools_decide_for_tensor(&self->engine, query, &largest, error);
}

gboolean cif_transform_decide_allocation(GstBaseTransform *transform, GstQuery *query) {
  CifTransform *self = CIF_TRANSFORM(transform);
  self->stream.downstream_takes_meta =
      gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
  self->stream.downstream_takes_overlays =
      gst_query_find_allocation_meta(query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  self->stream.downstream_min_buffers = 0;
  if (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &self->stream.downstream_min_buffers,
                                        NULL);
  /* The base class is about to stop the old pool, which downstream may be offering again. */
  g_autoptr(GstBufferPool) old = gst_base_transform_get_buffer_pool(transform);
  if (old)
    gst_buffer_pool_set_active(old, FALSE);
  g_autoptr(GError) error = NULL;
  if (!decide_pool(self, query, &error))
    cif_delivery_fail(self, self->queue, error);
  return error == NULL;
}

/* Frames that need no work stay upstream's buffers for as long as downstream keeps them. */
static guint kept_downstream(const CifStream *stream) {
  return stream->is_idle ? stream->downstream_min_buffers : 0;
}

gboolean cif_transform_offer_pool(CifTransform *self, GstQuery *query) {
  CifStream *stream = &self->stream;
  GstCaps *caps = NULL;
  CifVideo video;
  gst_query_parse_allocation(query, &caps, NULL);
  if (!caps || !cif_video_from_caps(&video, caps, "input", NULL))
    return FALSE;
  stream->offered_video_meta = TRUE;
  stream->announced_min_buffers = kept_downstream(stream);
  guint depth = depth_for(self, 2 * video.info.size);
  /* A camera has few buffers, and never gets further ahead than this. */
  guint64 held =
      (guint64)(stream->max_in_flight ? depth : MIN(depth, USUAL_DEPTH)) + kept_downstream(stream);
  return cif_pools_propose(&self->engine, query, MIN(held, G_MAXUINT));
}

void cif_transform_announce_needs(CifTransform *self) {
  CifStream *stream = &self->stream;
  if (!stream->offered_video_meta || kept_downstream(stream) <= stream->announced_min_buffers)
    return;
  stream->announced_min_buffers = kept_downstream(stream);
  gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(self));
}

/* An overlay that is left to downstream would show on top of a redacted box. */
static void offer_overlays(CifTransform *self, GstQuery *query) {
  GType api = GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE;
  GstCaps *caps = NULL;
  gst_query_parse_allocation(query, &caps, NULL);
  if (gst_caps_features_contains(gst_caps_get_features(caps, 0), CIF_OVERLAY) &&
      self->stream.downstream_takes_overlays && !(self->stream.settings.ops & CIF_OP_REDACT))
    gst_query_add_allocation_meta(query, api, NULL);
}

gboolean cif_transform_propose_allocation(GstBaseTransform *transform, GstQuery *decided,
                                          GstQuery *query) {
  CifTransform *self = CIF_TRANSFORM(transform);
  if (!self->stream.is_negotiated)
    return FALSE;
  if (!decided)
    return gst_pad_peer_query(transform->srcpad, query);
  if (!cif_transform_offer_pool(self, query))
    return FALSE;
  offer_overlays(self, query);
  return TRUE;
}
