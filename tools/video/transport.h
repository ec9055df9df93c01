/* The tracks of an MPEG transport stream that its demuxer passes over without a word, such as DTS
 * sound. They are in its programme tables, but not among its streams. */
#pragma once

#include <gst/gst.h>

void transport_watch(GstElement *pipeline);

/* Once the pipeline has stopped. */
void transport_report_dropped(void);
