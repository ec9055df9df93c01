/* A mosaic to 4:2:0 or 4:2:2. Tiles would demosaic many rows twice, and hold all three colours in
 * shared memory. Here a thread walks down a few pairs of pixels with six rows of the mosaic in its
 * registers. A warp's first and last lane only lend their neighbours a pixel for chroma. Tiles are
 * quicker between 8-bit formats, where they work on two samples at once. */
#pragma once

#include "cuda/kernels/convert/demosaic.cuh"
#include "cuda/kernels/convert/walk.cuh"

constexpr int BAYER_THREADS = 128, BAYER_BLOCKS = 4, BAYER_LANES = 30;
constexpr int LEAST_BAYER_SIDE = 16;

struct Bayer {
  Rows from; /* the whole plane */
  CifLayout layout;
  Wording wording;
  int2 size, corner; /* of the plane, and of the flipped picture in that */
  int down;          /* from one of the picture's rows to the next */
  bool starts_green; /* a step's first row */
  Levels levels;

  int width, height;
  Walks walks;
  Halving halving;
  bool keeps_rows;       /* of chroma */
  CifMatrix matrices[2]; /* with the colour of a step's first row first */
  YuvRows to;
  Rows alpha;     /* a plane of bytes, or no data */
  uint32_t order; /* of a packed target's bytes, from two of luma and a pair */
};

template <int PAIRS> class BayerColumn {
  using Row = Words<PAIRS + 2>;
  static constexpr bool MAKES_THREES = PAIRS == 3;
  const Bayer &job;
  int x;
  bool stores;
  Halver<3, PAIRS> halver;

  /* The column of the plane at which word i of a row starts. */
  DEVICE int column(int i) const {
    return job.corner.x + x - CIF_DEMOSAIC_REACH + 2 * i;
  }

  /* cif_mirrored() once is enough for a plane of LEAST_BAYER_SIDE. */
  DEVICE const uint8_t *source_row(int y) const {
    y = job.corner.y + job.down * y;
    return &at_byte<uint8_t>(job.from, 0, min(abs(y), 2 * (job.size.y - 1) - y));
  }

  /* Two rows from y on, as far as they lie within the plane. */
  DEVICE void load(int y, Row *rows) const {
    with_constant(job.layout.bytes == 1, [&](auto is_bytes) {
      using Pair = std::conditional_t<is_bytes, uint16_t, uint32_t>;
#pragma unroll
      for (int row = 0; row < 2; row++) {
        const Pair *from = reinterpret_cast<const Pair *>(source_row(y + row)) + (column(0) >> 1);
#pragma unroll
        for (int i = 0; i < PAIRS + 2; i++)
          if (unsigned(column(i)) < unsigned(job.size.x))
            rows[row].at[i] = from[i];
      }
    });
  }

  /* Makes them into values, and mirrors the two just beyond each side. */
  DEVICE void decode(Row *rows) const {
    uint32_t order = job.layout.bytes == 1 ? 0x4140 : job.layout.big_endian ? 0x2301 : 0x3210;
#pragma unroll
    for (int i = 0; i < 2 * (PAIRS + 2); i++)
      rows[i % 2].at[i / 2] = job.wording.values_of(select_bytes(rows[i % 2].at[i / 2], 0, order));
    if (column(0) >= 0 && column(PAIRS + 1) + 1 < job.size.x)
      return;
#pragma unroll
    for (int row = 0; row < 2; row++) {
      uint32_t *words = rows[row].at;
      if (column(0) < 0)
        words[0] = __byte_perm(words[2], words[1], 0x7610);
#pragma unroll
      for (int i = 1; i < PAIRS + 2; i++) {
        int beyond = column(i) - job.size.x;
        if (beyond == -1)
          words[i] = __byte_perm(words[i], words[i - 1], 0x7610);
        else if (i > 1 && beyond == 0)
          words[i] = __byte_perm(words[i - 1], words[i - 2], 0x7610);
        else if (i > 1 && beyond == 1)
          words[i] = words[i - 2];
      }
    }
  }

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
    at_byte<Chunk>(job.to.luma, 2 * x, y) = chunk_of([&](int i) {
      return select_bytes(twins.at[i / 2], pairs.at[i / 2], job.order + i % 2 * 0x2222);
    });
  }

  /* Stores row y of luma, and the row of chroma if that completes one. */
  DEVICE void store(const Words<PAIRS> (&colours)[3], int y, bool has_chroma) const {
    int lumas[2 * PAIRS] = {}, chromas[2 * PAIRS] = {};
    auto luma = [&](int i) { return lumas[i]; };
    auto chroma = [&](int i) { return chromas[i]; };
#pragma unroll
    for (int i = 0; i < 2 * PAIRS; i++) {
      auto value = [&](int colour) { return half_of(colours[colour].at[i / 2], i % 2); };
      lumas[i] = cif_matrix_row(&job.matrices[0], 0, value(0), value(1), value(2));
    }
    bool is_within = unsigned(y) < unsigned(job.height);
    if constexpr (!MAKES_THREES)
      if (job.to.chroma.first.data && is_within)
        job.to.store_luma(luma, x, y);
    if (!MAKES_THREES && job.alpha.data && is_within)
      at_byte<Words<2>>(job.alpha, x, y) = {{~0u, ~0u}};
    if (!has_chroma || (job.keeps_rows ? !is_within : y == 0))
      return;
#pragma unroll
    for (int i = 0; i < PAIRS; i++) {
      int rgb[3];
      halver.values(i, rgb);
#pragma unroll
      for (int row = 0; row < 2; row++)
        chromas[2 * i + row] = cif_matrix_row(&job.matrices[1], row, rgb[0], rgb[1], rgb[2]);
    }
    if constexpr (MAKES_THREES)
      store_threes(luma, chroma, y);
    else if (!job.to.chroma.first.data)
      store_pairs(luma, chroma, y);
    else
      job.to.store_chroma(chroma, x, job.keeps_rows ? y : y / 2 - 1);
  }

  /* `rows` have a step's first or second row in their middle. */
  DEVICE void make_row(const Row *rows, int row, int parity, int y, bool is_own) {
    Words<PAIRS> colours[3];
    demosaic_values(rows, parity, job.wording.mask, colours[2 * row], colours[1],
                    colours[2 - 2 * row]);
    apply_to_all<2>(job.levels, colours);
    uint32_t words[3][PAIRS + 2];
#pragma unroll
    for (int colour = 0; colour < 3; colour++) {
      memcpy(words[colour] + 1, colours[colour].at, sizeof colours[colour].at);
      words[colour][0] = __shfl_up_sync(~0u, colours[colour].at[PAIRS - 1], 1);
      words[colour][PAIRS + 1] = __shfl_down_sync(~0u, colours[colour].at[0], 1);
    }
    halver.take(words, row, unsigned(y) < unsigned(job.height));
    bool has_chroma = MAKES_THREES || job.keeps_rows || row == 1;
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

  /* Rows are loaded a step before they are needed. The first three steps only do that. */
  template <bool STARTS_GREEN> DEVICE void convert(Walk walk) {
    Row rows[8] = {};
    int first = walk.first - !job.keeps_rows;
    for (int y = 2 * first - 3; y < 2 * first + 3 && stores; y++)
      prefetch_to_l2(source_row(y) + column(1) * job.layout.bytes);
    await_previous_kernel();
#pragma unroll 1
    for (int step = first - 3; step < walk.end; step++) {
#pragma unroll
      for (int i = 0; i < 6; i++)
        rows[i] = rows[i + 2];
      decode(rows + 4);
      if (step + 1 < walk.end)
        load(2 * step + 3, rows + 6);
      if (step >= first)
#pragma unroll
        for (int row = 0; row < 2; row++)
          make_row(rows + row, row, row ^ STARTS_GREEN, 2 * step - 1 + row, step >= walk.first);
    }
  }
};

template <int PAIRS, bool STARTS_GREEN>
__global__ __launch_bounds__(BAYER_THREADS,
                             BAYER_BLOCKS) void bayer_kernel(const __grid_constant__ Bayer job) {
  Walk walk = job.walks.own();
  if (walk.first < walk.end)
    BayerColumn<PAIRS>(job, walk.column, threadIdx.x % 32).template convert<STARTS_GREEN>(walk);
}

/* Packed 4:2:2 with whole pairs. */
static bool describe_packed_target(const CifPass &pass, Bayer &job) {
  const CifConversion &plan = *pass.conversion;
  CifLayout layout = pass.target.layout;
  if (!layout.paired || job.width != 2 * pass.target.width || !fills(plan.mixes[1], pass.target) ||
      plan.mixes[0].window.x != 0 || plan.mixes[0].window.width != job.width)
    return false;
  bool starts_with_luma = cif_channel_is_paired(layout, 0);
  job.order = starts_with_luma ? 0x5140 : 0x1504;
  job.matrices[1] = chroma_matrix(pass, chroma_channel(pass, 0));
  return true;
}

static bool describe(const CifWork &work, Bayer &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  const CifMix &luma = plan.mixes[0], &chroma = plan.mixes[1];
  CifRect picture = pass.picture;
  bool has_alpha = pass.n_targets == 4 && pass.target.layout.bytes == 1;
  job = {};
  if (!plan.is_mosaic || plan.light || is_shallow(pass) || pass.orientation.flip_x ||
      picture.x % 2 != 0 || cif_min(pass.source.width, pass.source.height) < LEAST_BAYER_SIDE ||
      plan.n_mixes != 2 + has_alpha || luma.n_inputs != 3 || chroma.n_inputs != 3 ||
      chroma.n_results != 2 || !stays(luma.inputs[0]) || !halves_pairs(chroma.inputs[0].x) ||
      picture.width != luma.width || picture.height != pass.target.height)
    return false;
  job.width = picture.width;
  job.height = picture.height;
  job.keeps_rows = stays(chroma.inputs[0].y);
  job.to = YuvRows(work);
  if (has_alpha)
    job.alpha = work.targets[3];
  if (!job.keeps_rows && !halves_pairs(chroma.inputs[0].y))
    return false;
  if (find_subsampled_target(work, job.keeps_rows ? 1 : 2, job.to.chroma, has_alpha))
    job.matrices[1] = chroma_matrix(pass, chroma_channel(pass, 0));
  else if (!describe_packed_target(pass, job))
    return false;
  job.matrices[0] = matrix_for(pass.target.layout.depth == 8 ? 1 : 2, luma.matrix);
  job.halving = Halving(chroma.inputs[0]);
  job.from = work.source;
  job.layout = pass.source.layout;
  job.wording = Wording(job.layout);
  job.size = {pass.source.width, pass.source.height};
  job.down = pass.orientation.flip_y ? -1 : 1;
  job.corner = {picture.x, picture.y + (pass.orientation.flip_y ? picture.height - 1 : 0)};
  job.levels = {plan.components[0].levels, 2};
  bool starts_blue = ((job.corner.y + 1) ^ plan.red_y) & 1;
  job.starts_green = starts_blue != bool(plan.red_x & 1);
  for (CifMatrix &matrix : job.matrices)
    for (int32_t *weights : matrix.weights)
      std::swap(weights[0], weights[starts_blue ? 2 : 0]);
  return true;
}

static cudaError_t start(const CifLaunch *launch, Bayer job) {
  bool is_threes = launch->works[0].pass->target.layout.packing == CIF_PACKING_THREES;
  job.walks = {launch, cif_divide_up(job.width, BAYER_LANES * (is_threes ? 6 : 8)),
               BAYER_BLOCKS * BAYER_THREADS / 32};
  return start(launch->gpu, launch->stream,
               is_threes ? (job.starts_green ? bayer_kernel<3, true> : bayer_kernel<3, false>)
                         : (job.starts_green ? bayer_kernel<4, true> : bayer_kernel<4, false>),
               job.walks.blocks(BAYER_THREADS), BAYER_THREADS, job);
}
