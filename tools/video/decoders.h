/* Which of GStreamer's decoders get a video first. */
#pragma once

#include "tools/job.h"

/* Hardware comes first for a stream that is worth the GPU, and last otherwise. */
void decoders_choose_for(Job *job, GstElement *decodebin);

gboolean decoders_want_gpu(const Job *job, GstPad *pad, const GstCaps *caps);
