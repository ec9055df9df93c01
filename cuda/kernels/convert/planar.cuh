/* Other colours for 8-bit grey, 4:2:0 or packed 4:2:2, as an adjustment or another matrix asks. No
 * sample moves, so a thread takes a chunk from each of two rows of luma, and their chroma. Luma
 * goes through a table, unless it takes in some chroma: a tint. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"
#include "cuda/kernels/convert/setup.cuh"

constexpr int PLANAR_LANES = 16, PLANAR_ROWS = 32, PLANAR_THREADS = PLANAR_LANES * PLANAR_ROWS / 2;

struct Planar {
  Rows luma_from, luma_to;
  ChromaRows chroma_from, chroma_to; /* no data for grey, or in packed rows */
  int width, height, first_block;    /* the width is in bytes */
  PairRow chroma[2];

  bool copies_luma;
  Words<64> table;

  /* Selectors for packed rows, or zeros: luma and chroma from two words, and each word from those.
   */
  uint32_t unpacking[2], packing[2];

  PairRow tint;
  int luma_weight;
  int2 lead; /* see find_doubling() */
};

static DEVICE Chunk look_up(const uint8_t *table, Chunk samples) {
  for (uint32_t &word : samples.at) {
    auto entry = [&](int byte) { return table[__byte_perm(word, 0, 0x4440 + byte)]; };
    word = __byte_perm(__byte_perm(entry(0), entry(1), 0x40), __byte_perm(entry(2), entry(3), 0x40),
                       0x5410);
  }
  return samples;
}

static DEVICE Chunk recolour_pairs(const PairRow (&rows)[2], Chunk pairs) {
  for (uint32_t &word : pairs.at) {
    auto result = [&](int byte) {
      const PairRow &row = rows[byte % 2];
      return dot_pair(row.both_weights(), word, byte / 2, row.offset >> 8) >> (row.shift - 8);
    };
    word = saturate_bytes(result(0), result(1), result(2), result(3));
  }
  return pairs;
}

static DEVICE void recolour_packed(const Planar &job, const uint8_t *table, Chunk (&rows)[2]) {
  auto unpacked = [&](uint32_t selector) {
    return chunk_of([&](int i) {
      return __byte_perm(rows[i / 2].at[i % 2 * 2], rows[i / 2].at[i % 2 * 2 + 1], selector);
    });
  };
  Chunk luma = unpacked(job.unpacking[0]),
        pairs = recolour_pairs(job.chroma, unpacked(job.unpacking[1]));
  if (!job.copies_luma)
    luma = look_up(table, luma);
#pragma unroll
  for (int i = 0; i < 8; i++)
    rows[i / 4].at[i % 4] = __byte_perm(luma.at[i / 2], pairs.at[i / 2], job.packing[i % 2]);
}

/* What a chunk's pairs of chroma add to luma, with a pair more on each side. Doubling loses no bits
 * of 8-bit samples, so it may as well follow the matrix. */
struct Tints {
  static constexpr int COUNT = CHUNK_BYTES / 2 + 2;
  int at[COUNT];

  DEVICE Tints(const Planar &job, int x, int y) {
    uint32_t pairs[COUNT];
    job.chroma_from.load_around<1>(x, cif_clamp(y, 0, (job.height - 1) / 2), job.width, pairs);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      at[i] = dot_pair(job.tint.both_weights(), pairs[i], false, 0);
  }
};

static DEVICE Chunk tinted(const Planar &job, Chunk luma, const Tints &above, const Tints &below,
                           int parity) {
  constexpr int TO_VALUES = 256 / (CIF_SITE_ONE * CIF_SITE_ONE);
  int lower = later_weight(job.lead.y, parity);
  auto tint = [&](int i) {
    return uint32_t(TO_VALUES * (CIF_SITE_ONE - lower) * above.at[i]) +
           uint32_t(TO_VALUES * lower * below.at[i]);
  };
  auto result = [&](int x) {
    int value = __byte_perm(luma.at[x / 4], 0, 0x4404 | x % 4 << 4);
    int right = later_weight(job.lead.x, x % 2), left = (x + 1) / 2;
    return int(uint32_t(job.tint.offset) + job.luma_weight * value +
               (CIF_SITE_ONE - right) * tint(left) + right * tint(left + 1)) >>
           job.tint.shift;
  };
  return saturated<1, CHUNK_BYTES>(result);
}

template <bool HAS_TINT>
__global__ __launch_bounds__(PLANAR_THREADS,
                             HAS_TINT ? 4
                                      : 0) void planar_kernel(const __grid_constant__ Planar job) {
  __shared__ Words<64> table;
  int x = (blockIdx.x * PLANAR_LANES + threadIdx.x % PLANAR_LANES) * CHUNK_BYTES;
  int y = (job.first_block + blockIdx.y) * PLANAR_ROWS + threadIdx.x / PLANAR_LANES * 2;
  bool is_within = x < job.width && y < job.height;
  if (is_within)
    for (int i = 0; i < 2; i++)
      prefetch_to_l2(&at_byte<Chunk>(job.luma_from, x, min(y + i, job.height - 1)));
  if (!HAS_TINT) {
    if (threadIdx.x < 64)
      table.at[threadIdx.x] = job.table.at[threadIdx.x];
    __syncthreads();
  }
  await_previous_kernel();
  if (!is_within)
    return;
  Chunk luma[2], pairs;
#pragma unroll
  for (int i = 0; i < 2; i++)
    luma[i] = at_byte<Chunk>(job.luma_from, x, min(y + i, job.height - 1));
  if (job.chroma_to.first.data)
    pairs = job.chroma_from.load<1, 4>(x, y / 2);
  if (HAS_TINT) {
    Tints above(job, x, y / 2 - 1), own(job, x, y / 2), below(job, x, y / 2 + 1);
    luma[0] = tinted(job, luma[0], above, own, 0);
    luma[1] = tinted(job, luma[1], own, below, 1);
  } else if (job.packing[0]) {
    recolour_packed(job, reinterpret_cast<const uint8_t *>(&table), luma);
  } else if (!job.copies_luma) {
    for (Chunk &chunk : luma)
      chunk = look_up(reinterpret_cast<const uint8_t *>(&table), chunk);
  }
  at_byte<Chunk>(job.luma_to, x, y) = luma[0];
  if (y + 1 < job.height)
    at_byte<Chunk>(job.luma_to, x, y + 1) = luma[1];
  if (job.chroma_to.first.data)
    job.chroma_to.store<1>(recolour_pairs(job.chroma, pairs), x, y / 2);
}

static bool copies_luma(const CifConversion &plan) {
  return plan.mixes[0].copies && !plan.components[0].levels.apply;
}

/* Zeros if this kernel has no use for it. */
static Words<64> luma_table(const CifPass &pass) {
  const CifConversion &plan = *pass.conversion;
  const CifMix &mix = plan.mixes[0];
  Words<64> table = {};
  if (pass.source.layout.depth != 8 || mix.n_inputs != 1 || copies_luma(plan))
    return table;
  for (int sample = 0; sample < 256; sample++) {
    int values[3] = {cif_levels_apply(plan.components[0].levels, sample << 8)};
    if (mix.through_light)
      cif_light_pass(plan.light, &plan.light->steps, values);
    int result = cif_matrix_row(&mix.matrix, 0, values[0], values[1], values[2]);
    table.at[sample / 4] |= uint32_t(cif_clamp(result >> 8, 0, 255)) << sample % 4 * 8;
  }
  return table;
}

static bool describe_tint(const CifPass &pass, Planar &job) {
  const CifMix &mix = pass.conversion->mixes[0];
  if (mix.n_inputs != 3 || mix.through_light || pass.conversion->components[0].levels.apply)
    return false;
  job.tint = {pass, mix, 0};
  job.luma_weight = mix.matrix.weights[0][0];
  return find_doubling(mix.inputs[1], job.lead);
}

static bool describe_planes(const CifWork &work, Planar &job) {
  const CifPass &pass = *work.pass;
  for (CifLayout layout : {pass.source.layout, pass.target.layout})
    if (layout.channels != 1 || layout.depth != 8)
      return false;
  job.width = pass.target.width;
  return fills(pass.conversion->mixes[0], pass.target) &&
         (pass.n_targets == 1 ||
          find_recolouring(work, {2, 2}, job.chroma_from, job.chroma_to, job.chroma));
}

/* Only whole pairs of pixels. */
static bool describe_packed(const CifWork &work, Planar &job) {
  const CifPass &pass = *work.pass;
  const CifConversion &plan = *pass.conversion;
  CifSurface pixels = pass.target;
  pixels.width *= 2;
  CifMixInput chroma;
  Rows chroma_from;
  if (pass.source.layout.channels != 2 || pass.source.layout.depth != 8 || pass.n_sources != 2 ||
      pass.target.layout.depth != 8 || !fills(plan.mixes[0], pixels) ||
      !fills(plan.mixes[chroma_channel(pass, 0).mix], pass.target) ||
      !find_chroma_matrix(pass, job.chroma, chroma) || !stays(chroma) ||
      !find_aligned_rows(work, 1, chroma_from) || chroma_from.data != job.luma_from.data)
    return false;
  job.width = 2 * pixels.width;
  int from = plan.components[0].channel;
  for (int i = 0; i < 2; i++) {
    job.unpacking[i] = 0x6420 + 0x1111 * (i ^ from);
    job.packing[i] = packing_selector(pass.target.layout, i);
  }
  return true;
}

static bool describe(const CifWork &work, Planar &job) {
  const CifPass &pass = *work.pass;
  const CifMix &luma = pass.conversion->mixes[0];
  job = {};
  if (!find_aligned_rows(work, 0, job.luma_from) || !stays(luma.inputs[0]) ||
      !(pass.target.layout.paired ? describe_packed : describe_planes)(work, job))
    return false;
  job.luma_to = work.targets[0];
  job.height = pass.target.height;
  job.first_block = work.top / PLANAR_ROWS;
  if (luma.n_inputs > 1)
    return pass.n_targets > 1 && describe_tint(pass, job);
  job.copies_luma = copies_luma(*pass.conversion);
  job.table = work.setup->luma_table;
  return true;
}

static cudaError_t start(const CifLaunch *launch, const Planar &job) {
  const CifWork &work = launch->works[0];
  dim3 grid(cif_divide_up(job.width, PLANAR_LANES * CHUNK_BYTES),
            cif_divide_up(work.bottom, PLANAR_ROWS) - job.first_block);
  return start(launch->gpu, launch->stream,
               work.pass->conversion->mixes[0].n_inputs > 1 ? planar_kernel<true>
                                                            : planar_kernel<false>,
               grid, PLANAR_THREADS, job);
}
