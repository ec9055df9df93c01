/* Brings a picture into a form that the element takes and that suits the output. */
#pragma once

#include "tools/job.h"

/* Sets job->picture, laid out as pixel_format_for() says of job->input_traits, with the frames of
 * an animation one below the other. FALSE if the input is no picture. */
gboolean picture_load(Job *job);
