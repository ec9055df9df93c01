/* Words of values, which have BYTES each: 2, or between 8-bit formats only their top byte. */
#pragma once

#include "core/math/conversion.h"
#include "cuda/kernels/common/words.cuh"

/* Whether the top byte of every value is all there is to it. */
static bool is_shallow(const CifPass &pass) {
  const CifConversion &plan = *pass.conversion;
  return pass.source.layout.depth == 8 && pass.target.layout.depth == 8 && !plan.light &&
         plan.components[0].levels.scale <= 1;
}

/* An argument that a generic lambda is compiled for. */
template <auto VALUE> struct Constant {
  constexpr __host__ __device__ operator decltype(VALUE)() const {
    return VALUE;
  }
};

template <class Visit> DEVICE void with_constant(bool value, Visit visit) {
  if (value)
    visit(Constant<true>());
  else
    visit(Constant<false>());
}

template <class T> DEVICE T &shared_at(int offset) {
  extern __shared__ __align__(CHUNK_BYTES) uint8_t shared[];
  return *reinterpret_cast<T *>(shared + offset);
}

template <class Make> DEVICE Chunk chunk_of(Make word) {
  return {{word(0), word(1), word(2), word(3)}};
}

/* The word in between two. */
static DEVICE uint32_t straddle(uint32_t first, uint32_t second) {
  return __byte_perm(first, second, 0x5432);
}

static DEVICE int half_of(uint32_t word, int half) {
  return half ? word >> 16 : word & 0xffff;
}

/* __byte_perm(), which would first mask a selector that is not a constant. */
static DEVICE uint32_t select_bytes(uint32_t first, uint32_t second, uint32_t selector) {
  uint32_t word;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(first), "r"(second), "r"(selector));
  return word;
}

static DEVICE uint32_t saturate_halves(int low, int high) {
  uint32_t both;
  asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(both) : "r"(high), "r"(low));
  return both;
}

/* COUNT values, each result(i) clamped. */
template <int BYTES, int COUNT, class Result> DEVICE auto saturated(Result result) {
  Words<COUNT * BYTES / 4> words;
#pragma unroll
  for (int i = 0; i < COUNT * BYTES / 4; i++)
    if constexpr (BYTES == 1)
      words.at[i] =
          saturate_bytes(result(4 * i), result(4 * i + 1), result(4 * i + 2), result(4 * i + 3));
    else
      words.at[i] = saturate_halves(result(2 * i), result(2 * i + 1));
  return words;
}

/* The same matrix, for results that have so many bytes. */
static CifMatrix matrix_for(int bytes, CifMatrix matrix) {
  matrix.shift += bytes == 1 ? 8 : 0;
  return matrix;
}

/* cif_levels_apply() on words. */
struct Levels {
  uint32_t invert = 0, low = 0, high = 0, lift = 0; /* twice */
  uint32_t scale = 0;                               /* none if there is nothing to do */
  bool only_inverts = false;

  Levels() = default;

  /* Levels that suit one-byte values have no scale, and only lift where they do not cut. So for
   * those, `low` is added, and `high` limits the sum. */
  Levels(CifLevels levels, int bytes)
      : scale(levels.apply ? levels.scale : 0),
        only_inverts(levels.invert && levels.top == levels.invert && !levels.cut) {
    auto twice = [](uint32_t value) { return value * 0x10001; };
    if (bytes == 1) {
      invert = levels.invert ? ~0u : 0;
      low = twice(uint16_t((levels.lift >> 8) - (levels.cut >> 8)));
      high = twice((levels.top + levels.lift) >> 8);
    } else {
      invert = twice(levels.invert);
      low = twice(levels.cut);
      high = twice(cif_min(levels.cut + levels.top, CIF_VALUE_MAX));
      lift = twice(levels.lift - uint32_t(levels.cut) * levels.scale);
    }
  }

  template <int BYTES, int N> DEVICE void apply(Words<N> &values) const {
    auto on_bytes = [&](uint32_t halves) { return __viaddmin_s16x2_relu(halves, low, high); };
    if (!scale)
      return;
    if (BYTES == 1 && only_inverts)
      for (uint32_t &word : values.at)
        word = ~word;
    else if (BYTES == 1)
      for (uint32_t &word : values.at)
        word = on_bytes((word ^ invert) & 0x00ff00ff) +
               on_bytes(__byte_perm(word ^ invert, 0, 0x4341)) * 256;
    else
      for (uint32_t &word : values.at)
        word = __vminu2(__vmaxu2(word ^ invert, low), high) * scale + lift;
  }
};

/* How values and the words of two-byte samples differ. */
struct Wording {
  uint32_t mask; /* of the values */
  int shift;
  bool big_endian;

  Wording() = default;
  explicit Wording(CifLayout layout)
      : mask(uint32_t(cif_sample_max(layout) << (CIF_VALUE_BITS - layout.depth)) * 0x10001),
        shift(CIF_VALUE_BITS - layout.depth - layout.shift), big_endian(layout.big_endian) {}

  /* Both are for samples in the GPU's byte order. */
  DEVICE uint32_t values_of(uint32_t samples) const {
    return samples << shift & mask;
  }
  DEVICE uint32_t samples_of(uint32_t values) const {
    return (values & mask) >> shift;
  }
};
