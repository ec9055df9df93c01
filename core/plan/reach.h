/* The source pixels that a part of a warp reads. */
#pragma once

#include "core/plan/pass.h"

typedef struct {
  int64_t least, most;
} CifRange;

CIF_INLINE CifRange cif_range_with(CifRange range, int64_t value, int64_t slack) {
  return (CifRange){value - slack < range.least ? value - slack : range.least,
                    value + slack > range.most ? value + slack : range.most};
}

CIF_INLINE int64_t cif_magnitude(int64_t value) {
  return value < 0 ? -value : value;
}

/* Parabolas stray from their nodes by an eighth of the second difference, down and then across. */
static inline CifRange cif_nodes_range(const int32_t *first, ptrdiff_t stride, int columns,
                                       int rows) {
  enum { ROUNDING = CIF_POSITION_ONE / 64, STEP = sizeof(CifNode) / sizeof *first };
  CifRange range = {INT64_MAX, INT64_MIN};
  int64_t bends = 0;
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      const int32_t *node = first + (y * stride + x) * STEP;
      range = cif_range_with(range, *node, 0);
      if (x % 2)
        bends |= cif_magnitude((int64_t)node[-STEP] + node[STEP] - 2 * (int64_t)*node);
      if (y % 2)
        bends |=
            cif_magnitude((int64_t)node[-stride * STEP] + node[stride * STEP] - 2 * (int64_t)*node);
    }
  return (CifRange){range.least - bends / 3 - ROUNDING, range.most + bends / 3 + ROUNDING};
}

static inline CifRange cif_range_with_arc(CifRange range, CifParabola arc, int first, int last) {
  int64_t bulge = cif_magnitude((int32_t)arc.bend) * ((last - first) * (last - first) / 4);
  return cif_range_with(cif_range_with(range, cif_parabola_at(arc, first), bulge),
                        cif_parabola_at(arc, last), bulge);
}

/* A part that is smaller than a cell goes line by line, which for one pixel is exact. */
static inline void cif_mesh_ranges(const CifMesh *mesh, CifRect part, CifRange *x, CifRange *y) {
  int side = 2 << mesh->bits, right = part.x + part.width - 1, bottom = part.y + part.height - 1;
  int left_cell = cif_mesh_cell_of(mesh, part.x), top_cell = cif_mesh_cell_of(mesh, part.y);
  if (part.width >= side && part.height >= side) {
    const CifNode *first = mesh->nodes + 2 * ((ptrdiff_t)top_cell * mesh->columns + left_cell);
    int columns = 2 * (cif_mesh_cell_of(mesh, right) - left_cell) + 3;
    int rows = 2 * (cif_mesh_cell_of(mesh, bottom) - top_cell) + 3;
    *x = cif_nodes_range(&first->x, mesh->columns, columns, rows);
    *y = cif_nodes_range(&first->y, mesh->columns, columns, rows);
    return;
  }
  *x = *y = (CifRange){INT64_MAX, INT64_MIN};
  for (int row = part.y; row <= bottom; row++)
    for (int start = part.x, end; start <= right; start = end + 1) {
      end = cif_min(start | (side - 1), right);
      CifMeshCell cell =
          cif_mesh_cell(mesh, cif_mesh_cell_of(mesh, start), cif_mesh_cell_of(mesh, row));
      CifMeshLine line = cif_mesh_line(mesh, &cell, row);
      int first = cif_mesh_offset_of(mesh, start), last = cif_mesh_offset_of(mesh, end);
      *x = cif_range_with_arc(*x, line.x, first, last);
      *y = cif_range_with_arc(*y, line.y, first, last);
    }
}

/* In the picture's coordinates, and perhaps beyond it. A mesh must cover the part. */
static inline CifRect cif_warp_reach(const CifPass *pass, CifRect part) {
  const CifMesh *mesh = &pass->warp.mesh;
  CifRange x = {cif_warp_least(pass->warp.x, part), cif_warp_greatest(pass->warp.x, part)};
  CifRange y = {cif_warp_least(pass->warp.y, part), cif_warp_greatest(pass->warp.y, part)};
  if (mesh->nodes)
    cif_mesh_ranges(mesh, part, &x, &y);
  int taps = cif_warp_taps(pass);
  int left = cif_warp_first_tap(x.least, taps), top = cif_warp_first_tap(y.least, taps);
  return (CifRect){mesh->centre_x + left, mesh->centre_y + top,
                   cif_warp_first_tap(x.most, taps) + taps - left,
                   cif_warp_first_tap(y.most, taps) + taps - top};
}
