/* What filters and warps share for weighting colour by alpha. */
#pragma once

#include "cpu/kernels/isa.h"

/* Whether all alpha in a part of the picture is `value`. */
bool ISA(alpha_is)(const CifSweep *sweep, CifRect part, int value);

int ISA(alpha_at)(const CifSweep *sweep, int x, int y);
