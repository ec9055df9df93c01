/* cif_matrix_row() on centred values, two inputs to a multiplication. */
#pragma once

#include "cpu/kernels/convert/lines.h"

/* The first input is paired with each of the others. */
typedef struct {
  Vec offset, with_second, with_third;
} MatrixRow;

/* Half a vector of the inputs, in the order of vec_zip_parts(). */
typedef struct {
  Vec with_second, with_third;
} InputPairs;

CIF_INLINE MatrixRow matrix_row_new(const CifMatrix *matrix, int row) {
  const int32_t *weights = matrix->weights[row];
  uint32_t centring = (uint32_t)(weights[0] + weights[1] + weights[2]) * CENTRED;
  bool skips_second = weights[1] == 0 && weights[2] != 0;
  return (MatrixRow){vec_splat((int32_t)((uint32_t)matrix->offsets[row] + centring)),
                     vec_splat_pair(skips_second ? 0 : weights[0], weights[1]),
                     vec_splat_pair(skips_second ? weights[0] : 0, weights[2])};
}

CIF_INLINE InputPairs input_pairs(const Vec inputs[3], bool high) {
  return (InputPairs){vec_zip_parts(inputs[0], inputs[1], 2, high),
                      vec_zip_parts(inputs[0], inputs[2], 2, high)};
}

/* An input that is left out has no weight. */
CIF_INLINE Vec matrix_row_apply(MatrixRow row, InputPairs pairs, bool has_second, bool has_third,
                                int shift) {
  Vec sum = has_second ? vec_dot_pairs(row.offset, pairs.with_second, row.with_second) : row.offset;
  sum = has_third ? vec_dot_pairs(sum, pairs.with_third, row.with_third) : sum;
  return vec_scale_down(sum, shift);
}

/* A vector of values. */
CIF_INLINE Vec matrix_result(MatrixRow row, const Vec inputs[3], bool has_second, bool has_third,
                             int shift) {
  return vec_pack_unsigned_parts(
      matrix_row_apply(row, input_pairs(inputs, false), has_second, has_third, shift),
      matrix_row_apply(row, input_pairs(inputs, true), has_second, has_third, shift));
}

/* As from YUV to RGB, where the first result lacks the second input, and the last the third. */
CIF_INLINE bool matrix_is_sparse(const CifMatrix *matrix) {
  return matrix->weights[0][1] == 0 && matrix->weights[0][2] != 0 && matrix->weights[2][1] != 0 &&
         matrix->weights[2][2] == 0;
}

/* Of a matrix with one input and one result. A change of depth often does no more. */
CIF_INLINE bool matrix_only_adds(const CifMatrix *matrix) {
  return matrix->weights[0][0] == 1 << matrix->shift &&
         (unsigned)(matrix->offsets[0] >> matrix->shift) <= CIF_VALUE_MAX;
}

CIF_INLINE Vec matrix_addend(const CifMatrix *matrix) {
  return vec_splat_words((Value)(matrix->offsets[0] >> matrix->shift));
}
