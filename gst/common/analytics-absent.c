/* analytics.h for a build without gstreamer-analytics-1.0. */
#include "gst/common/analytics.h"

gboolean cif_is_analytics_meta(const GstMeta *meta) {
  return FALSE;
}

void cif_analytics_collect_boxes(GstMeta *meta, const GArray *labels, GArray *boxes) {}

void cif_analytics_move(CifMetaMove *move, GstMeta *meta) {}

void cif_analytics_copy(GstBuffer *output, GstBuffer *input, GstMeta *meta) {}
