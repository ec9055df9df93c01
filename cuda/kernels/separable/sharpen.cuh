/* The last step of a filter that sharpens: from its blurred results, and the picture. */
#pragma once

#include "cuda/kernels/common/planes.cuh"

struct Sharpening {
  int amount;
  uint32_t chosen; /* the bits of a word of values that it is for; 0 for no sharpening */

  Sharpening() = default;
  explicit Sharpening(const CifPass &pass) : amount(pass.separable.sharpening), chosen(0) {
    CifLayout layout = pass.target.layout;
    for (int i = 0; i < 4 / layout.bytes; i++)
      if (pass.separable.sharpened_channels >> i % layout.channels & 1)
        chosen |= uint32_t(cif_sample_max(layout)) << 8 * layout.bytes * i;
  }

  /* cif_sharpened(), from a word of values and a stored one to a stored one. */
  template <int BYTES>
  DEVICE uint32_t apply(uint32_t values, uint32_t blurred, const Coding &coding) const {
    constexpr int ONE = 1 << CIF_SHARPEN_BITS;
    if constexpr (BYTES == 1) {
      uint32_t weights = __byte_perm(ONE + amount, -amount, 0x5410);
      auto sample = [&](int i) {
        return dot_pair(weights, __byte_perm(values, blurred, i < 2 ? 0x5140 : 0x7362), i % 2,
                        ONE / 2) >>
               CIF_SHARPEN_BITS;
      };
      return (saturate_bytes(sample(0), sample(1), sample(2), sample(3)) & chosen) |
             (values & ~chosen);
    } else {
      auto sample = [&](int shift) {
        int value = values >> shift & 0xffff,
            detail = value - int(coding.decode(blurred) >> shift & 0xffff);
        return value + ((amount * detail + ONE / 2) >> CIF_SHARPEN_BITS);
      };
      return coding.saturate(sample(0), sample(16));
    }
  }

  /* A block takes ROW_CHUNKS of each of some rows, from byte `left` on. */
  template <int BYTES, int THREADS, int ROW_CHUNKS>
  DEVICE void run(const Picture &picture, const Target &target, int left, int top,
                  int bottom) const {
    constexpr int AT_ONCE = 4, ROW_STEP = THREADS / ROW_CHUNKS;
    static_assert(THREADS % ROW_CHUNKS == 0);
    int x = left + threadIdx.x % ROW_CHUNKS * CHUNK_BYTES;
#pragma unroll 1
    for (int y = top + threadIdx.x / ROW_CHUNKS; x < target.bytes && y < bottom;
         y += AT_ONCE * ROW_STEP) {
      auto row = [=](int i) { return min(y + i * ROW_STEP, bottom - 1); };
      auto place = [&](int i) {
        return reinterpret_cast<Chunk *>(target.data + ptrdiff_t(row(i)) * target.stride + x);
      };
      Chunk values[AT_ONCE], results[AT_ONCE] = {};
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++)
        if (y + i * ROW_STEP < bottom)
          results[i] = *place(i);
      picture.load(
          values, [=](int) { return x; }, row);
#pragma unroll
      for (int i = 0; i < AT_ONCE; i++) {
        picture.negation.decode<BYTES>(values[i], picture.coding);
#pragma unroll
        for (int word = 0; word < 4; word++)
          results[i].at[word] =
              apply<BYTES>(values[i].at[word], results[i].at[word], picture.coding);
        if (y + i * ROW_STEP < bottom)
          *place(i) = results[i];
      }
    }
  }
};
