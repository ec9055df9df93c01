/* Separable filters. Summing whole vectors is only natural down a picture, so the sums across work
 * on a transposed band of rows. One loop then serves every ratio, length and kind of pixel.
 *
 *   source band        columns       results       ring           target
 *   ===========        | | | | |     | | |         =======        =======
 *   ===========  turn  | | | | | sum | | |  turn   =======  sum   =======
 *   ===========  --->  | | | | | --> | | |  --->   =======  --->
 *
 * A tile is worked through band by band, and a band chunk by chunk, which keeps all of this in the
 * nearest caches. Each chunk has its own ring of lines, which carries over to the next band. */
#pragma once

#include "cpu/sums.h"

enum {
  BAND = 32, /* rows: as pairs, they fill the widest vector */
  COLUMN_VECTORS = BAND / LANES,
  CHUNK = 192, /* samples: whole pixels and whole cache lines, whatever the channels */
  LINE_VECTORS = CHUNK / LANES,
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

/* The state of one thread's work on a tile. */
typedef struct {
  Codec codec;
  const CifSweep *sweep;
  Weights across, down;

  const uint8_t *rows[BAND]; /* of the band, in the order of the columns' lanes */
  Vec *columns;
  int capacity;   /* of `columns`, in source pixels */
  int begin, end; /* the source pixels that it holds */
  Vec *results;

  int ring_lines;
  int top; /* the source row at which the rings start */
} Filter;

/* Starts on the band whose first source row is `top`. */
void ISA(filter_band)(Filter *filter, int top);

/* Writes the band's lines of a ring, for a chunk of `count` entries across from `entry` on. */
void ISA(filter_across)(Filter *filter, int entry, int count, Vec *lines);

/* Makes a part of the window, at most a chunk wide, from its ring. */
void ISA(filter_down)(const Filter *filter, const Vec *ring, CifRect part);
