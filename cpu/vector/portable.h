/* The primitives of vector.h in plain C, for any CPU. Compilers map most to single instructions. */
#pragma once

CIF_INLINE Vec vec_kept(Vec v) {
  return v;
}

CIF_INLINE Vec vec_dot_pairs(Vec sum, Vec a, Vec b) {
  Vec low = ((Vec)((VecU32)a << 16) >> 16) * ((Vec)((VecU32)b << 16) >> 16);
  return (Vec)((VecU32)sum + (VecU32)low + (VecU32)((a >> 16) * (b >> 16)));
}

CIF_INLINE Vec vec_subtract_to_zero(Vec a, Vec b, int bytes) {
  if (bytes == 1)
    return (Vec)((VecU8)a - (VecU8)b) & (Vec)((VecU8)a > (VecU8)b);
  return (Vec)((VecU16)a - (VecU16)b) & (Vec)((VecU16)a > (VecU16)b);
}

CIF_INLINE Vec vec_add_to_top(Vec a, Vec b) {
  return ~vec_subtract_to_zero(~a, b, 2);
}

CIF_INLINE Vec vec_mean(Vec a, Vec b, int bytes) {
  if (bytes == 1)
    return (Vec)((VecU8)(a | b) - ((VecU8)(a ^ b) >> 1));
  return (Vec)((VecU16)(a | b) - ((VecU16)(a ^ b) >> 1));
}

CIF_INLINE Vec vec_multiply_high(Vec a, Vec b) {
  Vec low = vec_dot_pairs((Vec){0}, a, b & 0xffff), high = vec_dot_pairs((Vec){0}, a, b & ~0xffff);
  return (Vec)((VecU32)low >> 16) | (high & ~0xffff);
}

CIF_INLINE Vec vec_min(Vec a, Vec b) {
  return a ^ ((a ^ b) & (a > b));
}

CIF_INLINE Vec vec_max(Vec a, Vec b) {
  return b ^ ((a ^ b) & (a > b));
}

CIF_INLINE Vec vec_reverse_lanes(Vec v) {
  return (Vec){v[3], v[2], v[1], v[0]};
}

CIF_INLINE Vec vec_previous_lanes(Vec before, Vec v) {
  return (Vec){before[3], v[0], v[1], v[2]};
}

CIF_INLINE bool vec_any(VecI64 mask) {
  return mask[0] | mask[1];
}

/* Byte i of the result is byte pattern(i) of a and b side by side. */
#define FOUR(f, i) f(i), f((i) + 1), f((i) + 2), f((i) + 3)
#define SIXTEEN(f) FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12)
#define SHUFFLE(a, b, pattern) shuffle((VecU8)(a), (VecU8)(b), (VecU8){SIXTEEN(pattern)})

CIF_INLINE Vec shuffle(VecU8 a, VecU8 b, VecU8 pattern) {
#ifdef __clang__
  VecU8 v = {0};
  UNROLL
  for (int i = 0; i < VEC_BYTES; i++)
    v[i] = (pattern[i] & VEC_BYTES ? b : a)[pattern[i] % VEC_BYTES];
  return (Vec)v;
#else
  return (Vec)__builtin_shuffle(a, b, pattern);
#endif
}

#define ZIP(i) ((i) / size % 2 * VEC_BYTES + high * 8 + (i) / size / 2 * size + (i) % size)
#define UNZIP_BYTES(i) (2 * (i) + odd)
#define UNZIP_WORDS(i) ((i) / 2 * 4 + odd * 2 + (i) % 2)
#define SPREAD(i) ((i) / 4 * size + (i) % 4)
#define SQUEEZE(i) ((i) / size * 4 + (i) % size)

CIF_INLINE Vec vec_zip_parts(Vec a, Vec b, int size, bool high) {
  return SHUFFLE(a, b, ZIP);
}

CIF_INLINE Vec vec_zip(Vec a, Vec b, int size, bool high) {
  return vec_zip_parts(a, b, size, high);
}

CIF_INLINE Vec vec_unzip_bytes(Vec a, Vec b, bool odd) {
  return SHUFFLE(a, b, UNZIP_BYTES);
}

CIF_INLINE Vec vec_narrow_words(Vec a, Vec b) {
  VecI16 x = (VecI16)a, y = (VecI16)b;
  return vec_unzip_bytes((Vec)((x & (x > 0)) | (x > 255)), (Vec)((y & (y > 0)) | (y > 255)), false);
}

CIF_INLINE Vec vec_unzip_words(Vec a, Vec b, bool odd) {
  return SHUFFLE(a, b, UNZIP_WORDS);
}

CIF_INLINE Vec vec_spread(Vec v, int size) {
  return SHUFFLE(v, v, SPREAD);
}

CIF_INLINE Vec vec_squeeze(Vec v, int size) {
  return SHUFFLE(v, v, SQUEEZE);
}

CIF_INLINE Vec clamp_to_words(Vec a, Vec b, int low, int high) {
  int size = 2;
  a = vec_min(vec_max(a, (Vec){0} + low), (Vec){0} + high);
  b = vec_min(vec_max(b, (Vec){0} + low), (Vec){0} + high);
  return SHUFFLE(a, b, SQUEEZE);
}

CIF_INLINE Vec vec_pack_words(Vec a, Vec b) {
  return clamp_to_words(a, b, INT16_MIN, INT16_MAX);
}

CIF_INLINE Vec vec_pack_unsigned_parts(Vec a, Vec b) {
  return clamp_to_words(a, b, 0, UINT16_MAX);
}

CIF_INLINE Vec vec_pack_bytes(const Vec v[4], int shift) {
  return vec_unzip_bytes(clamp_to_words(v[0] >> shift, v[1] >> shift, 0, 255),
                         clamp_to_words(v[2] >> shift, v[3] >> shift, 0, 255), false);
}

CIF_INLINE Vec vec_load_parts(const uint8_t *const at[PARTS]) {
  Vec v;
  memcpy(&v, at[0], sizeof v);
  return v;
}

CIF_INLINE void vec_transpose_parts(Vec *v, int step) {}

CIF_INLINE void vec_stream(uint8_t *to, Vec v) {
  *(Vec *)to = v;
}

CIF_INLINE void vec_finish_streaming(void) {}
