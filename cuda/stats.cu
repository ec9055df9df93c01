/* The sum, minimum and maximum of each component. */
#include "cuda/launch.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;

struct Measuring {
  CifComponent components[CIF_MAX_CHANNELS];
  CifRows planes[CIF_MAX_CHANNELS];
  CifComponentStats *stats;
};

__global__
__launch_bounds__(THREADS) void stats_kernel(const __grid_constant__ Measuring measuring) {
  __shared__ unsigned long long block_sum;
  __shared__ int block_depth, block_max;
  CifComponent component = measuring.components[blockIdx.x];
  CifRows plane = measuring.planes[blockIdx.x];
  if (threadIdx.x == 0)
    block_sum = block_depth = block_max = 0;
  __syncthreads();
  await_previous_kernel();

  unsigned long long sum = 0;
  int low = cif_sample_max(component.layout), high = 0;
  for (int y = blockIdx.y; y < component.height; y += gridDim.y) {
    const uint8_t *row = plane.data + y * plane.stride + component.offset;
#pragma unroll 8
    for (int x = threadIdx.x; x < component.width; x += THREADS) {
      int value = cif_sample_load(component.layout, row + x * component.step);
      sum += value, low = min(low, value), high = max(high, value);
    }
  }
  for (int distance = 16; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0)
    atomicAdd(&block_sum, sum);
  atomicMax(&block_depth, cif_sample_max(component.layout) - low);
  atomicMax(&block_max, high);
  __syncthreads();
  if (threadIdx.x == 0) {
    CifComponentStats *stats = measuring.stats + blockIdx.x;
    atomicAdd(reinterpret_cast<unsigned long long *>(&stats->sum), block_sum);
    atomicMax(&stats->min, block_depth);
    atomicMax(&stats->max, block_max);
  }
}

} // namespace

cudaError_t cif_launch_stats(const CifGpu *gpu, cudaStream_t stream, const CifRows *planes,
                             const CifComponent *components, int n_components,
                             CifComponentStats *stats) {
  Measuring measuring = {};
  measuring.stats = stats;
  for (int i = 0; i < n_components; i++)
    measuring.components[i] = components[i], measuring.planes[i] = planes[components[i].plane];
  int rows = cif_divide_up(gpu->multiprocessors * BLOCKS_PER_MULTIPROCESSOR, n_components);
  return start(gpu, stream, stats_kernel, dim3(n_components, cif_min(rows, components[0].height)),
               THREADS, measuring);
}
