/* Makes a tile's fragments from its recipe: a block for each tile, and a thread for each word. */
#include "cuda/kernels/common/launch.cuh"

namespace {

constexpr int WORDS = CIF_MMA_FRAGMENT_BYTES / 4;

struct Job {
  const uint8_t *tables;
  const CifRecipe *recipes;
  uint8_t *fragments;
};

/* Four lanes hold the same two outputs, a and b, of the mma.m16n8k32 instruction's matrix A. Each
 * has 8 of a step's samples, in four words; for the first lane:
 *
 *   across   a: 0 1 2 3   b: 0 1 2 3   a:  4  5  6  7   b:  4  5  6  7
 *   down     a: 0 1 8 9   b: 0 1 8 9   a: 16 17 24 25   b: 16 17 24 25
 *
 * Across, that lets a thread load 8 neighbouring samples; down, it is the order in which the
 * product across leaves the rows in registers. */
__device__ int sample_of(bool is_across, int word, int byte) {
  int lane = word / 4 % 4, half = word / 2 % 2;
  return is_across ? 8 * lane + 4 * half + byte : 2 * lane + 16 * half + byte / 2 * 8 + byte % 2;
}

/* Across, a thread ends up with 4 neighbouring results. */
__device__ int output_of(bool is_across, int word) {
  int quad = word / 16, is_b = word % 2;
  return is_across ? quad / 2 * 4 + quad % 2 + 2 * is_b : quad + CIF_MMA_TILE / 2 * is_b;
}

/* Each digit is signed, so the next makes up for one from 128 on. */
__device__ uint32_t digit_of(int32_t weight, int extra_bits, int digit) {
  uint32_t carries = 0x808080U & ((1U << 8 * digit) - 1);
  int up = max(extra_bits, 0), down = 8 * digit + max(-extra_bits, 0);
  return ((uint32_t(weight) << up) + carries) >> down & 0xff;
}

__global__ void fragments_kernel(const __grid_constant__ Job job) {
  const CifRecipe &recipe = job.recipes[blockIdx.x];
  CifMatrixTaps taps = *reinterpret_cast<const CifMatrixTaps *>(job.tables + recipe.taps);
  int output = output_of(taps.is_across, threadIdx.x);
  CifComb comb = output % 2 ? taps.combs[1] : taps.combs[0];
  const int32_t *row = reinterpret_cast<const int32_t *>(job.tables + comb.weights) +
                       size_t(recipe.pattern.row[output]) * comb.count;
  uint32_t *to = reinterpret_cast<uint32_t *>(job.fragments + recipe.fragments) + threadIdx.x;
  int start = -recipe.pattern.first[output];
  for (int steps = recipe.pattern.steps; steps > 0; steps--, start += CIF_MMA_STEP) {
    int32_t weights[4];
#pragma unroll
    for (int byte = 0; byte < 4; byte++) {
      int sample = start + sample_of(taps.is_across, threadIdx.x, byte),
          tap = sample / comb.spacing;
      weights[byte] =
          sample >= 0 && tap < comb.count && tap * comb.spacing == sample ? row[tap] : 0;
    }
    for (int digit = 0; digit < taps.digits; digit++, to += WORDS) {
      uint32_t word = 0;
#pragma unroll
      for (int byte = 0; byte < 4; byte++)
        word |= digit_of(weights[byte], comb.extra_bits, digit) << 8 * byte;
      *to = word;
    }
  }
}

} // namespace

cudaError_t cif_launch_fragments(const CifGpu *gpu, cudaStream_t stream, const uint8_t *tables,
                                 const CifRecipe *recipes, int n_recipes, uint8_t *fragments) {
  return start(gpu, stream, fragments_kernel, n_recipes, WORDS, Job{tables, recipes, fragments});
}
