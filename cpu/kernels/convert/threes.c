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
CIF_INLINE Vec channel_of(int channels, int channel, const uint8_t *words) {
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
  VecU16 picked = (VecU16)vec_pick(words, starts, (Vec)picks, 2);
  return (Vec)(picked * factors & depth_mask(SAMPLE_BITS));
}

/* A quarter of what is stored for each stretch is spare, and the next covers it. */
CIF_INLINE void read_groups(int channels, const uint8_t *words, Value *const to[],
                            const Value signs[], ptrdiff_t group) {
  int each = GROUP_SAMPLES / channels, bytes = 2 * STRETCH_BYTES / channels;
  UNROLL
  for (int i = 0; i < channels; i++) {
    if (!to[i])
      continue;
    Vec values = channel_of(channels, i, words) ^ vec_splat_words(signs[i]);
    UNROLL
    for (int k = 0; k < STRETCHES; k++)
      memcpy(to[i] + (group + k * STRETCH_GROUPS) * each,
             (const uint8_t *)&values + k * STRETCH_BYTES, bytes);
  }
}

/* The first group's pixels that are not wanted go to the lines' margins. */
CIF_INLINE void read_rows(int channels, const Lines *from, Range pixels, Channels to, Range rows) {
  int each = GROUP_SAMPLES / channels, first = pixels.first / each;
  int groups = cif_divide_up(pixels.end, each) - first;
  for (int y = rows.first; y < rows.end; y++) {
    const uint8_t *at = (const uint8_t *)line_at(from, y) + first * PART_BYTES;
    Value *lines[CIF_MAX_CHANNELS];
    UNROLL
    for (int i = 0; i < channels; i++)
      lines[i] = to.lines[i].data ? (Value *)line_at(&to.lines[i], y) - pixels.first % each : NULL;
    int group = 0;
    for (; group + PARTS <= groups; group += PARTS, at += VEC_BYTES) {
      prefetch(at, from->stride, 1);
      read_groups(channels, at, lines, to.signs, group);
    }
    if (group < groups) {
      Vec rest = vec_load(at, (groups - group) * PART_BYTES);
      read_groups(channels, (const uint8_t *)&rest, lines, to.signs, group);
    }
  }
}

void ISA(read_threes)(int channels, const Lines *from, Range pixels, const Channels *to,
                      Range rows) {
  if (channels == 2)
    read_rows(2, from, pixels, *to, rows);
  else
    read_rows(4, from, pixels, *to, rows);
}

/* Gives each word's lane the first value that it takes from one of the two lines, and the next. */
CIF_INLINE Vec pick_for_words(const Value *const lines[2], int line, ptrdiff_t group) {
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
  return vec_pick((const uint8_t *)(lines[line] + group * GROUP_VALUES), starts, picks, 2);
}

/* A word's outer samples are from one line and its middle one from the other, in turns. */
CIF_INLINE Vec words_at(const Value *const lines[2], ptrdiff_t group) {
  Vec even_lanes = (Vec)((VecI64){0} + UINT32_MAX);
  Vec a = pick_for_words(lines, 0, group), b = pick_for_words(lines, 1, group);
  VecU32 outer = (VecU32)vec_select(even_lanes, a, b);
  VecU32 middle = (VecU32)vec_select(even_lanes, b, a);
  return (Vec)((outer & 0xffc0) >> 6 | (middle & 0xffc0) << 4 | (outer & 0xffc00000) >> 2);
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

void ISA(write_threes)(const Lines from[2], const Destination *to, Range rows) {
  int groups = cif_divide_up(2 * to->count, GROUP_SAMPLES), rest = 2 * to->count % GROUP_SAMPLES;
  for (int y = rows.first; y < rows.end; y++) {
    const Value *lines[] = {line_at(from, y), line_at(from + 1, y)};
    uint8_t *row = line_at(&to->lines, y);
    if ((unsigned)groups < PARTS)
      vec_store(row, words_at(lines, 0), groups * PART_BYTES);
    else
      FOR_EACH_STEP (walk, walk_along(row, groups, PARTS, PART_BYTES, to->streams))
        store_vector((Pixel){1, 1}, walk.to, words_at(lines, walk.x), walk.streams);
    if (rest)
      clear_samples(row + (groups - 1) * PART_BYTES, rest);
  }
}
