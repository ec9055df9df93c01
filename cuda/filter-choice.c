#include "cuda/filter-choice.h"

#include "cuda/matrices.h"

/* A frame's planes, which share their launches. */
typedef struct {
  const CifGpu *gpu;
  CifWork *works;
  int count;
  CifMatrices *matrices[CIF_MAX_PLANES];
  int sample_bytes, digits;
} Filters;

static int shared_bytes(const CifBands *bands) {
  return CIF_BOX_HEADER_BYTES + CIF_BAND_STAGES * CIF_BAND_STEP * bands->pitch;
}

static bool fit_shape(const Filters *filters, CifBandShape shape) {
  if (shape.sample_bytes != filters->sample_bytes || shape.digits < filters->digits)
    return false;
  for (int i = 0; i < filters->count; i++) {
    CifBands *bands = &filters->works[i].bands;
    if (!cif_matrices_fit(filters->matrices[i], shape, bands))
      return false;
    if (cif_band_is_short(shape) && (bands->pitch > CIF_MAX_BOX_PITCH ||
                                     shared_bytes(bands) > filters->gpu->shared_bytes_per_block))
      return false;
  }
  return true;
}

static int count_blocks(const Filters *filters, int run_tiles) {
  int blocks = 0;
  for (const CifWork *work = filters->works; work < filters->works + filters->count; work++)
    blocks += work->bands.across_count / cif_band_strip_tiles(work->bands.shape) *
              cif_divide_up(work->bands.down_count, run_tiles);
  return blocks;
}

/* The runs that end soonest. The multiprocessor with the most blocks sets the time. */
static int run_length(const Filters *filters, int resident) {
  enum { START_TILES = 4 }; /* that a block could make while it starts */
  int best = 1, best_time = G_MAXINT;
  for (int run_tiles = 1; run_tiles <= filters->works->bands.down_count; run_tiles++) {
    int blocks = cif_divide_up(count_blocks(filters, run_tiles), filters->gpu->multiprocessors);
    int time = cif_divide_up(blocks, resident) * (run_tiles + START_TILES);
    if (time < best_time) {
      best = run_tiles;
      best_time = time;
    }
  }
  return best;
}

static void share_out(const Filters *filters) {
  enum { RESERVED_BYTES = 1024 }; /* of shared memory, by CUDA, for each block */
  const CifGpu *gpu = filters->gpu;
  int bytes = 0;
  for (int i = 0; i < filters->count; i++)
    bytes = MAX(bytes, shared_bytes(&filters->works[i].bands));
  int resident = MIN(filters->works->bands.shape.resident_blocks,
                     gpu->shared_bytes_per_multiprocessor / (bytes + RESERVED_BYTES));
  int run_tiles = run_length(filters, resident);

  /* Blocks that start during the previous launch crowd onto whichever multiprocessors are free,
   * unless each takes so much shared memory that no more than their share fit. */
  int share = cif_divide_up(count_blocks(filters, run_tiles), gpu->multiprocessors);
  if (share < resident)
    bytes = MAX(bytes, gpu->shared_bytes_per_multiprocessor / (share + 1));
  for (CifWork *work = filters->works; work < filters->works + filters->count; work++) {
    work->bands.run_tiles = run_tiles;
    work->bands.shared_bytes = bytes;
  }
}

static bool suit_short(const Filters *filters) {
#define SHAPE(...) {__VA_ARGS__},
  static const CifBandShape shapes[] = {CIF_SHORT_SHAPES(SHAPE)};
  enum { MAX_SHRINK = 5 }; /* beyond it, there are too few strips and runs to fill the GPU */
  const CifPass *pass = filters->works->pass;
  if (cif_taps_span(pass->filter.down) - pass->filter.down->count >
      MAX_SHRINK * pass->window.height)
    return false;
  for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++)
    if (fit_shape(filters, shapes[i])) {
      share_out(filters);
      return true;
    }
  return false;
}

/* The general kernel shares out each sum among more threads, which suits the longest and fewest. */
static bool suit_long(const Filters *filters) {
  enum { MAX_STEPS = 128 };
  int bytes = filters->sample_bytes, digits = bytes == 2 ? 3 : MAX(filters->digits, 2);
  bool suits =
      filters->works->pass->target.height > CIF_BAND_TILE / 2 &&
      (fit_shape(filters, (CifBandShape){bytes, digits, CIF_BAND_TWINS, .warps = CIF_LONG_WARPS}) ||
       fit_shape(filters, (CifBandShape){bytes, digits, CIF_BAND_PAIR, .warps = CIF_LONG_WARPS}));
  for (const CifWork *work = filters->works; work < filters->works + filters->count; work++)
    suits = suits && MAX(work->bands.across_steps, work->bands.down_steps) <= MAX_STEPS;
  return suits;
}

static CifLauncher choose(Filters *filters, GByteArray *tables) {
  filters->sample_bytes = filters->works->pass->layout.bytes;
  for (int i = 0; i < filters->count; i++) {
    filters->matrices[i] = cif_matrices_new(&filters->works[i]);
    filters->digits = MAX(filters->digits, cif_matrices_digits(filters->matrices[i]));
  }
  CifLauncher launcher = suit_short(filters)  ? cif_launch_short_filter
                         : suit_long(filters) ? cif_launch_long_filter
                                              : NULL;
  for (int i = 0; i < filters->count; i++) {
    if (launcher)
      cif_matrices_lay_out(filters->matrices[i], &filters->works[i].bands, tables);
    cif_matrices_free(filters->matrices[i]);
  }
  return launcher;
}

CifLauncher cif_choose_banded_filter(CifWork *works, int n_works, const CifGpu *gpu,
                                     GByteArray *tables) {
  bool may_suit = gpu->has_tensor_filter && !gpu->general_only;
  for (int i = 0; i < n_works; i++)
    may_suit = may_suit && !works[i].pass->keeps_outside;
  return may_suit ? choose(&(Filters){.gpu = gpu, .works = works, .count = n_works}, tables) : NULL;
}
