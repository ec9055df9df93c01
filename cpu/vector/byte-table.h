/* vec_look_up() in a table of 256 entries. */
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

#else

CIF_INLINE Vec vec_look_up_byte(const int32_t *table, Vec index) {
  return vec_look_up(table, index);
}

#endif
