/* How a sample's bytes make an array. */
#pragma once

#include <dlpack/dlpack.h>
#include <gst/gst.h>

typedef struct {
  DLDataType type;
  int n_dimensions;
  int64_t shape[4], strides[4]; /* in elements */
  gsize offset;                 /* in bytes */
} Layout;

/* Fails for caps that are no single array, and for a buffer that is too small for its caps. */
gboolean layout_init(Layout *layout, GstSample *sample, GError **error);

/* What cudaimgtensor says about each item, or NULL. */
const GstStructure *layout_items(GstBuffer *buffer);
