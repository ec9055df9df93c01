/* HDR 4:2:0 to 8-bit 4:2:0 or pixels of four bytes. Light needs all the instructions and shared
 * memory that tiles would take. A thread walks down two pairs of pixels. */
#pragma once

#include "cuda/kernels/convert/light.cuh"
#include "cuda/kernels/convert/walk.cuh"

constexpr int HDR_THREADS = 256, HDR_BLOCKS = 4, HDR_WIDTH = 4;

struct Hdr {
  Rows luma_from, to;
  ChromaRows chroma_from, chroma_to; /* the second has no data for pixels */
  Wording wording;
  int width, height;
  Walks walks;
  uint32_t doubling[2][2]; /* for a step's rows and a pair's pixels: a byte for each of four taps */
  Halving halving;
  const CifLight *light;
  CifLightSteps steps;
  CifMatrix matrices[2];
  uint32_t order; /* see pixel_order() */
};

/* Neighbours take turns with the rows, and with the planes of chroma. */
static DEVICE void prefetch(const Hdr &job, int x, int step) {
  int y = cif_clamp(2 * step - 1 + int(threadIdx.x % 2), 0, job.height - 1);
  bool is_planar = job.chroma_from.second.data;
  Rows chroma = is_planar && threadIdx.x % 2 ? job.chroma_from.second : job.chroma_from.first;
  prefetch_to_l2(&at_byte<uint8_t>(job.luma_from, 2 * x, y));
  prefetch_to_l2(
      &at_byte<uint8_t>(chroma, is_planar ? x : 2 * x, cif_clamp(step, 0, (job.height - 1) / 2)));
}

template <LightKind KIND, bool MAKES_PIXELS> class HdrColumn {
  /* Of U and of V, each two neighbours from the one before the thread's first. */
  struct Chroma {
    uint32_t at[2][3];
  };
  const Hdr &job;
  const CifLight *light;
  int x;

  DEVICE Chroma load_chroma(int y) const {
    uint32_t pairs[4];
    with_constant(job.chroma_from.second.data, [&](auto is_planar) {
#pragma unroll
      for (int i = 0; i < 4; i++)
        pairs[i] = job.chroma_from.load_pair<2>(is_planar,
                                                cif_clamp(x / 2 - 1 + i, 0, (job.width - 1) / 2),
                                                cif_clamp(y, 0, (job.height - 1) / 2));
    });
    Chroma chroma;
#pragma unroll
    for (int i = 0; i < 6; i++)
      chroma.at[i / 3][i % 3] =
          __byte_perm(job.wording.values_of(pairs[i % 3]), job.wording.values_of(pairs[i % 3 + 1]),
                      i < 3 ? 0x5410 : 0x7632);
    return chroma;
  }

  DEVICE void load_luma(int y, uint32_t (&words)[4]) const {
    const uint32_t *from =
        &at_byte<uint32_t>(job.luma_from, 2 * x, cif_clamp(y, 0, job.height - 1));
    auto own = *reinterpret_cast<const Words<2> *>(from);
    words[0] = !MAKES_PIXELS && x > 0 ? from[-1] : 0;
    words[1] = own.at[0];
    words[2] = own.at[1];
    words[3] = !MAKES_PIXELS && x + HDR_WIDTH < job.width ? from[2] : 0;
    for (uint32_t &word : words)
      word = job.wording.values_of(word);
  }

  /* The rows of a mix's matrix, for these values. */
  DEVICE int3 results(int mix, int luma, int u, int v) const {
    CifLightSteps steps = steps_of(KIND, job.steps);
    steps.to_signal.weights[0][1] = steps.to_signal.weights[2][2] = 0;
    int rgb[] = {luma, u, v};
    cif_light_pass(light, &steps, rgb);
    auto row = [&](int i) { return cif_matrix_row(&job.matrices[mix], i, rgb[0], rgb[1], rgb[2]); };
    return {row(0), row(1), row(2)};
  }

  DEVICE void make_row(const uint32_t *luma, const Chroma &above, const Chroma &below, int row,
                       int y) const {
    auto pixel = [&](int i) {
      auto doubled = [&](int channel) {
        uint32_t weights = job.doubling[row][i % 2];
        return __dp2a_hi(below.at[channel][(i + 1) / 2], weights,
                         __dp2a_lo(above.at[channel][(i + 1) / 2], weights, 32u)) /
               64;
      };
      return results(0, half_of(luma[i / 2], i % 2), doubled(0), doubled(1));
    };
    Words<MAKES_PIXELS ? 4 : 1> words;
    if constexpr (MAKES_PIXELS)
      words = chunk_of([&](int i) {
        int3 rgb = pixel(i);
        return select_bytes(saturate_bytes(rgb.x, rgb.y, rgb.z, 255), 0, job.order);
      });
    else
      words = saturated<1, HDR_WIDTH>([&](int i) { return pixel(i).x; });
    if (unsigned(y) < unsigned(job.height))
      at_byte<decltype(words)>(job.to, x / HDR_WIDTH * sizeof words, y) = words;
  }

  DEVICE void make_chroma(const Halver<1, 2> &halver, const Chroma &chroma, int y) const {
    int luma[2][1];
    halver.values(0, luma[0]);
    halver.values(1, luma[1]);
    auto pair = [&](int i) {
      return results(1, luma[i][0], half_of(chroma.at[0][1], i), half_of(chroma.at[1][1], i));
    };
    int3 a = pair(0), b = pair(1);
    Words<1> pairs = {{saturate_bytes(a.x, a.y, b.x, b.y)}};
    if (y >= 0)
      job.chroma_to.store<1>(pairs, x, y);
  }

public:
  DEVICE HdrColumn(const Hdr &job, const CifLight *light, int x) : job(job), light(light), x(x) {}

  DEVICE void convert(Walk walk) const {
    Halver<1, 2> halver(job.halving, x, job.width);
    Chroma above = {};
#pragma unroll 1
    for (int step = walk.first - 1; step < walk.end; step++) {
      uint32_t luma[2][1][4];
      load_luma(2 * step - 1, luma[0][0]);
      load_luma(2 * step, luma[1][0]);
      Chroma below = load_chroma(step);
#pragma unroll
      for (int row = 0; row < 2; row++)
        halver.take(luma[row], row, unsigned(2 * step - 1 + row) < unsigned(job.height));
      if (step >= walk.first) {
        if (!MAKES_PIXELS)
          make_chroma(halver, above, step - 1);
#pragma unroll
        for (int row = 0; row < 2; row++)
          make_row(luma[row][0] + 1, above, below, row, 2 * step - 1 + row);
      }
      halver.advance();
      above = below;
    }
  }
};

template <LightKind KIND, bool MAKES_PIXELS>
__global__ __launch_bounds__(HDR_THREADS,
                             HDR_BLOCKS) void hdr_kernel(const __grid_constant__ Hdr job) {
  Walk walk = job.walks.own();
  int x = (32 * walk.column + threadIdx.x % 32) * HDR_WIDTH;
  for (int step = walk.first - 1; step <= walk.first && x < job.width; step++)
    prefetch(job, x, step);
  await_previous_kernel();
  const CifLight *light = await_tables<KIND>(job.light);
  if (x < job.width)
    HdrColumn<KIND, MAKES_PIXELS>(job, light, x).convert(walk);
}

static bool describe_hdr_source(const CifWork &work, Hdr &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &mix = plan.mixes[0];
  const CifMatrix &to_signal = plan.light->steps.to_signal;
  CifLayout layout = pass.source.layout;
  int2 lead;
  if (layout.channels != 1 || layout.bytes != 2 || layout.big_endian || mix.n_inputs != 3 ||
      to_signal.weights[0][1] || to_signal.weights[2][2] || has_levels(plan) ||
      !stays(mix.inputs[0]) || !find_doubling(mix.inputs[1], lead) ||
      !find_aligned_rows(work, 0, job.luma_from) || !find_420_source(work, job.chroma_from) ||
      plan.components[1].channel != 0)
    return false;
  job.wording = Wording(layout);
  for (int i = 0; i < 4; i++) {
    uint32_t lower = later_weight(lead.y, 1 - i / 2), right = later_weight(lead.x, i % 2);
    job.doubling[i / 2][i % 2] =
        (CIF_SITE_ONE - right + (right << 8)) * (CIF_SITE_ONE - lower + (lower << 16));
  }
  return true;
}

static bool describe_hdr_chroma(const CifWork &work, Hdr &job) {
  const CifMix &mix = work.pass->conversion->mixes[1];
  if (!find_subsampled_target(work, 2, job.chroma_to) || !halves_pairs(mix.inputs[0].x) ||
      !halves_pairs(mix.inputs[0].y) || !stays(mix.inputs[1]))
    return false;
  job.halving = Halving(mix.inputs[0]);
  job.matrices[1] = chroma_matrix(*work.pass, chroma_channel(*work.pass, 0));
  return true;
}

static bool describe(const CifWork &work, Hdr &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  CifLayout to = pass.target.layout;
  job = {};
  if (!plan.light || kind_of(plan.light->steps) < LIGHT_PQ || to.depth != 8 ||
      !fills(plan.mixes[0], pass.target) || !describe_hdr_source(work, job))
    return false;
  job.to = work.targets[0];
  job.width = pass.target.width;
  job.height = pass.target.height;
  job.steps = plan.light->steps;
  job.matrices[0] = matrix_for(1, plan.mixes[0].matrix);
  if (to.channels != 4 || to.paired)
    return describe_hdr_chroma(work, job);
  job.order = pixel_order(plan);
  return plan.components[3].source == CIF_UNUSED;
}

static cudaError_t start(const CifLaunch *launch, Hdr job) {
  bool is_hlg = kind_of(job.steps) == LIGHT_HLG;
  job.light = reinterpret_cast<const CifLight *>(launch->tables + launch->works[0].table);
  job.walks = {launch, cif_divide_up(job.width, 32 * HDR_WIDTH), HDR_BLOCKS * HDR_THREADS / 32};
  return start(launch->gpu, launch->stream,
               job.chroma_to.first.data
                   ? (is_hlg ? hdr_kernel<LIGHT_HLG, false> : hdr_kernel<LIGHT_PQ, false>)
                   : (is_hlg ? hdr_kernel<LIGHT_HLG, true> : hdr_kernel<LIGHT_PQ, true>),
               job.walks.blocks(HDR_THREADS), HDR_THREADS, job);
}
