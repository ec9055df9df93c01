/* Chooses between the tensor-core filters, and shares out the work among blocks. */
#pragma once

#include "cuda/schedule/tables.h"

/* Sets the works' tiling and adds their tables. Returns NULL, and adds nothing, if only the general
 * filter suits them. */
CifLauncher cif_choose_mma_kernel(CifWork *works, int n_works, const CifGpu *gpu,
                                  GByteArray *tables, CifRecipes *recipes);
