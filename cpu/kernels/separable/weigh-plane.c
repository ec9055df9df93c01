/* Weights a filtered plane of colour by a plane of alpha, at any depth. It goes the way of
 * separable.h, a strip at a time, but with a whole lane for each product. */
#include "cpu/kernels/alpha/planes.h"
#include "cpu/kernels/separable/separable.h"

enum { STRIP = 128, STRIP_VECTORS = STRIP / LANES };

typedef struct {
  Vec of[PLANE_PRODUCTS];
} Products;

/* A source row, filtered across. */
typedef Products Line[STRIP_VECTORS];

typedef struct {
  Codec codec;
  const CifSweep *sweep;
  CifRect strip;
  Line *ring;
  Products *columns; /* of a slab of LANES rows */
} Weighing;

static int ring_size(const CifPass *pass) {
  return (cif_divide_up(pass->separable.down->count - 1, LANES) + 1) * LANES;
}

size_t ISA(weigh_plane_bytes)(const CifPass *pass) {
  return cif_whole_lines(sizeof(Line) * ring_size(pass) +
                         sizeof(Products) * (pass->picture.width + LANES));
}

static const int32_t *weights_of(const CifTaps *taps, int entry) {
  return taps->weights + (ptrdiff_t)taps->row[entry] * taps->count;
}

/* Beyond the strip, the last column's. */
static int entry_of(const Weighing *self, int x) {
  const CifPass *pass = self->sweep->pass;
  x = self->strip.x + cif_min(x, self->strip.width - 1);
  return pass->orientation.flip_x ? pass->window.width - 1 - x : x;
}

/* For alpha, and for results. */
CIF_INLINE Codec without_negation(Codec codec) {
  codec.negates = false;
  return codec;
}

/* Up to LANES of them. */
CIF_INLINE Vec load_samples(Pixel pixel, const Codec *codec, const uint8_t *from, int count) {
  Vec v = count >= LANES ? load_pixels(pixel, from, LANES) : load_pixels(pixel, from, count);
  return vec_spread(decode(pixel, codec, v), pixel.bytes) & ((1 << 8 * pixel.bytes) - 1);
}

CIF_INLINE void load_slab(Pixel pixel, const Weighing *self, int top, int left, int right) {
  const CifSweep *sweep = self->sweep;
  Codec codec = self->codec, plain = without_negation(codec);
  Vec max = vec_splat(cif_sample_max(sweep->pass->target.layout));
  for (int x = left; x < right; x += LANES) {
    Vec pairs[LANES]; /* of colour and alpha */
    UNROLL
    for (int i = 0; i < LANES; i++) {
      int y = cif_min(top + i, sweep->pass->picture.height - 1);
      const uint8_t *colour = cif_row(sweep->source, y) + x * pixel.bytes;
      const uint8_t *alpha = cif_row(sweep->alpha, y) + x * pixel.bytes;
      prefetch(colour, LANES * sweep->source.stride, 1);
      prefetch(alpha, LANES * sweep->alpha.stride, 1);
      pairs[i] = load_samples(pixel, &codec, colour, right - x) |
                 vec_shift_left(load_samples(pixel, &plain, alpha, right - x), 16);
    }
    vec_transpose(pairs);
    UNROLL
    for (int i = 0; i < LANES; i++) {
      Vec alpha = vec_shift_right(pairs[i], 16);
      self->columns[x - left + i] =
          (Products){{plane_product(pairs[i] & 0xffff, alpha), plane_product(max, alpha)}};
    }
  }
}

CIF_INLINE void add_taps(const Products *from, int step, const int32_t *weights, int count,
                         LongSums sums[PLANE_PRODUCTS]) {
  for (int k = 0; k < count; k++, from += step) {
    UNROLL
    for (int i = 0; i < PLANE_PRODUCTS; i++)
      sums[i] = long_sums_add_equal(sums[i], weights[k], from->of[i]);
  }
}

/* Makes the lines of LANES source rows, from `top` on. */
static void filter_across(const Weighing *self, int top, Line *lines) {
  const CifPass *pass = self->sweep->pass;
  const CifTaps *taps = pass->separable.across;
  int one = taps->first[entry_of(self, 0)], other = taps->first[entry_of(self, STRIP)];
  int left = cif_min(one, other), right = cif_max(one, other) + taps->count;
  if (pass->target.layout.bytes == 1)
    load_slab((Pixel){1, 1}, self, top, left, right);
  else
    load_slab((Pixel){1, 2}, self, top, left, right);

  int shift = product_between_shift(pass->target.layout, taps->bits);
  LongSums start = long_sums_new(plane_product_centre(taps->bits), shift);
  for (int x = 0; x < self->strip.width; x += LANES) {
    Vec between[PLANE_PRODUCTS][LANES];
    for (int k = 0; k < LANES; k++) {
      int entry = entry_of(self, x + k);
      LongSums sums[] = {start, start};
      add_taps(self->columns + (taps->first[entry] - left), 1, weights_of(taps, entry), taps->count,
               sums);
      UNROLL
      for (int i = 0; i < PLANE_PRODUCTS; i++)
        between[i][k] = long_sums_rounded(sums[i], shift);
    }
    for (int i = 0; i < PLANE_PRODUCTS; i++) {
      vec_transpose(between[i]);
      UNROLL
      for (int k = 0; k < LANES; k++)
        lines[k][x / LANES].of[i] = between[i][k];
    }
  }
}

/* The row's taps start at `line` of the ring. */
static void filter_down(const Weighing *self, int y, int line, Line results) {
  const CifTaps *taps = self->sweep->pass->separable.down;
  const int32_t *weights = weights_of(taps, y);
  const Products *first = self->ring[line], *wrapped = self->ring[0];
  int shift = product_sum_shift(taps->bits), count = taps->count;
  int before_end = cif_min(count, ring_size(self->sweep->pass) - line);
  LongSums start = long_sums_new(0, shift);
  for (int x = 0, end = cif_divide_up(self->strip.width, LANES); x < end; x++) {
    LongSums sums[] = {start, start};
    add_taps(first + x, STRIP_VECTORS, weights, before_end, sums);
    add_taps(wrapped + x, STRIP_VECTORS, weights + before_end, count - before_end, sums);
    results[x] = (Products){{long_sums_rounded(sums[0], shift), long_sums_rounded(sums[1], shift)}};
  }
}

/* Up to LANES of them. */
CIF_INLINE void weigh_samples(Pixel pixel, CifLayout layout, const Codec *codec,
                              const Products *sums, uint8_t *to, int count) {
  Vec v = weighted_samples(layout, sums->of, load_samples(pixel, codec, to, count));
  store_pixels(pixel, to, vec_squeeze(encode(pixel, codec, v), pixel.bytes), count);
}

CIF_INLINE void weigh_row(Pixel pixel, const Weighing *self, int y, const Products *sums) {
  CifLayout layout = self->sweep->pass->target.layout;
  CifRows target = self->sweep->target;
  Codec codec = without_negation(self->codec);
  uint8_t *to = cif_row(target, y) + self->strip.x * pixel.bytes;
  int count = self->strip.width;
  prefetch(to, LANES * target.stride, count * pixel.bytes + CIF_CACHE_LINE - 1);
  for (; count >= LANES; count -= LANES, to += LANES * pixel.bytes)
    weigh_samples(pixel, layout, &codec, sums++, to, LANES);
  if (count > 0)
    weigh_samples(pixel, layout, &codec, sums, to, count);
}

static void weigh_strip(const Weighing *self) {
  const CifPass *pass = self->sweep->pass;
  const CifTaps *down = pass->separable.down;
  int top = down->first[self->strip.y], size = ring_size(pass);
  for (int y = self->strip.y, row = top; y < self->strip.y + self->strip.height; y++) {
    for (; row < down->first[y] + down->count; row += LANES)
      filter_across(self, row, self->ring + (row - top) % size);
    Line sums;
    filter_down(self, y, (down->first[y] - top) % size, sums);
    if (pass->target.layout.bytes == 1)
      weigh_row((Pixel){1, 1}, self, y, sums);
    else
      weigh_row((Pixel){1, 2}, self, y, sums);
  }
}

void ISA(weigh_plane)(const Separable *filter, CifRect tile, void *work) {
  Weighing self = {filter->codec, filter->sweep, tile, .ring = work};
  self.columns = self.ring[ring_size(filter->sweep->pass)];
  for (int x = 0; x < tile.width; x += STRIP) {
    self.strip.x = tile.x + x;
    self.strip.width = cif_min(STRIP, tile.width - x);
    weigh_strip(&self);
  }
}
