/* The names of core/math/lanes.h, for vectors. It comes before anything that includes that. */
#pragma once

#include "cpu/vector/byte-table.h"

#define CIF_LANES LANES

typedef Vec CifInts;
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

CIF_INLINE CifInts cif_ints_look_up_byte(const int32_t *table, CifInts index) {
  return vec_look_up_byte(table, index);
}

/* The lowest two bytes of each lane, one in each of its halves. */
CIF_INLINE Vec widen_low_bytes(Vec v) {
#if VEC_BYTES > 16
#define WIDENED(i) ((i) % 2 ? 128 : (i) % 16 / 4 * 4 + (i) % 4 / 2)
  return BINARY(shuffle_epi8, v, BYTE_PATTERN(WIDENED));
#else
  return (v & 0xff) | vec_shift_left(v & 0xff00, 8);
#endif
}

/* The vectors' halves have a sign, so the lower one's top bit is turned over and made up for. */
CIF_INLINE CifInts cif_ints_dot_halves(CifInts sum, CifInts halves, CifInts bytes,
                                       bool are_signed) {
  Vec weights = widen_low_bytes(bytes);
  if (are_signed)
    weights = (Vec)((VecI16)((VecU16)weights << 8) >> 8);
  VecU32 lacking = (VecU32)vec_dot_pairs((Vec){0}, vec_splat(0x8000), weights);
  return vec_dot_pairs((Vec)((VecU32)sum - lacking), halves ^ 0x8000, weights);
}

CIF_INLINE CifInts cif_ints_from(CifFloats value) {
  return __builtin_convertvector(value, CifInts);
}

CIF_INLINE CifFloats cif_floats_all(float value) {
  return value - (CifFloats){0};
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
