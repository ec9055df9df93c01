/* Readers: from a stored row to a line for each channel. */
#include "cpu/kernels/convert/storage.h"

/* Each of `n` vectors becomes one word of all their pixels. */
CIF_INLINE void unzip_words(int n, Vec *words) {
  UNROLL
  for (int round = 1; round < n; round *= 2) {
    Vec unzipped[4];
    UNROLL
    for (int i = 0; i < n; i++)
      unzipped[i] = vec_unzip_words(words[2 * i % n], words[2 * i % n + 1], 2 * i >= n);
    UNROLL
    for (int i = 0; i < n; i++)
      words[i] = unzipped[i];
  }
}

CIF_INLINE VecU16 ten_bit_channel(VecU16 low, VecU16 high, int channel) {
  return channel == 0   ? low << 6
         : channel == 1 ? (low >> 4 & depth_mask(10)) | high << 12
         : channel == 2 ? high << 2 & depth_mask(10)
                        : high & depth_mask(2);
}

/* cif_value_load(). */
CIF_INLINE Vec channel_of(Storage storage, CifLayout layout, const Vec *words, int channel) {
  if (storage.packing == CIF_PACKING_10_10_10_2)
    return (Vec)ten_bit_channel((VecU16)words[0], (VecU16)words[1], channel);
  if (storage.pixel.bytes == 1) {
    VecU16 word = (VecU16)words[channel / 2];
    return (Vec)(channel % 2 ? word & depth_mask(8) : word << 8);
  }
  Vec word = layout.big_endian ? vec_swap_bytes(words[channel]) : words[channel];
  return vec_scale_up(word, CIF_VALUE_BITS - layout.depth - layout.shift) &
         vec_splat_words(depth_mask(layout.depth));
}

CIF_INLINE void read_step(Storage storage, CifLayout layout, const uint8_t *from,
                          const Channels *to, int x) {
  int size = stored_size(storage.pixel), n = word_count(storage);
  if (size == 1) {
    Vec v = vec_load(from, VEC_BYTES) ^ vec_splat_words(to->signs[0] | to->signs[0] >> 8);
    store_values(to->lines[0] + x, vec_zip(vec_splat(0), v, 1, false));
    store_values(to->lines[0] + x + VALUES, vec_zip(vec_splat(0), v, 1, true));
    return;
  }
  Vec words[4];
  UNROLL
  for (int i = 0; i < n; i++) {
    Vec v = vec_load(from + i * pixels_per_vector(storage.pixel) * size, VEC_BYTES);
    words[i] = size == 3 ? vec_spread(v, 3) : v;
  }
  unzip_words(n, words);
  UNROLL
  for (int i = 0; i < storage.pixel.channels; i++)
    if (storage.pixel.channels == 1 || to->lines[i])
      store_values(to->lines[i] + x,
                   channel_of(storage, layout, words, i) ^ vec_splat_words(to->signs[i]));
}

CIF_INLINE void read_steps(Storage storage, CifLayout layout, const uint8_t *from, Channels to,
                           Range pixels) {
  int step = storage_step(storage), bytes = step * stored_size(storage.pixel);
  for (int x = pixels.first; x < pixels.end; x += step, from += bytes) {
    prefetch(from, ROW_PREFETCH_BYTES, bytes);
    read_step(storage, layout, from, &to, x);
  }
}

static __attribute__((noinline)) void read_whole_steps(const CifLayout *layout, const uint8_t *from,
                                                       const Channels *to, Range pixels) {
  WITH_STORAGE(*layout, read_steps, *layout, from, *to, pixels);
}

/* The last pixels are read from a copy, so that no load passes the end of the row. */
static void read_pixels(const CifLayout *layout, const uint8_t *from, int count,
                        const Channels *to) {
  int size = cif_pixel_bytes(*layout), overreach = size == 3 ? cif_divide_up(LANES, 3) : 0;
  int whole = cif_max(count - overreach, 0) & -step_pixels(*layout);
  read_whole_steps(layout, from, to, (Range){0, whole});
  if (whole == count)
    return;
  _Alignas(VEC_BYTES) uint8_t rest[MAX_STEP_BYTES + VEC_BYTES];
  for (int i = 0, bytes = (count - whole) * size; i < bytes; i += VEC_BYTES)
    if (i + VEC_BYTES <= bytes)
      vec_store(rest + i, vec_load(from + whole * size + i, VEC_BYTES), VEC_BYTES);
    else
      vec_store(rest + i, vec_load(from + whole * size + i, bytes - i), VEC_BYTES);
  read_whole_steps(layout, rest, to, (Range){whole, count});
}

void ISA(read_values)(const CifLayout *layout, const uint8_t *row, Range pixels,
                      const Channels *to) {
  if (layout->packing == CIF_PACKING_THREES)
    ISA(read_threes)(layout->channels, row, pixels, to);
  else
    read_pixels(layout, row + pixels.first * cif_pixel_bytes(*layout), range_length(pixels), to);
}
