/* What the back end asks of the loops, which are built once for each instruction set. */
#pragma once

#include "core/plan/pass.h"

/* Tables and work areas start on a cache line, which is also the widest vector. */
enum { CIF_CACHE_LINE = 64 };

/* Waking a thread takes tens of microseconds. It must have this much to do at the pace of the
 * kernels' estimates, which a server's core runs at a third of. */
enum { CIF_MIN_NANOSECONDS_PER_THREAD = 15000 };

/* A pass, bound to memory. */
typedef struct {
  const CifPass *pass;
  CifRows source; /* from the picture's corner */
  CifRows alpha;  /* likewise, of the last source */
  CifRows target; /* from the window's corner, and bottom up for flip_y */
  CifRows sources[CIF_MAX_PLANES], targets[CIF_MAX_PLANES]; /* a conversion's, from the corners */
  void *tables; /* written by prepare(), then shared by all threads */
  bool streams; /* the target is better written past the cache */
} CifSweep;

/* How a kernel wants a pass cut up, and what it needs. */
typedef struct {
  int tile_width, tile_height;
  int least_height; /* of tiles that waste little; 0 for any */
  size_t table_bytes;
  size_t work_bytes;  /* for each thread */
  double nanoseconds; /* a rough time on one fast core, to tell whether threads pay */
} CifTiling;

typedef struct {
  CifTiling (*tiling)(const CifPass *pass, int n_threads);
  void (*prepare)(const CifPass *pass, void *tables);           /* may be NULL */
  void (*run)(const CifSweep *sweep, CifRect tile, void *work); /* the tile is within the window */
} CifKernel;

typedef struct CifKernels {
  const char *name;
  const struct CifKernels *narrower;            /* with half the vector, or NULL */
  const CifKernel *passes[CIF_PASS_TENSOR + 1]; /* by CifPassKind */
  const CifKernel *transpose;                   /* for the moves that do */

  /* Writes the fill around the window. Its tiles and `target` count from the surface's corner. */
  const CifKernel *border;

  /* Whether a conversion takes no more than shuffles of bytes. Short rows cannot be shuffled. */
  bool (*only_shuffles)(const CifPass *pass);

  /* Adds a component's samples in `count` rows to `stats`. */
  void (*measure)(const CifComponent *component, CifRows rows, int count, CifComponentStats *stats);
} CifKernels;

extern const CifKernels cif_kernels_baseline, cif_kernels_avx2, cif_kernels_avx512;

static inline uint8_t *cif_row(CifRows rows, int y) {
  return rows.data + y * rows.stride;
}

/* The mix of a conversion that makes a target's first channel. All of them have its rows. */
static inline const CifMix *cif_target_mix(const CifPass *pass, int target) {
  return &pass->conversion->mixes[pass->conversion->channels[target][0].mix];
}

static inline size_t cif_whole_lines(size_t bytes) {
  return (bytes + CIF_CACHE_LINE - 1) / CIF_CACHE_LINE * CIF_CACHE_LINE;
}

/* How many of `n_threads` have enough to do. */
static inline int cif_useful_threads(double nanoseconds, int n_threads) {
  double useful = nanoseconds / CIF_MIN_NANOSECONDS_PER_THREAD;
  return useful < n_threads ? cif_max((int)useful, 1) : n_threads;
}

/* Bands of whole rows, for a kernel that works at the speed of memory. */
static inline CifTiling cif_tiling_by_rows(int width, int height, int pixel_bytes) {
  /* Long enough for the hardware's prefetching to pay, short enough to share out evenly. */
  enum { BAND_BYTES = 256 << 10, BYTES_PER_NANOSECOND = 30 };
  int row_bytes = width * pixel_bytes;
  return (CifTiling){.tile_width = width,
                     .tile_height = cif_divide_up(BAND_BYTES, row_bytes),
                     .nanoseconds = (double)row_bytes * height / BYTES_PER_NANOSECOND};
}
