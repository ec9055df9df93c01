/* Metas: boxes to redact, and carrying a frame's metas over to its output. */
#pragma once

#include "gst/common/frames.h"
#include "gst/common/meta-move.h"

/* Appends a CifNamedBox for each of a buffer's regions of interest and detections that has one of
 * the labels (GQuark); all of them if there are no labels. */
void cif_metas_collect_boxes(GstBuffer *buffer, const GArray *labels, GArray *boxes);

/* An input's metas, and all that it takes to carry them over later, in any thread. */
typedef struct CifMetaCopy CifMetaCopy;

/* Copies timestamps and flags. The result keeps the input; it is NULL if no metas are left to copy.
 */
CifMetaCopy *cif_meta_copy_begin(GstBuffer *output, const CifVideo *output_video, GstBuffer *input,
                                 const CifVideo *input_video, const CifGeometry *geometry);

/* Metas that describe positions follow the picture, or go; those that describe colours go if the
 * colours are converted. This frees the copy, and does only that if `output` is NULL. */
void cif_meta_copy_end(CifMetaCopy *copy, GstBuffer *output);

/* For a meta that has a transform function. */
void cif_metas_copy_one(GstBuffer *output, GstBuffer *input, GstMeta *meta);

/* As gst_buffer_make_writable(), whose copy can lack the detections; see cif_analytics_copy(). */
GstBuffer *cif_metas_make_writable(GstBuffer *buffer);
