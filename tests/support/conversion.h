/* The reference's conversion. Each output sample is made from the input's components, each
 * resampled straight to that sample's site, with nothing rounded or clamped on the way. */
#pragma once

#include "tests/support/settings.h"

/* Whether a view of a width x height picture must be resampled to fill `place`. */
gboolean view_scales(View view, int width, int height, Box place);

/* Gives an image the sites of a frame in which its corner is at x,y. */
void shift_sites(Image *image, int x, int y);

/* Converts a view of `input`, and scales it to the size of `place`. The position of `place` is the
 * picture's in the output frame, which decides where the output's chroma samples lie on it. */
Image *convert_image(const Image *input, const Settings *s, View view, Box place);
