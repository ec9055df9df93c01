/* Grey or planes of YUV with samples of two bytes, to the same in any depth and with any gamma. No
 * sample moves, so a thread takes a chunk from each of a few rows: of luma in the first blocks of a
 * row of them, and of chroma's pairs in the rest. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"
#include "cuda/kernels/convert/light.cuh"

constexpr int DEEP_LANES = 32, DEEP_THREADS = 256, DEEP_ROWS = 4;
constexpr int DEEP_BLOCK_WIDTH = DEEP_LANES * YuvRows::WIDTH;
constexpr int DEEP_BLOCK_ROWS = DEEP_THREADS / DEEP_LANES * DEEP_ROWS;

struct Deep {
  Rows luma_from;
  ChromaRows chroma_from;
  Wording wording;
  Levels levels; /* of luma */
  YuvRows to;
  int2 luma_size, chroma_size; /* in samples; grey has none of chroma */
  int chroma_rows;             /* of a thread */
  int luma_blocks, first_block;
  const CifLight *gamma;
  CifLightSteps steps;
  CifMatrix luma;
  PairRow chroma[2];
};

/* A thread's first sample, and how many rows it has from there. */
struct DeepShare {
  int x, top, rows;

  DEVICE DeepShare(const Deep &job, int block, int2 size, int rows_each)
      : x(block * DEEP_BLOCK_WIDTH + threadIdx.x % DEEP_LANES * YuvRows::WIDTH),
        top(((job.first_block + blockIdx.y) * DEEP_THREADS + threadIdx.x) / DEEP_LANES * rows_each),
        rows(x < size.x ? min(size.y - top, rows_each) : 0) {}

  /* Calls visit(i, y) for each row. */
  template <class Visit> DEVICE void for_rows(Visit visit) const {
#pragma unroll
    for (int i = 0; i < DEEP_ROWS; i++)
      if (i < rows)
        visit(i, top + i);
  }
};

template <bool HAS_GAMMA> DEVICE void convert_deep_luma(const Deep &job) {
  DeepShare share(job, blockIdx.x, job.luma_size, DEEP_ROWS);
  Chunk chunks[DEEP_ROWS];
  auto from = [&](int y) { return &at_byte<Chunk>(job.luma_from, 2 * share.x, y); };
  share.for_rows([&](int, int y) { prefetch_to_l2(from(y)); });
  await_previous_kernel();
  share.for_rows([&](int i, int y) { chunks[i] = *from(y); });
  const CifLight *gamma = HAS_GAMMA ? await_gamma(job.gamma) : nullptr;
  share.for_rows([&](int i, int y) {
    Chunk values = chunk_of([&](int k) { return job.wording.values_of(chunks[i].at[k]); });
    job.levels.apply<2>(values);
    auto result = [&](int k) {
      int value[3] = {half_of(values.at[k / 2], k % 2)};
      if (HAS_GAMMA) {
        CifLightSteps steps = steps_of(LIGHT_GAMMA, job.steps);
        cif_light_pass(gamma, &steps, value);
      }
      return cif_matrix_row(&job.luma, 0, value[0], 0, 0);
    };
    job.to.store_luma(result, share.x, y);
  });
}

static DEVICE void convert_deep_chroma(const Deep &job) {
  DeepShare share(job, blockIdx.x - job.luma_blocks, job.chroma_size, job.chroma_rows);
  Chunk chunks[DEEP_ROWS];
  await_previous_kernel();
  share.for_rows([&](int i, int y) { chunks[i] = job.chroma_from.load<2, 4>(2 * share.x, y); });
  share.for_rows([&](int i, int y) {
    auto result = [&](int k) {
      uint32_t pair = job.wording.values_of(chunks[i].at[k / 2]);
      return job.chroma[k % 2].apply(half_of(pair, 0), half_of(pair, 1));
    };
    job.to.store_chroma(result, share.x, y);
  });
}

template <bool HAS_GAMMA>
__global__ __launch_bounds__(DEEP_THREADS) void deep_kernel(const __grid_constant__ Deep job) {
  if (int(blockIdx.x) < job.luma_blocks)
    convert_deep_luma<HAS_GAMMA>(job);
  else
    convert_deep_chroma(job);
}

static bool describe_deep_chroma(const CifWork &work, Deep &job) {
  const CifPass &pass = *work.pass;
  const CifMix &mix = pass.conversion->mixes[chroma_channel(pass, 0).mix];
  job.chroma_size = {2 * pass.targets[1].width, pass.targets[1].height};
  job.chroma_rows = DEEP_ROWS / mix.sub_y;
  return find_recolouring(work, {mix.sub_x, mix.sub_y}, job.chroma_from, job.to.chroma, job.chroma);
}

static bool describe(const CifWork &work, Deep &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &luma = plan.mixes[0];
  CifLayout from = pass.source.layout, to = pass.target.layout;
  job = {};
  job.to = YuvRows(work);
  if (from.channels != 1 || from.bytes != 2 || from.big_endian || to.channels != 1 ||
      to.big_endian || luma.n_inputs != 1 || luma.matrix.weights[0][1] ||
      luma.matrix.weights[0][2] || (plan.light && !plan.light->steps.is_gamma) ||
      !stays(luma.inputs[0]) || !fills(luma, pass.target) ||
      !find_aligned_rows(work, 0, job.luma_from) ||
      (pass.n_targets > 1 && !describe_deep_chroma(work, job)))
    return false;
  job.wording = Wording(from);
  job.levels = {plan.components[0].levels, 2};
  job.luma_size = {pass.target.width, pass.target.height};
  job.luma_blocks = cif_divide_up(pass.target.width, DEEP_BLOCK_WIDTH);
  job.first_block = work.top / DEEP_BLOCK_ROWS;
  job.luma = matrix_for(to.bytes, luma.matrix);
  if (plan.light)
    job.steps = plan.light->steps;
  return true;
}

static cudaError_t start(const CifLaunch *launch, Deep job) {
  job.gamma = light_of(launch);
  dim3 grid(job.luma_blocks + cif_divide_up(job.chroma_size.x, DEEP_BLOCK_WIDTH),
            cif_divide_up(launch->works[0].bottom, DEEP_BLOCK_ROWS) - job.first_block);
  return start(launch->gpu, launch->stream,
               job.steps.is_gamma ? deep_kernel<true> : deep_kernel<false>, grid, DEEP_THREADS,
               job);
}
