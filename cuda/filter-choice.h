/* Chooses between the tensor-core filters, and shares out the work among blocks. */
#pragma once

#include "cuda/tables.h"

/* Sets the works' bands and adds their tables. Returns NULL, and adds nothing, if only the general
 * filter suits them. */
CifLauncher cif_choose_banded_filter(CifWork *works, int n_works, const CifGpu *gpu,
                                     GByteArray *tables);
