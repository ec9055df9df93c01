/* Looking up lanes, or 16-bit elements, in a table of 256 entries. */
#pragma once

#include "cpu/vector/vector.h"

#ifdef CIF_ISA_AVX512

/* Shuffles reach 32 entries each, and eight of them take less time than one gather. */
CIF_INLINE Vec vec_look_up_byte(const int32_t *table, Vec index) {
  enum { REACH = 2 * LANES, SHUFFLES = 256 / REACH };
  __m512i found[SHUFFLES];
  UNROLL
  for (int i = 0; i < SHUFFLES; i++)
    found[i] = _mm512_permutex2var_epi32(_mm512_loadu_si512(table + i * REACH), (__m512i)index,
                                         _mm512_loadu_si512(table + i * REACH + LANES));
  UNROLL
  for (int step = 1; step < SHUFFLES; step *= 2) {
    __mmask16 is_later = _mm512_test_epi32_mask((__m512i)index, _mm512_set1_epi32(step * REACH));
    UNROLL
    for (int i = 0; i < SHUFFLES; i += 2 * step)
      found[i] = _mm512_mask_blend_epi32(is_later, found[i], found[i + step]);
  }
  return (Vec)found[0];
}

CIF_INLINE Vec vec_look_up_words(const uint16_t *table, Vec index) {
  enum { WORDS = VEC_BYTES / 2, REACH = 2 * WORDS };
  __m512i found[4];
  UNROLL
  for (int i = 0; i < 4; i++)
    found[i] = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + i * REACH), (__m512i)index,
                                         _mm512_loadu_si512(table + i * REACH + WORDS));
  __mmask32 is_odd = _mm512_test_epi16_mask((__m512i)index, _mm512_set1_epi16(REACH));
  __mmask32 is_later = _mm512_test_epi16_mask((__m512i)index, _mm512_set1_epi16(2 * REACH));
  return (Vec)_mm512_mask_blend_epi16(is_later, _mm512_mask_blend_epi16(is_odd, found[0], found[1]),
                                      _mm512_mask_blend_epi16(is_odd, found[2], found[3]));
}

#else

CIF_INLINE Vec vec_look_up_words(const uint16_t *table, Vec index) {
  VecU16 words = (VecU16)index;
  UNROLL
  for (int i = 0; i < VEC_BYTES / 2; i++)
    words[i] = table[words[i]];
  return (Vec)words;
}

CIF_INLINE Vec vec_look_up_byte(const int32_t *table, Vec index) {
  return vec_look_up(table, index);
}

#endif
