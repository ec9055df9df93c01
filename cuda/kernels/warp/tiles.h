/* How a warp is cut into tiles, each with a patch of the source. */
#pragma once

#include "core/plan/pass.h"

/* Larger tiles would fetch less margin, but leave room for too few blocks. */
enum { CIF_WARP_TILE_ROWS = CIF_MESH_BLOCK_HEIGHT };
#define CIF_WARP_TILE_WIDTH(pixel_bytes) (CIF_MESH_BLOCK_WIDTH / ((pixel_bytes) == 4 ? 2 : 1))

/* A tile's lines through the cells of a finer mesh would not fit shared memory. */
enum { CIF_MIN_TILED_MESH_BITS = 2 };

typedef struct {
  int left, top;
} CifPatchCorner;

/* Offsets in the tables, and a size in pixels that holds any tile's patch. */
typedef struct {
  size_t nodes, corners;
  int width, rows;
} CifMeshTiling;

#ifndef __CUDACC__
#include <glib.h>

CifMeshTiling cif_mesh_tiling_add(GByteArray *tables, const CifPass *pass);
#endif
