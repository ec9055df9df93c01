/* Gives the filters and warps of a step the alpha to weight colour by. */
#pragma once

#include "core/plan/draft.h"

typedef struct {
  CifPlace place;  /* of alpha; no plane if nothing is weighted */
  CifChain pixels; /* its plane, before the step */
  CifChain chroma; /* the same on the grid of the chroma planes */
} CifWeights;

/* Before the step gives each chain its filter, or else its warp. */
CifWeights cif_weights_before(CifDraft *draft, bool for_filter);

/* Once it has given this chain one. */
void cif_weights_apply(const CifWeights *weights, const CifDraft *draft, CifChain *chain);
