/* qtdemux calls full range limited, and parsers put its word over the bitstream's. */
#pragma once

#include <gst/gst.h>

/* Makes the parser's range win. The rest of the container's colorimetry, which can say more than a
 * bitstream does, stays. */
void colorimetry_take_range_from(GstElement *parser);
