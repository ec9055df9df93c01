/* A decodebin that never loses a demuxer's error. The stock one discards the errors of an element
 * while it plugs it in. A demuxer whose thread fails that early then leaves it waiting for ever. */
#pragma once

#include <gst/gst.h>

GstElement *decodebin_add(GstElement *pipeline);
