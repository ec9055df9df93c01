/* Taps as they are in a plan, for the kernels that use no tensor cores. */
#pragma once

#include "cuda/kernels/common/launch.cuh"

static inline CifTaps on_device(const CifTaps &taps, CifTapOffsets offsets, const uint8_t *tables) {
  auto at = [=](size_t offset) {
    return reinterpret_cast<int32_t *>(const_cast<uint8_t *>(tables + offset));
  };
  return {taps.length,       taps.count,      taps.bits,          taps.n_rows,
          at(offsets.first), at(offsets.row), at(offsets.weights)};
}

/* A pass that would need more goes in several strips of columns. */
constexpr size_t MAX_BETWEEN_SAMPLES = 32 << 20;
