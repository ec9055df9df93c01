/* The reference for op=redact. */
#pragma once

#include "tests/support/settings.h"

/* Hides the settings' regions in an image of the input, which is demosaiced if it was Bayer. */
void redact(Image *image, const Settings *s);
