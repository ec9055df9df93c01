#include "gst/common/transform/events.h"

#include "gst/common/transform/allocation.h"
#include "gst/common/transform/negotiation.h"

#include <math.h>

void cif_transform_set_flushing(CifTransform *self, gboolean flushing) {
  cif_frame_queue_set_flushing(self->queue, flushing);
  GST_OBJECT_LOCK(self);
  g_autoptr(GstBufferPool) pool = gst_base_transform_get_buffer_pool(GST_BASE_TRANSFORM(self));
  GST_OBJECT_UNLOCK(self);
  if (pool && gst_buffer_pool_is_active(pool))
    gst_buffer_pool_set_flushing(pool, flushing);
}

static gboolean start_flush(CifTransform *self, GstEvent *event) {
  cif_transform_set_flushing(self, TRUE);
  return CIF_BASE_TRANSFORM_METHODS->sink_event(GST_BASE_TRANSFORM(self), event);
}

static gboolean stop_flush(CifTransform *self, GstEvent *event) {
  cif_frame_queue_drain(self->queue);
  cif_transform_set_flushing(self, FALSE);
  cif_tags_flush(&self->tags);
  cif_redactor_flush(&self->redactor);
  self->stream.is_after_drop = self->stream.has_reported_refusal = FALSE;
  self->stream.n_processed = 0;
  return CIF_BASE_TRANSFORM_METHODS->sink_event(GST_BASE_TRANSFORM(self), event);
}

/* Upstream has no frame left through which to learn that downstream refused the last ones. */
static void report_last_flow(CifTransform *self) {
  GstFlowReturn flow = cif_frame_queue_take_flow(self->queue);
  if (flow < GST_FLOW_EOS && flow != GST_FLOW_ERROR)
    GST_ELEMENT_FLOW_ERROR(self, flow);
}

/* Caps that downstream has no use for are an error only with a frame: until then, other caps may
 * come, or the application link another sink. */
static gboolean take_caps(CifTransform *self, GstEvent *event) {
  g_autoptr(GstEvent) caps = event;
  if (cif_tags_forward(&self->tags, gst_event_ref(caps)))
    return TRUE;
  if (self->stream.refusal)
    cif_tags_hold_caps(&self->tags, g_steal_pointer(&caps));
  return self->stream.refusal != NULL;
}

gboolean cif_transform_sink_event(GstBaseTransform *transform, GstEvent *event) {
  CifTransform *self = CIF_TRANSFORM(transform);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START)
    return start_flush(self, event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    return stop_flush(self, event);
  if (!GST_EVENT_IS_SERIALIZED(event))
    return CIF_BASE_TRANSFORM_METHODS->sink_event(transform, event);

  cif_frame_queue_drain(self->queue);
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT || GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
    cif_frame_queue_forget_refusal(self->queue);
  gboolean follows_tags = cif_transform_follows_tags(self);
  if (cif_tags_receive(&self->tags, event, follows_tags))
    return TRUE;
  cif_tags_catch_up(&self->tags, self->queue, follows_tags);
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
    report_last_flow(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
    return take_caps(self, event);
  return cif_tags_forward(&self->tags, event);
}

static GstEvent *map_pointer(CifTransform *self, GstEvent *event) {
  double x, y;
  GST_OBJECT_LOCK(self);
  gboolean is_negotiated = self->stream.is_negotiated;
  CifGeometry geometry = self->stream.geometry;
  GST_OBJECT_UNLOCK(self);
  if (!is_negotiated || !gst_navigation_event_get_coordinates(event, &x, &y))
    return event;
  CifPoint source = cif_geometry_to_input(&geometry, (CifPoint){x, y});
  /* A point that shows no ray is off the picture, as one on any other fill is. */
  if (!isfinite(source.x + source.y))
    source = (CifPoint){-1, -1};
  event = gst_event_make_writable(event);
  gst_navigation_event_set_coordinates(event, source.x, source.y);
  return event;
}

gboolean cif_transform_src_event(GstBaseTransform *transform, GstEvent *event) {
  CifTransform *self = CIF_TRANSFORM(transform);
  if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION)
    event = map_pointer(self, event);
  else if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
    cif_frame_queue_forget_refusal(self->queue);
  return CIF_BASE_TRANSFORM_METHODS->src_event(transform, event);
}

/* No frame waits for another, so the minimum stays. While a sink waits for the clock, the queue
 * keeps one frame without blocking upstream, and promises no more. */
static void add_latency(CifTransform *self, GstQuery *query) {
  const CifStream *stream = &self->stream;
  gboolean is_live;
  GstClockTime min, max;
  gst_query_parse_latency(query, &is_live, &min, &max);
  GST_OBJECT_LOCK(self);
  const GstVideoInfo *info = &stream->input.info;
  gboolean is_queued = cif_transform_depth(self) > 1 &&
                       !(stream->input.is_cuda_memory && stream->output.is_cuda_memory);
  if (stream->is_negotiated && !stream->is_idle && is_queued && info->fps_n > 0 &&
      GST_CLOCK_TIME_IS_VALID(max))
    max += gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n);
  GST_OBJECT_UNLOCK(self);
  gst_query_set_latency(query, is_live, min, max);
}

static gboolean answer_caps(CifTransform *self, GstPad *pad, GstQuery *query) {
  GstCaps *filter = NULL;
  gst_query_parse_caps(query, &filter);
  g_autoptr(GstCaps) caps = cif_transform_query_caps(self, pad, filter);
  gst_query_set_caps_result(query, caps);
  return TRUE;
}

gboolean cif_transform_query(GstBaseTransform *transform, GstPadDirection direction,
                             GstQuery *query) {
  CifTransform *self = CIF_TRANSFORM(transform);
  gboolean is_sink = direction == GST_PAD_SINK;
  GstQueryType type = GST_QUERY_TYPE(query);
  if (is_sink && GST_QUERY_IS_SERIALIZED(query))
    cif_frame_queue_drain(self->queue);
  if (type == GST_QUERY_CAPS)
    return answer_caps(self, is_sink ? transform->sinkpad : transform->srcpad, query);
  if (type == GST_QUERY_ALLOCATION && is_sink && self->tags.held.length > 0)
    return cif_transform_offer_pool(self, query);
  if (type == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  if (cif_engine_answer_query(&self->engine, query))
    return TRUE;
  gboolean answered = CIF_BASE_TRANSFORM_METHODS->query(transform, direction, query);
  if (answered && type == GST_QUERY_LATENCY)
    add_latency(self, query);
  return answered;
}
