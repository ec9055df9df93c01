/* Every frame as bare RGB, with no padding. */
#pragma once

#include "tools/job.h"

void raw_writer_add(Job *job);
