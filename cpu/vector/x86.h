/* The primitives of vector.h for SSE2, AVX2, and AVX-512 with VBMI and VNNI. */
#pragma once

#include <immintrin.h>

#if VEC_BYTES == 64
typedef __m512i Native;
#define NATIVE(name) _mm512_##name
#elif VEC_BYTES == 32
typedef __m256i Native;
#define NATIVE(name) _mm256_##name
#else
typedef __m128i Native;
#define NATIVE(name) _mm_##name
#endif

#define BINARY(name, a, b) ((Vec)NATIVE(name)((Native)(a), (Native)(b)))

/* Shuffle patterns are written as formulas of `i`, which the compiler folds to constants. */
#define FOUR(f, i) f(i), f((i) + 1), f((i) + 2), f((i) + 3)
#define SIXTEEN(f, i) FOUR(f, i), FOUR(f, (i) + 4), FOUR(f, (i) + 8), FOUR(f, (i) + 12)
#define SPREAD(i) ((i) / 4 * size + (i) % 4)
#define SQUEEZE(i) ((i) / size * 4 + (i) % size)

CIF_INLINE Vec vec_kept(Vec v) {
  __asm__("" : "+v"(v));
  return v;
}

CIF_INLINE Vec vec_subtract_to_zero(Vec a, Vec b, int bytes) {
  return bytes == 1 ? BINARY(subs_epu8, a, b) : BINARY(subs_epu16, a, b);
}

CIF_INLINE Vec vec_add_to_top(Vec a, Vec b) {
  return BINARY(adds_epu16, a, b);
}

CIF_INLINE Vec vec_mean(Vec a, Vec b, int bytes) {
  return bytes == 1 ? BINARY(avg_epu8, a, b) : BINARY(avg_epu16, a, b);
}

CIF_INLINE Vec vec_multiply_high(Vec a, Vec b) {
  return BINARY(mulhi_epi16, a, b);
}

CIF_INLINE Vec vec_zip_parts(Vec a, Vec b, int size, bool high) {
  if (size == 1)
    return high ? BINARY(unpackhi_epi8, a, b) : BINARY(unpacklo_epi8, a, b);
  if (size == 2)
    return high ? BINARY(unpackhi_epi16, a, b) : BINARY(unpacklo_epi16, a, b);
  return high ? BINARY(unpackhi_epi32, a, b) : BINARY(unpacklo_epi32, a, b);
}

CIF_INLINE void vec_finish_streaming(void) {
  _mm_sfence();
}

CIF_INLINE __m128i load_part(const uint8_t *from) {
  return _mm_loadu_si128((const __m128i_u *)from);
}

#if VEC_BYTES == 64
#include "cpu/vector/avx512.h"
#elif VEC_BYTES == 32
#include "cpu/vector/avx2.h"
#else
#include "cpu/vector/sse2.h"
#endif

CIF_INLINE Vec vec_pack_words(Vec a, Vec b) {
  return undeal(BINARY(packs_epi32, a, b));
}

#if VEC_BYTES < 64
/* With at most two parts, undeal() is its own inverse. */
CIF_INLINE Vec vec_zip(Vec a, Vec b, int size, bool high) {
  return vec_zip_parts(undeal(a), undeal(b), size, high);
}

CIF_INLINE Vec vec_unzip_bytes(Vec a, Vec b, bool odd) {
  return odd ? vec_narrow_words((Vec)((VecU16)a >> 8), (Vec)((VecU16)b >> 8))
             : vec_narrow_words(a & 0x00ff00ff, b & 0x00ff00ff);
}

CIF_INLINE Vec vec_pack_bytes(const Vec v[4], int shift) {
  return undeal_lanes(BINARY(packus_epi16, BINARY(packs_epi32, v[0] >> shift, v[1] >> shift),
                             BINARY(packs_epi32, v[2] >> shift, v[3] >> shift)));
}
#endif

CIF_INLINE Vec vec_narrow_words(Vec a, Vec b) {
  return undeal(BINARY(packus_epi16, a, b));
}

#if VEC_BYTES > 16
CIF_INLINE Vec vec_dot_bytes(Vec a, Vec b) {
  return BINARY(maddubs_epi16, a, b);
}

CIF_INLINE VecI64 vec_multiply_even(Vec a, Vec b) {
  return (VecI64)BINARY(mul_epi32, a, b);
}

CIF_INLINE Vec vec_scale_down(Vec v, int bits) {
  return BINARY(srav_epi32, v, (Vec){0} + bits);
}

CIF_INLINE Vec vec_scale_up(Vec v, int bits) {
  return BINARY(sllv_epi32, v, (Vec){0} + bits);
}

CIF_INLINE Vec vec_pack_unsigned_parts(Vec a, Vec b) {
  return BINARY(packus_epi32, a, b);
}
#endif
