/* Colorimetry that GStreamer would lose. */
#pragma once

#include <gst/video/video.h>

/* What the caps state, and no defaults. GstVideoInfo drops all of it if the matrix is unknown. */
GstVideoColorimetry colorimetry_of(const GstCaps *caps);

/* qtdemux calls full range limited, and parsers put its word over the bitstream's. This makes the
 * parser's range win. The rest of the container's colorimetry, which can say more than a bitstream
 * does, stays. */
void colorimetry_take_range_from(GstElement *parser);

/* For y4mdec, which ignores a header that says that the range is full. */
void colorimetry_take_range_from_header(GstElement *decoder);
