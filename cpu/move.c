/* Moves that keep rows as rows: copying, negating and mirroring. */
#include "cpu/pixels.h"

typedef struct {
  Codec codec;
  Vec swapped; /* the bytes that change places with those two further on or back */
  int width;
  bool streams;
} Move;

static CifTiling tiling(const CifPass *pass) {
  return cif_tiling_by_rows(pass->window.width, pass->window.height, cif_pixel_bytes(pass->layout));
}

/* The stored form of the target's pixels from x on. */
CIF_INLINE Vec moved(Shape shape, bool mirrors, const Move *move, const uint8_t *from, int x) {
  int step = pixels_per_vector(shape);
  Vec v =
      load_pixels(shape, from + (mirrors ? move->width - step - x : x) * stored_size(shape), step);
  if (mirrors)
    v = vec_reverse(v, held_size(shape));
  if (mirrors && shape.channels == 4)
    v = vec_select(move->swapped, vec_swap_halves(v), v);
  return move->codec.negates ? encode(shape, &move->codec, decode(shape, &move->codec, v)) : v;
}

/* For a row shorter than a vector. */
CIF_INLINE void move_short_row(Shape shape, bool mirrors, const Move *move, const uint8_t *from,
                               uint8_t *to) {
  uint8_t padded[2 * VEC_BYTES] = {0};
  int before = mirrors ? VEC_BYTES : 0;
  memcpy(padded + before, from, move->width * stored_size(shape));
  store_pixels(shape, to, moved(shape, mirrors, move, padded + before, 0), move->width);
}

/* The first and last vectors overlap their neighbours, so that those in between are aligned. */
CIF_INLINE void move_row(Shape shape, bool mirrors, const Move *move, const uint8_t *from,
                         uint8_t *to) {
  int size = stored_size(shape), step = pixels_per_vector(shape), last = move->width - step;
  int gap = (int)(-(uintptr_t)to % VEC_BYTES), x = size == 3 ? 0 : gap / size;
  if (x > 0)
    store_pixels(shape, to, moved(shape, mirrors, move, from, 0), step);
  if (move->streams && size != 3 && gap % size == 0)
    for (; x <= last; x += step)
      vec_stream(to + x * size, moved(shape, mirrors, move, from, x));
  for (; x <= last; x += step)
    store_pixels(shape, to + x * size, moved(shape, mirrors, move, from, x), step);
  if (x < move->width)
    store_pixels(shape, to + last * size, moved(shape, mirrors, move, from, last), step);
}

CIF_INLINE void move_rows(Shape shape, bool mirrors, const CifSweep *sweep, CifRect tile) {
  const CifPass *pass = sweep->pass;
  Move move = {
      .codec = codec_new(shape, pass),
      .swapped = vec_shift_left(vec_splat(pass->move.swaps_luma ? 0x00ff00ff : 0),
                                8 * pass->move.luma_channel),
      .width = tile.width,
      .streams = outgrows_cache(pass),
  };
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    const uint8_t *from = cif_row(sweep->source, y);
    if (tile.width < pixels_per_vector(shape))
      move_short_row(shape, mirrors, &move, from, cif_row(sweep->target, y));
    else
      move_row(shape, mirrors, &move, from, cif_row(sweep->target, y));
  }
  vec_finish_streaming();
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  CifLayout layout = sweep->pass->layout;
  if (sweep->pass->orientation.flip_x) {
    WITH_SHAPE(layout, move_rows, true, sweep, tile);
    return;
  }
  /* Three channels have equal pivots, so they need not be told apart. */
  if (layout.channels == 3) {
    layout.channels = 1;
    tile.width *= 3;
  }
  WITH_SHAPE(layout, move_rows, false, sweep, tile);
}

const CifKernel ISA(move) = {.tiling = tiling, .run = run};
