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

  const int *pivots; /* of each input component, for cif_negate() */
  int ceiling;       /* if not 0, the largest sample of a component that is not negated */
} CifRecolouring;

/* Which result an output component is. */
typedef struct {
  int mix, result;
} CifResult;

/* Sets the conversion's mixes, but for their places, and its components' levels.
 * Its light, if it has one, is the caller's to free. */
void cif_mixes_choose(CifConversion *conversion, const CifRecolouring *recolouring,
                      CifResult results[CIF_MAX_COMPONENTS]);
