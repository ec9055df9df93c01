/* The second half of a filter: from a ring to the target. */
#include "cpu/filter.h"

/* One vector of stored samples, clamped. Two-byte results are 0x8000 below their values. */
CIF_INLINE Vec pack_results(Shape shape, const Codec *codec, const Vec *results) {
  if (shape.bytes == 1)
    return vec_pack_bytes(results);
  Vec words = vec_pack_words(results[0], results[1]) ^ PAIR_SIGNS;
  return encode(shape, codec, limit_samples(words, codec->max, 2));
}

CIF_INLINE void sum_row(Kind kind, const Filter *filter, const Weights *weights, Lines lines,
                        ptrdiff_t start, uint8_t *row, int bytes, bool streams) {
  int shift = CIF_NARROW_TAP_BITS + between_bits(kind), per_vector = 4 / kind.shape.bytes;
  int n = kind.splits ? SPLIT_SUMS : MAX_SUMS;
  for (int x = 0; x < bytes; lines.first += n) {
    Vec sums[MAX_SUMS];
    sum_lines(kind.splits, lines, weights, start, vec_splat(1 << (shift - 1)), n, sums);
    UNROLL
    for (int i = 0; i < n; i++)
      sums[i] = (sums[i] >> shift) - (kind.shape.bytes == 2 && !kind.deep ? 0x8000 : 0);
    UNROLL
    for (int i = 0; i < n; i += per_vector, x += VEC_BYTES) {
      Vec v = pack_results(kind.shape, &filter->codec, sums + i);
      if (streams)
        vec_stream(row + x, v);
      else if (x + VEC_BYTES <= bytes)
        vec_store(row + x, v, VEC_BYTES);
      else if (x < bytes)
        vec_store(row + x, v, bytes - x);
    }
  }
}

CIF_INLINE void sum_rows(Kind kind, const Filter *filter, const Vec *ring, CifRect part,
                         int bytes) {
  const CifSweep *sweep = filter->sweep;
  CifTaps taps = *sweep->pass->filter.down;
  CifRows target = {sweep->target.data + part.x * stored_size(kind.shape), sweep->target.stride};
  Weights weights = filter->down;
  int repeat = ring_repeat(kind.deep), ring_lines = filter->ring_lines;
  Lines lines = {.stride = LINE_VECTORS, .size = (ptrdiff_t)ring_lines * LINE_VECTORS};
  lines.end = ring + lines.size;
  bool streams =
      bytes == CHUNK * kind.shape.bytes && outgrows_cache(sweep->pass) && is_line_aligned(target);
  /* A part's rows start within one band, so a single division finds their place in the ring. */
  int ring_rows = 2 * ring_lines / repeat;
  int top = taps.first[part.y] - (taps.first[part.y] - filter->top) % ring_rows;
  for (int y = part.y; y < part.y + part.height; y++) {
    unsigned position = (taps.first[y] - top) * repeat, line = position / 2;
    lines.first = ring + (line < (unsigned)ring_lines ? line : line - ring_lines) * LINE_VECTORS;
    lines.count = ((int)(position % 2) + taps.count * repeat + 1) / 2;
    uint8_t *row = cif_row(target, y);
    if (!streams)
      prefetch(row, sweep->pass->orientation.flip_x ? -bytes : bytes, bytes);
    sum_row(kind, filter, &weights, lines, weights_start(&weights, taps.row[y], position), row,
            bytes, streams);
  }
}

CIF_INLINE void sum_shape(Shape shape, const Filter *filter, const Vec *ring, CifRect part) {
  if (part.width == CHUNK)
    WITH_KIND(shape, filter, sum_rows, ring, part, CHUNK * shape.bytes);
  else
    WITH_KIND(shape, filter, sum_rows, ring, part, part.width * shape.bytes);
}

/* Down a picture, channels need not be told apart, so from here on `part` counts samples. */
void ISA(filter_down)(const Filter *filter, const Vec *ring, CifRect part) {
  CifLayout layout = filter->sweep->pass->layout;
  part.x *= layout.channels;
  part.width *= layout.channels;
  if (layout.bytes == 1)
    sum_shape((Shape){1, 1}, filter, ring, part);
  else
    sum_shape((Shape){1, 2}, filter, ring, part);
}
