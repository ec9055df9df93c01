/* The reference's lens, perspective, adjustment and sharpening. */
#pragma once

#include "tests/support/settings.h"

/* The size of the picture within the corners, before it is rounded. */
void corners_size(const Settings *s, double *width, double *height);

/* Takes a point of the rectified picture, which has this size, back to the input. */
void optics_to_input(const Settings *s, int width, int height, double *x, double *y);

/* `fill` has a value for each channel. */
Image *rectify(const Image *in, const Settings *s, int width, int height, const double fill[4]);

/* For a picture in the input's colours. */
/* Chroma that the same pass moves to other sites `may_stay_unclamped` until it is there. */
void adjust(Image *image, const Settings *s, gboolean may_stay_unclamped);

/* `blurred` is the same picture after the blur. */
void sharpen(Image *image, const Image *blurred, double amount);
