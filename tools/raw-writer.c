#include "tools/raw-writer.h"

#include "tools/samples.h"

static GstFlowReturn write_frame(GstElement *sink, Job *job) {
  g_autoptr(GstSample) sample = sample_pull(sink);
  g_autoptr(GBytes) pixels = sample_pack_rows(sample, &(GstVideoInfo){0});
  destination_write(&job->destination, g_bytes_get_data(pixels, NULL), g_bytes_get_size(pixels));
  return GST_FLOW_OK;
}

void raw_writer_add(Job *job) {
  job->writer = sample_sink_add(job->pipeline, G_CALLBACK(write_frame), job);
}
