/* The numbers that the other headers here compute with: here one at a time, for C and CUDA.
 * To get the same functions on vectors, define CIF_LANES and all of these names first. */
#pragma once

#include "core/math/sample.h"

#include <math.h>
#include <string.h>

#ifndef CIF_LANES
#define CIF_LANES 1

typedef int32_t CifInts;
typedef uint32_t CifWrappingInts;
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

/* The lowest byte, with its sign. */
CIF_INLINE CifInts cif_ints_low_byte(CifInts value) {
  return (int8_t)value;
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
