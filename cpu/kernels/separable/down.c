/* The second half of a filter: from a ring to the target. */
#include "cpu/kernels/separable/separable.h"

/* One vector of stored samples, rounded and clamped. */
CIF_INLINE Vec pack_sums(Kind kind, const Codec *codec, const Vec *sums) {
  int shift = CIF_NARROW_TAP_BITS + between_bits(kind);
  if (kind.pixel.bytes == 1)
    return vec_pack_bytes(sums, shift);
  int centre = kind.deep ? 0 : 0x8000; /* deep samples are centred on zero already */
  Vec words = vec_pack_words((sums[0] >> shift) - centre, (sums[1] >> shift) - centre) ^ PAIR_SIGNS;
  return encode(kind.pixel, codec, limit_samples(words, codec->max, 2));
}

/* Turns up to a vector of plain pixels into weighted ones. */
CIF_INLINE void weigh_pixels(Kind kind, const Vec *sums, int alpha_channel, uint8_t *pixels,
                             int bytes) {
  Vec plain = vec_load(pixels, bytes), zero = {0}, colours[4];
  UNROLL
  for (int i = 0; i < 4; i++) {
    Vec sum = sums[i] >> (CIF_NARROW_TAP_BITS + between_bits(kind));
    CifCoverage coverage = cif_coverage((CifLayout){.depth = 8}, spread_alpha(sum, alpha_channel));
    Vec values = vec_zip(vec_zip(plain, zero, 1, i / 2), zero, 2, i % 2);
    colours[i] = vec_shift_left(cif_weighted_colour(coverage, sum, values), 16);
  }
  vec_store(pixels, vec_select(alpha_bytes(alpha_channel), plain, vec_pack_bytes(colours, 16)),
            bytes);
}

CIF_INLINE void finish_vector(Kind kind, const Separable *self, const Vec *sums, uint8_t *to,
                              int bytes, bool streams) {
  if (kind.products)
    weigh_pixels(kind, sums, self->sweep->pass->alpha_channel, to, bytes);
  else if (streams)
    vec_stream(to, pack_sums(kind, &self->codec, sums));
  else
    vec_store(to, pack_sums(kind, &self->codec, sums), bytes);
}

CIF_INLINE void sum_row(Kind kind, const Separable *self, const Weights *weights, Lines lines,
                        ptrdiff_t start, uint8_t *row, int bytes, bool streams, ptrdiff_t ahead) {
  int n = kind.splits ? SPLIT_SUMS : MAX_SUMS, per_vector = 4 / kind.pixel.bytes;
  int step = n / per_vector * VEC_BYTES;
  Vec base = vec_splat(1 << (CIF_NARROW_TAP_BITS + between_bits(kind) - 1)), sums[MAX_SUMS];
  for (; bytes >= step; bytes -= step, lines.first += n) {
    sum_lines(kind.splits, lines, weights, start, base, n, sums);
    if (!streams)
      prefetch(row, ahead, step);
    UNROLL
    for (int i = 0; i < n; i += per_vector, row += VEC_BYTES)
      finish_vector(kind, self, sums + i, row, VEC_BYTES, streams);
  }
  for (; bytes > 0; bytes -= VEC_BYTES, row += VEC_BYTES, lines.first += per_vector) {
    sum_lines(kind.splits, lines, weights, start, base, per_vector, sums);
    if (!streams)
      prefetch(row, ahead, 1);
    finish_vector(kind, self, sums, row, cif_min(bytes, VEC_BYTES), false);
  }
}

CIF_INLINE void sum_rows(Kind kind, const Separable *self, const Vec *ring, CifRect part,
                         ptrdiff_t ahead) {
  int bytes = part.width * kind.pixel.bytes;
  const CifSweep *sweep = self->sweep;
  CifTaps taps = *sweep->pass->separable.down;
  CifRows target = {sweep->target.data + part.x * stored_size(kind.pixel), sweep->target.stride};
  Weights weights = self->down;
  int repeat = ring_repeat(kind.deep), ring_lines = self->scheme.ring_lines;
  Lines lines = {.stride = self->scheme.line_vectors};
  lines.size = (ptrdiff_t)ring_lines * lines.stride;
  lines.end = ring + lines.size;
  bool streams = !kind.products && sweep->streams && is_line_aligned(target);
  /* A part's rows start within one slab, so a single division finds their place in the ring. */
  int ring_rows = 2 * ring_lines / repeat;
  int top = taps.first[part.y] - (taps.first[part.y] - self->top) % ring_rows;
  for (int y = part.y; y < part.y + part.height; y++) {
    unsigned position = (taps.first[y] - top) * repeat, line = position / 2;
    lines.first = ring + (line < (unsigned)ring_lines ? line : line - ring_lines) * lines.stride;
    lines.count = ((int)(position % 2) + taps.count * repeat + 1) / 2;
    uint8_t *row = cif_row(target, y);
    ptrdiff_t start = weights_start(&weights, taps.row[y], position);
    if (streams) {
      /* Only to look up the page, for which a streamed store would wait. */
      if (self->scheme.picking)
        prefetch(row, ahead - 1, 1);
      sum_row(kind, self, &weights, lines, start, row, bytes, true, ahead);
    } else {
      sum_row(kind, self, &weights, lines, start, row, bytes, false, ahead);
    }
  }
}

/* Down a picture, channels need not be told apart, so from here on `part` counts samples. */
void ISA(separable_down)(const Separable *self, const Vec *ring, CifRect part, ptrdiff_t ahead) {
  CifLayout layout = self->sweep->pass->target.layout;
  part.x *= layout.channels;
  part.width *= layout.channels;
  if (self->products)
    WITH_SPLITS(((Pixel){1, 1}), false, true, self, sum_rows, ring, part, ahead);
  else if (layout.bytes == 1)
    WITH_KIND(((Pixel){1, 1}), self, sum_rows, ring, part, ahead);
  else
    WITH_KIND(((Pixel){1, 2}), self, sum_rows, ring, part, ahead);
}
