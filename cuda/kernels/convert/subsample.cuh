/* Pixels of 8-bit samples to 4:2:0, as a screen or a renderer feeds an encoder. This is the common
 * conversion in which tiles spend most on shared memory, so it has a kernel that needs none: a
 * thread walks down a strip, and keeps the sums of two rows of chroma. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"

constexpr int STRIP_WIDTH = 8, STRIP_HEIGHT = 8, STRIP_CHROMAS = STRIP_WIDTH / 2;
constexpr int STRIPS_PER_BLOCK = 128;

struct Subsampling {
  Rows source, luma;
  ChromaRows chroma;
  int width, height, first_strip;
  int first_channel; /* of the three that are used */
  uint32_t invert;
  uint32_t across;       /* the weights, halved, a byte each, from the pixel before a pair */
  CifTriangle down;      /* from the row before a pair */
  CifMatrix matrices[2]; /* luma's and chroma's, with a column for each channel in order */
};

/* A row of a strip, with the word on each side of it. */
template <int PIXEL> struct StripRow {
  using Unit = Words<PIXEL == 3 ? 2 : 4>;
  Words<STRIP_WIDTH *PIXEL / 4> words = {};
  uint32_t before = 0, after = 0;

  DEVICE StripRow(const Subsampling &job, int x, int y) {
    const uint8_t *from = &at_byte<uint8_t>(job.source, x * PIXEL, cif_clamp(y, 0, job.height - 1));
#pragma unroll
    for (int byte = 0; byte < STRIP_WIDTH * PIXEL; byte += sizeof(Unit))
      if (byte < (job.width - x) * PIXEL)
        *reinterpret_cast<Unit *>(words.at + byte / 4) =
            *reinterpret_cast<const Unit *>(from + byte);
    if (x > 0)
      before = reinterpret_cast<const uint32_t *>(from)[-1];
    if (x + STRIP_WIDTH < job.width)
      after = *reinterpret_cast<const uint32_t *>(from + STRIP_WIDTH * PIXEL);
  }

  /* A channel's samples of the four pixels from x on. */
  DEVICE uint32_t samples(int channel, int first_channel, int x) const {
    int byte = x * PIXEL + channel;
    if (PIXEL == 3)
      return words.gather(byte, byte + 3, byte + 6, byte + 9);
    uint32_t order = (channel < 2 ? 0x5140 : 0x6262) + first_channel * 0x1111;
    return __byte_perm(__byte_perm(words.at[x], words.at[x + 1], order),
                       __byte_perm(words.at[x + 2], words.at[x + 3], order),
                       channel == 1 ? 0x7632 : 0x5410);
  }
};

template <int PIXEL> class Strip {
  using Sums = int[STRIP_CHROMAS][3];
  const Subsampling &job;
  int x, top;
  Sums above = {}, below = {}; /* of the rows of chroma on each side of the latest two rows */

  DEVICE uint32_t weight_down(int tap, int chroma_y) const {
    return unsigned(2 * chroma_y - 1 + tap) < unsigned(job.height) ? job.down.at[tap] : 0;
  }

  /* The row is tap 0 or 1 of the chroma below it. */
  DEVICE void take(const StripRow<PIXEL> &row, int tap, int chroma_y) {
    int first = PIXEL == 3 ? 0 : job.first_channel, y = 2 * chroma_y - 1 + tap;
    uint32_t for_above = job.across * weight_down(tap + 2, chroma_y - 1),
             for_below = job.across * weight_down(tap, chroma_y);
    uint32_t before = x > 0 ? row.before ^ job.invert : 0;
    uint32_t after = x + STRIP_WIDTH < job.width ? row.after ^ job.invert : 0;
    uint32_t samples[2][3];
#pragma unroll
    for (int channel = 0; channel < 3; channel++) {
      auto from = [&](int pixel) {
        return (row.samples(channel, first, pixel) ^ job.invert) &
               bytes_within(pixel, job.width - x);
      };
      uint32_t left = samples[0][channel] = from(0), right = samples[1][channel] = from(4);
      uint32_t taps[] = {__byte_perm(before, left, 0x6540 + 4 - PIXEL + first + channel),
                         __byte_perm(left, right, 0x4321), __byte_perm(left, right, 0x6543),
                         __byte_perm(right, after, 0x4321 + (first + channel) * 0x1000)};
#pragma unroll
      for (int i = 0; i < STRIP_CHROMAS; i++) {
        above[i][channel] = __dp4a(taps[i], for_above, uint32_t(above[i][channel]));
        below[i][channel] = __dp4a(taps[i], for_below, tap ? uint32_t(below[i][channel]) : 0);
      }
    }
    if (unsigned(y - top) < STRIP_HEIGHT && y < job.height)
      at_byte<Words<2>>(job.luma, x, y) = {{matrix_bytes(job.matrices[0], 0, samples[0]),
                                            matrix_bytes(job.matrices[0], 0, samples[1])}};
  }

  DEVICE void store_above(int y) {
    constexpr int WHOLE = 16 * 32; /* the sum of all weights */
    int down = 0;
#pragma unroll
    for (int tap = 0; tap < 4; tap++)
      down += weight_down(tap, y);
    bool is_rim = down != 32 || x == 0 || x + STRIP_WIDTH >= job.width;
    int results[2][STRIP_CHROMAS];
#pragma unroll
    for (int i = 0; i < STRIP_CHROMAS; i++) {
      int values[3], weights = WHOLE;
      if (is_rim)
        weights =
            down * __dp4a(bytes_within(x + 2 * i - 1, job.width) & 0x01010101, job.across, 0u);
#pragma unroll
      for (int channel = 0; channel < 3; channel++)
        values[channel] = (above[i][channel] + 1) >> 1;
      if (weights != WHOLE && weights > 0)
#pragma unroll
        for (int channel = 0; channel < 3; channel++)
          values[channel] = cif_resampled(above[i][channel] << 8, weights);
#pragma unroll
      for (int row = 0; row < 2; row++)
        results[row][i] = cif_matrix_row(&job.matrices[1], row, values[0], values[1], values[2]);
    }
    const int *a = results[0], *b = results[1];
    job.chroma.store<1>(
        Words<2>{{saturate_bytes(a[0], b[0], a[1], b[1]), saturate_bytes(a[2], b[2], a[3], b[3])}},
        x, y);
  }

public:
  DEVICE Strip(const Subsampling &job, int x, int top) : job(job), x(x), top(top) {}

  DEVICE void convert() {
    int end = (min(top + STRIP_HEIGHT, job.height) + 1) / 2;
#pragma unroll 1
    for (int y = top / 2; y <= end; y++) {
      StripRow<PIXEL> first(job, x, 2 * y - 1), second(job, x, 2 * y);
      take(first, 0, y);
      take(second, 1, y);
      if (2 * y > top)
        store_above(y - 1);
#pragma unroll
      for (int i = 0; i < 3 * STRIP_CHROMAS; i++)
        above[i / 3][i % 3] = below[i / 3][i % 3];
    }
  }
};

template <int PIXEL>
__global__ __launch_bounds__(STRIPS_PER_BLOCK,
                             8) void subsample_kernel(const __grid_constant__ Subsampling job) {
  int x = (blockIdx.x * blockDim.x + threadIdx.x) * STRIP_WIDTH;
  int top = (job.first_strip + blockIdx.y) * STRIP_HEIGHT;
  if (x >= job.width)
    return;
  prefetch_to_l2(&at_byte<uint8_t>(job.source, x * PIXEL, top));
  await_previous_kernel();
  Strip<PIXEL>(job, x, top).convert();
}

/* Whether a mix takes three neighbouring channels from the picture's corner, each `sub` pixels on.
 * If so, gives its matrix by channel. */
static bool describe_mix(const CifPass &pass, int sub, Subsampling &job) {
  const CifConversion &plan = *pass.conversion;
  const CifMix &mix = plan.mixes[sub - 1];
  if (mix.n_inputs != 3 || mix.n_results != sub)
    return false;
  CifMatrix given =
      sub == 1 ? matrix_for(1, mix.matrix) : chroma_matrix(pass, chroma_channel(pass, 0));
  CifMatrix &matrix = job.matrices[sub - 1] = given;
  for (int i = 0; i < 3; i++) {
    CifMixInput input = mix.inputs[i];
    if (sub == 1 ? !stays(input) : !halves_pairs(input.x) || !halves_pairs(input.y))
      return false;
    CifComponentSource from = plan.components[input.component];
    CifLevels levels = from.levels;
    if (levels.apply && (levels.top != levels.invert || levels.cut))
      return false;
    job.invert = levels.apply ? ~0u : 0;
    for (int row = 0; row < sub; row++)
      matrix.weights[row][from.channel - job.first_channel] = given.weights[row][i];
  }
  return true;
}

static bool describe(const CifWork &work, Subsampling &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  CifLayout layout = pass.source.layout;
  job = {};
  if (layout.depth != 8 || layout.channels < 3 || pass.n_sources != 1 || plan.light ||
      plan.n_mixes != 2 || pass.target.layout.depth != 8 ||
      !find_chroma_target(work, {2, 2}, job.chroma) || !find_aligned_rows(work, 0, job.source) ||
      pass.picture.width != pass.target.width || pass.picture.height != pass.target.height)
    return false;
  job.luma = work.targets[0];
  job.width = pass.target.width;
  job.height = pass.target.height;
  job.first_strip = work.top / STRIP_HEIGHT;
  const CifComponentSource *from = plan.components;
  job.first_channel = cif_min(from[0].channel, cif_min(from[1].channel, from[2].channel));
  if (!describe_mix(pass, 1, job) || !describe_mix(pass, 2, job))
    return false;
  CifTriangle across = cif_triangle(plan.mixes[1].inputs[0].x, 0);
  for (int tap = 0; tap < 4; tap++)
    job.across |= across.at[tap] / 2 << 8 * tap;
  job.down = cif_triangle(plan.mixes[1].inputs[0].y, 0);
  return true;
}

static cudaError_t start(const CifLaunch *launch, const Subsampling &job) {
  const CifWork &work = launch->works[0];
  dim3 grid(cif_divide_up(job.width, STRIPS_PER_BLOCK * STRIP_WIDTH),
            cif_divide_up(work.bottom, STRIP_HEIGHT) - job.first_strip);
  return start(launch->gpu, launch->stream,
               work.pass->source.layout.channels == 3 ? subsample_kernel<3> : subsample_kernel<4>,
               grid, STRIPS_PER_BLOCK, job);
}
