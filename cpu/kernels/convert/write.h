/* From vectors of values to stored pixels, for every loop that writes to a target. */
#pragma once

#include "cpu/kernels/convert/storage.h"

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

CIF_INLINE void store_vector(Pixel pixel, uint8_t *to, Vec v, bool streams) {
  if (streams && pixel.channels != 3)
    vec_stream(to, v);
  else
    store_pixels(pixel, to, v, pixels_per_vector(pixel));
}

/* The bytes of a and b in turn. */
CIF_INLINE void store_zipped(uint8_t *to, Vec a, Vec b, bool streams) {
  store_vector((Pixel){1, 1}, to, vec_zip(a, b, 1, false), streams);
  store_vector((Pixel){1, 1}, to + VEC_BYTES, vec_zip(a, b, 1, true), streams);
}

/* Writes a step of pixels from a vector for each channel, or from two for a plane of bytes. */
CIF_INLINE void write_step(Storage storage, CifLayout layout, const VecU16 values[4], uint8_t *to,
                           bool streams) {
  Pixel pixel = storage.pixel;
  if (stored_size(pixel) == 1) {
    store_vector(pixel, to, vec_unzip_bytes((Vec)values[0], (Vec)values[1], true), streams);
    return;
  }
  Vec words[4];
  UNROLL
  for (int i = 0; i < word_count(storage); i++)
    words[i] = word_of(storage, layout, values, i);
  zip_words(word_count(storage), words);
  UNROLL
  for (int i = 0; i < word_count(storage); i++)
    if (pixel.channels == 3 && i == 0) /* whole, since the next covers the rest */
      vec_store(to, vec_squeeze(words[i], 3), VEC_BYTES);
    else
      store_vector(pixel, to + i * pixels_per_vector(pixel) * stored_size(pixel), words[i],
                   streams);
}

/* The steps in which a row of at least one step is written. The first and last overlap their
 * neighbours, so that those in between are aligned. */
typedef struct {
  ptrdiff_t x; /* this step's first pixel */
  uint8_t *to; /* where that goes */
  bool streams;

  uint8_t *row;
  ptrdiff_t end; /* of the run of steps that this one is in */
  int next;      /* where the next run would start, if it could lie beyond the row */
  int count, step, size;
  Range streamed;
} Walk;

CIF_INLINE Walk walk_along(uint8_t *row, int count, int step, int size, bool streams) {
  enum { LEAST_STEPS = 8 }; /* fewer gain less from being aligned than one more costs */
  Walk walk = {.row = row, .count = count, .step = step, .size = size};
  int gap = (int)(-(uintptr_t)row % VEC_BYTES);
  if (count < LEAST_STEPS * step || size == 3 || (gap & (size - 1)) != 0)
    return walk;
  int first = gap >> __builtin_ctz(size), end = first + ((count - first) & -step);
  walk.next = first > 0 ? first - step : 0;
  if (!streams)
    return walk;
  /* The steps that are overlapped do not stream, or their lines would have to come back. */
  walk.streamed = (Range){first > 0 ? first + step : 0, end < count ? end - step : end};
  if (end < count)
    prefetch(row, (end - step) * size, (count - end + step) * size + CIF_CACHE_LINE - 1);
  return walk;
}

CIF_INLINE Walk walk_row(const Destination *to, int y, int step, int size) {
  return walk_along(line_at(&to->lines, y), to->count, step, size, to->streams);
}

/* Goes on to the next run of steps that follow one another and are stored alike, if there is one.
 */
CIF_INLINE bool take_run(Walk *walk) {
  int first = walk->next, last = walk->count - walk->step;
  Range streamed = walk->streamed;
  if (first >= walk->count)
    return false;
  walk->streams = first >= streamed.first && first < streamed.end;
  if (first < 0 || first > last) {
    walk->next += walk->step;
    walk->x = first < 0 ? 0 : last;
    walk->end = walk->x + walk->step;
  } else {
    walk->x = first;
    walk->end = walk->next = first < streamed.first ? streamed.first
                             : walk->streams        ? streamed.end
                                                    : first + ((walk->count - first) & -walk->step);
  }
  walk->to = walk->row + walk->x * walk->size;
  return true;
}

/* Two loops, so that the inner one is as plain as compilers like. */
#define FOR_EACH_STEP(walk, start)                                                                 \
  for (Walk walk = (start); take_run(&(walk));)                                                    \
    for (; (walk).x < (walk).end; (walk).x += (walk).step, (walk).to += (walk).step * (walk).size)

/* Writes `pixels`, a whole number of steps, of which the first goes to `to`. */
typedef void (*Steps)(const void *job, uint8_t *to, Range pixels, bool streams);

/* For loops so quick that looking for the usual three runs would count. */
CIF_INLINE void write_in_steps(Steps steps, const void *job, int step, int size, uint8_t *row,
                               int count, bool streams) {
  Walk walk = walk_along(row, count, step, size, streams);
  if (streams) {
    while (take_run(&walk))
      steps(job, walk.to, (Range){(int)walk.x, (int)walk.end}, walk.streams);
    return;
  }
  int first = walk.next & (step - 1), end = first + ((count - first) & -step);
  if (first > 0)
    steps(job, row, (Range){0, step}, false);
  steps(job, row + first * size, (Range){first, end}, false);
  if (end < count)
    steps(job, row + (count - step) * size, (Range){count - step, count}, false);
}
