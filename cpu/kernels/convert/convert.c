/* Cuts a conversion into tiles and strips, and writes the rows of its targets. */
#include "cpu/kernels/convert/strip.h"

/* Strips start at multiples of this many pixels: whole cache lines and groups in every layout. */
enum { STRIP_ALIGNMENT = 192 };

/* Rows that one target is shuffled for before the next, which finds their sources still near. */
enum { SLAB = 8 };

static double nanoseconds(const CifPass *pass) {
  /* In samples that are copied, for each input and result of a mix and each pixel of a mosaic. */
  enum { COPIES_PER_NANOSECOND = 30, LIGHT_COST = 16, MOSAIC_COST = 4 };
  const CifConversion *conversion = pass->conversion;
  double cost = conversion->is_mosaic ? MOSAIC_COST : 0;
  for (const CifMix *mix = conversion->mixes; mix < conversion->mixes + conversion->n_mixes;
       mix++) {
    int lines = mix->copies ? 1 : mix->n_inputs + mix->n_results;
    cost += (double)lines * (mix->through_light ? LIGHT_COST : 1) / (mix->sub_x * mix->sub_y);
  }
  return cost * pass->window.width * pass->window.height / COPIES_PER_NANOSECOND;
}

static CifTiling tiling(const CifPass *pass, int n_threads) {
  /* A tile reads again the few rows that it shares with the one above. */
  enum { TILE_HEIGHT = 64, LEAST_HEIGHT = 16, TILES_PER_THREAD = 3 };
  int tiles = TILES_PER_THREAD * cif_useful_threads(nanoseconds(pass), n_threads);
  int height = cif_clamp(pass->window.height / tiles & -2, LEAST_HEIGHT, TILE_HEIGHT);
  return (CifTiling){.tile_width = pass->window.width,
                     .tile_height = height,
                     .table_bytes = sizeof(Tables),
                     .work_bytes = sizeof(Strip),
                     .nanoseconds = nanoseconds(pass)};
}

static void prepare(const CifPass *pass, void *memory) {
  Tables *tables = memory;
  ISA(find_shuffles)(pass, tables->shuffles);
  for (int i = 0; i < pass->conversion->n_mixes; i++)
    ISA(tabulate)(pass, &pass->conversion->mixes[i], &tables->mixes[i]);
}

static const Shuffle *shuffles_of(const CifSweep *sweep) {
  return ((const Tables *)sweep->tables)->shuffles;
}

static bool are_all_shuffled(const CifPass *pass, const Shuffle *shuffles) {
  for (int i = 0; i < pass->n_targets; i++)
    if (shuffles[i].form == SHUFFLE_NONE)
      return false;
  return true;
}

bool ISA(only_shuffles)(const CifPass *pass) {
  Shuffle shuffles[CIF_MAX_PLANES];
  ISA(find_shuffles)(pass, shuffles);
  return are_all_shuffled(pass, shuffles);
}

static void start_strip(Strip *strip, const Shuffle *shuffles, Range pixels) {
  ISA(reset_mixes)(strip);
  for (int i = 0; i < strip->pass->n_targets; i++) {
    strip->targets[i].columns = (Range){0};
    if (shuffles[i].form != SHUFFLE_NONE)
      continue;
    ISA(start_target)(strip, i, pixels);
    ISA(choose_loop)(strip, i);
  }
  ISA(start_sources)(strip);
  ISA(start_mixes)(strip);
}

static Range rows_of(const CifPass *pass, int target, Range pixels) {
  return samples_in(pixels, cif_target_mix(pass, target)->sub_y, pass->targets[target].height);
}

/* The targets take turns, since they share lines. */
static void write_rows(Strip *strip, Range rows) {
  for (int y = rows.first; y < rows.end; y++)
    for (int i = 0; i < strip->pass->n_targets; i++) {
      Range row = rows_of(strip->pass, i, (Range){y, y + 1});
      if (range_length(row) > 0 && range_length(strip->targets[i].columns) > 0)
        ISA(write_target)(strip, i, row.first);
    }
}

static void shuffle_slab(const CifSweep *sweep, Range slab) {
  const Shuffle *shuffles = shuffles_of(sweep);
  for (int i = 0; i < sweep->pass->n_targets; i++)
    if (shuffles[i].form != SHUFFLE_NONE)
      ISA(shuffle_rows)(sweep, i, &shuffles[i], rows_of(sweep->pass, i, slab));
}

static bool shuffles_share_sources(const CifSweep *sweep) {
  const Shuffle *shuffles = shuffles_of(sweep);
  for (int source = 0; source < sweep->pass->n_sources; source++) {
    int readers = 0;
    for (const Shuffle *at = shuffles; at < shuffles + sweep->pass->n_targets; at++)
      readers += at->form != SHUFFLE_BY_OTHER && at->first_rows[source] != CIF_UNUSED;
    if (readers > 1)
      return true;
  }
  return false;
}

static void shuffle_targets(const CifSweep *sweep, Range rows) {
  int slab = shuffles_share_sources(sweep) ? SLAB : range_length(rows);
  for (int y = rows.first; y < rows.end; y += slab)
    shuffle_slab(sweep, (Range){y, cif_min(y + slab, rows.end)});
}

/* Shuffles take whole rows, so they go with the first strip. */
static void run_strip(Strip *strip, Range pixels, Range rows) {
  start_strip(strip, shuffles_of(strip->sweep), pixels);
  for (int y = rows.first; y < rows.end; y += SLAB) {
    Range slab = {y, cif_min(y + SLAB, rows.end)};
    if (pixels.first == 0)
      shuffle_slab(strip->sweep, slab);
    write_rows(strip, slab);
  }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  Strip *strip = work;
  strip->sweep = sweep;
  strip->pass = sweep->pass;
  strip->conversion = sweep->pass->conversion;
  bool only_shuffles = are_all_shuffled(sweep->pass, shuffles_of(sweep));
  Range rows = {tile.y, tile.y + tile.height};
  int strips = cif_divide_up(tile.width, STRIP_WIDTH);
  int width = cif_divide_up(tile.width, strips * STRIP_ALIGNMENT) * STRIP_ALIGNMENT;
  for (int x = 0; x < tile.width && !only_shuffles; x += width)
    run_strip(strip, (Range){x, cif_min(x + width, tile.width)}, rows);
  if (only_shuffles)
    shuffle_targets(sweep, rows);
  vec_finish_streaming();
}

const CifKernel ISA(convert) = {.tiling = tiling, .prepare = prepare, .run = run};
