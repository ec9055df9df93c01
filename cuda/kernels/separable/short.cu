/* The separable filter on the tensor cores, in one launch, for taps that reach over few rows.
 *
 * A block walks down its strip. Source rows stream into shared memory a step at a time, and each
 * warp filters its columns across. The latest results stay in its registers; as soon as they hold
 * all that a tile down needs, the warp filters those and stores 16 finished rows.
 *
 * A block that weighs by alpha, and has met pixels that are not opaque, walks down once more.
 * One that sharpens then goes over its results, while they and its source are in the cache. */
#include "cuda/kernels/common/capabilities.cuh"
#include "cuda/kernels/common/patches.cuh"
#include "cuda/kernels/separable/sharpen.cuh"
#include "cuda/kernels/separable/writer.cuh"

namespace {

struct Separable {
  PatchSource source;
  MmaPass mma;
  int first_tile, end_tile, run_tiles; /* down, of this launch */
  Sharpening sharpening;
};

constexpr int STAGES = CIF_MMA_STAGES;

/* A warp's columns. */
template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS,
          bool TIMES_ALPHA>
class Columns {
  static constexpr int N_TILES = TILES<GROUPING>, N_SHARERS = SHARERS<GROUPING>;
  using Product = Across<BYTES, DIGITS, N_SHARERS, TIMES_ALPHA>;

  /* A quartet enlarges, and so filters across too seldom to spend registers on the taps. */
  static constexpr int HELD_STEPS = GROUPING == CIF_MMA_QUARTET ? 0 : ACROSS_STEPS;

  const MmaPass &separable;
  struct {
    int first_byte; /* this thread's, within a slice */
    int fragments;
    Taps<DIGITS> held[HELD_STEPS ? HELD_STEPS : 1];
  } matrices[N_TILES / N_SHARERS];
  Between<BYTES> recent[N_TILES][DOWN_STEPS] = {}; /* oldest first */

  struct Operands {
    Taps<DIGITS> taps;
    typename Product::Samples rows[PARTS];
  };

  /* Makes room for a new slice, the last. */
  static DEVICE void age(Between<BYTES> (&steps)[DOWN_STEPS]) {
#pragma unroll
    for (int slice = 1; slice < 2 * DOWN_STEPS; slice++)
#pragma unroll
      for (int i = 0; i < 4 * (BYTES + 1); i += 2)
        steps[(slice - 1) / 2].digits[i / 4].at[i % 4 + (slice - 1) % 2] =
            steps[slice / 2].digits[i / 4].at[i % 4 + slice % 2];
  }

public:
  DEVICE Columns(const MmaPass &separable, int first_tile, int stage_left) : separable(separable) {
#pragma unroll
    for (int i = 0; i < N_TILES; i += N_SHARERS) {
      CifMmaTile tile = separable.tile(separable.tiling.across_tiles, first_tile + i);
      auto &matrix = matrices[i / N_SHARERS];
      matrix.first_byte = lane() / 4 * separable.tiling.pitch + tile.start - stage_left +
                          lane() % 4 * sizeof(typename Product::Samples);
      matrix.fragments = tile.fragments;
#pragma unroll
      for (int step = 0; step < HELD_STEPS; step++)
        matrix.held[step].load(separable, tile.fragments, step);
    }
  }

  DEVICE void filter_across(const uint8_t *slice) {
#pragma unroll
    for (int i = 0; i < N_TILES; i += N_SHARERS) {
      auto &matrix = matrices[i / N_SHARERS];
      Product across(separable);
      auto load = [&](int step) {
        Operands operands;
        if (HELD_STEPS)
          operands.taps = matrix.held[step];
        else
          operands.taps.load(separable, matrix.fragments, step);
        const uint8_t *samples = slice + matrix.first_byte + step * STEP * Product::COLUMN_BYTES;
#pragma unroll
        for (int part = 0; part < PARTS; part++)
          operands.rows[part] = *reinterpret_cast<const typename Product::Samples *>(
              samples + 8 * part * separable.tiling.pitch);
        return operands;
      };
      auto add = [&](const Operands &operands) { across.add(operands.taps, operands.rows); };
      /* The first is always apart, so that its sums start from constants and need no setting. */
#pragma unroll
      for (int step = 0; step < (ACROSS_STEPS ? ACROSS_STEPS : 1); step++)
        add(load(step));
      if (ACROSS_STEPS == 0)
        for_steps(1, separable.tiling.across_steps, load, add);
#pragma unroll
      for (int sharer = 0; sharer < N_SHARERS; sharer++) {
        age(recent[i + sharer]);
        across.finish(sharer, recent[i + sharer][DOWN_STEPS - 1], 1);
      }
    }
  }

  /* Finishes the run's current tile, and moves it on to the next. */
  template <class Run>
  DEVICE void filter_down(Run &run, Result<BYTES, TIMES_ALPHA> (&finished)[N_TILES]) const {
    /* A quartet's tiles follow each other closely, so its next taps need a head start. */
    constexpr int ADVANCE_AT = GROUPING == CIF_MMA_QUARTET ? 0 : N_TILES - 1;
    Run current = run;
#pragma unroll
    for (int i = 0; i < N_TILES; i++) {
      Down<BYTES, DIGITS, TIMES_ALPHA> down(separable);
#pragma unroll
      for (int step = 0; step < DOWN_STEPS; step++)
        down.add(current.taps[step], recent[i][step]);
      if (i == ADVANCE_AT)
        run.advance();
      finished[i] = down.result(separable.picture.coding);
    }
  }
};

/* A run's tiles down. The taps of each are loaded while the one before is being finished. */
template <int DIGITS, int STEPS> class Run {
  const MmaPass &separable;
  int first, last, done = 0;
  CifMmaTile upcoming; /* each lane has one of the next 32 */

public:
  int end; /* of the rows that the current tile needs */
  Taps<DIGITS> taps[STEPS];

  DEVICE Run(const MmaPass &separable, int first, int last)
      : separable(separable), first(first), last(last) {
    advance();
  }

  DEVICE void advance() {
    if (done % 32 == 0) {
      int index = first + done + lane();
      upcoming = separable.tile(separable.tiling.down_tiles, min(index, last));
      upcoming.end = index > last ? INT_MAX : upcoming.end;
    }
    end = __shfl_sync(~0u, upcoming.end, done);
    int fragments = __shfl_sync(~0u, upcoming.fragments, done++);
#pragma unroll
    for (int step = 0; step < STEPS; step++)
      taps[step].load(separable, fragments, step);
  }
};

/* Once for each sample, rather than for each of the tiles that read it. */
template <int BYTES> DEVICE void decode_stage(const Separable &separable, uint8_t *stage) {
  if (separable.mma.picture.holds_values<BYTES>())
    return;
  Chunk *chunks = reinterpret_cast<Chunk *>(stage);
#pragma unroll 1
  for (int i = threadIdx.x; i < STEP / CHUNK_BYTES * separable.source.pitch; i += blockDim.x) {
    Chunk chunk = chunks[i];
    separable.mma.picture.negation.decode<BYTES>(chunk, separable.mma.picture.coding);
    chunks[i] = chunk;
  }
  Patches::share_changes();
}

/* The bits that this thread's share of a stage's pixels have in common, in rows of `bytes`. */
DEVICE uint32_t survey_stage(const Separable &separable, const uint8_t *stage, int top, int bytes) {
  constexpr int LANES = 4;
  int row = threadIdx.x / LANES, lane = threadIdx.x % LANES;
  uint32_t common = ~0u;
  if (row >= STEP || !separable.mma.picture.has_row(top + row))
    return common;
  const Chunk *chunks = reinterpret_cast<const Chunk *>(stage + row * separable.source.pitch);
  int whole = unsigned(bytes) / CHUNK_BYTES;
#pragma unroll 1
  for (int i = lane; i < whole; i += LANES) {
    Chunk chunk = chunks[i];
    common &= chunk.at[0] & chunk.at[1] & chunk.at[2] & chunk.at[3];
  }
  return whole * CHUNK_BYTES + 4 * lane < bytes ? common & chunks[whole].at[lane] : common;
}

/* The stage that is next, and how often it has been used. */
struct Turn {
  int stage, round;
};

/* A survey returns the bits that this thread's pixels have in common. */
template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS,
          Round ROUND>
DEVICE uint32_t walk_down(const Separable &separable, const Patches &stages, Turn &turn,
                          int block_row) {
  constexpr bool TIMES_ALPHA = ROUND == Round::TIMES_ALPHA;
  const MmaPass &mma = separable.mma;
  const CifMmaTiling &tiling = mma.tiling;
  int strip = blockIdx.x * cif_mma_strip_tiles(tiling.variant),
      warp = strip + threadIdx.x / 32 * TILES<GROUPING>;
  int first = separable.first_tile + block_row * separable.run_tiles;
  int last = min(first + separable.run_tiles, separable.end_tile) - 1;
  int row = mma.tile(tiling.down_tiles, first).start;
  int end_row = mma.tile(tiling.down_tiles, last).end;
  int left = mma.tile(tiling.across_tiles, strip).strip_start;
  Columns<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS, TIMES_ALPHA> columns(mma, warp, left);
  Run<DIGITS, DOWN_STEPS> run(mma, first, last);
  Writer<BYTES, GROUPING> writer(mma, warp, first);

  int patch_left = left - mma.picture.left, ahead = STAGES * STEP, surveyed = 0;
  if (ROUND == Round::SURVEY)
    surveyed = min((mma.tile(tiling.across_tiles, strip + 1).strip_end - left + 3) & ~3,
                   mma.picture.bytes - patch_left);
  if (!TIMES_ALPHA) {
    for (int top = row; top < min(end_row, row + ahead); top += STEP)
      stages.foresee(patch_left, top);
    await_previous_kernel();
  }
#pragma unroll 1
  for (int i = 0, top = row; i < STAGES; i++, top += STEP)
    stages.start(unsigned(turn.stage + i) % STAGES, patch_left, top, top < end_row);

  uint32_t common = ~0u;
  while (row < end_row) {
    stages.await(turn.stage, turn.round);
    decode_stage<BYTES>(separable, stages.at(turn.stage));
    const uint8_t *slice = stages.at(turn.stage);
    if (ROUND == Round::SURVEY)
      common &= survey_stage(separable, slice, row, surveyed);
    int stage_end = min(row + STEP, end_row), next_top = row + ahead;
#pragma unroll 1
    do {
      columns.filter_across(slice);
      slice += CIF_MMA_SLICE * tiling.pitch;
      row += CIF_MMA_SLICE;
      if (row == stage_end) {
        if (next_top < end_row)
          __syncthreads();
#if __CUDA_ARCH__ < 900 /* where fewer blocks fit, to hide the wait for memory */
        if (next_top + STEP < end_row)
          stages.foresee(patch_left, next_top + STEP);
#endif
        stages.start(turn.stage, patch_left, next_top, next_top < end_row);
      }
      while (run.end <= row)
        writer.template write<TIMES_ALPHA>([&](auto &tiles) { columns.filter_down(run, tiles); });
    } while (row != stage_end);
    if (++turn.stage == STAGES)
      turn = {0, turn.round + 1};
  }
  return common;
}

template <bool WEIGHS, int BYTES, int DIGITS, CifMmaGrouping GROUPING, int ACROSS_STEPS,
          int DOWN_STEPS, int WARPS, int RESIDENT>
__global__
__launch_bounds__(32 * WARPS,
                  RESIDENT) void short_kernel(const __grid_constant__ Planes<Separable> planes) {
  static_assert(WARPS * TILES<GROUPING> <= CIF_MMA_MAX_STRIP);
  extern __shared__ __align__(CIF_PATCH_HEADER_BYTES) uint8_t shared[];
  int block_row = blockIdx.y;
  const Separable &separable = WEIGHS ? planes.at[0] : planes.find(block_row);
  if (blockIdx.x * WARPS * TILES<GROUPING> >= separable.mma.tiling.across_count)
    return;
  Patches stages(separable.source, separable.mma.picture, shared, STAGES);
  Turn turn = {};
  uint32_t common = walk_down < BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS,
           WEIGHS ? Round::SURVEY : Round::PLAIN > (separable, stages, turn, block_row);
  if constexpr (WEIGHS)
    if (__syncthreads_or(!separable.mma.alpha.is_opaque(common)))
      walk_down<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS, Round::TIMES_ALPHA>(
          separable, stages, turn, block_row);
  if (!separable.sharpening.chosen)
    return;
  constexpr int STRIP_BYTES = WARPS * TILES<GROUPING> * TILE * BYTES;
  const MmaPass &mma = separable.mma;
  int first = separable.first_tile + block_row * separable.run_tiles;
  int end = min(first + separable.run_tiles, separable.end_tile);
  __syncthreads();
  separable.sharpening.run<BYTES, 32 * WARPS, STRIP_BYTES / CHUNK_BYTES>(
      mma.picture, mma.target, blockIdx.x * STRIP_BYTES, max(first * TILE, mma.first_row),
      min(end * TILE, mma.target.rows));
}

#define PLAIN(...) short_kernel<false, __VA_ARGS__>
#define WEIGHING(bytes, digits, grouping, across, down, ...)                                       \
  short_kernel<CIF_MMA_CAN_WEIGH(bytes, digits, grouping, down), bytes, digits, grouping, across,  \
               down, __VA_ARGS__>

#define INSTANCE(...) {{__VA_ARGS__}, PLAIN(__VA_ARGS__), WEIGHING(__VA_ARGS__)},
const struct {
  CifMmaVariant variant;
  void (*plain)(Planes<Separable>), (*weighing)(Planes<Separable>);
} INSTANCES[] = {CIF_SHORT_VARIANTS(INSTANCE)};

#define LARGE(...) {PLAIN(__VA_ARGS__)}, {WEIGHING(__VA_ARGS__)},
const LargeKernel LARGE_KERNELS[] = {CIF_SHORT_VARIANTS(LARGE)};

} // namespace

cudaError_t cif_launch_short_separable(const CifLaunch *launch) {
  Planes<Separable> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    const CifMmaTiling &tiling = work->tiling;
    int rows = work->bottom - work->top, top = cif_mma_rows_before(work->pass, work->top, rows);
    int first = top / CIF_MMA_TILE, end = cif_divide_up(top + rows, CIF_MMA_TILE);
    /* A part of the rows takes runs as much shorter, to keep as many blocks busy. */
    Separable separable = {{},
                           MmaPass(*work, *launch),
                           first,
                           end,
                           cif_divide_up(tiling.run_tiles * (end - first), tiling.down_count),
                           work->pass->n_sources == 1 ? Sharpening(*work->pass) : Sharpening()};
    if (cudaError_t status = separable.source.describe(launch->gpu, separable.mma.picture,
                                                       tiling.pitch, CIF_MMA_STEP))
      return status;
    planes.add(separable, tiling.across_count / cif_mma_strip_tiles(tiling.variant),
               cif_divide_up(end - first, separable.run_tiles));
  }
  auto *instance = INSTANCES;
  while (memcmp(&instance->variant, &launch->works[0].tiling.variant, sizeof instance->variant) !=
         0)
    instance++;
  return start(launch,
               cif_weighs_packed(launch->works->pass) ? instance->weighing : instance->plain,
               32 * instance->variant.warps, planes, launch->works[0].tiling.shared_bytes);
}
