/* Which part of a source a part of a pass's target is made from. */
#pragma once

#include "core/plan/pass.h"

/* `part` counts from the target's corner, as `window` does, and the result from the source's. It is
 * empty if only fill is made. It takes in taps whose weight is 0, but for a siting that copies. */
CifRect cif_pass_footprint(const CifPass *pass, int source, CifRect part);
