/* What the files that handle metas share. */
#pragma once

#include "gst/common/video.h"

/* One frame's metas on their way from input to output. */
typedef struct {
  GstBuffer *input, *output;
  const CifGeometry *geometry;
  GQuark type; /* of the transform that GStreamer has for this geometry; 0 if it has none */
  union {
    GstMetaTransformCopy copy;
    GstVideoMetaTransform scale;
#if GST_CHECK_VERSION(1, 28, 0)
    GstVideoMetaTransformMatrix matrix;
#endif
  } data;
} CifMetaMove;

/* What a detector calls a box. */
typedef struct {
  int id;
  GQuark label;
} CifBoxName;

#define CIF_NO_BOX_NAME ((CifBoxName){-1, 0})

typedef struct {
  CifRect box;
  CifBoxName name;
} CifNamedBox;

/* No labels (GQuark) stand for all. */
static inline gboolean cif_label_is_among(GQuark label, const GArray *labels) {
  for (guint i = 0; i < labels->len; i++)
    if (g_array_index(labels, GQuark, i) == label)
      return TRUE;
  return labels->len == 0;
}
