/* What the filter must give, computed naively in float64, one step after another. */
#pragma once

#include "tests/support/settings.h"

/* `fields` add to the input's caps and `downstream` limits the output's; both may be NULL. What it
 * does not name of format, colorimetry and siting is the input's. The result's slack is the error
 * that the steps allow at each sample, 0 where they are exact. */
Image *reference_filter(const Image *input, const char *fields, const char *properties,
                        const char *downstream);

/* Fails unless `got` is what `properties` make of `input` under plain caps. */
void assert_filtered(const Image *got, const Image *input, const char *properties);
void assert_sample_filtered(GstSample *got, const Image *input, const char *properties);
