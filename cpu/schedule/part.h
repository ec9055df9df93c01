/* A part: one kernel's share of a pass, which is its window or the border around it. */
#pragma once

#include "core/backend.h"
#include "cpu/kernels/kernel.h"

typedef struct {
  const CifPass *pass;
  const CifKernel *kernel;
  CifTiling tiling;
  int width, height;
  void *tables;
  bool is_border;
  bool in_bands; /* it runs with the bands (bands.h), not in its stage */
} CifPart;

/* Where a pass's surfaces are, from their corners. */
typedef struct {
  CifRows sources[CIF_MAX_PLANES], targets[CIF_MAX_PLANES];
  bool target_is_reused; /* so soon that it must stay in the cache */
} CifPlaces;

/* For a window that is not empty. It has no tables yet. */
CifPart cif_part_of_window(const CifKernels *kernels, const CifPass *pass, int n_threads);

/* Appends the pass's parts to an array of CifPart. They have no tables yet. */
void cif_parts_add(GArray *parts, const CifKernels *kernels, const CifPass *pass, int n_threads);

CifPlaces cif_places_in_job(const CifPass *pass, const CifJob *job, uint8_t *scratch);

CifSweep cif_part_sweep(const CifPart *part, CifPlaces places);
