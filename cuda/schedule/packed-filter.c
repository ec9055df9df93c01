#include "cuda/schedule/packed-filter.h"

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

static void interleave(int *pair, const int *luma, const int *chroma, int luma_channel) {
  for (int i = 0; i < CIF_MAX_CHANNELS; i++)
    pair[i] = i % 2 == luma_channel ? luma[0] : chroma[i / 2];
}

bool cif_packed_filter_find(const CifPlan *plan, CifPass *pass, CifPackedFilter *parts) {
  const CifPass *unpack = (const CifPass *)plan->passes->data;
  if (plan->passes->len != 4 || unpack->kind != CIF_PASS_UNPACK)
    return false;
  const CifPass *luma = unpack + 1, *chroma = unpack + 2, *pack = unpack + 3;
  if (luma->kind != CIF_PASS_SEPARABLE || chroma->kind != CIF_PASS_SEPARABLE ||
      luma->separable.across->bits != chroma->separable.across->bits ||
      !taps_equal(luma->separable.down, chroma->separable.down) || !share_window(luma, chroma))
    return false;
  *parts = (CifPackedFilter){luma, chroma, unpack->packing.luma_channel};
  *pass = *chroma;
  pass->layout.channels = CIF_MAX_CHANNELS;
  pass->source = unpack->source;
  pass->target = pack->target;
  /* After an odd crop, luma reaches one pixel further than chroma. */
  pass->picture.width = cif_divide_up(luma->picture.x + luma->picture.width, 2) - chroma->picture.x;
  interleave(pass->pivot, luma->pivot, chroma->pivot, parts->luma_channel);
  interleave(pass->fill, luma->fill, chroma->fill, parts->luma_channel);
  return true;
}
