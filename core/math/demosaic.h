/* Malvar, He and Cutler's linear demosaic ("High-quality linear interpolation for demosaicing of
 * Bayer-patterned color images", 2004), in sixteenths. It is linear, so it also works on several
 * samples in one word. Beyond the source, not the picture, samples come from cif_mirrored(). */
#pragma once

#include "core/math/lanes.h"

/* A pixel's own sample, and sums of those around it: two, two and four at each distance. */
typedef struct {
  CifInts centre;
  CifInts near_across, near_down, corners;
  CifInts far_across, far_down;
} CifNeighbours;

/* At a red or blue sample: green, and the other of the two. */
CIF_INLINE CifInts cif_demosaic_green(CifNeighbours n) {
  return 8 * n.centre + 4 * (n.near_across + n.near_down) - 2 * (n.far_across + n.far_down);
}

CIF_INLINE CifInts cif_demosaic_opposite(CifNeighbours n) {
  return 12 * n.centre + 4 * n.corners - 3 * (n.far_across + n.far_down);
}

/* At a green sample: the colour that is beside it, and the one that is above and below. */
CIF_INLINE CifInts cif_demosaic_beside(CifNeighbours n) {
  return 10 * n.centre - 2 * n.corners + 8 * n.near_across - 2 * n.far_across + n.far_down;
}

CIF_INLINE CifInts cif_demosaic_above(CifNeighbours n) {
  return 10 * n.centre - 2 * n.corners + 8 * n.near_down - 2 * n.far_down + n.far_across;
}

/* The sample for one of those sums of samples. */
CIF_INLINE CifInts cif_demosaic_result(CifInts sum, int max) {
  return cif_ints_clamp((sum + 8) >> 4, 0, max);
}
