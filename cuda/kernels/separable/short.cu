/* The separable filter on the tensor cores, in one launch, for taps that reach over few rows.
 *
 * A block walks down its strip. Source rows stream into shared memory a stage at a time, and each
 * warp filters its columns across. The latest results stay in its registers; as soon as they hold
 * all that a tile down needs, the warp filters those and stores 16 finished rows.
 *
 * A block that weighs by alpha surveys each stage's pixels. From the first that is not opaque, it
 * starts again, and filters the samples times alpha as well.
 * One that sharpens then goes over its results, while they and its source are in the cache. */
#include "cuda/kernels/common/capabilities.cuh"
#include "cuda/kernels/separable/sharpen.cuh"
#include "cuda/kernels/separable/stages.cuh"
#include "cuda/kernels/separable/writer.cuh"

namespace {

struct Separable {
  PatchSource source;
  MmaPass mma;
  int first_tile, end_tile, run_tiles; /* down, of this launch */
  Sharpening sharpening;
};

/* Where warps' taps overlap widely, a block multiplies each slice by alpha once for all of them.
 * That takes the second half of the staged rows: a slice for each twin. */
template <int ACROSS_STEPS>
constexpr bool SHARES_PRODUCTS = (ACROSS_STEPS == 0 || ACROSS_STEPS > 2) && (STAGED_ROWS > STEP);

/* A warp's columns. */
template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS,
          bool WEIGHS>
class Columns {
  static constexpr int N_TILES = TILES<GROUPING>, N_SHARERS = SHARERS<GROUPING>;
  template <bool TIMES_ALPHA> using Product = Across<BYTES, DIGITS, N_SHARERS, TIMES_ALPHA>;
  using Samples = typename Product<false>::Samples;

  /* A quartet enlarges, and so filters across too seldom to spend registers on the taps. */
  static constexpr int HELD_STEPS = GROUPING == CIF_MMA_QUARTET ? 0 : ACROSS_STEPS;

  const MmaPass &separable;
  struct {
    int first_byte; /* this thread's, within a slice */
    int fragments;
    Taps<DIGITS> held[HELD_STEPS ? HELD_STEPS : 1];
  } matrices[N_TILES / N_SHARERS];
  Between<BYTES> recent[1 + WEIGHS][N_TILES][DOWN_STEPS] = {}; /* plain first; oldest first */

  /* Makes room for a new slice, the last. */
  static DEVICE void age(Between<BYTES> (&steps)[DOWN_STEPS]) {
#pragma unroll
    for (int slice = 1; slice < 2 * DOWN_STEPS; slice++)
#pragma unroll
      for (int i = 0; i < 4 * (BYTES + 1); i += 2)
        steps[(slice - 1) / 2].digits[i / 4].at[i % 4 + (slice - 1) % 2] =
            steps[slice / 2].digits[i / 4].at[i % 4 + slice % 2];
  }

  template <bool TIMES_ALPHA> DEVICE void across(const uint8_t *slice, int first_tile) {
    auto &matrix = matrices[first_tile / N_SHARERS];
    constexpr bool IS_MULTIPLIED = TIMES_ALPHA && SHARES_PRODUCTS<ACROSS_STEPS>;
    Product<TIMES_ALPHA> product(separable);
    struct Operands {
      Taps<DIGITS> taps;
      Samples slices[1 + IS_MULTIPLIED][PARTS];
    };
    auto load = [&](int step) {
      Operands operands;
      if (HELD_STEPS)
        operands.taps = matrix.held[step];
      else
        operands.taps.load(separable, matrix.fragments, step);
      const uint8_t *samples = slice + matrix.first_byte + step * STEP * product.COLUMN_BYTES;
#pragma unroll
      for (int i = 0; i < (1 + IS_MULTIPLIED) * PARTS; i++)
        operands.slices[i / PARTS][i % PARTS] =
            *reinterpret_cast<const Samples *>(samples + 8 * i * separable.tiling.pitch);
      return operands;
    };
    auto add = [&](const Operands &operands) {
      if constexpr (IS_MULTIPLIED)
        product.add(operands.taps, operands.slices);
      else
        product.add(operands.taps, operands.slices[0]);
    };
    /* The first is always apart, so that its sums start from constants and need no setting. */
#pragma unroll
    for (int step = 0; step < (ACROSS_STEPS ? ACROSS_STEPS : 1); step++)
      add(load(step));
    if (ACROSS_STEPS == 0)
      for_steps(1, separable.tiling.across_steps, load, add);
#pragma unroll
    for (int sharer = 0; sharer < N_SHARERS; sharer++) {
      auto &steps = recent[TIMES_ALPHA][first_tile + sharer];
      age(steps);
      product.finish(sharer, steps[DOWN_STEPS - 1], 1);
    }
  }

  template <bool TIMES_ALPHA>
  DEVICE auto down(const Taps<DIGITS> (&taps)[DOWN_STEPS], int tile) const {
    Down<BYTES, DIGITS, TIMES_ALPHA> product(separable);
#pragma unroll
    for (int step = 0; step < DOWN_STEPS; step++)
      product.add(taps[step], recent[TIMES_ALPHA][tile][step]);
    return product;
  }

public:
  DEVICE Columns(const MmaPass &separable, int first_tile, int stage_left) : separable(separable) {
#pragma unroll
    for (int i = 0; i < N_TILES; i += N_SHARERS) {
      CifMmaTile tile = separable.tile(separable.tiling.across_tiles, first_tile + i);
      auto &matrix = matrices[i / N_SHARERS];
      matrix.first_byte = lane() / 4 * separable.tiling.pitch + tile.start - stage_left +
                          lane() % 4 * sizeof(Samples);
      matrix.fragments = tile.fragments;
#pragma unroll
      for (int step = 0; step < HELD_STEPS; step++)
        matrix.held[step].load(separable, tile.fragments, step);
    }
  }

  template <bool TIMES_ALPHA> DEVICE void filter_across(const uint8_t *slice) {
#pragma unroll
    for (int i = 0; i < N_TILES; i += N_SHARERS)
      across<TIMES_ALPHA>(slice, i);
  }

  /* Writes the run's current tile, and moves it on to the next. */
  template <class Run> DEVICE void filter_down(Run &run, Writer<BYTES, GROUPING> &writer) const {
    /* A quartet's tiles follow each other closely, so its next taps need a head start. */
    constexpr int ADVANCE_AT = GROUPING == CIF_MMA_QUARTET ? 0 : N_TILES - 1;
    run.catch_up();
    Run current = run;
    Finished<BYTES> plain[N_TILES];
    AlphaSums sums[N_TILES];
#pragma unroll
    for (int i = 0; i < N_TILES; i++) {
      auto product = down<false>(current.taps, i);
      if constexpr (WEIGHS)
        sums[i] = down<true>(current.taps, i).result(separable.picture.coding);
      if (i == ADVANCE_AT)
        run.advance();
      plain[i] = product.result(separable.picture.coding);
    }
    if constexpr (WEIGHS)
      writer.write(plain, sums);
    else
      writer.write(plain);
  }
};

/* A run's tiles down. If there are registers to spare, the taps of each are loaded EARLY, while the
 * one before is being finished. */
template <int DIGITS, int STEPS, bool EARLY> class Run {
  const MmaPass &separable;
  int first, last, done = 0, fragments;
  CifMmaTile upcoming; /* each lane has one of the next 32 */

  DEVICE void load_taps() {
#pragma unroll
    for (int step = 0; step < STEPS; step++)
      taps[step].load(separable, fragments, step);
  }

public:
  int end; /* of the rows that the current tile needs */
  Taps<DIGITS> taps[STEPS];

  DEVICE Run(const MmaPass &separable, int first, int last)
      : separable(separable), first(first), last(last) {
    advance();
  }

  DEVICE int current() const {
    return first + done - 1;
  }

  DEVICE void advance() {
    if (done % 32 == 0) {
      int index = first + done + lane();
      upcoming = separable.tile(separable.tiling.down_tiles, min(index, last));
      upcoming.end = index > last ? INT_MAX : upcoming.end;
    }
    end = __shfl_sync(~0u, upcoming.end, done);
    fragments = __shfl_sync(~0u, upcoming.fragments, done++);
    if (EARLY)
      load_taps();
  }

  /* Comes before the taps are used. */
  DEVICE void catch_up() {
    if (!EARLY)
      load_taps();
  }
};

/* Once for each sample, rather than for each of the tiles that read it. */
template <int BYTES> DEVICE void decode_stage(const Separable &separable, uint8_t *stage) {
  if (separable.mma.picture.holds_values<BYTES>())
    return;
  Chunk *chunks = reinterpret_cast<Chunk *>(stage);
#pragma unroll 1
  for (int i = threadIdx.x; i < STAGE_ROWS / CHUNK_BYTES * separable.source.pitch;
       i += blockDim.x) {
    Chunk chunk = chunks[i];
    separable.mma.picture.negation.decode<BYTES>(chunk, separable.mma.picture.coding);
    chunks[i] = chunk;
  }
  Patches::share_changes();
}

/* Whether this thread's share of a stage's pixels is opaque, in rows of `bytes`. The loads for the
 * first BYTES_AT_ONCE need no loop. */
template <CifMmaGrouping GROUPING, int BYTES_AT_ONCE>
DEVICE bool survey_stage(const Separable &separable, const uint8_t *stage, int top, int bytes) {
  constexpr int SHARES = 128 / STAGE_ROWS, SPACING = SHARES * CHUNK_BYTES;
  /* Side by side, they read all banks, or a step's worth of each of several rows. */
  constexpr int LANES = SHARES == 8 ? 8 : STEP * SHARERS<GROUPING> / CHUNK_BYTES;
  int row = threadIdx.x / LANES % STAGE_ROWS;
  int share = (threadIdx.x % LANES + threadIdx.x / (LANES * STAGE_ROWS) * LANES) % SHARES;
  const uint8_t *pixels = stage + row * separable.source.pitch;
  const uint8_t *own = pixels + share * CHUNK_BYTES;
  uint32_t common = ~0u;
  int whole = bytes & -CHUNK_BYTES;
  auto take = [&](int x) {
    if (x + share * CHUNK_BYTES < whole) {
      Chunk chunk = *reinterpret_cast<const Chunk *>(own + x);
      common &= chunk.at[0] & chunk.at[1] & chunk.at[2] & chunk.at[3];
    }
  };
  constexpr int AT_ONCE = (BYTES_AT_ONCE + SPACING - 1) / SPACING * SPACING;
  if (bytes != min(whole, AT_ONCE)) {
#pragma unroll 1
    for (int x = AT_ONCE; x < whole; x += 2 * SPACING) {
      take(x);
      take(x + SPACING);
    }
    if (whole + 4 * share < bytes)
      common &= reinterpret_cast<const uint32_t *>(pixels + whole)[share];
  }
#pragma unroll
  for (int x = 0; x < AT_ONCE; x += SPACING)
    take(x);
  return separable.mma.alpha.is_opaque(common) || !separable.mma.picture.has_row(top + row);
}

/* For SHARES_PRODUCTS. It waits until the block is done with the last slice's. */
template <int DIGITS>
DEVICE void multiply_slice(const Separable &separable, const uint8_t *slice, int bytes,
                           uint8_t *products) {
  constexpr int AT_ONCE = 3, SPACING = ROW_LANES * CHUNK_BYTES;
  int pitch = separable.source.pitch, x = threadIdx.x % ROW_LANES * CHUNK_BYTES;
  int start = threadIdx.x / ROW_LANES * pitch + x;
  auto multiply = [&](int done) {
    return Across<1, DIGITS, 2, true>::times_alpha(
        separable.mma.alpha, *reinterpret_cast<const Chunk *>(slice + start + done));
  };
  auto store = [&](int done, Words<8> twins) {
#pragma unroll
    for (int i = 0; i < 2; i++)
      *reinterpret_cast<Chunk *>(products + i * CIF_MMA_SLICE * pitch + start + done) = {
          {twins.at[4 * i], twins.at[4 * i + 1], twins.at[4 * i + 2], twins.at[4 * i + 3]}};
  };
  Words<8> first[AT_ONCE];
#pragma unroll
  for (int i = 0; i < AT_ONCE; i++)
    first[i] = multiply(i * SPACING);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < AT_ONCE; i++)
    if (x + i * SPACING < bytes)
      store(i * SPACING, first[i]);
#pragma unroll 1
  for (int done = AT_ONCE * SPACING; x + done < bytes; done += SPACING)
    store(done, multiply(done));
}

/* Makes the tiles down from `first` up to `end`, and returns the first that it has not made. Only a
 * survey stops early. */
template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS,
          Round ROUND>
DEVICE int walk_down(const Separable &separable, uint8_t *shared, int first, int end) {
  constexpr bool SURVEYS = ROUND == Round::SURVEY, WEIGHS = ROUND == Round::TIMES_ALPHA;
  constexpr bool SHARES = WEIGHS && SHARES_PRODUCTS<ACROSS_STEPS>;
  constexpr int ROOM = SHARES ? STAGED_ROWS / 2 : STAGED_ROWS;
  /* What a strip mostly needs of a row. */
  constexpr int USUAL_BYTES = DIGITS == 1        ? 128
                              : DOWN_STEPS == 1  ? 192
                              : STAGE_ROWS == 16 ? 448
                                                 : 320;
  const MmaPass &mma = separable.mma;
  const CifMmaTiling &tiling = mma.tiling;
  Stages<ROOM> stages(separable.source, mma.picture, shared, WEIGHS);
  uint8_t *products = shared + CIF_PATCH_HEADER_BYTES + ROOM * tiling.pitch;
  int strip = blockIdx.x * cif_mma_strip_tiles(tiling.variant),
      warp = strip + threadIdx.x / 32 * TILES<GROUPING>;
  int row = mma.tile(tiling.down_tiles, first).start;
  int end_row = mma.tile(tiling.down_tiles, end - 1).end;
  int left = mma.tile(tiling.across_tiles, strip).strip_start;
  int needed = mma.tile(tiling.across_tiles, strip + 1).strip_end - left;
  int bytes =
      min((needed + CHUNK_BYTES - 1) & -CHUNK_BYTES, mma.picture.left + mma.picture.bytes - left);
  Columns<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS, WEIGHS> columns(mma, warp, left);
  /* Loading more steps of taps early would cost a resident block, or spill. */
  constexpr int MOST_EARLY = WEIGHS ? 2 : GROUPING == CIF_MMA_TWINS ? 5 : 4;
  Run<DIGITS, DOWN_STEPS, DOWN_STEPS <= MOST_EARLY> run(mma, first, end - 1);
  Writer<BYTES, GROUPING> writer(mma, warp, first);

  stages.open({left - mma.picture.left, bytes, row, end_row});
  while (row < end_row) {
    uint8_t *slice = stages.await();
    decode_stage<BYTES>(separable, slice);
    bool is_opaque = !SURVEYS || survey_stage<GROUPING, USUAL_BYTES>(separable, slice, row, bytes);
    int stage_end = min(row + STAGE_ROWS, end_row), first_of_stage = run.current();
#pragma unroll 1
    do {
      if constexpr (SHARES)
        multiply_slice<DIGITS>(separable, slice, bytes, products);
      columns.template filter_across<false>(slice);
      if constexpr (WEIGHS && !SHARES)
        columns.template filter_across<true>(slice);
      slice += CIF_MMA_SLICE * tiling.pitch;
      row += CIF_MMA_SLICE;
      if (STAGE_ROWS == CIF_MMA_SLICE || row == stage_end) {
        if (!stages.template release<SURVEYS>(!is_opaque, SHARES))
          return first_of_stage;
      } else if (SHARES) {
        __syncthreads();
      }
      if constexpr (SHARES)
        columns.template filter_across<true>(products);
      while (run.end <= row)
        columns.filter_down(run, writer);
    } while (STAGE_ROWS != CIF_MMA_SLICE && row != stage_end);
  }
  return end;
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
  int first = separable.first_tile + block_row * separable.run_tiles;
  int end = min(first + separable.run_tiles, separable.end_tile);
  constexpr Round ROUND = WEIGHS ? Round::SURVEY : Round::PLAIN;
  int reached = walk_down<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS, ROUND>(
      separable, shared, first, end);
  if constexpr (WEIGHS)
    if (reached < end)
      walk_down<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS, Round::TIMES_ALPHA>(
          separable, shared, reached, end);
  if (!separable.sharpening.chosen)
    return;
  constexpr int STRIP_BYTES = WARPS * TILES<GROUPING> * TILE * BYTES;
  const MmaPass &mma = separable.mma;
  __syncthreads();
  separable.sharpening.run<BYTES, 32 * WARPS, STRIP_BYTES / CHUNK_BYTES>(
      mma.picture, mma.target, blockIdx.x * STRIP_BYTES, max(first * TILE, mma.first_row),
      min(end * TILE, mma.target.rows));
}

#define PLAIN(...) short_kernel<false, __VA_ARGS__>
#define WEIGHING(bytes, digits, grouping, ...)                                                     \
  short_kernel<CIF_MMA_CAN_WEIGH(bytes, digits, grouping), bytes, digits, grouping, __VA_ARGS__>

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
