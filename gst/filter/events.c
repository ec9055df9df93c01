#include "gst/filter/filter.h"

void cif_filter_set_flushing(GstCudaImgFilter *self, gboolean flushing) {
  cif_frame_queue_set_flushing(self->queue, flushing);
  GST_OBJECT_LOCK(self);
  g_autoptr(GstBufferPool) pool = gst_base_transform_get_buffer_pool(GST_BASE_TRANSFORM(self));
  GST_OBJECT_UNLOCK(self);
  if (pool && gst_buffer_pool_is_active(pool))
    gst_buffer_pool_set_flushing(pool, flushing);
}

gboolean cif_filter_follows_tags(GstCudaImgFilter *self) {
  GST_OBJECT_LOCK(self);
  gboolean follows = self->properties.settings.direction == GST_VIDEO_ORIENTATION_AUTO;
  GST_OBJECT_UNLOCK(self);
  return follows;
}

static gboolean parse_orientation(GstEvent *event, GstTagList **tags,
                                  GstVideoOrientationMethod *orientation) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_TAG)
    return FALSE;
  gst_event_parse_tag(event, tags);
  return gst_video_orientation_from_tag(*tags, orientation);
}

/* Some versions of GStreamer keep the tags when the same stream starts again. */
static gboolean ends_tags(GstCudaImgFilter *self, GstEvent *event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_STREAM_START)
    return FALSE;
  g_autoptr(GstEvent) kept =
      gst_pad_get_sticky_event(GST_BASE_TRANSFORM_SINK_PAD(self), GST_EVENT_TAG, 0);
  return kept == NULL;
}

static void note_orientation(GstCudaImgFilter *self, GstEvent *event) {
  GstTagList *tags = NULL;
  GstVideoOrientationMethod orientation = GST_VIDEO_ORIENTATION_AUTO;
  if (!ends_tags(self, event) && !parse_orientation(event, &tags, &orientation))
    return;
  GST_OBJECT_LOCK(self);
  if (tags && gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_GLOBAL)
    self->stream.global_orientation = orientation;
  else
    self->stream.stream_orientation = orientation;
  GST_OBJECT_UNLOCK(self);
}

/* Hands an event to the base class; downstream must not apply an orientation a second time. */
static gboolean forward(GstCudaImgFilter *self, GstEvent *event) {
  GstTagList *tags = NULL;
  if (self->stream.rewrites_tags &&
      parse_orientation(event, &tags, &(GstVideoOrientationMethod){0})) {
    tags = gst_tag_list_copy(tags);
    gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
    GstEvent *upright = gst_event_new_tag(tags);
    gst_event_set_seqnum(upright, gst_event_get_seqnum(event));
    gst_event_take(&event, upright);
  }
  return CIF_FILTER_PARENT->sink_event(GST_BASE_TRANSFORM(self), event);
}

/* Tags that have already gone downstream are sent again, rewritten or as they came. */
static void follow_direction(GstCudaImgFilter *self) {
  if (self->stream.rewrites_tags == cif_filter_follows_tags(self))
    return;
  self->stream.rewrites_tags = !self->stream.rewrites_tags;
  GstEvent *event;
  GstTagList *tags;
  for (guint i = 0;
       (event = gst_pad_get_sticky_event(GST_BASE_TRANSFORM_SINK_PAD(self), GST_EVENT_TAG, i));
       i++) {
    cif_frame_queue_drain(self->queue);
    if (self->stream.held_events.length == 0 &&
        parse_orientation(event, &tags, &(GstVideoOrientationMethod){0}))
      forward(self, event);
    else
      gst_event_unref(event);
  }
}

/* As on a pad, an event that is refused stays, with those after it, for the next try. */
gboolean cif_filter_catch_up_events(GstCudaImgFilter *self) {
  GQueue *held = &self->stream.held_events;
  follow_direction(self);
  while (held->length > 0 && forward(self, gst_event_ref(g_queue_peek_head(held))))
    gst_event_unref(g_queue_pop_head(held));
  return held->length == 0;
}

static GList *find_held(GstCudaImgFilter *self, GstEventType type) {
  GList *link = self->stream.held_events.head;
  while (link && GST_EVENT_TYPE(link->data) != type)
    link = link->next;
  return link;
}

/* The orientation tag comes after the caps, yet decides the size that downstream must be told. */
static gboolean hold(GstCudaImgFilter *self, GstEvent *event) {
  GstEventType type = GST_EVENT_TYPE(event);
  GList *earlier_caps = find_held(self, GST_EVENT_CAPS);
  gboolean can_wait = GST_EVENT_IS_STICKY(event) && type != GST_EVENT_EOS &&
                      !GST_PAD_IS_EOS(GST_BASE_TRANSFORM_SRC_PAD(self));
  if (type == GST_EVENT_CAPS && earlier_caps)
    gst_event_take((GstEvent **)&earlier_caps->data, event);
  else if (self->stream.held_events.length > 0
               ? can_wait
               : type == GST_EVENT_CAPS && cif_filter_follows_tags(self))
    g_queue_push_tail(&self->stream.held_events, event);
  else
    return FALSE;
  return TRUE;
}

static gboolean start_flush(GstCudaImgFilter *self, GstEvent *event) {
  cif_filter_set_flushing(self, TRUE);
  return CIF_FILTER_PARENT->sink_event(GST_BASE_TRANSFORM(self), event);
}

static gboolean stop_flush(GstCudaImgFilter *self, GstEvent *event) {
  cif_frame_queue_drain(self->queue);
  cif_filter_set_flushing(self, FALSE);
  for (GList *segment; (segment = find_held(self, GST_EVENT_SEGMENT));) {
    gst_event_unref(segment->data);
    g_queue_delete_link(&self->stream.held_events, segment);
  }
  self->stream.is_after_drop = FALSE;
  self->stream.n_processed = 0;
  return CIF_FILTER_PARENT->sink_event(GST_BASE_TRANSFORM(self), event);
}

/* Upstream has no frame left through which to learn that downstream refused the last ones. */
static void report_last_flow(GstCudaImgFilter *self) {
  GstFlowReturn flow = cif_frame_queue_take_flow(self->queue);
  if (flow < GST_FLOW_EOS && flow != GST_FLOW_ERROR)
    GST_ELEMENT_FLOW_ERROR(self, flow);
}

gboolean cif_filter_sink_event(GstBaseTransform *transform, GstEvent *event) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(transform);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START)
    return start_flush(self, event);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    return stop_flush(self, event);
  if (!GST_EVENT_IS_SERIALIZED(event))
    return CIF_FILTER_PARENT->sink_event(transform, event);

  cif_frame_queue_drain(self->queue);
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT || GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
    cif_frame_queue_forget_refusal(self->queue);
  note_orientation(self, event);
  if (hold(self, event))
    return TRUE;
  cif_filter_catch_up_events(self);
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
    report_last_flow(self);
  return forward(self, event);
}

static GstEvent *map_pointer(GstCudaImgFilter *self, GstEvent *event) {
  double x, y;
  GST_OBJECT_LOCK(self);
  gboolean is_negotiated = self->stream.is_negotiated;
  CifGeometry geometry = self->stream.geometry;
  GST_OBJECT_UNLOCK(self);
  if (!is_negotiated || !gst_navigation_event_get_coordinates(event, &x, &y))
    return event;
  cif_affine_apply(cif_geometry_source(&geometry), &x, &y);
  event = gst_event_make_writable(event);
  gst_navigation_event_set_coordinates(event, x, y);
  return event;
}

gboolean cif_filter_src_event(GstBaseTransform *transform, GstEvent *event) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(transform);
  if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION)
    event = map_pointer(self, event);
  else if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
    cif_frame_queue_forget_refusal(self->queue);
  return CIF_FILTER_PARENT->src_event(transform, event);
}

/* No frame waits for another, so the minimum stays. Like a queue's, ours can wait for downstream.
 */
static void add_latency(GstCudaImgFilter *self, GstQuery *query) {
  const CifStream *stream = &self->stream;
  gboolean is_live;
  GstClockTime min, max;
  gst_query_parse_latency(query, &is_live, &min, &max);
  GST_OBJECT_LOCK(self);
  const GstVideoInfo *info = &stream->input.info;
  if (stream->is_negotiated && !stream->is_idle && stream->max_in_flight > 1 && info->fps_n > 0 &&
      GST_CLOCK_TIME_IS_VALID(max))
    max += gst_util_uint64_scale_int(stream->max_in_flight * GST_SECOND, info->fps_d, info->fps_n);
  GST_OBJECT_UNLOCK(self);
  gst_query_set_latency(query, is_live, min, max);
}

static gboolean answer_caps(GstCudaImgFilter *self, GstPad *pad, GstQuery *query) {
  GstCaps *filter = NULL;
  gst_query_parse_caps(query, &filter);
  g_autoptr(GstCaps) caps = cif_filter_query_caps(self, pad, filter);
  gst_query_set_caps_result(query, caps);
  return TRUE;
}

gboolean cif_filter_query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(transform);
  gboolean is_sink = direction == GST_PAD_SINK;
  GstQueryType type = GST_QUERY_TYPE(query);
  if (is_sink && GST_QUERY_IS_SERIALIZED(query))
    cif_frame_queue_drain(self->queue);
  if (type == GST_QUERY_CAPS)
    return answer_caps(self, is_sink ? transform->sinkpad : transform->srcpad, query);
  if (type == GST_QUERY_ALLOCATION && is_sink && self->stream.held_events.length > 0)
    return cif_filter_offer_pool(self, query);
  if (type == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  if (cif_engine_answer_query(&self->engine, query))
    return TRUE;
  gboolean answered = CIF_FILTER_PARENT->query(transform, direction, query);
  if (answered && type == GST_QUERY_LATENCY)
    add_latency(self, query);
  return answered;
}
