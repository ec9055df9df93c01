/* Where a tile's pixels lie in its patch. There they fit 32 bits, so their parts may wrap around.
 *
 * Each kind has a part in shared memory, which the block prepares, and a Group for the neighbouring
 * pixels that a thread makes in each of its rows. */
#pragma once

#include "cuda/kernels/common/planes.cuh"

constexpr int TILE_ROWS = CIF_WARP_TILE_ROWS;

struct WarpMap {
  CifWarpAxis x, y;      /* by window column and target row */
  CifWarpAxis left, top; /* of the patches, by a tile's column and row */
  CifMesh mesh;
  const CifPatchCorner *corners; /* of a mesh's tiles, by rows */
  int tiles_across;
};

struct AffinePositions {
  uint2 row_parts[TILE_ROWS];

  /* For WarpMap, from the first tile. Each part of a position may have been rounded down. */
  static CifWarpAxis corners_along(CifWarpAxis axis, CifRect tile, int taps) {
    int64_t least = axis.origin +
                    axis.per_column * (tile.x + (axis.per_column < 0) * (tile.width - 1)) +
                    axis.per_row * (axis.per_row < 0) * (tile.height - 1);
    return {least + (cif_warp_tap_shift(taps) - 1) * (int64_t(1) << 16),
            axis.per_column * tile.width, axis.per_row * tile.height};
  }

  static DEVICE CifPatchCorner corner(const WarpMap &map, unsigned block_row) {
    auto at = [&](CifWarpAxis axis) {
      return int((axis.origin + axis.per_column * blockIdx.x + axis.per_row * block_row) >> 32);
    };
    return {at(map.left), at(map.top)};
  }

  /* `origin` is added to every position. */
  DEVICE void prepare(const WarpMap &map, CifRect tile, uint2 origin) {
    int row = tile.y + threadIdx.x;
    if (threadIdx.x < TILE_ROWS)
      row_parts[threadIdx.x] = {uint32_t(cif_warp_row_part(map.x, row)) + origin.x,
                                uint32_t(cif_warp_row_part(map.y, row)) + origin.y};
  }

  template <int N> struct Group {
    uint2 columns[N];

    DEVICE Group(const WarpMap &map, CifRect tile, int first) {
      /* Parts are rounded alike along both axes; this way, all but the first take only a sum. */
      auto part = [&](int64_t per_column, int i) {
        return uint32_t(cif_warp_row_part({per_column * (tile.x + first), 0, per_column}, i));
      };
#pragma unroll
      for (int i = 0; i < N; i++)
        columns[i] = {part(map.x.per_column, i), part(map.y.per_column, i)};
    }

    DEVICE void find(const AffinePositions &positions, int row, uint2 (&at)[N]) const {
      uint2 part = positions.row_parts[row];
#pragma unroll
      for (int i = 0; i < N; i++)
        at[i] = {columns[i].x + part.x, columns[i].y + part.y};
    }
  };
};

struct MeshPositions {
  static constexpr int MAX_CELLS = CIF_MESH_BLOCK_WIDTH >> (CIF_MIN_TILED_MESH_BITS + 1);

  /* Of the line through each cell in each row; apart, for the widest loads. */
  uint4 middles_and_slopes[MAX_CELLS][TILE_ROWS];
  uint2 bends[MAX_CELLS][TILE_ROWS];

  static DEVICE CifPatchCorner corner(const WarpMap &map, unsigned block_row) {
    return map.corners[block_row * map.tiles_across + blockIdx.x];
  }

  DEVICE void prepare(const WarpMap &map, CifRect tile, uint2 origin) {
    const CifMesh &mesh = map.mesh;
    int row = threadIdx.x % TILE_ROWS, y = tile.y + row;
    origin.x += uint32_t(mesh.centre_x) << CIF_POSITION_BITS;
    origin.y += uint32_t(mesh.centre_y) << CIF_POSITION_BITS;
#pragma unroll 1
    for (int i = threadIdx.x / TILE_ROWS; i < cif_mesh_cell_of(&mesh, tile.width);
         i += blockDim.x / TILE_ROWS) {
      CifMeshCell cell =
          cif_mesh_cell(&mesh, cif_mesh_cell_of(&mesh, tile.x) + i, cif_mesh_cell_of(&mesh, y));
      CifMeshLine line = cif_mesh_line(&mesh, &cell, y);
      middles_and_slopes[i][row] = {line.x.middle + origin.x, line.y.middle + origin.y,
                                    line.x.slope, line.y.slope};
      bends[i][row] = {line.x.bend, line.y.bend};
    }
  }

  template <int N> struct Group {
    int cell, offset;

    DEVICE Group(const WarpMap &map, CifRect, int first)
        : cell(cif_mesh_cell_of(&map.mesh, first)), offset(cif_mesh_offset_of(&map.mesh, first)) {}

    DEVICE void find(const MeshPositions &positions, int row, uint2 (&at)[N]) const {
      uint4 line = positions.middles_and_slopes[cell][row];
      uint2 bend = positions.bends[cell][row];
#pragma unroll
      for (int i = 0; i < N; i++)
        at[i] = {uint32_t(cif_parabola_at({line.x, line.z, bend.x}, offset + i)),
                 uint32_t(cif_parabola_at({line.y, line.w, bend.y}, offset + i))};
    }
  };
};
