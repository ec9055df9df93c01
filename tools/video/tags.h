/* Which of a video's tags and chapters go along. */
#pragma once

#include "tools/job.h"

/* Removes, and names, those that pass this pad and that the output cannot or must not hold. */
void tags_filter(Job *job, GstPad *pad);
