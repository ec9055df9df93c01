/* Cuts a filter into tiles, bands and chunks. */
#include "cpu/filter.h"

/* The sizes of a thread's buffers. */
typedef struct {
  int capacity, ring_lines;
  size_t column_vectors, result_vectors, ring_vectors;
} Sizes;

static Sizes sizes_for(const CifPass *pass) {
  /* Full columns start again, repeating the work for one entry's taps. This much room beyond them
   * makes that rare, yet leaves most of the first cache to the ring. */
  enum { SPARE_SAMPLES = 128 };
  int channels = pass->layout.channels, repeat = ring_repeat(is_deep(pass));
  int wanted = 3 * pass->filter.across->count + SPARE_SAMPLES / channels;
  int capacity = cif_min(wanted, pass->picture.width) + 3 * unit_pixels(shape_of(pass));
  int ring_lines = (pass->filter.down->count / BAND + 2) * BAND / 2 * repeat;
  return (Sizes){
      .capacity = capacity,
      .ring_lines = ring_lines,
      .column_vectors = (size_t)capacity / 2 * channels * COLUMN_VECTORS,
      .result_vectors = (size_t)CHUNK / 2 * repeat * COLUMN_VECTORS,
      .ring_vectors = (size_t)ring_lines * LINE_VECTORS,
  };
}

static double nanoseconds(const CifPass *pass) {
  enum { TAPS_PER_NANOSECOND = 200, TURN_TAPS = 12 /* what turning a sample costs */ };
  const CifTaps *across = pass->filter.across, *down = pass->filter.down;
  double taps = (double)cif_taps_span(down) * across->count + (double)down->length * down->count;
  double turns = (double)cif_taps_span(down) * (pass->picture.width + across->length) * TURN_TAPS;
  return (taps * across->length + turns) * cif_pixel_bytes(pass->layout) / TAPS_PER_NANOSECOND;
}

/* How many tiles a filter has across and down. */
typedef struct {
  int columns, rows;
} Grid;

static int pieces(double length, double wanted, int most) {
  return cif_clamp((int)(length / wanted + 0.5), 1, most);
}

/* Each row of tiles repeats the sums across for as many source rows as there are taps down, and
 * half a band. Narrow tiles read memory badly. So there are only as many as caches and threads
 * need. */
static Grid grid_for(const CifPass *pass, int chunks, Sizes sizes, int n_threads) {
  enum {
    RINGS_BYTES = 256 << 10, /* of a tile; they stay in the second cache */
    TILES_PER_THREAD = 3,    /* so that one that starts late can be left less to do */
    MIN_REPEATS = 8,         /* a tile's source rows, over those that it repeats */
  };
  const CifTaps *down = pass->filter.down;
  int threads = cif_useful_threads(nanoseconds(pass), n_threads);
  int wanted = threads > 1 ? TILES_PER_THREAD * threads : 1;
  int columns = pieces((double)chunks * sizes.ring_vectors * sizeof(Vec), RINGS_BYTES, chunks);
  int most_rows =
      pieces(cif_taps_span(down), MIN_REPEATS * (down->count + BAND / 2.0), down->length);
  int rows = cif_min(cif_divide_up(wanted, columns), most_rows);
  return (Grid){cif_clamp(cif_divide_up(wanted, rows), columns, chunks), rows};
}

static CifTiling tiling(const CifPass *pass, int n_threads) {
  const CifTaps *across = pass->filter.across, *down = pass->filter.down;
  Sizes sizes = sizes_for(pass);
  int chunk = CHUNK / pass->layout.channels, chunks = cif_divide_up(across->length, chunk);
  Grid grid = grid_for(pass, chunks, sizes, n_threads);
  int rings = cif_divide_up(chunks, grid.columns);
  return (CifTiling){
      .tile_width = rings * chunk,
      .tile_height = cif_divide_up(down->length, grid.rows),
      .table_bytes = weights_bytes(across, 1) + weights_bytes(down, ring_repeat(is_deep(pass))),
      .work_bytes =
          sizeof(Vec) * (sizes.column_vectors + sizes.result_vectors + sizes.ring_vectors * rings),
      .nanoseconds = nanoseconds(pass),
  };
}

static void *down_table(const CifSweep *sweep) {
  return (uint8_t *)sweep->tables + weights_bytes(sweep->pass->filter.across, 1);
}

/* It costs about as much as a few rows, too little to be worth keeping from frame to frame. */
static void prepare(const CifSweep *sweep) {
  const CifPass *pass = sweep->pass;
  write_weights(sweep->tables, pass->filter.across, 1);
  if (is_deep(pass))
    write_weights(down_table(sweep), pass->filter.down, ring_repeat(true));
  else
    write_weights(down_table(sweep), pass->filter.down, ring_repeat(false));
}

/* Reads the band from source row `top` on, and writes the rows of `part`, which that completes. */
static void run_band(Filter *filter, Vec *ring, int top, CifRect part) {
  const CifPass *pass = filter->sweep->pass;
  int chunk = CHUNK / pass->layout.channels, end = part.x + part.width;
  int line = (top - filter->top) / 2 * filter->down.repeat % filter->ring_lines;
  ISA(filter_band)(filter, top);
  for (int x = part.x; x < end; x += chunk, ring += filter->ring_lines * LINE_VECTORS) {
    part.width = cif_min(chunk, end - x);
    part.x = pass->orientation.flip_x ? pass->window.width - x - part.width : x;
    ISA(filter_across)(filter, x, part.width, ring + line * LINE_VECTORS);
    ISA(filter_down)(filter, ring, part);
  }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifPass *pass = sweep->pass;
  const CifTaps *down = pass->filter.down;
  Sizes sizes = sizes_for(pass);
  Filter filter = {
      .codec = codec_new(shape_of(pass), pass),
      .sweep = sweep,
      .across = weights_at(sweep->tables, pass->filter.across, 1),
      .down = weights_at(down_table(sweep), down, ring_repeat(is_deep(pass))),
      .columns = work,
      .capacity = sizes.capacity,
      .results = (Vec *)work + sizes.column_vectors,
      .ring_lines = sizes.ring_lines,
      .top = down->first[tile.y],
  };
  int y = tile.y, end = tile.y + tile.height;
  for (int top = filter.top; y < end; top += BAND) {
    int start = y;
    while (y < end && down->first[y] + down->count <= top + BAND)
      y++;
    if (down->first[start] < top + BAND)
      run_band(&filter, filter.results + sizes.result_vectors, top,
               (CifRect){tile.x, start, tile.width, y - start});
  }
  vec_finish_streaming();
}

const CifKernel ISA(filter) = {.tiling = tiling, .prepare = prepare, .run = run};
