/* A warp that is not affine: its source positions at the nodes of a square grid, and parabolas in
 * between. A cell has 3 x 3 nodes, and shares its edges' with its neighbours. */
#pragma once

#include "core/math/sample.h"

typedef struct {
  int32_t x, y; /* with CIF_POSITION_BITS, from the mesh's `centre` */
} CifNode;

/* Nodes are at most 2^CIF_MAX_MESH_BITS pixels apart, and cover whole blocks of pixels. */
enum { CIF_MAX_MESH_BITS = 4, CIF_MESH_BLOCK_WIDTH = 64, CIF_MESH_BLOCK_HEIGHT = 32 };

typedef struct {
  const CifNode *nodes; /* by rows, from the window's first pixel; NULL for no mesh */
  int columns, rows;
  int bits;
  int centre_x, centre_y; /* a pixel of the picture */
} CifMesh;

/* Its sums wrap around; its values within the cell fit an int32_t. */
typedef struct {
  uint32_t middle, slope, bend;
} CifParabola;

CIF_INLINE CifParabola cif_parabola(int64_t first, int64_t middle, int64_t last, int bits) {
  CifParabola parabola = {(uint32_t)middle, (uint32_t)cif_round_shift(last - first, bits + 1),
                          (uint32_t)cif_round_shift(first + last - 2 * middle, 2 * bits + 1)};
  return parabola;
}

/* At so many pixels from the cell's middle. */
CIF_INLINE int32_t cif_parabola_at(CifParabola parabola, int offset) {
  return (int32_t)(parabola.middle + (parabola.slope + parabola.bend * offset) * offset);
}

CIF_INLINE int cif_mesh_cell_of(const CifMesh *mesh, int pixel) {
  return pixel >> (mesh->bits + 1);
}

CIF_INLINE int cif_mesh_offset_of(const CifMesh *mesh, int pixel) {
  return (pixel & ((2 << mesh->bits) - 1)) - (1 << mesh->bits);
}

/* Both coordinates along a line through a cell. */
typedef struct {
  CifParabola x, y;
} CifMeshLine;

typedef struct {
  CifMeshLine down[3];
} CifMeshCell;

CIF_INLINE CifMeshCell cif_mesh_cell(const CifMesh *mesh, int column, int row) {
  const CifNode *top = mesh->nodes + 2 * ((ptrdiff_t)row * mesh->columns + column);
  const CifNode *middle = top + mesh->columns, *bottom = middle + mesh->columns;
  CifMeshCell cell;
  for (int i = 0; i < 3; i++) {
    cell.down[i].x = cif_parabola(top[i].x, middle[i].x, bottom[i].x, mesh->bits);
    cell.down[i].y = cif_parabola(top[i].y, middle[i].y, bottom[i].y, mesh->bits);
  }
  return cell;
}

/* Across the cell, in row y of the window. */
CIF_INLINE CifMeshLine cif_mesh_line(const CifMesh *mesh, const CifMeshCell *cell, int y) {
  const CifMeshLine *down = cell->down;
  int at = cif_mesh_offset_of(mesh, y);
  CifMeshLine line = {cif_parabola(cif_parabola_at(down[0].x, at), cif_parabola_at(down[1].x, at),
                                   cif_parabola_at(down[2].x, at), mesh->bits),
                      cif_parabola(cif_parabola_at(down[0].y, at), cif_parabola_at(down[1].y, at),
                                   cif_parabola_at(down[2].y, at), mesh->bits)};
  return line;
}
