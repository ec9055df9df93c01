/* The source pixels that a part of a warp reads. */
#pragma once

#include "core/plan/pass.h"

#include <math.h>
#include <string.h>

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

/* Two neighbouring nodes. Floats cannot overflow, and any CPU has vectors of their extremes. */
typedef float CifNodePair __attribute__((vector_size(2 * sizeof(CifNode))));

CIF_INLINE CifNodePair cif_node_pair(const CifNode *nodes) {
  int32_t __attribute__((vector_size(sizeof(CifNodePair)))) pair;
  memcpy(&pair, nodes, sizeof pair);
  return __builtin_convertvector(pair, CifNodePair);
}

CIF_INLINE CifNodePair cif_node_pair_swapped(CifNodePair pair) {
  return (CifNodePair){pair[2], pair[3], pair[0], pair[1]};
}

CIF_INLINE float cif_lesser(float a, float b) {
  return a < b ? a : b;
}

CIF_INLINE float cif_greater(float a, float b) {
  return a > b ? a : b;
}

typedef struct {
  float least[4], most[4];
} CifExtremes;

CIF_INLINE void cif_extremes_add(CifExtremes *extremes, CifNodePair pair) {
  float values[4];
  memcpy(values, &pair, sizeof values);
#pragma GCC unroll 1 /* so that it is vectorised instead */
  for (int i = 0; i < 4; i++) {
    extremes->least[i] = cif_lesser(extremes->least[i], values[i]);
    extremes->most[i] = cif_greater(extremes->most[i], values[i]);
  }
}

/* Parabolas stray from their nodes by an eighth of the second difference, down and then across. */
CIF_INLINE CifRange cif_range_of_nodes(const CifExtremes *nodes, const CifExtremes *bends,
                                       int axis) {
  enum { ROUNDING = CIF_POSITION_ONE / 32 }; /* of parabolas and of floats */
  float bend = cif_greater(cif_greater(bends->most[axis], bends->most[axis + 2]),
                           -cif_lesser(bends->least[axis], bends->least[axis + 2]));
  int64_t slack = (int64_t)(bend * (1.0F / 3)) + ROUNDING;
  return (CifRange){(int64_t)cif_lesser(nodes->least[axis], nodes->least[axis + 2]) - slack,
                    (int64_t)cif_greater(nodes->most[axis], nodes->most[axis + 2]) + slack};
}

/* Of whole cells. */
static inline void cif_cells_ranges(const CifMesh *mesh, CifRect cells, CifRange *x, CifRange *y) {
  ptrdiff_t stride = mesh->columns;
  CifExtremes nodes = {{INFINITY, INFINITY, INFINITY, INFINITY},
                       {-INFINITY, -INFINITY, -INFINITY, -INFINITY}},
              bends = {0};
  for (int row = cells.y; row < cells.y + cells.height; row++)
    for (int column = cells.x; column < cells.x + cells.width; column++) {
      const CifNode *first = mesh->nodes + 2 * (row * stride + column);
      CifNodePair left[3], right[3];
      for (int i = 0; i < 3; i++) {
        left[i] = cif_node_pair(first + i * stride);
        right[i] = cif_node_pair(first + i * stride + 1);
        cif_extremes_add(&nodes, left[i]);
        cif_extremes_add(&nodes, right[i]);
        cif_extremes_add(&bends, right[i] - left[i] - cif_node_pair_swapped(right[i] - left[i]));
      }
      cif_extremes_add(&bends, left[0] + left[2] - 2 * left[1]);
      cif_extremes_add(&bends, right[0] + right[2] - 2 * right[1]);
    }
  *x = cif_range_of_nodes(&nodes, &bends, 0);
  *y = cif_range_of_nodes(&nodes, &bends, 1);
}

static inline CifRange cif_range_with_arc(CifRange range, CifParabola arc, int first, int last) {
  int64_t bulge = cif_magnitude((int32_t)arc.bend) * ((last - first) * (last - first) / 4);
  return cif_range_with(cif_range_with(range, cif_parabola_at(arc, first), bulge),
                        cif_parabola_at(arc, last), bulge);
}

/* A part that is smaller than a cell goes line by line, which for one pixel is exact. */
static inline void cif_mesh_ranges(const CifMesh *mesh, CifRect part, CifRange *x, CifRange *y) {
  int side = 2 << mesh->bits, right = part.x + part.width - 1, bottom = part.y + part.height - 1;
  if (part.width >= side && part.height >= side) {
    int left_cell = cif_mesh_cell_of(mesh, part.x), top_cell = cif_mesh_cell_of(mesh, part.y);
    cif_cells_ranges(mesh,
                     (CifRect){left_cell, top_cell, cif_mesh_cell_of(mesh, right) + 1 - left_cell,
                               cif_mesh_cell_of(mesh, bottom) + 1 - top_cell},
                     x, y);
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
