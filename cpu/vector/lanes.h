/* The names of core/math/lanes.h, for vectors. It comes before anything that includes that. */
#pragma once

#include "cpu/vector/vector.h"

#define CIF_LANES LANES

typedef Vec CifInts;
typedef VecU32 CifWrappingInts;
typedef VecF32 CifFloats;

CIF_INLINE CifInts cif_ints_max(CifInts a, CifInts b) {
  return vec_max(a, b);
}

CIF_INLINE CifInts cif_ints_clamp(CifInts value, int low, int high) {
  return vec_min(vec_max(value, vec_splat(low)), vec_splat(high));
}

CIF_INLINE CifInts cif_ints_short_product(CifInts a, CifInts b, int addend) {
  return vec_dot_pairs(vec_splat(addend), a, b);
}

CIF_INLINE CifInts cif_ints_look_up(const int32_t *table, CifInts index) {
  return vec_look_up(table, index);
}

CIF_INLINE CifInts cif_ints_low_byte(CifInts value) {
  return vec_shift_left(value, 24) >> 24;
}

CIF_INLINE CifFloats cif_floats_from(CifInts value) {
  return __builtin_convertvector(value, CifFloats);
}

CIF_INLINE CifFloats cif_floats_reciprocal(CifFloats value) {
  return 1 / value;
}

/* Floats that are not negative sort as their bits do, and negative ones sort below them. */
CIF_INLINE CifFloats cif_floats_saturate(CifFloats value) {
  return (CifFloats)cif_ints_clamp((CifInts)value, 0, 0x3f800000);
}

CIF_INLINE CifInts cif_choose_beyond(CifFloats value, CifFloats limit, CifInts beyond,
                                     CifInts within) {
  return vec_select(((CifInts)value & INT32_MAX) > (CifInts)limit, beyond, within);
}

CIF_INLINE CifInts cif_bits_of(CifFloats value) {
  return (CifInts)value;
}

CIF_INLINE CifFloats cif_floats_of(CifInts bits) {
  return (CifFloats)bits;
}
