/* Moves that keep rows as rows: copying, negating and mirroring. */
#include "cpu/kernels/pixels.h"

typedef struct {
  Codec codec;
  Vec swapped; /* the bytes that change places with those two further on or back */
  int width;
  bool streams;
} Move;

static CifTiling tiling(const CifPass *pass, int n_threads) {
  int size = cif_pixel_bytes(pass->target.layout);
  CifTiling tiling = cif_tiling_by_rows(pass->window.width, pass->window.height, size);
  tiling.work_bytes = size == 3 ? cif_whole_lines((size_t)size * pass->window.width) : 0;
  return tiling;
}

/* The stored form of the target's pixels from x on. */
CIF_INLINE Vec moved(Pixel pixel, bool mirrors, const Move *move, const uint8_t *from,
                     ptrdiff_t x) {
  if (pixel.channels == 3)
    prefetch(from, (move->width - x) * stored_size(pixel) + ROW_PREFETCH_BYTES, 1);
  int step = pixels_per_vector(pixel);
  Vec v =
      load_pixels(pixel, from + (mirrors ? move->width - step - x : x) * stored_size(pixel), step);
  if (mirrors)
    v = vec_reverse(v, held_size(pixel));
  if (mirrors && pixel.channels == 4)
    v = vec_select(move->swapped, vec_swap_halves(v), v);
  return recode(pixel, &move->codec, v);
}

/* For a row shorter than a vector. */
CIF_INLINE void move_short_row(Pixel pixel, bool mirrors, const Move *move, const uint8_t *from,
                               uint8_t *to) {
  uint8_t padded[2 * VEC_BYTES] = {0};
  int before = mirrors ? VEC_BYTES : 0;
  memcpy(padded + before, from, move->width * stored_size(pixel));
  store_pixels(pixel, to, moved(pixel, mirrors, move, padded + before, 0), move->width);
}

/* The first and last vectors overlap their neighbours, so that those in between are aligned. The
 * source is always read forwards, which memory is quicker at. */
CIF_INLINE void move_row(Pixel pixel, bool mirrors, const Move *move, const uint8_t *from,
                         uint8_t *to) {
  int size = stored_size(pixel), step = pixels_per_vector(pixel), last = move->width - step;
  int gap = (int)(-(uintptr_t)to % VEC_BYTES), first = size == 3 ? 0 : gap / size;
  int count = (move->width - first) / step, end = first + count * step;
  ptrdiff_t x = mirrors ? end - step : first, advance = mirrors ? -step : step;
  if (first > 0)
    store_pixels(pixel, to, moved(pixel, mirrors, move, from, 0), step);
  if (move->streams && size != 3 && gap % size == 0)
    for (; count > 0; count--, x += advance)
      vec_stream(to + x * size, moved(pixel, mirrors, move, from, x));
  for (; count > 0; count--, x += advance)
    store_pixels(pixel, to + x * size, moved(pixel, mirrors, move, from, x), step);
  if (end < move->width)
    store_pixels(pixel, to + last * size, moved(pixel, mirrors, move, from, last), step);
}

/* Three-byte pixels do not fill vectors, so they are streamed by way of a buffer. */
CIF_INLINE void stream_mirrored_rgb(const Move *move, const uint8_t *from, uint8_t *buffer,
                                    uint8_t *to) {
  Move copy = {.width = 3 * move->width, .streams = true};
  move_row((Pixel){3, 1}, true, move, from, buffer);
  move_row((Pixel){1, 1}, false, &copy, buffer, to);
}

CIF_INLINE void move_rows(Pixel pixel, bool mirrors, const CifSweep *sweep, CifRect tile,
                          void *work) {
  const CifPass *pass = sweep->pass;
  int swapped[CIF_MAX_CHANNELS];
  for (int i = 0; i < CIF_MAX_CHANNELS; i++)
    swapped[i] = cif_channel_is_paired(pass->target.layout, i) ? 0xff : 0;
  Move move = {
      .codec = codec_new(pixel, pass),
      .swapped = splat_pixel(pixel, swapped),
      .width = tile.width,
      .streams = sweep->streams,
  };
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    const uint8_t *from = cif_row(sweep->source, y);
    if (tile.width < pixels_per_vector(pixel))
      move_short_row(pixel, mirrors, &move, from, cif_row(sweep->target, y));
    else if (mirrors && pixel.channels == 3 && move.streams)
      stream_mirrored_rgb(&move, from, work, cif_row(sweep->target, y));
    else
      move_row(pixel, mirrors, &move, from, cif_row(sweep->target, y));
  }
  vec_finish_streaming();
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  CifLayout layout = sweep->pass->target.layout;
  if (sweep->pass->orientation.flip_x) {
    WITH_PIXEL(layout, move_rows, true, sweep, tile, work);
    return;
  }
  /* Three channels have equal pivots, so they need not be told apart. */
  if (layout.channels == 3) {
    layout.channels = 1;
    tile.width *= 3;
  }
  WITH_PIXEL(layout, move_rows, false, sweep, tile, work);
}

const CifKernel ISA(move) = {.tiling = tiling, .run = run};
