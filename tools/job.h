/* One run of the program, as its parts share it:
 *
 *   a picture or video reader -> the filter -> a picture, raw or video writer */
#pragma once

#include "tools/files.h"
#include "tools/formats.h"
#include "tools/options.h"
#include "tools/progress.h"

#include <vips/vips.h>

typedef struct {
  Options options;
  int source; /* the input's descriptor */
  Destination destination;
  Format format;

  GstElement *pipeline;
  GstElement *filter; /* a bin around `element` */
  GstElement *element;
  GstElement *writer;
  GstElement *muxer; /* NULL unless the output is a video */

  gboolean redacts;
  gboolean names_backend; /* the user chose it */
  const char *decoder;    /* of a video */
  char *video_codec;      /* in words, for when it has no decoder */

  VipsImage *picture; /* the input, unless it is a video */
  int n_pages_read;
  GstSample *result; /* the output, if it is a picture */

  Traits input_traits, output_traits; /* settled by the first frame */
  Progress progress;
} Job;
