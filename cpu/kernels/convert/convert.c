/* Cuts a conversion into tiles and strips, and writes the rows of its targets. */
#include "cpu/kernels/convert/shuffles.h"
#include "cpu/kernels/convert/strip.h"

/* Strips start at multiples of this many pixels: whole cache lines and groups in every layout. */
enum { STRIP_ALIGNMENT = 192 };

static double nanoseconds(const CifPass *pass) {
  enum { PIXELS_PER_NANOSECOND = 6, COST_OF_LIGHT = 10 };
  double pixels = (double)pass->window.width * pass->window.height;
  return pixels / PIXELS_PER_NANOSECOND * (pass->conversion->light ? COST_OF_LIGHT : 1);
}

static CifTiling tiling(const CifPass *pass, int n_threads) {
  /* A tile reads again the few rows that it shares with the one above. */
  enum { TILE_HEIGHT = 64, LEAST_HEIGHT = 16, TILES_PER_THREAD = 3 };
  int tiles = TILES_PER_THREAD * cif_useful_threads(nanoseconds(pass), n_threads);
  int height = cif_clamp(pass->window.height / tiles & -2, LEAST_HEIGHT, TILE_HEIGHT);
  return (CifTiling){.tile_width = pass->window.width,
                     .tile_height = height,
                     .table_bytes = cif_whole_lines(pass->n_targets * sizeof(Shuffle)),
                     .work_bytes = sizeof(Strip),
                     .nanoseconds = nanoseconds(pass)};
}

static void prepare(const CifPass *pass, void *tables) {
  for (int i = 0; i < pass->n_targets; i++)
    ISA(find_shuffle)(pass, i, (Shuffle *)tables + i);
}

/* Of a plane `length` long with one for every `sub` pixels, the samples that start within these. */
static Range samples_in(Range pixels, int sub, int length) {
  int shift = __builtin_ctz(sub);
  return (Range){(pixels.first + sub - 1) >> shift,
                 cif_min((pixels.end + sub - 1) >> shift, length)};
}

static Range columns_of(const CifPass *pass, int target, Range pixels) {
  CifSurface surface = pass->targets[target];
  int sub = cif_target_mix(pass, target)->sub_x << cif_channel_is_paired(surface.layout, 0);
  return samples_in(pixels, sub, surface.width);
}

/* A channel's values for `samples` of row y. */
static const Value *channel_line(Strip *strip, CifChannelSource channel, Range samples, int y,
                                 Value *spare) {
  const CifMix *mix = &strip->conversion->mixes[channel.mix];
  const MixState *state = &strip->mixes[channel.mix];
  Range made = state->samples;
  if (made.first >= made.end || y < mix->window.y || y >= mix->window.y + mix->window.height) {
    fill_values(spare, (Value)channel.fill, range_length(samples));
    return spare;
  }
  ISA(make_mix)(strip, channel.mix, y);
  const Value *results = state->results[channel.result];
  if (range_length(made) == range_length(samples))
    return results;
  Value *to = spare + (made.first - samples.first);
  fill_values(spare, (Value)channel.fill, made.first - samples.first);
  for (int x = 0; x < range_length(made); x += VALUES)
    store_values(to + x, load_values(results + x));
  Value after = made.end == mix->width ? results[range_length(made) - 1] : (Value)channel.fill;
  fill_values(to + range_length(made), after, samples.end - made.end);
  return spare;
}

static void write_row(Strip *strip, int target, Range columns, int y) {
  CifLayout layout = strip->pass->targets[target].layout;
  const Value *lines[CIF_MAX_CHANNELS] = {0};
  for (int i = 0; i < layout.channels; i++) {
    int each = cif_channel_is_paired(layout, i) ? 2 : 1;
    if (each == 1 || i < 2)
      lines[i] = channel_line(strip, strip->conversion->channels[target][i],
                              (Range){each * columns.first, each * columns.end}, y,
                              strip->filled[i].values);
  }
  uint8_t *row = cif_row(strip->sweep->targets[target], y) + cif_row_bytes(layout, columns.first);
  ISA(write_values)
  (layout, lines, row, range_length(columns), strip->sweep->streams, &strip->stream);
}

static void start_strip(Strip *strip, const Shuffle *shuffles, Range pixels) {
  const CifConversion *conversion = strip->conversion;
  for (int i = 0; i < conversion->n_mixes; i++)
    strip->mixes[i].samples = (Range){0};
  for (int target = 0; target < strip->pass->n_targets; target++)
    for (int i = 0; i < strip->pass->targets[target].layout.channels && !shuffles[target].n_runs;
         i++) {
      int index = conversion->channels[target][i].mix;
      const CifMix *mix = &conversion->mixes[index];
      Range samples = samples_in(pixels, mix->sub_x, mix->window.x + mix->window.width);
      strip->mixes[index].samples = (Range){cif_max(samples.first, mix->window.x), samples.end};
    }
  ISA(start_sources)(strip);
  ISA(start_mixes)(strip);
}

/* The targets take turns, since they share rows of the sources. Shuffles go with the first strip.
 */
static void run_strip(Strip *strip, Range pixels, Range rows) {
  const CifPass *pass = strip->pass;
  const Shuffle *shuffles = strip->sweep->tables;
  start_strip(strip, shuffles, pixels);
  for (int y = rows.first; y < rows.end; y++)
    for (int i = 0; i < pass->n_targets; i++) {
      Range row =
          samples_in((Range){y, y + 1}, cif_target_mix(pass, i)->sub_y, pass->targets[i].height);
      Range columns = columns_of(pass, i, pixels);
      if (row.first >= row.end || columns.first >= columns.end)
        continue;
      if (shuffles[i].n_runs == 0)
        write_row(strip, i, columns, row.first);
      else if (pixels.first == 0)
        ISA(shuffle_row)(strip->sweep, i, &shuffles[i], row.first);
    }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  Strip *strip = work;
  strip->sweep = sweep;
  strip->pass = sweep->pass;
  strip->conversion = sweep->pass->conversion;
  int strips = cif_divide_up(tile.width, STRIP_WIDTH);
  int width = cif_divide_up(tile.width, strips * STRIP_ALIGNMENT) * STRIP_ALIGNMENT;
  for (int x = 0; x < tile.width; x += width)
    run_strip(strip, (Range){x, cif_min(x + width, tile.width)},
              (Range){tile.y, tile.y + tile.height});
  vec_finish_streaming();
}

const CifKernel ISA(convert) = {.tiling = tiling, .prepare = prepare, .run = run};
