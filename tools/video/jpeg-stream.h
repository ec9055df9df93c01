/* Motion JPEG with no container: one JPEG file after another, as cameras and FFmpeg write it. */
#pragma once

#include <gst/gst.h>

/* False for a photograph that has a preview, a depth map or the like appended. */
gboolean jpeg_stream_is_in(int descriptor);

/* An element that cuts such a stream into frames and gives them times, which it lacks. */
GstElement *jpeg_stream_add_parser(GstElement *pipeline);
