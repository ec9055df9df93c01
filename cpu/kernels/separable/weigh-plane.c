/* Weights a filtered plane of colour by a plane of alpha, at any depth. It goes the way of
 * separable.h, a strip at a time, but a lane has one sample's two products, or a half of them. */
#include "cpu/kernels/alpha/planes.h"
#include "cpu/kernels/separable/separable.h"

enum { STRIP = 128, STRIP_VECTORS = STRIP / LANES };

/* What the loops are compiled for. */
typedef struct {
  Pixel pixel;
  bool is_short; /* products and taps fit 16 bits, so both products share a lane */
} Form;

/* That hold the products of a vector of samples. */
CIF_INLINE int vectors_of(Form form) {
  return form.is_short ? 1 : PLANE_PRODUCTS;
}

/* A source row, filtered across. */
typedef Vec Line[PLANE_PRODUCTS * STRIP_VECTORS];

typedef struct {
  Codec codec;
  const CifSweep *sweep;
  CifRect strip;
  Vec *ring;
  Vec *columns; /* of a slab of LANES rows */
} Weighing;

static int ring_size(const CifPass *pass) {
  return (cif_divide_up(pass->separable.down->count - 1, LANES) + 1) * LANES;
}

size_t ISA(weigh_plane_bytes)(const CifPass *pass) {
  return cif_whole_lines(sizeof(Line) * ring_size(pass) +
                         sizeof(Vec) * PLANE_PRODUCTS * (pass->picture.width + LANES));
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

CIF_INLINE void load_slab(Form form, const Weighing *self, int top, int left, int right) {
  Pixel pixel = form.pixel;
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
      Vec *to = self->columns + (x - left + i) * vectors_of(form);
      if (form.is_short) {
        *to = centred_products(pairs[i] | 0xff0000, vec_join_halves(alpha, pairs[i]));
        continue;
      }
      to[OF_COLOUR] = plane_product(pairs[i] & 0xffff, alpha);
      to[OF_ALPHA] = plane_product(max, alpha);
    }
  }
}

/* Vectors of samples that are summed at once: enough to hide latency, and to fit in registers. */
enum { MAX_AT_ONCE = 4 };

CIF_INLINE int at_once(Form form) {
  return form.is_short || VEC_BYTES == 64 ? MAX_AT_ONCE : MAX_AT_ONCE / 2;
}

/* Of one product. */
typedef struct {
  Vec narrow; /* if the Form is short */
  LongSums wide;
} Sum;

/* One of those vectors, from its first tap on. */
typedef struct {
  const Vec *from;
  const int32_t *weights;
  Sum of[PLANE_PRODUCTS];
} Sums;

/* Tap k's products lie k `step` vectors on. */
CIF_INLINE void add_taps(Form form, Sums sums[], ptrdiff_t step, int count) {
  Vec low_halves = vec_kept(vec_splat(0xffff));
  for (ptrdiff_t k = 0; k < count; k++) {
    UNROLL
    for (int i = 0; i < at_once(form); i++) {
      const Vec *from = sums[i].from + k * step;
      Vec weight = vec_splat(sums[i].weights[k]);
      Vec halves[] = {weight & low_halves, vec_shift_left(weight, 16)};
      UNROLL
      for (int product = 0; product < PLANE_PRODUCTS; product++) {
        Sum *sum = &sums[i].of[product];
        if (form.is_short)
          sum->narrow = vec_dot_pairs(sum->narrow, *from, halves[product]);
        else
          sum->wide = long_sums_add_equal(sum->wide, weight, from[product]);
      }
    }
  }
}

/* Makes the lines of LANES source rows, from `top` on. */
CIF_INLINE void filter_across(Form form, const Weighing *self, int top, Vec *lines) {
  const CifPass *pass = self->sweep->pass;
  const CifTaps *taps = pass->separable.across;
  int one = taps->first[entry_of(self, 0)], other = taps->first[entry_of(self, STRIP)];
  int left = cif_min(one, other), right = cif_max(one, other) + taps->count;
  load_slab(form, self, top, left, right);

  enum { SHORT_SHIFT = CIF_NARROW_TAP_BITS + 2 };
  int shift = product_between_shift(pass->target.layout, taps->bits), each = vectors_of(form);
  Sum start = {vec_splat(PRODUCT_CENTRE + (1 << (SHORT_SHIFT - 1))),
               long_sums_new(plane_product_centre(taps->bits), shift)};
  for (int x = 0; x < self->strip.width; x += LANES) {
    Vec between[PLANE_PRODUCTS][LANES];
    for (int k = 0; k < LANES; k += at_once(form)) {
      Sums sums[MAX_AT_ONCE];
      UNROLL
      for (int i = 0; i < at_once(form); i++) {
        int entry = entry_of(self, x + k + i);
        sums[i] = (Sums){self->columns + (taps->first[entry] - left) * each,
                         weights_of(taps, entry),
                         {start, start}};
      }
      add_taps(form, sums, each, taps->count);
      UNROLL
      for (int i = 0; i < at_once(form); i++) {
        const Sum *of = sums[i].of;
        between[0][k + i] = form.is_short ? shifted_pair(of[0].narrow, of[1].narrow, SHORT_SHIFT)
                                          : long_sums_rounded(of[0].wide, shift);
        if (!form.is_short)
          between[1][k + i] = long_sums_rounded(of[1].wide, shift);
      }
    }
    for (int i = 0; i < each; i++) {
      vec_transpose(between[i]);
      UNROLL
      for (int k = 0; k < LANES; k++)
        lines[(k * STRIP_VECTORS + x / LANES) * each + i] = between[i][k];
    }
  }
}

/* The row's taps start at `line` of the ring. */
CIF_INLINE void filter_down(Form form, const Weighing *self, int y, int line, Line results) {
  const CifTaps *taps = self->sweep->pass->separable.down;
  const int32_t *weights = weights_of(taps, y);
  int shift = product_sum_shift(taps->bits), each = vectors_of(form), step = each * STRIP_VECTORS;
  int size = ring_size(self->sweep->pass), before_end = cif_min(taps->count, size - line);
  Sum start = {vec_splat(1 << (shift - 1)), long_sums_new(0, shift)};
  for (int x = 0, end = cif_divide_up(self->strip.width, LANES); x < end; x += at_once(form)) {
    Sums sums[MAX_AT_ONCE];
    UNROLL
    for (int i = 0; i < at_once(form); i++)
      sums[i] = (Sums){self->ring + line * step + (x + i) * each, weights, {start, start}};
    add_taps(form, sums, step, before_end);
    UNROLL
    for (int i = 0; i < at_once(form); i++) {
      sums[i].from -= line * step;
      sums[i].weights += before_end;
    }
    add_taps(form, sums, step, taps->count - before_end);
    UNROLL
    for (int i = 0; i < at_once(form) * PLANE_PRODUCTS; i++) {
      const Sum *sum = &sums[i / PLANE_PRODUCTS].of[i % PLANE_PRODUCTS];
      results[x * PLANE_PRODUCTS + i] =
          form.is_short ? vec_scale_down(sum->narrow, shift) : long_sums_rounded(sum->wide, shift);
    }
  }
}

/* Up to LANES of them. */
CIF_INLINE void weigh_samples(Pixel pixel, CifLayout layout, const Codec *codec, const Vec *sums,
                              uint8_t *to, int count) {
  Vec v = weighted_samples(layout, sums, load_samples(pixel, codec, to, count));
  store_pixels(pixel, to, vec_squeeze(encode(pixel, codec, v), pixel.bytes), count);
}

CIF_INLINE void weigh_row(Pixel pixel, const Weighing *self, int y, const Vec *sums) {
  CifLayout layout = {.depth = pixel.bytes == 1 ? 8 : self->sweep->pass->target.layout.depth};
  CifRows target = self->sweep->target;
  Codec codec = without_negation(self->codec);
  uint8_t *to = cif_row(target, y) + self->strip.x * pixel.bytes;
  int count = self->strip.width;
  prefetch(to, LANES * target.stride, count * pixel.bytes + CIF_CACHE_LINE - 1);
  for (; count >= LANES; count -= LANES, to += LANES * pixel.bytes, sums += PLANE_PRODUCTS)
    weigh_samples(pixel, layout, &codec, sums, to, LANES);
  if (count > 0)
    weigh_samples(pixel, layout, &codec, sums, to, count);
}

CIF_INLINE void weigh_strip(Form form, const Weighing *self) {
  const CifPass *pass = self->sweep->pass;
  const CifTaps *down = pass->separable.down;
  int top = down->first[self->strip.y], size = ring_size(pass);
  for (int y = self->strip.y, row = top; y < self->strip.y + self->strip.height; y++) {
    for (; row < down->first[y] + down->count; row += LANES)
      filter_across(form, self, row,
                    self->ring + (row - top) % size * STRIP_VECTORS * vectors_of(form));
    Line sums;
    filter_down(form, self, y, (down->first[y] - top) % size, sums);
    weigh_row(form.pixel, self, y, sums);
  }
}

void ISA(weigh_plane)(const Separable *filter, CifRect tile, void *work) {
  Weighing self = {filter->codec, filter->sweep, tile, .ring = work};
  const CifPass *pass = filter->sweep->pass;
  self.columns = self.ring + ring_size(pass) * PLANE_PRODUCTS * STRIP_VECTORS;
  for (int x = 0; x < tile.width; x += STRIP) {
    self.strip.x = tile.x + x;
    self.strip.width = cif_min(STRIP, tile.width - x);
    if (pass->target.layout.bytes == 2)
      weigh_strip((Form){{1, 2}, false}, &self);
    else if (filter->down.split)
      weigh_strip((Form){{1, 1}, false}, &self);
    else
      weigh_strip((Form){{1, 1}, true}, &self);
  }
}
