/* Separable filters. Summing whole vectors is only natural down a picture, so the sums across work
 * on a transposed band of rows. One loop then serves every ratio, length and kind of pixel.
 *
 *   source band        columns       results       ring           target
 *   ===========        | | | | |     | | |         =======        =======
 *   ===========  turn  | | | | | sum | | |  turn   =======  sum   =======
 *   ===========  --->  | | | | | --> | | |  --->   =======  --->
 *
 * A tile is worked through band by band, and a band chunk by chunk, which keeps all of this in the
 * nearest caches. Each chunk has its own ring of lines, which carries over to the next band.
 *
 * For a few taps the turns would cost more than the sums. Such filters go from the band straight
 * to the ring by picking (picks.h). Their bands are low, and a tile is one wide chunk. */
#pragma once

#include "cpu/picks.h"
#include "cpu/sums.h"

enum {
  BAND = 32, /* rows that are turned: as pairs, they fill the widest vector */
  COLUMN_VECTORS = BAND / LANES,
  CHUNK = 192, /* samples that are turned: whole pixels and cache lines, whatever the channels */
  LINE_VECTORS = CHUNK / LANES,
  PICKED_ROWS = 4, /* at once: they share the loads of a recipe */
};

/* Source pixels that are turned at a time: whole parts of vectors, and a whole cache line if that
 * can be. At some strides a band's rows push each other out of the cache before a second visit. */
CIF_INLINE int unit_pixels(Shape shape) {
  return CIF_CACHE_LINE / held_size(shape);
}

/* What the loops are compiled for. A deep filter's samples have 16 bits, and are centred on zero to
 * fit a signed half of a lane. Their overshoot does not, so in the ring each takes a whole lane, as
 * two halves that add up to it, and each tap down is given twice. */
typedef struct {
  Shape shape;
  bool splits, deep;
} Kind;

CIF_INLINE int ring_repeat(bool deep) {
  return deep ? 2 : 1;
}

/* The lines of a ring that an even number of rows take. */
CIF_INLINE int band_lines(bool deep, int rows) {
  return rows / 2 * ring_repeat(deep);
}

CIF_INLINE bool is_deep(const CifPass *pass) {
  return pass->layout.depth == 16;
}

/* Calls an inline `function` with the Kind as a constant. Only grey is deep. */
#define WITH_KIND(shape, filter, function, ...)                                                    \
  ((shape).channels == 1 && (shape).bytes == 2 && is_deep((filter)->sweep->pass)                   \
       ? WITH_SPLITS(shape, true, filter, function, __VA_ARGS__)                                   \
       : WITH_SPLITS(shape, false, filter, function, __VA_ARGS__))
#define WITH_SPLITS(shape, deep, filter, function, ...)                                            \
  ((filter)->down.split ? function((Kind){shape, true, deep}, filter, __VA_ARGS__)                 \
                        : function((Kind){shape, false, deep}, filter, __VA_ARGS__))

CIF_INLINE int between_bits(Kind kind) {
  return cif_between_bits((CifLayout){.depth = kind.deep ? 16 : kind.shape.bytes == 2 ? 10 : 8});
}

/* What a sum across starts from, so that it is rounded. */
CIF_INLINE Vec across_base(Kind kind) {
  return vec_splat(1 << (CIF_NARROW_TAP_BITS - between_bits(kind) - 1));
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
  int band; /* rows */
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

  const uint8_t *rows[BAND]; /* of the band, in the order of the columns' lanes */
  Vec *columns;              /* or the decoded rows to pick from */
  int begin, end;            /* the source pixels that `columns` holds */
  Vec *results;

  int top;      /* the source row at which the rings start */
  int last_row; /* that the tile reads; a band repeats it in place of later ones */
} Filter;

/* Starts on turning the band whose first source row is `top`. */
void ISA(filter_band)(Filter *filter, int top);

/* Writes the band's lines of a ring, for a chunk of `count` entries across from `entry` on. */
void ISA(filter_turn)(Filter *filter, int entry, int count, Vec *lines);

/* Writes a ring's lines for the band from `top` on, and `count` of the window's pixels from x on.
 */
void ISA(filter_pick)(const Filter *filter, int top, int x, int count, Vec *lines);

/* Makes a part of the window, at most a chunk wide, from its ring. The next parts of the target
 * lie `ahead` bytes further on. */
void ISA(filter_down)(const Filter *filter, const Vec *ring, CifRect part, ptrdiff_t ahead);
