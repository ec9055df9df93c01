/* Makes the tables and the matrix of primaries that light.h applies. */
#pragma once

#include "core/format/format.h"
#include "core/math/conversion.h"

/* `to_signal` is as in CifLight. The tables are kept for the next plan with the same colours, since
 * they take a millisecond to make. Free the result with g_free(). */
CifLight *cif_light_new(const CifFormat *from, const CifFormat *to, const CifMatrix *to_signal);

/* Raises luma to 1 / gamma instead. */
CifLight *cif_light_new_gamma(double gamma, const CifMatrix *to_signal);
