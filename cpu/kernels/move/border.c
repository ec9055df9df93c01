/* The fill around a pass's window. */
#include "cpu/kernels/pixels.h"

static CifTiling tiling(const CifPass *pass, int n_threads) {
  CifSurface target = pass->target;
  CifTiling tiling =
      cif_tiling_by_rows(target.width, target.height, cif_pixel_bytes(pass->target.layout));
  tiling.nanoseconds *=
      1 - (double)pass->window.width * pass->window.height / target.width / target.height;
  return tiling;
}

CIF_INLINE void fill_rows(Pixel pixel, const CifSweep *sweep, CifRect tile) {
  const CifPass *pass = sweep->pass;
  CifRect window = pass->window;
  Codec codec = codec_new(pixel, pass);
  Vec fill = encode(pixel, &codec, splat_pixel(pixel, pass->fill));
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    bool beside = y >= window.y && y < window.y + window.height;
    int left = beside ? window.x : 0, right = beside ? window.x + window.width : 0;
    uint8_t *row = cif_row(sweep->target, y);
    fill_pixels(pixel, row, fill, left);
    fill_pixels(pixel, row + right * stored_size(pixel), fill, tile.width - right);
  }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  WITH_PIXEL(sweep->pass->target.layout, fill_rows, sweep, tile);
}

const CifKernel ISA(border) = {.tiling = tiling, .run = run};
