#include "tools/elements.h"

#include "tools/report.h"

#define ADVICE "install its base, good, bad, ugly and libav plugins"

GstElement *add_element(GstElement *parent, const char *factory) {
  GstElement *element = gst_element_factory_make(factory, NULL);
  if (!element)
    fail("GStreamer has no element \"%s\"; " ADVICE, factory);
  gst_bin_add(GST_BIN(parent), element);
  return element;
}

GstElement *add_bin(GstElement *parent, const char *line) {
  GError *error = NULL;
  GstElement *bin =
      gst_parse_bin_from_description_full(line, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!bin)
    fail("GStreamer: %s; " ADVICE, error->message);
  gst_bin_add(GST_BIN(parent), bin);
  return bin;
}

GstElement *child_named(GstElement *bin, const char *name) {
  GstElement *child = gst_bin_get_by_name(GST_BIN(bin), name);
  gst_object_unref(child);
  return child;
}

GstPad *pad_named(GstElement *element, const char *name) {
  GstPad *pad = gst_element_get_static_pad(element, name);
  gst_object_unref(pad);
  return pad;
}

/* Caps are left to the negotiation, whose errors say more. */
void link_pads(GstPad *source, GstPad *sink) {
  GstPadLinkReturn result = gst_pad_link_full(source, sink, GST_PAD_LINK_CHECK_HIERARCHY);
  if (result != GST_PAD_LINK_OK)
    fail("cannot link %s:%s: %s", GST_DEBUG_PAD_NAME(source), gst_pad_link_get_name(result));
}
