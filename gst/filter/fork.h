/* Finds where a stream divides, as it does in a tee. */
#pragma once

#include <gst/gst.h>

/* Whether some of `caps` could go from `srcpad` into an element that feeds several others. */
gboolean cif_can_reach_fork(GstPad *srcpad, const GstCaps *caps);

/* Whether there is such an element at all; this takes no caps queries. */
gboolean cif_leads_to_fork(GstPad *srcpad);
