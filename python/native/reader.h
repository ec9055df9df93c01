/* A pipeline from a URI, through the caller's elements, to an appsink. */
#pragma once

#include <gst/app/gstappsink.h>

typedef struct {
  GstElement *pipeline;
  GstPad *entrance; /* of the caller's elements */
  GstAppSink *sink;
  pid_t process; /* that has its threads */
} Reader;

/* `caps` are what the sink takes. What goes wrong from the start on is posted on the bus. */
Reader *reader_new(const char *uri, const char *elements, const char *caps, GError **error);
void reader_stop(Reader *reader);
void reader_free(Reader *reader);

/* NULL if there is none in time, or none any more. */
GstSample *reader_pull(Reader *reader, GstClockTime timeout);
