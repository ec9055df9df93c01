#include "gst/common/transform/streaming.h"

#include "core/error.h"
#include "core/plan/ops.h"
#include "core/tensor/tensor.h"
#include "gst/common/interop.h"
#include "gst/common/metas.h"
#include "gst/common/pools.h"
#include "gst/common/transform/allocation.h"
#include "gst/common/transform/delivery.h"
#include "gst/common/transform/negotiation.h"

/* For a frame whose caps or pool could not be settled. */
static GstFlowReturn refused_flow(CifTransform *self) {
  CifStream *stream = &self->stream;
  if (GST_PAD_IS_FLUSHING(GST_BASE_TRANSFORM_SRC_PAD(self)))
    return GST_FLOW_FLUSHING;
  if (stream->refusal && !stream->has_reported_refusal) {
    stream->has_reported_refusal = TRUE;
    cif_post_error(self, stream->refusal);
  }
  return GST_FLOW_NOT_NEGOTIATED;
}

static void follow_controllers(GstBaseTransform *transform, GstBuffer *input) {
  if (transform->segment.format != GST_FORMAT_TIME)
    return;
  GstClockTime start = GST_BUFFER_PTS(input);
  GstClockTime stream_time =
      gst_segment_to_stream_time(&transform->segment, GST_FORMAT_TIME, start);
  if (GST_CLOCK_TIME_IS_VALID(stream_time))
    gst_object_sync_values(GST_OBJECT(transform), stream_time);
  if (GST_CLOCK_TIME_IS_VALID(start))
    transform->segment.position =
        start + (GST_BUFFER_DURATION_IS_VALID(input) ? GST_BUFFER_DURATION(input) : 0);
}

static void follow_context(CifTransform *self, GstBuffer *input) {
  CifContext *context = cif_engine_better_context(&self->engine, input);
  if (context) {
    cif_frame_queue_drain(self->queue);
    cif_engine_move_to(&self->engine, context);
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(self));
  }
  if (self->engine.context)
    cif_interop_adopt_stream(GST_ELEMENT(self), self->engine.context, input);
}

static void find_boxes(CifTransform *self, GstBuffer *input) {
  CifStream *stream = &self->stream;
  const GstSegment *segment = &self->parent.segment;
  GstClockTime time =
      segment->format == GST_FORMAT_TIME
          ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(input))
          : GST_CLOCK_TIME_NONE;
  CifArrival frame = {input, &stream->input, time, &stream->settings, stream->regions};
  cif_redactor_find_boxes(&self->redactor, &frame, stream->boxes);
}

GstFlowReturn cif_transform_submit_input(GstBaseTransform *transform, gboolean is_discont,
                                         GstBuffer *input) {
  CifTransform *self = CIF_TRANSFORM(transform);
  g_autoptr(GError) error = NULL;
  follow_context(self, input);
  if (!cif_tags_catch_up(&self->tags, self->queue, cif_transform_follows_tags(self))) {
    gst_buffer_unref(input);
    return refused_flow(self);
  }
  follow_controllers(transform, input);
  if (!cif_transform_follow_settings(self, &error)) {
    gst_buffer_unref(input);
    return cif_delivery_fail(self, self->queue, error);
  }
  /* The base class renegotiates if it must, and drops the frame if QoS says so. */
  g_autoptr(GstBuffer) kept = gst_buffer_ref(input);
  GstFlowReturn flow =
      CIF_BASE_TRANSFORM_METHODS->submit_input_buffer(transform, is_discont, input);
  self->stream.is_after_drop |= flow == GST_BASE_TRANSFORM_FLOW_DROPPED;
  /* Later frames may rely on this one's detections being held. */
  if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED && self->stream.is_negotiated)
    find_boxes(self, kept);
  return flow == GST_FLOW_NOT_NEGOTIATED ? refused_flow(self) : flow;
}

/* No frame goes out that lacks a box which was asked for. */
static gboolean check_regions(CifTransform *self, GError **error) {
  CifStream *stream = &self->stream;
  gboolean redacts = (stream->settings.ops & CIF_OP_REDACT) != 0;
  if (!redacts && !stream->awaits_redact)
    return TRUE;
  GST_OBJECT_LOCK(self);
  if (self->properties.values.regions.error)
    *error = g_error_copy(self->properties.values.regions.error);
  GST_OBJECT_UNLOCK(self);
  if (*error)
    return FALSE;
  stream->awaits_redact = !redacts && stream->regions->len > 0;
  return !stream->awaits_redact ||
         cif_fail(
             error, CIF_ERROR_INPUT, "%s",
             self->properties.is_tensor
                 ? "regions does nothing without source=regions; set that, or clear regions"
                 : "regions hides nothing without op=redact; add redact to op, or clear regions");
}

static gboolean collect_boxes(CifTransform *self, GstBuffer *input, GError **error) {
  if (!check_regions(self, error))
    return FALSE;
  find_boxes(self, input);
  g_autofree char *warning =
      self->stream.settings.ops & CIF_OP_REDACT ? cif_redactor_take_warning(&self->redactor) : NULL;
  if (warning)
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", warning), (NULL));
  return TRUE;
}

static gboolean is_interlaced(const CifStream *stream, GstBuffer *input) {
  GstVideoInterlaceMode mode = GST_VIDEO_INFO_INTERLACE_MODE(&stream->input.info);
  return mode == GST_VIDEO_INTERLACE_MODE_MIXED
             ? GST_BUFFER_FLAG_IS_SET(input, GST_VIDEO_BUFFER_FLAG_INTERLACED)
             : mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
}

/* It stands for a frame that is missing, and has no pixels. */
static gboolean is_empty_gap(GstBuffer *buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

static gboolean check_interlacing(const CifStream *stream, GstBuffer *input, GError **error) {
  gboolean on_gpu = stream->input.is_cuda_memory;
  return stream->output.item_bytes || is_empty_gap(input) || !is_interlaced(stream, input) ||
         cif_ops_keep_rows(&stream->settings, &stream->geometry) ||
         cif_fail(error, CIF_ERROR_INPUT,
                  "These settings would move or mix the rows of an interlaced frame; put "
                  "%s before this element%s",
                  on_gpu ? "\"cudadownload ! video/x-raw ! deinterlace\"" : "deinterlace",
                  on_gpu ? ", since deinterlace leaves CUDA memory as it is" : "");
}

/* Upstream may pad rows because we said that we read video metas; downstream has said no such
 * thing. */
static gboolean can_pass_through(const CifStream *stream, const CifPlacement *placement) {
  return stream->is_idle && stream->boxes->len == 0 &&
         (placement->is_default || stream->input.is_cuda_memory || !stream->offered_video_meta ||
          (stream->needs_pool && stream->downstream_takes_meta));
}

/* The first frame that needs work after a start in passthrough has the pools decided, and so
 * does a tensor with more items than any before. */
static GstBufferPool *output_pool(CifTransform *self, guint n_items) {
  GstBaseTransform *transform = GST_BASE_TRANSFORM(self);
  gboolean outgrows = n_items > MAX(self->stream.pooled_items, 1);
  if (outgrows) {
    GST_OBJECT_LOCK(self);
    self->stream.pooled_items = n_items + n_items / 2;
    GST_OBJECT_UNLOCK(self);
  }
  if (!self->stream.needs_pool || outgrows) {
    if (!self->stream.needs_pool)
      gst_base_transform_reconfigure_sink(transform);
    self->stream.needs_pool = TRUE;
    gst_base_transform_reconfigure_src(transform);
    self->stream.is_amid_frame = TRUE;
    gboolean is_decided = gst_base_transform_reconfigure(transform);
    self->stream.is_amid_frame = FALSE;
    if (!is_decided)
      return NULL;
  }
  return gst_base_transform_get_buffer_pool(transform);
}

static void follow_crop_meta(CifTransform *self, GstBuffer *input) {
  CifStream *stream = &self->stream;
  CifRect visible = cif_frame_visible(input, &stream->input);
  if (memcmp(&visible, &stream->geometry.visible, sizeof visible) == 0)
    return;
  g_clear_pointer(&stream->plan, cif_plan_unref);
  GST_OBJECT_LOCK(self);
  stream->geometry.visible = visible;
  GST_OBJECT_UNLOCK(self);
}

/* Only a tensor of boxes changes its size under one plan. */
static CifPlan *plan_of_size(CifStream *stream, const CifVideo *output) {
  if (stream->plan->output.planes[0].row_bytes != output->size.planes[0].row_bytes) {
    g_autoptr(CifPlan) old = stream->plan;
    stream->plan = cif_plan_new_for_items(old, stream->boxes->len);
  }
  return stream->plan;
}

/* With no output, it only measures. */
static CifPlan *current_plan(CifTransform *self, const CifVideo *output, gboolean has_fields) {
  CifStream *stream = &self->stream;
  gboolean has_boxes = stream->boxes->len > 0, only_measures = output == NULL;
  if (stream->plan && has_boxes == stream->plan_has_boxes &&
      has_fields == stream->plan_is_interlaced &&
      only_measures == (stream->plan->output.n_planes == 0))
    return output ? plan_of_size(stream, output) : stream->plan;
  const CifGeometry *geometry = &stream->geometry;
  g_clear_pointer(&stream->plan, cif_plan_unref);
  stream->plan = only_measures ? cif_plan_new_measure(&geometry->input_format,
                                                      geometry->input.width, geometry->input.height)
                               : CIF_TRANSFORM_GET_CLASS(self)->new_plan(self, has_fields);
  stream->plan_is_interlaced = has_fields;
  stream->plan_has_boxes = has_boxes;
  if (gst_debug_category_get_threshold(cif_debug) >= GST_LEVEL_DEBUG) {
    g_autofree char *text = cif_plan_to_string(stream->plan);
    GST_DEBUG_OBJECT(self, "new plan:\n%s", text);
  }
  return stream->plan;
}

/* Finding the pool may negotiate, so only then is it known what the buffer must hold. */
static GstFlowReturn acquire_output(CifTransform *self, guint n_items, GstBuffer **output,
                                    CifVideo *video, GError **error) {
  g_autoptr(GstBufferPool) pool = output_pool(self, n_items);
  if (!pool)
    return refused_flow(self);
  *video = self->stream.output;
  if (video->item_bytes &&
      !CIF_TRANSFORM_GET_CLASS(self)->count_items(&self->stream, &n_items, error))
    return GST_FLOW_ERROR;
  if (video->item_bytes)
    cif_video_hold_items(video, n_items);
  if (!gst_buffer_pool_is_active(pool) && !gst_buffer_pool_set_active(pool, TRUE)) {
    g_set_error(error, CIF_ERROR, CIF_ERROR_MEMORY, "Out of memory for the pool of output frames");
    return GST_FLOW_ERROR;
  }
  /* A flush that began before the pool was active could not wake a wait for it. */
  if (cif_frame_queue_is_flushing(self->queue))
    return GST_FLOW_FLUSHING;
  GstFlowReturn flow = cif_pools_acquire(pool, video, TRUE, output, NULL);
  if (flow != GST_FLOW_ERROR)
    return flow;
  /* Downstream's allocator may have no room for as many frames as are in flight. */
  cif_frame_queue_drain(self->queue);
  return cif_pools_acquire(pool, video, TRUE, output, error);
}

static GstBuffer *empty_tensor_new(CifTransform *self, GstBuffer *input) {
  GstBuffer *empty = gst_buffer_new();
  cif_meta_copy_end(CIF_TRANSFORM_GET_CLASS(self)->annotate(self, empty, input), empty);
  CIF_TRANSFORM_GET_CLASS(self)->finish(self, empty);
  return empty;
}

/* Takes over the reference to the input. */
static GstFlowReturn start_frame(CifTransform *self, GstBuffer *buffer, CifQueuedFrame *frame,
                                 GError **error) {
  CifStream *stream = &self->stream;
  g_autoptr(GstBuffer) input = buffer;
  GstBuffer *output = NULL;
  const CifTransformClass *klass = CIF_TRANSFORM_GET_CLASS(self);
  CifPlacement placement;
  CifVideo video = stream->output;
  guint n_items = 1;
  if (is_empty_gap(input)) {
    frame->untouched = g_steal_pointer(&input);
    return GST_FLOW_OK;
  }
  if (!cif_placement_find(&placement, input, &stream->input, error) ||
      !collect_boxes(self, input, error) ||
      (klass->count_items && !klass->count_items(stream, &n_items, error)))
    return GST_FLOW_ERROR;
  if (n_items == 0) {
    frame->untouched = empty_tensor_new(self, input);
    return GST_FLOW_OK;
  }
  gboolean passes = can_pass_through(stream, &placement);
  if (passes && !stream->settings.post_stats) {
    frame->untouched = g_steal_pointer(&input);
    return GST_FLOW_OK;
  }
  if (!passes) {
    GstFlowReturn flow = acquire_output(self, n_items, &output, &video, error);
    if (flow != GST_FLOW_OK)
      return flow;
    follow_crop_meta(self, input);
  }
  CifPlan *plan = current_plan(self, passes ? NULL : &video, is_interlaced(stream, input));
  if (output)
    frame->metas = klass->annotate(self, output, input);
  CifBoxes boxes = {(const CifRect *)stream->boxes->data, stream->boxes->len};
  frame->run = cif_engine_run(&self->engine, plan, boxes, g_steal_pointer(&input), &stream->input,
                              output, &video, error);
  /* Hundreds of detections take as long as a frame's trip over the bus. So they are left to the
   * output thread, unless that would keep the input for longer. */
  if (!frame->run || !frame->run->input.buffer)
    cif_meta_copy_end(g_steal_pointer(&frame->metas), frame->run ? output : NULL);
  return frame->run ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* Frames are pushed by the queue, so the base class is given none. */
GstFlowReturn cif_transform_generate_output(GstBaseTransform *transform, GstBuffer **output) {
  CifTransform *self = CIF_TRANSFORM(transform);
  CifStream *stream = &self->stream;
  g_autoptr(GstBuffer) input = g_steal_pointer(&transform->queued_buf);
  g_autoptr(GError) error = NULL;
  *output = NULL;
  if (!stream->is_negotiated)
    return refused_flow(self);
  if (!check_interlacing(stream, input, &error))
    return cif_delivery_fail(self, self->queue, error);
  if (stream->is_after_drop) {
    input = cif_metas_make_writable(input);
    GST_BUFFER_FLAG_SET(input, GST_BUFFER_FLAG_DISCONT);
    stream->is_after_drop = FALSE;
  }

  guint depth = cif_transform_depth(self);
  self->engine.max_active = stream->max_in_flight ? (int)depth : 0;
  GstFlowReturn flow = cif_frame_queue_wait_for_room(self->queue, depth + 1);
  g_autofree CifQueuedFrame *frame = g_new0(CifQueuedFrame, 1);
  if (flow == GST_FLOW_OK)
    flow = start_frame(self, g_steal_pointer(&input), frame, &error);
  if (flow != GST_FLOW_OK)
    return error ? cif_delivery_fail(self, self->queue, error) : flow;
  stream->n_processed++;
  cif_transform_announce_needs(self);
  gst_base_transform_set_passthrough(transform,
                                     stream->is_idle && !(stream->settings.ops & CIF_OP_REDACT));

  /* With no sink, upstream must hear of it now: this may be its only frame. */
  if (depth == 1 || !frame->run || frame->run->job.progress == CIF_JOB_HANDED_OVER ||
      !gst_pad_is_linked(transform->srcpad))
    cif_frame_queue_deliver(self->queue, g_steal_pointer(&frame));
  else
    cif_frame_queue_add(self->queue, g_steal_pointer(&frame));
  /* The back end may have one frame too many, and then upstream waits. */
  cif_frame_queue_wait_for_room(self->queue, depth + 1);
  cif_frame_queue_keep_pace(self->queue);
  return cif_frame_queue_take_flow(self->queue);
}
