/* The part of x86.h that is AVX2's own. */
#pragma once

#define BYTE_PATTERN(f) ((Native)(VecU8){SIXTEEN(f, 0), SIXTEEN(f, 0)})

CIF_INLINE Vec vec_dot_pairs(Vec sum, Vec a, Vec b) {
  return BINARY(add_epi32, sum, BINARY(madd_epi16, a, b));
}

CIF_INLINE Vec vec_min(Vec a, Vec b) {
  return BINARY(min_epi32, a, b);
}

CIF_INLINE Vec vec_max(Vec a, Vec b) {
  return BINARY(max_epi32, a, b);
}

CIF_INLINE Vec vec_reverse_lanes(Vec v) {
  return BINARY(permutevar8x32_epi32, v, ((Vec){7, 6, 5, 4, 3, 2, 1, 0}));
}

CIF_INLINE Vec vec_previous_lanes(Vec before, Vec v) {
  return (Vec)_mm256_alignr_epi8((Native)v,
                                 _mm256_permute2x128_si256((Native)before, (Native)v, 0x21), 12);
}

CIF_INLINE bool vec_any(VecI64 mask) {
  return _mm256_movemask_pd((VecF64)mask);
}

/* Restore the order after packing two vectors, or four, which works within parts. */
CIF_INLINE Vec undeal(Vec v) {
  return (Vec)_mm256_permute4x64_epi64((Native)v, _MM_SHUFFLE(3, 1, 2, 0));
}

CIF_INLINE Vec undeal_lanes(Vec v) {
  return BINARY(permutevar8x32_epi32, v, ((Vec){0, 4, 1, 5, 2, 6, 3, 7}));
}

#define UNZIPPED_WORDS(i) ((i) % 8 / 2 * 4 + (i) % 16 / 8 * 2 + (i) % 2)

CIF_INLINE Vec vec_unzip_words(Vec a, Vec b, bool odd) {
  a = BINARY(shuffle_epi8, a, BYTE_PATTERN(UNZIPPED_WORDS));
  b = BINARY(shuffle_epi8, b, BYTE_PATTERN(UNZIPPED_WORDS));
  return undeal(odd ? BINARY(unpackhi_epi64, a, b) : BINARY(unpacklo_epi64, a, b));
}

CIF_INLINE Vec vec_spread(Vec v, int size) {
  Vec lanes = {0, 1, 2, 3, size, size + 1, size + 2, size + 3};
  return BINARY(shuffle_epi8, BINARY(permutevar8x32_epi32, v, lanes), BYTE_PATTERN(SPREAD));
}

CIF_INLINE Vec vec_squeeze(Vec v, int size) {
  Vec lanes = {FOUR(SQUEEZE, 0), FOUR(SQUEEZE, 4)};
  return BINARY(permutevar8x32_epi32, BINARY(shuffle_epi8, v, BYTE_PATTERN(SQUEEZE)), lanes);
}

CIF_INLINE Vec vec_load_parts(const uint8_t *const at[PARTS]) {
  return (Vec)_mm256_set_m128i(load_part(at[1]), load_part(at[0]));
}

CIF_INLINE Vec vec_pick(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks,
                        int bytes) {
  const uint8_t *at[PARTS] = {base + starts[0], base + starts[1]};
  return BINARY(shuffle_epi8, vec_load_parts(at), picks);
}

CIF_INLINE Vec vec_pick_bytes(Vec others, const uint8_t *base, const int32_t starts[STRETCHES],
                              Vec picks) {
  return others | vec_pick(base, starts, picks, 1);
}

/* A gather waits for its register's last value, which GCC only clears for a mask it cannot see. */
CIF_INLINE Vec vec_look_up(const int32_t *table, Vec index) {
  Native all = _mm256_set1_epi32(-1);
  __asm__("" : "+x"(all));
  return (Vec)_mm256_mask_i32gather_epi32(_mm256_setzero_si256(), table, (Native)index, all, 4);
}

CIF_INLINE void vec_transpose_parts(Vec *v, int step) {
  Native a = (Native)v[0], b = (Native)v[step];
  v[0] = (Vec)_mm256_permute2x128_si256(a, b, 0x20);
  v[step] = (Vec)_mm256_permute2x128_si256(a, b, 0x31);
}

CIF_INLINE void vec_stream(uint8_t *to, Vec v) {
  _mm256_stream_si256((Native *)to, (Native)v);
}
