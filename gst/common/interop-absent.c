/* interop.h for a build without gstreamer-cuda-1.0. */
#include "gst/common/interop.h"

gboolean cif_interop_is_built(void) {
  return FALSE;
}

CifContext *cif_interop_find_context(GstElement *element, int device, GError **error) {
  return cif_context_get_shared(MAX(device, 0), error);
}

gboolean cif_interop_answer_query(GstElement *element, GstQuery *query, CifContext *context) {
  return FALSE;
}

CifContext *cif_interop_other_context(GstBuffer *buffer, CifContext *current, int device) {
  return NULL;
}

gboolean cif_interop_is_on_device(GstBuffer *buffer, CifContext *context, GstMapFlags *access,
                                  CifFrame *frame) {
  return FALSE;
}

void cif_interop_adopt_stream(GstElement *element, CifContext *context, GstBuffer *buffer) {}

GstBufferPool *cif_interop_pool_new(GstElement *element, CifContext *context, GstCaps *caps,
                                    GstBufferPool *like, guint min, guint max,
                                    gboolean for_others) {
  return NULL;
}

void cif_interop_describe(GstBuffer *buffer, const GstVideoInfo *info) {}
