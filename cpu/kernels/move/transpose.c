/* Moves that swap the axes. A block is copied into a small buffer first, so that neither the
 * frames' strides nor their edges matter to the transposition itself. */
#include "cpu/kernels/pixels.h"

/* A block takes two cache lines from each source row, which memory delivers together. */
enum { BLOCK_BYTES = 2 * CIF_CACHE_LINE };

/* A tile is a strip down the target, so that it reads along its source rows. More rows than this
 * overflow the first cache; fewer leave too little of each target row to write at once. */
static int strip_width(const CifPass *pass) {
  return cif_pixel_bytes(pass->target.layout) == 4 ? 64 : 128;
}

static CifTiling tiling(const CifPass *pass, int n_threads) {
  enum { STRIP_HEIGHT = 4096 }; /* only so that a narrow target still has several tiles */
  enum { LEAST_BLOCKS = 4 };    /* fewer read too little of each source row */
  CifRect window = pass->window;
  CifTiling copying =
      cif_tiling_by_rows(window.width, window.height, cif_pixel_bytes(pass->target.layout));
  return (CifTiling){.tile_width = strip_width(pass),
                     .tile_height = STRIP_HEIGHT,
                     .least_height = LEAST_BLOCKS * BLOCK_BYTES / held_size(pixel_of(pass)),
                     .work_bytes = (size_t)BLOCK_BYTES * strip_width(pass),
                     .nanoseconds = 2 * copying.nanoseconds};
}

/* Row i of the buffer becomes the block's column i. The next block lies `ahead` bytes on. */
CIF_INLINE void read_block(Pixel pixel, const CifSweep *sweep, const Codec *codec, CifRect block,
                           ptrdiff_t ahead, Vec *buffer) {
  const CifPass *pass = sweep->pass;
  int step = pixels_per_vector(pixel), size = stored_size(pixel);
  for (int i = 0; i < block.width; i++) {
    int row = pass->orientation.flip_x ? pass->window.width - 1 - block.x - i : block.x + i;
    const uint8_t *from = cif_row(sweep->source, row) + block.y * size;
    Vec *to = buffer + i * (BLOCK_BYTES / VEC_BYTES);
    /* By their last bytes, which finds the next block's new lines at any alignment. */
    prefetch(from, ahead + CIF_CACHE_LINE - 1, BLOCK_BYTES);
    for (int x = 0; x < block.height; x += step) {
      Vec v = x + step <= block.height ? load_pixels(pixel, from + x * size, step)
                                       : load_pixels(pixel, from + x * size, block.height - x);
      *to++ = recode(pixel, codec, v);
    }
  }
}

/* Stores a vector in each of as many rows as vec_load_columns() makes. */
CIF_INLINE void store_rows(Pixel pixel, CifRows to, const Vec *rows, bool streams) {
  enum { PREFETCH_ROWS = 16 }; /* enough to cover a trip to memory */
  UNROLL
  for (int i = 0; i < PART_BYTES / held_size(pixel); i++) {
    if (streams) {
      vec_stream(cif_row(to, i), rows[i]);
    } else {
      /* By its last byte: a vector that straddles two lines shares the first with the one before.
       */
      prefetch(to.data, (i + PREFETCH_ROWS) * to.stride + CIF_CACHE_LINE - 1, 1);
      store_pixels(pixel, cif_row(to, i), rows[i], pixels_per_vector(pixel));
    }
  }
}

CIF_INLINE void write_block(Pixel pixel, const CifSweep *sweep, CifRect block, const Vec *buffer) {
  int step = pixels_per_vector(pixel), size = held_size(pixel), side = PART_BYTES / size;
  CifRows target = sweep->target;
  /* Smaller pixels write more rows at once than the CPU can gather streamed stores for. */
  bool streams = stored_size(pixel) == 4 && sweep->streams && is_line_aligned(target);
  for (int y = 0; y < block.height; y += side)
    for (int x = 0; x < block.width; x += step) {
      Vec rows[PART_BYTES];
      vec_load_columns((const uint8_t *)buffer + x * BLOCK_BYTES + y * size, BLOCK_BYTES, size,
                       rows);
      CifRows to = {cif_row(target, block.y + y) + (block.x + x) * stored_size(pixel),
                    target.stride};
      if (x + step <= block.width && y + side <= block.height)
        store_rows(pixel, to, rows, streams);
      else
        for (int i = 0; i < cif_min(side, block.height - y); i++)
          store_pixels(pixel, cif_row(to, i), rows[i], cif_min(step, block.width - x));
    }
}

CIF_INLINE void transpose_tile(Pixel pixel, const CifSweep *sweep, CifRect tile, Vec *buffer) {
  Codec codec = codec_new(pixel, sweep->pass);
  int height = BLOCK_BYTES / held_size(pixel);
  ptrdiff_t to_next_strip =
      (sweep->pass->orientation.flip_x ? -tile.width : tile.width) * sweep->source.stride;
  for (int y = 0; y < tile.height; y += height) {
    CifRect block = {tile.x, tile.y + y, tile.width, cif_min(height, tile.height - y)};
    bool is_last = y + height >= tile.height;
    read_block(pixel, sweep, &codec, block,
               is_last ? to_next_strip - y * stored_size(pixel) : BLOCK_BYTES, buffer);
    write_block(pixel, sweep, block, buffer);
  }
  vec_finish_streaming();
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  WITH_PIXEL(sweep->pass->target.layout, transpose_tile, sweep, tile, work);
}

const CifKernel ISA(transpose) = {.tiling = tiling, .run = run};
