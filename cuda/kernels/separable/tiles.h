/* A separable filter as two banded matrices, cut into the pieces that the tensor cores multiply.
 *
 * A tile is 16 target samples of a row, or 16 target rows. Its taps form a 16 x 32n matrix over the
 * source: n steps of a 16 x 32 product. Channels, crops, flips and borders are all in the matrices.
 * The cores multiply bytes, so each tap is split into signed base-256 digits. */
#pragma once

#include "core/plan/pass.h"

enum {
  CIF_MMA_TILE = 16,
  CIF_MMA_STEP = 32,
  CIF_MMA_SLICE = CIF_MMA_STEP / 2,                     /* the source rows that share a register */
  CIF_MMA_FRAGMENT_BYTES = CIF_MMA_TILE * CIF_MMA_STEP, /* one digit of one step */
  CIF_MMA_MAX_STRIP = 24,                               /* tiles across that a block makes */
  CIF_LONG_WARPS = 4,                                   /* of a block of long.cu */
};

/* How the samples that a warp makes side by side are dealt out to its tiles. */
typedef enum {
  CIF_MMA_PAIR,    /* two tiles, one after the other */
  CIF_MMA_TWINS,   /* even and odd bytes of four-channel pixels: one matrix, half as wide */
  CIF_MMA_QUARTET, /* four take turns by words, for wide stores; each reaches over all four */
} CifMmaGrouping;

#define CIF_MMA_WARP_TILES(grouping) ((grouping) == CIF_MMA_QUARTET ? 4 : 2)

/* The tiles that share each matrix across. */
#define CIF_MMA_SHARERS(grouping) ((grouping) == CIF_MMA_TWINS ? 2 : 1)

/* Of the patches in which source rows come to shared memory; see patches.cuh. */
enum { CIF_MAX_PATCH_PITCH = 2048, CIF_PATCH_HEADER_BYTES = 128 };

/* The source rows in shared memory: some in use, and the others arriving. Turing's arrive in
 * registers; see stages.cuh. */
#define CIF_MMA_STAGED_ROWS(is_turing) ((is_turing) ? CIF_MMA_STEP : 2 * CIF_MMA_STEP)

/* The sizes that a kernel is compiled for, so that its taps and rows can stay in registers. */
typedef struct {
  int sample_bytes;
  int digits; /* 1 if every narrow tap's lower digit is 0, as in simple enlargements */
  CifMmaGrouping grouping;
  int across_steps, down_steps; /* of every tile; 0 for any number */
  int warps;                    /* of a block, side by side */
  int resident_blocks;          /* that a multiprocessor has the registers for */
} CifMmaVariant;

/* Whether it also comes with weighting by alpha. Four-byte pixels suit twins, but for one digit. */
#define CIF_MMA_CAN_WEIGH(sample_bytes, digits, grouping)                                          \
  ((sample_bytes) == 1 && ((digits) == 1 || (grouping) != CIF_MMA_PAIR))

/* The long filter takes any number of steps down. */
CIF_INLINE bool cif_mma_is_short(CifMmaVariant variant) {
  return variant.down_steps > 0;
}

/* Those of short.cu. A filter takes the first that it fits. */
#define CIF_SHORT_VARIANTS(X)                                                                      \
  X(1, 1, CIF_MMA_QUARTET, 1, 1, 6, 2)                                                             \
  X(1, 1, CIF_MMA_PAIR, 1, 1, 4, 6)                                                                \
  X(1, 2, CIF_MMA_TWINS, 1, 1, 4, 4)                                                               \
  X(1, 2, CIF_MMA_PAIR, 1, 1, 4, 4)                                                                \
  X(1, 2, CIF_MMA_TWINS, 2, 1, 4, 4)                                                               \
  X(1, 2, CIF_MMA_PAIR, 2, 1, 4, 3)                                                                \
  X(1, 2, CIF_MMA_PAIR, 2, 2, 4, 3)                                                                \
  X(1, 2, CIF_MMA_TWINS, 2, 2, 4, 3)                                                               \
  X(1, 2, CIF_MMA_TWINS, 4, 2, 4, 3)                                                               \
  X(1, 2, CIF_MMA_PAIR, 0, 2, 4, 4)                                                                \
  X(1, 2, CIF_MMA_TWINS, 0, 3, 4, 3)                                                               \
  X(1, 2, CIF_MMA_PAIR, 0, 3, 4, 3)                                                                \
  X(1, 2, CIF_MMA_TWINS, 0, 4, 4, 2)                                                               \
  X(1, 2, CIF_MMA_PAIR, 0, 4, 4, 3)                                                                \
  X(1, 2, CIF_MMA_TWINS, 0, 5, 4, 2)                                                               \
  X(1, 2, CIF_MMA_PAIR, 0, 5, 4, 3)                                                                \
  X(2, 2, CIF_MMA_PAIR, 0, 1, 4, 4)                                                                \
  X(2, 2, CIF_MMA_PAIR, 0, 2, 4, 3)                                                                \
  X(2, 3, CIF_MMA_PAIR, 0, 2, 4, 2)

typedef struct __attribute__((aligned(16))) {
  int start; /* the first byte of a source row, or the first row of the picture, that it needs */
  union {
    int end;         /* one past the last */
    int strip_start; /* of a strip's first across: the aligned byte from which rows are fetched */
    int strip_end;   /* of its second: one past the last byte that the strip needs */
  };
  int steps;
  int fragments; /* the offset of its first among all fragments */
} CifMmaTile;

typedef struct {
  CifMmaVariant variant;
  int across_count, down_count; /* tiles; the last row comes first if the target is flipped */
  int across_steps, down_steps; /* the most that a tile has */

  /* Tiles down start and end a whole number of slices from this row; in a long filter, of steps.
   */
  int first_row;
  int row_steps; /* from there to the last tile's end */

  /* Short filters: a block makes a strip of tiles across, and a run of tiles down. */
  int run_tiles;
  int pitch;        /* of a strip's source rows in shared memory, in bytes */
  int shared_bytes; /* that a block takes */

  size_t across_tiles, down_tiles; /* offsets in the tables */
} CifMmaTiling;

CIF_INLINE int cif_mma_strip_tiles(CifMmaVariant variant) {
  return variant.warps * CIF_MMA_WARP_TILES(variant.grouping);
}

/* The rows that come before some of the target's, for a walk down the source and so up a flipped
 * target. */
CIF_INLINE int cif_mma_rows_before(const CifPass *pass, int top, int rows) {
  return pass->orientation.flip_y ? pass->target.height - top - rows : top;
}

/* The fraction bits of the taps in the fragments. */
CIF_INLINE int cif_mma_tap_bits(int digits, const CifTaps *taps) {
  return taps->bits == CIF_NARROW_TAP_BITS ? taps->bits + 8 * (digits - 2) : taps->bits;
}
