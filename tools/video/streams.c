#include "tools/video/streams.h"

#include <gst/pbutils/pbutils.h>

GstCaps *stream_caps(GstPad *pad) {
  GstCaps *caps = gst_pad_get_current_caps(pad);
  return caps ? caps : gst_pad_query_caps(pad, NULL);
}

GstSegment stream_segment(GstPad *pad) {
  GstSegment segment = {0};
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
  if (event)
    gst_event_copy_segment(event, &segment);
  return segment;
}

gboolean stream_is_switched_off(GstPad *pad) {
  GstStreamFlags flags = GST_STREAM_FLAG_NONE;
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0);
  if (event)
    gst_event_parse_stream_flags(event, &flags);
  return (flags & GST_STREAM_FLAG_UNSELECT) != 0;
}

StreamKind stream_kind(const GstCaps *caps) {
  static const struct {
    const char *prefix;
    StreamKind kind;
  } KINDS[] = {{"video/", STREAM_VIDEO},
               {"image/", STREAM_VIDEO},
               {"audio/", STREAM_SOUND},
               {"text/x-raw", STREAM_SUBTITLES},
               {"subtitle/", STREAM_SUBTITLES},
               {"subpicture/", STREAM_SUBTITLES},
               {"closedcaption/", STREAM_SUBTITLES},
               {"application/x-ssa", STREAM_SUBTITLES},
               {"application/x-ass", STREAM_SUBTITLES},
               {"application/x-subtitle", STREAM_SUBTITLES}};
  for (guint i = 0; gst_caps_get_size(caps) > 0 && i < G_N_ELEMENTS(KINDS); i++)
    if (g_str_has_prefix(gst_structure_get_name(gst_caps_get_structure(caps, 0)), KINDS[i].prefix))
      return KINDS[i].kind;
  return STREAM_OTHER;
}

const char *stream_kind_name(StreamKind kind) {
  return (const char *[]){"another video track", "sound", "subtitles", "a data track"}[kind];
}

StreamSize stream_size(const GstCaps *caps) {
  StreamSize size = {0};
  if (stream_kind(caps) == STREAM_VIDEO)
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &size.width, "height",
                      G_TYPE_INT, &size.height, NULL);
  return size;
}

char *stream_codec(const GstCaps *caps) {
  gst_pb_utils_init();
  return gst_caps_is_fixed(caps) ? gst_pb_utils_get_codec_description(caps)
                                 : gst_caps_to_string(caps);
}
