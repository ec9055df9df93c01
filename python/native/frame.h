/* A mapped sample, shared by a Python object and the arrays made from it. Nothing here needs the
 * interpreter, because a consumer may drop an array from any thread. */
#pragma once

#include "python/native/layout.h"

typedef struct {
  GstSample *sample;
  GstMapInfo map; /* zeros for a tensor of no items */
  Layout layout;
  DLDevice device;
  int is_lent; /* whether there ever was an array; atomic */
} Frame;

Frame *frame_new(GstSample *sample, GError **error);
void frame_unref(Frame *frame);

/* The result holds a reference until its deleter is called. */
DLManagedTensor *frame_lend(Frame *frame);
