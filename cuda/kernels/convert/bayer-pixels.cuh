/* A mosaic to grey, or to pixels of three or four bytes. Tiles are quicker from 8 bits to 8 bits,
 * where they work on two samples at once. */
#pragma once

#include "cuda/kernels/convert/mosaic.cuh"
#include "cuda/kernels/convert/pixels.cuh"

constexpr int BAYER_PIXEL_THREADS = 1024, BAYER_PIXEL_BLOCKS = 1;

struct BayerPixels {
  MosaicRows from;
  PixelRows to; /* for grey, only its rows */
  int width, height;
  Walks walks;
  CifMatrix matrices[3]; /* the first row of each makes a channel */
  int grey_bytes;        /* or 0 */
  uint32_t grey_order;   /* of two bytes */
};

template <bool STARTS_GREEN>
__global__ __launch_bounds__(BAYER_PIXEL_THREADS, BAYER_PIXEL_BLOCKS) void bayer_pixels_kernel(
    const __grid_constant__ BayerPixels job) {
  constexpr int WIDTH = PixelRows::WIDTH;
  Walk walk = job.walks.own();
  int left = 32 * WIDTH * walk.column, x = left + threadIdx.x % 32 * WIDTH;
  auto take = [&](const int(&colours)[WIDTH][3], int step, int row) {
    auto result = [&](int i, int channel) {
      return cif_matrix_row(&job.matrices[channel], 0, colours[i][0], colours[i][1], colours[i][2]);
    };
    auto grey = [&](int i) { return result(i, 0); };
    int y = 2 * step - 1 + row;
    if (unsigned(y) >= unsigned(job.height))
      return;
    if (job.grey_bytes == 0) {
      auto pixel = [&](int i) { return job.to.pixel({result(i, 0), result(i, 1), result(i, 2)}); };
      job.to.store<BAYER_PIXEL_THREADS / 32>(chunk_of(pixel), left, y);
    } else if (x < job.width && job.grey_bytes == 1) {
      at_byte<Words<1>>(job.to.rows, x, y) = saturated<1, WIDTH>(grey);
    } else if (x < job.width) {
      Words<2> words = saturated<2, WIDTH>(grey);
      for (uint32_t &word : words.at)
        word = select_bytes(word, 0, job.grey_order);
      at_byte<Words<2>>(job.to.rows, 2 * x, y) = words;
    }
  };
  if (walk.first < walk.end)
    MosaicColumn<WIDTH / 2, STARTS_GREEN>(job.from, x).walk(walk.first, walk.end, take);
}

/* A result of any mix, as a matrix of one row with a column for each colour. */
static CifMatrix row_by_colour(const CifMix &mix, int result) {
  CifMatrix row = {{}, {mix.matrix.offsets[result]}, mix.matrix.shift};
  for (int i = 0; i < mix.n_inputs; i++)
    row.weights[0][mix.inputs[i].component] = mix.matrix.weights[result][i];
  return row;
}

static bool describe(const CifWork &work, BayerPixels &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  CifLayout to = pass.target.layout;
  bool is_grey = pass.n_targets == 1 && to.channels == 1;
  job = {};
  if (!find_mosaic(work, job.from) || !(is_grey || PixelRows::suit(to)) || is_shallow(pass) ||
      !fills(plan.mixes[0], pass.target) || !stays(plan.mixes[0].inputs[0]))
    return false;
  int count = 0;
  job.to = {work, [&](CifChannelSource channel) {
              CifMatrix row = row_by_colour(plan.mixes[channel.mix], channel.result);
              job.matrices[count] = job.from.matrix_for(matrix_for(to.bytes, row), job.from.unit);
              return count++;
            }};
  job.width = pass.target.width;
  job.height = pass.target.height;
  job.grey_bytes = is_grey ? to.bytes : 0;
  job.grey_order = to.big_endian ? 0x2301 : 0x3210;
  return true;
}

static cudaError_t start(const CifLaunch *launch, BayerPixels job) {
  job.walks = {launch, cif_divide_up(job.width, 32 * PixelRows::WIDTH), BAYER_PIXEL_THREADS,
               BAYER_PIXEL_BLOCKS};
  return start(launch->gpu, launch->stream,
               job.from.starts_green ? bayer_pixels_kernel<true> : bayer_pixels_kernel<false>,
               job.walks.blocks(), BAYER_PIXEL_THREADS, job);
}
