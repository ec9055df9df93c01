#include "core/plan/box-taps.h"

/* One step on a side. Which of its tables a box takes depends on the other side too. */
typedef struct {
  CifTapQuality quality; /* of the narrow one */
  CifBoxTaps narrow, wide;
} Choice;

typedef struct {
  Choice steps[CIF_N_BOX_STEPS];
} Side;

static void free_side(gpointer data) {
  Side *side = data;
  for (int step = 0; side && step < CIF_N_BOX_STEPS; step++) {
    g_clear_pointer(&side->steps[step].narrow.taps, cif_taps_free);
    g_clear_pointer(&side->steps[step].wide.taps, cif_taps_free);
  }
  g_free(side);
}

static Choice *add_choice(CifBoxTapCache *cache, CifBoxStep step, int length) {
  if (!cache->sides)
    cache->sides = g_ptr_array_new_with_free_func(free_side);
  if (cache->sides->len <= (guint)length)
    g_ptr_array_set_size(cache->sides, length + 1);
  gpointer *side = &g_ptr_array_index(cache->sides, length);
  if (!*side)
    *side = g_new0(Side, 1);
  Choice *choice = &((Side *)*side)->steps[step];
  choice->narrow.taps = cif_taps_new_narrow(cif_box_axis(step, length), &choice->quality);
  cache->pixels += length;
  return choice;
}

CIF_INLINE Choice *choice_for(CifBoxTapCache *cache, CifBoxStep step, int length) {
  Side *side =
      cache->sides && (guint)length < cache->sides->len ? cache->sides->pdata[length] : NULL;
  return side && side->steps[step].narrow.taps ? &side->steps[step]
                                               : add_choice(cache, step, length);
}

static CifBoxTaps *wide_taps(CifBoxTapCache *cache, Choice *choice, CifBoxStep step, int length) {
  if (!choice->wide.taps) {
    choice->wide.taps = cif_taps_new_wide(cif_box_axis(step, length), choice->quality);
    cache->pixels += length;
  }
  return &choice->wide;
}

void cif_box_taps_find(CifBoxTapCache *cache, CifBoxStep step, CifRect box, const CifLayout *layout,
                       CifBoxTaps **across, CifBoxTaps **down) {
  Choice *x = choice_for(cache, step, box.width), *y = choice_for(cache, step, box.height);
  bool is_narrow = cif_taps_are_accurate(x->quality, y->quality, *layout);
  *across = is_narrow ? &x->narrow : wide_taps(cache, x, step, box.width);
  *down = is_narrow ? &y->narrow : wide_taps(cache, y, step, box.height);
}

bool cif_box_taps_trim(CifBoxTapCache *cache) {
  enum { LEAST_LIMIT = 1 << 20 }; /* about 16 MiB: every side up to 1,000 pixels */
  /* The first job sets the limit, so that one that needs more is not made anew for each frame. */
  if (cache->limit == 0 && cache->pixels > 0)
    cache->limit = MAX(LEAST_LIMIT, 2 * cache->pixels);
  if (cache->pixels <= cache->limit)
    return false;
  cif_box_taps_clear(cache);
  return true;
}

void cif_box_taps_clear(CifBoxTapCache *cache) {
  g_clear_pointer(&cache->sides, g_ptr_array_unref);
  *cache = (CifBoxTapCache){0};
}
