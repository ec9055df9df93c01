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
  bool is_across;
  int channels;     /* samples from one tap to the next */
  int window_start; /* in pixels */
  bool is_reversed; /* entries land in the window last first */
  int origin;       /* added to a tap's source pixel */
  int alignment;    /* of a tile's start: a thread's load across, a slice down */
  int n_tiles;
} Axis;

/* The taps of a tile's 16 outputs. Tiles with equal ones share their fragments. */
typedef struct {
  int offset[CIF_BAND_TILE]; /* of the first tap from the tile's start, in samples */
  int row[CIF_BAND_TILE];
} TileTaps;

static Axis across_axis(const CifPass *pass) {
  int samples = pass->target.width * pass->layout.channels;
  return (Axis){.taps = pass->filter.across,
                .is_across = true,
                .channels = pass->layout.channels,
                .window_start = pass->window.x,
                .is_reversed = pass->orientation.flip_x,
                .origin = pass->picture.x,
                .alignment = 8,
                .n_tiles = cif_divide_up(samples, CIF_BAND_TILE * CIF_BAND_STRIP_TILES) *
                           CIF_BAND_STRIP_TILES};
}

/* The kernel goes down the source, and so up a flipped target. */
static Axis down_axis(const CifPass *pass, int first_row) {
  CifRect window = pass->window;
  return (Axis){.taps = pass->filter.down,
                .channels = 1,
                .window_start = pass->orientation.flip_y
                                    ? pass->target.height - window.y - window.height
                                    : window.y,
                .origin = -first_row,
                .alignment = CIF_BAND_TILE,
                .n_tiles = cif_divide_up(pass->target.height, CIF_BAND_TILE)};
}

/* Returns the tile's first source sample, and sets *span to how many it reads from there. Outputs
 * outside the window repeat the nearest inside; the kernel puts fill in their place. */
static int tile_taps(const Axis *axis, int tile, TileTaps *taps, int *span) {
  int low = G_MAXINT, high = 0, last = axis->taps->length - 1;
  int pixel = tile * CIF_BAND_TILE / axis->channels - axis->window_start;
  int channel = tile * CIF_BAND_TILE % axis->channels;
  for (int i = 0; i < CIF_BAND_TILE; i++) {
    int entry = cif_clamp(axis->is_reversed ? last - pixel : pixel, 0, last);
    taps->offset[i] = (axis->origin + axis->taps->first[entry]) * axis->channels + channel;
    taps->row[i] = axis->taps->row[entry];
    low = MIN(low, taps->offset[i]);
    high = MAX(high, taps->offset[i]);
    if (++channel == axis->channels) {
      channel = 0;
      pixel++;
    }
  }
  low = GST_ROUND_DOWN_N(low, axis->alignment);
  for (int i = 0; i < CIF_BAND_TILE; i++)
    taps->offset[i] -= low;
  *span = high - low + (axis->taps->count - 1) * axis->channels + 1;
  return low;
}

static int widest_span(const Axis *axis) {
  int widest = 0;
  for (int tile = 0, span; tile < axis->n_tiles; tile++) {
    tile_taps(axis, tile, &(TileTaps){0}, &span);
    widest = MAX(widest, span);
  }
  return widest;
}

static void measure_across(const CifPass *pass, CifBands *bands) {
  Axis axis = across_axis(pass);
  int bytes = pass->layout.bytes, widest = 0, spread = 0;
  bands->strips = axis.n_tiles / CIF_BAND_STRIP_TILES;
  for (int strip = 0; strip < bands->strips; strip++) {
    int low = G_MAXINT, high = 0;
    for (int i = 0, span; i < CIF_BAND_STRIP_TILES; i++) {
      int start = tile_taps(&axis, strip * CIF_BAND_STRIP_TILES + i, &(TileTaps){0}, &span);
      low = MIN(low, start);
      high = MAX(high, start);
      widest = MAX(widest, span);
    }
    spread = MAX(spread, high * bytes - GST_ROUND_DOWN_16(low * bytes));
  }
  bands->across_steps = cif_divide_up(widest, CIF_BAND_STEP);
  bands->row_bytes = GST_ROUND_UP_16(spread + widest * bytes);
  /* An odd number of steps, so that the rows that a warp reads at once use different banks. */
  int step_bytes = CIF_BAND_STEP * bytes;
  bands->pitch = ((cif_divide_up(spread, step_bytes) + bands->across_steps) | 1) * step_bytes;
}

static void measure_down(const CifPass *pass, CifBands *bands) {
  Axis axis = down_axis(pass, 0);
  const CifTaps *taps = axis.taps;
  /* Where the middle tile starts on a slice, so do all the inner tiles of a blur or a whole ratio.
   */
  int middle = GST_ROUND_DOWN_16(axis.window_start + taps->length / 2) - axis.window_start;
  bands->first_row = -(-taps->first[MAX(middle, 0)] & (CIF_BAND_TILE - 1));
  axis = down_axis(pass, bands->first_row);
  bands->down_count = axis.n_tiles;
  bands->slices = cif_divide_up(widest_span(&axis), CIF_BAND_TILE);
}

CifBands cif_bands_measure(const CifPass *pass) {
  CifBands bands = {.digits = pass->filter.across->bits == CIF_NARROW_TAP_BITS ? 2 : 3};
  measure_across(pass, &bands);
  measure_down(pass, &bands);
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
      int weight = axis->taps->weights[(size_t)taps->row[output] * count + k];
      uint8_t *byte = tables->data + offset +
                      (size_t)(sample / CIF_BAND_STEP) * digits * CIF_BAND_FRAGMENT_BYTES +
                      fragment_byte(axis->is_across, output, sample % CIF_BAND_STEP);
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

static size_t add_axis(GByteArray *tables, const Axis *axis, int steps, int digits) {
  g_autoptr(GHashTable) offsets = g_hash_table_new(hash_taps, taps_equal);
  g_autofree TileTaps *taps = g_new(TileTaps, axis->n_tiles);
  g_autofree CifBandTile *tiles = g_new(CifBandTile, axis->n_tiles);
  for (int tile = 0, span; tile < axis->n_tiles; tile++) {
    int start = tile_taps(axis, tile, &taps[tile], &span);
    gpointer offset;
    if (!g_hash_table_lookup_extended(offsets, &taps[tile], NULL, &offset)) {
      offset = GSIZE_TO_POINTER(add_fragments(tables, axis, &taps[tile], steps, digits));
      g_hash_table_insert(offsets, &taps[tile], offset);
    }
    tiles[tile] = (CifBandTile){axis->is_across ? start : start / CIF_BAND_TILE,
                                (int)GPOINTER_TO_SIZE(offset)};
  }
  return cif_tables_add(tables, tiles, sizeof *tiles * axis->n_tiles);
}

void cif_tables_add_bands(GByteArray *tables, const CifPass *pass, CifBands *bands) {
  Axis across = across_axis(pass), down = down_axis(pass, bands->first_row);
  bands->across_tiles = add_axis(tables, &across, bands->across_steps, bands->digits);
  bands->down_tiles = add_axis(tables, &down, cif_divide_up(bands->slices, 2), bands->digits);
}
