/* A gamma on pixels of three or four bytes. A thread takes four from each of a few rows. */
#pragma once

#include "cuda/kernels/convert/light.cuh"
#include "cuda/kernels/convert/pixels.cuh"

constexpr int GAMMA_LANES = 32, GAMMA_THREADS = 256, GAMMA_CHUNKS = 4;
constexpr int GAMMA_ROW_STEP = GAMMA_THREADS / GAMMA_LANES;
constexpr int GAMMA_ROWS = GAMMA_ROW_STEP * GAMMA_CHUNKS;

struct Gamma {
  Rows from;
  PixelRows to;
  int pixel_bytes, row_bytes; /* of the source */
  int height, first_block;
  const CifLight *light;
  int gamma_shift;
  CifMatrix to_signal, matrix;
  uint32_t pairs[3][2]; /* the first one's weights, for a pixel's bytes in their order */
  uint32_t byte_value;  /* 256, which as a constant would be a shift, on the busier unit */
};

static DEVICE uint32_t gamma_pixel(const Gamma &job, const CifLight *light, uint32_t pixel) {
  int values[3];
#pragma unroll
  for (int i = 0; i < 3; i++) {
    uint32_t sum =
        dot_pair(job.pairs[i][1], pixel, true, dot_pair(job.pairs[i][0], pixel, false, 0));
    values[i] = int(sum * job.byte_value + job.to_signal.offsets[i]) >> job.to_signal.shift;
  }
  cif_gamma_apply(light->decode, job.gamma_shift, values);
  auto result = [&](int row) {
    return cif_matrix_row(&job.matrix, row, values[0], values[1], values[2]);
  };
  return job.to.pixel({result(0), result(1), result(2)}, pixel);
}

/* A word for each of the pixels from byte x on. */
static DEVICE Chunk load_pixels(const Gamma &job, int x, int y) {
  if (job.pixel_bytes == 4)
    return at_byte<Chunk>(job.from, x, y);
  uint32_t words[4] = {};
#pragma unroll
  for (int i = 0; i < 3; i++)
    if (x + 4 * i < job.row_bytes)
      words[i] = (&at_byte<uint32_t>(job.from, x, y))[i];
  return chunk_of([&](int i) {
    return __funnelshift_r(words[3 * i / 4], words[3 * i / 4 + 1], 3 * i % 4 * 8);
  });
}

static __global__ __launch_bounds__(GAMMA_THREADS,
                                    4) void gamma_kernel(const __grid_constant__ Gamma job) {
  int left = blockIdx.x * GAMMA_LANES * PixelRows::WIDTH;
  int x = (left + threadIdx.x % GAMMA_LANES * PixelRows::WIDTH) * job.pixel_bytes;
  int top = (job.first_block + blockIdx.y) * GAMMA_ROWS + threadIdx.x / GAMMA_LANES;
  auto row = [&](int i) { return top + i * GAMMA_ROW_STEP; };
  auto is_within = [&](int i) { return x < job.row_bytes && row(i) < job.height; };
  for (int i = 0; i < GAMMA_CHUNKS; i++)
    if (is_within(i))
      prefetch_to_l2(&at_byte<uint8_t>(job.from, x, row(i)));
  await_previous_kernel();
  Chunk chunks[GAMMA_CHUNKS] = {};
#pragma unroll
  for (int i = 0; i < GAMMA_CHUNKS; i++)
    if (is_within(i))
      chunks[i] = load_pixels(job, x, row(i));
  const CifLight *light = await_gamma(job.light);
#pragma unroll
  for (int i = 0; i < GAMMA_CHUNKS; i++) {
#pragma unroll
    for (uint32_t &pixel : chunks[i].at)
      pixel = gamma_pixel(job, light, pixel);
    if (row(i) < job.height)
      job.to.store<GAMMA_ROW_STEP>(chunks[i], left, row(i));
  }
}

static bool describe(const CifWork &work, Gamma &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &mix = plan.mixes[0];
  job = {};
  for (CifLayout layout : {pass.source.layout, pass.target.layout})
    if (!PixelRows::suit(layout) || pass.n_sources > 1)
      return false;
  if (!plan.light || !plan.light->steps.is_gamma || mix.n_results != 3 || has_levels(plan) ||
      !fills(mix, pass.target) || !find_aligned_rows(work, 0, job.from))
    return false;
  job.to_signal = plan.light->steps.to_signal;
  job.gamma_shift = plan.light->steps.gamma_shift;
  for (int i = 0; i < 3; i++) {
    if (!stays(mix.inputs[i]))
      return false;
    int byte = plan.components[i].channel;
    for (int row = 0; row < 3; row++)
      job.pairs[row][byte / 2] |= uint32_t(uint16_t(job.to_signal.weights[row][i]))
                                  << byte % 2 * 16;
  }
  job.byte_value = 256;
  job.to = PixelRows(work);
  job.pixel_bytes = pass.source.layout.channels;
  job.row_bytes = job.pixel_bytes * pass.target.width;
  job.height = pass.target.height;
  job.first_block = work.top / GAMMA_ROWS;
  job.matrix = matrix_for(1, mix.matrix);
  return true;
}

static cudaError_t start(const CifLaunch *launch, Gamma job) {
  const CifWork &work = launch->works[0];
  job.light = light_of(launch);
  dim3 grid(cif_divide_up(work.pass->target.width, GAMMA_LANES * PixelRows::WIDTH),
            cif_divide_up(work.bottom, GAMMA_ROWS) - job.first_block);
  return start(launch->gpu, launch->stream, gamma_kernel, grid, GAMMA_THREADS, job);
}
