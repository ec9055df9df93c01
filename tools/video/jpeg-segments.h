/* Walking through the segments of a JPEG in memory. */
#pragma once

#include <gst/codecparsers/gstjpegparser.h>

/* Reads the next segment from `*offset` on, and moves past it. Fails unless it is whole. */
static inline gboolean jpeg_next_segment(const guint8 *data, gsize size, gsize *offset,
                                         GstJpegSegment *segment) {
  if (!gst_jpeg_parse(segment, data, size, *offset) || segment->size < 0)
    return FALSE;
  *offset = segment->offset + (gsize)segment->size;
  return *offset <= size;
}

static inline gboolean jpeg_is_frame_header(const GstJpegSegment *segment) {
  return segment->marker >= GST_JPEG_MARKER_SOF0 && segment->marker <= GST_JPEG_MARKER_SOF2;
}
