/* The colorimetry, chroma site and HDR fields of the output. */
#pragma once

#include "gst/common/video.h"

/* `output` has the input's fields but for its format and shape. This sets its colour, within what
 * downstream has `allowed`. Fails, naming the cause, if the input cannot be given that colour. */
gboolean cif_output_colour(GstStructure *output, const CifVideo *input, const GstStructure *allowed,
                           GError **error);
