/* The separable filter on the tensor cores, for taps that reach too far for short.cu: one
 * kernel across, into device memory, and one down. To weigh by alpha, a third does both again, or
 * ends at once if the first found only opaque pixels. */
#include "cuda/kernels/common/tasks.cuh"
#include "cuda/kernels/separable/writer.cuh"

namespace {

constexpr int WARPS = CIF_LONG_WARPS, THREADS = 32 * WARPS;

/* A pass that would need more goes in several strips of tiles. */
constexpr size_t MAX_BETWEEN_BYTES = 40 << 20;

struct Separable {
  MmaPass mma;
  Chunk *between;
  CifMark translucent;
  int first_tile, tiles; /* across, of the strip */
  int team;              /* warps that share the steps of a tile: 1, or all of a block */
};

/* Of the weighing kernel's tasks across. */
struct Progress {
  int taken, done;
};

DEVICE Progress *progress_of(const Separable &separable) {
  return reinterpret_cast<Progress *>(separable.translucent.word + 1);
}

/* This thread's first digit of a step of one of the strip's tiles; the next is 32 chunks on. */
template <int BYTES> DEVICE Chunk *between_at(const Separable &separable, int tile, int step) {
  return separable.between + (tile * separable.mma.tiling.row_steps + step) * (BYTES + 1) * 32 +
         lane();
}

/* A warp's part in a row of blocks. Teams take neighbouring jobs, whose inputs they share through
 * the cache. */
struct Member {
  int team, job, rank;

  DEVICE Member(const Separable &separable, int block)
      : team(separable.team), job(team == 1 ? block * WARPS + threadIdx.x / 32 : block),
        rank(team == 1 ? 0 : threadIdx.x / 32) {}

  template <class Load, class Use> DEVICE void for_own_steps(int steps, Load load, Use use) const {
    int share = team == 1 ? steps : cif_divide_up(steps, WARPS);
    for_steps(rank * share, min(steps, (rank + 1) * share), load, use);
  }

  /* Adds up the team's sums. Returns whether this warp has them. */
  template <class Product> DEVICE bool gather(Product (&products)[2]) const {
    __shared__ int totals[2 * sizeof(Product) / sizeof(int)][32];
    auto for_sums = [&](auto visit) {
      int i = 0;
      auto with_total = [&](int &sum) { visit(sum, totals[i++][lane()]); };
      products[0].for_sums(with_total);
      products[1].for_sums(with_total);
    };
#pragma unroll 1
    for (int giver = 1; giver < team; giver++) {
      if (rank == giver)
        for_sums([](int sum, int &total) { total = sum; });
      __syncthreads();
      if (rank == 0)
        for_sums([](int &sum, int total) { sum += total; });
      __syncthreads();
    }
    return rank == 0;
  }
};

template <int BYTES, int DIGITS, int N_SHARERS, Round ROUND>
DEVICE void filter_across(const Separable &separable, int block, int row_step) {
  using Product = Across<BYTES, DIGITS, N_SHARERS, ROUND == Round::TIMES_ALPHA>;
  using Samples = typename Product::Samples;
  const MmaPass &mma = separable.mma;
  const Picture &picture = mma.picture;
  Member member(separable, block);
  int index = member.job * N_SHARERS;
  if (index >= separable.tiles)
    return;
  CifMmaTile tile = mma.tile(mma.tiling.across_tiles, separable.first_tile + index);
  const uint8_t *rows[2 * PARTS];
#pragma unroll
  for (int part = 0; part < 2 * PARTS; part++) {
    int y = mma.tiling.first_row + row_step * STEP + 8 * part + lane() / 4;
    rows[part] = picture.top + ptrdiff_t(min(y, picture.rows - 1)) * picture.stride;
  }
  unsigned last_x = (picture.left + picture.bytes - 1) & -sizeof(Samples);
  if (ROUND != Round::TIMES_ALPHA)
    await_previous_kernel();
  if (ROUND == Round::SURVEY && block + row_step + threadIdx.x == 0)
    *progress_of(separable) = {};

  uint32_t common = ~0u;
  struct Operands {
    bool is_last;
    Taps<DIGITS> taps;
    Samples slices[2][PARTS];
  };
  auto load = [&](int step) {
    Operands operands;
    operands.taps.load(mma, tile.fragments, step);
    unsigned x = min(tile.start + (4 * step + lane() % 4) * unsigned(sizeof(Samples)), last_x);
#pragma unroll
    for (int i = 0; i < 2 * PARTS; i++)
      operands.slices[i / PARTS][i % PARTS] = *reinterpret_cast<const Samples *>(rows[i] + x);
    operands.is_last = x == last_x;
    return operands;
  };
  Product slices[] = {Product(mma, member.rank == 0), Product(mma, member.rank == 0)};
  member.for_own_steps(tile.steps, load, [&](Operands &operands) {
    if (!picture.holds_values<BYTES>())
#pragma unroll
      for (int i = 0; i < 2 * PARTS; i++)
        picture.negation.decode<BYTES>(operands.slices[i / PARTS][i % PARTS], picture.coding);
    if (ROUND == Round::SURVEY) {
      uint32_t bits = ~0u;
#pragma unroll
      for (int i = 0; i < 2 * PARTS; i++)
        for (uint32_t pixel : operands.slices[i / PARTS][i % PARTS].at)
          bits &= pixel;
      common &= operands.is_last ? ~0u : bits;
    }
    slices[0].add(operands.taps, operands.slices[0]);
    slices[1].add(operands.taps, operands.slices[1]);
  });
  /* The last load of a row may pass the picture's end, so its pixels are surveyed one by one. */
  if (ROUND == Round::SURVEY && tile.start + 4 * tile.steps * sizeof(Samples) > last_x)
    for (const uint8_t *row : rows)
      common &= *reinterpret_cast<const uint32_t *>(
          row + min(last_x + lane() % 4 * 4, picture.left + picture.bytes - 4));
  if (ROUND == Round::SURVEY && __any_sync(~0u, !mma.alpha.is_opaque(common)) && lane() == 0)
    set_mark(separable.translucent);
  if (!member.gather(slices))
    return;
#pragma unroll
  for (int sharer = 0; sharer < N_SHARERS; sharer++) {
    Between<BYTES> between;
    slices[0].finish(sharer, between, 0);
    slices[1].finish(sharer, between, 1);
#pragma unroll
    for (int digit = 0; digit <= BYTES; digit++)
      between_at<BYTES>(separable, index + sharer, row_step)[32 * digit] = between.digits[digit];
  }
}

template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, Round ROUND>
DEVICE void filter_down(const Separable &separable, int block, int block_row) {
  constexpr bool TIMES_ALPHA = ROUND == Round::TIMES_ALPHA;
  const MmaPass &mma = separable.mma;
  Member member(separable, block_row);
  int pair = 2 * block, index = member.job;
  if (pair >= separable.tiles || index >= mma.tiling.down_count)
    return;
  CifMmaTile tile = mma.tile(mma.tiling.down_tiles, index);
  int first_step = (tile.start - mma.tiling.first_row) / STEP;
  if (ROUND == Round::PLAIN)
    await_previous_kernel();
  else if (ROUND == Round::SURVEY)
    await_previous_kernel_before_next(); /* which can then read the mark at once */

  struct Operands {
    Taps<DIGITS> taps;
    Between<BYTES> tiles[2];
  };
  auto load = [&](int step) {
    Operands operands;
    operands.taps.load(mma, tile.fragments, step);
#pragma unroll
    for (int i = 0; i < 2; i++)
#pragma unroll
      for (int digit = 0; digit <= BYTES; digit++)
        operands.tiles[i].digits[digit] =
            between_at<BYTES>(separable, pair + i, first_step + step)[32 * digit];
    return operands;
  };
  using Product = Down<BYTES, DIGITS, TIMES_ALPHA>;
  Product downs[] = {Product(mma, member.rank == 0), Product(mma, member.rank == 0)};
  member.for_own_steps(tile.steps, load, [&](const Operands &operands) {
    downs[0].add(operands.taps, operands.tiles[0]);
    downs[1].add(operands.taps, operands.tiles[1]);
  });
  if (!member.gather(downs))
    return;
  const Coding &coding = mma.picture.coding;
  Writer<BYTES, GROUPING> writer(mma, separable.first_tile + pair, index);
  if constexpr (TIMES_ALPHA)
    writer.correct({downs[0].result(coding), downs[1].result(coding)});
  else
    writer.write({downs[0].result(coding), downs[1].result(coding)});
}

/* Warps are short-lived and mostly wait for memory, so as many are resident as registers allow. */
template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, bool IS_DOWN, Round ROUND,
          int RESIDENT = (DIGITS == 3 ? 4 : 6) - (IS_DOWN ? 1 : SHARERS<GROUPING>)>
__global__ __launch_bounds__(THREADS, RESIDENT) void long_filter_kernel(
    const __grid_constant__ Planes<Separable> planes) {
  int block_row = blockIdx.y;
  const Separable &separable = ROUND == Round::SURVEY ? planes.at[0] : planes.find(block_row);
  if constexpr (IS_DOWN)
    filter_down<BYTES, DIGITS, GROUPING, ROUND>(separable, blockIdx.x, block_row);
  else
    filter_across<BYTES, DIGITS, SHARERS<GROUPING>, ROUND>(separable, blockIdx.x, block_row);
}

/* The work of the two kernels' blocks, for samples times alpha. */
struct Weighing {
  Separable across, down;
  dim3 across_grid, down_grid;
};

template <int DIGITS> constexpr int WEIGHING_RESIDENT = DIGITS == 3 ? 2 : 3;

/* Blocks take the work across in turn, so those that wait for its end wait only for running ones.
 */
template <int DIGITS>
__global__ __launch_bounds__(THREADS, WEIGHING_RESIDENT<DIGITS>) void long_weighing_kernel(
    const __grid_constant__ Weighing weighing) {
  CifMark mark = weighing.across.translucent;
  let_next_kernel_start();
  bool is_translucent = __ldcg(mark.word) == mark.value;
  /* The next kernel waits only for this one, so some of it has to wait for the one before. */
  if (is_translucent || blockIdx.x == 0)
    await_previous_kernel();
  if (!is_translucent)
    return;
  Progress *progress = progress_of(weighing.across);
  unsigned width = weighing.across_grid.x, tasks = width * weighing.across_grid.y;
  int done = 0;
  for (unsigned task; (task = take_task(&progress->taken)) < tasks; done++) {
    filter_across<1, DIGITS, 2, Round::TIMES_ALPHA>(weighing.across, task % width, task / width);
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    add_when_written(&progress->done, done);
    await_count(&progress->done, tasks);
    see_what_was_written();
  }
  __syncthreads();
  width = weighing.down_grid.x;
  for (unsigned task = blockIdx.x; task < width * weighing.down_grid.y; task += gridDim.x)
    filter_down<1, DIGITS, CIF_MMA_TWINS, Round::TIMES_ALPHA>(weighing.down, task % width,
                                                              task / width);
}

template <int BYTES, int DIGITS, CifMmaGrouping GROUPING, Round ROUND>
cudaError_t launch_round(const CifLaunch *launch, const Planes<Separable> &across,
                         const Planes<Separable> &down) {
  cudaError_t status =
      start(launch, long_filter_kernel<BYTES, DIGITS, GROUPING, false, ROUND>, THREADS, across);
  return status ? status
                : start(launch, long_filter_kernel<BYTES, DIGITS, GROUPING, true, ROUND>, THREADS,
                        down);
}

template <int BYTES, int DIGITS, CifMmaGrouping GROUPING>
cudaError_t launch_rounds(const CifLaunch *launch, const Planes<Separable> &across,
                          const Planes<Separable> &down) {
  if constexpr (GROUPING == CIF_MMA_TWINS)
    if (cif_weighs_packed(launch->works->pass)) {
      cudaError_t status =
          launch_round<BYTES, DIGITS, GROUPING, Round::SURVEY>(launch, across, down);
      return status ? status
                    : start(launch->gpu, launch->stream, long_weighing_kernel<DIGITS>,
                            WEIGHING_RESIDENT<DIGITS> * launch->gpu->multiprocessors, THREADS,
                            Weighing{across.at[0], down.at[0], across.grid, down.grid});
    }
  return launch_round<BYTES, DIGITS, GROUPING, Round::PLAIN>(launch, across, down);
}

size_t tile_bytes(const CifMmaTiling &tiling) {
  return size_t(tiling.row_steps) * (tiling.variant.sample_bytes + 1) * 32 * CHUNK_BYTES;
}

int strip_tiles(const CifMmaTiling &tiling) {
  int strips = (tiling.across_count * tile_bytes(tiling) - 1) / MAX_BETWEEN_BYTES + 1;
  return cif_divide_up(tiling.across_count, strips * WARPS) * WARPS;
}

/* Few jobs with many steps each would leave the GPU idle. */
int team_for(const CifGpu *gpu, int jobs, int steps) {
  enum { ENOUGH_WARPS = 6 }; /* on a multiprocessor */
  return jobs < ENOUGH_WARPS * gpu->multiprocessors && steps >= 2 * WARPS ? WARPS : 1;
}

template <int BYTES, int DIGITS, CifMmaGrouping GROUPING>
cudaError_t launch_strips(const CifLaunch *launch) {
  for (int strip = 0;; strip++) {
    Planes<Separable> across, down;
    Chunk *between = reinterpret_cast<Chunk *>(launch->between);
    for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
      const CifMmaTiling &tiling = work->tiling;
      int done = strip * strip_tiles(tiling);
      Separable separable = {MmaPass(*work, *launch), between, launch->translucent, done,
                             cif_min(strip_tiles(tiling), tiling.across_count - done)};
      between += cif_long_separable_between_bytes(&tiling) / CHUNK_BYTES;
      if (separable.tiles <= 0)
        continue;
      int matrices = separable.tiles / SHARERS<GROUPING>, pairs = separable.tiles / 2;
      separable.team = team_for(launch->gpu, matrices * tiling.row_steps, tiling.across_steps);
      across.add(separable, cif_divide_up(matrices, WARPS / separable.team), tiling.row_steps);
      separable.team = team_for(launch->gpu, pairs * tiling.down_count, tiling.down_steps);
      down.add(separable, pairs, cif_divide_up(tiling.down_count, WARPS / separable.team));
    }
    if (across.count == 0)
      return cudaSuccess;
    if (cudaError_t status = launch_rounds<BYTES, DIGITS, GROUPING>(launch, across, down))
      return status;
  }
}

} // namespace

size_t cif_long_separable_between_bytes(const CifMmaTiling *tiling) {
  return strip_tiles(*tiling) * tile_bytes(*tiling);
}

cudaError_t cif_launch_long_separable(const CifLaunch *launch) {
  CifMmaVariant variant = launch->works[0].tiling.variant;
  constexpr CifMmaGrouping PAIR = CIF_MMA_PAIR, TWINS = CIF_MMA_TWINS;
  if (variant.sample_bytes == 2)
    return launch_strips<2, 3, PAIR>(launch);
  if (variant.grouping == TWINS)
    return variant.digits == 3 ? launch_strips<1, 3, TWINS>(launch)
                               : launch_strips<1, 2, TWINS>(launch);
  return variant.digits == 3 ? launch_strips<1, 3, PAIR>(launch)
                             : launch_strips<1, 2, PAIR>(launch);
}
