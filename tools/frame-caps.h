/* What the filter's two elements are to make of the input's first frame. */
#pragma once

#include "tools/job.h"

/* The input's format and colour, upright and in square pixels. The stored height stays. */
GstCaps *frame_caps_as_shown(const GstCaps *input, GstVideoOrientationMethod orientation);

/* Also settles the job's traits, and names those that are dropped. */
GstCaps *frame_caps_for_output(Job *job, const GstCaps *input);
