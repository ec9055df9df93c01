#include "cpu/kernels/separable/picks.h"

/* Samples that only pad the last vector take the last pixel's entry. */
CIF_INLINE int entry_of(Pixel pixel, const CifPass *pass, int sample) {
  int last = pass->window.width - 1, x = cif_min(sample / pixel.channels, last);
  return pass->orientation.flip_x ? last - x : x;
}

CIF_INLINE Extent extent_of(Pixel pixel, const CifPass *pass, int sample, int count) {
  const CifTaps *taps = pass->separable.across;
  int a = taps->first[entry_of(pixel, pass, sample)];
  int b = taps->first[entry_of(pixel, pass, sample + count - 1)];
  return (Extent){cif_min(a, b) * stored_size(pixel),
                  (cif_max(a, b) + taps->count) * stored_size(pixel)};
}

Extent ISA(picks_extent)(const CifPass *pass, int sample, int count) {
  return WITH_PIXEL(pass->target.layout, extent_of, pass, sample, count);
}

Picking ISA(picking)(const CifPass *pass) {
  const CifTaps *taps = pass->separable.across;
  /* Whole words transpose cheaply, so longer filters gain nothing from picking them. */
  int most_pairs = pass->target.layout.channels == 4 ? MAX_PICKED_PAIRS / 2 : MAX_PICKED_PAIRS;
  /* The low sums of so few taps need no carry. Bytes have split taps only in long filters. */
  int most_split = pass->target.layout.bytes == 2 ? 12 : 0;
  if (split_of(taps) > most_split || picked_pairs(pass) > most_pairs || !VEC_PICKS_QUICKLY)
    return PICKS_NEVER;
  int widest = 0;
  for (int sample = 0; sample < taps->length * pass->target.layout.channels;
       sample += STRETCH_LANES) {
    Extent extent = ISA(picks_extent)(pass, sample, STRETCH_LANES);
    widest = cif_max(widest, extent.end - extent.begin);
  }
  if (widest <= STRETCH_BYTES)
    return PICKS_FROM_ONE_STRETCH;
  /* Loads pay only if they are few, and save transposing more pixels than come out. */
  enum { MAX_LOADS = 4 };
  bool pays = picked_pairs(pass) <= MAX_LOADS && cif_taps_span(taps) >= taps->length * 3 / 2;
  if (pays && widest <= picks_reach(pass, PICKS_FROM_A_STRETCH_EACH))
    return PICKS_FROM_A_STRETCH_EACH;
  return widest <= LONG_STRETCH_BYTES ? PICKS_FROM_A_LONG_STRETCH : PICKS_NEVER;
}

/* A load within one cache line takes half the time, and rows mostly start on one. */
static int stretch_start(const CifPass *pass, Picking picking, Extent extent) {
  int reach = picks_reach(pass, picking), aligned = extent.begin / STRETCH_BYTES * STRETCH_BYTES;
  int latest = cif_max(pass->picture.width * cif_pixel_bytes(pass->target.layout) - reach, 0);
  return cif_min(extent.end <= aligned + reach ? aligned : extent.begin, latest);
}

static int32_t pair_weights(const CifPass *pass, int entry, int pair, bool is_low) {
  const CifTaps *taps = pass->separable.across;
  const int32_t *weights = taps->weights + (ptrdiff_t)taps->row[entry] * taps->count;
  int tap = pair_tap(pass, pair);
  uint16_t first = tap == 2 * pair ? split_tap(weights[tap], split_of(taps), is_low) : 0;
  uint16_t second = tap + 1 < taps->count ? split_tap(weights[tap + 1], split_of(taps), is_low) : 0;
  return (int32_t)(first | (uint32_t)second << 16);
}

CIF_INLINE void write_stretch(Pixel pixel, const CifPass *pass, Picking picking, int sample,
                              void *table) {
  Picks picks = picks_at(table, pass, sample / LANES);
  Recipe *recipe = (Recipe *)picks.recipes;
  int start = stretch_start(pass, picking, extent_of(pixel, pass, sample, STRETCH_LANES));
  int pairs = picked_pairs(pass), parts = split_of(pass->separable.across) ? 2 : 1;
  picks.starts[sample % LANES / STRETCH_LANES] = start;
  for (int end = sample + STRETCH_LANES; sample < end; sample++) {
    int entry = entry_of(pixel, pass, sample), size = stored_size(pixel);
    int at = pass->separable.across->first[entry] * size + sample % pixel.channels * pixel.bytes;
    recipe->picks[sample % LANES] = vec_picks(at - start, at - start + size, pixel.bytes);
    for (int part = 0; part < parts; part++)
      for (int pair = 0; pair < pairs; pair++)
        recipe->weights[part * pairs + pair][sample % LANES] =
            pair_weights(pass, entry, pair, part);
  }
}

void ISA(write_picks)(void *table, const CifPass *pass, Picking picking) {
  for (int sample = 0; sample < (int)recipe_count(pass) * LANES; sample += STRETCH_LANES)
    WITH_PIXEL(pass->target.layout, write_stretch, pass, picking, sample, table);
}
