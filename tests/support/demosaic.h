/* Malvar, He and Cutler's linear demosaic. */
#pragma once

#include "tests/support/image.h"

/* R, G and B at the mosaic's depth, in a format that only the reference knows. */
Image *demosaic(const Image *mosaic);
