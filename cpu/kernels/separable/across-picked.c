/* The first half of a short filter: from a slab of the source to lines of a ring, by picking. */
#include "cpu/kernels/separable/separable.h"

/* What is the same for all rows of a tile. */
typedef struct {
  Picks picks;
  int vectors, line_vectors;
  int pair_offsets[MAX_PICKED_PAIRS]; /* bytes */
  ptrdiff_t ahead;                    /* bytes to what the next slab reads */
  int alpha_channel, split;
} Picker;

CIF_INLINE void pick_rows(Kind kind, Picking picking, int pairs, Picker picker,
                          const uint8_t *const slab[PICKED_ROWS], Vec *lines) {
  const uint8_t *rows[PICKED_ROWS];
  memcpy(rows, slab, sizeof rows); /* to registers, which stores to the ring cannot change */
  Vec full_alpha = kind.products ? alpha_lanes(picker.alpha_channel) & 0x00ff00ff : (Vec){0};
  bool is_long = picking == PICKS_FROM_A_LONG_STRETCH;
  for (int x = 0; x < picker.vectors; x++) {
    const Recipe *recipe =
        (const Recipe *)(picker.picks.recipes + x * recipe_bytes(pairs, kind.splits));
    const int32_t *starts = picker.picks.starts + x * STRETCHES;
    Vec sums[PICKED_ROWS], lows[PICKED_ROWS];
    UNROLL
    for (int i = 0; i < PICKED_ROWS; i++) {
      prefetch(rows[i], starts[0] + picker.ahead, is_long ? LONG_STRETCH_BYTES : 1);
      sums[i] = across_base(kind);
      lows[i] = vec_splat(0);
    }
    for (int pair = 0; pair < pairs; pair++) {
      int offset = pair ? picker.pair_offsets[pair] : 0;
      int loaded_at = picking == PICKS_FROM_A_STRETCH_EACH ? offset : 0;
      Vec picks = vec_advance_picks(recipe->picks, offset - loaded_at);
      UNROLL
      for (int i = 0; i < PICKED_ROWS; i++) {
        Vec picked = is_long ? vec_pick_long(rows[i], starts, picks, kind.pixel.bytes)
                             : vec_pick(rows[i] + loaded_at, starts, picks, kind.pixel.bytes);
        if (kind.products)
          picked =
              centred_products(picked | full_alpha, spread_alpha(picked, picker.alpha_channel));
        sums[i] = vec_dot_pairs(sums[i], picked, recipe->weights[pair]);
        if (kind.splits)
          lows[i] = vec_dot_pairs(lows[i], picked, recipe->weights[pairs + pair]);
      }
    }
    UNROLL
    for (int i = 0; i < PICKED_ROWS; i++)
      if (kind.splits)
        sums[i] = vec_add(sums[i], vec_scale_down(lows[i], picker.split));
    int per_line = 2 / ring_repeat(kind.deep);
    UNROLL
    for (int i = 0; i < PICKED_ROWS; i += per_line)
      lines[i / per_line * picker.line_vectors + x] =
          ring_lanes(kind, sums[i], sums[i + per_line - 1]);
  }
}

/* The fewest pairs are made constants, since their loop would cost as much as their sums. */
CIF_INLINE void pick_pairs(Kind kind, Picking picking, int pairs, Picker picker,
                           const uint8_t *const *rows, Vec *lines) {
  if (pairs == 1)
    pick_rows(kind, picking, 1, picker, rows, lines);
  else if (pairs == 2)
    pick_rows(kind, picking, 2, picker, rows, lines);
  else if (pairs == 3)
    pick_rows(kind, picking, 3, picker, rows, lines);
  else if (pairs == 4)
    pick_rows(kind, picking, 4, picker, rows, lines);
  else
    pick_rows(kind, picking, pairs, picker, rows, lines);
}

/* Each sample keeps its offset in the row. */
CIF_INLINE void decode_row(Kind kind, Codec codec, const uint8_t *from, Extent extent,
                           ptrdiff_t ahead, Vec *to) {
  for (int x = extent.begin / VEC_BYTES * VEC_BYTES; x < extent.end; x += VEC_BYTES) {
    prefetch(from, x + ahead, 1);
    Vec v = x + VEC_BYTES <= extent.end ? vec_load(from + x, VEC_BYTES)
                                        : vec_load(from + x, extent.end - x);
    to[x / VEC_BYTES] = decode(kind.pixel, &codec, v) ^ (kind.deep ? PAIR_SIGNS : 0);
  }
}

CIF_INLINE void pick_slab(Kind kind, const Separable *self, int top, int sample, int count,
                          Vec *lines) {
  const CifPass *pass = self->sweep->pass;
  const Scheme *scheme = &self->scheme;
  CifRows source = self->sweep->source;
  ptrdiff_t ahead = scheme->slab * source.stride;
  Picker picker = {.picks = picks_at(self->across_table, pass, sample / LANES),
                   .vectors = cif_divide_up(count, LANES),
                   .line_vectors = scheme->line_vectors,
                   .ahead = scheme->copy_vectors ? 0 : ahead,
                   .alpha_channel = pass->alpha_channel,
                   .split = split_of(pass->separable.across)};
  for (int pair = 0; pair < MAX_PICKED_PAIRS; pair++)
    picker.pair_offsets[pair] = pair_tap(pass, pair) * cif_pixel_bytes(pass->target.layout);
  Extent extent = scheme->copy_vectors ? ISA(picks_extent)(pass, sample, count) : (Extent){0};

  for (int y = top; y < top + scheme->slab; y += PICKED_ROWS) {
    const uint8_t *rows[PICKED_ROWS];
    for (int i = 0; i < PICKED_ROWS; i++) {
      rows[i] = cif_row(source, cif_min(y + i, self->last_row));
      if (scheme->copy_vectors) {
        Vec *copy = self->columns + i * scheme->copy_vectors;
        decode_row(kind, self->codec, rows[i], extent, ahead, copy);
        rows[i] = (const uint8_t *)copy;
      }
    }
    if (scheme->picking == PICKS_FROM_ONE_STRETCH)
      pick_pairs(kind, PICKS_FROM_ONE_STRETCH, picked_pairs(pass), picker, rows, lines);
    else if (scheme->picking == PICKS_FROM_A_STRETCH_EACH)
      pick_pairs(kind, PICKS_FROM_A_STRETCH_EACH, picked_pairs(pass), picker, rows, lines);
    else
      pick_rows(kind, PICKS_FROM_A_LONG_STRETCH, picked_pairs(pass), picker, rows, lines);
    lines += slab_lines(kind.deep, PICKED_ROWS) * scheme->line_vectors;
  }
}

/* The table tells channels apart, so the loops need not. */
void ISA(separable_pick)(const Separable *self, int top, int x, int count, Vec *lines) {
  const CifPass *pass = self->sweep->pass;
  int sample = x * pass->target.layout.channels, samples = count * pass->target.layout.channels;
  if (self->products)
    pick_slab((Kind){.pixel = {1, 1}, .products = true}, self, top, sample, samples, lines);
  else if (pass->target.layout.bytes == 1)
    pick_slab((Kind){.pixel = {1, 1}}, self, top, sample, samples, lines);
  else
    WITH_KIND(((Pixel){1, 2}), self, pick_slab, top, sample, samples, lines);
}
