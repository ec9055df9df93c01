/* Separable filters. Summing whole vectors is only natural down a picture, so the sums across work
 * on a transposed slab of rows. One loop then serves every ratio, length and kind of pixel.
 *
 *   source slab        columns       results       ring           target
 *   ===========        | | | | |     | | |         =======        =======
 *   ===========  turn  | | | | | sum | | |  turn   =======  sum   =======
 *   ===========  --->  | | | | | --> | | |  --->   =======  --->
 *
 * A tile is worked through slab by slab, and a slab chunk by chunk, which keeps all of this in the
 * nearest caches. Each chunk has its own ring of lines, which carries over to the next slab.
 *
 * For a few taps the transposes would cost more than the sums. Such filters go from the slab
 * straight to the ring by picking (picks.h). Their slabs are low, and a tile is one wide chunk.
 *
 * Rows that meet uneven alpha go through again, as products. */
#pragma once

#include "cpu/kernels/alpha/products.h"
#include "cpu/kernels/separable/picks.h"
#include "cpu/kernels/separable/sums.h"

enum {
  SLAB = 32, /* rows that are transposed: as pairs, they fill the widest vector */
  COLUMN_VECTORS = SLAB / LANES,
  CHUNK =
      192, /* samples that are transposed: whole pixels and cache lines, whatever the channels */
  LINE_VECTORS = CHUNK / LANES,
  PICKED_ROWS = 4, /* at once: they share the loads of a recipe */
};

/* Source pixels that are transposed at a time: whole parts of vectors, and a whole cache line if
 * that can be. At some strides a slab's rows push each other out of the cache before a second
 * visit. */
CIF_INLINE int unit_pixels(Pixel pixel) {
  return CIF_CACHE_LINE / held_size(pixel);
}

/* What the loops are compiled for. A deep filter's samples have up to 16 bits, and are centred on
 * zero to fit a signed half of a lane. Their overshoot does not, so in the ring each takes a whole
 * lane, as two halves that add up to it, and each tap down is given twice. */
typedef struct {
  Pixel pixel;
  bool splits, deep, products;
} Kind;

CIF_INLINE int ring_repeat(bool deep) {
  return deep ? 2 : 1;
}

/* The lines of a ring that an even number of rows take. */
CIF_INLINE int slab_lines(bool deep, int rows) {
  return rows / 2 * ring_repeat(deep);
}

CIF_INLINE bool is_deep(const CifPass *pass) {
  return cif_layout_is_deep(pass->target.layout);
}

/* Calls an inline `function` with the Kind as a constant. */
#define WITH_KIND(pixel, self, function, ...)                                                      \
  ((pixel).bytes == 2 && is_deep((self)->sweep->pass)                                              \
       ? WITH_SPLITS(pixel, true, false, self, function, __VA_ARGS__)                              \
   : (pixel).channels == 4 && (self)->products                                                     \
       ? WITH_SPLITS(pixel, false, true, self, function, __VA_ARGS__)                              \
       : WITH_SPLITS(pixel, false, false, self, function, __VA_ARGS__))
#define WITH_SPLITS(pixel, deep, products, self, function, ...)                                    \
  ((self)->down.split ? function((Kind){pixel, true, deep, products}, self, __VA_ARGS__)           \
                      : function((Kind){pixel, false, deep, products}, self, __VA_ARGS__))

CIF_INLINE int between_bits(Kind kind) {
  int depth = kind.deep ? 16 : kind.pixel.bytes == 2 ? 10 : 8;
  return cif_between_bits((CifLayout){.depth = depth}) - (kind.products ? 8 : 0);
}

/* What a sum across starts from, so that it is rounded. */
CIF_INLINE Vec across_base(Kind kind) {
  return vec_splat((1 << (CIF_NARROW_TAP_BITS - between_bits(kind) - 1)) +
                   (kind.products ? PRODUCT_CENTRE : 0));
}

/* The ring's form of the sums across for two rows, or for the first alone if deep. */
CIF_INLINE Vec ring_lanes(Kind kind, Vec first, Vec second) {
  int shift = CIF_NARROW_TAP_BITS - between_bits(kind);
  return kind.deep ? shifted_pair(first, first + (1 << shift), shift + 1)
                   : shifted_pair(first, second, shift);
}

/* How a filter is worked through, and the sizes of a thread's buffers. */
typedef struct {
  Picking picking;
  int slab; /* rows */
  int line_vectors, ring_lines;
  int capacity;     /* of the columns, in source pixels */
  int copy_vectors; /* of a decoded row to pick from; 0 to pick from the source itself */
  size_t column_vectors, result_vectors;
} Scheme;

/* The state of one thread's work on a tile. */
typedef struct {
  Codec codec;
  const CifSweep *sweep;
  Scheme scheme;
  void *across_table; /* Picks or Weights */
  Weights down;
  bool products; /* the plain results are there, and these make them weighted */

  const uint8_t *rows[SLAB]; /* of the slab, in the order of the columns' lanes */
  Vec *columns;              /* or the decoded rows to pick from */
  int begin, end;            /* the source pixels that `columns` holds */
  Vec *results;

  int top;      /* the source row at which the rings start */
  int last_row; /* that the tile reads; a slab repeats it in place of later ones */
} Separable;

/* Starts on transposing the slab whose first source row is `top`. */
void ISA(separable_slab)(Separable *self, int top);

/* Writes the slab's lines of a ring, for a chunk of `count` entries across from `entry` on. */
void ISA(separable_transpose)(Separable *self, int entry, int count, Vec *lines);

/* Writes a ring's lines for the slab from `top` on, and `count` of the window's pixels from x on.
 */
void ISA(separable_pick)(const Separable *self, int top, int x, int count, Vec *lines);

/* Makes a part of the window, at most a chunk wide, from its ring. The next parts of the target
 * lie `ahead` bytes further on. */
void ISA(separable_down)(const Separable *self, const Vec *ring, CifRect part, ptrdiff_t ahead);

/* For a plane of alpha: turns a tile of plain results into weighted ones. */
void ISA(weigh_plane)(const Separable *filter, CifRect tile, void *work);
size_t ISA(weigh_plane_bytes)(const CifPass *pass);

/* Turns a part of the window that is blurred into a sharpened one. */
void ISA(separable_sharpen)(const Separable *self, CifRect tile);
