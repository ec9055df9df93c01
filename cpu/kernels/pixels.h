/* Vectors of pixels: the forms of core/math/sample.h's loads, stores and negation. */
#pragma once

#include "cpu/kernels/isa.h"
#include "cpu/vector/vector.h"

/* With a sanitizer's checks, or with dead branches left in, the specialised copies of the loops
 * would take minutes to compile. The loops are just as right when their constants are variables. */
#if defined(CIF_SANITIZED) || !defined(__OPTIMIZE__)
#undef CIF_INLINE
#define CIF_INLINE static inline
#endif

/* The part of a layout that loops are compiled for. */
typedef struct {
  int channels, bytes;
} Pixel;

/* Calls an inline `function` with the layout's Pixel, as a constant, before its other arguments. */
#define WITH_PIXEL(layout, function, ...)                                                          \
  ((layout).bytes == 2      ? ((layout).channels == 1 ? function((Pixel){1, 2}, __VA_ARGS__)       \
                                                      : function((Pixel){2, 2}, __VA_ARGS__))      \
   : (layout).channels == 1 ? function((Pixel){1, 1}, __VA_ARGS__)                                 \
   : (layout).channels == 2 ? function((Pixel){2, 1}, __VA_ARGS__)                                 \
   : (layout).channels == 3 ? function((Pixel){3, 1}, __VA_ARGS__)                                 \
                            : function((Pixel){4, 1}, __VA_ARGS__))

CIF_INLINE Pixel pixel_of(const CifPass *pass) {
  return (Pixel){pass->target.layout.channels, pass->target.layout.bytes};
}

/* A pixel's bytes in a frame, and in a vector, where three are padded to four. */
CIF_INLINE int stored_size(Pixel pixel) {
  return pixel.channels * pixel.bytes;
}

CIF_INLINE int held_size(Pixel pixel) {
  return pixel.channels == 3 ? 4 : stored_size(pixel);
}

CIF_INLINE int pixels_per_vector(Pixel pixel) {
  return VEC_BYTES / held_size(pixel);
}

CIF_INLINE Vec load_pixels(Pixel pixel, const uint8_t *from, int count) {
  Vec v = vec_load(from, count * stored_size(pixel));
  return pixel.channels == 3 ? vec_spread(v, 3) : v;
}

CIF_INLINE void store_pixels(Pixel pixel, uint8_t *to, Vec v, int count) {
  vec_store(to, pixel.channels == 3 ? vec_squeeze(v, 3) : v, count * stored_size(pixel));
}

/* A vector of equal pixels. Padding repeats the first channel. */
CIF_INLINE Vec splat_pixel(Pixel pixel, const int values[CIF_MAX_CHANNELS]) {
  uint32_t lane = 0;
  for (int i = 0; i < 4 / pixel.bytes; i++)
    lane |= (uint32_t)values[i % pixel.channels] << (8 * pixel.bytes * i);
  return vec_splat((int32_t)lane);
}

/* Converts between stored samples and their values. Negating is
 * min(max((value ^ invert) - cut, 0) + lift, max), which needs no wider elements. */
typedef struct {
  bool negates, big_endian;
  int shift;
  Vec max, invert, cut, lift;
} Codec;

CIF_INLINE Codec codec_new(Pixel pixel, const CifPass *pass) {
  int max = cif_sample_max(pass->target.layout);
  int invert[CIF_MAX_CHANNELS] = {0}, cut[CIF_MAX_CHANNELS] = {0}, lift[CIF_MAX_CHANNELS] = {0};
  for (int i = 0; i < pixel.channels; i++) {
    if (pass->pivot[i] == 0)
      continue;
    invert[i] = max;
    cut[i] = cif_max(max - pass->pivot[i], 0);
    lift[i] = pass->pivot[i] > max;
  }
  return (Codec){
      .negates = pass->negates,
      .big_endian = pass->target.layout.big_endian,
      .shift = pass->target.layout.shift,
      .max = splat_pixel(pixel, (int[]){max, max, max, max}),
      .invert = splat_pixel(pixel, invert),
      .cut = splat_pixel(pixel, cut),
      .lift = splat_pixel(pixel, lift),
  };
}

/* Unsigned elements never borrow or carry here, so whole lanes can be added and subtracted. */
CIF_INLINE Vec limit_samples(Vec v, Vec max, int bytes) {
  return (Vec)((VecU32)v - (VecU32)vec_subtract_to_zero(v, max, bytes));
}

/* cif_sample_load(), then cif_negate(). */
CIF_INLINE Vec decode(Pixel pixel, const Codec *codec, Vec v) {
  if (pixel.bytes == 2) {
    v = codec->big_endian ? vec_swap_bytes(v) : v;
    v = vec_shift_right(v, codec->shift) & codec->max;
  }
  if (!codec->negates)
    return v;
  v = vec_subtract_to_zero(v ^ codec->invert, codec->cut, pixel.bytes);
  return vec_add(limit_samples(v, codec->max ^ codec->lift, pixel.bytes), codec->lift);
}

/* cif_sample_store(). */
CIF_INLINE Vec encode(Pixel pixel, const Codec *codec, Vec v) {
  if (pixel.bytes == 1)
    return v;
  v = vec_shift_left(v, codec->shift);
  return codec->big_endian ? vec_swap_bytes(v) : v;
}

/* What a move does to stored samples. Unless it negates, it keeps their unused bits. */
CIF_INLINE Vec recode(Pixel pixel, const Codec *codec, Vec v) {
  return codec->negates ? encode(pixel, codec, decode(pixel, codec, v)) : v;
}

/* Flipping these bits centres two 16-bit samples on zero, or takes them back. */
#define PAIR_SIGNS ((int32_t)0x80008000)

/* The low 16 bits of first >> shift and of second >> shift, as the halves of a lane. */
CIF_INLINE Vec shifted_pair(Vec first, Vec second, int shift) {
  return vec_join_shifted(first, shift, vec_shift_left(second, 16 - shift));
}

/* Two samples as 16-bit halves of a lane, from byte offsets into each lane's data, which
 * goes on from one vector to the next. */
CIF_INLINE Vec pair_at(Pixel pixel, const Vec *gathered, int first, int second) {
  Vec low = gathered[first / 4], high = gathered[second / 4];
  low = vec_shift_right(low, first % 4 / 2 * 16);
  high = vec_shift_left(high, 16 - second % 4 / 2 * 16);
  Vec words = vec_join_halves(low, high);
  if (pixel.bytes == 2)
    return words;
  Vec even = words & 0x00ff00ff, odd = (Vec)((VecU16)words >> 8);
  return vec_join_halves(first % 2 ? odd : even, second % 2 ? odd : even);
}

CIF_INLINE void fill_pixels(Pixel pixel, uint8_t *to, Vec stored, int count) {
  int step = pixels_per_vector(pixel), x = 0;
  for (; x + step <= count; x += step)
    store_pixels(pixel, to + x * stored_size(pixel), stored, step);
  if (x < count)
    store_pixels(pixel, to + x * stored_size(pixel), stored, count - x);
}

/* How far ahead to prefetch in a row, for loads of part of a vector: the hardware ignores those. */
enum { ROW_PREFETCH_BYTES = 2048 };

/* Asks for `count` bytes from `offset` on, which may lie outside the row, to be brought near. They
 * stay out of the first cache, which is in use. */
CIF_INLINE void prefetch(const uint8_t *row, ptrdiff_t offset, int count) {
  for (int i = 0; i < count; i += CIF_CACHE_LINE)
    __builtin_prefetch((const void *)((uintptr_t)row + offset + i), 0, 2);
}

CIF_INLINE bool is_line_aligned(CifRows rows) {
  return ((uintptr_t)rows.data | (uintptr_t)rows.stride) % CIF_CACHE_LINE == 0;
}
