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

/* One coordinate's parabolas across a block's cells of a mesh, in the row of cells that it has come
 * to: the lines of each cell in turn. */
enum { MAX_ARCS = MAX_BLOCK_WIDTH + 2 * (2 << CIF_MAX_MESH_BITS) + LANES };

typedef struct {
  uint32_t middle[MAX_ARCS], slope[MAX_ARCS], bend[MAX_ARCS];
} Arcs;

CIF_INLINE void set_arc(Arcs *arcs, int i, CifParabola arc, uint32_t start) {
  arcs->middle[i] = arc.middle + start;
  arcs->slope[i] = arc.slope;
  arcs->bend[i] = arc.bend;
}

/* Compilers vectorise the inner loop. What passes the end of a cell is overwritten by the next. */
static __attribute__((noinline)) void find_arcs(CifMesh mesh, CifRect block, int y,
                                                uint32_t start_x, uint32_t start_y, Arcs arcs[2]) {
  int side = 2 << mesh.bits, last = cif_mesh_cell_of(&mesh, block.x + block.width - 1);
  for (int column = cif_mesh_cell_of(&mesh, block.x), at = 0; column <= last;
       column++, at += side) {
    CifMeshCell cell = cif_mesh_cell(&mesh, column, cif_mesh_cell_of(&mesh, y));
    for (int row = 0; row < side; row += LANES)
      for (int i = 0; i < LANES; i++) {
        CifMeshLine line = cif_mesh_line(&mesh, &cell, row + i);
        set_arc(&arcs[0], at + row + i, line.x, start_x);
        set_arc(&arcs[1], at + row + i, line.y, start_y);
      }
  }
}

/* The positions of a vector from the block's column x on, as far as they are in that one's cell. */
CIF_INLINE void follow_arcs(const CifMesh *mesh, const Arcs arcs[2], CifRect block, int x, int y,
                            Positions *along_x, Positions *along_y) {
  int side = 2 << mesh->bits;
  int line = ((block.x + x) & -side) - (block.x & -side) + (y & (side - 1));
  VecU32 at;
  for (int i = 0; i < LANES; i++)
    at[i] = i;
  at += (uint32_t)cif_mesh_offset_of(mesh, block.x + x);
  UNROLL
  for (int i = 0; i < 2; i++)
    vec_store((uint8_t *)((int32_t *)(i ? along_y : along_x)->columns + x),
              (Vec)(arcs[i].middle[line] + (arcs[i].slope[line] + arcs[i].bend[line] * at) * at),
              VEC_BYTES);
}

/* A vector that passes the end of its cell is overwritten by the next. */
static __attribute__((noinline)) void follow_ragged_cells(CifMesh mesh, const Arcs arcs[2],
                                                          CifRect block, int y, Positions *along_x,
                                                          Positions *along_y) {
  for (int x = 0; x < block.width;
       x += cif_min(LANES, (1 << mesh.bits) - cif_mesh_offset_of(&mesh, block.x + x)))
    follow_arcs(&mesh, arcs, block, x, y, along_x, along_y);
  int32_t *xs = (int32_t *)along_x->columns, *ys = (int32_t *)along_y->columns;
  for (int i = block.width; i % LANES != 0; i++) {
    xs[i] = xs[i - 1];
    ys[i] = ys[i - 1];
  }
}

/* With a mesh, the columns' parts are the whole positions of one row. */
CIF_INLINE void follow_mesh(CifMesh mesh, Arcs arcs[2], CifRect block, int y, Positions *along_x,
                            Positions *along_y) {
  int side = 2 << mesh.bits;
  if (y == block.y || (y & (side - 1)) == 0)
    find_arcs(mesh, block, y, (uint32_t)along_x->start, (uint32_t)along_y->start, arcs);
  if ((side | block.x | block.width) % LANES != 0) {
    follow_ragged_cells(mesh, arcs, block, y, along_x, along_y);
    return;
  }
  for (int x = 0; x < block.width; x += LANES)
    follow_arcs(&mesh, arcs, block, x, y, along_x, along_y);
}

CIF_INLINE int32_t row_part(const Positions *positions, int y) {
  return (int32_t)(positions->start + cif_warp_row_part(positions->axis, y));
}

/* The taps of LANES pixels. Their first ones are at `places` in the patch, or `offsets` in bytes.
 */
CIF_INLINE void gather_taps(Kind kind, const uint8_t *patch, int stride, bool is_level,
                            const Vec *places, const Vec *offsets, Vec *gathered) {
  if (is_level && vec_gather_nearby(patch, stride, places, gathered))
    return;
  UNROLL
  for (int load = 0; load < kind.taps / stacked_rows(kind); load++)
    vec_gather(patch + load * stacked_rows(kind) * stride, (const uint32_t *)offsets,
               gathered + 4 * load);
}

CIF_INLINE void sample_row(Kind kind, const Warp *warp, const Positions *along_x,
                           const Positions *along_y, int y, uint8_t *to, int width) {
  const uint8_t *patch = warp->patch;
  int size = stored_size(kind.pixel), vectors = cif_divide_up(width, LANES), stride = warp->stride;
  CifLayout layout = warp->sweep->pass->target.layout;
  int alpha_channel = warp->sweep->pass->alpha_channel;
  bool has_mesh = warp->sweep->pass->warp.mesh.nodes;
  bool is_level = kind.taps == 2 && stack_bytes(kind) == 2 && warp->is_level;
  int32_t row_x = has_mesh ? 0 : row_part(along_x, y), row_y = has_mesh ? 0 : row_part(along_y, y);
  Vec pixels[MAX_VECTORS], offsets[MAX_VECTORS],
      steps = vec_splat(stride << 16 | stack_bytes(kind));
  for (int i = 0; i < vectors; i++) {
    pixels[i] =
        shifted_pair(along_x->columns[i] + row_x, along_y->columns[i] + row_y, CIF_POSITION_BITS);
    offsets[i] = vec_dot_pairs(vec_splat(0), pixels[i], steps);
  }
  for (int i = 0; i < vectors; i++, to += LANES * size, width -= LANES) {
    Vec gathered[16], alphas[16];
    gather_taps(kind, patch, stride, is_level, &pixels[i], &offsets[i], gathered);
    Vec v = interpolate(kind, layout, gathered, along_x->columns[i] + row_x,
                        along_y->columns[i] + row_y);
    bool has_plane = kind.weighs && kind.pixel.channels == 1;
    if (has_plane)
      gather_taps(kind, warp->alpha_patch, stride, is_level, &pixels[i], &offsets[i], alphas);
    if (kind.weighs)
      v = weigh(kind, layout, gathered, has_plane ? alphas : gathered, along_x->columns[i] + row_x,
                along_y->columns[i] + row_y, alpha_channel, v);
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
  CifMesh mesh = sweep->pass->warp.mesh;
  Arcs arcs[2];
  CifRect ahead = warp->ahead;
  int size = stored_size(kind.pixel), share = cif_divide_up(ahead.height, block.height);
  for (int y = block.y; y < block.y + block.height; y++) {
    uint8_t *to = cif_row(sweep->target, y) + block.x * size;
    for (int i = 0; i < share && ahead.height > 0; i++, ahead.height--)
      prefetch(cif_row(sweep->source, ahead.y++), ahead.x * size,
               ahead.width * size + CIF_CACHE_LINE - 1);
    prefetch(to, block.width * size, block.width * size);
    if (mesh.nodes)
      follow_mesh(mesh, arcs, block, y, &along_x, &along_y);
    sample_row(kind, warp, &along_x, &along_y, y, to, block.width);
  }
}

CIF_INLINE void sample_for_pixel(Pixel pixel, const Warp *warp, CifRect block) {
  WITH_KIND(pixel, warp->sweep->pass, sample_block, warp, block);
}

CIF_INLINE void sample_weighted(Pixel pixel, const Warp *warp, CifRect block) {
  if (cif_warp_taps(warp->sweep->pass) == 2)
    sample_block((Kind){pixel, 2, true}, warp, block);
  else
    sample_block((Kind){pixel, 4, true}, warp, block);
}

void ISA(warp_sample_weighted)(const Warp *warp, CifRect block) {
  const CifPass *pass = warp->sweep->pass;
  if (cif_weighs_packed(pass))
    sample_weighted((Pixel){4, 1}, warp, block);
  else if (pass->target.layout.bytes == 1)
    sample_weighted((Pixel){1, 1}, warp, block);
  else
    sample_weighted((Pixel){1, 2}, warp, block);
}

void ISA(warp_sample)(const Warp *warp, CifRect block) {
  WITH_PIXEL(warp->sweep->pass->target.layout, sample_for_pixel, warp, block);
}
