/* A matrix on one-byte values, straight from their words. */
#pragma once

#include "cuda/kernels/convert/values.cuh"

/* Adds byte i of a word times a signed weight, which takes half as long as picking it out first. */
static DEVICE int add_byte(int sum, uint32_t word, int i, int weight) {
  uint32_t weights = i % 2 ? uint32_t(weight) << 16 : weight & 0xffff;
  if (i < 2)
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(word));
  else
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(word));
  return sum;
}

/* cif_matrix_row() on four pixels, for a matrix whose shift gives bytes. */
static DEVICE uint32_t matrix_bytes(const CifMatrix &matrix, int row, const uint32_t (&inputs)[3]) {
  auto result = [&](int byte) {
    int sum = matrix.offsets[row] >> 8;
#pragma unroll
    for (int i = 0; i < 3; i++)
      sum = add_byte(sum, inputs[i], byte, matrix.weights[row][i]);
    return sum >> (matrix.shift - 8);
  };
  return saturate_bytes(result(0), result(1), result(2), result(3));
}
