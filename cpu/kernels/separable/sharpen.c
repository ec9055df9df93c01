/* The last step of a filter that sharpens: from its blurred results, and the picture. */
#include "cpu/kernels/separable/separable.h"

/* cif_sharpened() on vectors of values. */
CIF_INLINE Vec sharpen_samples(int bytes, int max, int amount, Vec values, Vec blurred) {
  Vec result = {0}, half = vec_splat(1 << (CIF_SHARPEN_BITS - 1));
  int mask = bytes == 1 ? 0xff : 0xffff;
  UNROLL
  for (int shift = 0; shift < 32; shift += 8 * bytes) {
    Vec value = vec_shift_right(values, shift) & mask,
        detail = value - (vec_shift_right(blurred, shift) & mask);
    Vec boost =
        bytes == 1 ? vec_dot_pairs(half, detail, vec_splat(amount)) : detail * amount + half;
    result |= vec_shift_left(
        vec_min(vec_max(value + (boost >> CIF_SHARPEN_BITS), vec_splat(0)), vec_splat(max)), shift);
  }
  return result;
}

/* Three channels are all alike, so they need not be told apart. */
CIF_INLINE void sharpen_tile(int bytes, const Separable *self, CifRect tile) {
  const CifPass *pass = self->sweep->pass;
  CifLayout layout = pass->target.layout;
  Pixel sample = {1, bytes};
  Codec codec = self->codec, stored = codec;
  stored.negates = false;
  int max = cif_sample_max(layout), amount = pass->separable.sharpening, masks[CIF_MAX_CHANNELS];
  for (int i = 0; i < CIF_MAX_CHANNELS; i++)
    masks[i] = pass->separable.sharpened_channels >> i & 1 ? max : 0;
  Vec chosen = splat_pixel(pixel_of(pass), masks);
  for (int y = tile.y, length = tile.width * cif_pixel_bytes(layout); y < tile.y + tile.height;
       y++) {
    const uint8_t *from = cif_rows_from(self->sweep->source, layout, tile.x, y).data;
    uint8_t *to = cif_rows_from(self->sweep->target, layout, tile.x, y).data;
    for (int x = 0; x < length; x += VEC_BYTES) {
      int count = cif_min(length - x, VEC_BYTES);
      Vec values =
          decode(sample, &codec,
                 count == VEC_BYTES ? vec_load(from + x, VEC_BYTES) : vec_load(from + x, count));
      Vec blurred =
          decode(sample, &stored,
                 count == VEC_BYTES ? vec_load(to + x, VEC_BYTES) : vec_load(to + x, count));
      Vec result =
          encode(sample, &codec,
                 vec_select(chosen, sharpen_samples(bytes, max, amount, values, blurred), values));
      if (count == VEC_BYTES)
        vec_store(to + x, result, VEC_BYTES);
      else
        vec_store(to + x, result, count);
    }
  }
}

void ISA(separable_sharpen)(const Separable *self, CifRect tile) {
  if (self->sweep->pass->target.layout.bytes == 1)
    sharpen_tile(1, self, tile);
  else
    sharpen_tile(2, self, tile);
}
