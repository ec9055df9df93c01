#include "core/plan/shortcut.h"

static bool are_equal(const int32_t *a, const int32_t *b, int count) {
  return memcmp(a, b, count * sizeof *a) == 0;
}

static bool taps_equal(const CifTaps *a, const CifTaps *b) {
  return a->length == b->length && a->count == b->count && a->bits == b->bits &&
         a->n_rows == b->n_rows && are_equal(a->first, b->first, a->length) &&
         are_equal(a->row, b->row, a->length) &&
         are_equal(a->weights, b->weights, a->n_rows * a->count);
}

/* A pair of pixels must be all picture or all fill. */
static bool share_window(const CifPass *luma, const CifPass *chroma) {
  int end = luma->window.x + luma->window.width;
  return luma->window.x == 2 * chroma->window.x && (end % 2 == 0 || end == luma->target.width) &&
         cif_divide_up(end, 2) == chroma->window.x + chroma->window.width;
}

static bool can_join(const CifPass *luma, const CifPass *chroma) {
  return luma->kind == CIF_PASS_SEPARABLE && chroma->kind == CIF_PASS_SEPARABLE &&
         luma->separable.across->bits == chroma->separable.across->bits &&
         taps_equal(luma->separable.down, chroma->separable.down) && share_window(luma, chroma);
}

/* The one pass that reads a plane that was unpacked, if it makes one that is packed. */
static const CifPass *only_pass(const CifPlan *plan, int plane) {
  const CifPass *unpack = cif_plan_pass(plan, 0),
                *pack = cif_plan_pass(plan, plan->passes->len - 1);
  const CifPass *found = NULL;
  int readers = 0;
  for (const CifPass *pass = unpack + 1; pass < pack; pass++)
    if (cif_is_same_scratch(pass->source, unpack->targets[plane])) {
      found = pass;
      readers++;
    }
  for (int i = 0; readers == 1 && i < pack->n_sources; i++)
    if (cif_is_same_scratch(found->target, pack->sources[i]))
      return found;
  return NULL;
}

void cif_plan_find_shortcut(CifPlan *plan, CifSurface input, CifSurface output) {
  CifLayout layout = input.layout;
  if (!layout.paired || layout.packing != CIF_PACKING_BYTES)
    return;
  const CifPass *luma = only_pass(plan, 0), *chroma = only_pass(plan, 1);
  if (!luma || !chroma || !can_join(luma, chroma))
    return;
  CifPass *pass = plan->shortcut = cif_plan_keep(plan, g_memdup2(chroma, sizeof *chroma));
  pass->source = input;
  pass->target = output;
  /* After an odd crop, luma reaches one pixel further than chroma. */
  pass->picture.width = cif_divide_up(luma->picture.x + luma->picture.width, 2) - chroma->picture.x;
  pass->separable.paired_across = luma->separable.across;
  pass->separable.paired_picture_x = luma->picture.x;
  pass->separable.paired_window_x = luma->window.x;
  const CifConversion *pack = cif_plan_pass(plan, plan->passes->len - 1)->conversion;
  for (int i = 0; i < layout.channels; i++) {
    const CifPass *part = cif_channel_is_paired(layout, i) ? luma : chroma;
    int channel =
        pack->components[pack->mixes[pack->channels[0][i].mix].inputs[0].component].channel;
    pass->pivot[i] = part->pivot[channel];
    pass->fill[i] = part->fill[channel];
  }
}
