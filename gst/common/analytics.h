/* GstAnalytics results: detections, masks and the rest. A build without that library sees none. */
#pragma once

#include "gst/common/meta-move.h"

/* The other functions take only such metas. */
gboolean cif_is_analytics_meta(const GstMeta *meta);

/* Appends a CifNamedBox, upright, around each detection that has one of the labels. */
void cif_analytics_collect_boxes(GstMeta *meta, const GArray *labels, GArray *boxes);

/* Gives the output the results that can follow the picture, and their relations. GStreamer's own
 * transform neither clips detections nor turns them by a free angle. */
void cif_analytics_move(CifMetaMove *move, GstMeta *meta);

/* The library's own copy loses every detection in 1.28.0 to 1.28.2. */
void cif_analytics_copy(GstBuffer *output, GstBuffer *input, GstMeta *meta);
