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

template <int BYTES>
DEVICE void make_components(const Conversion &conversion, bool is_mosaic, int2 tile) {
  const Source *sources = conversion.sources;
  int count = is_mosaic ? 1 : conversion.n_sources;
  for_slots(count, [&](auto slot) { fetch(sources[slot], is_mosaic, tile); });
  __pipeline_commit();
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
  await_previous_kernel();
  if (contains(conversion.covered_tiles, tile)) {
    if (HAS_LIGHT)
      fetch_light(conversion);
    make_components<BYTES>(conversion, conversion.is_mosaic, tile);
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

const LargeKernel light_kernel{convert_kernel<2, true>};

/* The tallest tile that leaves room for four blocks a multiprocessor and keeps all of them busy. */
Arrangement arrange(const CifLaunch *launch) {
  const CifWork &work = launch->works[0];
  int room = work.pass->conversion->light ? cif_min(55 << 10, launch->gpu->shared_bytes_per_block)
                                          : 48 << 10;
  for (int tile_height = 32;; tile_height /= 2) {
    Arrangement arrangement(work, launch->tables, tile_height);
    int blocks = int(arrangement.grid.x * arrangement.grid.y);
    if (arrangement.shared_bytes <= room &&
        (tile_height <= 4 || blocks >= 2 * launch->gpu->multiprocessors))
      return arrangement;
  }
}

} // namespace

cudaError_t cif_launch_convert(const CifLaunch *launch) {
  Arrangement arrangement = arrange(launch);
  bool has_light = arrangement.conversion.light;
  return start(launch->gpu, launch->stream,
               has_light                      ? convert_kernel<2, true>
               : arrangement.value_bytes == 2 ? convert_kernel<2, false>
                                              : convert_kernel<1, false>,
               arrangement.grid, threads_of(has_light), arrangement.conversion,
               arrangement.shared_bytes);
}
