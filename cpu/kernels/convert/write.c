/* Writers: from a line for each channel to a stored row. */
#include "cpu/kernels/convert/storage.h"

typedef struct {
  CifLayout layout;
  const Value *lines[CIF_MAX_CHANNELS];
} Writer;

/* From one word of all the pixels in each of `n` vectors to their order in memory. */
CIF_INLINE void zip_words(int n, Vec *words) {
  UNROLL
  for (int round = 1; round < n; round *= 2) {
    Vec zipped[4];
    UNROLL
    for (int i = 0; i < n; i++)
      zipped[i] = vec_zip(words[i / 2], words[(i + n) / 2], 2, i % 2);
    UNROLL
    for (int i = 0; i < n; i++)
      words[i] = zipped[i];
  }
}

CIF_INLINE VecU16 ten_bit_word(const VecU16 values[4], int word) {
  return word == 0
             ? values[0] >> 6 | (values[1] & depth_mask(10)) << 4
             : values[1] >> 12 | (values[2] & depth_mask(10)) >> 2 | (values[3] & depth_mask(2));
}

/* cif_value_sample(), then cif_sample_store(). */
CIF_INLINE Vec word_of(Storage storage, CifLayout layout, const VecU16 values[4], int word) {
  if (storage.packing == CIF_PACKING_10_10_10_2)
    return (Vec)ten_bit_word(values, word);
  if (storage.pixel.bytes == 1)
    return (Vec)(values[2 * word] >> 8 | (values[2 * word + 1] & depth_mask(8)));
  Vec v = (Vec)(values[word] & depth_mask(layout.depth));
  v = vec_shift_right(v, CIF_VALUE_BITS - layout.depth - layout.shift);
  return layout.big_endian ? vec_swap_bytes(v) : v;
}

/* The high bytes of a word's three values are spread apart from the low ones. */
CIF_INLINE Vec threes_from(const Value *values) {
  Vec a = load_values(values), b = load_values(values + VALUES);
  Vec low = vec_spread(vec_even_bytes(a, b), 3);
  Vec high = vec_spread(vec_even_bytes(a >> 8, b >> 8), 3);
  return (high & 0xff) << 2 | (high & 0xff00) << 4 | (high & 0xff0000) << 6 | (low & 0xc0) >> 6 |
         (low & 0xc000) >> 4 | (low & 0xc00000) >> 2;
}

/* Returns how many vectors the step's pixels fill. */
CIF_INLINE int pack_step(Storage storage, const Writer *writer, int x, Vec words[4]) {
  const Value *first = writer->lines[0];
  if (storage.packing == CIF_PACKING_THREES) {
    words[0] = threes_from(first + x * SAMPLES_PER_WORD);
    return 1;
  }
  if (stored_size(storage.pixel) == 1) {
    words[0] = vec_even_bytes((Vec)((VecU16)load_values(first + x) >> 8),
                              (Vec)((VecU16)load_values(first + x + VALUES) >> 8));
    return 1;
  }
  VecU16 values[CIF_MAX_CHANNELS] = {0};
  UNROLL
  for (int i = 0; i < storage.pixel.channels; i++)
    values[i] = (VecU16)load_values(writer->lines[i] + x);
  UNROLL
  for (int i = 0; i < word_count(storage); i++)
    words[i] = word_of(storage, writer->layout, values, i);
  zip_words(word_count(storage), words);
  return word_count(storage);
}

CIF_INLINE void write_steps(Storage storage, Writer writer, uint8_t *to, Range pixels,
                            bool streams) {
  Pixel pixel = storage.pixel;
  for (int x = pixels.first; x < pixels.end; x += storage_step(storage)) {
    Vec words[4];
    int n = pack_step(storage, &writer, x, words);
    UNROLL
    for (int i = 0; i < n; i++, to += pixels_per_vector(pixel) * stored_size(pixel))
      if (streams && pixel.channels != 3)
        vec_stream(to, words[i]);
      else
        store_pixels(pixel, to, words[i], pixels_per_vector(pixel));
  }
}

static __attribute__((noinline)) void write_whole_steps(const Writer *writer, uint8_t *to,
                                                        Range pixels, bool streams) {
  WITH_STORAGE(writer->layout, write_steps, *writer, to, pixels, streams);
}

/* The first and last steps overlap their neighbours, so that those in between are aligned. */
static void write_pixels(const Writer *writer, uint8_t *row, int count, bool streams) {
  int size = step_pixel_bytes(writer->layout), step = step_pixels(writer->layout);
  if (count < step) {
    uint8_t all[MAX_STEP_BYTES];
    write_whole_steps(writer, all, (Range){0, step}, false);
    memcpy(row, all, (size_t)count * size);
    return;
  }
  int gap = (int)(-(uintptr_t)row % VEC_BYTES);
  bool aligns = streams && size != 3 && (gap & (size - 1)) == 0;
  int first = aligns ? gap >> __builtin_ctz(size) : 0, end = first + ((count - first) & -step);
  if (first > 0)
    write_whole_steps(writer, row, (Range){0, step}, false);
  write_whole_steps(writer, row + first * size, (Range){first, end}, aligns);
  if (end < count)
    write_whole_steps(writer, row + (count - step) * size, (Range){count - step, count}, false);
}

/* Packed 4:2:2 is two channels, of which one takes U and V in turn. */
static Writer unpaired(const Writer *paired, int count, Value *chroma) {
  int luma = cif_channel_is_paired(paired->layout, 1);
  Writer both = {stream_layout((CifLayout){.channels = 2}),
                 {paired->lines[!luma], paired->lines[!luma + 2]}};
  write_whole_steps(&both, (uint8_t *)chroma, (Range){0, count}, false);
  Writer writer = {paired->layout, {chroma, chroma}};
  writer.layout.channels = 2;
  writer.lines[luma] = paired->lines[luma];
  return writer;
}

void ISA(write_values)(CifLayout layout, const Value *const from[CIF_MAX_CHANNELS], uint8_t *row,
                       int count, bool streams, Stream *stream) {
  Writer writer = {layout, {from[0], from[1], from[2], from[3]}};
  if (layout.paired) {
    writer = unpaired(&writer, count, stream->lines[2].values);
    count *= 2;
  }
  if (layout.packing == CIF_PACKING_THREES) {
    Writer threes = {writer.layout, {stream_values(stream)}};
    writer.layout = stream_layout(writer.layout);
    write_whole_steps(&writer, (uint8_t *)stream, (Range){0, count}, false);
    fill_values(stream_values(stream) + count * writer.layout.channels, 0, 4 * SAMPLES_PER_WORD);
    count = cif_row_bytes(threes.layout, count) / WORD_BYTES;
    writer = threes;
  }
  write_pixels(&writer, row, count, streams);
}
