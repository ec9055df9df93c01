/* The reference's conversion. Each output sample is made from the input's components, each
 * resampled straight to that sample's site, with nothing rounded or clamped on the way. */
#pragma once

#include "tests/support/settings.h"

/* Converts `input`, and scales it to the size of `place`. The position of `place` is the picture's
 * in the output frame, which decides where the output's chroma samples lie on it. */
Image *convert_image(const Image *input, const Settings *s, Box place);
