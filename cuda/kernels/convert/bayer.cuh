/* A mosaic to 4:2:0 or 4:2:2. A warp's first and last lane only lend their neighbours a pixel for
 * chroma. */
#pragma once

#include "cuda/kernels/convert/mosaic.cuh"

constexpr int BAYER_THREADS = 512, BAYER_BLOCKS = 1, BAYER_LANES = 30;

struct Bayer {
  MosaicRows from;
  int width, height;
  Walks walks;
  Halving halving;
  bool keeps_rows; /* of chroma */
  CifMatrix matrices[2];
  YuvRows to;
  Rows alpha;          /* a plane of bytes, or no data */
  uint32_t packing[2]; /* see packing_selector() */
};

template <int PAIRS, bool KEEPS_ROWS> class BayerColumn {
  static constexpr bool MAKES_THREES = PAIRS == 3;
  using Colours = int[2 * PAIRS][3];
  const Bayer &job;
  int x;
  bool stores;
  Halver<3, PAIRS, KEEPS_ROWS> halver;

  template <class Luma, class Chroma>
  DEVICE void store_threes(Luma luma, Chroma chroma, int y) const {
    auto sample = [&](int i) {
      uint32_t pair = i % 2 ? saturate_halves(luma(i / 4 * 2), luma(i / 4 * 2 + 1))
                            : saturate_halves(chroma(i / 4 * 2), chroma(i / 4 * 2 + 1));
      return half_of(x + i / 4 * 2 < job.width ? pair : 0, i / 2 % 2) >> 6;
    };
    at_byte<Chunk>(job.to.luma, x / 6 * CHUNK_BYTES, y) = chunk_of([&](int i) {
      return uint32_t(sample(3 * i) + (sample(3 * i + 1) << 10) + (sample(3 * i + 2) << 20));
    });
  }

  template <class Luma, class Chroma>
  DEVICE void store_pairs(Luma luma, Chroma chroma, int y) const {
    auto twins = saturated<1, 2 * PAIRS>(luma), pairs = saturated<1, 2 * PAIRS>(chroma);
    at_byte<Chunk>(job.to.luma, 2 * x, y) = chunk_of(
        [&](int i) { return select_bytes(twins.at[i / 2], pairs.at[i / 2], job.packing[i % 2]); });
  }

  /* Stores row y of luma, and the row of chroma if that completes one. */
  DEVICE void store(const Colours &colours, int y, bool has_chroma) const {
    int halved[PAIRS][3];
    auto luma = [&](int i) {
      return cif_matrix_row(&job.matrices[0], 0, colours[i][0], colours[i][1], colours[i][2]);
    };
    auto chroma = [&](int i) {
      const int *rgb = halved[i / 2];
      return cif_matrix_row(&job.matrices[1], i % 2, rgb[0], rgb[1], rgb[2]);
    };
    bool is_within = unsigned(y) < unsigned(job.height);
    bool is_packed = MAKES_THREES || (KEEPS_ROWS && !job.to.chroma.first.data);
    if constexpr (!MAKES_THREES)
      if (!is_packed && is_within)
        job.to.store_luma(luma, x, y);
    if (!KEEPS_ROWS && job.alpha.data && is_within)
      at_byte<Words<2>>(job.alpha, x, y) = {{~0u, ~0u}};
    if (!has_chroma || (KEEPS_ROWS ? !is_within : y == 0))
      return;
    halver.values(halved);
    if constexpr (MAKES_THREES)
      store_threes(luma, chroma, y);
    else if (is_packed)
      store_pairs(luma, chroma, y);
    else
      job.to.store_chroma(chroma, x, KEEPS_ROWS ? y : y / 2 - 1);
  }

  DEVICE void take(const Colours &colours, int row, int y, bool is_own) {
    uint32_t words[3][PAIRS + 1];
#pragma unroll
    for (int colour = 0; colour < 3; colour++) {
      int before = __shfl_up_sync(~0u, colours[2 * PAIRS - 1][colour], 1);
#pragma unroll
      for (int i = 0; i < PAIRS; i++)
        words[colour][i] = __byte_perm(i > 0 ? colours[2 * i - 1][colour] : before,
                                       colours[2 * i][colour], 0x5410);
      words[colour][PAIRS] = __shfl_down_sync(~0u, words[colour][0], 1);
    }
    halver.take(words, row, unsigned(y) < unsigned(job.height));
    bool has_chroma = KEEPS_ROWS || row == 1;
    if (is_own && stores)
      store(colours, y, has_chroma);
    if (has_chroma)
      halver.advance();
  }

public:
  DEVICE BayerColumn(const Bayer &job, int column, int lane)
      : job(job), x((BAYER_LANES * column + lane - 1) * 2 * PAIRS),
        stores(lane > 0 && lane <= BAYER_LANES && x < job.width),
        halver(job.halving, x, job.width) {}

  template <bool STARTS_GREEN> DEVICE void convert(Walk walk) {
    MosaicColumn<PAIRS, STARTS_GREEN>(job.from, x)
        .walk(walk.first - !KEEPS_ROWS, walk.end, [&](const Colours &colours, int step, int row) {
          take(colours, row, 2 * step - 1 + row, KEEPS_ROWS || step >= walk.first);
        });
  }
};

template <int PAIRS, bool KEEPS_ROWS, bool STARTS_GREEN>
__global__ __launch_bounds__(BAYER_THREADS,
                             BAYER_BLOCKS) void bayer_kernel(const __grid_constant__ Bayer job) {
  Walk walk = job.walks.own();
  if (walk.first < walk.end)
    BayerColumn<PAIRS, KEEPS_ROWS>(job, walk.column, threadIdx.x % 32)
        .template convert<STARTS_GREEN>(walk);
}

/* Packed 4:2:2 with whole pairs. */
static bool describe_packed_target(const CifPass &pass, Bayer &job) {
  const CifConversion &plan = *pass.conversion;
  CifLayout layout = pass.target.layout;
  if (!layout.paired || job.width != 2 * pass.target.width || !fills(plan.mixes[1], pass.target) ||
      plan.mixes[0].window.x != 0 || plan.mixes[0].window.width != job.width)
    return false;
  for (int i = 0; i < 2; i++)
    job.packing[i] = packing_selector(layout, i);
  job.matrices[1] = chroma_matrix(pass, chroma_channel(pass, 0));
  return true;
}

static bool describe(const CifWork &work, Bayer &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &luma = plan.mixes[0], &chroma = plan.mixes[1];
  bool has_alpha = pass.n_targets == 4 && pass.target.layout.bytes == 1;
  job = {};
  if (!find_mosaic(work, job.from) || plan.n_mixes != 2 + has_alpha || luma.n_inputs != 3 ||
      chroma.n_inputs != 3 || chroma.n_results != 2 || !stays(luma.inputs[0]) ||
      !halves_pairs(chroma.inputs[0].x))
    return false;
  job.width = pass.picture.width;
  job.height = pass.picture.height;
  job.keeps_rows = stays(chroma.inputs[0].y);
  job.to = YuvRows(work);
  if (has_alpha)
    job.alpha = work.targets[3];
  if (!job.keeps_rows && !halves_pairs(chroma.inputs[0].y))
    return false;
  if (find_chroma_target(work, {2, job.keeps_rows ? 1 : 2}, job.to.chroma, has_alpha))
    job.matrices[1] = chroma_matrix(pass, chroma_channel(pass, 0));
  else if (!describe_packed_target(pass, job))
    return false;
  job.matrices[0] = job.from.matrix_for(
      matrix_for(pass.target.layout.depth == 8 ? 1 : 2, luma.matrix), job.from.unit);
  job.matrices[1] = job.from.matrix_for(job.matrices[1], 1);
  job.halving = {chroma.inputs[0], job.from.unit};
  return true;
}

template <int PAIRS, bool KEEPS_ROWS> cudaError_t start_bayer(const CifLaunch *launch, Bayer job) {
  job.walks = {launch, cif_divide_up(job.width, BAYER_LANES * 2 * PAIRS), BAYER_THREADS,
               BAYER_BLOCKS};
  return start(launch->gpu, launch->stream,
               job.from.starts_green ? bayer_kernel<PAIRS, KEEPS_ROWS, true>
                                     : bayer_kernel<PAIRS, KEEPS_ROWS, false>,
               job.walks.blocks(), BAYER_THREADS, job);
}

static cudaError_t start(const CifLaunch *launch, const Bayer &job) {
  if (launch->works[0].pass->target.layout.packing == CIF_PACKING_THREES)
    return start_bayer<3, true>(launch, job);
  return job.keeps_rows ? start_bayer<4, true>(launch, job) : start_bayer<4, false>(launch, job);
}
