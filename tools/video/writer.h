/* Encodes the frames, and writes them and the other tracks into a container. */
#pragma once

#include "tools/job.h"

/* Ends each branch. A muxer waits for its slowest stream, so any limit could stop them all. */
#define TO_MUXER "queue max-size-buffers=0 max-size-bytes=0 max-size-time=0"

void video_writer_add(Job *job);

/* Gives a branch a new pad of the muxer's, from the template of that name. */
void video_writer_connect(const Job *job, GstElement *branch, const char *template);
