/* Each frame's way from the sink pad to a back end and into the queue. */
#pragma once

#include "gst/common/transform/transform.h"

/* GstBaseTransform's submit_input_buffer() and generate_output(). */
GstFlowReturn cif_transform_submit_input(GstBaseTransform *transform, gboolean is_discont,
                                         GstBuffer *input);
GstFlowReturn cif_transform_generate_output(GstBaseTransform *transform, GstBuffer **output);
