/* The fill around a pass's window. */
#include "cpu/pixels.h"

static CifTiling tiling(const CifPass *pass, int n_threads) {
  CifSurface target = pass->target;
  CifTiling tiling = cif_tiling_by_rows(target.width, target.height, cif_pixel_bytes(pass->layout));
  tiling.nanoseconds *=
      1 - (double)pass->window.width * pass->window.height / target.width / target.height;
  return tiling;
}

CIF_INLINE void fill_rows(Shape shape, const CifSweep *sweep, CifRect tile) {
  const CifPass *pass = sweep->pass;
  CifRect window = pass->window;
  Codec codec = codec_new(shape, pass);
  Vec fill = encode(shape, &codec, splat_pixel(shape, pass->fill));
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    bool beside = y >= window.y && y < window.y + window.height;
    int left = beside ? window.x : 0, right = beside ? window.x + window.width : 0;
    uint8_t *row = cif_row(sweep->target, y);
    fill_pixels(shape, row, fill, left);
    fill_pixels(shape, row + right * stored_size(shape), fill, tile.width - right);
  }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  WITH_SHAPE(sweep->pass->layout, fill_rows, sweep, tile);
}

const CifKernel ISA(border) = {.tiling = tiling, .run = run};
