/* Plays the pipeline, and turns its messages into the program's. */
#pragma once

#include "tools/job.h"

/* Returns the rate and back end in words, once the pipeline has ended and stopped. */
char *run_pipeline(Job *job);
