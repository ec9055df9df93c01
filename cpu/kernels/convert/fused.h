/* Loops that take a mix's matrix straight to its target, and its inputs straight from their sources
 * if they can. Memory is then busy while they calculate, and no line is written only to be read. */
#pragma once

#include "cpu/kernels/convert/matrix.h"
#include "cpu/kernels/convert/write.h"

/* Pixels; such a row has at least this many, or half as many pairs. */
enum { FUSED_STEP = VEC_BYTES };

/* An input's samples: bytes, or a part of each 16-bit word of a source or a line. */
typedef struct {
  Lines lines;
  bool is_bytes;
  int shift;        /* up to the top of the word */
  Value mask, sign; /* that then make it a centred value */
} Feed;

/* The centred values of the first or the second half of the step at pixel x of a row. */
CIF_INLINE Vec feed_values(bool is_bytes, const Feed *feed, const uint8_t *row, ptrdiff_t x,
                           int half) {
  if (is_bytes)
    return vec_zip(vec_splat(0), vec_load(row + x, VEC_BYTES) ^ BYTE_SIGNS, 1, half);
  Vec words = vec_load(row + 2 * x + half * VEC_BYTES, VEC_BYTES);
  return (vec_scale_up(words, feed->shift) & vec_splat_words(feed->mask)) ^
         vec_splat_words(feed->sign);
}

/* For the step at pixel x, a row further on. */
CIF_INLINE void prefetch_feed(bool is_bytes, const Feed *feed, const uint8_t *row, ptrdiff_t x) {
  int size = is_bytes ? 1 : 2;
  prefetch(row, x * size + feed->lines.stride, FUSED_STEP * size);
}

/* What one of these loops makes a target from. */
typedef struct {
  const CifMatrix *matrix;
  const Feed *feeds; /* one for each input */
  int result;        /* that the first channel of colour gets */

  /* For to_pairs(), in the order of the channels. */
  struct {
    const CifMatrix *matrix;
    const Feed *feed;
  } chroma[2];

  /* For to_pixels(). */
  Lines alpha; /* for a fourth channel */
  bool alpha_is_first;

  /* For from_pixels(). */
  int source_size, channels[3]; /* bytes of a pixel, and those of the inputs */
  ptrdiff_t ahead;              /* bytes to a row that is worth fetching */
} Fused;

/* From one input to a plane with one channel. */
void ISA(to_plane)(const Fused *job, const Destination *to, Range rows);

/* From two feeds of words, by matrices that only add, to a plane with two channels; or to paired
 * bytes, whose luma is copied from the first of `feeds`. */
void ISA(to_pairs)(const Fused *job, const Destination *to, Range rows);

/* By a sparse matrix to pixels of three or four bytes, which have its results in order or in
 * reverse. The second and third feeds are both bytes, if the first is, or both centred lines. */
void ISA(to_pixels)(const Fused *job, const Destination *to, Range rows);

/* From pixels of three or four bytes, at the first feed's `lines`, to a plane of bytes. */
void ISA(from_pixels)(const Fused *job, const Destination *to, Range rows);
