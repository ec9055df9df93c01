/* The pixel work. One cudaimgfilter makes the picture that a viewer shows: upright, in square
 * pixels, and of one size throughout. A second one applies the user's settings to that. */
#pragma once

#include "tools/job.h"

/* Adds job->filter to the pipeline. It stays stopped until filter_start(). */
void filter_add(Job *job);

/* Whether to use the GPU for this many pixels in all. */
gboolean filter_wants_gpu(const Job *job, double n_pixels);

void filter_start(Job *job, GstPad *frames, gboolean wants_gpu);

const char *filter_backend_name(const Job *job, const char *property);
