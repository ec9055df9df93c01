#include "core/plan/mesh.h"

#include <math.h>

/* Samples beyond the picture at which nodes stop. Parabolas through them then fit 32 bits. */
enum { FAR = 4096 };

/* A fold needs a node for every pixel. Past this many, as above 4K, its edge is ragged instead. */
enum { MAX_NODES = 1 << 24 };

static int node_count(int samples, int block, int bits) {
  return (GST_ROUND_UP_N(samples, block) >> bits) + 1;
}

/* Both coordinates of a point. Corners that move make thousands of nodes for every frame. */
typedef double Pair __attribute__((vector_size(sizeof(CifPoint))));
typedef int64_t PairBits __attribute__((vector_size(sizeof(CifPoint))));

static inline Pair choose(PairBits mask, Pair chosen, Pair otherwise) {
  return (Pair)((mask & (PairBits)chosen) | (~mask & (PairBits)otherwise));
}

/* What is not a number goes to the upper limit. */
static inline CifNode node_at(Pair position, Pair limit) {
  position = choose(position < limit, position, limit);
  position = choose(position > -limit, position, -limit);
  /* The sum has no fraction bits, and the nearest integer in its lowest. */
  PairBits rounded = (PairBits)(position + 0x1.8p52);
  return (CifNode){(int32_t)rounded[0], (int32_t)rounded[1]};
}

static void place_nodes(CifNode *nodes, const CifMesh *mesh, const CifOptics *optics, CifGrid from,
                        CifGrid to) {
  Pair centre = {mesh->centre_x, mesh->centre_y}, sub = {from.x.sub, from.y.sub};
  Pair origin = centre * sub + (Pair){from.x.site, from.y.site} / 2;
  Pair scale = CIF_POSITION_ONE / sub, limit = (centre + FAR) * CIF_POSITION_ONE;
  int columns = mesh->columns;
  double step = to.x.sub << mesh->bits;
  g_autofree CifPoint *points = g_new(CifPoint, columns);
  for (int row = 0; row < mesh->rows; row++) {
    for (int i = 0; i < columns; i++)
      points[i] =
          (CifPoint){i * step + to.x.site / 2.0, (row << mesh->bits) * to.y.sub + to.y.site / 2.0};
    cif_optics_to_input(optics, points, columns);
    for (int i = 0; i < columns; i++)
      *nodes++ = node_at(((Pair){points[i].x, points[i].y} - origin) * scale, limit);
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

/* Of a third difference. A parabola is off by up to a fifteenth of it, on each axis of the mesh. */
enum { MOST = CIF_POSITION_ONE / 36 };

static inline bool is_smooth(const CifMesh *mesh, const CifNode *a, ptrdiff_t step) {
  const CifNode *b = a + step, *c = b + step, *d = c + step;
  return (third_difference(a->x, b->x, c->x, d->x) <= MOST &&
          third_difference(a->y, b->y, c->y, d->y) <= MOST) ||
         miss_picture(a->x, b->x, c->x, d->x, mesh->centre_x) ||
         miss_picture(a->y, b->y, c->y, d->y, mesh->centre_y);
}

/* Eighths of positions keep this within 32 bits, for vectors, and change it by less than 4. */
static inline bool is_plainly_smooth(int32_t a, int32_t b, int32_t c, int32_t d) {
  enum { LIMIT = MOST / 8 - 4 };
  return (uint32_t)((d >> 3) - (a >> 3) + 3 * ((b >> 3) - (c >> 3)) + LIMIT) <= 2 * LIMIT;
}

static bool are_smooth(const CifMesh *mesh, const CifNode *a, int count, ptrdiff_t step) {
  const int32_t *first = &a->x;
  int rough = 0;
  for (const int32_t *at = first; at < first + 2 * (ptrdiff_t)count; at++)
    rough |= !is_plainly_smooth(at[0], at[2 * step], at[4 * step], at[6 * step]);
  for (int i = 0; i < count && rough; i++)
    if (!is_smooth(mesh, a + i, step))
      return false;
  return true;
}

static bool is_fine_enough(const CifMesh *mesh, CifGrid to) {
  int columns = MAX(node_count(to.x.count, 2 << mesh->bits, mesh->bits), 4),
      rows = MAX(node_count(to.y.count, 2 << mesh->bits, mesh->bits), 4);
  if (mesh->rows < 4)
    return false;
  for (int y = 0; y < rows; y++) {
    const CifNode *row = mesh->nodes + (ptrdiff_t)y * mesh->columns;
    if (!are_smooth(mesh, row, columns - 3, 1) ||
        (y + 3 < rows && !are_smooth(mesh, row, columns, mesh->columns)))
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
