/* Packed 4:2:2 that is only filtered need not be unpacked: it is one plane whose paired channels
 * have other taps across than the rest. */
#pragma once

#include "core/plan/plan.h"

/* For a plan that unpacks `input` to luma and chroma, and packs those to `output`. Sets its
 * shortcut if each has just one separable pass in between, and those can be joined. */
void cif_plan_find_shortcut(CifPlan *plan, CifSurface input, CifSurface output);
