#include "cuda/kernels/separable/choice.h"

#include "cuda/kernels/separable/matrices.h"

/* A frame's planes, which share their launches. */
typedef struct {
  const CifGpu *gpu;
  CifWork *works;
  int count;
  CifMatrices *matrices[CIF_MAX_PLANES];
  int sample_bytes, digits;
} Separables;

static int shared_bytes(const CifGpu *gpu, const CifMmaTiling *tiling) {
  return CIF_PATCH_HEADER_BYTES + CIF_MMA_STAGED_ROWS(gpu->is_turing) * tiling->pitch;
}

static bool fit_variant(const Separables *separables, CifMmaVariant variant) {
  if (variant.sample_bytes != separables->sample_bytes || variant.digits < separables->digits ||
      (cif_weighs_packed(separables->works->pass) &&
       !CIF_MMA_CAN_WEIGH(variant.sample_bytes, variant.digits, variant.grouping)))
    return false;
  for (int i = 0; i < separables->count; i++) {
    CifMmaTiling *tiling = &separables->works[i].tiling;
    if (!cif_matrices_fit(separables->matrices[i], variant, tiling))
      return false;
    if (cif_mma_is_short(variant) &&
        (tiling->pitch > CIF_MAX_PATCH_PITCH ||
         shared_bytes(separables->gpu, tiling) > separables->gpu->shared_bytes_per_block))
      return false;
  }
  return true;
}

static int count_blocks(const Separables *separables, int run_tiles) {
  int blocks = 0;
  for (const CifWork *work = separables->works; work < separables->works + separables->count;
       work++)
    blocks += work->tiling.across_count / cif_mma_strip_tiles(work->tiling.variant) *
              cif_divide_up(work->tiling.down_count, run_tiles);
  return blocks;
}

/* The runs that end soonest. The multiprocessor with the most blocks sets the time. */
static int run_length(const Separables *separables, int resident) {
  enum { START_TILES = 4 };          /* that a block could make while it starts */
  enum { MOST_SHARPENED_TILES = 8 }; /* a block reads them again, while the L2 cache has them */
  int best = 1, best_time = G_MAXINT, longest = 0;
  for (int i = 0; i < separables->count; i++)
    longest = MAX(longest, separables->works[i].tiling.down_count);
  if (cif_sharpens(separables->works->pass))
    longest = MIN(longest, MOST_SHARPENED_TILES);
  for (int run_tiles = 1; run_tiles <= longest; run_tiles++) {
    int blocks =
        cif_divide_up(count_blocks(separables, run_tiles), separables->gpu->multiprocessors);
    int time = cif_divide_up(blocks, resident) * (run_tiles + START_TILES);
    if (time < best_time) {
      best = run_tiles;
      best_time = time;
    }
  }
  return best;
}

static void share_out(const Separables *separables) {
  enum { RESERVED_BYTES = 1024 }; /* of shared memory, by CUDA, for each block after Turing */
  const CifGpu *gpu = separables->gpu;
  int bytes = 0;
  for (int i = 0; i < separables->count; i++)
    bytes = MAX(bytes, shared_bytes(gpu, &separables->works[i].tiling));
  int resident = cif_clamp(gpu->shared_bytes_per_multiprocessor / (bytes + RESERVED_BYTES), 1,
                           separables->works->tiling.variant.resident_blocks);
  int run_tiles = run_length(separables, resident);

  /* Blocks that start during the previous launch crowd onto whichever multiprocessors are free,
   * unless each takes so much shared memory that no more than their share fit. */
  int share = cif_divide_up(count_blocks(separables, run_tiles), gpu->multiprocessors);
  if (share < resident && gpu->is_hopper)
    bytes = MAX(bytes, gpu->shared_bytes_per_multiprocessor / (share + 1));
  for (CifWork *work = separables->works; work < separables->works + separables->count; work++) {
    work->tiling.run_tiles = run_tiles;
    work->tiling.shared_bytes = bytes;
  }
}

static bool suit_short(const Separables *separables) {
#define VARIANT(...) {__VA_ARGS__},
  static const CifMmaVariant variants[] = {CIF_SHORT_VARIANTS(VARIANT)};
  enum { MAX_SHRINK = 5 }; /* beyond it, there are too few strips and runs to fill the GPU */
  for (const CifWork *work = separables->works; work < separables->works + separables->count;
       work++) {
    const CifTaps *down = work->pass->separable.down;
    if (cif_taps_span(down) - down->count > MAX_SHRINK * down->length)
      return false;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(variants); i++)
    if (fit_variant(separables, variants[i])) {
      share_out(separables);
      return true;
    }
  return false;
}

/* The general kernel shares out each sum among more threads, which suits the longest and fewest. */
static bool suit_long(const Separables *separables) {
  enum { MAX_STEPS = 128 };
  int bytes = separables->sample_bytes, digits = bytes == 2 ? 3 : MAX(separables->digits, 2);
  int tallest = 0;
  for (int i = 0; i < separables->count; i++)
    tallest = MAX(tallest, separables->works[i].pass->target.height);
  bool suits = tallest > CIF_MMA_TILE / 2 &&
               (fit_variant(separables, (CifMmaVariant){bytes, digits, CIF_MMA_TWINS,
                                                        .warps = CIF_LONG_WARPS}) ||
                fit_variant(separables,
                            (CifMmaVariant){bytes, digits, CIF_MMA_PAIR, .warps = CIF_LONG_WARPS}));
  for (const CifWork *work = separables->works; work < separables->works + separables->count;
       work++)
    suits = suits && MAX(work->tiling.across_steps, work->tiling.down_steps) <= MAX_STEPS;
  return suits;
}

static CifLauncher choose(Separables *separables, GByteArray *tables, CifRecipes *recipes) {
  separables->sample_bytes = separables->works->pass->target.layout.bytes;
  for (int i = 0; i < separables->count; i++) {
    separables->matrices[i] = cif_matrices_new(&separables->works[i]);
    separables->digits = MAX(separables->digits, cif_matrices_digits(separables->matrices[i]));
  }
  CifLauncher launcher = suit_short(separables)  ? cif_launch_short_separable
                         : suit_long(separables) ? cif_launch_long_separable
                                                 : NULL;
  for (int i = 0; i < separables->count; i++) {
    if (launcher)
      cif_matrices_lay_out(separables->matrices[i], &separables->works[i].tiling, tables, recipes);
    cif_matrices_free(separables->matrices[i]);
  }
  return launcher;
}

CifLauncher cif_choose_mma_kernel(CifWork *works, int n_works, const CifGpu *gpu,
                                  GByteArray *tables, CifRecipes *recipes) {
  return gpu->general_only
             ? NULL
             : choose(&(Separables){.gpu = gpu, .works = works, .count = n_works}, tables, recipes);
}
