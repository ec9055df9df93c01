#include "core/plan/weights.h"

/* The result lies as the chroma planes do, with their orientation still to come. */
static void subsample(const CifDraft *draft, CifChain *alpha) {
  CifGrid from = cif_grid_of_pixels(draft->width, draft->height), to = draft->chroma;
  CifOrientation waiting = alpha->orientation;
  int width = draft->width, height = draft->height;
  to.x = waiting.flip_x ? cif_grid_flipped(to.x, width) : to.x;
  to.y = waiting.flip_y ? cif_grid_flipped(to.y, height) : to.y;
  CifAxis x =
      cif_axis_scale(CIF_INTERPOLATION_LINEAR, from.x, cif_span_of_pixels(width), to.x, width);
  CifAxis y =
      cif_axis_scale(CIF_INTERPOLATION_LINEAR, from.y, cif_span_of_pixels(height), to.y, height);
  alpha->orientation = (CifOrientation){0};
  cif_chain_separable(alpha, waiting.transpose ? y : x, waiting.transpose ? x : y);
  cif_chain_settle(alpha);
}

CifWeights cif_weights_before(CifDraft *draft, bool for_filter) {
  if (!draft->may_be_translucent)
    return (CifWeights){.place = {-1, -1}};
  CifWeights weights = {.place = cif_format_find(&draft->format, CIF_COMPONENT_ALPHA)};
  CifChain *alpha = &draft->chains[weights.place.plane];
  cif_chain_prepare(alpha, for_filter);
  /* Dividing by a faint alpha magnifies the taps' errors, though not to a step of 8 bits. */
  CIF_FOR_EACH_CHAIN (chain, draft) {
    chain->needs_fine_taps = draft->format.depth > 8;
  }
  weights.pixels = weights.chroma = *alpha;
  if (draft->format.n_planes > 1 && cif_draft_is_chroma(draft, &draft->chains[1]))
    subsample(draft, &weights.chroma);
  return weights;
}

void cif_weights_apply(const CifWeights *weights, const CifDraft *draft, CifChain *chain) {
  if (weights->place.plane < 0)
    return;
  if (draft->format.n_planes == 1)
    cif_chain_weigh_by_channel(chain, weights->place.channel);
  else if (chain - draft->chains != weights->place.plane)
    cif_chain_weigh_by_plane(chain, cif_draft_is_chroma(draft, chain) ? &weights->chroma
                                                                      : &weights->pixels);
}
