/* Making up for faults of stock elements. The command and the Python package share this. */
#pragma once

#include <gst/gst.h>

/* For those that a decodebin or uridecodebin will plug in. */
void mend_plugged_elements(GstElement *decodebin);
