#include "core/plan/mesh.h"

#include <math.h>

/* Samples beyond the picture at which nodes stop. Parabolas through them then fit 32 bits. */
enum { FAR = 4096 };

/* A fold needs a node for every pixel. Past this many, as above 4K, its edge is ragged instead. */
enum { MAX_NODES = 1 << 24 };

static int node_count(int samples, int block, int bits) {
  return (GST_ROUND_UP_N(samples, block) >> bits) + 1;
}

static int32_t coordinate(double pixels, CifGridAxis axis, int centre) {
  double limit = centre + FAR, samples = (pixels - axis.site / 2.0) * (1.0 / axis.sub) - centre;
  /* What is not a number goes to the upper limit. */
  samples = samples < limit ? MAX(samples, -limit) : limit;
  return (int32_t)((int64_t)((samples + limit) * CIF_POSITION_ONE + 0.5) -
                   (int64_t)limit * CIF_POSITION_ONE);
}

static void place_nodes(CifNode *nodes, const CifMesh *mesh, const CifOptics *optics, CifGrid from,
                        CifGrid to) {
  g_autofree CifPoint *points = g_new(CifPoint, mesh->columns);
  for (int row = 0; row < mesh->rows; row++) {
    for (int i = 0; i < mesh->columns; i++)
      points[i] = (CifPoint){(i << mesh->bits) * to.x.sub + to.x.site / 2.0,
                             (row << mesh->bits) * to.y.sub + to.y.site / 2.0};
    cif_optics_to_input(optics, points, mesh->columns);
    for (int i = 0; i < mesh->columns; i++)
      *nodes++ = (CifNode){coordinate(points[i].x, from.x, mesh->centre_x),
                           coordinate(points[i].y, from.y, mesh->centre_y)};
  }
}

static inline int64_t third_difference(int64_t a, int64_t b, int64_t c, int64_t d) {
  return ABS(d - a + 3 * (b - c));
}

/* Whether parabolas through these stay on one side of a picture of twice `centre` samples. */
static bool miss_picture(int64_t a, int64_t b, int64_t c, int64_t d, int centre) {
  int64_t least = MIN(MIN(a, b), MIN(c, d)), most = MAX(MAX(a, b), MAX(c, d));
  int64_t edge = (int64_t)(centre + 3) * CIF_POSITION_ONE + (most - least);
  return least > edge || most < -edge;
}

/* A parabola is off by up to a fifteenth of the third difference, on each axis of the mesh. */
static inline bool is_smooth(const CifMesh *mesh, const CifNode *a, ptrdiff_t step) {
  enum { MOST = CIF_POSITION_ONE / 36 };
  const CifNode *b = a + step, *c = b + step, *d = c + step;
  return (third_difference(a->x, b->x, c->x, d->x) <= MOST &&
          third_difference(a->y, b->y, c->y, d->y) <= MOST) ||
         miss_picture(a->x, b->x, c->x, d->x, mesh->centre_x) ||
         miss_picture(a->y, b->y, c->y, d->y, mesh->centre_y);
}

static bool is_fine_enough(const CifMesh *mesh, CifGrid to) {
  int columns = node_count(to.x.count, 2 << mesh->bits, mesh->bits),
      rows = node_count(to.y.count, 2 << mesh->bits, mesh->bits);
  if (mesh->rows < 4)
    return false;
  for (int y = 0; y < MAX(rows, 4); y++)
    for (int x = 0; x < MAX(columns, 4); x++) {
      const CifNode *node = mesh->nodes + (ptrdiff_t)y * mesh->columns + x;
      if ((x >= 3 && !is_smooth(mesh, node, -1)) ||
          (y >= 3 && !is_smooth(mesh, node, -mesh->columns)))
        return false;
    }
  return true;
}

CifMesh cif_mesh_new(CifPlan *plan, const CifOptics *optics, CifGrid from, CifGrid to) {
  CifMesh mesh = {
      .bits = CIF_MAX_MESH_BITS, .centre_x = from.x.count / 2, .centre_y = from.y.count / 2};
  for (CifNode *nodes = NULL;; mesh.bits--) {
    mesh.columns = node_count(to.x.count, CIF_MESH_BLOCK_WIDTH, mesh.bits);
    mesh.rows = node_count(to.y.count, CIF_MESH_BLOCK_HEIGHT, mesh.bits);
    size_t count = (size_t)mesh.columns * mesh.rows;
    g_free(nodes);
    mesh.nodes = nodes = g_new(CifNode, count);
    place_nodes(nodes, &mesh, optics, from, to);
    if (mesh.bits == 0 || 4 * count > MAX_NODES || is_fine_enough(&mesh, to)) {
      cif_plan_keep(plan, nodes);
      return mesh;
    }
  }
}
