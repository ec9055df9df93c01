/* HDR 4:2:0 to 4:2:0, or to pixels of three or four bytes. Light needs all the instructions and
 * shared memory that tiles would take. A thread walks down a few pairs of pixels. */
#pragma once

#include "cuda/kernels/common/capabilities.cuh"
#include "cuda/kernels/convert/from-yuv.cuh"
#include "cuda/kernels/convert/light.cuh"
#include "cuda/kernels/convert/pixels.cuh"
#include "cuda/kernels/convert/walk.cuh"

constexpr int HDR_THREADS = 1024, HDR_BLOCKS = 1;

constexpr __host__ __device__ int hdr_width(bool makes_pixels) {
  return makes_pixels ? PixelRows::WIDTH : YuvRows::WIDTH;
}

/* Samples stay where they are in their words, and weights make up for that. */
struct Hdr {
  Rows luma_from;
  ChromaRows chroma_from;
  uint32_t mask;  /* of the samples */
  YuvRows planes; /* or no data */
  PixelRows pixels;
  int width, height;
  Walks walks;
  uint32_t doubling[2][2]; /* for a step's rows and a pair's pixels; see doubling_weights() */
  int doubling_start, doubling_shift;
  Halving halving;
  const CifLight *light;
  int copies;           /* see SpreadTables */
  FromYuv to_signal[2]; /* from a sample of luma, and from a value */
  CifLightSteps steps;
  CifMatrix matrices[2];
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
  static constexpr int WIDTH = hdr_width(MAKES_PIXELS), PAIRS = WIDTH / 2;

  /* Of U and of V, each two neighbours from the one before the thread's first. */
  struct Chroma {
    uint32_t at[2][PAIRS + 1];
  };
  const Hdr &job;
  CifLightTables tables;
  int left, x; /* of the warp, and of the thread */

  DEVICE Chroma load_chroma(int y) const {
    uint32_t pairs[PAIRS + 2];
    job.chroma_from.load_around<2>(x, cif_clamp(y, 0, (job.height - 1) / 2), job.width, pairs);
    Chroma chroma;
#pragma unroll
    for (int i = 0; i <= PAIRS; i++)
      for (int channel = 0; channel < 2; channel++)
        chroma.at[channel][i] =
            __byte_perm(pairs[i] & job.mask, pairs[i + 1] & job.mask, 0x5410 + 0x2222 * channel);
    return chroma;
  }

  DEVICE void load_luma(int y, uint32_t (&words)[PAIRS + 2]) const {
    const uint32_t *from =
        &at_byte<uint32_t>(job.luma_from, 2 * x, cif_clamp(y, 0, job.height - 1));
    auto own = *reinterpret_cast<const Words<PAIRS> *>(from);
    words[0] = !MAKES_PIXELS && x > 0 ? from[-1] : 0;
    memcpy(words + 1, own.at, sizeof own);
    words[PAIRS + 1] = !MAKES_PIXELS && x + WIDTH < job.width ? from[PAIRS] : 0;
  }

  /* The rows of a mix's matrix, for these values. Chroma counts from its middle. */
  DEVICE int3 results(int mix, int luma, int u, int v) const {
    CifLightSteps steps = steps_of(KIND, job.steps);
    int rgb[3];
    job.to_signal[mix].apply(luma, u, v, rgb);
    cif_light_apply(tables, &steps, &rgb, 1);
    auto row = [&](int i) { return cif_matrix_row(&job.matrices[mix], i, rgb[0], rgb[1], rgb[2]); };
    return {row(0), row(1), row(2)};
  }

  DEVICE void make_row(const uint32_t *luma, const Chroma &above, const Chroma &below, int row,
                       int y) const {
    auto pixel = [&](int i) {
      auto doubled = [&](int channel) {
        uint32_t weights = job.doubling[row][i % 2];
        uint32_t sum =
            __dp2a_lo(above.at[channel][(i + 1) / 2], weights, uint32_t(job.doubling_start));
        return int(__dp2a_hi(below.at[channel][(i + 1) / 2], weights, sum)) >> job.doubling_shift;
      };
      return results(0, half_of(luma[i / 2], i % 2), doubled(0), doubled(1));
    };
    if (unsigned(y) >= unsigned(job.height))
      return;
    if constexpr (MAKES_PIXELS) {
      job.pixels.store<HDR_THREADS / 32>(
          chunk_of([&](int i) { return job.pixels.pixel(pixel(i)); }), left, y);
    } else {
      int results[WIDTH];
#pragma unroll
      for (int i = 0; i < WIDTH; i++)
        results[i] = pixel(i).x;
      job.planes.store_luma([&](int i) { return results[i]; }, x, y);
    }
  }

  DEVICE void make_chroma(const Halver<1, PAIRS> &halver, const Chroma &chroma, int y) const {
    int luma[PAIRS][1];
    halver.values(luma);
    int3 pairs[PAIRS];
#pragma unroll
    for (int i = 0; i < PAIRS; i++) {
      auto own = [&](int channel) {
        return int(
            __dp2a_lo(chroma.at[channel][i], job.halving.unit << 8, uint32_t(-FromYuv::MIDDLE)));
      };
      pairs[i] = results(1, luma[i][0], own(0), own(1));
    }
    job.planes.store_chroma([&](int i) { return i % 2 ? pairs[i / 2].y : pairs[i / 2].x; }, x, y);
  }

public:
  DEVICE HdrColumn(const Hdr &job, CifLightTables tables, int left, int x)
      : job(job), tables(tables), left(left), x(x) {}

  DEVICE void convert(Walk walk) const {
    Halver<1, PAIRS> halver(job.halving, x, job.width);
    Chroma above = {};
#pragma unroll 1
    for (int step = walk.first - 1; step < walk.end; step++) {
      uint32_t luma[2][PAIRS + 2];
      load_luma(2 * step - 1, luma[0]);
      load_luma(2 * step, luma[1]);
      Chroma below = load_chroma(step);
      if (step >= walk.first && step + 1 < walk.end)
        prefetch(job, x, step + 1);
#pragma unroll
      for (int row = 0; row < 2; row++) {
        uint32_t straddled[1][PAIRS + 1];
        for (uint32_t &word : luma[row])
          word &= job.mask;
#pragma unroll
        for (int i = 0; i <= PAIRS; i++)
          straddled[0][i] = straddle(luma[row][i], luma[row][i + 1]);
        halver.take(straddled, row, unsigned(2 * step - 1 + row) < unsigned(job.height));
      }
      if (step >= walk.first) {
        if constexpr (!MAKES_PIXELS)
          if (step > 0)
            make_chroma(halver, above, step - 1);
#pragma unroll
        for (int row = 0; row < 2; row++)
          make_row(luma[row] + 1, above, below, row, 2 * step - 1 + row);
      }
      halver.advance();
      above = below;
    }
  }
};

template <LightKind KIND, bool MAKES_PIXELS>
__global__ __launch_bounds__(HDR_THREADS,
                             HDR_BLOCKS) void hdr_kernel(const __grid_constant__ Hdr job) {
  constexpr int WIDTH = hdr_width(MAKES_PIXELS);
  Walk walk = job.walks.own();
  int left = 32 * WIDTH * walk.column, x = left + threadIdx.x % 32 * WIDTH;
  /* Pixels are stored by the whole warp. */
  if (MAKES_PIXELS && x >= job.width)
    x = left;
  bool has_work = walk.first < walk.end && x < job.width;
  for (int i = 0; i < 2 && has_work; i++)
    prefetch(job, x, walk.first - 1 + i);
  CifLightTables tables = shared_at<SpreadTables>(0).fill<KIND>(job.light, job.copies);
  await_previous_kernel();
  if (has_work)
    HdrColumn<KIND, MAKES_PIXELS>(job, tables, left, x).convert(walk);
}

static const LargeKernel hdr_kernels[] = {{hdr_kernel<LIGHT_PQ, false>},
                                          {hdr_kernel<LIGHT_PQ, true>},
                                          {hdr_kernel<LIGHT_HLG, false>},
                                          {hdr_kernel<LIGHT_HLG, true>}};

static bool describe_hdr_source(const CifWork &work, Hdr &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &mix = plan.mixes[0];
  CifLayout layout = pass.source.layout;
  int2 lead;
  if (layout.channels != 1 || layout.bytes != 2 || layout.big_endian || mix.n_inputs != 3 ||
      !find_from_yuv(plan.light->steps.to_signal, job.to_signal[1]) || has_levels(plan) ||
      !stays(mix.inputs[0]) || !find_doubling(mix.inputs[1], lead) ||
      !find_aligned_rows(work, 0, job.luma_from) ||
      !find_chroma_source(work, {2, 2}, job.chroma_from) || plan.components[1].channel != 0)
    return false;
  int spare_bits = Wording(layout).shift;
  job.mask = Wording(layout).mask >> spare_bits;
  job.to_signal[0] = job.to_signal[1];
  job.to_signal[0].luma <<= spare_bits;
  job.doubling_shift = 2 * CIF_SITE_BITS - spare_bits;
  job.doubling_start = (1 << job.doubling_shift >> 1) - (FromYuv::MIDDLE << job.doubling_shift);
  for (int i = 0; i < 4; i++)
    job.doubling[i / 2][i % 2] =
        doubling_weights(later_weight(lead.x, i % 2), later_weight(lead.y, 1 - i / 2));
  return true;
}

static bool describe_hdr_chroma(const CifWork &work, Hdr &job) {
  const CifMix &mix = work.pass->conversion->mixes[1];
  job.planes = YuvRows(work);
  if (!find_chroma_target(work, {2, 2}, job.planes.chroma) || !halves_pairs(mix.inputs[0].x) ||
      !halves_pairs(mix.inputs[0].y) || !stays(mix.inputs[1]))
    return false;
  job.halving = {mix.inputs[0], 1u << Wording(work.pass->source.layout).shift};
  job.matrices[1] = chroma_matrix(*work.pass, chroma_channel(*work.pass, 0));
  return true;
}

static bool describe(const CifWork &work, Hdr &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  CifLayout to = pass.target.layout;
  job = {};
  if (!plan.light || kind_of(plan.light->steps) < LIGHT_PQ || !fills(plan.mixes[0], pass.target) ||
      !describe_hdr_source(work, job))
    return false;
  job.width = pass.target.width;
  job.height = pass.target.height;
  job.steps = plan.light->steps;
  job.matrices[0] = matrix_for(to.bytes, plan.mixes[0].matrix);
  if (!PixelRows::suit(to))
    return describe_hdr_chroma(work, job);
  job.pixels = PixelRows(work);
  return plan.components[3].source == CIF_UNUSED;
}

static cudaError_t start(const CifLaunch *launch, Hdr job) {
  const CifGpu *gpu = launch->gpu;
  LightKind kind = kind_of(job.steps);
  bool is_hlg = kind == LIGHT_HLG, makes_pixels = !job.planes.luma.data;
  job.light = light_of(launch);
  job.copies = 32;
  while (!blocks_fit(gpu, HDR_BLOCKS,
                     SpreadTables::bytes(kind, job.copies) + PixelRows::staged_bytes(HDR_THREADS)))
    job.copies /= 2;
  job.walks = {launch, cif_divide_up(job.width, 32 * hdr_width(makes_pixels)), HDR_THREADS,
               HDR_BLOCKS};
  return start(gpu, launch->stream,
               makes_pixels ? (is_hlg ? hdr_kernel<LIGHT_HLG, true> : hdr_kernel<LIGHT_PQ, true>)
                            : (is_hlg ? hdr_kernel<LIGHT_HLG, false> : hdr_kernel<LIGHT_PQ, false>),
               job.walks.blocks(), HDR_THREADS, job, SpreadTables::bytes(kind, job.copies));
}
