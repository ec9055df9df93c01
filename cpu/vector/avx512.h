/* The part of x86.h that is AVX-512's own. */
#pragma once

#define BYTE_PATTERN(f)                                                                            \
  ((Native)(VecU8){SIXTEEN(f, 0), SIXTEEN(f, 16), SIXTEEN(f, 32), SIXTEEN(f, 48)})

CIF_INLINE Vec vec_dot_pairs(Vec sum, Vec a, Vec b) {
  return (Vec)_mm512_dpwssd_epi32((Native)sum, (Native)a, (Native)b);
}

CIF_INLINE Vec vec_min(Vec a, Vec b) {
  return BINARY(min_epi32, a, b);
}

CIF_INLINE Vec vec_max(Vec a, Vec b) {
  return BINARY(max_epi32, a, b);
}

CIF_INLINE Vec vec_reverse_lanes(Vec v) {
  return BINARY(permutexvar_epi32, ((Vec){15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}),
                v);
}

CIF_INLINE bool vec_any(VecI64 mask) {
  return _mm512_movepi64_mask((Native)mask);
}

CIF_INLINE Vec vec_deal(Vec v) {
  return BINARY(permutexvar_epi64, ((VecI64){0, 4, 1, 5, 2, 6, 3, 7}), v);
}

/* Restore the order after packing two vectors, or four, which works within parts. */
CIF_INLINE Vec undeal(Vec v) {
  return BINARY(permutexvar_epi64, ((VecI64){0, 2, 4, 6, 1, 3, 5, 7}), v);
}

CIF_INLINE Vec undeal_lanes(Vec v) {
  return BINARY(permutexvar_epi32, ((Vec){0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}),
                v);
}

CIF_INLINE Vec vec_spread(Vec v, int size) {
  return BINARY(permutexvar_epi8, BYTE_PATTERN(SPREAD), v);
}

CIF_INLINE Vec vec_squeeze(Vec v, int size) {
  return BINARY(permutexvar_epi8, BYTE_PATTERN(SQUEEZE), v);
}

CIF_INLINE Vec vec_load_parts(const uint8_t *const at[PARTS]) {
  Native v = _mm512_castsi128_si512(load_part(at[0]));
  v = _mm512_inserti32x4(v, load_part(at[1]), 1);
  v = _mm512_inserti32x4(v, load_part(at[2]), 2);
  return (Vec)_mm512_inserti32x4(v, load_part(at[3]), 3);
}

/* The even or the odd parts of a, then of b. */
CIF_INLINE Vec unzip_parts(Vec a, Vec b, bool odd) {
  return (Vec)(odd ? _mm512_shuffle_i32x4((Native)a, (Native)b, _MM_SHUFFLE(3, 1, 3, 1))
                   : _mm512_shuffle_i32x4((Native)a, (Native)b, _MM_SHUFFLE(2, 0, 2, 0)));
}

CIF_INLINE void vec_transpose_parts(Vec *v, int step) {
  Vec a = v[0], b = v[step], c = v[2 * step], d = v[3 * step];
  UNROLL
  for (int i = 0; i < PARTS; i++)
    v[i * step] = unzip_parts(unzip_parts(a, b, i % 2), unzip_parts(c, d, i % 2), i / 2);
}

CIF_INLINE void vec_stream(uint8_t *to, Vec v) {
  _mm512_stream_si512((Native *)to, (Native)v);
}
