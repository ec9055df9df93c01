#include "gst/common/transform/delivery.h"

#include "gst/common/transform/transform.h"

static void append_value(GValue *array, GType type, double number) {
  GValue value = G_VALUE_INIT;
  g_value_init(&value, type);
  if (type == G_TYPE_INT)
    g_value_set_int(&value, (int)number);
  else
    g_value_set_double(&value, number);
  gst_value_array_append_and_take_value(array, &value);
}

static void post_stats(GstElement *element, const CifJob *job, GstClockTime timestamp) {
  GValue means = G_VALUE_INIT, minima = G_VALUE_INIT, maxima = G_VALUE_INIT;
  g_value_init(&means, GST_TYPE_ARRAY);
  g_value_init(&minima, GST_TYPE_ARRAY);
  g_value_init(&maxima, GST_TYPE_ARRAY);
  for (int i = 0; i < job->plan->n_measured; i++) {
    const CifComponent *component = &job->plan->measured[i];
    append_value(&means, G_TYPE_DOUBLE,
                 (double)job->stats[i].sum / ((double)component->width * component->height));
    append_value(&minima, G_TYPE_INT, job->stats[i].min);
    append_value(&maxima, G_TYPE_INT, job->stats[i].max);
  }
  GstStructure *stats =
      gst_structure_new("cudaimgfilter", "timestamp", G_TYPE_UINT64, timestamp, NULL);
  gst_structure_take_value(stats, "mean", &means);
  gst_structure_take_value(stats, "min", &minima);
  gst_structure_take_value(stats, "max", &maxima);
  gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), stats));
}

static GstBuffer *finish_frame(gpointer data, gboolean is_wanted, gpointer element) {
  g_autofree CifQueuedFrame *frame = data;
  if (!frame->run)
    return frame->untouched;
  g_autoptr(GError) error = NULL;
  cif_meta_copy_end(frame->metas, frame->run->output.buffer);
  GstBuffer *buffer = cif_run_finish(frame->run, &error);
  if (is_wanted && !buffer)
    cif_post_error(element, error);
  else if (is_wanted && frame->run->job.plan->n_measured > 0)
    post_stats(element, &frame->run->job, GST_BUFFER_PTS(buffer));
  cif_run_free(frame->run);
  if (is_wanted && buffer && CIF_TRANSFORM_GET_CLASS(element)->finish)
    CIF_TRANSFORM_GET_CLASS(element)->finish(element, buffer);
  return buffer;
}

static GstFlowReturn push_frame(GstBuffer *buffer, gpointer element) {
  return gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(element), buffer);
}

CifFrameQueue *cif_delivery_queue_new(GstBaseTransform *element) {
  return cif_frame_queue_new((CifFrameCallbacks){finish_frame, push_frame, element});
}

GstFlowReturn cif_delivery_fail(gpointer element, CifFrameQueue *queue, const GError *error) {
  if (cif_frame_queue_fail(queue))
    cif_post_error(element, error);
  return GST_FLOW_ERROR;
}
