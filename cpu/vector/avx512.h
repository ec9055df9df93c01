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

CIF_INLINE Vec vec_previous_lanes(Vec before, Vec v) {
  return (Vec)_mm512_alignr_epi32((Native)v, (Native)before, LANES - 1);
}

CIF_INLINE bool vec_any(VecI64 mask) {
  return _mm512_movepi64_mask((Native)mask);
}

/* Byte i of the result is byte pattern(i) of a and b side by side. */
#define SHUFFLE(a, b, pattern)                                                                     \
  ((Vec)_mm512_permutex2var_epi8((Native)(a), BYTE_PATTERN(pattern), (Native)(b)))

#define ZIP(i)                                                                                     \
  ((i) / size % 2 * VEC_BYTES + high * VEC_BYTES / 2 + (i) / size / 2 * size + (i) % size)
#define ZIP_LANES(i) ((i) % 2 * LANES + high * LANES / 2 + (i) / 2)
#define UNZIP_BYTES(i) (2 * (i) + odd)
#define UNZIP_WORDS(i) ((i) / 2 * 4 + odd * 2 + (i) % 2)

CIF_INLINE Vec vec_zip(Vec a, Vec b, int size, bool high) {
  if (size < 4)
    return SHUFFLE(a, b, ZIP);
  return (Vec)_mm512_permutex2var_epi32((Native)a, (Native)(Vec){SIXTEEN(ZIP_LANES, 0)}, (Native)b);
}

CIF_INLINE Vec vec_unzip_bytes(Vec a, Vec b, bool odd) {
  return SHUFFLE(a, b, UNZIP_BYTES);
}

CIF_INLINE Vec vec_unzip_words(Vec a, Vec b, bool odd) {
  return SHUFFLE(a, b, UNZIP_WORDS);
}

/* Restores the order after packing two vectors, which works within parts. */
CIF_INLINE Vec undeal(Vec v) {
  return BINARY(permutexvar_epi64, ((VecI64){0, 2, 4, 6, 1, 3, 5, 7}), v);
}

#define SHIFTED(i) ((i) % PART_BYTES + bytes)

/* One masked shuffle does the work of a shift and a select. */
CIF_INLINE Vec join_shifted_bytes(Vec low, int bytes, Vec high) {
  __mmask64 low_halves = 0x3333333333333333;
  return (Vec)_mm512_mask_shuffle_epi8((Native)high, low_halves, (Native)low,
                                       BYTE_PATTERN(SHIFTED));
}

/* Where lane i % 16 of vector i / 16 is once the vectors are joined in pairs and packed. */
#define PACKED(i) ((i) % 16 / 4 * 16 + (i) / 32 * 8 + (i) % 4 * 2 + (i) / 16 % 2)

CIF_INLINE Vec vec_pack_bytes(const Vec v[4], int shift) {
  Native a = _mm512_srai_epi16((Native)join_shifted_bytes(v[0], 2, v[1]), shift - 16);
  Native b = _mm512_srai_epi16((Native)join_shifted_bytes(v[2], 2, v[3]), shift - 16);
  return BINARY(permutexvar_epi8, BYTE_PATTERN(PACKED), BINARY(packus_epi16, a, b));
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

CIF_INLINE __mmask64 picked_bytes(int bytes) {
  return bytes == 1 ? 0x5555555555555555 : UINT64_MAX;
}

CIF_INLINE Vec vec_pick(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks,
                        int bytes) {
  return (Vec)_mm512_maskz_permutexvar_epi8(picked_bytes(bytes), (Native)picks,
                                            _mm512_loadu_si512(base + starts[0]));
}

CIF_INLINE Vec vec_pick_long(const uint8_t *base, const int32_t starts[STRETCHES], Vec picks,
                             int bytes) {
  const uint8_t *from = base + starts[0];
  return (Vec)_mm512_maskz_permutex2var_epi8(picked_bytes(bytes), _mm512_loadu_si512(from),
                                             (Native)picks, _mm512_loadu_si512(from + VEC_BYTES));
}

CIF_INLINE Vec vec_pick_bytes(Vec others, const uint8_t *base, const int32_t starts[STRETCHES],
                              Vec picks) {
  return (Vec)_mm512_mask_permutexvar_epi8((Native)others, _mm512_movepi8_mask((Native)~picks),
                                           (Native)picks, _mm512_loadu_si512(base + starts[0]));
}

/* The shuffle's two vectors start at the least column and row of the first lane and the last. */
CIF_INLINE bool vec_gather_nearby(const uint8_t *base, int stride, const Vec *places,
                                  Vec *gathered) {
  enum { WORDS = VEC_BYTES / 2 };
  Vec corner = BINARY(min_epu16, (Vec){0} + (*places)[0], (Vec){0} + (*places)[LANES - 1]);
  Native within = _mm512_sub_epi16((Native)*places, (Native)corner);
  if (_mm512_cmpgt_epu16_mask(within, _mm512_set1_epi32(1 << 16 | (WORDS - 2))))
    return false;
  const uint8_t *from = base + (corner[0] >> 16) * stride + 2 * (corner[0] & 0xffff);
  Vec word = BINARY(madd_epi16, within, _mm512_set1_epi32(WORDS << 16 | 1));
  *gathered =
      (Vec)_mm512_permutex2var_epi16(_mm512_loadu_si512(from), (Native)(word | (word + 1) << 16),
                                     _mm512_loadu_si512(from + stride));
  return true;
}

/* As in avx2.h. */
CIF_INLINE Vec vec_look_up(const int32_t *table, Vec index) {
  __mmask16 all = 0xffff;
  __asm__("" : "+k"(all));
  return (Vec)_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), all, (Native)index, table, 4);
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
