/* Finds a file's loader. libvips decodes the pixels only when they are read. */
#pragma once

#include "tools/job.h"

/* NULL if the input is no picture. */
VipsImage *picture_open(const Job *job);
