/* A block converts a tile of the output in shared memory, one phase after another:
 *
 *   fetch -> read -> (demosaic) -> mix -> write
 *      bytes    components         results
 *
 * Components and results are sheets of values, so each phase chooses its own loop and none is
 * compiled for a pair of formats.
 *
 * These structures say where everything is for any tile. Kernels index them with constants, since a
 * field then costs no instruction, while loads by a variable index soon become the bottleneck. */
#pragma once

#include "cuda/kernels/convert/light.cuh"

/* A thread takes a group of values at a time, which is a chunk of a sheet. */
template <int BYTES> constexpr int GROUP = CHUNK_BYTES / BYTES;

constexpr int TILE_WIDTH = 256;
constexpr int THREES_TILE_WIDTH = 240; /* for targets whose pixels come six to a chunk */

/* Rows in shared memory, in bytes. */
struct Sheet {
  int offset, pitch;
};

/* The samples of a flipped picture that a sheet holds for the first tile, and how far that moves
 * with each tile. */
struct Region {
  int left, top, groups, rows;
  int tile_width, tile_height;
  int reciprocal; /* of `groups`, with 16 fraction bits */

  DEVICE int2 corner(int2 tile) const {
    return {left + tile.x * tile_width, top + tile.y * tile_height};
  }

  /* Calls visit(index, group, row) for this thread's share of `n_rows`. */
  template <class Visit> DEVICE void for_groups(int n_rows, Visit visit) const {
#pragma unroll 1
    for (int index = threadIdx.x, end = groups * n_rows; index < end; index += blockDim.x) {
      int row = index * reciprocal >> 16;
      visit(index, index - row * groups, row);
    }
  }
};

/* Bytes a pixel and bytes a sample, or one of the others. */
enum Storage {
  BYTES_1_1,
  BYTES_2_1,
  BYTES_3_1,
  BYTES_4_1,
  BYTES_2_2,
  BYTES_4_2,
  BYTES_8_2,
  PAIRS,
  TENS_AND_TWO,
  THREES,
};

/* What a sheet holds just beyond the sides of the picture. */
enum Margin { MARGIN_UNUSED, MARGIN_REPEATS, MARGIN_MIRRORS };

constexpr int NO_SHEET = -1, CHUNK_FRACTION_BITS = 12;

struct Source {
  const uint8_t *data; /* the flipped picture's first row; of a mosaic, the whole plane's */
  int stride, width, height, row_bytes;

  /* The first pixel and chunk in memory that the first tile takes from each row, and the change
   * with each tile. Chunks have CHUNK_FRACTION_BITS, and are never too far on. */
  int pixel, pixel_step, chunk, chunk_step;

  Storage storage;
  Region region;
  Sheet bytes;
  Margin margin;
  Wording wording;
  bool is_plain;                /* aligned, not flipped, and without levels */
  bool is_direct;               /* its bytes are its sheet */
  bool is_borrowed;             /* its bytes are part of another source's */
  int sheets[CIF_MAX_CHANNELS]; /* offsets, or NO_SHEET */
  Levels levels[CIF_MAX_CHANNELS];
};

/* What the demosaic makes of the first source. */
struct Mosaic {
  Region region;
  bool starts_green; /* the sheets' first sample */
  uint32_t mask;     /* of the values */
  int sheets[3];     /* for the colour that the first row has, green, and the third */
  Levels levels;
};

/* How a group of a mix is made from a row of a component, and from its rows. */
enum Across { ACROSS_COPIES, ACROSS_DOUBLES, ACROSS_SHIFTS, ACROSS_HALVES };
enum Down { DOWN_COPIES, DOWN_BLENDS, DOWN_HALVES };

struct Sampling {
  Across across;
  Down down;
  int pitch;
  uint32_t weights[4]; /* across, a byte a tap, as add_row() takes them */
  int skew_bits;       /* of a shift's first tap in its word, or of doubled odd values' from even */
  int shift;           /* from sums to values */
  CifSiting rows;      /* from the first tap of the tile's first row */
  uint32_t halving;    /* the weights down, a byte each */

  bool makes_halves; /* of values, which the matrix makes up for */

  /* For the rim. */
  CifSiting x, y;
  int width, height;

  __host__ __device__ bool copies() const {
    return across == ACROSS_COPIES && down == DOWN_COPIES;
  }
};

struct Mix {
  int n_inputs, n_results;
  int group_bits, rows; /* the tile has 1 << group_bits groups a row */
  int tile_width;
  int first_thread, threads; /* those that make it */
  CifRect rim;               /* its window if it halves, else empty; see rim.cuh */
  bool is_from_yuv;          /* to RGB: the first row has no second weight, and the last no third */
  bool takes_bytes;          /* three inputs of one-byte values, as they are */
  int inputs[3];             /* the offsets of the words that hold their first taps */
  Sampling first, rest;
  CifMatrix matrix; /* from what the samplings give to what the sheets hold */
  Sheet results[3];
};

struct Channel {
  Sheet sheet; /* a constant's has no pitch */
  CifRect window;
  uint32_t fill; /* a word of them */
};

struct Output {
  uint8_t *data;
  int stride;
  int row_bytes, rows; /* that may be written */
  int tile_width, tile_height, tile_width_bits;
  int width; /* pixels of the plane */
  bool pairs_first;
  int paired_width; /* samples */
  Storage storage;
  Wording wording;
  CifRect plain_tiles; /* those that need no fill */
  Channel channels[CIF_MAX_CHANNELS];
};

constexpr int CONSTANT_BYTES = 2 * CHUNK_BYTES;

struct Conversion {
  int n_sources, n_mixes, n_outputs;
  bool flip_x, is_mosaic;
  int first_tile_row;
  int resident_tile_rows;            /* as many as the GPU works on at once */
  CifRect covered_tiles;             /* those with more than fill */
  CifRect inner_tiles;               /* those without any rim */
  uint32_t constants[CIF_MAX_MIXES]; /* a word of each, for CONSTANT_BYTES of shared memory */
  int constants_offset;
  Source sources[CIF_MAX_PLANES];
  Mix mixes[CIF_MAX_MIXES]; /* those that neither copy nor are constant */
  Output outputs[CIF_MAX_PLANES];
  Mosaic mosaic;

  /* Its tables go to the start of shared memory. The first n_lit_mixes pass through it. */
  const CifLight *light;
  int light_bytes, n_lit_mixes;
  CifLightSteps light_steps;
};

static DEVICE bool contains(CifRect rect, int2 point) {
  return unsigned(point.x - rect.x) < unsigned(rect.width) &&
         unsigned(point.y - rect.y) < unsigned(rect.height);
}

/* Calls visit(slot) for the first `count` of four, with `slot` as a constant. */
template <class Visit> DEVICE void for_slots(int count, Visit visit) {
  if (count > 0)
    visit(Constant<0>());
  if (count > 1) {
    visit(Constant<1>());
    if (count > 2)
      visit(Constant<2>());
    if (count > 3)
      visit(Constant<3>());
  }
}
