/* The sum, minimum and maximum of each component. A thread keeps to one chunk of each row, so it
 * need not know which component a sample belongs to until the end. */
#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/common/words.cuh"

namespace {

constexpr int BLOCK_WIDTH = 32, BLOCK_HEIGHT = 8, BLOCKS_PER_MULTIPROCESSOR = 3;

struct Plane {
  CifRows rows;
  int bytes, height; /* of the rows */
  int row_step;
  Coding coding;
  int n_components;
  CifComponent components[CIF_MAX_CHANNELS];
  CifComponentStats *stats[CIF_MAX_CHANNELS];
};

/* For each sample of a chunk. The extremes are in halves of words, in the order of half(). */
template <int BYTES> class Tally {
  static constexpr int SAMPLES = CHUNK_BYTES / BYTES;
  uint32_t sums[SAMPLES] = {}, inverted_lows[SAMPLES / 2] = {}, highs[SAMPLES / 2] = {};

  static DEVICE int half(const uint32_t *pairs, int sample) {
    return pairs[sample / 2] >> sample % 2 * 16 & 0xffff;
  }

public:
  DEVICE void add(Chunk chunk, const Coding &coding) {
#pragma unroll
    for (int i = 0; i < SAMPLES / 2; i++) {
      uint32_t pair = BYTES == 1 ? __byte_perm(chunk.at[i / 2], 0, i % 2 ? 0x4342 : 0x4140)
                                 : coding.decode(chunk.at[i]);
      inverted_lows[i] = __vmaxu2(inverted_lows[i], pair ^ coding.mask);
      highs[i] = __vmaxu2(highs[i], pair);
      sums[2 * i] = __dp2a_lo(pair, 0x0001u, sums[2 * i]);
      sums[2 * i + 1] = __dp2a_lo(pair, 0x0100u, sums[2 * i + 1]);
    }
  }

  /* Of a component's samples in the chunk at byte x. */
  DEVICE CifComponentStats select(const CifComponent &component, int x) const {
    int end = component.offset + component.width * component.step - x;
    int next = (component.offset + (component.step - 1) * x) % component.step;
    CifComponentStats stats = {};
#pragma unroll
    for (int i = 0; i < SAMPLES; i++)
      if (i * BYTES == next && next < end) {
        next += component.step;
        stats = {stats.sum + sums[i], max(stats.min, half(inverted_lows, i)),
                 max(stats.max, half(highs, i))};
      }
    return stats;
  }
};

DEVICE CifComponentStats join_warp(CifComponentStats stats) {
  for (int distance = 16; distance > 0; distance /= 2) {
    auto other = [=](auto value) { return __shfl_xor_sync(~0u, value, distance); };
    stats = {stats.sum + other(stats.sum), max(stats.min, other(stats.min)),
             max(stats.max, other(stats.max))};
  }
  return stats;
}

template <int BYTES>
__global__ __launch_bounds__(
    BLOCK_WIDTH *BLOCK_HEIGHT,
    BLOCKS_PER_MULTIPROCESSOR) void stats_kernel(const __grid_constant__ Planes<Plane> planes) {
  __shared__ CifComponentStats of_warps[CIF_MAX_CHANNELS][BLOCK_HEIGHT];
  int block_row = blockIdx.y, x = (blockIdx.x * BLOCK_WIDTH + threadIdx.x) * CHUNK_BYTES;
  const Plane &plane = planes.find(block_row);
  if (blockIdx.x * BLOCK_WIDTH * CHUNK_BYTES >= plane.bytes)
    return;
  await_previous_kernel();

  Tally<BYTES> tally;
  if (x < plane.bytes)
#pragma unroll 4
    for (int y = block_row * BLOCK_HEIGHT + threadIdx.y; y < plane.height; y += plane.row_step)
      tally.add(*reinterpret_cast<const Chunk *>(plane.rows.data + y * plane.rows.stride + x),
                plane.coding);
  for (int i = 0; i < plane.n_components; i++) {
    CifComponentStats stats = join_warp(tally.select(plane.components[i], x));
    if (threadIdx.x == 0)
      of_warps[i][threadIdx.y] = stats;
  }
  __syncthreads();
  if (threadIdx.y >= plane.n_components)
    return;
  CifComponentStats stats = join_warp(
      threadIdx.x < BLOCK_HEIGHT ? of_warps[threadIdx.y][threadIdx.x] : CifComponentStats{});
  if (threadIdx.x == 0) {
    CifComponentStats *total = plane.stats[threadIdx.y];
    atomicAdd(reinterpret_cast<unsigned long long *>(&total->sum), stats.sum);
    atomicMax(&total->min, stats.min);
    atomicMax(&total->max, stats.max);
  }
}

} // namespace

cudaError_t cif_launch_stats(const CifGpu *gpu, cudaStream_t stream, const CifRows *rows,
                             const CifComponent *components, int n_components,
                             CifComponentStats *stats) {
  Plane measured[CIF_MAX_PLANES] = {};
  for (int i = 0; i < n_components; i++) {
    CifComponent component = components[i];
    Plane &plane = measured[component.plane];
    plane.rows = rows[component.plane];
    plane.bytes =
        cif_max(plane.bytes, component.offset + (component.width - 1) * component.step + 1);
    plane.height = component.height;
    plane.coding = Coding(component.layout);
    plane.stats[plane.n_components] = stats + i;
    plane.components[plane.n_components++] = component;
  }
  auto blocks_across = [](const Plane &plane) {
    return cif_divide_up(plane.bytes, BLOCK_WIDTH * CHUNK_BYTES);
  };
  int strip_rows = 0;
  for (const Plane &plane : measured)
    strip_rows += blocks_across(plane) * plane.height;
  /* A little more than an even share, so that rounding up leaves no block for a second wave. */
  int block_rows = cif_max(strip_rows * 9 / 8 / (gpu->multiprocessors * BLOCKS_PER_MULTIPROCESSOR),
                           4 * BLOCK_HEIGHT);
  Planes<Plane> planes;
  for (Plane &plane : measured) {
    int blocks_down = cif_divide_up(plane.height, block_rows);
    plane.row_step = blocks_down * BLOCK_HEIGHT;
    planes.add(plane, blocks_across(plane), blocks_down);
  }
  return start(gpu, stream, components->layout.bytes == 1 ? stats_kernel<1> : stats_kernel<2>,
               planes.grid, dim3(BLOCK_WIDTH, BLOCK_HEIGHT), planes);
}
