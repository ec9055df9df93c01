/* Between packed 4:2:2 and its planes. A packed row alternates their bytes. */
#include "cpu/kernels/pixels.h"

typedef struct {
  uint8_t *packed, *even, *odd;
} Row;

static CifTiling tiling(const CifPass *pass, int n_threads) {
  return cif_tiling_by_rows(pass->window.width, pass->window.height,
                            pass->kind == CIF_PASS_PACK ? 4 : 2);
}

/* Up to two vectors of the packed row, from pixel x on. The planes are in scratch, whose rows hold
 * whole vectors. */
CIF_INLINE void unpack_vector(Row row, int x, int count) {
  int bytes = 2 * count;
  Vec a = vec_load(row.packed + 2 * x, cif_min(bytes, VEC_BYTES));
  Vec b = bytes > VEC_BYTES ? vec_load(row.packed + 2 * x + VEC_BYTES, bytes - VEC_BYTES) : a;
  vec_store(row.even + x, vec_even_bytes(a, b), VEC_BYTES);
  vec_store(row.odd + x, vec_even_bytes(vec_shift_right(a, 8), vec_shift_right(b, 8)), VEC_BYTES);
}

CIF_INLINE void pack_vector(Row row, int x, int count, bool streams) {
  Vec even = vec_load(row.even + x, count), odd = vec_load(row.odd + x, count);
  UNROLL
  for (int i = 0; i < 2; i++) {
    uint8_t *to = row.packed + 2 * x + i * VEC_BYTES;
    int bytes = cif_min(2 * count - i * VEC_BYTES, VEC_BYTES);
    if (streams)
      vec_stream(to, vec_zip(even, odd, 1, i));
    else if (bytes > 0)
      vec_store(to, vec_zip(even, odd, 1, i), bytes);
  }
}

CIF_INLINE void unpack_row(Row row, int width) {
  int x = 0;
  for (; x + VEC_BYTES <= width; x += VEC_BYTES)
    unpack_vector(row, x, VEC_BYTES);
  if (x < width)
    unpack_vector(row, x, width - x);
}

/* The first pixels are packed apart, so that the vectors after them are aligned. */
CIF_INLINE void pack_row(Row row, int width, bool streams) {
  int gap = (int)(-(uintptr_t)row.packed % VEC_BYTES), x = cif_min(gap / 2, width);
  if (x > 0)
    pack_vector(row, 0, x, false);
  if (streams && gap % 2 == 0)
    for (; x + VEC_BYTES <= width; x += VEC_BYTES)
      pack_vector(row, x, VEC_BYTES, true);
  for (; x + VEC_BYTES <= width; x += VEC_BYTES)
    pack_vector(row, x, VEC_BYTES, false);
  if (x < width)
    pack_vector(row, x, width - x, false);
}

static Row row_at(const CifSweep *sweep, CifRows packed, CifRows luma, int y) {
  bool luma_first = sweep->pass->packing.luma_channel == 0;
  return (Row){cif_row(packed, y), cif_row(luma_first ? luma : sweep->chroma, y),
               cif_row(luma_first ? sweep->chroma : luma, y)};
}

static void unpack(const CifSweep *sweep, CifRect tile, void *work) {
  int width = sweep->pass->target.width;
  for (int y = tile.y; y < tile.y + tile.height; y++)
    unpack_row(row_at(sweep, sweep->source, sweep->target, y), width + width % 2);
}

static void pack(const CifSweep *sweep, CifRect tile, void *work) {
  int width = sweep->pass->source.width;
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    Row row = row_at(sweep, sweep->target, sweep->source, y);
    pack_row(row, width + width % 2, sweep->streams);
    if (width % 2)
      row.packed[2 * width + sweep->pass->packing.luma_channel] =
          cif_row(sweep->source, y)[width - 1];
  }
  vec_finish_streaming();
}

const CifKernel ISA(unpack) = {.tiling = tiling, .run = unpack};
const CifKernel ISA(pack) = {.tiling = tiling, .run = pack};
