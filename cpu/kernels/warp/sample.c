/* Makes a block of the window from its patch. */
#include "cpu/kernels/warp/interpolation.h"

enum { MAX_VECTORS = MAX_BLOCK_WIDTH / LANES };

/* A block's positions along one axis of the patch, in the column and row parts of
 * core/math/sample.h. */
typedef struct {
  Vec columns[MAX_VECTORS + 1]; /* less the first; spare lanes repeat the last */
  CifWarpAxis axis;
  int64_t start;
} Positions;

static void find_positions(Positions *positions, CifWarpAxis axis, int64_t bias, CifRect block) {
  int64_t first = cif_warp_column_part(axis, block.x);
  int32_t *columns = (int32_t *)positions->columns;
  for (int i = 0; i < block.width; i++)
    columns[i] = (int32_t)(cif_warp_column_part(axis, block.x + i) - first);
  for (int i = block.width; i % LANES != 0; i++)
    columns[i] = columns[block.width - 1];
  positions->axis = axis;
  positions->start = first + bias;
}

/* A block's cells of a mesh, in the row of them that it has come to. */
typedef struct {
  CifMeshCell at[MAX_BLOCK_WIDTH / 2 + 1];
} Cells;

CIF_INLINE void store_arc(Positions *positions, int column, CifParabola arc, Vec offsets) {
  VecU32 at = (VecU32)offsets;
  vec_store((uint8_t *)((int32_t *)positions->columns + column),
            (Vec)(arc.middle + (uint32_t)positions->start + (arc.slope + arc.bend * at) * at),
            VEC_BYTES);
}

/* With a mesh, the columns' parts are the whole positions of one row. A vector that passes the end
 * of its cell is overwritten by the next. */
static __attribute__((noinline)) void follow_mesh(const CifMesh *given, Cells *cells, CifRect block,
                                                  int y, Positions *along_x, Positions *along_y) {
  CifMesh mesh = *given;
  bool is_new = y == block.y || y % (2 << mesh.bits) == 0;
  Vec lanes;
  for (int i = 0; i < LANES; i++)
    lanes[i] = i;
  CifMeshCell *cell = cells->at;
  for (int x = 0; x < block.width; cell++) {
    if (is_new)
      *cell =
          cif_mesh_cell(&mesh, cif_mesh_cell_of(&mesh, block.x + x), cif_mesh_cell_of(&mesh, y));
    CifMeshLine line = cif_mesh_line(&mesh, cell, y);
    int offset = cif_mesh_offset_of(&mesh, block.x + x), end = x + (1 << mesh.bits) - offset;
    for (; x < cif_min(end, block.width); x += LANES, offset += LANES) {
      store_arc(along_x, x, line.x, lanes + offset);
      store_arc(along_y, x, line.y, lanes + offset);
    }
    x = end;
  }
  int32_t *xs = (int32_t *)along_x->columns, *ys = (int32_t *)along_y->columns;
  for (int i = block.width; i % LANES != 0; i++) {
    xs[i] = xs[i - 1];
    ys[i] = ys[i - 1];
  }
}

CIF_INLINE int32_t row_part(const Positions *positions, int y) {
  return (int32_t)(positions->start + cif_warp_row_part(positions->axis, y));
}

/* The taps of LANES pixels, whose first ones are at `offsets` in the patch. */
CIF_INLINE void gather_taps(Kind kind, const uint8_t *patch, int stride, const uint32_t *offsets,
                            Vec *gathered) {
  UNROLL
  for (int load = 0; load < kind.taps / stacked_rows(kind); load++)
    vec_gather(patch + load * stacked_rows(kind) * stride, offsets, gathered + 4 * load);
}

CIF_INLINE void sample_row(Kind kind, const Warp *warp, const Positions *along_x,
                           const Positions *along_y, int y, uint8_t *to, int width) {
  const uint8_t *patch = warp->patch;
  int size = stored_size(kind.pixel), vectors = cif_divide_up(width, LANES), stride = warp->stride;
  CifLayout layout = warp->sweep->pass->target.layout;
  int alpha_channel = warp->sweep->pass->alpha_channel;
  bool has_mesh = warp->sweep->pass->warp.mesh.nodes;
  int32_t row_x = has_mesh ? 0 : row_part(along_x, y), row_y = has_mesh ? 0 : row_part(along_y, y);
  Vec offsets[MAX_VECTORS], steps = vec_splat(stride << 16 | stack_bytes(kind));
  for (int i = 0; i < vectors; i++) {
    Vec pixels =
        shifted_pair(along_x->columns[i] + row_x, along_y->columns[i] + row_y, CIF_POSITION_BITS);
    offsets[i] = vec_dot_pairs(vec_splat(0), pixels, steps);
  }
  for (int i = 0; i < vectors; i++, to += LANES * size, width -= LANES) {
    Vec gathered[16];
    gather_taps(kind, patch, stride, (const uint32_t *)&offsets[i], gathered);
    Vec v = interpolate(kind, layout, gathered, along_x->columns[i] + row_x,
                        along_y->columns[i] + row_y);
    if (kind.weighs)
      v = weigh_by_alpha(kind, gathered, along_x->columns[i] + row_x, along_y->columns[i] + row_y,
                         alpha_channel, v);
    v = encode(kind.pixel, &warp->codec, v);
    v = size < 4 ? vec_squeeze(v, size) : v;
    if (width >= LANES)
      vec_store(to, v, LANES * size);
    else
      vec_store(to, v, width * size);
  }
}

/* The hardware cannot foresee a slanted walk, so each row fetches its share of the next block. */
CIF_INLINE void sample_block(Kind kind, const Warp *warp, CifRect block) {
  const CifSweep *sweep = warp->sweep;
  Positions along_x, along_y;
  find_positions(&along_x, sweep->pass->warp.x, warp->bias_x, block);
  find_positions(&along_y, sweep->pass->warp.y, warp->bias_y, block);
  const CifMesh *mesh = &sweep->pass->warp.mesh;
  Cells cells;
  CifRect ahead = warp->ahead;
  int size = stored_size(kind.pixel), share = cif_divide_up(ahead.height, block.height);
  for (int y = block.y; y < block.y + block.height; y++) {
    uint8_t *to = cif_row(sweep->target, y) + block.x * size;
    for (int i = 0; i < share && ahead.height > 0; i++, ahead.height--)
      prefetch(cif_row(sweep->source, ahead.y++), ahead.x * size,
               ahead.width * size + CIF_CACHE_LINE - 1);
    prefetch(to, block.width * size, block.width * size);
    if (mesh->nodes)
      follow_mesh(mesh, &cells, block, y, &along_x, &along_y);
    sample_row(kind, warp, &along_x, &along_y, y, to, block.width);
  }
}

CIF_INLINE void sample_for_pixel(Pixel pixel, const Warp *warp, CifRect block) {
  WITH_KIND(pixel, warp->sweep->pass, sample_block, warp, block);
}

void ISA(warp_sample_weighted)(const Warp *warp, CifRect block) {
  if (cif_warp_taps(warp->sweep->pass) == 2)
    sample_block((Kind){{4, 1}, 2, true}, warp, block);
  else
    sample_block((Kind){{4, 1}, 4, true}, warp, block);
}

void ISA(warp_sample)(const Warp *warp, CifRect block) {
  WITH_PIXEL(warp->sweep->pass->target.layout, sample_for_pixel, warp, block);
}
