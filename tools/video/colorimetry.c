#include "tools/video/colorimetry.h"

#include "tools/caps-probe.h"

GstVideoColorimetry colorimetry_of(const GstCaps *caps) {
  GstVideoColorimetry colorimetry = {0};
  const char *text = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
  if (text)
    gst_video_colorimetry_from_string(&colorimetry, text);
  return colorimetry;
}

static void set_probed_colorimetry(GstPadProbeInfo *info, const GstVideoColorimetry *colorimetry) {
  g_autofree char *text = gst_video_colorimetry_to_string(colorimetry);
  if (text)
    gst_structure_set(edit_probed_caps(info), "colorimetry", G_TYPE_STRING, text, NULL);
}

static GstPadProbeReturn set_aside(GstPad *pad, GstPadProbeInfo *info, gpointer container) {
  GstCaps *caps = probed_caps(info);
  if (!caps)
    return GST_PAD_PROBE_OK;
  *(GstVideoColorimetry *)container = colorimetry_of(caps);
  gst_structure_remove_field(edit_probed_caps(info), "colorimetry");
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn fill_in(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  const GstVideoColorimetry *container = data;
  GstCaps *caps = probed_caps(info);
  if (!caps)
    return GST_PAD_PROBE_OK;
  GstVideoColorimetry merged = colorimetry_of(caps);
  /* Limited is the default anyway, and a decoder may yet find that it is wrong. */
  if (!merged.range && container->range == GST_VIDEO_COLOR_RANGE_0_255)
    merged.range = container->range;
  merged.matrix = container->matrix ? container->matrix : merged.matrix;
  merged.transfer = container->transfer ? container->transfer : merged.transfer;
  merged.primaries = container->primaries ? container->primaries : merged.primaries;
  set_probed_colorimetry(info, &merged);
  return GST_PAD_PROBE_OK;
}

void colorimetry_take_range_from(GstElement *parser) {
  if (parser->numsinkpads != 1 || parser->numsrcpads != 1)
    return;
  GstVideoColorimetry *container = g_new0(GstVideoColorimetry, 1);
  gst_pad_add_probe(parser->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, set_aside,
                    container, g_free);
  gst_pad_add_probe(parser->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, fill_in, container,
                    NULL);
}

static GstPadProbeReturn widen_range(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstCaps *caps = probed_caps(info);
  if (!caps)
    return GST_PAD_PROBE_OK;
  GstVideoColorimetry colorimetry = colorimetry_of(caps);
  colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  set_probed_colorimetry(info, &colorimetry);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn read_header(GstPad *pad, GstPadProbeInfo *info, gpointer output) {
  char header[256] = {0};
  gst_buffer_extract(info->data, 0, header, sizeof header - 1);
  header[strcspn(header, "\n")] = 0;
  if (strstr(header, " XCOLORRANGE=FULL"))
    gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, widen_range, NULL, NULL);
  return GST_PAD_PROBE_REMOVE;
}

void colorimetry_take_range_from_header(GstElement *decoder) {
  gst_pad_add_probe(decoder->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, read_header,
                    decoder->srcpads->data, NULL);
}
