/* A separable filter as two banded matrices, cut into the pieces that the tensor cores multiply.
 *
 * A tile is 16 target samples of a row, or 16 target rows. Its taps form a 16 x 32n matrix over the
 * source from `start` on: n steps of a 16 x 32 product. Channels, crops, flips and borders are all
 * in the matrices. The cores multiply bytes, so each tap is split into signed base-256 digits.
 *
 * A block makes a strip of tiles across, two for each warp, and a run of tiles down. */
#pragma once

#include "core/pass.h"

enum {
  CIF_BAND_TILE = 16,
  CIF_BAND_STEP = 32,
  CIF_BAND_FRAGMENT_BYTES = CIF_BAND_TILE * CIF_BAND_STEP, /* one digit of one step */
  CIF_BAND_MAX_WARPS = 4,                                  /* of a block, side by side */
  CIF_BAND_WARP_TILES = 2,

  CIF_BAND_MAX_RUN = 32, /* one tile for each lane of a warp */
};

/* Of the boxes in which source rows come to shared memory; see boxes.cuh. */
enum { CIF_MAX_BOX_PITCH = 2048, CIF_BOX_HEADER_BYTES = 128 };

typedef struct __attribute__((aligned(16))) {
  int start; /* the first source sample or row; down, a whole number of steps into the run */
  int end;   /* one past the last that has a tap */
  int steps;
  int fragments; /* the offset of its first among the pass's, in bytes */
} CifBandTile;

typedef struct {
  int digits; /* 1 if every narrow tap's lower digit is 0, as in simple enlargements */
  int warps, strips;
  int pitch; /* of the rows of a stage, in bytes */

  int down_count; /* tiles down; the last row comes first if the target is flipped */
  int run_tiles;
  int ring;   /* the most steps of a tile down */
  int stages; /* steps of source rows in shared memory: one in use, the others arriving */

  size_t across_tiles, down_tiles, fragments; /* offsets in the tables */
  int common_bytes;                           /* of the first fragments, which many tiles share */
} CifBands;

/* A block keeps its stages, the common fragments, and a ring of the steps that it has filtered
 * across. A value there takes one byte more than a sample. */
CIF_INLINE int64_t cif_band_shared_bytes(CifBands bands, int sample_bytes) {
  int64_t ring_row = bands.warps * CIF_BAND_WARP_TILES * CIF_BAND_TILE * (sample_bytes + 1);
  return CIF_BOX_HEADER_BYTES + bands.common_bytes +
         CIF_BAND_STEP * ((int64_t)bands.stages * bands.pitch + bands.ring * ring_row);
}

/* Blocks that a multiprocessor has the registers for. */
#define CIF_BAND_RESIDENT_BLOCKS(sample_bytes, digits) ((sample_bytes) == 1 ? 6 - (digits) : 3)
