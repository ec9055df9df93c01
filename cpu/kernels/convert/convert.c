/* Cuts a conversion into tiles and strips, and writes the rows of its targets. */
#include "cpu/kernels/convert/strip.h"

/* Strips start at multiples of this many pixels: whole cache lines and groups in every layout. */
enum { STRIP_ALIGNMENT = 192 };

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
  int threads = cif_useful_threads(nanoseconds(pass), n_threads), height = pass->window.height;
  if (threads > 1)
    height = cif_clamp(height / (TILES_PER_THREAD * threads) & -2, LEAST_HEIGHT, TILE_HEIGHT);
  size_t table_bytes = sizeof(Tables);
  for (int i = 0; i < pass->conversion->n_mixes; i++)
    table_bytes += sizeof(Value) * ISA(table_values)(pass, &pass->conversion->mixes[i]);
  return (CifTiling){.tile_width = pass->window.width,
                     .tile_height = height,
                     .table_bytes = table_bytes,
                     .work_bytes = sizeof(Strip),
                     .nanoseconds = nanoseconds(pass)};
}

static void prepare(const CifPass *pass, void *memory) {
  Tables *tables = memory;
  ISA(find_shuffles)(pass, tables->shuffles);
  Value *unused = tables->values;
  for (int i = 0; i < pass->conversion->n_mixes; i++) {
    const CifMix *mix = &pass->conversion->mixes[i];
    tables->mixes[i] = ISA(tabulate)(pass, mix, unused);
    unused += ISA(table_values)(pass, mix);
  }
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

static bool filters_down(const CifConversion *conversion) {
  bool filters = conversion->is_mosaic;
  for (const CifMix *mix = conversion->mixes; mix < conversion->mixes + conversion->n_mixes; mix++)
    for (int i = 0; i < mix->n_inputs; i++)
      filters = filters || !cif_siting_copies(mix->inputs[i].y);
  return filters;
}

/* Lines are best kept in the first cache, but filters down the picture gain more from starting less
 * often. Their rings must also have room for the rows around a batch. */
static int batch_for(const CifPass *pass, int width) {
  enum { NEAR_VALUES = 12 << 10 }; /* in the rings of the first source's channels */
  bool filters = filters_down(pass->conversion);
  int room = filters ? FAR_RING_VALUES : NEAR_VALUES / cif_max(pass->source.layout.channels, 3);
  int rows = MAX_RING_ROWS;
  while (rows > (filters ? MAX_TRIANGLE_TAPS : 1) && rows * line_pitch(width) > room)
    rows /= 2;
  return filters ? rows - FILTER_ROWS : rows;
}

static void start_strip(Strip *strip, const Shuffle *shuffles, Range pixels) {
  strip->unused = strip->memory;
  ISA(reset_mixes)(strip);
  for (int i = 0; i < strip->pass->n_targets; i++) {
    strip->targets[i].to.count = 0;
    if (shuffles[i].form != SHUFFLE_NONE)
      continue;
    ISA(start_target)(strip, i, pixels);
    ISA(choose_loop)(strip, i);
  }
  ISA(start_sources)(strip);
  ISA(start_mixes)(strip);
  /* A last pair may have a pixel more than the picture. */
  for (int i = 0; i < CIF_MAX_CHANNELS; i++)
    strip->filled[i] = ring_new(strip, strip->batch, range_length(pixels) + 1);
  strip->spare = ring_new(strip, strip->batch, range_length(pixels) + 1);
}

static Range rows_of(const CifPass *pass, int target, Range pixels) {
  return samples_in(pixels, cif_target_mix(pass, target)->sub_y, pass->targets[target].height);
}

/* The targets take turns, since they share lines. */
static void write_rows(Strip *strip, Range rows) {
  for (int y = rows.first; y < rows.end; y += strip->batch) {
    Range batch = {y, cif_min(y + strip->batch, rows.end)};
    for (int i = 0; i < strip->pass->n_targets; i++)
      if (strip->targets[i].to.count > 0)
        ISA(write_target)(strip, i, rows_of(strip->pass, i, batch));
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

/* Rows that one target is shuffled for before the next, which finds their sources still near. */
static int slab_for(const CifPass *pass) {
  enum { NEAR_BYTES = 16 << 10 };
  int least = filters_down(pass->conversion) ? MAX_TRIANGLE_TAPS : 2;
  return cif_max(NEAR_BYTES / source_bytes(pass, 0) & -2, least);
}

static void shuffle_targets(const CifSweep *sweep, Range rows) {
  int slab = shuffles_share_sources(sweep) ? slab_for(sweep->pass) : range_length(rows);
  for (int y = rows.first; y < rows.end; y += slab)
    shuffle_slab(sweep, (Range){y, cif_min(y + slab, rows.end)});
}

/* Shuffles take whole rows, so they go with the first strip. */
static void run_strip(Strip *strip, Range pixels, Range rows) {
  enum { LEAST_SLAB = 8 };
  int height = cif_divide_up(LEAST_SLAB, strip->batch) * strip->batch;
  start_strip(strip, shuffles_of(strip->sweep), pixels);
  for (int y = rows.first; y < rows.end; y += height) {
    Range slab = {y, cif_min(y + height, rows.end)};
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
  strip->batch = batch_for(strip->pass, cif_min(width, tile.width));
  for (int x = 0; x < tile.width && !only_shuffles; x += width)
    run_strip(strip, (Range){x, cif_min(x + width, tile.width)}, rows);
  if (only_shuffles)
    shuffle_targets(sweep, rows);
  vec_finish_streaming();
}

const CifKernel ISA(convert) = {.tiling = tiling, .prepare = prepare, .run = run};
