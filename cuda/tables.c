#include "cuda/tables.h"

#include <gst/gstutils.h>

size_t cif_tables_add(GByteArray *tables, const void *data, size_t size) {
  size_t offset = tables->len, padded = GST_ROUND_UP_16(size);
  g_byte_array_set_size(tables, (guint)(offset + padded));
  memset(tables->data + offset, 0, padded);
  if (data)
    memcpy(tables->data + offset, data, size);
  return offset;
}

CifTapOffsets cif_tables_add_taps(GByteArray *tables, const CifTaps *taps) {
  CifTapOffsets offsets;
  offsets.first = cif_tables_add(tables, taps->first, sizeof(int32_t) * taps->length);
  offsets.row = cif_tables_add(tables, taps->row, sizeof(int32_t) * taps->length);
  offsets.weights =
      cif_tables_add(tables, taps->weights, sizeof(int32_t) * taps->n_rows * taps->count);
  return offsets;
}

/* One axis of a pass, in the kernel's terms. */
typedef struct {
  const CifTaps *taps;
  int run_tiles;    /* 0 across */
  int channels;     /* samples from one tap to the next */
  int window_start; /* in pixels */
  bool is_reversed; /* entries land in the window last first */
  int origin;       /* added to a tap's source pixel */
  int n_tiles;
} Axis;

/* The taps of a tile's 16 outputs. Tiles with equal ones share their fragments. */
typedef struct {
  int offset[CIF_BAND_TILE]; /* of the first tap from the tile's start, in samples */
  int row[CIF_BAND_TILE];
} TileTaps;

static Axis across_axis(const CifPass *pass, int strip_tiles) {
  int samples = pass->target.width * pass->layout.channels;
  return (Axis){.taps = pass->filter.across,
                .channels = pass->layout.channels,
                .window_start = pass->window.x,
                .is_reversed = pass->orientation.flip_x,
                .origin = pass->picture.x,
                .n_tiles = cif_divide_up(samples, CIF_BAND_TILE * strip_tiles) * strip_tiles};
}

/* The kernel goes down the source, and so up a flipped target. */
static Axis down_axis(const CifPass *pass, int run_tiles) {
  CifRect window = pass->window;
  return (Axis){.taps = pass->filter.down,
                .run_tiles = run_tiles,
                .channels = 1,
                .window_start = pass->orientation.flip_y
                                    ? pass->target.height - window.y - window.height
                                    : window.y,
                .n_tiles = cif_divide_up(pass->target.height, CIF_BAND_TILE)};
}

/* Pixels outside the window repeat the nearest inside; the kernel puts fill in their place. */
static int entry_of(const Axis *axis, int pixel) {
  int last = axis->taps->length - 1, index = pixel - axis->window_start;
  return cif_clamp(axis->is_reversed ? last - index : index, 0, last);
}

static CifBandTile find_tile(const Axis *axis, int index, TileTaps *taps) {
  enum { SAMPLES_PER_LOAD = 8 };
  int low = G_MAXINT, high = 0;
  int pixel = index * CIF_BAND_TILE / axis->channels,
      channel = index * CIF_BAND_TILE % axis->channels;
  for (int i = 0; i < CIF_BAND_TILE; i++) {
    int entry = entry_of(axis, pixel);
    taps->offset[i] = (axis->origin + axis->taps->first[entry]) * axis->channels + channel;
    taps->row[i] = axis->taps->row[entry];
    low = MIN(low, taps->offset[i]);
    high = MAX(high, taps->offset[i]);
    if (++channel == axis->channels) {
      channel = 0;
      pixel++;
    }
  }
  CifBandTile tile = {.start = GST_ROUND_DOWN_N(low, SAMPLES_PER_LOAD),
                      .end = high + (axis->taps->count - 1) * axis->channels + 1};
  if (axis->run_tiles) {
    int run_start =
        axis->taps->first[entry_of(axis, (index - index % axis->run_tiles) * CIF_BAND_TILE)];
    tile.start = low - (low - run_start) % CIF_BAND_STEP;
  }
  tile.steps = cif_divide_up(tile.end - tile.start, CIF_BAND_STEP);
  for (int i = 0; i < CIF_BAND_TILE; i++)
    taps->offset[i] -= tile.start;
  return tile;
}

static int measure_pitch(const Axis *axis, int strip_tiles, int sample_bytes) {
  int widest = 0, step_bytes = CIF_BAND_STEP * sample_bytes;
  for (int strip = 0; strip < axis->n_tiles; strip += strip_tiles) {
    int low = G_MAXINT, high = 0;
    for (int i = strip; i < strip + strip_tiles; i++) {
      CifBandTile tile = find_tile(axis, i, &(TileTaps){0});
      low = MIN(low, tile.start);
      high = MAX(high, tile.start + tile.steps * CIF_BAND_STEP);
    }
    widest = MAX(widest, high * sample_bytes - GST_ROUND_DOWN_16(low * sample_bytes));
  }
  /* An odd number of steps, so that the rows that a warp reads at once use different banks. */
  return (cif_divide_up(widest, step_bytes) | 1) * step_bytes;
}

void cif_bands_set_run(CifBands *bands, const CifPass *pass, int run_tiles) {
  Axis axis = down_axis(pass, run_tiles);
  bands->down_count = axis.n_tiles;
  bands->run_tiles = run_tiles;
  bands->ring = bands->stages = 0;
  /* Shrinking has too little work in a step to hide the next one's arrival, so it fetches one more
   * ahead unless rows are long. Other filters gain more from the room. */
  int max_stages = pass->picture.height >= 2 * pass->window.height && bands->pitch <= 512 ? 3 : 2;
  for (int i = 0, run_start = 0; i < axis.n_tiles; i++) {
    CifBandTile tile = find_tile(&axis, i, &(TileTaps){0});
    run_start = i % run_tiles == 0 ? tile.start : run_start;
    bands->ring = MAX(bands->ring, tile.steps);
    bands->stages =
        cif_clamp(cif_divide_up(tile.end - run_start, CIF_BAND_STEP), bands->stages, max_stages);
  }
}

static bool are_coarse(const CifTaps *taps) {
  int32_t bits = 0;
  for (size_t i = 0; i < (size_t)taps->n_rows * taps->count; i++)
    bits |= taps->weights[i];
  return bits % 256 == 0;
}

static int digits_of(const CifPass *pass) {
  if (pass->filter.across->bits != CIF_NARROW_TAP_BITS)
    return 3;
  return pass->layout.bytes == 1 && are_coarse(pass->filter.across) && are_coarse(pass->filter.down)
             ? 1
             : 2;
}

CifBands cif_bands_measure(const CifPass *pass, int warps) {
  int strip_tiles = warps * CIF_BAND_WARP_TILES;
  Axis axis = across_axis(pass, strip_tiles);
  CifBands bands = {.digits = digits_of(pass),
                    .warps = warps,
                    .strips = axis.n_tiles / strip_tiles,
                    .pitch = measure_pitch(&axis, strip_tiles, pass->layout.bytes)};
  cif_bands_set_run(&bands, pass, 1);
  return bands;
}

/* Where a fragment keeps the tap of an output for a source sample of the step: each of 32 lanes has
 * 16 bytes of the mma.m16n8k32 instruction's matrix A. Across, the order lets a thread load 8
 * neighbouring samples and end up with 4 neighbouring results; down, it is the order in which
 * the product across leaves the rows in registers. */
static int fragment_byte(bool is_across, int output, int sample) {
  int m = is_across ? output / 4 * 2 + output % 2 + output / 2 % 2 * 8 : output;
  int k = is_across ? sample / 8 * 4 + sample % 4 + sample / 4 % 2 * 16
                    : sample / 16 * 16 + sample % 8 / 2 * 4 + sample / 8 % 2 * 2 + sample % 2;
  int lane = m % 8 * 4 + k % 16 / 4, word = m / 8 + k / 16 * 2;
  return lane * 16 + word * 4 + k % 4;
}

static size_t add_fragments(GByteArray *tables, const Axis *axis, const TileTaps *taps, int steps,
                            int digits) {
  size_t offset = cif_tables_add(tables, NULL, (size_t)steps * digits * CIF_BAND_FRAGMENT_BYTES);
  int count = axis->taps->count;
  for (int output = 0; output < CIF_BAND_TILE; output++)
    for (int k = 0; k < count; k++) {
      int sample = taps->offset[output] + k * axis->channels;
      int weight =
          axis->taps->weights[(size_t)taps->row[output] * count + k] >> (digits == 1 ? 8 : 0);
      uint8_t *byte = tables->data + offset +
                      (size_t)(sample / CIF_BAND_STEP) * digits * CIF_BAND_FRAGMENT_BYTES +
                      fragment_byte(axis->run_tiles == 0, output, sample % CIF_BAND_STEP);
      for (int digit = 0; digit < digits; digit++, weight = (weight + 128) >> 8)
        byte[digit * CIF_BAND_FRAGMENT_BYTES] = (uint8_t)weight;
    }
  return offset;
}

static guint hash_taps(gconstpointer key) {
  const TileTaps *taps = key;
  guint hash = 0;
  for (int i = 0; i < CIF_BAND_TILE; i++)
    hash = hash * 31 + (guint)taps->offset[i] * 17 + (guint)taps->row[i];
  return hash;
}

static gboolean taps_equal(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(TileTaps)) == 0;
}

/* Fragments for the tiles that have equal taps. */
typedef struct {
  TileTaps taps; /* first, so that a pattern is its own key */
  const Axis *axis;
  int steps, n_users, offset;
} Pattern;

/* Appends the axis' tiles, and for each the pattern that it uses; new ones also go in `patterns`.
 */
static void find_patterns(const Axis *axis, GArray *tiles, GPtrArray *used, GPtrArray *patterns) {
  g_autoptr(GHashTable) known = g_hash_table_new(hash_taps, taps_equal);
  for (int i = 0; i < axis->n_tiles; i++) {
    Pattern wanted = {.axis = axis};
    CifBandTile tile = find_tile(axis, i, &wanted.taps);
    wanted.steps = tile.steps;
    Pattern *pattern = g_hash_table_lookup(known, &wanted);
    if (!pattern) {
      pattern = g_memdup2(&wanted, sizeof wanted);
      g_hash_table_add(known, pattern);
      g_ptr_array_add(patterns, pattern);
    }
    pattern->n_users++;
    g_array_append_val(tiles, tile);
    g_ptr_array_add(used, pattern);
  }
}

/* In thousandths of its axis' tiles. */
static int share_of(const Pattern *pattern) {
  return 1000 * pattern->n_users / pattern->axis->n_tiles;
}

static gint most_used_first(gconstpointer a, gconstpointer b) {
  return share_of(*(Pattern *const *)b) - share_of(*(Pattern *const *)a);
}

void cif_tables_add_bands(GByteArray *tables, const CifPass *pass, CifBands *bands,
                          int spare_bytes) {
  enum { MIN_COMMON_SHARE = 30 }; /* below it, most blocks would copy a pattern in vain */
  Axis across = across_axis(pass, bands->warps * CIF_BAND_WARP_TILES),
       down = down_axis(pass, bands->run_tiles);
  g_autoptr(GArray) tiles = g_array_new(FALSE, FALSE, sizeof(CifBandTile));
  g_autoptr(GPtrArray) used = g_ptr_array_new();
  g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
  find_patterns(&across, tiles, used, patterns);
  find_patterns(&down, tiles, used, patterns);
  g_ptr_array_sort(patterns, most_used_first);

  bands->fragments = tables->len;
  for (guint i = 0; i < patterns->len; i++) {
    Pattern *pattern = patterns->pdata[i];
    pattern->offset =
        (int)(add_fragments(tables, pattern->axis, &pattern->taps, pattern->steps, bands->digits) -
              bands->fragments);
    int end = (int)(tables->len - bands->fragments);
    if (share_of(pattern) >= MIN_COMMON_SHARE && end <= spare_bytes)
      bands->common_bytes = end;
  }
  /* The blocks at the edges use the rare ones, and are the last to end unless they have them too.
   */
  if (tables->len - bands->fragments <= (size_t)spare_bytes)
    bands->common_bytes = (int)(tables->len - bands->fragments);
  for (guint i = 0; i < tiles->len; i++)
    g_array_index(tiles, CifBandTile, i).fragments = ((Pattern *)used->pdata[i])->offset;
  bands->across_tiles = cif_tables_add(tables, tiles->data, sizeof(CifBandTile) * tiles->len);
  bands->down_tiles = bands->across_tiles + sizeof(CifBandTile) * across.n_tiles;
}
