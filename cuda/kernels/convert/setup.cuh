/* What is worked out once for all of a conversion's launches. */
#pragma once

#include "cuda/kernels/convert/tile.cuh"

struct CifConversionSetup {
  Words<64> luma_table; /* see planar.cuh */

  Conversion tiles; /* but for where a launch's rows and tables are */
  void (*tile_kernel)(Conversion);
  int tile_height, threads, shared_bytes;
};
