/* What caps say about a stream. */
#pragma once

#include <gst/gst.h>

typedef enum { STREAM_VIDEO, STREAM_SOUND, STREAM_SUBTITLES, STREAM_OTHER } StreamKind;

typedef struct {
  int width, height; /* 0 if unknown */
} StreamSize;

/* The pad's caps or, if it has none yet, those that it can have. */
GstCaps *stream_caps(GstPad *pad);

/* Its format is undefined if the pad has none. */
GstSegment stream_segment(GstPad *pad);

gboolean stream_is_switched_off(GstPad *pad);

StreamKind stream_kind(const GstCaps *caps);
const char *stream_kind_name(StreamKind kind);
StreamSize stream_size(const GstCaps *caps);
char *stream_codec(const GstCaps *caps);
