/* Which of the formats that downstream allows the input becomes. */
#pragma once

#include "gst/common/video.h"

/* `allowed` is a name or a list of names, in downstream's order. */
GstVideoFormat cif_output_format(const CifFormat *input, const GValue *allowed);
