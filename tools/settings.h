/* The user's PROPERTY=VALUE words. */
#pragma once

#include "tools/job.h"

/* Sets them on the job's element, or fails. */
void settings_apply(Job *job);
