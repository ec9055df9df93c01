/* Recipes for the fragments that the tensor cores take; see tiles.h. The GPU follows them, since an
 * animated view has hundreds for every frame, and fragments are mostly zeros. */
#pragma once

#include "cuda/kernels/separable/tiles.h"

/* A table's rows of weights, for source samples `spacing` apart. */
typedef struct {
  uint32_t weights; /* their offset in the tables */
  int count, spacing;
  int extra_bits; /* of the fragments' fraction over the table's; may be negative */
} CifComb;

/* What all of a matrix's tiles share. */
typedef struct {
  CifComb combs[2]; /* of even and of odd outputs */
  int digits, is_across;
} CifMatrixTaps;

/* A tile's taps. Tiles with equal ones share their fragments. */
typedef struct {
  int16_t first[CIF_MMA_TILE]; /* counted from the first sample of the first step */
  uint16_t row[CIF_MMA_TILE];
  int32_t steps;
} CifPattern;

typedef struct {
  CifPattern pattern;
  uint32_t taps;      /* the offset of its CifMatrixTaps in the tables */
  uint32_t fragments; /* the offset of its first among all fragments */
} CifRecipe;
