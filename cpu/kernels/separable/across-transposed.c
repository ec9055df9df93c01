/* The first half of a filter: from a slab of the source to lines of a ring, by transposing. */
#include "cpu/kernels/separable/separable.h"

/* Sums are paired between neighbouring vectors, so those take the even and the odd rows. */
void ISA(separable_slab)(Separable *self, int top) {
  const CifPass *pass = self->sweep->pass;
  for (int i = 0; i < SLAB; i++) {
    int vector = i / LANES, paired = vector / 2 * 2 * LANES + i % LANES * 2 + vector % 2;
    int row = cif_min(top + (is_deep(pass) ? i : paired), self->last_row);
    self->rows[i] = cif_row(self->sweep->source, row);
  }
  self->begin = self->end = 0;
}

/* Transposes a unit of LANES rows into one vector of each of their columns. */
CIF_INLINE void transpose_unit(Pixel pixel, const Codec *codec, Vec sign,
                               const uint8_t *const *rows, ptrdiff_t offset, Vec *columns) {
  int size = stored_size(pixel), bytes = unit_pixels(pixel) * size;
  Vec gathered[CIF_CACHE_LINE / 4];
  UNROLL
  for (int x = 0; x < bytes; x += VEC_BYTES) {
    UNROLL
    for (int i = 0; i < LANES; i++)
      gathered[x / 4 + i] = vec_load(rows[i] + offset + x, cif_min(bytes - x, VEC_BYTES));
    vec_transpose(gathered + x / 4);
  }
  if (pixel.bytes == 2 || codec->negates) {
    UNROLL
    for (int i = 0; i < bytes / 4; i++)
      gathered[i] = decode(pixel, codec, gathered[i]) ^ sign;
  }
  UNROLL
  for (int x = 0; x < unit_pixels(pixel); x += 2) {
    UNROLL
    for (int channel = 0; channel < pixel.channels; channel++) {
      int at = x * size + channel * pixel.bytes;
      columns[(x / 2 * pixel.channels + channel) * COLUMN_VECTORS] =
          pair_at(pixel, gathered, at, at + size);
    }
  }
}

/* Turns a unit's columns, of four channels, into products. */
CIF_INLINE void multiply_unit(Vec *columns, int alpha_channel) {
  enum { PAIR_VECTORS = 4 * COLUMN_VECTORS };
  for (Vec *pair = columns; pair < columns + unit_pixels((Pixel){4, 1}) / 2 * PAIR_VECTORS;
       pair += PAIR_VECTORS) {
    Vec alpha = pair[alpha_channel * COLUMN_VECTORS];
    pair[alpha_channel * COLUMN_VECTORS] = vec_splat_words(0xff);
    UNROLL
    for (int i = 0; i < PAIR_VECTORS; i += COLUMN_VECTORS)
      pair[i] = centred_products(pair[i], alpha);
  }
}

/* A copy of a unit that the picture's edge cuts short, padded with zeros. */
typedef struct {
  uint8_t bytes[SLAB][CIF_CACHE_LINE];
  const uint8_t *rows[SLAB];
} Edge;

static const uint8_t *const *copy_edge(Edge *edge, const uint8_t *const *rows, int offset,
                                       int bytes) {
  memset(edge->bytes, 0, sizeof edge->bytes);
  for (int i = 0; i < SLAB; i++) {
    edge->rows[i] = edge->bytes[i];
    for (int x = 0; x < bytes; x += VEC_BYTES)
      vec_store(edge->bytes[i] + x, vec_load(rows[i] + offset + x, cif_min(bytes - x, VEC_BYTES)),
                VEC_BYTES);
  }
  return edge->rows;
}

/* Extends the columns up to source pixel `end`. */
CIF_INLINE void transpose_source(Pixel pixel, Separable *self, int end) {
  /* A slab has more rows than the hardware follows. This is enough to cover a trip to memory. */
  enum { PREFETCH_BYTES = 256 };
  const CifPass *pass = self->sweep->pass;
  int size = stored_size(pixel), width = pass->picture.width, unit = unit_pixels(pixel),
      x = self->end;
  Vec sign = vec_splat(is_deep(pass) ? PAIR_SIGNS : 0);
  Vec *to = self->columns + (x - self->begin) / 2 * pixel.channels * COLUMN_VECTORS;
  for (; x < end; x += unit, to += unit / 2 * pixel.channels * COLUMN_VECTORS) {
    Edge edge;
    bool whole = x + unit <= width;
    const uint8_t *const *rows =
        whole ? self->rows : copy_edge(&edge, self->rows, x * size, (width - x) * size);
    for (int i = 0; i < COLUMN_VECTORS; i++) {
      UNROLL
      for (int row = 0; row < LANES; row++)
        prefetch(self->rows[i * LANES + row], x * size + PREFETCH_BYTES, 1);
      transpose_unit(pixel, &self->codec, sign, rows + i * LANES, whole ? x * size : 0, to + i);
      if (pixel.channels == 4 && self->products)
        multiply_unit(to + i, pass->alpha_channel);
    }
  }
  self->end = x;
}

/* Makes the columns hold source pixels `first` to `end`, and any more up to `wanted` that fit. */
static __attribute__((noinline)) void load_columns(Separable *self, int first, int end,
                                                   int wanted) {
  int unit = unit_pixels(pixel_of(self->sweep->pass)), room = self->scheme.capacity - unit;
  if (first >= self->end || end - self->begin > room)
    self->begin = self->end = first / unit * unit;
  WITH_PIXEL(self->sweep->pass->target.layout, transpose_source, self,
             cif_min(wanted, self->begin + room));
}

/* Sums the columns for one pixel. The results have the form that the ring's lanes have. */
CIF_INLINE void sum_pixel(Kind kind, Lines lines, const Weights *weights, ptrdiff_t start,
                          Vec *to) {
  int vectors = kind.pixel.channels * COLUMN_VECTORS;
  /* As many as divide the vectors and fit in registers. */
  int n = kind.pixel.channels == 3 ? 6 : cif_min(vectors, kind.splits ? SPLIT_SUMS : 8);
  for (int done = 0; done < vectors; done += n, lines.first += n) {
    Vec sums[MAX_SUMS];
    sum_lines(kind.splits, lines, weights, start, across_base(kind), n, sums);
    UNROLL
    for (int i = 0; i < n; i++)
      if (kind.deep)
        to[done + i] = ring_lanes(kind, sums[i], sums[i]);
      else if (i % 2)
        to[(done + i) / 2] = ring_lanes(kind, sums[i - 1], sums[i]);
  }
}

/* `pairs` is a constant for short filters, whose loops cost more than their sums. */
CIF_INLINE void sum_pixels(Kind kind, const Separable *self, int entry, int end, int pairs, Vec *to,
                           int step) {
  const CifTaps *taps = self->sweep->pass->separable.across;
  const int32_t *first = taps->first, *row = taps->row;
  Weights weights = weights_at(self->across_table, taps, 1);
  Lines lines = {.count = pairs, .stride = kind.pixel.channels * COLUMN_VECTORS};
  const Vec *columns = self->columns;
  unsigned begin = self->begin;
  for (ptrdiff_t i = entry; i < end; i++, to += step) {
    unsigned position = first[i] - begin;
    lines.first = columns + (size_t)(position / 2) * lines.stride;
    sum_pixel(kind, lines, &weights, weights_start(&weights, row[i], position), to);
  }
}

CIF_INLINE void sum_run(Kind kind, const Separable *self, int entry, int end, Vec *to, int step) {
  int pairs = self->sweep->pass->separable.across->count / 2 + 1;
  if (kind.splits || pairs > 4 || pairs < 2)
    sum_pixels(kind, self, entry, end, pairs, to, step);
  else if (pairs == 4)
    sum_pixels(kind, self, entry, end, 4, to, step);
  else if (pairs == 3)
    sum_pixels(kind, self, entry, end, 3, to, step);
  else
    sum_pixels(kind, self, entry, end, 2, to, step);
}

CIF_INLINE void sum_for_pixel(Pixel pixel, const Separable *self, int entry, int end, Vec *to,
                              int step) {
  WITH_KIND(pixel, self, sum_run, entry, end, to, step);
}

static __attribute__((noinline)) void sum_entries(const Separable *self, int entry, int end,
                                                  Vec *to, int step) {
  WITH_PIXEL(self->sweep->pass->target.layout, sum_for_pixel, self, entry, end, to, step);
}

/* Each sample's results are a lane for each of the slab's `n_lines` lines. */
CIF_INLINE void transpose_back(const Vec *results, int samples, int n_lines, Vec *lines) {
  int stride = n_lines / LANES;
  for (int x = 0; x < cif_divide_up(samples, LANES); x++)
    for (int i = 0; i < stride; i++) {
      Vec transposed[LANES];
      UNROLL
      for (int sample = 0; sample < LANES; sample++)
        transposed[sample] = results[(x * LANES + sample) * stride + i];
      vec_transpose(transposed);
      UNROLL
      for (int line = 0; line < LANES; line++)
        lines[(i * LANES + line) * LINE_VECTORS + x] = transposed[line];
    }
}

void ISA(separable_transpose)(Separable *self, int entry, int count, Vec *lines) {
  const CifPass *pass = self->sweep->pass;
  const int32_t *first = pass->separable.across->first + entry;
  int reach = pass->separable.across->count + 1, wanted = first[count - 1] + reach;
  int step = pass->target.layout.channels * COLUMN_VECTORS / 2 * self->down.repeat;
  bool flips = pass->orientation.flip_x;
  for (int i = 0, end; i < count; i = end) {
    if (first[i] + reach > self->end)
      load_columns(self, first[i], first[i] + reach, wanted);
    end = wanted <= self->end ? count : i + 1;
    while (end < count && first[end] + reach <= self->end)
      end++;
    sum_entries(self, entry + i, entry + end, self->results + (flips ? count - 1 - i : i) * step,
                flips ? -step : step);
  }
  int samples = count * pass->target.layout.channels;
  if (is_deep(pass))
    transpose_back(self->results, samples, SLAB, lines);
  else
    transpose_back(self->results, samples, SLAB / 2, lines);
}
