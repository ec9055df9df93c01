/* Making and joining GStreamer elements, where a failure ends the program. */
#pragma once

#include <gst/gst.h>

GstElement *add_element(GstElement *parent, const char *factory);

/* A bin with its loose ends as pads "sink" and "src". The line must hold no text of the user's. */
GstElement *add_bin(GstElement *parent, const char *line);

/* The reference stays the bin's. */
GstElement *child_named(GstElement *bin, const char *name);

/* The reference stays the element's. */
GstPad *pad_named(GstElement *element, const char *name);

void link_pads(GstPad *source, GstPad *sink);
