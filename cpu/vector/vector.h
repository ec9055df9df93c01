/* Vectors as wide as the instruction set being built for, and the few operations that C's operators
 * lack. Everything above this directory is written once, in these terms.
 *
 * A vector has LANES 32-bit lanes, in PARTS parts of 16 bytes. Arguments named `size` or `bytes`
 * are constants once inlined. */
#pragma once

#include "core/math/sample.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Lanes are taken apart with shifts");

#if defined(CIF_ISA_AVX512)
#define VEC_BYTES 64
#elif defined(CIF_ISA_AVX2)
#define VEC_BYTES 32
#else
#define VEC_BYTES 16
#endif

enum { LANES = VEC_BYTES / 4, PART_BYTES = 16, PARTS = VEC_BYTES / PART_BYTES };

/* A shuffle whose pattern is a variable reaches across a stretch of this many bytes. */
enum { STRETCH_BYTES = VEC_BYTES == 64 ? 64 : PART_BYTES, STRETCHES = VEC_BYTES / STRETCH_BYTES };

/* AVX-512 has a slower one that reaches twice as far. */
enum { LONG_STRETCH_BYTES = VEC_BYTES == 64 ? 2 * STRETCH_BYTES : STRETCH_BYTES };

typedef int32_t Vec __attribute__((vector_size(VEC_BYTES)));
typedef uint8_t VecU8 __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t VecU16 __attribute__((vector_size(VEC_BYTES)));

typedef int16_t VecI16 __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t VecU32 __attribute__((vector_size(VEC_BYTES)));
typedef int64_t VecI64 __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t VecU64 __attribute__((vector_size(VEC_BYTES)));
typedef float VecF32 __attribute__((vector_size(VEC_BYTES)));
typedef double VecF64 __attribute__((vector_size(VEC_BYTES)));

/* For short loops of constant length over arrays that must stay in registers. */
#if defined(CIF_SANITIZED)
#define UNROLL
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" /* it declines when optimising less */
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

/* v, which the compiler must then keep. GCC would rather load a vector, or build a constant, again
 * for each use. */
CIF_INLINE Vec vec_kept(Vec v);

/* sum + a.low b.low + a.high b.high, where each lane holds a pair of int16_t. */
CIF_INLINE Vec vec_dot_pairs(Vec sum, Vec a, Vec b);

/* a.low b.low + a.high b.high, where each 16-bit element holds a pair of uint8_t in a and of int8_t
 * in b. The sum must fit an int16_t. */
CIF_INLINE Vec vec_dot_bytes(Vec a, Vec b);

/* (a + b) / 2, rounded up, on unsigned elements of 1 or 2 bytes. */
CIF_INLINE Vec vec_mean(Vec a, Vec b, int bytes);

/* Saturates the signed 16-bit elements of a, then of b, to uint8_t. */
CIF_INLINE Vec vec_narrow_words(Vec a, Vec b);

/* a - b, not below 0, on unsigned elements of 1 or 2 bytes. */
CIF_INLINE Vec vec_subtract_to_zero(Vec a, Vec b, int bytes);

/* a + b, not above 65535, on unsigned 16-bit elements. */
CIF_INLINE Vec vec_add_to_top(Vec a, Vec b);

/* a b / 65536, rounded down, on signed 16-bit elements. */
CIF_INLINE Vec vec_multiply_high(Vec a, Vec b);

/* The whole products of the even lanes. */
CIF_INLINE VecI64 vec_multiply_even(Vec a, Vec b);

/* v >> bits and v << bits. Some CPUs are quicker at these if `bits` is not a constant. */
CIF_INLINE Vec vec_scale_down(Vec v, int bits);
CIF_INLINE Vec vec_scale_up(Vec v, int bits);

CIF_INLINE Vec vec_min(Vec a, Vec b);
CIF_INLINE Vec vec_max(Vec a, Vec b);
CIF_INLINE Vec vec_reverse_lanes(Vec v);
CIF_INLINE bool vec_any(VecI64 mask);

/* The last lane of `before`, then all but the last of v. */
CIF_INLINE Vec vec_previous_lanes(Vec before, Vec v);

/* Interleaves the low or the high halves of each part of a and b, in elements of 1, 2 or 4 bytes.
 */
CIF_INLINE Vec vec_zip_parts(Vec a, Vec b, int size, bool high);

/* The same of whole vectors. */
CIF_INLINE Vec vec_zip(Vec a, Vec b, int size, bool high);

/* Saturates the lanes of two vectors to int16_t. */
CIF_INLINE Vec vec_pack_words(Vec a, Vec b);

/* Saturates the lanes of two vectors to uint16_t, in the order that undoes vec_zip_parts(). */
CIF_INLINE Vec vec_pack_unsigned_parts(Vec a, Vec b);

/* The even or the odd bytes, or 16-bit elements, of a, then of b. */
CIF_INLINE Vec vec_unzip_bytes(Vec a, Vec b, bool odd);
CIF_INLINE Vec vec_unzip_words(Vec a, Vec b, bool odd);

/* Shifts the lanes of four vectors right by 16 bits or more, and saturates them to uint8_t. */
CIF_INLINE Vec vec_pack_bytes(const Vec v[4], int shift);

/* Between elements of 1 to 3 bytes, side by side, and the low bytes of the lanes. The other bytes
 * of the result are unspecified. */
CIF_INLINE Vec vec_spread(Vec v, int size);
CIF_INLINE Vec vec_squeeze(Vec v, int size);

/* Part i comes from at[i]. */
CIF_INLINE Vec vec_load_parts(const uint8_t *const at[PARTS]);

/* Loads a stretch from each of `starts`, and gives each lane two of its stretch's samples of 1 or 2
 * bytes, as 16-bit halves. `picks` come from vec_picks(). */
CIF_INLINE Vec vec_pick(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks, int bytes);

/* The same from long stretches. */
CIF_INLINE Vec vec_pick_long(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks,
                             int bytes);

/* As vec_pick(), but each byte of `picks` gives a byte. Those with their top bit set leave that of
 * `others`, which is 0 elsewhere. */
CIF_INLINE Vec vec_pick_bytes(Vec others, const uint8_t *base, const int32_t starts[STRETCHES],
                              Vec picks);

/* Gives each lane the four bytes at its place: a column of 16-bit elements in the low half, and a
 * row in the high one. Fails unless one shuffle reaches them all, which takes AVX-512. May read up
 * to a vector past a place, and a row below. */
CIF_INLINE bool vec_gather_nearby(const uint8_t *base, int stride, const Vec *places,
                                  Vec *gathered);

/* Lane i is table[index[i]]. */
CIF_INLINE Vec vec_look_up(const int32_t *table, Vec index);

/* Transposes the parts of PARTS vectors that lie `step` apart. */
CIF_INLINE void vec_transpose_parts(Vec *v, int step);

/* Stores to an aligned address without reading it into the cache first. Other threads may rely on
 * such stores only after vec_finish_streaming(). */
CIF_INLINE void vec_stream(uint8_t *to, Vec v);
CIF_INLINE void vec_finish_streaming(void);

#ifdef __SSE2__
#include "cpu/vector/x86.h"
#else
#include "cpu/vector/portable.h"
#endif

CIF_INLINE Vec vec_splat(int32_t value) {
  return (Vec){0} + value;
}

CIF_INLINE Vec vec_splat_words(uint16_t value) {
  return (Vec)((VecU16){0} + value);
}

/* The low 16 bits of each, as the halves of every lane. */
CIF_INLINE Vec vec_splat_pair(int first, int second) {
  return vec_splat((int32_t)((uint16_t)first | (uint32_t)second << 16));
}

CIF_INLINE VecF64 vec_splat_double(double value) {
  return value - (VecF64){0};
}

/* Wraps around. */
CIF_INLINE Vec vec_add(Vec a, Vec b) {
  return (Vec)((VecU32)a + (VecU32)b);
}

CIF_INLINE Vec vec_shift_left(Vec v, int bits) {
  return (Vec)((VecU32)v << bits);
}

CIF_INLINE Vec vec_shift_right(Vec v, int bits) {
  return (Vec)((VecU32)v >> bits);
}

/* Moves them to the even ones. */
CIF_INLINE Vec vec_odd_lanes(Vec v) {
  return (Vec)((VecU64)v >> 32);
}

CIF_INLINE Vec vec_select(Vec mask, Vec chosen, Vec otherwise) {
  return (mask & chosen) | (~mask & otherwise);
}

/* The low half of each lane from `low`, the high half from `high`. */
CIF_INLINE Vec vec_join_halves(Vec low, Vec high) {
  return vec_select(vec_splat(0xffff), low, high);
}

/* vec_join_halves() of low >> shift and `high`. */
CIF_INLINE Vec vec_join_shifted(Vec low, int shift, Vec high) {
#ifdef CIF_ISA_AVX512
  if (shift % 8 == 0)
    return join_shifted_bytes(low, shift / 8, high);
#endif
  return vec_join_halves(low >> shift, high);
}

CIF_INLINE Vec vec_swap_halves(Vec v) {
  return vec_shift_left(v, 16) | vec_shift_right(v, 16);
}

CIF_INLINE Vec vec_swap_bytes(Vec v) {
  return (Vec)((VecU16)v << 8 | (VecU16)v >> 8);
}

/* Reverses the order of elements of 1, 2 or 4 bytes. */
CIF_INLINE Vec vec_reverse(Vec v, int size) {
  v = vec_reverse_lanes(v);
  v = size <= 2 ? vec_swap_halves(v) : v;
  return size == 1 ? vec_swap_bytes(v) : v;
}

/* The first or the last lane of each part, in all four of its lanes. */
CIF_INLINE Vec vec_spread_in_parts(Vec v, int lane) {
  v = vec_zip_parts(v, v, 4, lane != 0);
  return vec_zip_parts(v, v, 4, lane != 0);
}

/* A lane of picks, for the samples at these offsets in bytes. One beyond the stretch gives some
 * other sample. A byte of picks is an offset or, with its top bit set, gives 0. */
CIF_INLINE int32_t vec_picks(int first, int second, int bytes) {
  uint32_t low = (uint32_t)first % LONG_STRETCH_BYTES | (uint32_t)second % LONG_STRETCH_BYTES << 16;
  return (int32_t)(low | (bytes == 2 ? (low + 0x00010001) << 8 : 0x80008000));
}

/* The samples that lie `offset` bytes further on. */
CIF_INLINE Vec vec_advance_picks(Vec picks, int offset) {
  return vec_add(picks, vec_splat(offset * 0x01010101));
}

/* SSE2 has no such shuffle, and plain C cannot count on one. */
enum { VEC_PICKS_QUICKLY = VEC_BYTES > 16 };

#if VEC_BYTES < 64
CIF_INLINE Vec vec_pick_long(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks,
                             int bytes) {
  return vec_pick(base, starts, picks, bytes);
}

CIF_INLINE bool vec_gather_nearby(const uint8_t *base, int stride, const Vec *places,
                                  Vec *gathered) {
  return false;
}
#endif

#if VEC_BYTES == 16
CIF_INLINE Vec vec_dot_bytes(Vec a, Vec b) {
  VecU16 low = (VecU16)((VecI16)((VecU16)b << 8) >> 8), high = (VecU16)((VecI16)b >> 8);
  return (Vec)(((VecU16)a & 0xff) * low + ((VecU16)a >> 8) * high);
}

CIF_INLINE VecI64 vec_multiply_even(Vec a, Vec b) {
  return (VecI64){(int64_t)a[0] * b[0], (int64_t)a[2] * b[2]};
}

CIF_INLINE Vec vec_scale_down(Vec v, int bits) {
  return v >> bits;
}

CIF_INLINE Vec vec_scale_up(Vec v, int bits) {
  return vec_shift_left(v, bits);
}

CIF_INLINE Vec vec_look_up(const int32_t *table, Vec index) {
  return (Vec){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

CIF_INLINE Vec vec_pick_bytes(Vec others, const uint8_t *base, const int32_t starts[STRETCHES],
                              Vec picks) {
  return others | vec_pick(base, starts, picks, 1);
}

CIF_INLINE Vec vec_pick(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks,
                        int bytes) {
  if (bytes == 2) {
    VecU16 words = {0};
    UNROLL
    for (int i = 0; i < VEC_BYTES / 2; i++) {
      uint16_t at = ((VecU16)picks)[i] & 0xff, word = 0;
      if (at < STRETCH_BYTES - 1)
        memcpy(&word, base + starts[0] + at, sizeof word);
      words[i] = word;
    }
    return (Vec)words;
  }
  VecU8 v = (VecU8)picks;
  for (int i = 0; i < VEC_BYTES; i++)
    v[i] = v[i] < STRETCH_BYTES ? base[starts[0] + v[i]] : 0;
  return (Vec)v;
}
#endif

/* Touches only the first `count` bytes; the rest of the vector is 0. */
CIF_INLINE Vec vec_load(const uint8_t *from, int count) {
#ifdef CIF_ISA_AVX512
  /* A masked load waits for any recent store within its whole vector. */
  if (__builtin_constant_p(count) && count == PART_BYTES)
    return (Vec)_mm512_zextsi128_si512(load_part(from));
  if (__builtin_constant_p(count) && count == 2 * PART_BYTES)
    return (Vec)_mm512_zextsi256_si512(_mm256_loadu_si256((const __m256i_u *)from));
  if (count < VEC_BYTES)
    return (Vec)_mm512_maskz_loadu_epi8((UINT64_C(1) << count) - 1, from);
#endif
  VecI64 v = {0};
  if (!__builtin_constant_p(count) || count == VEC_BYTES) {
    memcpy(&v, from, count);
    return (Vec)v;
  }
  /* Built in registers, since a load that spans several recent stores stalls. */
  UNROLL
  for (int i = 0; i < count; i += 8) {
    int64_t piece = 0;
    memcpy(&piece, from + i, cif_min(count - i, 8));
    v[i / 8] = piece;
  }
  return (Vec)v;
}

/* Touches only the first `count` bytes. */
CIF_INLINE void vec_store(uint8_t *to, Vec v, int count) {
#ifdef CIF_ISA_AVX512
  bool is_parts = __builtin_constant_p(count) && (count == PART_BYTES || count == 2 * PART_BYTES);
  if (count < VEC_BYTES && !is_parts) {
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << count) - 1, (__m512i)v);
    return;
  }
#elif defined(CIF_ISA_AVX2)
  /* A vector of three-byte pixels, which compilers would pass through the stack. */
  if (__builtin_constant_p(count) && count == 3 * LANES) {
    _mm_storeu_si128((__m128i_u *)to, _mm256_castsi256_si128((Native)v));
    _mm_storel_epi64((__m128i_u *)(to + PART_BYTES), _mm256_extracti128_si256((Native)v, 1));
    return;
  }
#endif
  memcpy(to, &v, count);
}

/* Transposes a square of elements of 1, 2 or 4 bytes in each part of PART_BYTES / size vectors. */
CIF_INLINE void vec_transpose_in_parts(Vec *v, int size) {
  int side = PART_BYTES / size;
  UNROLL
  for (int round = 0; round < __builtin_ctz(side); round++) {
    Vec zipped[PART_BYTES];
    UNROLL
    for (int i = 0; i < side; i++)
      zipped[i] = vec_zip_parts(v[i / 2], v[(i + side) / 2], size, i % 2);
    UNROLL
    for (int i = 0; i < side; i++)
      v[i] = zipped[i];
  }
}

/* Reads 16 bytes at each of LANES offsets: lane i of v[k] is the k-th four bytes at offsets[i]. */
CIF_INLINE void vec_gather(const uint8_t *base, const uint32_t offsets[LANES], Vec v[4]) {
  UNROLL
  for (int i = 0; i < 4; i++) {
    const uint8_t *at[PARTS];
    UNROLL
    for (int part = 0; part < PARTS; part++)
      at[part] = base + offsets[4 * part + i];
    v[i] = vec_load_parts(at);
  }
  vec_transpose_in_parts(v, 4);
}

/* Transposes LANES vectors. */
CIF_INLINE void vec_transpose(Vec v[LANES]) {
  UNROLL
  for (int i = 0; i < LANES; i += 4)
    vec_transpose_in_parts(v + i, 4);
  UNROLL
  for (int i = 0; i < 4; i++)
    vec_transpose_parts(v + i, 4);
}

/* Turns the first 16 bytes of VEC_BYTES / size rows into PART_BYTES / size vectors, one a column.
 */
CIF_INLINE void vec_load_columns(const uint8_t *from, int stride, int size, Vec *columns) {
  int side = PART_BYTES / size;
  UNROLL
  for (int i = 0; i < side; i++) {
    const uint8_t *at[PARTS];
    UNROLL
    for (int part = 0; part < PARTS; part++)
      at[part] = from + (part * side + i) * stride;
    columns[i] = vec_load_parts(at);
  }
  vec_transpose_in_parts(columns, size);
}
