/* The part of x86.h that is SSE2's own. */
#pragma once

CIF_INLINE Vec vec_dot_pairs(Vec sum, Vec a, Vec b) {
  return BINARY(add_epi32, sum, BINARY(madd_epi16, a, b));
}

CIF_INLINE Vec vec_min(Vec a, Vec b) {
  return a ^ ((a ^ b) & (a > b));
}

CIF_INLINE Vec vec_max(Vec a, Vec b) {
  return b ^ ((a ^ b) & (a > b));
}

CIF_INLINE Vec vec_reverse_lanes(Vec v) {
  return (Vec)_mm_shuffle_epi32((Native)v, _MM_SHUFFLE(0, 1, 2, 3));
}

CIF_INLINE Vec vec_previous_lanes(Vec before, Vec v) {
  return (Vec)(_mm_srli_si128((Native)before, 12) | _mm_slli_si128((Native)v, 4));
}

CIF_INLINE bool vec_any(VecI64 mask) {
  return _mm_movemask_pd((VecF64)mask);
}

/* With one part, the order is always right. */
CIF_INLINE Vec undeal(Vec v) {
  return v;
}

#define undeal_lanes undeal

/* Lanes are more than 32768 above the least int32_t. */
CIF_INLINE Vec vec_pack_unsigned_parts(Vec a, Vec b) {
  return (Vec)((VecU16)BINARY(packs_epi32, a - 0x8000, b - 0x8000) ^ 0x8000);
}

CIF_INLINE Vec vec_unzip_words(Vec a, Vec b, bool odd) {
  int shift = odd ? 0 : 16;
  return BINARY(packs_epi32, (Vec)((VecU32)a << shift) >> 16, (Vec)((VecU32)b << shift) >> 16);
}

CIF_INLINE Vec vec_spread(Vec v, int size) {
  if (size == 3) {
    Vec next = (Vec)_mm_srli_si128((Native)v, 3), two = vec_zip_parts(v, next, 4, false);
    Vec third = (Vec)_mm_srli_si128((Native)v, 6), fourth = (Vec)_mm_srli_si128((Native)v, 9);
    return BINARY(unpacklo_epi64, two, vec_zip_parts(third, fourth, 4, false));
  }
  v = size == 1 ? vec_zip_parts(v, v, 1, false) : v;
  return vec_zip_parts(v, v, 2, false);
}

CIF_INLINE Vec vec_squeeze(Vec v, int size) {
  if (size == 3) {
    VecI64 twos = ((VecI64)v & 0xffffff) | ((VecI64)_mm_srli_epi64((Native)v, 8) & 0xffffff000000);
    return (Vec)(_mm_move_epi64((Native)twos) | _mm_slli_si128(_mm_srli_si128((Native)twos, 8), 6));
  }
  Vec low = size == 1 ? v & 0xff : (Vec)((VecU32)v << 16) >> 16;
  Vec words = BINARY(packs_epi32, low, low);
  return size == 1 ? BINARY(packus_epi16, words, words) : words;
}

CIF_INLINE Vec vec_load_parts(const uint8_t *const at[PARTS]) {
  return (Vec)load_part(at[0]);
}

CIF_INLINE void vec_transpose_parts(Vec *v, int step) {}

CIF_INLINE void vec_stream(uint8_t *to, Vec v) {
  _mm_stream_si128((Native *)to, (Native)v);
}
