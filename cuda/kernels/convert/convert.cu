/* Any conversion, in one launch; see tile.cuh and direct.cuh. */
#include "cuda/kernels/common/capabilities.cuh"
#include "cuda/kernels/convert/arrange.cuh"
#include "cuda/kernels/convert/bayer-pixels.cuh"
#include "cuda/kernels/convert/bayer.cuh"
#include "cuda/kernels/convert/deep.cuh"
#include "cuda/kernels/convert/demosaic.cuh"
#include "cuda/kernels/convert/gamma.cuh"
#include "cuda/kernels/convert/hdr.cuh"
#include "cuda/kernels/convert/mix.cuh"
#include "cuda/kernels/convert/planar.cuh"
#include "cuda/kernels/convert/read.cuh"
#include "cuda/kernels/convert/rim.cuh"
#include "cuda/kernels/convert/subsample.cuh"
#include "cuda/kernels/convert/unpack.cuh"
#include "cuda/kernels/convert/upsample.cuh"
#include "cuda/kernels/convert/write.cuh"

namespace {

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
      fetch_tables(&shared_at<Chunk>(0), conversion.light, conversion.light_bytes);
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

const LargeKernel tile_kernels[] = {
    {convert_kernel<1, MATRICES>}, {convert_kernel<2, MATRICES>}, {convert_kernel<2, LIGHT>}};

/* Tiles have 16 rows, or 32 where light or the demosaic's rows for chroma cost most. They have
 * fewer to fit shared memory, or to give every multiprocessor some; but not for that with
 * `general_only`, so that small frames can test tall tiles. */
Arrangement arrange(const CifPass &pass, const CifGpu *gpu) {
  const CifConversion &plan = *pass.conversion;
  auto with_rows = [&](int rows) {
    return Arrangement(pass, rows, threads_of(plan.light ? LIGHT : MATRICES));
  };
  auto gives_each = [&](int rows, int blocks) {
    int tiles = Arrangement::tiles_across(pass) * cif_divide_up(pass.window.height, rows);
    return gpu->general_only || tiles >= blocks * gpu->multiprocessors;
  };
  bool is_tall = plan.light || (plan.is_mosaic && plan.mixes[plan.n_mixes - 1].sub_x > 1);
  int room = cif_min(is_tall ? 74 << 10 : 48 << 10, gpu->shared_bytes_per_block);
  /* Each phase's start counts for less in 24 rows, if as many blocks are at work. Halving shares
   * its threads out best with 16. */
  constexpr int BLOCKS = blocks_of(MATRICES);
  if (!is_tall && gives_each(24, BLOCKS))
    if (Arrangement tiles = with_rows(24); tiles.conversion.n_mixes > 0 && !tiles.has_rim() &&
                                           blocks_fit(gpu, BLOCKS, tiles.shared_bytes))
      return tiles;
  for (int rows = is_tall ? 32 : 16;; rows /= 2)
    if (rows <= 4 || gives_each(rows, 2))
      if (Arrangement tiles = with_rows(rows); tiles.shared_bytes <= room)
        return tiles;
}

/* Starts the kernel for this kind of job, if the conversion is one. */
template <class Job> bool starts(const CifLaunch *launch, cudaError_t &status) {
  Job job;
  if (!describe(launch->works[0], job))
    return false;
  status = start(launch, job);
  return true;
}

template <class... Jobs> bool starts_any(const CifLaunch *launch, cudaError_t &status) {
  return (starts<Jobs>(launch, status) || ...);
}

cudaError_t start_tiles(const CifLaunch *launch) {
  const CifWork &work = launch->works[0];
  const CifConversionSetup &setup = *work.setup;
  Conversion conversion = setup.tiles;
  place(conversion, work);
  conversion.light = light_of(launch);
  conversion.first_tile_row = work.top / setup.tile_height;
  dim3 grid(Arrangement::tiles_across(*work.pass),
            cif_divide_up(work.bottom, setup.tile_height) - conversion.first_tile_row);
  return start(launch->gpu, launch->stream, setup.tile_kernel, grid, setup.threads, conversion,
               setup.shared_bytes);
}

} // namespace

size_t cif_conversion_setup_bytes(void) {
  return sizeof(CifConversionSetup);
}

void cif_conversion_set_up(CifConversionSetup *setup, const CifPass *pass, const CifGpu *gpu) {
  Arrangement arrangement = arrange(*pass, gpu);
  Arithmetic arithmetic = pass->conversion->light          ? LIGHT
                          : arrangement.only_moves_bytes() ? NO_ARITHMETIC
                                                           : MATRICES;
  int blocks = cif_min(blocks_of(arithmetic),
                       gpu->shared_bytes_per_multiprocessor / arrangement.shared_bytes);
  setup->luma_table = luma_table(*pass);
  setup->tiles = arrangement.conversion;
  setup->tiles.resident_tile_rows =
      blocks * gpu->multiprocessors / Arrangement::tiles_across(*pass);
  setup->tile_kernel = arithmetic == LIGHT            ? convert_kernel<2, LIGHT>
                       : arithmetic == NO_ARITHMETIC  ? convert_kernel<1, NO_ARITHMETIC>
                       : arrangement.value_bytes == 1 ? convert_kernel<1, MATRICES>
                                                      : convert_kernel<2, MATRICES>;
  setup->tile_height = arrangement.tile_height;
  setup->threads = threads_of(arithmetic);
  setup->shared_bytes = arrangement.shared_bytes;
}

cudaError_t cif_launch_convert(const CifLaunch *launch) {
  if (cudaError_t status;
      !launch->gpu->general_only &&
      starts_any<Planar, Deep, Upsampling, Gamma, Unpacking, Subsampling, Bayer, BayerPixels, Hdr>(
          launch, status))
    return status;
  return start_tiles(launch);
}
