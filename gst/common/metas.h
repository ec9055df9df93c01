/* Metas: boxes to redact, and carrying a frame's metas over to its output. */
#pragma once

#include "gst/common/frames.h"
#include "gst/common/meta-move.h"

/* Appends a CifNamedBox for each of a buffer's regions of interest and detections that has one of
 * the labels (GQuark); all of them if there are no labels. */
void cif_metas_collect_boxes(GstBuffer *buffer, const GArray *labels, GArray *boxes);

/* Copies timestamps, flags and metas. Those that describe positions follow the picture, or go;
 * those that describe colours go if the colours are converted. */
void cif_metas_copy(GstBuffer *output, const CifVideo *output_video, GstBuffer *input,
                    const CifVideo *input_video, const CifGeometry *geometry);

/* For a meta that has a transform function. */
void cif_metas_copy_one(GstBuffer *output, GstBuffer *input, GstMeta *meta);

/* As gst_buffer_make_writable(), whose copy can lack the detections; see cif_analytics_copy(). */
GstBuffer *cif_metas_make_writable(GstBuffer *buffer);
