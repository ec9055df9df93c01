/* Writes the first frame as a picture, with the input's metadata. */
#pragma once

#include "tools/job.h"

/* Puts the frame in job->result, and ends the run with an application message if there are more. */
void picture_writer_add(Job *job);

void picture_writer_save(Job *job);
