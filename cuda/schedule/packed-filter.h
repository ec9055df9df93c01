/* Packed 4:2:2 that is only filtered need not be unpacked: to the tensor cores, it is a plane whose
 * luma and chroma have different rows in the matrix across. */
#pragma once

#include "core/plan/plan.h"
#include "cuda/kernels/kernels.h"

/* Whether the plan is such a filter. If so, `pass` takes the place of all its passes. */
bool cif_packed_filter_find(const CifPlan *plan, CifPass *pass, CifPackedFilter *parts);
