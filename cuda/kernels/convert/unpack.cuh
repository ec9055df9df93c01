/* Packed 4:2:2 to 4:2:0, as a camera or a capture card feeds an encoder. Only chroma's rows are
 * mixed, so a thread takes a few pairs of pixels from four rows, and from one more on each side. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"

constexpr int UNPACKED_PAIRS = YuvRows::WIDTH / 2, UNPACKED_ROWS = 4, UNPACKING_LANES = 32,
              UNPACKING_THREADS = 128;
constexpr int UNPACKING_BLOCK_ROWS = UNPACKING_THREADS / UNPACKING_LANES * UNPACKED_ROWS;

struct Unpacking {
  Rows from;
  YuvRows to;
  int width, height, first_block;
  int luma_channel; /* 0 or 1 */
  CifMatrix luma;
  PairRow chroma[2];
  CifTriangle down; /* from the row before a pair */
};

/* A row's pairs of pixels, in bytes or three samples to a word. */
template <bool IS_THREES> class PackedPairs {
  static constexpr int N_WORDS = IS_THREES ? (4 * UNPACKED_PAIRS + 2) / 3 : UNPACKED_PAIRS;
  Words<N_WORDS> words;
  int luma_channel, skipped;

  DEVICE uint32_t three(int sample) const {
    int i = sample / 3;
    uint32_t word =
        __funnelshift_r(words.at[i] << 2, words.at[cif_min(i + 1, N_WORDS - 1)], 2 + 10 * skipped);
    return word >> sample % 3 * 10 & 1023;
  }

public:
  static constexpr int SPARE_BITS = CIF_VALUE_BITS - (IS_THREES ? 10 : 8);

  DEVICE void load(const Unpacking &job, int x, int y) {
    luma_channel = job.luma_channel;
    skipped = 2u * x % 3;
    y = cif_clamp(y, 0, job.height - 1);
    if (!IS_THREES) {
      words = at_byte<Words<N_WORDS>>(job.from, 2 * x, y);
      return;
    }
    int first = 2u * x / 3, end = 4 * ((job.width + 5u) / 6);
    const uint32_t *from = &at_byte<uint32_t>(job.from, 4 * first, y);
#pragma unroll
    for (int i = 0; i < N_WORDS; i++)
      words.at[i] = first + i < end ? from[i] : 0;
  }

  DEVICE int luma_value(int x) const {
    return IS_THREES ? three(2 * x + 1) << SPARE_BITS
                     : select_bytes(words.at[x / 2], 0, 0x4404 + ((x % 2 * 2 + luma_channel) << 4));
  }

  /* A sample in each half, where the sums of four rows have room. */
  DEVICE uint32_t chroma_samples(int pair) const {
    return IS_THREES ? three(4 * pair) | three(4 * pair + 2) << 16
                     : select_bytes(words.at[pair], 0, 0x4341 - luma_channel * 0x101);
  }
};

/* `rows` start with the one before y. */
template <class Pairs>
DEVICE void unpack_chroma(const Unpacking &job, const Pairs *rows, int x, int y) {
  constexpr int WHOLE_BITS = 5; /* of the sum of all weights */
  uint32_t sums[UNPACKED_PAIRS] = {}, weights = 0;
#pragma unroll
  for (int tap = 0; tap < 4; tap++) {
    uint32_t weight = unsigned(y - 1 + tap) < unsigned(job.height) ? job.down.at[tap] : 0;
    weights += weight;
#pragma unroll
    for (int i = 0; i < UNPACKED_PAIRS; i++)
      sums[i] += weight * rows[tap].chroma_samples(i);
  }
  int values[2 * UNPACKED_PAIRS];
#pragma unroll
  for (int i = 0; i < 2 * UNPACKED_PAIRS; i++)
    values[i] = half_of(sums[i / 2], i % 2) << (Pairs::SPARE_BITS - WHOLE_BITS);
  if (weights != 1 << WHOLE_BITS)
    for (int &value : values)
      value = cif_resampled(value << WHOLE_BITS, weights);
  auto result = [&](int i) { return job.chroma[i % 2].apply(values[i & ~1], values[i | 1]); };
  job.to.store_chroma(result, x, y / 2);
}

template <bool IS_THREES>
__global__
__launch_bounds__(UNPACKING_THREADS) void unpack_kernel(const __grid_constant__ Unpacking job) {
  int x = (blockIdx.x * UNPACKING_LANES + threadIdx.x % UNPACKING_LANES) * 2 * UNPACKED_PAIRS;
  int top = (job.first_block + blockIdx.y) * UNPACKING_BLOCK_ROWS +
            threadIdx.x / UNPACKING_LANES * UNPACKED_ROWS;
  if (x >= job.width || top >= job.height)
    return;
  for (int i = 0; i < UNPACKED_ROWS; i++)
    prefetch_to_l2(
        &at_byte<uint8_t>(job.from, IS_THREES ? 8 * x / 3 : 2 * x, min(top + i, job.height - 1)));
  await_previous_kernel();
  PackedPairs<IS_THREES> rows[UNPACKED_ROWS + 2];
#pragma unroll
  for (int i = 0; i < UNPACKED_ROWS + 2; i++)
    rows[i].load(job, x, top - 1 + i);
#pragma unroll
  for (int i = 0; i < UNPACKED_ROWS; i++) {
    if (top + i >= job.height)
      return;
    job.to.store_luma(
        [&](int k) { return cif_matrix_row(&job.luma, 0, rows[i + 1].luma_value(k), 0, 0); }, x,
        top + i);
    if (i % 2 == 0)
      unpack_chroma(job, rows + i, x, top + i);
  }
}

static bool describe(const CifWork &work, Unpacking &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &luma = plan.mixes[0];
  CifMixInput chroma;
  Rows chroma_from;
  job = {};
  job.to = YuvRows(work);
  if (pass.source.layout.channels != 2 || pass.n_sources != 2 || luma.n_inputs != 1 ||
      luma.through_light || has_levels(plan) || !stays(luma.inputs[0]) ||
      !find_chroma_target(work, {2, 2}, job.to.chroma) ||
      !find_chroma_matrix(pass, job.chroma, chroma) || !stays(chroma.x) ||
      !halves_pairs(chroma.y) || !find_aligned_rows(work, 0, job.from) ||
      !find_aligned_rows(work, 1, chroma_from) || chroma_from.data != job.from.data ||
      pass.picture.height != pass.target.height)
    return false;
  job.width = pass.target.width;
  job.height = pass.target.height;
  job.first_block = work.top / UNPACKING_BLOCK_ROWS;
  job.luma_channel = plan.components[0].channel;
  job.luma = matrix_for(job.to.bytes, luma.matrix);
  job.down = cif_triangle(chroma.y, 0);
  return true;
}

static cudaError_t start(const CifLaunch *launch, const Unpacking &job) {
  const CifWork &work = launch->works[0];
  bool is_threes = work.pass->source.layout.packing == CIF_PACKING_THREES;
  dim3 grid(cif_divide_up(job.width, UNPACKING_LANES * 2 * UNPACKED_PAIRS),
            cif_divide_up(work.bottom, UNPACKING_BLOCK_ROWS) - job.first_block);
  return start(launch->gpu, launch->stream, is_threes ? unpack_kernel<true> : unpack_kernel<false>,
               grid, UNPACKING_THREADS, job);
}
