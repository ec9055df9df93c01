/* The separable filter as integer matrix products on the tensor cores; see bands.h.
 *
 * A block walks down a strip of the target. Source rows stream into shared memory; each warp
 * filters its columns across, 16 rows (a slice) at a time, and as soon as it has all the slices
 * that a tile down needs, it filters those and stores 16 finished rows. The product across leaves
 * its results in just the threads that the product down wants them from, so the ring of slices is
 * private to each thread and needs no barrier. */
#include "cuda/planes.cuh"

#include <stdlib.h>
#include <type_traits>

namespace {

constexpr int THREADS = 32 * CIF_BAND_WARPS, TILE = CIF_BAND_TILE, STAGE_ROWS = CIF_BAND_STAGE_ROWS;

/* What the register file allows each multiprocessor. */
#ifndef FILTER_BLOCKS
#define FILTER_BLOCKS 5
#endif
constexpr __host__ __device__ int resident_blocks(int bytes, int digits) {
  return bytes + digits == 3 ? FILTER_BLOCKS : 3;
}

struct Filter {
  Picture picture;
  Target target;
  CifBands bands;
  const uint8_t *tables;
  int across_shift, down_shift; /* bits that each product's rounding drops */
  bool flip_y;
  int block_tiles; /* tiles down that one block makes */
  int stages;
};

#if __CUDA_ARCH__ >= 800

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

/* Runs step(0), step(1), ...; the first apart, so that it starts from constants, not registers. */
template <class Step> DEVICE void for_steps(int steps, Step step) {
  step(0);
#pragma unroll 1
  for (int i = 1; i < steps; i++)
    step(i);
}

template <int BYTES, int DIGITS> struct Strip {
  /* The common case fits 32 bits, and its shifts are constants. */
  static constexpr bool narrow = BYTES == 1 && DIGITS == 2;
  static constexpr int BETWEEN = BYTES + 1;
  using Whole = std::conditional_t<narrow, int, int64_t>;

  /* A thread's part of one tile of a slice: for each digit, 4 rows of each of its 2 columns. */
  using Piece = Words<2 * BETWEEN>;

  const Filter &filter;
  uint8_t *stages;
  Piece *ring;
  int lane;

  DEVICE Piece &piece(int slot, int tile) const {
    return ring[(slot * CIF_BAND_WARP_TILES + tile) * THREADS];
  }

  DEVICE int next_slot(int slot) const {
    return slot == filter.bands.slices ? 0 : slot + 1;
  }

  DEVICE Chunk fragment(int offset, int step, int digit) const {
    const uint4 *fragments = reinterpret_cast<const uint4 *>(filter.tables + offset) + lane;
    uint4 words = __ldg(fragments + (step * DIGITS + digit) * 32);
    return {{words.x, words.y, words.z, words.w}};
  }

  /* Starts copying the source rows from `row` on. What lies outside the picture has zero taps. */
  DEVICE void fetch(int stage, int left_byte, int row) const {
    constexpr int LANES = THREADS / STAGE_ROWS;
    const Picture &picture = filter.picture;
    int index = threadIdx.x / LANES, x = threadIdx.x % LANES * CHUNK_BYTES;
    int end = min(filter.bands.row_bytes, picture.left + picture.bytes - left_byte);
    if (!picture.has_row(row + index))
      return;
    const uint8_t *from = picture.top + ptrdiff_t(row + index) * picture.stride + left_byte;
    auto to = uint32_t(__cvta_generic_to_shared(stages)) +
              (stage * STAGE_ROWS + index) * filter.bands.pitch;
#pragma unroll 1
    for (; x < end; x += LANES * CHUNK_BYTES)
      asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to + x),
                   "l"(from + x));
  }

  /* Filters one tile of a stage's two slices across. `samples` is this thread's first. */
  DEVICE void across(const uint8_t *samples, int fragments, Piece &first, Piece &second) const {
    constexpr int PARTS = STAGE_ROWS / 8;
    Product<BYTES + DIGITS - 1, Whole> products[PARTS] = {};
    if (narrow)
      for (auto &product : products)
        product.place[0] = {{128, 128, 128, 128}};
    for_steps(filter.bands.across_steps, [&](int step) {
      Words<2 * BYTES * PARTS> values;
#pragma unroll
      for (int part = 0; part < PARTS; part++) {
        auto loaded = *reinterpret_cast<const Words<2 * BYTES> *>(
            samples + 8 * part * filter.bands.pitch + step * CIF_BAND_STEP * BYTES);
#pragma unroll
        for (int i = 0; i < 2 * BYTES; i++)
          values.at[2 * BYTES * part + i] = loaded.at[i];
      }
      Chunk taps[DIGITS];
#pragma unroll
      for (int digit = 0; digit < DIGITS; digit++)
        taps[digit] = fragment(fragments, step, digit);
      filter.picture.negation.template decode<BYTES>(values, filter.picture.coding);
#pragma unroll
      for (int part = 0; part < PARTS; part++)
#pragma unroll
        for (int byte = 0; byte < BYTES; byte++) {
          auto from = [=](int i) { return i * BYTES + byte; };
#pragma unroll
          for (int digit = 0; digit < DIGITS; digit++)
            multiply(products[part].place[byte + digit], taps[digit],
                     values.shuffled(2 * part, from), values.shuffled(2 * part + 1, from), false);
        }
    });
    first = split(products[0], products[1]);
    second = split(products[2], products[3]);
  }

  /* Rounds a slice's products as cif_filter_between() does, and splits them into digits. */
  template <class Half> DEVICE Piece split(const Half &upper, const Half &lower) const {
    Piece piece;
#pragma unroll
    for (int column = 0; column < 2; column++) {
      Words<4> rows;
#pragma unroll
      for (int i = 0; i < 4; i++) {
        Whole whole = (i < 2 ? upper : lower).whole(2 * column + i % 2);
        rows.at[i] = narrow ? whole : cif_round_shift(whole, filter.across_shift);
      }
      /* Narrow sums drop exactly their lowest byte. */
      auto pairs = [&](int row, int byte) {
        return rows.gather(4 * row + byte, 4 * row + 4 + byte, 4 * row + byte + 1,
                           4 * row + 5 + byte);
      };
#pragma unroll
      for (int digit = 0; digit < BETWEEN; digit++) {
        int byte = digit / 2 * 2 + narrow;
        piece.at[2 * digit + column] =
            __byte_perm(pairs(0, byte), pairs(2, byte), digit % 2 ? 0x7632 : 0x5410);
      }
    }
    return piece;
  }

  /* Filters one tile down from the slice in `slot` on: 4 samples each of two rows 8 apart. */
  DEVICE void down(int slot, int tile, int fragments, Words<BYTES> (&rows)[2]) const {
    constexpr int NARROW_SHIFT = 20;
    Product<BETWEEN + DIGITS - 1, Whole> products[2] = {};
    if (narrow)
      for (auto &product : products)
        for (int &sum : product.place[0].at)
          sum = 1 << (NARROW_SHIFT - 1);
    for_steps((filter.bands.slices + 1) / 2, [&](int step) {
      Piece upper = piece(slot, tile), lower = piece(next_slot(slot), tile);
      slot = next_slot(next_slot(slot));
#pragma unroll
      for (int digit = 0; digit < DIGITS; digit++) {
        Chunk taps = fragment(fragments, step, digit);
#pragma unroll
        for (int i = 0; i < 2 * BETWEEN; i++)
          multiply(products[i % 2].place[i / 2 + digit], taps, upper.at[i], lower.at[i],
                   i / 2 == BETWEEN - 1);
      }
    });
#pragma unroll
    for (int row = 0; row < 2; row++) {
      auto value = [&](int i) {
        Whole whole = products[i / 2].whole(2 * row + i % 2);
        return narrow ? int(whole >> NARROW_SHIFT) : cif_round_shift(whole, filter.down_shift);
      };
      if constexpr (BYTES == 1)
        rows[row] = {{saturate_bytes(value(0), value(1), value(2), value(3))}};
      else
        rows[row] = {{filter.picture.coding.saturate(value(0), value(1)),
                      filter.picture.coding.saturate(value(2), value(3))}};
    }
  }

  /* Neighbouring threads trade one tile's samples for the other's, to store whole sectors. */
  DEVICE void finish_tile(int slot, int down_tile, int fragments) const {
    Words<BYTES> rows[CIF_BAND_WARP_TILES][2];
#pragma unroll
    for (int tile = 0; tile < CIF_BAND_WARP_TILES; tile++)
      down(slot, tile, fragments, rows[tile]);
    bool odd = lane % 2;
    int x = (blockIdx.x * CIF_BAND_WARPS + threadIdx.x / 32) * 32 + odd * TILE + lane / 2 % 2 * 8;
#pragma unroll
    for (int row = 0; row < 2; row++) {
      Words<2 * BYTES> words;
#pragma unroll
      for (int i = 0; i < BYTES; i++) {
        uint32_t left = rows[0][row].at[i], right = rows[1][row].at[i];
        uint32_t traded = __shfl_xor_sync(~0u, odd ? left : right, 1);
        words.at[i] = odd ? traded : left;
        words.at[BYTES + i] = odd ? right : traded;
      }
      int y = down_tile * TILE + 8 * row + lane / 4;
      filter.target.store(words, x * BYTES, filter.flip_y ? filter.target.rows - 1 - y : y);
    }
  }

  DEVICE void run(int block_row) const {
    const CifBands &bands = filter.bands;
    auto tiles = [&](size_t offset) {
      return reinterpret_cast<const int2 *>(filter.tables + offset);
    };
    const int2 *across_tiles = tiles(bands.across_tiles) + blockIdx.x * CIF_BAND_STRIP_TILES;
    const int2 *down_tiles = tiles(bands.down_tiles);
    int down_tile = block_row * filter.block_tiles;
    int end_tile = min(down_tile + filter.block_tiles, bands.down_count);

    int2 own = __ldg(across_tiles + lane % CIF_BAND_STRIP_TILES),
         next = __ldg(down_tiles + down_tile);
    int first_slice = next.x;
    int n_stages = (__ldg(down_tiles + end_tile - 1).x - first_slice + bands.slices + 1) / 2;
    int left_byte = __reduce_min_sync(~0u, own.x) * BYTES & -CHUNK_BYTES;
    int offsets[CIF_BAND_WARP_TILES], fragments[CIF_BAND_WARP_TILES];
#pragma unroll
    for (int tile = 0; tile < CIF_BAND_WARP_TILES; tile++) {
      int index = threadIdx.x / 32 * CIF_BAND_WARP_TILES + tile;
      offsets[tile] = lane / 4 * bands.pitch - left_byte +
                      (__shfl_sync(~0u, own.x, index) + lane % 4 * 8) * BYTES;
      fragments[tile] = __shfl_sync(~0u, own.y, index);
    }
    auto fetch_stage = [&](int stage) {
      if (stage < n_stages)
        fetch(stage % CIF_BAND_STAGES, left_byte,
              bands.first_row + first_slice * TILE + stage * STAGE_ROWS);
      asm volatile("cp.async.commit_group;");
    };

    await_previous_kernel();
    for (int stage = 0; stage < CIF_BAND_STAGES - 1; stage++)
      fetch_stage(stage);
    for (int stage = 0, slot = 0; stage < n_stages; stage++) {
      asm volatile("cp.async.wait_group %0;" ::"n"(CIF_BAND_STAGES - 2) : "memory");
      __syncthreads();
      fetch_stage(stage + CIF_BAND_STAGES - 1);
      const uint8_t *rows = stages + stage % CIF_BAND_STAGES * STAGE_ROWS * bands.pitch;
#pragma unroll
      for (int tile = 0; tile < CIF_BAND_WARP_TILES; tile++)
        across(rows + offsets[tile], fragments[tile], piece(slot, tile),
               piece(next_slot(slot), tile));
      slot = next_slot(next_slot(slot));

      int end_slice = first_slice + 2 * (stage + 1);
      while (down_tile < end_tile && next.x + bands.slices <= end_slice) {
        int2 current = next;
        next = __ldg(down_tiles + min(down_tile + 1, end_tile - 1));
        int from = slot - (end_slice - current.x);
        finish_tile(from < 0 ? from + bands.slices + 1 : from, down_tile++, current.y);
      }
    }
  }
};

#endif

template <int BYTES, int DIGITS>
__global__ __launch_bounds__(THREADS, resident_blocks(BYTES, DIGITS)) void filter_kernel(
    const __grid_constant__ Planes<Filter> planes) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ Chunk shared[];
  using Block = Strip<BYTES, DIGITS>;
  int block_row = blockIdx.y;
  const Filter &filter = planes.find(block_row);
  uint8_t *stages = reinterpret_cast<uint8_t *>(shared);
  auto *ring = reinterpret_cast<typename Block::Piece *>(stages + filter.stages * STAGE_ROWS *
                                                                      filter.bands.pitch);
  if (blockIdx.x < filter.bands.strips)
    Block{filter, stages, ring + threadIdx.x, int(threadIdx.x % 32)}.run(block_row);
#endif
}

using Kernel = void (*)(Planes<Filter>);
const Kernel KERNELS[2][2] = {{filter_kernel<1, 2>, filter_kernel<1, 3>},
                              {filter_kernel<2, 2>, filter_kernel<2, 3>}};

/* Enough for `tiles` tiles down, which is fewer than all where a block makes just one. */
int stages_for(const CifBands &bands, int tiles) {
  return tiles == 1 ? cif_min(cif_divide_up(bands.slices, 2), CIF_BAND_STAGES) : CIF_BAND_STAGES;
}

int shared_bytes(const CifLaunch *launch, int tiles) {
  int most = 0;
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++)
    most = cif_max(most, cif_band_shared_bytes(work->bands, work->pass->layout.bytes,
                                               stages_for(work->bands, tiles)));
  return most;
}

/* The shortest walk down at which all blocks run at once. Each block filters across the rows that
 * it shares with the next again, so more blocks than that only add work. */
int block_tiles(const CifLaunch *launch) {
  constexpr int RESERVED_BYTES = 1024; /* of shared memory, by CUDA, for each block */
  const CifGpu &gpu = *launch->gpu;
  const CifWork &first = launch->works[0];
#ifdef TUNING
  if (getenv("TILES"))
    return atoi(getenv("TILES"));
#endif
  for (int tiles = 1;; tiles++) {
    int blocks = 0;
    for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++)
      blocks += work->bands.strips * cif_divide_up(work->bands.down_count, tiles);
    int resident = cif_min(resident_blocks(first.pass->layout.bytes, first.bands.digits),
                           gpu.shared_bytes_per_multiprocessor /
                               (shared_bytes(launch, tiles) + RESERVED_BYTES));
    if (blocks <= resident * gpu.multiprocessors || tiles >= first.bands.down_count)
      return tiles;
  }
}

} // namespace

cudaError_t cif_tensor_filter_init(CifGpu *gpu) {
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
  int tiles = block_tiles(launch);
  for (const CifWork *work = launch->works; work < launch->works + launch->n_works; work++) {
    const CifPass &pass = *work->pass;
    int between_bits = cif_between_bits(pass.layout);
    planes.add({Picture(*work), Target(*work), work->bands, launch->tables,
                pass.filter.across->bits - between_bits, pass.filter.down->bits + between_bits,
                pass.orientation.flip_y, tiles, stages_for(work->bands, tiles)},
               work->bands.strips, cif_divide_up(work->bands.down_count, tiles));
  }
  const CifWork &first = launch->works[0];
  return start(launch, KERNELS[first.pass->layout.bytes - 1][first.bands.digits - 2], THREADS,
               planes, shared_bytes(launch, tiles));
}
