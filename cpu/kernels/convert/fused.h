/* Loops that take a mix's matrix straight to its target, and its inputs straight from their sources
 * if they can. Memory is then busy while they calculate, and no line is written only to be read. */
#pragma once

#include "cpu/kernels/convert/matrix.h"
#include "cpu/kernels/convert/write.h"

/* Pixels; such a row has at least this many. */
enum { FUSED_STEP = VEC_BYTES };

/* An input's samples: bytes, or a part of each 16-bit word of a source or a line. */
typedef struct {
  const uint8_t *data;
  bool is_bytes;
  int shift;        /* up to the top of the word */
  Value mask, sign; /* that then make it a centred value */
} Feed;

CIF_INLINE Feed feed_at(const Feed *feed) {
  return (Feed){feed->data, feed->is_bytes, feed->shift, feed->mask, feed->sign};
}

/* The centred values of the first or the second half of the step at pixel x. */
CIF_INLINE Vec feed_values(bool is_bytes, Feed feed, ptrdiff_t x, int half) {
  if (is_bytes)
    return vec_zip(vec_splat(0), vec_load(feed.data + x, VEC_BYTES) ^ BYTE_SIGNS, 1, half);
  Vec words = vec_load(feed.data + 2 * x + half * VEC_BYTES, VEC_BYTES);
  return (vec_scale_up(words, feed.shift) & vec_splat_words(feed.mask)) ^
         vec_splat_words(feed.sign);
}

/* A row of a target that is made by one of these loops. */
typedef struct {
  CifLayout layout;
  const CifMatrix *matrix;
  const Feed *feeds; /* one for each input */
  int result;        /* that the first channel of colour gets */

  /* For to_pairs(), in the order of the channels. */
  struct {
    const CifMatrix *matrix;
    const Feed *feed;
  } chroma[2];

  /* For to_pixels(). */
  const Value *alpha; /* the line for a fourth channel */
  bool alpha_is_first;

  /* For from_pixels(). */
  int source_size, channels[3]; /* bytes of a pixel, and those of the inputs */
  ptrdiff_t ahead;              /* bytes to a row that is worth fetching, or 0 */
} Fused;

/* From one input to a plane with one channel. */
void ISA(to_plane)(const Fused *job, uint8_t *row, int count, bool streams);

/* From two feeds of words, by matrices that only add, to a plane with two channels; or to paired
 * bytes, whose luma is copied from the first of `feeds`. */
void ISA(to_pairs)(const Fused *job, uint8_t *row, int count, bool streams);

/* By a sparse matrix to pixels of three or four bytes, which have its results in order or in
 * reverse. The second and third feeds are both bytes, if the first is, or both centred lines. */
void ISA(to_pixels)(const Fused *job, uint8_t *row, int count, bool streams);

/* From pixels of three or four bytes, at the first feed's `data`, to a plane of bytes. */
void ISA(from_pixels)(const Fused *job, uint8_t *row, int count, bool streams);
