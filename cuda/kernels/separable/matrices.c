#include "cuda/kernels/separable/matrices.h"

#include <gst/gstutils.h>

enum { TILE = CIF_MMA_TILE, STEP = CIF_MMA_STEP, SLICE = CIF_MMA_SLICE };

/* A row of a matrix: `count` weights for source samples `spacing` apart. */
typedef struct {
  const int32_t *weights;
  int first;
  uint16_t count, spacing;
} Sum;

/* One sum for each target sample or row. Those outside the window repeat the nearest inside; the
 * kernels put fill in their place. */
typedef struct {
  const CifTaps *taps;
  Sum *sums;
  int length; /* enough for whole strips, or whole tiles down */
} Matrix;

struct CifMatrices {
  bool has_twins;
  int row_samples;
  Matrix across, down;
};

static Sum sum_of(const CifTaps *taps, int entry, int origin, int spacing) {
  entry = cif_clamp(entry, 0, taps->length - 1);
  return (Sum){taps->weights + (size_t)taps->row[entry] * taps->count,
               origin + taps->first[entry] * spacing, (uint16_t)taps->count, (uint16_t)spacing};
}

/* Sets the sums of a channel, and of the one that it is paired with. */
static void set_channel(Matrix *matrix, const CifPass *pass, int channel) {
  bool is_paired = cif_channel_is_paired(pass->target.layout, channel);
  const CifTaps *taps = is_paired ? pass->separable.paired_across : pass->separable.across;
  int spacing = pass->target.layout.channels / (is_paired ? 2 : 1);
  int left = is_paired ? pass->separable.paired_picture_x : pass->picture.x;
  int x = -(is_paired ? pass->separable.paired_window_x : pass->window.x);
  for (int i = channel; channel < spacing && i < matrix->length; i += spacing, x++)
    matrix->sums[i] = sum_of(taps, pass->orientation.flip_x ? taps->length - 1 - x : x,
                             left * spacing + channel, spacing);
}

static Matrix matrix_new(const CifTaps *taps, int length) {
  return (Matrix){taps, g_new(Sum, length), length};
}

CifMatrices *cif_matrices_new(const CifWork *work) {
  const CifPass *pass = work->pass;
  int channels = pass->target.layout.channels, samples = pass->target.width * channels;

  CifMatrices *self = g_new(CifMatrices, 1);
  *self =
      (CifMatrices){channels == 4 && !pass->target.layout.paired, samples,
                    matrix_new(pass->separable.across, samples + CIF_MMA_MAX_STRIP * TILE),
                    matrix_new(pass->separable.down, GST_ROUND_UP_N(pass->target.height, TILE))};
  for (int channel = 0; channel < channels; channel++)
    set_channel(&self->across, pass, channel);

  int top = cif_mma_rows_before(pass, pass->window.y, pass->window.height);
  for (int y = 0; y < self->down.length; y++)
    self->down.sums[y] = sum_of(pass->separable.down, y - top, 0, 1);
  return self;
}

void cif_matrices_free(CifMatrices *self) {
  g_free(self->across.sums);
  g_free(self->down.sums);
  g_free(self);
}

static bool is_coarse(const Matrix *matrix) {
  int32_t bits = 0;
  for (const Sum *sum = matrix->sums; sum < matrix->sums + matrix->length && bits % 256 == 0; sum++)
    for (int k = 0; k < sum->count; k++)
      bits |= sum->weights[k];
  return bits % 256 == 0;
}

int cif_matrices_digits(const CifMatrices *self) {
  if (self->across.taps->bits != CIF_NARROW_TAP_BITS)
    return 3;
  return is_coarse(&self->down) && is_coarse(&self->across) ? 1 : 2;
}

static int end_of(const Sum *sum) {
  return sum->first + (sum->count - 1) * sum->spacing + 1;
}

/* The bytes behind a column of a tile's matrix. */
static int column_bytes(CifMmaVariant variant) {
  return CIF_MMA_SHARERS(variant.grouping) * variant.sample_bytes;
}

/* Sets the sums of a tile across, counted from its start. */
static CifMmaTile across_tile(const CifMatrices *self, CifMmaVariant variant, int index,
                              Sum *sums) {
  enum { COLUMNS_PER_LOAD = 8 };
  const Sum *all = self->across.sums;
  int start = G_MAXINT, end = 0;
  for (int i = 0; i < TILE; i++) {
    if (variant.grouping == CIF_MMA_PAIR) {
      sums[i] = all[index * TILE + i];
    } else if (variant.grouping == CIF_MMA_QUARTET) {
      sums[i] = all[(index - index % 4 + i / 4) * TILE + index % 4 * 4 + i % 4];
    } else {
      sums[i] = all[(index - index % 2) * TILE + 2 * i];
      sums[i].first /= 2;
      sums[i].spacing /= 2;
    }
    start = MIN(start, GST_ROUND_DOWN_N(sums[i].first, COLUMNS_PER_LOAD));
    end = MAX(end, end_of(&sums[i]));
  }
  for (int i = 0; i < TILE; i++)
    sums[i].first -= start;
  return (CifMmaTile){.start = start * column_bytes(variant),
                      .end = end * column_bytes(variant),
                      .steps = cif_divide_up(end - start, STEP)};
}

static CifMmaTile down_tile(const CifMatrices *self, const CifMmaTiling *tiling, int index) {
  int unit = cif_mma_is_short(tiling->variant) ? SLICE : STEP, origin = tiling->first_row;
  const Sum *sums = self->down.sums + (ptrdiff_t)index * TILE;
  CifMmaTile tile = {.start = origin + GST_ROUND_DOWN_N(sums->first - origin, unit),
                     .end = origin + GST_ROUND_UP_N(end_of(sums + TILE - 1) - origin, unit)};
  tile.steps = cif_divide_up(tile.end - tile.start, STEP);
  return tile;
}

/* Where the slices start decides how many a tile reaches into, so this tries each start. */
static bool fit_down(const CifMatrices *self, CifMmaTiling *tiling) {
  int limit = cif_mma_is_short(tiling->variant) ? tiling->variant.down_steps : G_MAXINT;
  tiling->down_count = self->down.length / TILE;
  for (int above = 0; above < SLICE; above++) {
    tiling->first_row = self->down.sums->first - above;
    tiling->down_steps = 0;
    for (int i = 0; i < tiling->down_count && tiling->down_steps <= limit; i++) {
      CifMmaTile tile = down_tile(self, tiling, i);
      tiling->down_steps = MAX(tiling->down_steps, tile.steps);
      tiling->row_steps = cif_divide_up(tile.end - tiling->first_row, STEP);
    }
    if (tiling->down_steps <= limit)
      return true;
  }
  return false;
}

/* The aligned byte from which a strip's rows are fetched. */
static int strip_start(const CifMmaTile *strip, int count) {
  int start = G_MAXINT;
  for (int i = 0; i < count; i++)
    start = MIN(start, GST_ROUND_DOWN_16(strip[i].start));
  return start;
}

static void note_extent(CifMmaTile *strip, int count) {
  int end = 0;
  for (int i = 0; i < count; i++)
    end = MAX(end, strip[i].end);
  strip[0].strip_start = strip_start(strip, count);
  strip[1].strip_end = end;
}

static bool fit_across(const CifMatrices *self, CifMmaTiling *tiling) {
  CifMmaVariant variant = tiling->variant;
  int strip_tiles = cif_mma_strip_tiles(variant), widest = 0;
  tiling->across_count = cif_divide_up(self->row_samples, TILE * strip_tiles) * strip_tiles;
  tiling->across_steps = variant.across_steps;
  for (int first = 0; first < tiling->across_count; first += strip_tiles) {
    CifMmaTile strip[CIF_MMA_MAX_STRIP];
    int last_start = 0;
    for (int i = 0; i < strip_tiles; i++) {
      strip[i] = across_tile(self, variant, first + i, (Sum[TILE]){0});
      if (variant.across_steps && strip[i].steps > variant.across_steps)
        return false;
      tiling->across_steps = MAX(tiling->across_steps, strip[i].steps);
      last_start = MAX(last_start, strip[i].start);
    }
    widest = cif_max(widest, last_start - strip_start(strip, strip_tiles));
  }
  /* An odd number of steps, so that the rows that a warp reads at once use different banks. */
  int step_bytes = STEP * column_bytes(variant);
  tiling->pitch = ((cif_divide_up(widest, step_bytes) + tiling->across_steps) | 1) * step_bytes;
  return true;
}

bool cif_matrices_fit(const CifMatrices *self, CifMmaVariant variant, CifMmaTiling *tiling) {
  *tiling = (CifMmaTiling){.variant = variant};
  return (variant.grouping != CIF_MMA_TWINS || self->has_twins) && fit_down(self, tiling) &&
         fit_across(self, tiling);
}

/* A tile's taps. Tiles with equal ones share their fragments. */
typedef struct {
  Sum sums[TILE]; /* counted from the first sample of the first step */
  int64_t steps;  /* so wide that it leaves no padding to compare */
} Pattern;

typedef struct {
  GByteArray *tables;
  GHashTable *offsets; /* of each pattern's fragments; NULL if the taps never repeat */
  uint16_t of_output[TILE],
      of_sample[STEP]; /* fragment_byte() is that of the output plus that of the sample */
  Pattern latest;
  int latest_offset;
  bool is_across;
  int digits, extra_bits; /* that the taps gain to fill the digits; negative for coarse ones */
} Fragments;

/* Where a fragment keeps the tap of an output for a source sample of the step: each of 32 lanes has
 * 16 bytes of the mma.m16n8k32 instruction's matrix A. Across, the order lets a thread load 8
 * neighbouring samples and end up with 4 neighbouring results; down, it is the order in which
 * the product across leaves the rows in registers. */
static unsigned fragment_byte(bool is_across, unsigned output, unsigned sample) {
  unsigned m = is_across ? output / 4 * 2 + output % 2 + output / 2 % 2 * 8 : output;
  unsigned k = is_across ? sample / 8 * 4 + sample % 4 + sample / 4 % 2 * 16
                         : sample / 16 * 16 + sample % 8 / 2 * 4 + sample / 8 % 2 * 2 + sample % 2;
  unsigned lane = m % 8 * 4 + k % 16 / 4, word = m / 8 + k / 16 * 2;
  return lane * 16 + word * 4 + k % 4;
}

CIF_INLINE size_t add_digits(int digits, int extra_bits, const Fragments *fragments,
                             const Pattern *pattern) {
  int gain = 1 << (8 + extra_bits);
  size_t step_bytes = (size_t)digits * CIF_MMA_FRAGMENT_BYTES;
  size_t offset = cif_tables_add(fragments->tables, NULL, pattern->steps * step_bytes);
  uint8_t *data = fragments->tables->data + offset;
  for (int output = 0; output < TILE; output++) {
    Sum sum = pattern->sums[output];
    uint8_t *row = data + fragments->of_output[output];
    for (int k = 0; k < sum.count; k++) {
      unsigned sample = sum.first + k * sum.spacing;
      int weight = (int)((int64_t)sum.weights[k] * gain >> 8);
      uint8_t *byte = row + sample / STEP * step_bytes + fragments->of_sample[sample % STEP];
      for (int digit = 0; digit < digits; digit++, weight = (weight + 128) >> 8)
        byte[(ptrdiff_t)digit * CIF_MMA_FRAGMENT_BYTES] = (uint8_t)weight;
    }
  }
  return offset;
}

/* The usual taps are compiled for, since an animated view lays them out for every frame. */
static size_t add_fragments(const Fragments *fragments, const Pattern *pattern) {
  return fragments->digits == 2 && fragments->extra_bits == 0
             ? add_digits(2, 0, fragments, pattern)
             : add_digits(fragments->digits, fragments->extra_bits, fragments, pattern);
}

static guint hash_pattern(gconstpointer key) {
  const Pattern *pattern = key;
  guint hash = 0;
  for (const Sum *sum = pattern->sums; sum < pattern->sums + TILE; sum++)
    hash = hash * 31 + (guint)sum->first * 17 + GPOINTER_TO_UINT(sum->weights);
  return hash;
}

static gboolean patterns_equal(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(Pattern)) == 0;
}

static int shared_fragments(const Fragments *fragments, const Pattern *pattern) {
  gpointer offset = NULL;
  if (!g_hash_table_lookup_extended(fragments->offsets, pattern, NULL, &offset)) {
    offset = GSIZE_TO_POINTER(add_fragments(fragments, pattern));
    g_hash_table_insert(fragments->offsets, g_memdup2(pattern, sizeof *pattern), offset);
  }
  return GPOINTER_TO_INT(offset);
}

/* Twins and borders repeat the tile before, even where no taps repeat. */
static int find_fragments(Fragments *fragments, const Pattern *pattern) {
  if (!patterns_equal(pattern, &fragments->latest)) {
    fragments->latest = *pattern;
    fragments->latest_offset = fragments->offsets ? shared_fragments(fragments, pattern)
                                                  : (int)add_fragments(fragments, pattern);
  }
  return fragments->latest_offset;
}

static CifMmaTile add_across(const CifMatrices *self, const CifMmaTiling *tiling,
                             Fragments *fragments, int index) {
  Pattern pattern = {0};
  CifMmaTile tile = across_tile(self, tiling->variant, index, pattern.sums);
  pattern.steps = cif_mma_is_short(tiling->variant) ? tiling->across_steps : tile.steps;
  tile.fragments = find_fragments(fragments, &pattern);
  return tile;
}

/* A short filter weighs the latest steps up to the tile's end, whether it needs all or not. */
static CifMmaTile add_down(const CifMatrices *self, const CifMmaTiling *tiling,
                           Fragments *fragments, int index) {
  CifMmaTile tile = down_tile(self, tiling, index);
  Pattern pattern = {.steps = MAX(tile.steps, tiling->variant.down_steps)};
  for (int i = 0; i < TILE; i++) {
    pattern.sums[i] = self->down.sums[index * TILE + i];
    pattern.sums[i].first -= tile.end - (int)pattern.steps * STEP;
  }
  tile.fragments = find_fragments(fragments, &pattern);
  return tile;
}

static size_t add_tiles(const CifMatrices *self, const CifMmaTiling *tiling, bool is_across,
                        GByteArray *tables) {
  const CifTaps *taps = is_across ? self->across.taps : self->down.taps;
  int count = is_across ? tiling->across_count : tiling->down_count,
      digits = tiling->variant.digits;
  g_autoptr(GHashTable) offsets =
      taps->n_rows < taps->length
          ? g_hash_table_new_full(hash_pattern, patterns_equal, g_free, NULL)
          : NULL;
  Fragments fragments = {.tables = tables,
                         .offsets = offsets,
                         .is_across = is_across,
                         .digits = digits,
                         .extra_bits = cif_mma_tap_bits(digits, taps) - taps->bits};
  for (int output = 0; output < TILE; output++)
    fragments.of_output[output] = (uint16_t)fragment_byte(is_across, output, 0);
  for (int sample = 0; sample < STEP; sample++)
    fragments.of_sample[sample] = (uint16_t)fragment_byte(is_across, 0, sample);
  g_autofree CifMmaTile *tiles = g_new(CifMmaTile, count);
  for (int i = 0; i < count; i++)
    tiles[i] = (is_across ? add_across : add_down)(self, tiling, &fragments, i);
  for (int i = 0, strip = cif_mma_strip_tiles(tiling->variant); is_across && i < count; i += strip)
    note_extent(tiles + i, strip);
  return cif_tables_add(tables, tiles, count * sizeof *tiles);
}

void cif_matrices_lay_out(const CifMatrices *self, CifMmaTiling *tiling, GByteArray *tables) {
  tiling->across_tiles = add_tiles(self, tiling, true, tables);
  tiling->down_tiles = add_tiles(self, tiling, false, tables);
}
