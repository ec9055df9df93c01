/* Samples packed in 32-bit words: shuffling, decoding and negating them four bytes at a time. */
#pragma once

#include "core/plan/pass.h"

#define DEVICE __device__ __forceinline__

template <int N> struct alignas(N % 4 == 0 ? 16 : N % 2 == 0 ? 8 : 4) Words {
  uint32_t at[N];

  /* The word made of bytes a, b, c and d. With constant indices it is one to three instructions. */
  DEVICE uint32_t gather(int a, int b, int c, int d) const {
    int first = a / 4, other = b / 4 != first ? b / 4 : c / 4 != first ? c / 4 : d / 4;
    auto selector = [=](int byte) { return byte % 4 + (byte / 4 == first ? 0 : 4); };
    auto is_near = [=](int byte) { return byte / 4 == first || byte / 4 == other; };
    if (a % 4 == 0 && b == a + 1 && c == a + 2 && d == a + 3)
      return at[first];
    if (is_near(c) && is_near(d))
      return __byte_perm(at[first], at[other],
                         selector(a) | selector(b) << 4 | selector(c) << 8 | selector(d) << 12);
    return __byte_perm(pair(a, b), pair(c, d), 0x5410);
  }

  /* Word `index` of a shuffle in which byte i comes from byte from(i). */
  template <class From> DEVICE uint32_t shuffled(int index, From from) const {
    return gather(from(4 * index), from(4 * index + 1), from(4 * index + 2), from(4 * index + 3));
  }

private:
  DEVICE uint32_t pair(int a, int b) const {
    return __byte_perm(at[a / 4], at[b / 4], a % 4 | (4 + b % 4) << 4);
  }
};

/* What a thread loads or stores at once. */
constexpr int CHUNK_BYTES = 16;
using Chunk = Words<CHUNK_BYTES / 4>;

/* The words that start `skew` bytes into `first`, taken modulo the size of the two or four that
 * come next. */
template <int N, int UNIT> DEVICE Words<N> realigned(Words<N> first, Words<UNIT> next, int skew) {
  uint32_t words[N + UNIT];
#pragma unroll
  for (int i = 0; i < N + UNIT; i++)
    words[i] = i < N ? first.at[i % N] : next.at[i % UNIT];
  if constexpr (UNIT == 4)
#pragma unroll
    for (int i = 0; i < N + 2; i++)
      words[i] = skew & 8 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < N + 1; i++)
    words[i] = skew & 4 ? words[i + 1] : words[i];
#pragma unroll
  for (int i = 0; i < N; i++)
    first.at[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
  return first;
}

/* Four values as bytes, each clamped to 0..255. */
static DEVICE uint32_t saturate_bytes(int a, int b, int c, int d) {
  uint32_t high, all;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(all) : "r"(b), "r"(a), "r"(high));
  return all;
}

/* Adds the lower or the upper two bytes, each times its signed 16-bit weight. */
static DEVICE int dot_pair(uint32_t weights, uint32_t bytes, bool high_half, int sum) {
  if (high_half)
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  else
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
}

/* Two-byte samples, two to a word. */
struct Coding {
  uint32_t byte_order, mask;
  int shift, max;

  Coding() = default;
  explicit Coding(CifLayout layout)
      : byte_order(layout.big_endian ? 0x2301 : 0x3210), mask(cif_sample_max(layout) * 0x10001u),
        shift(layout.shift), max(cif_sample_max(layout)) {}

  DEVICE uint32_t decode(uint32_t stored) const {
    return __byte_perm(stored, 0, byte_order) >> shift & mask;
  }
  DEVICE uint32_t encode(uint32_t values) const {
    return __byte_perm(values << shift, 0, byte_order);
  }
  DEVICE uint32_t saturate(int a, int b) const {
    return encode(cif_clamp(a, 0, max) | cif_clamp(b, 0, max) << 16);
  }
};

/* cif_negate() on a word of values that starts at a pixel: invert, then step down or up. */
struct Negation {
  uint32_t invert = 0, down = 0, up = 0;

  Negation() = default;
  explicit Negation(const CifPass &pass) {
    CifLayout layout = pass.target.layout;
    for (int i = 0, max = cif_sample_max(layout); i < 4 / layout.bytes; i++) {
      int pivot = pass.pivot[i % layout.channels], position = 8 * layout.bytes * i;
      if (pivot == 0)
        continue;
      invert |= uint32_t(max) << position;
      down |= uint32_t(cif_max(max - pivot, 0)) << position;
      up |= uint32_t(cif_max(pivot - max, 0)) << position;
    }
  }

  template <int N> DEVICE void apply_to_bytes(Words<N> &words) const {
    if (!invert)
      return;
    for (uint32_t &word : words.at)
      word ^= invert;
    if (down)
      for (uint32_t &word : words.at)
        word = __vsubus4(word, down);
    if (up)
      for (uint32_t &word : words.at)
        word = __vaddus4(word, up);
  }

  /* Makes stored samples into negated values. */
  template <int BYTES, int N> DEVICE void decode(Words<N> &words, const Coding &coding) const {
    if constexpr (BYTES == 1) {
      apply_to_bytes(words);
    } else {
      for (uint32_t &word : words.at)
        word = coding.decode(word);
      if (invert)
        for (uint32_t &word : words.at)
          word = __vminu2(__vsubus2(word ^ invert, down), coding.mask - up) + up;
    }
  }
};

/* The mask of those bytes of the word at byte x that lie within [0, length). */
static DEVICE uint32_t bytes_within(int x, int length) {
  auto below = [](int bytes) { return __funnelshift_lc(~0u, 0, 8 * cif_max(bytes, 0)); };
  return below(length - x) & ~below(-x);
}

/* A row of one colour. */
struct Fill {
  uint32_t from_phase[3]; /* words that start 0, 1 and 2 bytes into a pixel, if it has three */
  bool has_phases;

  Fill() = default;
  Fill(CifLayout layout, const int *values) : has_phases(cif_pixel_bytes(layout) == 3) {
    uint8_t bytes[12];
    for (int i = 0; i < 12 / layout.bytes; i++)
      cif_sample_store(layout, bytes + i * layout.bytes, values[i % layout.channels]);
    for (int phase = 0; phase < 3; phase++)
      memcpy(&from_phase[phase], bytes + (has_phases ? phase : 0), 4);
  }

  /* Fills those bytes that lie outside [0, length). The words start at byte x, and so at a pixel
   * unless pixels have three bytes. */
  template <int N> DEVICE void outside(Words<N> &words, int x, int length) const {
    if (x >= 0 && x + 4 * N <= length)
      return;
    int phase = has_phases ? unsigned(x + 3 * (1 << 28)) % 3 : 0;
    uint32_t fills[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
      fills[i] = phase == 0   ? from_phase[i]
                 : phase == 1 ? from_phase[(i + 1) % 3]
                              : from_phase[(i + 2) % 3];
#pragma unroll
    for (int i = 0; i < N; i++, x += 4) {
      uint32_t kept = bytes_within(x, length);
      words.at[i] = (words.at[i] & kept) | (fills[i % 3] & ~kept);
    }
  }
};
