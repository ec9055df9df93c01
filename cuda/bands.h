/* A separable filter as two banded matrices, cut into the pieces that the tensor cores multiply.
 *
 * A tile is 16 target samples of a row, or 16 target rows. Its taps form a 16 x 32n matrix over the
 * source from `start` on: n steps of a 16 x 32 product. Channels, crops, flips and borders are all
 * in the matrices. The cores multiply bytes, so each tap is split into signed base-256 digits. */
#pragma once

#include "core/pass.h"

enum {
  CIF_BAND_TILE = 16,
  CIF_BAND_STEP = 32,
  CIF_BAND_FRAGMENT_BYTES = CIF_BAND_TILE * CIF_BAND_STEP, /* one digit of one step */
  CIF_BAND_WARPS = 4,                                      /* of a block, side by side */
  CIF_BAND_WARP_TILES = 2,
  CIF_BAND_STRIP_TILES = CIF_BAND_WARPS * CIF_BAND_WARP_TILES,
  CIF_BAND_STAGE_ROWS = 32, /* source rows that a block fetches at once */
  CIF_BAND_STAGES = 3,      /* one in use while two arrive */
};

typedef struct {
  int start;     /* across: a sample of the source row; down: a slice of 16 rows from `first_row` */
  int fragments; /* the offset of its first in the tables, in bytes */
} CifBandTile;

typedef struct {
  size_t across_tiles, down_tiles; /* offsets of CifBandTile arrays in the tables */
  int strips, down_count;          /* blocks across; tiles down, the last row first if flipped */
  int digits;
  int across_steps;
  int slices;    /* that a tile down reads; two make a step */
  int first_row; /* of the picture, at which slice 0 starts; 0 or less */
  int pitch;     /* of the rows of a stage, in bytes */
  int row_bytes; /* of those, how many any strip needs */
} CifBands;

/* Digits of a value between the two products. */
CIF_INLINE int cif_band_between_digits(int sample_bytes) {
  return sample_bytes + 1;
}

/* A block keeps its stages, and a ring of the slices that it has filtered across. */
CIF_INLINE int cif_band_slice_bytes(int sample_bytes) {
  return CIF_BAND_STRIP_TILES * CIF_BAND_TILE * CIF_BAND_TILE *
         cif_band_between_digits(sample_bytes);
}

CIF_INLINE int64_t cif_band_shared_bytes(CifBands bands, int sample_bytes, int stages) {
  return (int64_t)stages * CIF_BAND_STAGE_ROWS * bands.pitch +
         (int64_t)(bands.slices + 1) * cif_band_slice_bytes(sample_bytes);
}
