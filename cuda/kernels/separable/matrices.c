#include "cuda/kernels/separable/matrices.h"

#include <gst/gstutils.h>

enum { TILE = CIF_MMA_TILE, STEP = CIF_MMA_STEP, SLICE = CIF_MMA_SLICE };

/* Weights for source samples `spacing` apart. */
typedef struct {
  const CifTaps *taps;
  int spacing;
} Comb;

/* An output for each target sample or row: its first source sample, and its row of a comb's taps.
 * Those outside the window repeat the nearest inside; the kernels put fill in their place. */
typedef struct {
  Comb combs[2]; /* of even and of odd outputs; only paired channels make them differ */
  int32_t *first, *row;
  int length; /* enough for whole strips, or whole tiles down */
} Matrix;

struct CifMatrices {
  bool has_twins;
  int row_samples;
  Matrix across, down;
};

static Matrix matrix_new(const CifTaps *taps, int length) {
  return (Matrix){{{taps, 1}, {taps, 1}}, g_new(int32_t, length), g_new(int32_t, length), length};
}

static void matrix_clear(Matrix *matrix) {
  g_free(matrix->first);
  g_free(matrix->row);
}

/* Sets `count` outputs, from the taps' `entry` on. The loop over those inside is the quick one. */
CIF_INLINE void set_outputs(const CifTaps *taps, int spacing, int direction, int entry, int origin,
                            int count, int32_t *restrict first, int32_t *restrict row) {
  int last = taps->length - 1;
  for (ptrdiff_t i = 0; i < count;) {
    ptrdiff_t from = cif_clamp(entry + direction * (int)i, 0, last), run = 1;
    if (from == entry + direction * i)
      run = MIN(count - i, 1 + (direction > 0 ? last - from : from));
    for (ptrdiff_t end = i + run; i < end; i++, from += direction) {
      first[i * spacing] = origin + taps->first[from] * spacing;
      row[i * spacing] = taps->row[from];
    }
  }
}

/* Sets the outputs of a channel, and of the one that it is paired with. */
static void set_channel(Matrix *matrix, const CifPass *pass, int channel) {
  bool is_paired = cif_channel_is_paired(pass->target.layout, channel);
  const CifTaps *taps = is_paired ? pass->separable.paired_across : pass->separable.across;
  int spacing = pass->target.layout.channels / (is_paired ? 2 : 1);
  if (channel >= spacing)
    return;
  for (int i = channel; i < 2; i += spacing)
    matrix->combs[i] = (Comb){taps, spacing};
  int left = is_paired ? pass->separable.paired_picture_x : pass->picture.x;
  int x = is_paired ? pass->separable.paired_window_x : pass->window.x;
  int origin = left * spacing + channel, count = cif_divide_up(matrix->length - channel, spacing);
  int32_t *first = matrix->first + channel, *row = matrix->row + channel;
  if (pass->orientation.flip_x)
    set_outputs(taps, spacing, -1, taps->length - 1 + x, origin, count, first, row);
  else if (spacing == 1)
    set_outputs(taps, 1, 1, -x, origin, count, first, row);
  else
    set_outputs(taps, spacing, 1, -x, origin, count, first, row);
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
  set_outputs(pass->separable.down, 1, 1, -top, 0, self->down.length, self->down.first,
              self->down.row);
  return self;
}

void cif_matrices_free(CifMatrices *self) {
  matrix_clear(&self->across);
  matrix_clear(&self->down);
  g_free(self);
}

static bool is_coarse(const Matrix *matrix) {
  int32_t bits = 0;
  for (int i = 0; i < matrix->length && bits % 256 == 0; i++) {
    const CifTaps *taps = matrix->combs[i % 2].taps;
    for (int k = 0; k < taps->count; k++)
      bits |= taps->weights[(size_t)matrix->row[i] * taps->count + k];
  }
  return bits % 256 == 0;
}

int cif_matrices_digits(const CifMatrices *self) {
  if (self->down.combs->taps->bits != CIF_NARROW_TAP_BITS)
    return 3;
  return is_coarse(&self->down) && is_coarse(&self->across) ? 1 : 2;
}

/* As a tile across has it, whose columns twins share. */
static Comb tile_comb(const CifMatrices *self, CifMmaVariant variant, int output) {
  Comb comb = self->across.combs[output % 2];
  comb.spacing = variant.grouping == CIF_MMA_TWINS ? comb.spacing / 2 : comb.spacing;
  return comb;
}

/* The source samples from an output's first to its last. */
static int span_of(Comb comb) {
  return (comb.taps->count - 1) * comb.spacing + 1;
}

/* The bytes behind a column of a tile's matrix. */
static int column_bytes(CifMmaVariant variant) {
  return CIF_MMA_SHARERS(variant.grouping) * variant.sample_bytes;
}

/* A tile's share of what there is for each output across. */
CIF_INLINE void deal(CifMmaGrouping grouping, const int32_t *all, ptrdiff_t index,
                     int32_t share[TILE]) {
  if (grouping == CIF_MMA_PAIR)
    memcpy(share, all + index * TILE, TILE * sizeof *all);
  else if (grouping == CIF_MMA_QUARTET)
    for (int i = 0; i < TILE; i++)
      share[i] = all[(index - index % 4 + i / 4) * TILE + index % 4 * 4 + i % 4];
  else
    for (ptrdiff_t i = 0; i < TILE; i++)
      share[i] = all[(index - index % 2) * TILE + 2 * i];
}

/* Sets its outputs' first columns. Within a channel those rise or fall throughout, so the ends of
 * the tile have the least and the greatest. */
CIF_INLINE CifMmaTile across_tile(const CifMatrices *self, CifMmaVariant variant, int index,
                                  int32_t first[TILE]) {
  enum { COLUMNS_PER_LOAD = 8 };
  deal(variant.grouping, self->across.first, index, first);
  for (int i = 0; i < TILE && variant.grouping == CIF_MMA_TWINS; i++)
    first[i] /= 2;
  int spans[] = {span_of(tile_comb(self, variant, 0)), span_of(tile_comb(self, variant, 1))};
  int start = G_MAXINT, end = 0;
  for (int i = 0; i < CIF_MAX_CHANNELS; i++) {
    int early = first[i], late = first[TILE - CIF_MAX_CHANNELS + i];
    start = MIN(start, MIN(early, late));
    end = MAX(end, MAX(early, late) + spans[i % 2]);
  }
  start = GST_ROUND_DOWN_N(start, COLUMNS_PER_LOAD);
  for (int i = 0; i < TILE; i++)
    first[i] -= start;
  return (CifMmaTile){.start = start * column_bytes(variant),
                      .end = end * column_bytes(variant),
                      .steps = cif_divide_up(end - start, STEP)};
}

static CifMmaTile down_tile(const CifMatrices *self, const CifMmaTiling *tiling, int index) {
  int unit = cif_mma_is_short(tiling->variant) ? SLICE : STEP, origin = tiling->first_row;
  const int32_t *first = self->down.first + (ptrdiff_t)index * TILE;
  int end = first[TILE - 1] + span_of(self->down.combs[0]);
  CifMmaTile tile = {.start = origin + GST_ROUND_DOWN_N(first[0] - origin, unit),
                     .end = origin + GST_ROUND_UP_N(end - origin, unit)};
  tile.steps = cif_divide_up(tile.end - tile.start, STEP);
  return tile;
}

/* Where the slices start decides how many a tile reaches into, so this tries each start. */
static bool fit_down(const CifMatrices *self, CifMmaTiling *tiling) {
  int limit = cif_mma_is_short(tiling->variant) ? tiling->variant.down_steps : G_MAXINT;
  tiling->down_count = self->down.length / TILE;
  for (int above = 0; above < SLICE; above++) {
    tiling->first_row = self->down.first[0] - above;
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
      strip[i] = across_tile(self, variant, first + i, (int32_t[TILE]){0});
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

/* Those of one matrix. */
typedef struct {
  CifRecipes *recipes;
  GHashTable *offsets;  /* of each pattern's fragments; NULL if the taps never repeat */
  CifPattern *patterns; /* room for each tile's, as keys */
  int n_patterns, latest_offset;
  CifPattern latest;
  int digits;
  uint32_t taps; /* as in CifRecipe */
} Fragments;

static guint hash_pattern(gconstpointer key) {
  const CifPattern *pattern = key;
  guint hash = 0;
  for (int i = 0; i < TILE; i += 5)
    hash = hash * 31 + (guint)pattern->first[i] * 17 + (guint)pattern->row[i];
  return hash;
}

static gboolean patterns_equal(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(CifPattern)) == 0;
}

static int add_fragments(const Fragments *fragments, const CifPattern *pattern) {
  CifRecipes *recipes = fragments->recipes;
  CifRecipe recipe = {*pattern, fragments->taps, (uint32_t)recipes->fragment_bytes};
  g_array_append_val(recipes->list, recipe);
  recipes->fragment_bytes += (size_t)pattern->steps * fragments->digits * CIF_MMA_FRAGMENT_BYTES;
  return (int)recipe.fragments;
}

static int shared_fragments(Fragments *fragments, const CifPattern *pattern) {
  gpointer offset = NULL;
  if (!g_hash_table_lookup_extended(fragments->offsets, pattern, NULL, &offset)) {
    CifPattern *key = &fragments->patterns[fragments->n_patterns++];
    *key = *pattern;
    offset = GINT_TO_POINTER(add_fragments(fragments, pattern));
    g_hash_table_insert(fragments->offsets, key, offset);
  }
  return GPOINTER_TO_INT(offset);
}

/* Twins and borders repeat the tile before, even where no taps repeat. */
static int find_fragments(Fragments *fragments, const CifPattern *pattern) {
  if (pattern->row[0] != fragments->latest.row[0] || !patterns_equal(pattern, &fragments->latest)) {
    fragments->latest = *pattern;
    fragments->latest_offset = fragments->offsets ? shared_fragments(fragments, pattern)
                                                  : add_fragments(fragments, pattern);
  }
  return fragments->latest_offset;
}

static CifMmaTile add_across(const CifMatrices *self, const CifMmaTiling *tiling,
                             Fragments *fragments, int index) {
  int32_t first[TILE], row[TILE];
  CifMmaTile tile = across_tile(self, tiling->variant, index, first);
  deal(tiling->variant.grouping, self->across.row, index, row);
  CifPattern pattern;
  pattern.steps = cif_mma_is_short(tiling->variant) ? tiling->across_steps : tile.steps;
  for (int i = 0; i < TILE; i++) {
    pattern.first[i] = (int16_t)first[i];
    pattern.row[i] = (uint16_t)row[i];
  }
  tile.fragments = find_fragments(fragments, &pattern);
  return tile;
}

/* A short filter weighs the latest steps up to the tile's end, whether it needs all or not. */
static CifMmaTile add_down(const CifMatrices *self, const CifMmaTiling *tiling,
                           Fragments *fragments, int index) {
  CifMmaTile tile = down_tile(self, tiling, index);
  CifPattern pattern;
  pattern.steps = MAX(tile.steps, tiling->variant.down_steps);
  for (int i = 0; i < TILE; i++) {
    pattern.first[i] =
        (int16_t)(self->down.first[index * TILE + i] - (tile.end - pattern.steps * STEP));
    pattern.row[i] = (uint16_t)self->down.row[index * TILE + i];
  }
  tile.fragments = find_fragments(fragments, &pattern);
  return tile;
}

static uint32_t add_taps(const CifMatrices *self, CifMmaVariant variant, bool is_across,
                         GByteArray *tables) {
  CifMatrixTaps taps = {.digits = variant.digits, .is_across = is_across};
  for (int i = 0; i < 2; i++) {
    Comb comb = is_across ? tile_comb(self, variant, i) : self->down.combs[i];
    bool is_added = i > 0 && (!is_across || comb.taps == self->across.combs[0].taps);
    taps.combs[i] = (CifComb){is_added ? taps.combs[0].weights
                                       : (uint32_t)cif_tables_add_weights(tables, comb.taps),
                              comb.taps->count, comb.spacing,
                              cif_mma_tap_bits(variant.digits, comb.taps) - comb.taps->bits};
  }
  return (uint32_t)cif_tables_add(tables, &taps, sizeof taps);
}

static bool has_shared_rows(Comb comb) {
  return comb.taps->n_rows < comb.taps->length;
}

static size_t add_tiles(const CifMatrices *self, const CifMmaTiling *tiling, bool is_across,
                        GByteArray *tables, CifRecipes *recipes) {
  const Comb *combs = is_across ? self->across.combs : self->down.combs;
  int count = is_across ? tiling->across_count : tiling->down_count;
  bool repeats = has_shared_rows(combs[0]) || has_shared_rows(combs[1]);
  g_autoptr(GHashTable) offsets = repeats ? g_hash_table_new(hash_pattern, patterns_equal) : NULL;
  g_autofree CifPattern *patterns = g_new(CifPattern, repeats ? count : 0);
  Fragments fragments = {.recipes = recipes,
                         .offsets = offsets,
                         .patterns = patterns,
                         .digits = tiling->variant.digits,
                         .taps = add_taps(self, tiling->variant, is_across, tables)};
  g_autofree CifMmaTile *tiles = g_new(CifMmaTile, count);
  for (int i = 0; i < count; i++)
    tiles[i] = (is_across ? add_across : add_down)(self, tiling, &fragments, i);
  for (int i = 0, strip = cif_mma_strip_tiles(tiling->variant); is_across && i < count; i += strip)
    note_extent(tiles + i, strip);
  return cif_tables_add(tables, tiles, count * sizeof *tiles);
}

void cif_matrices_lay_out(const CifMatrices *self, CifMmaTiling *tiling, GByteArray *tables,
                          CifRecipes *recipes) {
  tiling->across_tiles = add_tiles(self, tiling, true, tables, recipes);
  tiling->down_tiles = add_tiles(self, tiling, false, tables, recipes);
}
