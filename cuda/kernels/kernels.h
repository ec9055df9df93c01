/* The kernels' launchers. Every row that they touch starts on a multiple of CIF_ROW_ALIGNMENT
 * bytes, and they may read and write its padding up to the next such multiple. If a row ends
 * between two and all start on multiples of 32, they may write up to the next of those. */
#pragma once

#include "core/plan/pass.h"
#include "cuda/kernels/redact/boxes.h"
#include "cuda/kernels/separable/fragments.h"
#include "cuda/kernels/warp/tiles.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CIF_ROW_ALIGNMENT = 16 };

/* What a device, and the code that the driver chose for it, can do. */
typedef struct {
  int multiprocessors;
  int shared_bytes_per_block, shared_bytes_per_multiprocessor;
  bool is_hopper;    /* or later: it has a tensor memory accelerator */
  bool starts_early; /* a kernel reads its tables while the one before is still running */
  bool general_only; /* use no tiled kernel where there is a general one */
  bool is_turing;    /* nothing is copied to shared memory in the background */
  __typeof__(cuTensorMapEncodeTiled) *encode_map; /* the driver's */
} CifGpu;

/* One axis' CifTaps, copied into the tables; these are offsets in bytes. */
typedef struct {
  size_t first, row, weights;
} CifTapOffsets;

typedef struct CifConversionSetup CifConversionSetup;

/* A pass, with where its data is. */
typedef struct {
  const CifPass *pass;
  union {
    CifRows source, sources[CIF_MAX_PLANES];
  };
  union {
    CifRows target, targets[CIF_MAX_PLANES];
  };
  int top, bottom;            /* the first target's rows to make; a kernel may make more, or all */
  CifMmaTiling tiling;        /* for the tensor-core filters */
  CifMeshTiling mesh;         /* for a warp that has one */
  CifTapOffsets across, down; /* for the general filter, and for weighing */
  size_t table;               /* the offset of its palette, its light or its tensor's tables */
  CifConversionSetup *setup;  /* for a conversion; in host memory */
} CifWork;

/* A flag in device memory. It needs no clearing, since each frame has another value. */
typedef struct {
  uint32_t *word;
  uint32_t value;
} CifMark;

/* Whether the planes are in pinned host memory, and then whether other frames' are in use too. */
typedef enum { CIF_BUS_UNUSED, CIF_BUS_ALONE, CIF_BUS_SHARED } CifBusUse;

/* Passes of one stage and kind, on planes with samples of one size. They take one launch,
 * which a conversion has to itself. */
typedef struct {
  const CifGpu *gpu;
  cudaStream_t stream;
  const uint8_t *tables, *fragments;
  int32_t *between;            /* intermediate rows of the long and the general filter */
  CifMark translucent;         /* a filter has met alpha that is not opaque */
  CifBusUse bus;               /* moves only */
  const CifBoxList *boxes;     /* redaction only: a list for each work */
  const struct CifItem *items; /* an items pass only: one for each of the job's boxes */
  int n_items;
  int n_works;
  CifWork works[CIF_MAX_PLANES];
} CifLaunch;

typedef cudaError_t (*CifLauncher)(const CifLaunch *launch);

/* Prepares the kernels in the current context, which is on that device, and finds its limits and
 * what their code can do. */
cudaError_t cif_kernels_init(CifGpu *gpu, int device);

cudaError_t cif_launch_move(const CifLaunch *launch);
cudaError_t cif_launch_transpose(const CifLaunch *launch);
cudaError_t cif_launch_warp(const CifLaunch *launch);
cudaError_t cif_launch_redact(const CifLaunch *launch);
cudaError_t cif_launch_mandelbrot(const CifLaunch *launch);

size_t cif_conversion_setup_bytes(void);
void cif_conversion_set_up(CifConversionSetup *setup, const CifPass *pass, const CifGpu *gpu);
cudaError_t cif_launch_convert(const CifLaunch *launch);

/* A tensor is one row, and these two write nothing beyond it. */
cudaError_t cif_launch_tensor(const CifLaunch *launch);
cudaError_t cif_launch_items(const CifLaunch *launch);

/* For the two filters on the tensor cores. Neither this nor the next kernel may start early. */
cudaError_t cif_launch_fragments(const CifGpu *gpu, cudaStream_t stream, const uint8_t *tables,
                                 const CifRecipe *recipes, int n_recipes, uint8_t *fragments);

cudaError_t cif_launch_short_separable(const CifLaunch *launch);

/* The bytes of `between` that a pass needs; a launch needs the sum over its passes. */
size_t cif_long_separable_between_bytes(const CifMmaTiling *tiling);
size_t cif_general_separable_between_bytes(const CifPass *pass);
cudaError_t cif_launch_long_separable(const CifLaunch *launch);
cudaError_t cif_launch_general_separable(const CifLaunch *launch);

/* Weighs the results of filters by alpha. The two on the tensor cores do that themselves for pixels
 * that hold their own. The passes take turns with `between`. */
size_t cif_weighing_between_bytes(const CifPass *pass);
cudaError_t cif_launch_weighing(const CifLaunch *launch);

/* Follows a filter, and its weighing. The short one does this itself unless it needs that. */
cudaError_t cif_launch_sharpening(const CifLaunch *launch);

/* Unlike the others, this takes rows that start on any multiple of 4, and touches no padding. */
cudaError_t cif_launch_copy(const CifGpu *gpu, cudaStream_t stream, CifRows to, CifRows from,
                            int row_bytes, int rows);

/* Adds to `stats`, which start as zeros; there, `min` counts down from the largest sample value. */
cudaError_t cif_launch_stats(const CifGpu *gpu, cudaStream_t stream, const CifRows *planes,
                             const CifComponent *components, int n_components,
                             CifComponentStats *stats);

#ifdef __cplusplus
}
#endif
