/* Takes a video file apart: progressive frames for the filter, and tracks for the muxer. */
#pragma once

#include "tools/job.h"

/* `parser` goes between the file and its decoders, and is NULL for most files. */
void video_reader_add(Job *job, GstElement *parser);

/* Names the decoder that is missing, if one is. */
G_NORETURN void video_reader_fail_without_picture(const Job *job);
