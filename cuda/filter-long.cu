/* The separable filter on the tensor cores, for taps that reach too far for filter-short.cu: one
 * kernel across, into device memory, and one down. */
#include "cuda/products.cuh"

namespace {

constexpr int WARPS = CIF_LONG_WARPS, THREADS = 32 * WARPS;

/* A pass that would need more goes in several strips of tiles. */
constexpr size_t MAX_BETWEEN_BYTES = 40 << 20;

struct Filter {
  BandedFilter banded;
  Chunk *between;
  int first_tile, tiles; /* across, of the strip */
  int team;              /* warps that share the steps of a tile: 1, or all of a block */
};

#if __CUDA_ARCH__ >= 800

/* This thread's first digit of a step of one of the strip's tiles; the next is 32 chunks on. */
template <int BYTES> DEVICE Chunk *between_at(const Filter &filter, int tile, int step) {
  return filter.between + (tile * filter.banded.bands.row_steps + step) * (BYTES + 1) * 32 + lane();
}

/* A warp's part in a row of blocks. Teams take neighbouring jobs, whose inputs they share through
 * the cache. */
struct Member {
  int team, job, rank;

  DEVICE Member(const Filter &filter, int block)
      : team(filter.team), job(team == 1 ? block * WARPS + threadIdx.x / 32 : block),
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

template <int BYTES, int DIGITS, int N_SHARERS>
DEVICE void filter_across(const Filter &filter, int row_step) {
  using Product = Across<BYTES, DIGITS, N_SHARERS>;
  using Samples = typename Product::Samples;
  const BandedFilter &banded = filter.banded;
  const Picture &picture = banded.picture;
  Member member(filter, blockIdx.x);
  int index = member.job * N_SHARERS;
  if (index >= filter.tiles)
    return;
  CifBandTile tile = banded.tile(banded.bands.across_tiles, filter.first_tile + index);
  const uint8_t *rows[2 * PARTS];
#pragma unroll
  for (int part = 0; part < 2 * PARTS; part++) {
    int y = banded.bands.first_row + row_step * STEP + 8 * part + lane() / 4;
    rows[part] = picture.top + ptrdiff_t(min(y, picture.rows - 1)) * picture.stride;
  }
  unsigned last_x = (picture.left + picture.bytes - 1) & -sizeof(Samples);
  await_previous_kernel();

  struct Operands {
    Taps<DIGITS> taps;
    Samples slices[2][PARTS];
  };
  auto load = [&](int step) {
    Operands operands;
    operands.taps.load(banded, tile.fragments, step);
    unsigned x = min(tile.start + (4 * step + lane() % 4) * unsigned(sizeof(Samples)), last_x);
#pragma unroll
    for (int i = 0; i < 2 * PARTS; i++)
      operands.slices[i / PARTS][i % PARTS] = *reinterpret_cast<const Samples *>(rows[i] + x);
    return operands;
  };
  Product slices[] = {Product(banded, member.rank == 0), Product(banded, member.rank == 0)};
  member.for_own_steps(tile.steps, load, [&](Operands &operands) {
    if (!picture.holds_values<BYTES>())
#pragma unroll
      for (int i = 0; i < 2 * PARTS; i++)
        picture.negation.decode<BYTES>(operands.slices[i / PARTS][i % PARTS], picture.coding);
    slices[0].add(operands.taps, operands.slices[0]);
    slices[1].add(operands.taps, operands.slices[1]);
  });
  if (!member.gather(slices))
    return;
#pragma unroll
  for (int sharer = 0; sharer < N_SHARERS; sharer++) {
    Between<BYTES> between;
    slices[0].finish(sharer, between, 0);
    slices[1].finish(sharer, between, 1);
#pragma unroll
    for (int digit = 0; digit <= BYTES; digit++)
      between_at<BYTES>(filter, index + sharer, row_step)[32 * digit] = between.digits[digit];
  }
}

template <int BYTES, int DIGITS, CifBandGrouping GROUPING>
DEVICE void filter_down(const Filter &filter, int block_row) {
  const BandedFilter &banded = filter.banded;
  Member member(filter, block_row);
  int pair = 2 * blockIdx.x, index = member.job;
  if (pair >= filter.tiles || index >= banded.bands.down_count)
    return;
  CifBandTile tile = banded.tile(banded.bands.down_tiles, index);
  int first_step = (tile.start - banded.bands.first_row) / STEP;
  await_previous_kernel();

  struct Operands {
    Taps<DIGITS> taps;
    Between<BYTES> tiles[2];
  };
  auto load = [&](int step) {
    Operands operands;
    operands.taps.load(banded, tile.fragments, step);
#pragma unroll
    for (int i = 0; i < 2; i++)
#pragma unroll
      for (int digit = 0; digit <= BYTES; digit++)
        operands.tiles[i].digits[digit] =
            between_at<BYTES>(filter, pair + i, first_step + step)[32 * digit];
    return operands;
  };
  using Product = Down<BYTES, DIGITS>;
  Product downs[] = {Product(banded, member.rank == 0), Product(banded, member.rank == 0)};
  member.for_own_steps(tile.steps, load, [&](const Operands &operands) {
    downs[0].add(operands.taps, operands.tiles[0]);
    downs[1].add(operands.taps, operands.tiles[1]);
  });
  if (!member.gather(downs))
    return;
  const Coding &coding = banded.picture.coding;
  Writer<BYTES, GROUPING>(banded, filter.first_tile + pair, index)
      .write({downs[0].result(coding), downs[1].result(coding)});
}

#endif

/* Warps are short-lived and mostly wait for memory, so as many are resident as registers allow. */
template <int BYTES, int DIGITS, CifBandGrouping GROUPING, bool IS_DOWN,
          int RESIDENT = (DIGITS == 3 ? 4 : 6) - (IS_DOWN ? 1 : SHARERS<GROUPING>)>
__global__
__launch_bounds__(THREADS,
                  RESIDENT) void long_filter_kernel(const __grid_constant__ Planes<Filter> planes) {
#if __CUDA_ARCH__ >= 800
  int block_row = blockIdx.y;
  const Filter &filter = planes.find(block_row);
  if constexpr (IS_DOWN)
    filter_down<BYTES, DIGITS, GROUPING>(filter, block_row);
  else
    filter_across<BYTES, DIGITS, SHARERS<GROUPING>>(filter, block_row);
#endif
}

size_t tile_bytes(const CifBands &bands) {
  return size_t(bands.row_steps) * (bands.shape.sample_bytes + 1) * 32 * CHUNK_BYTES;
}

int strip_tiles(const CifBands &bands) {
  int strips = (bands.across_count * tile_bytes(bands) - 1) / MAX_BETWEEN_BYTES + 1;
  return cif_divide_up(bands.across_count, strips * WARPS) * WARPS;
}

/* Few jobs with many steps each would leave the GPU idle. */
int team_for(const CifGpu *gpu, int jobs, int steps) {
  enum { ENOUGH_WARPS = 6 }; /* on a multiprocessor */
  return jobs < ENOUGH_WARPS * gpu->multiprocessors && steps >= 2 * WARPS ? WARPS : 1;
}

template <int BYTES, int DIGITS, CifBandGrouping GROUPING>
cudaError_t launch_strips(const CifLaunch *launch) {
  for (int strip = 0;; strip++) {
    Planes<Filter> across, down;
    Chunk *between = reinterpret_cast<Chunk *>(launch->between);
    for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
      const CifBands &bands = work->bands;
      int done = strip * strip_tiles(bands);
      Filter filter = {BandedFilter(*work, launch->tables), between, done,
                       cif_min(strip_tiles(bands), bands.across_count - done)};
      between += cif_long_filter_between_bytes(&bands) / CHUNK_BYTES;
      if (filter.tiles <= 0)
        continue;
      int matrices = filter.tiles / SHARERS<GROUPING>, pairs = filter.tiles / 2;
      filter.team = team_for(launch->gpu, matrices * bands.row_steps, bands.across_steps);
      across.add(filter, cif_divide_up(matrices, WARPS / filter.team), bands.row_steps);
      filter.team = team_for(launch->gpu, pairs * bands.down_count, bands.down_steps);
      down.add(filter, pairs, cif_divide_up(bands.down_count, WARPS / filter.team));
    }
    if (across.count == 0)
      return cudaSuccess;
    cudaError_t status =
        start(launch, long_filter_kernel<BYTES, DIGITS, GROUPING, false>, THREADS, across);
    if (status ||
        (status = start(launch, long_filter_kernel<BYTES, DIGITS, GROUPING, true>, THREADS, down)))
      return status;
  }
}

} // namespace

size_t cif_long_filter_between_bytes(const CifBands *bands) {
  return strip_tiles(*bands) * tile_bytes(*bands);
}

cudaError_t cif_launch_long_filter(const CifLaunch *launch) {
  CifBandShape shape = launch->works[0].bands.shape;
  constexpr CifBandGrouping PAIR = CIF_BAND_PAIR, TWINS = CIF_BAND_TWINS;
  if (shape.sample_bytes == 2)
    return launch_strips<2, 3, PAIR>(launch);
  if (shape.grouping == TWINS)
    return shape.digits == 3 ? launch_strips<1, 3, TWINS>(launch)
                             : launch_strips<1, 2, TWINS>(launch);
  return shape.digits == 3 ? launch_strips<1, 3, PAIR>(launch) : launch_strips<1, 2, PAIR>(launch);
}
