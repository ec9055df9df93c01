/**
 * SECTION:element-cudaimgfilter
 * @title: cudaimgfilter
 *
 * Redacts, crops, negates, blurs, reflects, rotates, scales and translates video, on the GPU or,
 * with the same result, on the CPU.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudaimgfilter op=reflect+blur sigma=3 ! autovideosink
 * ]|
 */
#include "gst/filter/filter.h"

#include "gst/common/caps.h"

enum { PROP_MAX_IN_FLIGHT = CIF_PROP_FIRST_OWN, PROP_N_THREADS, PROP_FIRST_SETTING };

/* One uploading, one computing, one downloading, and one to cover the threads' wake-ups. */
enum { DEFAULT_MAX_IN_FLIGHT = 4 };

G_DEFINE_TYPE_WITH_CODE(GstCudaImgFilter, gst_cuda_img_filter, GST_TYPE_BASE_TRANSFORM,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE(cudaimgfilter, "cudaimgfilter", GST_RANK_NONE,
                            gst_cuda_img_filter_get_type())

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(object);
  GST_OBJECT_LOCK(self);
  if (GST_VALUE_HOLDS_ARRAY(value))
    g_clear_error(&self->bad_regions);
  if (id >= PROP_FIRST_SETTING)
    cif_properties_set(&self->properties, id - PROP_FIRST_SETTING, value, &self->bad_regions);
  else if (id == PROP_MAX_IN_FLIGHT)
    self->max_in_flight = g_value_get_uint(value);
  else if (id == PROP_N_THREADS)
    self->engine.n_threads = g_value_get_uint(value);
  else
    cif_engine_set_property(&self->engine, id, value);
  GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(object);
  GST_OBJECT_LOCK(self);
  if (id >= PROP_FIRST_SETTING)
    cif_properties_get(&self->properties, id - PROP_FIRST_SETTING, value);
  else if (id == PROP_MAX_IN_FLIGHT)
    g_value_set_uint(value, self->max_in_flight);
  else if (id == PROP_N_THREADS)
    g_value_set_uint(value, self->engine.n_threads);
  else
    cif_engine_get_property(&self->engine, id, value);
  GST_OBJECT_UNLOCK(self);
}

static void reset_stream(GstCudaImgFilter *self) {
  CifStream *stream = &self->stream;
  g_queue_clear_full(&stream->held_events, (GDestroyNotify)gst_event_unref);
  g_clear_pointer(&stream->plan, cif_plan_unref);
  g_clear_pointer(&stream->regions, g_array_unref);
  GST_OBJECT_LOCK(self);
  *stream = (CifStream){.stream_orientation = GST_VIDEO_ORIENTATION_AUTO,
                        .global_orientation = GST_VIDEO_ORIENTATION_AUTO,
                        .plan_boxes = stream->plan_boxes,
                        .boxes = stream->boxes};
  GST_OBJECT_UNLOCK(self);
}

static gboolean start(GstBaseTransform *transform) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(transform);
  GST_OBJECT_LOCK(self);
  g_autofree char *unused = cif_properties_find_unused(&self->properties);
  self->stream.max_in_flight = self->max_in_flight;
  GST_OBJECT_UNLOCK(self);
  if (unused)
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", unused), (NULL));
  cif_frame_queue_set_flushing(self->queue, FALSE);
  return cif_engine_start(&self->engine);
}

static gboolean stop(GstBaseTransform *transform) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(transform);
  cif_frame_queue_stop(self->queue);
  cif_engine_stop(&self->engine);
  reset_stream(self);
  return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(element);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    if (cif_frame_queue_is_output_thread(self->queue)) {
      GST_ELEMENT_WARNING(
          self, CORE, STATE_CHANGE,
          ("Cannot stop in the thread that pushes its frames; use gst_element_call_async()"),
          (NULL));
      return GST_STATE_CHANGE_FAILURE;
    }
    /* Frees a streaming thread that waits for room in the queue or for an output buffer. */
    cif_filter_set_flushing(self, TRUE);
  }
  return GST_ELEMENT_CLASS(gst_cuda_img_filter_parent_class)->change_state(element, transition);
}

/* The base class counts only the frames that it pushes itself, which are none. */
static gboolean post_message(GstElement *element, GstMessage *message) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_QOS) {
    guint64 dropped = 0;
    gst_message_parse_qos_stats(message, NULL, NULL, &dropped);
    gst_message_set_qos_stats(message, GST_FORMAT_BUFFERS,
                              GST_CUDA_IMG_FILTER(element)->stream.n_processed, dropped);
  }
  return GST_ELEMENT_CLASS(gst_cuda_img_filter_parent_class)->post_message(element, message);
}

/* The base class leaves passthrough only if this exists; generate_output() does the work. */
static GstFlowReturn unused_transform(GstBaseTransform *transform, GstBuffer *input,
                                      GstBuffer *output) {
  g_return_val_if_reached(GST_FLOW_ERROR);
}

static void finalize(GObject *object) {
  GstCudaImgFilter *self = GST_CUDA_IMG_FILTER(object);
  cif_frame_queue_free(self->queue);
  cif_properties_clear(&self->properties);
  g_clear_error(&self->bad_regions);
  g_array_unref(self->stream.plan_boxes);
  g_array_unref(self->stream.boxes);
  G_OBJECT_CLASS(gst_cuda_img_filter_parent_class)->finalize(object);
}

static void gst_cuda_img_filter_init(GstCudaImgFilter *self) {
  cif_engine_init(&self->engine, GST_ELEMENT(self));
  cif_properties_init(&self->properties);
  self->queue = cif_filter_queue_new(self);
  self->max_in_flight = DEFAULT_MAX_IN_FLIGHT;
  self->stream.plan_boxes = g_array_new(FALSE, FALSE, sizeof(CifRect));
  self->stream.boxes = g_array_new(FALSE, FALSE, sizeof(CifRect));
  reset_stream(self);
}

static void install_properties(GObjectClass *object_class) {
  GParamFlags until_started = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  cif_properties_install(object_class, PROP_FIRST_SETTING);
  cif_engine_install_properties(object_class);
  g_object_class_install_property(
      object_class, PROP_MAX_IN_FLIGHT,
      g_param_spec_uint("max-in-flight", "Frames in flight",
                        "Frames being worked on at once; 1 finishes each in the calling thread", 1,
                        CIF_MAX_IN_FLIGHT, DEFAULT_MAX_IN_FLIGHT, until_started));
  g_object_class_install_property(
      object_class, PROP_N_THREADS,
      g_param_spec_uint(
          "n-threads", "Threads",
          "CPU threads for the CPU back end and for copies to and from pinned memory, "
          "at most one a core; 0 chooses",
          0, G_MAXUINT, 0, until_started));
}

static void gst_cuda_img_filter_class_init(GstCudaImgFilterClass *klass) {
  install_properties(G_OBJECT_CLASS(klass));
  G_OBJECT_CLASS(klass)->finalize = finalize;

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  g_autoptr(GstCaps) caps = cif_caps_template(CIF_FORMATS);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  gst_element_class_set_static_metadata(
      element_class, "CUDA image filter", "Filter/Effect/Video",
      "Redacts, crops, negates, blurs, reflects, rotates, scales and translates video", CIF_AUTHOR);
  element_class->change_state = change_state;
  element_class->post_message = post_message;

  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->transform_caps = cif_filter_negotiate;
  transform_class->accept_caps = cif_filter_accept_caps;
  transform_class->decide_allocation = cif_filter_decide_allocation;
  transform_class->propose_allocation = cif_filter_propose_allocation;
  transform_class->sink_event = cif_filter_sink_event;
  transform_class->src_event = cif_filter_src_event;
  transform_class->query = cif_filter_query;
  transform_class->submit_input_buffer = cif_filter_submit_input;
  transform_class->generate_output = cif_filter_generate_output;
  transform_class->transform = unused_transform;
}
