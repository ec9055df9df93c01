/* Feeds a picture, or the frames of an animation, to the filter. */
#pragma once

#include "tools/job.h"

/* FALSE if the input is no picture. */
gboolean picture_reader_add(Job *job);
