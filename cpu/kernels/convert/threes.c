/* Reads and writes samples that go three to a word. A part of a vector is a group of four words,
 * so every stretch is shuffled alike. */
#include "cpu/kernels/convert/write.h"

enum {
  SAMPLES_PER_WORD = 3,
  SAMPLE_BITS = 10,
  GROUP_SAMPLES = 4 * SAMPLES_PER_WORD,
  STRETCH_GROUPS = STRETCH_BYTES / PART_BYTES,
  STRETCH_VALUES = VALUES / STRETCHES,
};

/* Each value takes the two bytes that hold its sample, and a factor moves that to the top. */
CIF_INLINE void read_channel(int channels, int channel, const uint8_t *from, int groups, Value sign,
                             Value *to) {
  VecU16 picks = {0}, factors = {0};
  UNROLL
  for (int i = 0; i < VALUES; i++) {
    int sample = i % STRETCH_VALUES * channels + channel, place = sample % SAMPLES_PER_WORD;
    picks[i] = (uint16_t)((sample / SAMPLES_PER_WORD * 4 + place) * 0x0101 + 0x0100);
    factors[i] = (uint16_t)(1 << (CIF_VALUE_BITS - SAMPLE_BITS - 2 * place));
  }
  int32_t starts[STRETCHES];
  for (int i = 0; i < STRETCHES; i++)
    starts[i] = i * STRETCH_BYTES;
  for (; groups > 0; groups -= PARTS, from += VEC_BYTES) {
    Vec words = groups >= PARTS ? vec_load(from, VEC_BYTES) : vec_load(from, groups * PART_BYTES);
    VecU16 picked = (VecU16)vec_pick((const uint8_t *)&words, starts, (Vec)picks, 2);
    VecU16 values = (picked * factors & depth_mask(SAMPLE_BITS)) ^ sign;
    UNROLL
    for (int i = 0; i < STRETCHES; i++, to += STRETCH_GROUPS * GROUP_SAMPLES / channels)
      memcpy(to, (const uint8_t *)&values + i * STRETCH_BYTES, STRETCH_BYTES);
  }
}

/* The first group's pixels that are not wanted go to the lines' margins. */
CIF_INLINE void read_channels(int channels, const uint8_t *row, Range pixels, const Channels *to) {
  int each = GROUP_SAMPLES / channels, first = pixels.first / each;
  int groups = cif_divide_up(pixels.end, each) - first;
  UNROLL
  for (int i = 0; i < channels; i++)
    if (to->lines[i])
      read_channel(channels, i, row + first * PART_BYTES, groups, to->signs[i],
                   to->lines[i] - pixels.first % each);
}

void ISA(read_threes)(int channels, const uint8_t *row, Range pixels, const Channels *to) {
  if (channels == 2)
    read_channels(2, row, pixels, to);
  else
    read_channels(4, row, pixels, to);
}

/* Gives each word's lane the first value that it takes from one of the two lines, and the next. */
CIF_INLINE Vec pick_for_words(const Writer *writer, int line, ptrdiff_t group) {
  enum { GROUP_VALUES = GROUP_SAMPLES / 2 };
  Vec picks = {0};
  UNROLL
  for (int i = 0; i < LANES; i++) {
    int at = (i % (LANES / STRETCHES) * SAMPLES_PER_WORD + 1 - line) / 2 * (int)sizeof(Value);
    picks[i] = vec_picks(at, at + (int)sizeof(Value), 2);
  }
  int32_t starts[STRETCHES];
  for (int i = 0; i < STRETCHES; i++)
    starts[i] = i * STRETCH_GROUPS * GROUP_VALUES * (int)sizeof(Value);
  return vec_pick((const uint8_t *)(writer->lines[line] + group * GROUP_VALUES), starts, picks, 2);
}

/* A word's outer samples are from one line and its middle one from the other, in turns. */
CIF_INLINE void write_groups(const void *job, uint8_t *to, Range groups, bool streams) {
  Writer writer = *(const Writer *)job;
  Vec even_lanes = (Vec)((VecI64){0} + UINT32_MAX);
  for (ptrdiff_t group = groups.first; group < groups.end; group += PARTS, to += VEC_BYTES) {
    Vec a = pick_for_words(&writer, 0, group), b = pick_for_words(&writer, 1, group);
    VecU32 outer = (VecU32)vec_select(even_lanes, a, b);
    VecU32 middle = (VecU32)vec_select(even_lanes, b, a);
    VecU32 words = (outer & 0xffc0) >> 6 | (middle & 0xffc0) << 4 | (outer & 0xffc00000) >> 2;
    store_vector((Pixel){1, 1}, to, (Vec)words, streams);
  }
}

/* The last group's samples from `first` on. */
static void clear_samples(uint8_t *group, int first) {
  for (int i = first / SAMPLES_PER_WORD; i < 4; i++) {
    uint32_t word;
    memcpy(&word, group + i * sizeof word, sizeof word);
    word &= (1U << SAMPLE_BITS * cif_max(first - i * SAMPLES_PER_WORD, 0)) - 1;
    memcpy(group + i * sizeof word, &word, sizeof word);
  }
}

void ISA(write_threes)(const Writer *writer, uint8_t *row, int count, bool streams) {
  int groups = cif_divide_up(2 * count, GROUP_SAMPLES);
  if (groups >= PARTS) {
    write_in_steps(write_groups, writer, PARTS, PART_BYTES, row, groups, streams);
  } else {
    uint8_t all[VEC_BYTES];
    write_groups(writer, all, (Range){0, PARTS}, false);
    memcpy(row, all, (size_t)groups * PART_BYTES);
  }
  clear_samples(row + (groups - 1) * PART_BYTES, 2 * count - (groups - 1) * GROUP_SAMPLES);
}
