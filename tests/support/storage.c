#include "tests/support/storage.h"

#include "tests/support/runner.h"

/* The word that holds a sample, and which of its bits hold any. */
typedef struct {
  guint8 *at;
  int size, shift;
  gboolean big_endian;
  guint32 used_bits;
} Word;

guint8 *frame_row(const GstVideoFrame *frame, int plane, int y) {
  return (guint8 *)frame->data[plane] + (gssize)y * frame->info.stride[plane];
}

static Word find_word(const GstVideoFrame *frame, const Format *format, int channel, int x, int y) {
  const SamplePlace *place = &format->places[channel];
  guint8 *row = frame_row(frame, place->plane, y);
  gssize index = place->offset + (gssize)x * place->step;
  int fields = format->fields_per_word;
  if (fields)
    return (Word){row + index / fields * 4, 4, index % fields * 10, FALSE,
                  fields == 3 ? G_MAXUINT32 >> 2 : G_MAXUINT32};
  gboolean is_wide = format->depth > 8;
  return (Word){row + index, 1 + is_wide, format->shift, is_wide && format_is_big_endian(format),
                format_max(format) << format->shift};
}

/* Byte by byte, since a word may be at an odd address. */
static guint8 *byte_of(const Word *word, int significance) {
  return word->at + (word->big_endian ? word->size - 1 - significance : significance);
}

static guint32 read_word(const Word *word) {
  guint32 bits = 0;
  for (int i = 0; i < word->size; i++)
    bits |= (guint32)*byte_of(word, i) << 8 * i;
  return bits;
}

void store_sample(const GstVideoFrame *frame, const Format *format, int channel, int x, int y,
                  int value) {
  Word word = find_word(frame, format, channel, x, y);
  guint32 others = word.used_bits & ~((guint32)format_channel_max(format, channel) << word.shift);
  guint32 bits = (others ? read_word(&word) & others : 0) | (guint32)value << word.shift;
  for (int i = 0; i < word.size; i++)
    *byte_of(&word, i) = bits >> 8 * i;
}

int load_sample(const GstVideoFrame *frame, const Format *format, int channel, int x, int y) {
  Word word = find_word(frame, format, channel, x, y);
  guint32 bits = read_word(&word);
  if (bits & ~word.used_bits)
    test_fail("%s word 0x%04x has unused bits set", format->name, bits);
  return bits >> word.shift & format_channel_max(format, channel);
}
