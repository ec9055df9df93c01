/* 8-bit 4:2:0 to pixels of RGB, as a decoder feeds a display or a detector. A thread takes four
 * pixels from each of a few rows. It picks their samples by shuffles that it works out once, so
 * this kernel also takes any crop and either flip. */
#pragma once

#include "cuda/kernels/convert/from-yuv.cuh"
#include "cuda/kernels/convert/pixels.cuh"

constexpr int UPSAMPLED_WIDTH = PixelRows::WIDTH, UPSAMPLED_STEPS = 4,
              UPSAMPLED_ROWS = 2 * UPSAMPLED_STEPS;
constexpr int UPSAMPLING_WARPS = 2, UPSAMPLING_BLOCKS = 16;

/* A flipped picture of one-byte samples. */
struct BytePicture {
  Rows rows; /* from its first one */
  int first; /* the byte of its first pixel */
  int step;  /* to the next */
  int2 last; /* column and row */

  BytePicture() = default;
  BytePicture(const CifWork &work, int source) {
    const CifPass &pass = *work.pass;
    CifRect picture = pass.pictures[source];
    rows = flipped_rows(work, source, picture);
    int channels = pass.sources[source].layout.channels;
    last = {picture.width - 1, picture.height - 1};
    first = (picture.x + (pass.orientation.flip_x ? last.x : 0)) * channels;
    step = pass.orientation.flip_x ? -channels : channels;
  }
};

struct Upsampling {
  BytePicture luma, chroma[2]; /* of one plane of pairs, the second is for the later two columns */
  Levels levels[3];
  PixelRows to;
  int height, top;       /* a step's two rows lie between the same two of chroma */
  int2 first_taps;       /* of column 0 and row `top` */
  uint32_t unzipping[2]; /* U and V from what the two pictures give */
  uint32_t taps[UPSAMPLED_WIDTH], weights[2][2]; /* from two rows; see doubling_weights() */
  FromYuv matrix;
};

/* Takes a word of neighbouring pixels from any row. Those beyond the picture repeat its edge. */
class Picker {
  Rows column;
  int last_row;
  uint32_t selector = 0;

public:
  DEVICE Picker(const BytePicture &picture, int x)
      : column(picture.rows), last_row(picture.last.y) {
    bool has_pairs = picture.step % 2 == 0;
    int bytes[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
      bytes[i] = picture.first + (has_pairs ? i % 2 : 0) +
                 picture.step * __vimin_s32_relu(x + (has_pairs ? i / 2 : i), picture.last.x);
    int start = min(bytes[0], bytes[3]) & ~3;
#pragma unroll
    for (int i = 0; i < 4; i++)
      selector += (bytes[i] - start) << 4 * i;
    column.data += start;
  }

  DEVICE void prefetch(int y) const {
    prefetch_to_l2(&at_byte<uint32_t>(column, 0, __vimin_s32_relu(y, last_row)));
  }

  DEVICE uint32_t pick(int y) const {
    const uint32_t *from = &at_byte<uint32_t>(column, 0, __vimin_s32_relu(y, last_row));
    return select_bytes(from[0], selector & 0x4444 ? from[1] : 0, selector);
  }
};

/* A thread's samples of each row. */
struct UpsampledColumn {
  Words<UPSAMPLED_ROWS> luma;
  Words<UPSAMPLED_STEPS + 1> chroma[2];

  DEVICE UpsampledColumn(const Upsampling &job, int x, int step) {
    int2 first = {job.first_taps.x + x / 2, job.first_taps.y + step};
    Picker lumas(job.luma, x);
    Picker chromas[] = {{job.chroma[0], first.x},
                        {job.chroma[1], first.x + (job.chroma[1].step % 2 ? 0 : 2)}};
    /* A lane for each row. */
    if (int row = threadIdx.x % 32; row < UPSAMPLED_ROWS)
      lumas.prefetch(job.top + 2 * step + row);
    else if (row <= UPSAMPLED_ROWS + UPSAMPLED_STEPS)
      chromas[0].prefetch(first.y + row - UPSAMPLED_ROWS);
    await_previous_kernel();
#pragma unroll
    for (int i = 0; i < UPSAMPLED_ROWS; i++)
      luma.at[i] = lumas.pick(job.top + 2 * step + i);
#pragma unroll
    for (int i = 0; i <= UPSAMPLED_STEPS; i++) {
      uint32_t a = chromas[0].pick(first.y + i), b = chromas[1].pick(first.y + i);
      for (int k = 0; k < 2; k++)
        chroma[k].at[i] = select_bytes(a, b, job.unzipping[k]);
    }
    job.levels[0].apply<1>(luma);
    job.levels[1].apply<1>(chroma[0]);
    job.levels[2].apply<1>(chroma[1]);
  }

  template <int PIXEL> DEVICE void store(const Upsampling &job, int row, int left, int y) const {
    int rgb[UPSAMPLED_WIDTH][3];
#pragma unroll
    for (int i = 0; i < UPSAMPLED_WIDTH; i++) {
      auto doubled = [&](const uint32_t *rows) {
        return int(__dp4a(select_bytes(rows[row / 2], rows[row / 2 + 1], job.taps[i]),
                          job.weights[row % 2][i % 2], uint32_t(-FromYuv::MIDDLE / 4)));
      };
      job.matrix.apply(__byte_perm(luma.at[row], 0, 0x4404 | i << 4), doubled(chroma[0].at),
                       doubled(chroma[1].at), rgb[i]);
    }
    if constexpr (PIXEL == 3)
      job.to.store_threes<UPSAMPLING_WARPS>(
          saturated<1, 3 * UPSAMPLED_WIDTH>([&](int i) { return rgb[i / 3][i % 3]; }), left, y);
    else
      job.to.store_fours(chunk_of([&](int i) {
                           return job.to.pixel({rgb[i][0], rgb[i][1], rgb[i][2]});
                         }),
                         left, y);
  }
};

template <int PIXEL>
__global__
__launch_bounds__(32 * UPSAMPLING_WARPS,
                  UPSAMPLING_BLOCKS) void upsample_kernel(const __grid_constant__ Upsampling job) {
  int step = blockIdx.y * UPSAMPLED_STEPS;
  int x = (blockIdx.x * blockDim.x + threadIdx.x) * UPSAMPLED_WIDTH;
  int left = x - threadIdx.x % 32 * UPSAMPLED_WIDTH;
  UpsampledColumn column(job, x, step);
#pragma unroll
  for (int row = 0; row < UPSAMPLED_ROWS; row++)
    if (int y = job.top + 2 * step + row; unsigned(y) < unsigned(job.height))
      column.store<PIXEL>(job, row, left, y);
}

/* Finds where a step's pixels lie among the samples of chroma. */
static void describe_doubling(const CifMixInput &input, int top, Upsampling &job) {
  bool starts_late = (input.y.start + top * input.y.step) & CIF_SITE_ONE / 2;
  job.top = top - starts_late;
  job.first_taps = {cif_triangle(input.x, 0).first, cif_triangle(input.y, job.top).first};
  for (int i = 0; i < UPSAMPLED_WIDTH; i++) {
    job.taps[i] = 0x5410 + 0x1111 * (cif_triangle(input.x, i).first - job.first_taps.x);
    job.weights[i / 2][i % 2] = doubling_weights(cif_triangle(input.x, i % 2).at[1],
                                                 cif_triangle(input.y, job.top + i / 2).at[1]);
  }
}

static bool describe(const CifWork &work, Upsampling &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &mix = plan.mixes[0];
  CifLayout to = pass.target.layout;
  job = {};
  if (!is_shallow(pass) || pass.source.layout.channels != 1 || !PixelRows::suit(to) ||
      plan.is_mosaic || mix.n_inputs != 3 || mix.n_results != 3 || !stays(mix.inputs[0]) ||
      mix.inputs[1].x.step != CIF_SITE_ONE / 2 || mix.inputs[1].y.step != CIF_SITE_ONE / 2 ||
      plan.components[3].source != CIF_UNUSED || !fills(mix, pass.target) ||
      !find_from_yuv(matrix_for(1, mix.matrix), job.matrix))
    return false;
  /* Blue first is the same work with U and V swapped. */
  bool swaps = to.channels == 3 && plan.channels[0][0].result == 2;
  FromYuv &matrix = job.matrix;
  if (swaps)
    std::swap(matrix.red, matrix.blue), std::swap(matrix.greens[0], matrix.greens[1]);
  /* Doubled samples are quarters of values. */
  for (uint32_t *weight : {&matrix.red, matrix.greens, matrix.greens + 1, &matrix.blue})
    *weight *= 4;
  job.luma = {work, 0};
  job.levels[0] = {plan.components[0].levels, 1};
  for (int i = 0; i < 2; i++) {
    CifComponentSource from = plan.components[1 + (i ^ swaps)];
    job.chroma[i] = {work, from.source};
    job.levels[1 + i] = {from.levels, 1};
    job.unzipping[i] = pass.n_sources == 2 ? 0x6420 + 0x1111 * from.channel : 0x3210 + 0x4444 * i;
  }
  describe_doubling(mix.inputs[1], work.top, job);
  job.to = PixelRows(work);
  job.height = pass.target.height;
  return true;
}

static cudaError_t start(const CifLaunch *launch, const Upsampling &job) {
  const CifWork &work = launch->works[0];
  CifSurface target = work.pass->target;
  dim3 grid(cif_divide_up(target.width, 32 * UPSAMPLING_WARPS * UPSAMPLED_WIDTH),
            cif_divide_up(work.bottom - job.top, UPSAMPLED_ROWS));
  return start(launch->gpu, launch->stream,
               target.layout.channels == 3 ? upsample_kernel<3> : upsample_kernel<4>, grid,
               32 * UPSAMPLING_WARPS, job);
}
