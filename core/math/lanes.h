/* The numbers that the other headers here compute with: here one at a time, for C and CUDA.
 * To get the same functions on vectors, define CIF_LANES and all of these names first. */
#pragma once

#include "core/math/sample.h"

#include <math.h>
#include <string.h>

#ifndef CIF_LANES
#define CIF_LANES 1

typedef int32_t CifInts;
typedef float CifFloats;

CIF_INLINE CifInts cif_ints_max(CifInts a, CifInts b) {
  return cif_max(a, b);
}

CIF_INLINE CifInts cif_ints_clamp(CifInts value, int low, int high) {
  return cif_clamp(value, low, high);
}

/* a b + addend, for factors from 0 to 32767. */
CIF_INLINE CifInts cif_ints_short_product(CifInts a, CifInts b, int addend) {
  return a * b + addend;
}

CIF_INLINE CifInts cif_ints_look_up(const int32_t *table, CifInts index) {
  return table[index];
}

/* The same in a table of 256. */
CIF_INLINE CifInts cif_ints_look_up_byte(const int32_t *table, CifInts index) {
  return table[index];
}

/* Adds the two halves of a number that is not negative, each times one of the lowest two `bytes`.
 */
CIF_INLINE CifInts cif_ints_dot_halves(CifInts sum, CifInts halves, CifInts bytes,
                                       bool are_signed) {
#ifdef __CUDA_ARCH__
  if (!are_signed)
    return __dp2a_lo(uint32_t(halves), uint32_t(bytes), uint32_t(sum));
  asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
  return sum;
#else
  int sign = are_signed ? 128 : 0;
  return sum + (halves & 0xffff) * (((bytes & 255) ^ sign) - sign) +
         (halves >> 16) * (((bytes >> 8 & 255) ^ sign) - sign);
#endif
}

/* Rounded towards 0. */
CIF_INLINE CifInts cif_ints_from(CifFloats value) {
  return (CifInts)value;
}

CIF_INLINE CifFloats cif_floats_all(float value) {
  return value;
}

CIF_INLINE CifFloats cif_floats_from(CifInts value) {
  return (float)value;
}

/* Correctly rounded, for values from 1 to 2^31. CUDA's own would branch for others. */
CIF_INLINE CifFloats cif_floats_reciprocal(CifFloats value) {
#ifdef __CUDA_ARCH__
  float guess;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(value));
  return __fmaf_rn(guess, __fmaf_rn(-value, guess, 1), guess);
#else
  return 1 / value;
#endif
}

/* From 0 to 1. */
CIF_INLINE CifFloats cif_floats_saturate(CifFloats value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return value < 0 ? 0 : value > 1 ? 1 : value;
#endif
}

CIF_INLINE CifInts cif_choose_beyond(CifFloats value, CifFloats limit, CifInts beyond,
                                     CifInts within) {
  return fabsf(value) > limit ? beyond : within;
}

CIF_INLINE CifInts cif_bits_of(CifFloats value) {
  CifInts bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

CIF_INLINE CifFloats cif_floats_of(CifInts bits) {
  CifFloats value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
#endif
