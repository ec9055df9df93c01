/* Sound, subtitles and other streams: copied, encoded again, or dropped by name. */
#pragma once

#include "tools/job.h"

/* Whether a stream with these caps needs no more parsing or decoding. */
gboolean track_is_ready(const Job *job, const GstCaps *caps);

void track_connect(Job *job, GstPad *pad);
