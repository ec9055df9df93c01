/* The separable filter as integer matrix products on the tensor cores; see bands.h.
 *
 * A block walks down its strip. Source rows stream into shared memory, 32 (a step) at a time; each
 * warp filters its columns across, and as soon as it has all the steps that a tile down needs, it
 * filters those and stores 16 finished rows. The product across leaves its results in just the
 * threads that the product down wants them from, so the ring between the two is private to each
 * thread and needs no barrier. */
#include "cuda/boxes.cuh"

#include <type_traits>

namespace {

struct Filter {
  BoxSource source;
  Picture picture;
  Target target;
  CifBands bands;
  const uint8_t *tables;
  int across_shift, down_shift; /* bits that each product's rounding drops */
  bool flip_y;
};

#if __CUDA_ARCH__ >= 800

constexpr int TILE = CIF_BAND_TILE, STEP = CIF_BAND_STEP, WARP_TILES = CIF_BAND_WARP_TILES;

/* A 16 x 8 piece of a product: four sums in each thread. */
struct Sums {
  int at[4];
};

/* sums += taps (16 x 32) x values (32 x 8) */
DEVICE void multiply(Sums &sums, Chunk taps, uint32_t low, uint32_t high, bool is_signed) {
#define MULTIPLY(type)                                                                             \
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8." type ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "       \
      "{%8,%9}, {%0,%1,%2,%3};"                                                                    \
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3])                     \
      : "r"(taps.at[0]), "r"(taps.at[1]), "r"(taps.at[2]), "r"(taps.at[3]), "r"(low), "r"(high))
  if (is_signed)
    MULTIPLY("s8");
  else
    MULTIPLY("u8");
#undef MULTIPLY
}

/* A product of numbers in base 256: the sums of each place value, lowest first. */
template <int PLACES, class Whole> struct Product {
  Sums place[PLACES];

  DEVICE Whole whole(int i) const {
    Whole total = place[PLACES - 1].at[i];
#pragma unroll
    for (int p = PLACES - 2; p >= 0; p--)
      total = total * 256 + place[p].at[i];
    return total;
  }
};

template <int BYTES, int DIGITS> class Run {
  /* The common cases fit 32 bits, and their shifts are constants. One digit is a tap's upper. */
  static constexpr bool narrow = BYTES == 1 && DIGITS <= 2;
  static constexpr int NARROW_ACROSS_SHIFT = 8 * (DIGITS - 1),
                       NARROW_DOWN_SHIFT = 12 + NARROW_ACROSS_SHIFT;
  using Whole = std::conditional_t<narrow, int, int64_t>;

  /* In the ring, a thread has a chunk for each digit of each tile: 8 rows of its 2 columns. */
  static constexpr int BETWEEN = BYTES + 1, CHUNK_STEP = 32 * CHUNK_BYTES;
  static constexpr int RING_STEP = WARP_TILES * BETWEEN * CHUNK_STEP;

  const Filter &filter;
  Boxes stages;
  uint8_t *common, *ring;
  int lane;

  /* A tile's taps. Those of its next step are loaded early, since the load's latency would
   * otherwise take as long as the products. */
  struct Taps {
    const Chunk *next;
    int steps;
    Chunk digits[DIGITS];

    DEVICE void load() {
#pragma unroll
      for (int digit = 0; digit < DIGITS; digit++)
        digits[digit] = next[32 * digit];
      next += 32 * DIGITS;
    }

    /* Runs step() for each. The first is apart, so that its sums start from constants rather than
     * from registers that would have to be set. */
    template <class Step> DEVICE void for_each(Step step) {
      step();
#pragma unroll 1
      for (int i = 1; i < steps; i++) {
        load();
        step();
      }
    }
  };

  DEVICE Taps load_taps(int offset, int steps) const {
    const uint8_t *first =
        offset < filter.bands.common_bytes ? common : filter.tables + filter.bands.fragments;
    Taps taps = {reinterpret_cast<const Chunk *>(first + unsigned(offset)) + lane, steps};
    taps.load();
    return taps;
  }

  DEVICE CifBandTile load_tile(size_t tiles, int index) const {
    int4 words = __ldg(reinterpret_cast<const int4 *>(filter.tables + tiles) + index);
    return {words.x, words.y, words.z, words.w};
  }

  DEVICE Chunk &ring_chunk(int step, int tile, int digit) const {
    return *reinterpret_cast<Chunk *>(ring + step + (tile * BETWEEN + digit) * CHUNK_STEP);
  }

  DEVICE int after(int step) const {
    return step == (filter.bands.ring - 1) * RING_STEP ? 0 : step + RING_STEP;
  }

  /* Filters one tile of a stage's rows across, into the ring. `samples` is this thread's first. */
  DEVICE void across(const uint8_t *samples, Taps taps, int step, int tile) const {
    constexpr int PARTS = STEP / 8, WORDS = 2 * BYTES;
    Product<BYTES + DIGITS - 1, Whole> products[PARTS] = {};
    if (narrow)
      for (auto &product : products)
        for (int &sum : product.place[0].at)
          sum = (1 << NARROW_ACROSS_SHIFT) / 2;
    taps.for_each([&] {
      Words<WORDS * PARTS> values;
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        auto loaded =
            *reinterpret_cast<const Words<WORDS> *>(samples + 8 * part * filter.bands.pitch);
#pragma unroll
        for (int i = 0; i < WORDS; i++)
          values.at[WORDS * part + i] = loaded.at[i];
      }
      samples += STEP * BYTES;
      filter.picture.negation.template decode<BYTES>(values, filter.picture.coding);
#pragma unroll
      for (int part = 0; part < PARTS; part++)
#pragma unroll
        for (int byte = 0; byte < BYTES; byte++) {
          auto from = [=](int i) { return i * BYTES + byte; };
#pragma unroll
          for (int digit = 0; digit < DIGITS; digit++)
            multiply(products[part].place[byte + digit], taps.digits[digit],
                     values.shuffled(2 * part, from), values.shuffled(2 * part + 1, from), false);
        }
    });
    store_between(products, step, tile);
  }

  /* Rounds as cif_filter_between() does, and splits into digits. Narrow sums just drop bytes. */
  template <class Part>
  DEVICE void store_between(const Part (&products)[STEP / 8], int step, int tile) const {
    Chunk digits[BETWEEN];
#pragma unroll
    for (int word = 0; word < 4; word++) {
      Words<4> rows;
#pragma unroll
      for (int i = 0; i < 4; i++) {
        Whole whole = products[word % 2 * 2 + i / 2].whole(word / 2 * 2 + i % 2);
        rows.at[i] = narrow ? whole : cif_round_shift(whole, filter.across_shift);
      }
      auto pairs = [&](int byte) { return rows.gather(byte, byte + 4, byte + 1, byte + 5); };
#pragma unroll
      for (int digit = 0; digit < BETWEEN; digit++) {
        int byte = digit / 2 * 2 + (narrow ? NARROW_ACROSS_SHIFT / 8 : 0);
        digits[digit].at[word] =
            __byte_perm(pairs(byte), pairs(byte + 8), digit % 2 ? 0x7632 : 0x5410);
      }
    }
#pragma unroll
    for (int digit = 0; digit < BETWEEN; digit++)
      ring_chunk(step, tile, digit) = digits[digit];
  }

  using Down = Product<BETWEEN + DIGITS - 1, Whole>[2];

  /* Filters TILES tiles down, from tile `first` of a step of the ring on. */
  template <int TILES>
  DEVICE void down(int step, int first, Taps taps, Down (&products)[TILES]) const {
    if (narrow)
      for (int i = 0; i < 8 * TILES; i++)
        products[i / 8][i / 4 % 2].place[0].at[i % 4] = 1 << (NARROW_DOWN_SHIFT - 1);
    taps.for_each([&] {
#pragma unroll
      for (int i = 0; i < TILES * BETWEEN; i++) {
        Chunk values = ring_chunk(step, first, i);
#pragma unroll
        for (int k = 0; k < 2 * DIGITS; k++)
          multiply(products[i / BETWEEN][k % 2].place[i % BETWEEN + k / 2], taps.digits[k / 2],
                   values.at[k % 2 * 2], values.at[k % 2 * 2 + 1], i % BETWEEN == BETWEEN - 1);
      }
      step = after(step);
    });
  }

  /* Rounds as cif_filter_result() does: this thread's 4 samples of the upper or the lower row. */
  DEVICE Words<BYTES> result(const Down &products, int row) const {
    auto value = [&](int column) {
      Whole whole = products[column / 2].whole(row * 2 + column % 2);
      return narrow ? int(whole >> NARROW_DOWN_SHIFT) : cif_round_shift(whole, filter.down_shift);
    };
    if constexpr (BYTES == 1)
      return {{saturate_bytes(value(0), value(1), value(2), value(3))}};
    else
      return {{filter.picture.coding.saturate(value(0), value(1)),
               filter.picture.coding.saturate(value(2), value(3))}};
  }

  /* Makes this thread's 8 samples in two rows of a tile down, calling meanwhile() once the taps are
   * free. Neighbouring threads trade one tile's samples for the other's, to store whole sectors. */
  template <class Meanwhile>
  DEVICE void finish_tile(int step, Taps taps, Words<2 * BYTES> (&words)[2],
                          Meanwhile meanwhile) const {
    constexpr int TOGETHER = narrow ? WARP_TILES : 1; /* as many as the registers hold */
    Words<BYTES> rows[WARP_TILES][2];
#pragma unroll
    for (int first = 0; first < WARP_TILES; first += TOGETHER) {
      Down products[TOGETHER] = {};
      down(step, first, taps, products);
      if (first + TOGETHER == WARP_TILES)
        meanwhile();
#pragma unroll
      for (int i = 0; i < 2 * TOGETHER; i++)
        rows[first + i / 2][i % 2] = result(products[i / 2], i % 2);
    }
    bool odd = lane % 2;
#pragma unroll
    for (int i = 0; i < 2 * BYTES; i++) {
      uint32_t left = rows[0][i / BYTES].at[i % BYTES], right = rows[1][i / BYTES].at[i % BYTES];
      uint32_t traded = __shfl_xor_sync(~0u, odd ? left : right, 1);
      words[i / BYTES].at[i % BYTES] = odd ? traded : left;
      words[i / BYTES].at[BYTES + i % BYTES] = odd ? right : traded;
    }
  }

  /* Where a thread's samples of the run's next tile down go. */
  class Writer {
    const Target &target;
    int x, y, y_step;
    uint8_t *to;
    unsigned plain_rows; /* of the window; none where this thread's columns need fill */

  public:
    DEVICE Writer(const Filter &filter, int warp_tile, int first_down, int lane)
        : target(filter.target), x(((warp_tile + lane % 2) * TILE + lane / 2 % 2 * 8) * BYTES),
          y(first_down * TILE + lane / 4), y_step(filter.flip_y ? -8 : 8),
          plain_rows(target.is_plain(x, target.window.y, 8 * BYTES, 1) ? target.window.height : 0) {
      y = filter.flip_y ? target.rows - 1 - y : y;
      to = target.data + ptrdiff_t(y) * target.stride + x;
    }

    DEVICE void write(const Words<2 * BYTES> (&rows)[2]) {
      ptrdiff_t step = ptrdiff_t(y_step) * target.stride;
      if (max(unsigned(y - target.window.y), unsigned(y + y_step - target.window.y)) < plain_rows) {
        *reinterpret_cast<Words<2 * BYTES> *>(to) = rows[0];
        *reinterpret_cast<Words<2 * BYTES> *>(to + step) = rows[1];
      } else if (x < target.bytes) {
        target.store(rows[0], x, y);
        target.store(rows[1], x, y + y_step);
      }
      y += 2 * y_step;
      to += 2 * step;
    }
  };

  static DEVICE int of_lane(int value, int lane) {
    return __shfl_sync(~0u, value, lane);
  }

  /* Loads from the tables take several times as long as those from shared memory. */
  DEVICE void copy_common_fragments() const {
    for (int i = threadIdx.x * CHUNK_BYTES; i < filter.bands.common_bytes;
         i += blockDim.x * CHUNK_BYTES)
      __pipeline_memcpy_async(common + i, filter.tables + filter.bands.fragments + i, CHUNK_BYTES);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

public:
  DEVICE Run(const Filter &filter, uint8_t *shared)
      : filter(filter), stages(filter.source, filter.picture, shared, filter.bands.stages),
        common(stages.at(filter.bands.stages)),
        ring(common + filter.bands.common_bytes + threadIdx.x / 32 * filter.bands.ring * RING_STEP +
             threadIdx.x % 32 * CHUNK_BYTES),
        lane(threadIdx.x % 32) {}

  DEVICE void make(int run) const {
    const CifBands &bands = filter.bands;

    /* Each lane holds one of the run's tiles down, and one of the strip's across. */
    int first = run * bands.run_tiles, count = min(bands.run_tiles, bands.down_count - first);
    int strip_tiles = bands.warps * WARP_TILES, strip = blockIdx.x * strip_tiles;
    int warp = threadIdx.x / 32 * WARP_TILES;
    CifBandTile tiles = load_tile(bands.down_tiles, first + min(lane, count - 1));
    CifBandTile columns = load_tile(bands.across_tiles, strip + min(lane, strip_tiles - 1));

    int row = __reduce_min_sync(~0u, tiles.start), end_row = __reduce_max_sync(~0u, tiles.end);
    int left = __reduce_min_sync(~0u, columns.start) * BYTES & -CHUNK_BYTES;
    auto fetch = [&](int stage, int top) {
      stages.start(stage, left - filter.picture.left, top, top < end_row);
    };
    for (int top = row; top < min(end_row, row + bands.stages * STEP); top += STEP)
      stages.foresee(left - filter.picture.left, top);
    copy_common_fragments();
    await_previous_kernel();
#pragma unroll 1
    for (int stage = 0; stage < bands.stages; stage++)
      fetch(stage, row + stage * STEP);

    struct {
      int first_byte, steps, fragments; /* the byte within a stage */
    } own[WARP_TILES];
#pragma unroll
    for (int i = 0; i < WARP_TILES; i++)
      own[i] = {lane / 4 * bands.pitch + (of_lane(columns.start, warp + i) + lane % 4 * 8) * BYTES -
                    left,
                of_lane(columns.steps, warp + i), of_lane(columns.fragments, warp + i)};
    int index = -1, tile_end;
    Taps taps;
    auto next_tile_down = [&] {
      tile_end = of_lane(tiles.end, ++index);
      taps = load_taps(of_lane(tiles.fragments, index), of_lane(tiles.steps, index));
    };
    next_tile_down();
    Writer writer(filter, strip + warp, first, lane);

    for (int stage = 0, round = 0, step = 0;;) {
      Taps across_taps[WARP_TILES];
#pragma unroll
      for (int i = 0; i < WARP_TILES; i++)
        across_taps[i] = load_taps(own[i].fragments, own[i].steps);
      stages.await(stage, round);
#pragma unroll
      for (int i = 0; i < WARP_TILES; i++)
        across(stages.at(stage) + own[i].first_byte, across_taps[i], step, i);
      if (row + bands.stages * STEP < end_row)
        __syncthreads();
      fetch(stage, row + bands.stages * STEP);
      step = after(step);
      row += STEP;
      if (++stage == bands.stages)
        stage = 0, round++;

      while (tile_end <= row) {
        int from = step - taps.steps * RING_STEP;
        Words<2 * BYTES> words[2];
        finish_tile(from < 0 ? from + bands.ring * RING_STEP : from, taps, words, next_tile_down);
        writer.write(words);
        if (index == count)
          return;
      }
    }
  }
};

#endif

template <int BYTES, int DIGITS>
__global__ __launch_bounds__(
    32 * CIF_BAND_MAX_WARPS,
    CIF_BAND_RESIDENT_BLOCKS(
        BYTES, DIGITS)) void filter_kernel(const __grid_constant__ Planes<Filter> planes) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(CIF_BOX_HEADER_BYTES) uint8_t shared[];
  int run = blockIdx.y;
  const Filter &filter = planes.find(run);
  if (blockIdx.x < filter.bands.strips)
    Run<BYTES, DIGITS>(filter, shared).make(run);
#endif
}

using Kernel = void (*)(Planes<Filter>);

/* By the bytes of a sample and the digits of a tap. */
const Kernel KERNELS[2][3] = {{filter_kernel<1, 1>, filter_kernel<1, 2>, filter_kernel<1, 3>},
                              {filter_kernel<2, 2>, filter_kernel<2, 2>, filter_kernel<2, 3>}};

} // namespace

cudaError_t cif_kernels_init(CifGpu *gpu) {
  /* What the code was compiled for counts, not the device: the driver may have taken older PTX. */
  cudaFuncAttributes code;
  if (cudaError_t status = cudaFuncGetAttributes(&code, reinterpret_cast<void *>(KERNELS[0][0])))
    return status;
  gpu->has_tensor_filter = code.ptxVersion >= 80;
  gpu->is_hopper = code.ptxVersion >= 90;
  for (auto &kernels : KERNELS)
    for (Kernel kernel : kernels)
      if (cudaError_t status = cudaFuncSetAttribute(reinterpret_cast<void *>(kernel),
                                                    cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                    gpu->shared_bytes_per_block))
        return status;
  return cudaSuccess;
}

cudaError_t cif_launch_tensor_filter(const CifLaunch *launch) {
  Planes<Filter> planes;
  int shared_bytes = 0;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    const CifPass &pass = *work->pass;
    int between_bits = cif_between_bits(pass.layout);
    Filter filter = {{},
                     Picture(*work),
                     Target(*work),
                     work->bands,
                     launch->tables,
                     pass.filter.across->bits - between_bits,
                     pass.filter.down->bits + between_bits,
                     pass.orientation.flip_y};
    if (cudaError_t status =
            filter.source.describe(launch->gpu, filter.picture, work->bands.pitch, CIF_BAND_STEP))
      return status;
    planes.add(filter, work->bands.strips,
               cif_divide_up(work->bands.down_count, work->bands.run_tiles));
    shared_bytes = cif_max(shared_bytes, cif_band_shared_bytes(work->bands, pass.layout.bytes));
  }
  const CifWork &first = launch->works[0];
  return start(launch, KERNELS[first.pass->layout.bytes - 1][first.bands.digits - 1],
               32 * first.bands.warps, planes, shared_bytes);
}
