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

/* Three-byte pixels do not fill their last vector, which is read whole only if the row goes on. */
CIF_INLINE void read_step(Storage storage, CifLayout layout, const uint8_t *from, bool goes_on,
                          Value *const to[], const Vec signs[], ptrdiff_t x) {
  int size = stored_size(storage.pixel), n = word_count(storage);
  if (size == 1) {
    Vec v = vec_load(from, VEC_BYTES) ^ signs[0];
    store_values(to[0] + x, vec_zip(vec_splat(0), v, 1, false));
    store_values(to[0] + x + VALUES, vec_zip(vec_splat(0), v, 1, true));
    return;
  }
  Vec words[4];
  UNROLL
  for (int i = 0; i < n; i++, from += pixels_per_vector(storage.pixel) * size) {
    Vec v =
        size == 3 && i == n - 1 && !goes_on ? vec_load(from, 3 * LANES) : vec_load(from, VEC_BYTES);
    words[i] = size == 3 ? vec_spread(v, 3) : v;
  }
  unzip_words(n, words);
  UNROLL
  for (int i = 0; i < storage.pixel.channels; i++)
    if (storage.pixel.channels == 1 || to[i])
      store_values(to[i] + x, channel_of(storage, layout, words, i) ^ signs[i]);
}

/* For rows of at least one step. The last overlaps the one before, so that no load passes the end.
 */
CIF_INLINE void read_rows(Storage storage, CifLayout layout, const Lines *from, Range pixels,
                          const Channels *to, Range rows) {
  int step = storage_step(storage), size = stored_size(storage.pixel), count = range_length(pixels);
  ptrdiff_t stride = from->stride;
  Vec signs[CIF_MAX_CHANNELS];
  UNROLL
  for (int i = 0; i < storage.pixel.channels; i++)
    signs[i] = vec_splat_words(size == 1 ? to->signs[i] | to->signs[i] >> 8 : to->signs[i]);
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *row = (const uint8_t *)line_at(from, y) + pixels.first * size;
    Value *lines[CIF_MAX_CHANNELS];
    UNROLL
    for (int i = 0; i < storage.pixel.channels; i++)
      lines[i] =
          storage.pixel.channels == 1 || to->lines[i].data ? line_at(&to->lines[i], y) : NULL;
    ptrdiff_t x = 0, last = count - step;
    for (; x <= last - (size == 3 ? LANES : 0); x += step) {
      prefetch(row + x * size, stride, step * size);
      read_step(storage, layout, row + x * size, true, lines, signs, x);
    }
    for (; x < count; x += step) {
      ptrdiff_t within = x < last ? x : last;
      read_step(storage, layout, row + within * size, false, lines, signs, within);
    }
  }
}

static __attribute__((noinline)) void read_pixels(const CifLayout *layout, const Lines *from,
                                                  Range pixels, const Channels *to, Range rows) {
  WITH_STORAGE(*layout, read_rows, *layout, from, pixels, to, rows);
}

static __attribute__((noinline)) void read_short_rows(const CifLayout *layout, const Lines *from,
                                                      Range pixels, const Channels *to,
                                                      Range rows) {
  _Alignas(VEC_BYTES) Value copy[MAX_STEP_BYTES / sizeof(Value)] = {0};
  Lines copied = one_line(copy);
  size_t size = cif_pixel_bytes(*layout);
  for (int y = rows.first; y < rows.end; y++) {
    memcpy(copy, (const uint8_t *)line_at(from, y) + pixels.first * size,
           range_length(pixels) * size);
    read_pixels(layout, &copied, (Range){0, step_pixels(*layout)}, to, (Range){y, y + 1});
  }
}

void ISA(read_values)(const CifLayout *layout, const Lines *from, Range pixels, const Channels *to,
                      Range rows) {
  if (layout->packing == CIF_PACKING_THREES)
    ISA(read_threes)(layout->channels, from, pixels, to, rows);
  else if (range_length(pixels) < step_pixels(*layout))
    read_short_rows(layout, from, pixels, to, rows);
  else
    read_pixels(layout, from, pixels, to, rows);
}
