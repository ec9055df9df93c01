#include "tools/video/jpeg-stream.h"

#include "tools/caps-probe.h"
#include "tools/elements.h"
#include "tools/video/jpeg-segments.h"

enum { FRAME_RATE = 25 }; /* as FFmpeg assumes */

static gboolean has_name(const GstJpegSegment *segment, const char *name) {
  enum { LENGTH_BYTES = 2 };
  return (gsize)segment->size >= LENGTH_BYTES + strlen(name) &&
         memcmp(segment->data + segment->offset + LENGTH_BYTES, name, strlen(name)) == 0;
}

/* Multi-picture data and XMP are where a photograph lists what follows it. */
static gboolean may_list_appendices(const GstJpegSegment *segment) {
  return (segment->marker == GST_JPEG_MARKER_APP2 && has_name(segment, "MPF")) ||
         (segment->marker == GST_JPEG_MARKER_APP1 && has_name(segment, "http://ns.adobe.com/"));
}

/* Moves past the frame at `*offset` and any padding. Gives its width and height as one number, or
 * 0 if there is no such frame. */
static guint32 pass_frame(const guint8 *data, gsize size, gsize *offset) {
  enum { SIDES_AT = 3 }; /* in the frame header, after its length and precision */
  if (*offset + 2 > size || GST_READ_UINT16_BE(data + *offset) != (0xff00 | GST_JPEG_MARKER_SOI))
    return 0;
  guint32 sides = 0;
  GstJpegSegment segment;
  do {
    if (!jpeg_next_segment(data, size, offset, &segment) || may_list_appendices(&segment))
      return 0;
    if (jpeg_is_frame_header(&segment) && (gsize)segment.size >= SIDES_AT + sizeof sides)
      sides = GST_READ_UINT32_BE(data + segment.offset + SIDES_AT);
  } while (segment.marker != GST_JPEG_MARKER_EOI);
  while (*offset < size && data[*offset] == 0)
    ++*offset;
  return sides;
}

gboolean jpeg_stream_is_in(int descriptor) {
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, FALSE, NULL);
  if (!file)
    return FALSE;
  const guint8 *data = (const guint8 *)g_mapped_file_get_contents(file);
  /* The parser's offsets are 32 bits wide. */
  gsize size = MIN(g_mapped_file_get_length(file), G_MAXINT32), offset = 0;
  guint32 sides = pass_frame(data, size, &offset);
  return sides != 0 && sides == pass_frame(data, size, &offset);
}

static GstPadProbeReturn give_rate(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  if (probed_caps(info))
    gst_structure_set(edit_probed_caps(info), "framerate", GST_TYPE_FRACTION, FRAME_RATE, 1, NULL);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn give_time(GstPad *pad, GstPadProbeInfo *info, gpointer next_time) {
  GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
  frame->pts = frame->dts = *(GstClockTime *)next_time;
  frame->duration = GST_SECOND / FRAME_RATE;
  *(GstClockTime *)next_time += frame->duration;
  return GST_PAD_PROBE_OK;
}

GstElement *jpeg_stream_add_parser(GstElement *pipeline) {
  GstElement *parser = add_element(pipeline, "jpegparse");
  GstPad *frames = pad_named(parser, "src");
  gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, give_rate, NULL, NULL);
  gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER, give_time, g_new0(GstClockTime, 1), g_free);
  return parser;
}
