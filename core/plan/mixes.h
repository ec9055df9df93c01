/* The colour side of a conversion: which components make which, and by what integer matrices. */
#pragma once

#include "core/format/colour.h"
#include "core/math/conversion.h"
#include "core/settings.h"

typedef struct {
  const CifFormat *from, *to;
  bool splits_chroma; /* the output's U and V have a grid of their own */

  /* The samples that become black and white; the input's own range if they are equal. */
  int black, white;
  bool swaps_black_and_white;

  const CifAdjustment *adjustment; /* or NULL; with a gamma, the formats must not need light */
  double grey_white;               /* for that: white as a share of the maximum, 1 but in grey */
} CifRecolouring;

/* Which result an output component is. */
typedef struct {
  int mix, result;
} CifResult;

/* Sets the conversion's mixes, but for their places, and the levels that a sensor's range needs.
 * Its light, if it has one, is the caller's to free. */
void cif_mixes_choose(CifConversion *conversion, const CifRecolouring *recolouring,
                      CifResult results[CIF_MAX_COMPONENTS]);

/* The levels that do cif_negate(). */
CifLevels cif_levels_negating(int depth, int pivot);

/* Clamps samples of this depth to `ceiling`. */
CifLevels cif_levels_limiting(int depth, int ceiling);
