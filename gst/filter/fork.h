/* Finds where a stream divides, as it does in a tee. */
#pragma once

#include <gst/gst.h>

/* Whether some of `caps` could go from `srcpad` into an element that feeds several others. */
gboolean cif_can_reach_fork(GstPad *srcpad, const GstCaps *caps);
