/* Opens a picture. Its pixels are decoded only when they are read. */
#pragma once

#include "tools/job.h"

/* Sets job->picture, laid out as pixel_format_for() says of job->input_traits, with the frames of
 * an animation one below the other. FALSE if the input is no picture. */
gboolean picture_load(Job *job);
