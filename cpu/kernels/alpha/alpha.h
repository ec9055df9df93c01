/* What filters and warps share for weighting colour by alpha. */
#pragma once

#include "cpu/kernels/isa.h"

/* Whether all alpha in a part of the picture is `value`. */
bool ISA(alpha_is)(const CifSweep *sweep, CifRect part, int value);

int ISA(alpha_at)(const CifSweep *sweep, int x, int y);

/* For a plane of alpha: these turn a tile of plain results into weighted ones. */
void ISA(weigh_warped_plane)(const CifSweep *sweep, CifRect tile);
void ISA(weigh_filtered_plane)(const CifSweep *sweep, CifRect tile, void *work);
size_t ISA(weigh_filtered_plane_bytes)(const CifPass *pass);
