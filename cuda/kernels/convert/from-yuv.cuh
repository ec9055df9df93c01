/* A matrix from YUV to RGB in five multiplications. */
#pragma once

#include "cuda/kernels/convert/values.cuh"

/* With chroma counted from its middle, all rows start from the same sum of luma. */
struct FromYuv {
  static constexpr int MIDDLE = 1 << (CIF_VALUE_BITS - 1);
  uint32_t offset, luma, red, greens[2], blue;
  int shift;

  /* cif_matrix_row() of each row, for chroma less MIDDLE. */
  DEVICE void apply(int y, int u, int v, int (&rgb)[3]) const {
    uint32_t grey = offset + luma * y;
    rgb[0] = int(grey + red * v) >> shift;
    rgb[1] = int(grey + greens[0] * u + greens[1] * v) >> shift;
    rgb[2] = int(grey + blue * u) >> shift;
  }
};

/* Whether the matrix is such a one. */
static bool find_from_yuv(const CifMatrix &matrix, FromYuv &found) {
  auto weight = [&](int row, int input) { return uint32_t(matrix.weights[row][input]); };
  auto offset = [&](int row) {
    return matrix.offsets[row] + (weight(row, 1) + weight(row, 2)) * FromYuv::MIDDLE;
  };
  found = {offset(0),    weight(0, 0), weight(0, 2), {weight(1, 1), weight(1, 2)},
           weight(2, 1), matrix.shift};
  for (int row = 1; row < 3; row++)
    if (offset(row) != found.offset || weight(row, 0) != found.luma)
      return false;
  return weight(0, 1) == 0 && weight(2, 2) == 0;
}
