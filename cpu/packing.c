/* Between packed 4:2:2 and its planes. A packed row alternates their bytes. */
#include "cpu/pixels.h"

typedef struct {
  uint8_t *packed, *luma, *chroma;
  bool luma_first;
} Row;

static CifTiling tiling(const CifPass *pass, int n_threads) {
  return cif_tiling_by_rows(pass->window.width, pass->window.height,
                            pass->kind == CIF_PASS_PACK ? 4 : 2);
}

/* The planes are in scratch, whose rows hold whole vectors; `bytes` are the packed row's. */
CIF_INLINE void unpack_vector(Row row, int x, int bytes) {
  Vec a = vec_load(row.packed + 2 * x, cif_min(bytes, VEC_BYTES));
  Vec b = bytes > VEC_BYTES ? vec_load(row.packed + 2 * x + VEC_BYTES, bytes - VEC_BYTES) : a;
  Vec even = vec_even_bytes(a, b);
  Vec odd = vec_even_bytes(vec_shift_right(a, 8), vec_shift_right(b, 8));
  vec_store((row.luma_first ? row.luma : row.chroma) + x, even, VEC_BYTES);
  vec_store((row.luma_first ? row.chroma : row.luma) + x, odd, VEC_BYTES);
}

CIF_INLINE void pack_vector(Row row, int x, int bytes) {
  Vec even = vec_load((row.luma_first ? row.luma : row.chroma) + x, VEC_BYTES);
  Vec odd = vec_load((row.luma_first ? row.chroma : row.luma) + x, VEC_BYTES);
  vec_store(row.packed + 2 * x, vec_zip(even, odd, 1, false), cif_min(bytes, VEC_BYTES));
  if (bytes > VEC_BYTES)
    vec_store(row.packed + 2 * x + VEC_BYTES, vec_zip(even, odd, 1, true), bytes - VEC_BYTES);
}

CIF_INLINE void convert_rows(bool packs, const CifSweep *sweep, CifRect tile) {
  const CifPass *pass = sweep->pass;
  int width = packs ? pass->source.width : pass->target.width, even_width = width + width % 2;
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    uint8_t *from = cif_row(sweep->source, y), *to = cif_row(sweep->target, y);
    Row row = {packs ? to : from, packs ? from : to, cif_row(sweep->chroma, y),
               pass->packing.luma_channel == 0};
    int x = 0;
    for (; x + VEC_BYTES <= even_width; x += VEC_BYTES)
      packs ? pack_vector(row, x, 2 * VEC_BYTES) : unpack_vector(row, x, 2 * VEC_BYTES);
    if (x < even_width)
      packs ? pack_vector(row, x, 2 * (even_width - x))
            : unpack_vector(row, x, 2 * (even_width - x));
    if (packs && width % 2)
      row.packed[2 * width + pass->packing.luma_channel] = row.luma[width - 1];
  }
}

static void unpack(const CifSweep *sweep, CifRect tile, void *work) {
  convert_rows(false, sweep, tile);
}

static void pack(const CifSweep *sweep, CifRect tile, void *work) {
  convert_rows(true, sweep, tile);
}

const CifKernel ISA(unpack) = {.tiling = tiling, .run = unpack};
const CifKernel ISA(pack) = {.tiling = tiling, .run = pack};
