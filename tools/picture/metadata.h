/* What a picture holds besides its pixels. */
#pragma once

#include "tools/job.h"

/* Gives the output the input's profile and resolution and, unless it is redacted, its texts. */
void metadata_copy(const Job *job, VipsImage *output);

/* Names what the input has and the written file lacks. */
void metadata_report_dropped(const Job *job);
