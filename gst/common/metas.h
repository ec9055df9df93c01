/* Metas: boxes to redact, and carrying a frame's metas over to its output. */
#pragma once

#include "gst/common/frames.h"

/* Appends the boxes of a buffer's regions of interest and detections that have one of the labels
 * (GQuark); all of them if there are no labels. */
void cif_metas_collect_boxes(GstBuffer *buffer, const GArray *labels, GArray *boxes);

/* Copies timestamps, flags and metas. Those that describe positions follow the picture, or go;
 * those that describe colours go if the colours are converted. */
void cif_metas_copy(GstBuffer *output, const CifVideo *output_video, GstBuffer *input,
                    const CifVideo *input_video, const CifGeometry *geometry);

/* As gst_buffer_make_writable(), whose copy can lack the detections; see cif_analytics_copy(). */
GstBuffer *cif_metas_make_writable(GstBuffer *buffer);
