#include "gst/common/transform/transform.h"

#include "gst/common/transform/allocation.h"
#include "gst/common/transform/delivery.h"
#include "gst/common/transform/events.h"
#include "gst/common/transform/negotiation.h"
#include "gst/common/transform/streaming.h"

enum { PROP_MAX_IN_FLIGHT = CIF_PROP_FIRST_OWN, PROP_N_THREADS };

G_DEFINE_ABSTRACT_TYPE(CifTransform, cif_transform, GST_TYPE_BASE_TRANSFORM)

static void set_setting(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  cif_properties_set(&CIF_TRANSFORM(object)->properties, id, value);
  GST_OBJECT_UNLOCK(object);
}

static void get_setting(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  cif_properties_get(&CIF_TRANSFORM(object)->properties, id, value);
  GST_OBJECT_UNLOCK(object);
}

void cif_transform_class_install_settings(CifTransformClass *klass,
                                          void (*install)(GObjectClass *klass)) {
  G_OBJECT_CLASS(klass)->set_property = set_setting;
  G_OBJECT_CLASS(klass)->get_property = get_setting;
  install(G_OBJECT_CLASS(klass));
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  CifTransform *self = CIF_TRANSFORM(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_MAX_IN_FLIGHT)
    self->max_in_flight = g_value_get_uint(value);
  else if (id == PROP_N_THREADS)
    self->engine.n_threads = g_value_get_uint(value);
  else
    cif_engine_set_property(&self->engine, id, value);
  GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  CifTransform *self = CIF_TRANSFORM(object);
  GST_OBJECT_LOCK(self);
  if (id == PROP_MAX_IN_FLIGHT)
    g_value_set_uint(value, self->max_in_flight);
  else if (id == PROP_N_THREADS)
    g_value_set_uint(value, self->engine.n_threads);
  else
    cif_engine_get_property(&self->engine, id, value);
  GST_OBJECT_UNLOCK(self);
}

static void reset_stream(CifTransform *self) {
  CifStream *stream = &self->stream;
  cif_tags_reset(&self->tags, GST_BASE_TRANSFORM(self));
  cif_redactor_flush(&self->redactor);
  self->redactor.has_warned = FALSE;
  g_clear_pointer(&stream->plan, cif_plan_unref);
  g_clear_pointer(&stream->regions, g_array_unref);
  g_clear_error(&stream->refusal);
  g_free(stream->unused_levels);
  GST_OBJECT_LOCK(self);
  *stream = (CifStream){.boxes = stream->boxes};
  GST_OBJECT_UNLOCK(self);
}

static gboolean start(GstBaseTransform *transform) {
  CifTransform *self = CIF_TRANSFORM(transform);
  GST_OBJECT_LOCK(self);
  g_autofree char *unused = cif_properties_find_unused(&self->properties, FALSE);
  g_free(self->stream.unused_levels);
  self->stream.unused_levels = cif_properties_find_unused(&self->properties, TRUE);
  self->stream.awaits_redact = cif_properties_ignore_regions(&self->properties);
  self->stream.max_in_flight = self->max_in_flight;
  GST_OBJECT_UNLOCK(self);
  if (unused)
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", unused), (NULL));
  cif_frame_queue_set_flushing(self->queue, FALSE);
  return cif_engine_start(&self->engine);
}

static gboolean stop(GstBaseTransform *transform) {
  CifTransform *self = CIF_TRANSFORM(transform);
  cif_frame_queue_stop(self->queue);
  /* A pad that is shut still lets upstream's allocation query in. */
  GST_PAD_STREAM_LOCK(transform->sinkpad);
  cif_engine_stop(&self->engine);
  reset_stream(self);
  GST_PAD_STREAM_UNLOCK(transform->sinkpad);
  return TRUE;
}

/* The sink pad opens before start(), which takes long for CUDA. A running upstream must wait. */
static GstStateChangeReturn start_pads(GstElement *element) {
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD(element);
  GST_PAD_STREAM_LOCK(sink);
  GstStateChangeReturn result = GST_ELEMENT_CLASS(cif_transform_parent_class)
                                    ->change_state(element, GST_STATE_CHANGE_READY_TO_PAUSED);
  GST_PAD_STREAM_UNLOCK(sink);
  return result;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  CifTransform *self = CIF_TRANSFORM(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    return start_pads(element);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    if (cif_frame_queue_is_output_thread(self->queue)) {
      GST_ELEMENT_WARNING(
          self, CORE, STATE_CHANGE,
          ("Cannot stop in the thread that pushes its frames; use gst_element_call_async()"),
          (NULL));
      return GST_STATE_CHANGE_FAILURE;
    }
    /* Frees a streaming thread that waits for room in the queue or for an output buffer. */
    cif_transform_set_flushing(self, TRUE);
  }
  return GST_ELEMENT_CLASS(cif_transform_parent_class)->change_state(element, transition);
}

/* GstBaseTransform says "not negotiated" for every frame, beside our one error with the cause. */
static gboolean is_bare_refusal(GstMessage *message) {
  g_autoptr(GError) warning = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
    gst_message_parse_warning(message, &warning, NULL);
  return g_error_matches(warning, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT);
}

static gboolean post_message(GstElement *element, GstMessage *message) {
  if (is_bare_refusal(message)) {
    gst_message_unref(message);
    return TRUE;
  }
  /* GstBaseTransform counts only the frames that it pushes itself, which are none. */
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_QOS) {
    guint64 dropped = 0;
    gst_message_parse_qos_stats(message, NULL, NULL, &dropped);
    gst_message_set_qos_stats(message, GST_FORMAT_BUFFERS,
                              CIF_TRANSFORM(element)->stream.n_processed, dropped);
  }
  return GST_ELEMENT_CLASS(cif_transform_parent_class)->post_message(element, message);
}

/* The base class leaves passthrough only if this exists; generate_output() does the work. */
static GstFlowReturn unused_transform(GstBaseTransform *transform, GstBuffer *input,
                                      GstBuffer *output) {
  g_return_val_if_reached(GST_FLOW_ERROR);
}

/* The element's class has the defaults, and only now is it known. */
static void constructed(GObject *object) {
  G_OBJECT_CLASS(cif_transform_parent_class)->constructed(object);
  cif_properties_take_defaults(&CIF_TRANSFORM(object)->properties, G_OBJECT_GET_CLASS(object));
}

static void finalize(GObject *object) {
  CifTransform *self = CIF_TRANSFORM(object);
  cif_frame_queue_free(self->queue);
  cif_properties_clear(&self->properties);
  cif_redactor_clear(&self->redactor);
  g_array_unref(self->stream.boxes);
  G_OBJECT_CLASS(cif_transform_parent_class)->finalize(object);
}

static void cif_transform_init(CifTransform *self) {
  cif_engine_init(&self->engine, GST_ELEMENT(self));
  self->queue = cif_delivery_queue_new(GST_BASE_TRANSFORM(self));
  cif_redactor_init(&self->redactor);
  self->stream.boxes = g_array_new(FALSE, FALSE, sizeof(CifRect));
  reset_stream(self);
}

static void install_properties(GObjectClass *object_class) {
  GParamFlags until_started = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  cif_engine_install_properties(object_class);
  g_object_class_install_property(
      object_class, PROP_MAX_IN_FLIGHT,
      g_param_spec_uint(
          "max-in-flight", "Frames in flight",
          "Frames being worked on at once; 1 finishes each in the calling thread; 0 chooses", 0,
          CIF_MAX_IN_FLIGHT, 0, until_started));
  g_object_class_install_property(
      object_class, PROP_N_THREADS,
      g_param_spec_uint(
          "n-threads", "Threads",
          "CPU threads for the CPU back end and for copies to and from pinned memory, "
          "at most one a core; 0 chooses",
          0, G_MAXUINT, 0, until_started));
}

static void cif_transform_class_init(CifTransformClass *klass) {
  install_properties(G_OBJECT_CLASS(klass));
  G_OBJECT_CLASS(klass)->constructed = constructed;
  G_OBJECT_CLASS(klass)->finalize = finalize;

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  element_class->post_message = post_message;

  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->transform_caps = cif_transform_negotiate;
  transform_class->accept_caps = cif_transform_accept_caps;
  transform_class->decide_allocation = cif_transform_decide_allocation;
  transform_class->propose_allocation = cif_transform_propose_allocation;
  transform_class->sink_event = cif_transform_sink_event;
  transform_class->src_event = cif_transform_src_event;
  transform_class->query = cif_transform_query;
  transform_class->submit_input_buffer = cif_transform_submit_input;
  transform_class->generate_output = cif_transform_generate_output;
  transform_class->transform = unused_transform;
}
