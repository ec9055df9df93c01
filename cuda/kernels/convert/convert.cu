/* Any conversion, in one launch; see tile.cuh. */
#include "cuda/kernels/common/capabilities.cuh"
#include "cuda/kernels/convert/arrange.cuh"
#include "cuda/kernels/convert/demosaic.cuh"
#include "cuda/kernels/convert/mix.cuh"
#include "cuda/kernels/convert/read.cuh"
#include "cuda/kernels/convert/rim.cuh"
#include "cuda/kernels/convert/write.cuh"

namespace {

DEVICE void fetch_light(const Conversion &conversion) {
#pragma unroll 4
  for (int i = threadIdx.x; i < conversion.light_bytes / CHUNK_BYTES; i += blockDim.x)
    __pipeline_memcpy_async(&shared_at<Chunk>(0) + i,
                            reinterpret_cast<const Chunk *>(conversion.light) + i, CHUNK_BYTES);
}

DEVICE void prefetch_sources(const Conversion &conversion, int2 tile) {
  for_slots(conversion.n_sources, [&](auto slot) { prefetch(conversion.sources[slot], tile); });
}

/* With `looks_ahead`, memory stays busy with later tiles while this one is computed. */
template <int BYTES>
DEVICE void make_components(const Conversion &conversion, bool looks_ahead, int2 tile) {
  const Source *sources = conversion.sources;
  int count = conversion.n_sources;
  bool is_mosaic = conversion.is_mosaic;
  for_slots(count, [&](auto slot) { fetch(sources[slot], is_mosaic, tile); });
  __pipeline_commit();
  if (looks_ahead)
    prefetch_sources(conversion, {tile.x, tile.y + conversion.resident_tile_rows});
  __pipeline_wait_prior(0);
  __syncthreads();
  for_slots(count, [&](auto slot) {
    Reader<BYTES>{sources[slot], conversion.flip_x, tile}.template read<slot>();
  });
  __syncthreads();
  for_slots(count, [&](auto slot) { set_margins<BYTES>(sources[slot], tile); });
  if (is_mosaic) {
    demosaic<BYTES>(conversion.mosaic, sources[0]);
    __syncthreads();
  }
}

/* Small blocks, so that a multiprocessor has some in each phase. Light's share its tables. */
constexpr int threads_of(bool has_light) {
  return has_light ? 256 : 128;
}
constexpr int blocks_of(bool has_light) {
  return has_light ? 4 : 7;
}

/* Light has a kernel of its own, to spare the rest its registers and code. */
template <int BYTES, bool HAS_LIGHT>
__global__ __launch_bounds__(threads_of(HAS_LIGHT), blocks_of(HAS_LIGHT)) void convert_kernel(
    const __grid_constant__ Conversion conversion) {
  /* The last row goes first, or its rim would be made while the rest of the GPU is idle. */
  int2 tile = {int(blockIdx.x),
               conversion.first_tile_row + int(blockIdx.y ? blockIdx.y : gridDim.y) - 1};
  if (threadIdx.x < CONSTANT_BYTES / 4)
#pragma unroll
    for (int i = 0; i < CIF_MAX_MIXES; i++)
      shared_at<uint32_t>(conversion.constants_offset + i * CONSTANT_BYTES + 4 * threadIdx.x) =
          conversion.constants[i];
  if (int(blockIdx.y) < conversion.resident_tile_rows)
    prefetch_sources(conversion, tile);
  await_previous_kernel();
  if (contains(conversion.covered_tiles, tile)) {
    if (HAS_LIGHT)
      fetch_light(conversion);
    make_components<BYTES>(conversion, !HAS_LIGHT, tile);
    mix_all<BYTES, HAS_LIGHT>(conversion);
    __syncthreads();
    mix_rims<BYTES, HAS_LIGHT>(conversion, tile);
  } else {
    __syncthreads();
  }
  for_slots(conversion.n_outputs, [&](auto slot) {
    Writer<BYTES>{conversion.outputs[slot], tile}.template write<slot>();
  });
}

const LargeKernel shallow_kernel{convert_kernel<1, false>}, deep_kernel{convert_kernel<2, false>},
    light_kernel{convert_kernel<2, true>};

/* Tiles are as tall as shared memory allows, if there are enough for every multiprocessor. Light
 * and the demosaic's extra rows for chroma cost so much that their tiles are taller. */
Arrangement arrange(const CifLaunch *launch) {
  const CifWork &work = launch->works[0];
  const CifConversion &plan = *work.pass->conversion;
  bool is_tall = plan.light || (plan.is_mosaic && plan.mixes[plan.n_mixes - 1].sub_x > 1);
  int room = cif_min(is_tall ? 74 << 10 : 48 << 10, launch->gpu->shared_bytes_per_block);
  for (int tile_height = is_tall ? 32 : 16;; tile_height /= 2) {
    Arrangement arrangement(work, launch->tables, tile_height, threads_of(plan.light));
    int blocks = int(arrangement.grid.x * arrangement.grid.y);
    if (arrangement.shared_bytes <= room &&
        (tile_height <= 4 || blocks >= 2 * launch->gpu->multiprocessors))
      return arrangement;
  }
}

} // namespace

cudaError_t cif_launch_convert(const CifLaunch *launch) {
  const CifGpu *gpu = launch->gpu;
  Arrangement arrangement = arrange(launch);
  bool has_light = arrangement.conversion.light;
  int blocks =
      cif_min(blocks_of(has_light), gpu->shared_bytes_per_block / arrangement.shared_bytes);
  arrangement.conversion.resident_tile_rows =
      blocks * gpu->multiprocessors / int(arrangement.grid.x);
  return start(gpu, launch->stream,
               has_light                      ? convert_kernel<2, true>
               : arrangement.value_bytes == 2 ? convert_kernel<2, false>
                                              : convert_kernel<1, false>,
               arrangement.grid, threads_of(has_light), arrangement.conversion,
               arrangement.shared_bytes);
}
