/* Cuts a filter into tiles, slabs and chunks. */
#include "cpu/kernels/separable/separable.h"

#include "cpu/kernels/alpha/alpha.h"

static int ring_lines(const CifPass *pass, int slab) {
  int slabs = cif_divide_up(pass->separable.down->count - 1, slab) + 1;
  return slabs * slab_lines(is_deep(pass), slab);
}

static Scheme transposing_scheme(const CifPass *pass) {
  /* Full columns start again, repeating the work for one entry's taps. This much room beyond them
   * makes that rare, yet leaves most of the first cache to the ring. */
  enum { SPARE_SAMPLES = 128 };
  int channels = pass->target.layout.channels;
  int wanted = 3 * pass->separable.across->count + SPARE_SAMPLES / channels;
  int capacity = cif_min(wanted, pass->picture.width) + 3 * unit_pixels(pixel_of(pass));
  return (Scheme){
      .slab = SLAB,
      .capacity = capacity,
      .line_vectors = LINE_VECTORS,
      .ring_lines = ring_lines(pass, SLAB),
      .column_vectors = (size_t)capacity / 2 * channels * COLUMN_VECTORS,
      .result_vectors = (size_t)CHUNK / 2 * ring_repeat(is_deep(pass)) * COLUMN_VECTORS,
  };
}

/* Rows are copied if their samples need decoding, or if a stretch would overrun them. */
static int copy_vectors(const CifPass *pass, Picking picking) {
  int bytes = pass->picture.width * cif_pixel_bytes(pass->target.layout);
  int reach = picks_reach(pass, picking);
  bool copies = pass->negates || pass->target.layout.bytes == 2 || bytes < reach;
  return copies ? cif_divide_up(cif_max(bytes, reach), VEC_BYTES) : 0;
}

/* Chunks are as wide as the cache allows, since memory is quicker at long runs. If a whole
 * row leaves room, the slab grows instead. A unit is CHUNK samples. */
static Scheme picking_scheme(const CifPass *pass, Picking picking) {
  enum {
    CHUNK_BYTES = 64 << 10, /* a little past the first cache; narrower ones hold back threads */
    LEAST_UNITS = 4,        /* shorter runs cost more than a long ring in the second cache */
  };
  int units = cif_divide_up(pass->window.width * pass->target.layout.channels, CHUNK);
  int source_bytes = cif_taps_span(pass->separable.across) * cif_pixel_bytes(pass->target.layout);
  size_t ring_bytes = sizeof(Vec) * ring_lines(pass, PICKED_ROWS) * units * LINE_VECTORS;
  size_t bytes = picks_bytes(pass) + ring_bytes + (size_t)PICKED_ROWS * source_bytes;
  int chunks = cif_min((int)(bytes / CHUNK_BYTES) + 1, cif_divide_up(units, LEAST_UNITS));
  int slab = cif_clamp((int)(CHUNK_BYTES / bytes) * PICKED_ROWS, PICKED_ROWS, SLAB);
  return (Scheme){
      .picking = picking,
      .slab = slab,
      .line_vectors = cif_divide_up(units, chunks) * LINE_VECTORS,
      .ring_lines = ring_lines(pass, slab),
      .copy_vectors = copy_vectors(pass, picking),
      .column_vectors = (size_t)PICKED_ROWS * copy_vectors(pass, picking),
  };
}

static Scheme scheme_for(const CifPass *pass) {
  Picking picking = ISA(picking)(pass);
  return picking ? picking_scheme(pass, picking) : transposing_scheme(pass);
}

static size_t ring_vectors(Scheme scheme) {
  return (size_t)scheme.ring_lines * scheme.line_vectors;
}

static int chunk_pixels(const CifPass *pass, Scheme scheme) {
  return scheme.line_vectors * LANES / pass->target.layout.channels;
}

static double nanoseconds(const CifPass *pass, Scheme scheme) {
  enum {
    TAPS_PER_NANOSECOND = 200,
    TRANSPOSE_TAPS = 12,
    PICK_TAPS = 4 /* what each costs a sample */
  };
  const CifTaps *across = pass->separable.across, *down = pass->separable.down;
  double taps = (double)cif_taps_span(down) * across->count + (double)down->length * down->count;
  double moves = (double)cif_taps_span(down) * (pass->picture.width + across->length) *
                 (scheme.picking ? PICK_TAPS : TRANSPOSE_TAPS);
  return (taps * across->length + moves) * cif_pixel_bytes(pass->target.layout) /
         TAPS_PER_NANOSECOND;
}

/* How many tiles a filter has across and down. */
typedef struct {
  int columns, rows;
} Grid;

static int pieces(double length, double wanted, int most) {
  return cif_clamp((int)(length / wanted + 0.5), 1, most);
}

/* Each row of tiles repeats the sums across for as many source rows as there are taps down, and
 * half a slab. So there are at most this many. */
static int most_tile_rows(const CifTaps *down, Scheme scheme) {
  enum { MIN_REPEATS = 8 }; /* a tile's source rows, over those that it repeats */
  return pieces(cif_taps_span(down), MIN_REPEATS * (down->count + scheme.slab / 2.0), down->length);
}

/* Low tiles repeat work, and narrow ones read memory badly. So there are only as many as caches
 * and threads need. */
static Grid grid_for(const CifPass *pass, int chunks, Scheme scheme, int n_threads) {
  enum {
    RINGS_BYTES = 256 << 10, /* of a tile; they stay in the second cache */
    TILES_PER_THREAD = 3,    /* so that one that starts late can be left less to do */
  };
  const CifTaps *down = pass->separable.down;
  int threads = cif_useful_threads(nanoseconds(pass, scheme), n_threads);
  int wanted = threads > 1 ? TILES_PER_THREAD * threads : 1;
  int columns = scheme.picking ? chunks
                               : pieces((double)chunks * ring_vectors(scheme) * sizeof(Vec),
                                        RINGS_BYTES, chunks);
  int rows = cif_min(cif_divide_up(wanted, columns), most_tile_rows(down, scheme));
  return (Grid){cif_clamp(cif_divide_up(wanted, rows), columns, chunks), rows};
}

/* The tables start with this, and go on with the weights down, then those across. */
typedef struct {
  _Alignas(CIF_CACHE_LINE) Scheme scheme;
} Header;

static size_t across_table_offset(const CifPass *pass) {
  return sizeof(Header) + weights_bytes(pass->separable.down, ring_repeat(is_deep(pass)));
}

static CifTiling tiling(const CifPass *pass, int n_threads) {
  const CifTaps *across = pass->separable.across, *down = pass->separable.down;
  Scheme scheme = scheme_for(pass);
  int chunk = chunk_pixels(pass, scheme), chunks = cif_divide_up(across->length, chunk);
  Grid grid = grid_for(pass, chunks, scheme, n_threads);
  int rings = cif_divide_up(chunks, grid.columns);
  size_t own_bytes = cif_whole_lines(
      sizeof(Vec) * (scheme.column_vectors + scheme.result_vectors + ring_vectors(scheme) * rings));
  size_t plane_bytes = pass->n_sources > 1 ? ISA(weigh_plane_bytes)(pass) : 0;
  return (CifTiling){
      .tile_width = rings * chunk,
      .tile_height = cif_divide_up(down->length, grid.rows),
      .least_height = down->length / most_tile_rows(down, scheme),
      .table_bytes = across_table_offset(pass) +
                     (scheme.picking ? picks_bytes(pass) : weights_bytes(across, 1)),
      .work_bytes = own_bytes > plane_bytes ? own_bytes : plane_bytes,
      .nanoseconds = nanoseconds(pass, scheme),
  };
}

static void prepare(const CifPass *pass, void *tables) {
  Header *header = tables;
  void *across_table = (uint8_t *)tables + across_table_offset(pass);
  header->scheme = scheme_for(pass);
  write_weights(header + 1, pass->separable.down, ring_repeat(is_deep(pass)));
  if (header->scheme.picking)
    ISA(write_picks)(across_table, pass, header->scheme.picking);
  else
    write_weights(across_table, pass->separable.across, 1);
}

static void transpose_slab(Separable *self, Vec *ring, int line, int top, CifRect part) {
  const CifPass *pass = self->sweep->pass;
  int chunk = chunk_pixels(pass, self->scheme), end = part.x + part.width;
  bool flips = pass->orientation.flip_x;
  ISA(separable_slab)(self, top);
  for (int x = part.x; x < end; x += chunk, ring += ring_vectors(self->scheme)) {
    part.width = cif_min(chunk, end - x);
    part.x = flips ? pass->window.width - x - part.width : x;
    ISA(separable_transpose)(self, x, part.width, ring + line * LINE_VECTORS);
    ISA(separable_down)(self, ring, part, (flips ? -CHUNK : CHUNK) * pass->target.layout.bytes);
  }
}

static void pick_slab(const Separable *self, Vec *ring, int line, int top, CifRect part) {
  enum { ROWS_AHEAD = 8 }; /* enough to cover a trip to memory */
  ISA(separable_pick)(self, top, part.x, part.width, ring + line * self->scheme.line_vectors);
  ISA(separable_down)(self, ring, part, ROWS_AHEAD * self->sweep->target.stride);
}

/* Reads the slab from source row `top` on, and writes the rows of `part`, which that completes. */
static void run_slab(Separable *self, int top, CifRect part) {
  Vec *rings = self->results + self->scheme.result_vectors;
  int line = slab_lines(is_deep(self->sweep->pass), top - self->top) % self->scheme.ring_lines;
  if (self->scheme.picking)
    pick_slab(self, rings, line, top, part);
  else
    transpose_slab(self, rings, line, top, part);
}

/* The source rows, [top, bottom), outside which a tile's alpha is even. */
typedef struct {
  int top, bottom;
  int latest; /* alpha of the last slab, if that was even; else -1 */
} Unevenness;

/* While the slab is still in the cache. One that differs from the last makes both uneven. */
static void survey_slab(const Separable *self, CifRect tile, int top, Unevenness *uneven) {
  const CifPass *pass = self->sweep->pass;
  const CifTaps *across = pass->separable.across;
  bool is_mirrored = pass->orientation.flip_x && self->scheme.picking;
  int entry = is_mirrored ? across->length - tile.x - tile.width : tile.x;
  int left = across->first[entry], right = across->first[entry + tile.width - 1] + across->count;
  CifRect slab = {left, top, right - left, cif_min(self->scheme.slab, self->last_row + 1 - top)};
  int alpha = ISA(alpha_at)(self->sweep, left, top);
  bool is_even = ISA(alpha_is)(self->sweep, slab, alpha);
  if (!is_even || (top > self->top && alpha != uneven->latest)) {
    uneven->top = cif_min(uneven->top, top);
    uneven->bottom = top + slab.height;
  }
  uneven->latest = is_even ? alpha : -1;
}

static Unevenness run_slabs(Separable *self, CifRect tile) {
  const CifPass *pass = self->sweep->pass;
  const CifTaps *down = pass->separable.down;
  int y = tile.y, end = tile.y + tile.height, slab = self->scheme.slab;
  self->top = down->first[y];
  self->last_row = down->first[end - 1] + down->count - 1;
  Unevenness uneven = {.top = self->last_row + 1};
  for (int top = self->top; y < end; top += slab) {
    int start = y;
    while (y < end && down->first[y] + down->count <= top + slab)
      y++;
    if (down->first[start] >= top + slab)
      continue;
    run_slab(self, top, (CifRect){tile.x, start, tile.width, y - start});
    if (pass->weighs && !self->products)
      survey_slab(self, tile, top, &uneven);
    if (cif_sharpens(pass) && !pass->weighs)
      ISA(separable_sharpen)(self, (CifRect){tile.x, start, tile.width, y - start});
  }
  vec_finish_streaming();
  return uneven;
}

/* The rows of a tile whose taps reach those. */
static CifRect rows_to_weigh(const CifTaps *down, CifRect tile, Unevenness uneven) {
  for (; tile.height > 0 && down->first[tile.y] + down->count <= uneven.top; tile.height--)
    tile.y++;
  while (tile.height > 0 && down->first[tile.y + tile.height - 1] >= uneven.bottom)
    tile.height--;
  return tile;
}

static void weigh_rows(Separable *self, CifRect rows, void *work) {
  const CifPass *pass = self->sweep->pass;
  self->products = true;
  if (cif_weighs_packed(pass)) {
    run_slabs(self, rows);
    return;
  }
  /* Transposing counts a mirrored tile's columns from the right. */
  if (pass->orientation.flip_x && !self->scheme.picking)
    rows.x = pass->window.width - rows.x - rows.width;
  ISA(weigh_plane)(self, rows, work);
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifPass *pass = sweep->pass;
  const CifTaps *down = pass->separable.down;
  Header *header = sweep->tables;
  Separable self = {
      .codec = codec_new(pixel_of(pass), pass),
      .sweep = sweep,
      .scheme = header->scheme,
      .across_table = (uint8_t *)sweep->tables + across_table_offset(pass),
      .down = weights_at(header + 1, down, ring_repeat(is_deep(pass))),
      .columns = work,
      .results = (Vec *)work + header->scheme.column_vectors,
  };
  Unevenness uneven = run_slabs(&self, tile);
  if (!pass->weighs)
    return;
  CifRect rows = rows_to_weigh(down, tile, uneven);
  if (rows.height > 0)
    weigh_rows(&self, rows, work);
  if (cif_sharpens(pass))
    ISA(separable_sharpen)(&self, tile);
}

const CifKernel ISA(separable) = {.tiling = tiling, .prepare = prepare, .run = run};
