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

CIF_INLINE int64_t cif_bend_at(const int32_t *value, ptrdiff_t step) {
  return cif_magnitude((int64_t)value[-step] + value[step] - 2 * (int64_t)*value);
}

/* Parabolas stray from their nodes by an eighth of the second difference, down and then across. */
static inline CifRange cif_nodes_range(const int32_t *first, ptrdiff_t stride, int columns,
                                       int rows) {
  enum { ROUNDING = CIF_POSITION_ONE / 64, STEP = sizeof(CifNode) / sizeof *first };
  ptrdiff_t down = stride * STEP;
  int least = INT32_MAX, most = INT32_MIN;
  int64_t bends = 0;
  for (int y = 0; y < rows; y++) {
    const int32_t *node = first + y * down, *last = node + (ptrdiff_t)(columns - 1) * STEP;
    for (; node < last; node += 2 * STEP) {
      least = cif_min(least, cif_min(node[0], node[STEP]));
      most = cif_max(most, cif_max(node[0], node[STEP]));
      bends |= cif_bend_at(node + STEP, STEP);
      if (y % 2)
        bends |= cif_bend_at(node, down) | cif_bend_at(node + STEP, down);
    }
    least = cif_min(least, *last);
    most = cif_max(most, *last);
    bends |= y % 2 ? cif_bend_at(last, down) : 0;
  }
  return (CifRange){least - bends / 3 - ROUNDING, most + bends / 3 + ROUNDING};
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
