/* Any conversion, in one launch; see tile.cuh and subsample.cuh. */
#include "cuda/kernels/common/capabilities.cuh"
#include "cuda/kernels/convert/arrange.cuh"
#include "cuda/kernels/convert/demosaic.cuh"
#include "cuda/kernels/convert/mix.cuh"
#include "cuda/kernels/convert/read.cuh"
#include "cuda/kernels/convert/rim.cuh"
#include "cuda/kernels/convert/subsample.cuh"
#include "cuda/kernels/convert/write.cuh"

namespace {

DEVICE void fetch_light(const Conversion &conversion) {
#pragma unroll 4
  for (int i = threadIdx.x; i < conversion.light_bytes / CHUNK_BYTES; i += blockDim.x)
    __pipeline_memcpy_async(&shared_at<Chunk>(0) + i,
                            reinterpret_cast<const Chunk *>(conversion.light) + i, CHUNK_BYTES);
}

DEVICE void prefetch_sources(const Conversion &conversion, int2 tile) {
  for_slots(conversion.n_sources, [&](auto slot) {
    if (!conversion.sources[slot].is_borrowed)
      prefetch(conversion.sources[slot], tile);
  });
}

/* Each has a kernel of its own, which spares the simpler ones registers and code. */
enum Arithmetic { NO_ARITHMETIC, MATRICES, LIGHT };

template <int BYTES, Arithmetic ARITHMETIC>
DEVICE void make_components(const Conversion &conversion, int2 tile) {
  const Source *sources = conversion.sources;
  int count = conversion.n_sources;
  bool is_mosaic = ARITHMETIC != NO_ARITHMETIC && conversion.is_mosaic;
  for_slots(count, [&](auto slot) {
    if (!sources[slot].is_borrowed)
      fetch(sources[slot], is_mosaic, tile);
  });
  __pipeline_commit();
  /* Memory stays busy with later tiles meanwhile, unless it would be idle anyway. */
  if (ARITHMETIC != LIGHT)
    prefetch_sources(conversion, {tile.x, tile.y + conversion.resident_tile_rows});
  __pipeline_wait_prior(0);
  __syncthreads();
  for_slots(count, [&](auto slot) {
    Reader<BYTES>{sources[slot], conversion.flip_x, tile}.template read<slot>();
  });
  __syncthreads();
  if (ARITHMETIC != NO_ARITHMETIC)
    for_slots(count, [&](auto slot) { set_margins<BYTES>(sources[slot], tile); });
  if (is_mosaic) {
    demosaic<BYTES>(conversion.mosaic, sources[0]);
    __syncthreads();
  }
}

/* Small blocks, so that a multiprocessor has some in each phase. Light's share its tables. */
constexpr int threads_of(Arithmetic arithmetic) {
  return arithmetic == LIGHT ? 256 : 128;
}
constexpr int blocks_of(Arithmetic arithmetic) {
#if __CUDA_ARCH__ == 750 /* it holds 1,024 threads */
  return arithmetic == LIGHT ? 4 : 7;
#else
  return arithmetic == LIGHT ? 4 : arithmetic == MATRICES ? 7 : 12;
#endif
}

template <int BYTES, Arithmetic ARITHMETIC>
__global__ __launch_bounds__(threads_of(ARITHMETIC), blocks_of(ARITHMETIC)) void convert_kernel(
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
    if (ARITHMETIC == LIGHT)
      fetch_light(conversion);
    make_components<BYTES, ARITHMETIC>(conversion, tile);
    if (ARITHMETIC != NO_ARITHMETIC) {
      mix_all<BYTES, ARITHMETIC == LIGHT>(conversion);
      __syncthreads();
      mix_rims<BYTES, ARITHMETIC == LIGHT>(conversion, tile);
    }
  } else {
    __syncthreads();
  }
  for_slots(conversion.n_outputs, [&](auto slot) {
    Writer<BYTES>{conversion.outputs[slot], tile}.template write<slot>();
  });
}

const LargeKernel shallow_kernel{convert_kernel<1, MATRICES>},
    deep_kernel{convert_kernel<2, MATRICES>}, light_kernel{convert_kernel<2, LIGHT>};

/* Tiles have 16 rows, or 32 where light or the demosaic's rows for chroma cost most. They have
 * fewer to fit shared memory, or to give every multiprocessor some; but not for that with
 * `general_only`, so that small frames can test tall tiles. */
Arrangement arrange(const CifLaunch *launch) {
  const CifWork &work = launch->works[0];
  const CifConversion &plan = *work.pass->conversion;
  bool is_tall = plan.light || (plan.is_mosaic && plan.mixes[plan.n_mixes - 1].sub_x > 1);
  int room = cif_min(is_tall ? 74 << 10 : 48 << 10, launch->gpu->shared_bytes_per_block);
  for (int tile_height = is_tall ? 32 : 16;; tile_height /= 2) {
    Arrangement arrangement(work, launch->tables, tile_height,
                            threads_of(plan.light ? LIGHT : MATRICES));
    int blocks = int(arrangement.grid.x * arrangement.grid.y);
    if (arrangement.shared_bytes <= room && (tile_height <= 4 || launch->gpu->general_only ||
                                             blocks >= 2 * launch->gpu->multiprocessors))
      return arrangement;
  }
}

} // namespace

cudaError_t cif_launch_convert(const CifLaunch *launch) {
  const CifGpu *gpu = launch->gpu;
  if (Subsampling job; !gpu->general_only && describe_subsampling(launch->works[0], job))
    return launch_subsampling(launch, job);
  Arrangement arrangement = arrange(launch);
  const Conversion &conversion = arrangement.conversion;
  bool is_shallow = arrangement.value_bytes == 1;
  Arithmetic arithmetic = conversion.light                 ? LIGHT
                          : arrangement.only_moves_bytes() ? NO_ARITHMETIC
                                                           : MATRICES;
  int blocks = cif_min(blocks_of(arithmetic),
                       gpu->shared_bytes_per_multiprocessor / arrangement.shared_bytes);
  arrangement.conversion.resident_tile_rows =
      blocks * gpu->multiprocessors / int(arrangement.grid.x);
  return start(gpu, launch->stream,
               arithmetic == LIGHT           ? convert_kernel<2, LIGHT>
               : arithmetic == NO_ARITHMETIC ? convert_kernel<1, NO_ARITHMETIC>
               : is_shallow                  ? convert_kernel<1, MATRICES>
                                             : convert_kernel<2, MATRICES>,
               arrangement.grid, threads_of(arithmetic), arrangement.conversion,
               arrangement.shared_bytes);
}
