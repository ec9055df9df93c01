/* The separable filter on the tensor cores, in one launch, for taps that reach over few rows.
 *
 * A block walks down its strip. Source rows stream into shared memory a step at a time, and each
 * warp filters its columns across. The latest results stay in its registers; as soon as they hold
 * all that a tile down needs, the warp filters those and stores 16 finished rows. */
#include "cuda/boxes.cuh"
#include "cuda/products.cuh"

namespace {

struct Filter {
  BoxSource source;
  BandedFilter banded;
  int first_tile, end_tile, run_tiles; /* down, of this launch */
};

#if __CUDA_ARCH__ >= 800

constexpr int STAGES = CIF_BAND_STAGES;

/* A warp's columns. */
template <int BYTES, int DIGITS, CifBandGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS>
class Columns {
  static constexpr int N_TILES = TILES<GROUPING>, N_SHARERS = SHARERS<GROUPING>;
  using Product = Across<BYTES, DIGITS, N_SHARERS>;

  /* A quartet enlarges, and so filters across too seldom to spend registers on the taps. */
  static constexpr int HELD_STEPS = GROUPING == CIF_BAND_QUARTET ? 0 : ACROSS_STEPS;

  const BandedFilter &filter;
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
  DEVICE Columns(const BandedFilter &filter, int first_tile, int stage_left) : filter(filter) {
#pragma unroll
    for (int i = 0; i < N_TILES; i += N_SHARERS) {
      CifBandTile tile = filter.tile(filter.bands.across_tiles, first_tile + i);
      auto &matrix = matrices[i / N_SHARERS];
      matrix.first_byte = lane() / 4 * filter.bands.pitch + tile.start - stage_left +
                          lane() % 4 * sizeof(typename Product::Samples);
      matrix.fragments = tile.fragments;
#pragma unroll
      for (int step = 0; step < HELD_STEPS; step++)
        matrix.held[step].load(filter, tile.fragments, step);
    }
  }

  DEVICE void filter_across(const uint8_t *slice) {
#pragma unroll
    for (int i = 0; i < N_TILES; i += N_SHARERS) {
      auto &matrix = matrices[i / N_SHARERS];
      Product across(filter);
      auto load = [&](int step) {
        Operands operands;
        if (HELD_STEPS)
          operands.taps = matrix.held[step];
        else
          operands.taps.load(filter, matrix.fragments, step);
        const uint8_t *samples = slice + matrix.first_byte + step * STEP * Product::COLUMN_BYTES;
#pragma unroll
        for (int part = 0; part < PARTS; part++)
          operands.rows[part] = *reinterpret_cast<const typename Product::Samples *>(
              samples + 8 * part * filter.bands.pitch);
        return operands;
      };
      auto add = [&](const Operands &operands) { across.add(operands.taps, operands.rows); };
      /* The first is always apart, so that its sums start from constants and need no setting. */
#pragma unroll
      for (int step = 0; step < (ACROSS_STEPS ? ACROSS_STEPS : 1); step++)
        add(load(step));
      if (ACROSS_STEPS == 0)
        for_steps(1, filter.bands.across_steps, load, add);
#pragma unroll
      for (int sharer = 0; sharer < N_SHARERS; sharer++) {
        age(recent[i + sharer]);
        across.finish(sharer, recent[i + sharer][DOWN_STEPS - 1], 1);
      }
    }
  }

  /* Finishes the run's current tile, and moves it on to the next. */
  template <class Run>
  DEVICE void filter_down(Run &run, Finished<BYTES> (&finished)[N_TILES]) const {
    /* A quartet's tiles follow each other closely, so its next taps need a head start. */
    constexpr int ADVANCE_AT = GROUPING == CIF_BAND_QUARTET ? 0 : N_TILES - 1;
    Run current = run;
#pragma unroll
    for (int i = 0; i < N_TILES; i++) {
      Down<BYTES, DIGITS> down(filter);
#pragma unroll
      for (int step = 0; step < DOWN_STEPS; step++)
        down.add(current.taps[step], recent[i][step]);
      if (i == ADVANCE_AT)
        run.advance();
      finished[i] = down.result(filter.picture.coding);
    }
  }
};

/* A run's tiles down. The taps of each are loaded while the one before is being finished. */
template <int DIGITS, int STEPS> class Run {
  const BandedFilter &filter;
  int first, last, done = 0;
  CifBandTile upcoming; /* each lane has one of the next 32 */

public:
  int end; /* of the rows that the current tile needs */
  Taps<DIGITS> taps[STEPS];

  DEVICE Run(const BandedFilter &filter, int first, int last)
      : filter(filter), first(first), last(last) {
    advance();
  }

  DEVICE void advance() {
    if (done % 32 == 0) {
      int index = first + done + lane();
      upcoming = filter.tile(filter.bands.down_tiles, min(index, last));
      upcoming.end = index > last ? INT_MAX : upcoming.end;
    }
    end = __shfl_sync(~0u, upcoming.end, done);
    int fragments = __shfl_sync(~0u, upcoming.fragments, done++);
#pragma unroll
    for (int step = 0; step < STEPS; step++)
      taps[step].load(filter, fragments, step);
  }
};

/* Once for each sample, rather than for each of the tiles that read it. */
template <int BYTES> DEVICE void decode_stage(const Filter &filter, uint8_t *stage) {
  if (filter.banded.picture.holds_values<BYTES>())
    return;
  Chunk *chunks = reinterpret_cast<Chunk *>(stage);
#pragma unroll 1
  for (int i = threadIdx.x; i < STEP / CHUNK_BYTES * filter.source.pitch; i += blockDim.x) {
    Chunk chunk = chunks[i];
    filter.banded.picture.negation.decode<BYTES>(chunk, filter.banded.picture.coding);
    chunks[i] = chunk;
  }
  Boxes::share_changes();
}

template <int BYTES, int DIGITS, CifBandGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS>
DEVICE void walk_down(const Filter &filter, uint8_t *shared, int block_row) {
  const BandedFilter &banded = filter.banded;
  const CifBands &bands = banded.bands;
  int strip = blockIdx.x * cif_band_strip_tiles(bands.shape),
      warp = strip + threadIdx.x / 32 * TILES<GROUPING>;
  if (strip >= bands.across_count)
    return;
  int first = filter.first_tile + block_row * filter.run_tiles;
  int last = min(first + filter.run_tiles, filter.end_tile) - 1;
  int row = banded.tile(bands.down_tiles, first).start;
  int end_row = banded.tile(bands.down_tiles, last).end;
  int left = banded.tile(bands.across_tiles, strip).strip_start;
  Columns<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS> columns(banded, warp, left);
  Run<DIGITS, DOWN_STEPS> run(banded, first, last);
  Writer<BYTES, GROUPING> writer(banded, warp, first);

  Boxes stages(filter.source, banded.picture, shared, STAGES);
  int box_left = left - banded.picture.left, ahead = STAGES * STEP;
  for (int top = row; top < min(end_row, row + ahead); top += STEP)
    stages.foresee(box_left, top);
  await_previous_kernel();
#pragma unroll 1
  for (int stage = 0, top = row; stage < STAGES; stage++, top += STEP)
    stages.start(stage, box_left, top, top < end_row);

  for (int stage = 0, round = 0; row < end_row;) {
    stages.await(stage, round);
    decode_stage<BYTES>(filter, stages.at(stage));
    const uint8_t *slice = stages.at(stage);
    int stage_end = min(row + STEP, end_row), next_top = row + ahead;
#pragma unroll 1
    do {
      columns.filter_across(slice);
      slice += CIF_BAND_SLICE * bands.pitch;
      row += CIF_BAND_SLICE;
      if (row == stage_end) {
        if (next_top < end_row)
          __syncthreads();
        stages.start(stage, box_left, next_top, next_top < end_row);
      }
      while (run.end <= row) {
        Finished<BYTES> finished[TILES<GROUPING>];
        columns.filter_down(run, finished);
        writer.write(finished);
      }
    } while (row != stage_end);
    if (++stage == STAGES)
      stage = 0, round++;
  }
}

#endif

template <int BYTES, int DIGITS, CifBandGrouping GROUPING, int ACROSS_STEPS, int DOWN_STEPS,
          int WARPS, int RESIDENT>
__global__ __launch_bounds__(32 * WARPS, RESIDENT) void short_filter_kernel(
    const __grid_constant__ Planes<Filter> planes) {
#if __CUDA_ARCH__ >= 800
  static_assert(WARPS * TILES<GROUPING> <= CIF_BAND_MAX_STRIP);
  extern __shared__ __align__(CIF_BOX_HEADER_BYTES) uint8_t shared[];
  int block_row = blockIdx.y;
  const Filter &filter = planes.find(block_row);
  walk_down<BYTES, DIGITS, GROUPING, ACROSS_STEPS, DOWN_STEPS>(filter, shared, block_row);
#endif
}

#define INSTANCE(...) {{__VA_ARGS__}, short_filter_kernel<__VA_ARGS__>},
const struct {
  CifBandShape shape;
  void (*kernel)(Planes<Filter>);
} INSTANCES[] = {CIF_SHORT_SHAPES(INSTANCE)};

} // namespace

cudaError_t cif_kernels_init(CifGpu *gpu) {
  /* What the code was compiled for counts, not the device: the driver may have taken older PTX. */
  cudaFuncAttributes code;
  if (cudaError_t status =
          cudaFuncGetAttributes(&code, reinterpret_cast<void *>(INSTANCES[0].kernel)))
    return status;
  gpu->has_tensor_filter = code.ptxVersion >= 80;
  gpu->is_hopper = code.ptxVersion >= 90;
  for (auto &instance : INSTANCES)
    if (cudaError_t status = cudaFuncSetAttribute(reinterpret_cast<void *>(instance.kernel),
                                                  cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                  gpu->shared_bytes_per_block))
      return status;
  return cudaSuccess;
}

cudaError_t cif_launch_short_filter(const CifLaunch *launch) {
  Planes<Filter> planes;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    const CifBands &bands = work->bands;
    int rows = work->bottom - work->top, top = cif_band_rows_before(work->pass, work->top, rows);
    int first = top / CIF_BAND_TILE, end = cif_divide_up(top + rows, CIF_BAND_TILE);
    /* A part of the rows takes runs as much shorter, to keep as many blocks busy. */
    Filter filter = {{},
                     BandedFilter(*work, launch->tables),
                     first,
                     end,
                     cif_divide_up(bands.run_tiles * (end - first), bands.down_count)};
    if (cudaError_t status =
            filter.source.describe(launch->gpu, filter.banded.picture, bands.pitch, CIF_BAND_STEP))
      return status;
    planes.add(filter, bands.across_count / cif_band_strip_tiles(bands.shape),
               cif_divide_up(end - first, filter.run_tiles));
  }
  auto *instance = INSTANCES;
  while (memcmp(&instance->shape, &launch->works[0].bands.shape, sizeof instance->shape) != 0)
    instance++;
  return start(launch, instance->kernel, 32 * instance->shape.warps, planes,
               launch->works[0].bands.shared_bytes);
}
