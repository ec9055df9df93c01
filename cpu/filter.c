/* Cuts a filter into tiles, bands and chunks. */
#include "cpu/filter.h"

static int ring_lines(const CifPass *pass, int band) {
  int bands = cif_divide_up(pass->filter.down->count - 1, band) + 1;
  return bands * band_lines(is_deep(pass), band);
}

static Scheme turning_scheme(const CifPass *pass) {
  /* Full columns start again, repeating the work for one entry's taps. This much room beyond them
   * makes that rare, yet leaves most of the first cache to the ring. */
  enum { SPARE_SAMPLES = 128 };
  int channels = pass->layout.channels;
  int wanted = 3 * pass->filter.across->count + SPARE_SAMPLES / channels;
  int capacity = cif_min(wanted, pass->picture.width) + 3 * unit_pixels(shape_of(pass));
  return (Scheme){
      .band = BAND,
      .capacity = capacity,
      .line_vectors = LINE_VECTORS,
      .ring_lines = ring_lines(pass, BAND),
      .column_vectors = (size_t)capacity / 2 * channels * COLUMN_VECTORS,
      .result_vectors = (size_t)CHUNK / 2 * ring_repeat(is_deep(pass)) * COLUMN_VECTORS,
  };
}

/* Rows are copied if their samples need decoding, or if a stretch would overrun them. */
static int copy_vectors(const CifPass *pass, Picking picking) {
  int bytes = pass->picture.width * cif_pixel_bytes(pass->layout);
  int reach = picks_reach(pass, picking);
  bool copies = pass->negates || pass->layout.bytes == 2 || bytes < reach;
  return copies ? cif_divide_up(cif_max(bytes, reach), VEC_BYTES) : 0;
}

/* Chunks are as wide as the cache allows, since memory is quicker at long runs. If a whole
 * row leaves room, the band grows instead. A unit is CHUNK samples. */
static Scheme picking_scheme(const CifPass *pass, Picking picking) {
  enum {
    CHUNK_BYTES = 64 << 10, /* a little past the first cache; narrower ones hold back threads */
    LEAST_UNITS = 4,        /* shorter runs cost more than a long ring in the second cache */
  };
  int units = cif_divide_up(pass->window.width * pass->layout.channels, CHUNK);
  int source_bytes = cif_taps_span(pass->filter.across) * cif_pixel_bytes(pass->layout);
  size_t ring_bytes = sizeof(Vec) * ring_lines(pass, PICKED_ROWS) * units * LINE_VECTORS;
  size_t bytes = picks_bytes(pass) + ring_bytes + (size_t)PICKED_ROWS * source_bytes;
  int chunks = cif_min((int)(bytes / CHUNK_BYTES) + 1, cif_divide_up(units, LEAST_UNITS));
  int band = cif_clamp((int)(CHUNK_BYTES / bytes) * PICKED_ROWS, PICKED_ROWS, BAND);
  return (Scheme){
      .picking = picking,
      .band = band,
      .line_vectors = cif_divide_up(units, chunks) * LINE_VECTORS,
      .ring_lines = ring_lines(pass, band),
      .copy_vectors = copy_vectors(pass, picking),
      .column_vectors = (size_t)PICKED_ROWS * copy_vectors(pass, picking),
  };
}

static Scheme scheme_for(const CifPass *pass) {
  Picking picking = ISA(picking)(pass);
  return picking ? picking_scheme(pass, picking) : turning_scheme(pass);
}

static size_t ring_vectors(Scheme scheme) {
  return (size_t)scheme.ring_lines * scheme.line_vectors;
}

static int chunk_pixels(const CifPass *pass, Scheme scheme) {
  return scheme.line_vectors * LANES / pass->layout.channels;
}

static double nanoseconds(const CifPass *pass, Scheme scheme) {
  enum { TAPS_PER_NANOSECOND = 200, TURN_TAPS = 12, PICK_TAPS = 4 /* what each costs a sample */ };
  const CifTaps *across = pass->filter.across, *down = pass->filter.down;
  double taps = (double)cif_taps_span(down) * across->count + (double)down->length * down->count;
  double moves = (double)cif_taps_span(down) * (pass->picture.width + across->length) *
                 (scheme.picking ? PICK_TAPS : TURN_TAPS);
  return (taps * across->length + moves) * cif_pixel_bytes(pass->layout) / TAPS_PER_NANOSECOND;
}

/* How many tiles a filter has across and down. */
typedef struct {
  int columns, rows;
} Grid;

static int pieces(double length, double wanted, int most) {
  return cif_clamp((int)(length / wanted + 0.5), 1, most);
}

/* Each row of tiles repeats the sums across for as many source rows as there are taps down, and
 * half a band. So there are at most this many. */
static int most_tile_rows(const CifTaps *down, Scheme scheme) {
  enum { MIN_REPEATS = 8 }; /* a tile's source rows, over those that it repeats */
  return pieces(cif_taps_span(down), MIN_REPEATS * (down->count + scheme.band / 2.0), down->length);
}

/* Low tiles repeat work, and narrow ones read memory badly. So there are only as many as caches
 * and threads need. */
static Grid grid_for(const CifPass *pass, int chunks, Scheme scheme, int n_threads) {
  enum {
    RINGS_BYTES = 256 << 10, /* of a tile; they stay in the second cache */
    TILES_PER_THREAD = 3,    /* so that one that starts late can be left less to do */
  };
  const CifTaps *down = pass->filter.down;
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
  return sizeof(Header) + weights_bytes(pass->filter.down, ring_repeat(is_deep(pass)));
}

static CifTiling tiling(const CifPass *pass, int n_threads) {
  const CifTaps *across = pass->filter.across, *down = pass->filter.down;
  Scheme scheme = scheme_for(pass);
  int chunk = chunk_pixels(pass, scheme), chunks = cif_divide_up(across->length, chunk);
  Grid grid = grid_for(pass, chunks, scheme, n_threads);
  int rings = cif_divide_up(chunks, grid.columns);
  return (CifTiling){
      .tile_width = rings * chunk,
      .tile_height = cif_divide_up(down->length, grid.rows),
      .least_height = down->length / most_tile_rows(down, scheme),
      .table_bytes = across_table_offset(pass) +
                     (scheme.picking ? picks_bytes(pass) : weights_bytes(across, 1)),
      .work_bytes = cif_whole_lines(sizeof(Vec) * (scheme.column_vectors + scheme.result_vectors +
                                                   ring_vectors(scheme) * rings)),
      .nanoseconds = nanoseconds(pass, scheme),
  };
}

static void prepare(const CifPass *pass, void *tables) {
  Header *header = tables;
  void *across_table = (uint8_t *)tables + across_table_offset(pass);
  header->scheme = scheme_for(pass);
  write_weights(header + 1, pass->filter.down, ring_repeat(is_deep(pass)));
  if (header->scheme.picking)
    ISA(write_picks)(across_table, pass, header->scheme.picking);
  else
    write_weights(across_table, pass->filter.across, 1);
}

static void turn_band(Filter *filter, Vec *ring, int line, int top, CifRect part) {
  const CifPass *pass = filter->sweep->pass;
  int chunk = chunk_pixels(pass, filter->scheme), end = part.x + part.width;
  bool flips = pass->orientation.flip_x;
  ISA(filter_band)(filter, top);
  for (int x = part.x; x < end; x += chunk, ring += ring_vectors(filter->scheme)) {
    part.width = cif_min(chunk, end - x);
    part.x = flips ? pass->window.width - x - part.width : x;
    ISA(filter_turn)(filter, x, part.width, ring + line * LINE_VECTORS);
    ISA(filter_down)(filter, ring, part, (flips ? -CHUNK : CHUNK) * pass->layout.bytes);
  }
}

static void pick_band(const Filter *filter, Vec *ring, int line, int top, CifRect part) {
  enum { ROWS_AHEAD = 8 }; /* enough to cover a trip to memory */
  ISA(filter_pick)(filter, top, part.x, part.width, ring + line * filter->scheme.line_vectors);
  ISA(filter_down)(filter, ring, part, ROWS_AHEAD * filter->sweep->target.stride);
}

/* Reads the band from source row `top` on, and writes the rows of `part`, which that completes. */
static void run_band(Filter *filter, int top, CifRect part) {
  Vec *rings = filter->results + filter->scheme.result_vectors;
  int line =
      band_lines(is_deep(filter->sweep->pass), top - filter->top) % filter->scheme.ring_lines;
  if (filter->scheme.picking)
    pick_band(filter, rings, line, top, part);
  else
    turn_band(filter, rings, line, top, part);
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifPass *pass = sweep->pass;
  const CifTaps *down = pass->filter.down;
  Header *header = sweep->tables;
  Scheme scheme = header->scheme;
  Filter filter = {
      .codec = codec_new(shape_of(pass), pass),
      .sweep = sweep,
      .scheme = scheme,
      .across_table = (uint8_t *)sweep->tables + across_table_offset(pass),
      .down = weights_at(header + 1, down, ring_repeat(is_deep(pass))),
      .columns = work,
      .results = (Vec *)work + scheme.column_vectors,
      .top = down->first[tile.y],
      .last_row = down->first[tile.y + tile.height - 1] + down->count - 1,
  };
  int y = tile.y, end = tile.y + tile.height;
  for (int top = filter.top; y < end; top += scheme.band) {
    int start = y;
    while (y < end && down->first[y] + down->count <= top + scheme.band)
      y++;
    if (down->first[start] < top + scheme.band)
      run_band(&filter, top, (CifRect){tile.x, start, tile.width, y - start});
  }
  vec_finish_streaming();
}

const CifKernel ISA(filter) = {.tiling = tiling, .prepare = prepare, .run = run};
