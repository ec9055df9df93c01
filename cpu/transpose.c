/* Moves that swap the axes. A block is copied into a small buffer first, so that neither the
 * frames' strides nor their edges matter to the transposition itself. */
#include "cpu/pixels.h"

enum {
  BLOCK_BYTES = 128, /* of a source row */
  BLOCK_ROWS = 128,
};

static CifTiling tiling(const CifPass *pass) {
  int size = cif_pixel_bytes(pass->layout);
  CifTiling tiling = cif_tiling_by_rows(pass->window.width, pass->window.height, size);
  tiling.tile_width = 128;
  tiling.tile_height = 4096;
  tiling.work_bytes = BLOCK_BYTES * BLOCK_ROWS;
  tiling.nanoseconds *= 2;
  return tiling;
}

/* Row i of the buffer becomes the block's column i. */
CIF_INLINE void read_block(Shape shape, const CifSweep *sweep, const Codec *codec, CifRect block,
                           Vec *buffer) {
  const CifPass *pass = sweep->pass;
  int step = pixels_per_vector(shape), size = stored_size(shape);
  for (int i = 0; i < block.width; i++) {
    int row = pass->orientation.flip_x ? pass->window.width - 1 - block.x - i : block.x + i;
    const uint8_t *from = cif_row(sweep->source, row) + block.y * size;
    Vec *to = buffer + i * (BLOCK_BYTES / VEC_BYTES);
    prefetch(from + 256, BLOCK_BYTES);
    for (int x = 0; x < block.height; x += step) {
      Vec v = x + step <= block.height ? load_pixels(shape, from + x * size, step)
                                       : load_pixels(shape, from + x * size, block.height - x);
      *to++ = codec->negates ? encode(shape, codec, decode(shape, codec, v)) : v;
    }
  }
}

CIF_INLINE void write_block(Shape shape, const CifSweep *sweep, CifRect block, const Vec *buffer) {
  int step = pixels_per_vector(shape), size = held_size(shape), side = PART_BYTES / size;
  CifRows target = sweep->target;
  for (int y = 0; y < block.height; y += side)
    for (int x = 0; x < block.width; x += step) {
      Vec rows[PART_BYTES];
      vec_load_columns((const uint8_t *)buffer + x * BLOCK_BYTES + y * size, BLOCK_BYTES, size,
                       rows);
      uint8_t *to = cif_row(target, block.y + y) + (block.x + x) * stored_size(shape);
      if (x + step <= block.width && y + side <= block.height) {
        UNROLL
        for (int i = 0; i < side; i++) {
          __builtin_prefetch(to + (i + 16) * target.stride, 1, 3);
          store_pixels(shape, to + i * target.stride, rows[i], step);
        }
      } else {
        for (int i = 0; i < cif_min(side, block.height - y); i++)
          store_pixels(shape, to + i * target.stride, rows[i], cif_min(step, block.width - x));
      }
    }
}

CIF_INLINE void transpose_tile(Shape shape, const CifSweep *sweep, CifRect tile, Vec *buffer) {
  Codec codec = codec_new(shape, sweep->pass);
  int height = BLOCK_BYTES / held_size(shape);
  for (int y = 0; y < tile.height; y += height) {
    CifRect block = {tile.x, tile.y + y, tile.width, cif_min(height, tile.height - y)};
    read_block(shape, sweep, &codec, block, buffer);
    write_block(shape, sweep, block, buffer);
  }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  WITH_SHAPE(sweep->pass->layout, transpose_tile, sweep, tile, work);
}

const CifKernel ISA(transpose) = {.tiling = tiling, .run = run};
