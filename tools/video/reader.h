/* Takes a video file apart: progressive frames for the filter, and tracks for the muxer. */
#pragma once

#include "tools/job.h"

void video_reader_add(Job *job);

/* Names the decoder that is missing, if one is. */
G_NORETURN void video_reader_fail_without_picture(const Job *job);
