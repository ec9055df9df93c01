/* Frames of one plane, on their way out of the pipeline. */
#pragma once

#include <gst/video/video.h>

/* `on_sample` handles appsink's new-sample signal. */
GstElement *sample_sink_add(GstElement *pipeline, GCallback on_sample, gpointer data);

GstSample *sample_pull(GstElement *sink);

/* The pixels with no padding between rows, and their description. */
GBytes *sample_pack_rows(GstSample *sample, GstVideoInfo *info);
