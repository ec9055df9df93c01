/* The first half of a filter: from a band of the source to lines of a ring, by turning. */
#include "cpu/filter.h"

/* Sums are paired between neighbouring vectors, so those take the even and the odd rows. */
void ISA(filter_band)(Filter *filter, int top) {
  const CifPass *pass = filter->sweep->pass;
  for (int i = 0; i < BAND; i++) {
    int vector = i / LANES, paired = vector / 2 * 2 * LANES + i % LANES * 2 + vector % 2;
    int row = cif_min(top + (is_deep(pass) ? i : paired), filter->last_row);
    filter->rows[i] = cif_row(filter->sweep->source, row);
  }
  filter->begin = filter->end = 0;
}

/* Turns a unit of LANES rows into one vector of each of their columns. */
CIF_INLINE void turn_unit(Shape shape, const Codec *codec, Vec sign, const uint8_t *const *rows,
                          ptrdiff_t offset, Vec *columns) {
  int size = stored_size(shape), bytes = unit_pixels(shape) * size;
  Vec gathered[CIF_CACHE_LINE / 4];
  UNROLL
  for (int x = 0; x < bytes; x += VEC_BYTES) {
    UNROLL
    for (int i = 0; i < LANES; i++)
      gathered[x / 4 + i] = vec_load(rows[i] + offset + x, cif_min(bytes - x, VEC_BYTES));
    vec_transpose(gathered + x / 4);
  }
  if (shape.bytes == 2 || codec->negates) {
    UNROLL
    for (int i = 0; i < bytes / 4; i++)
      gathered[i] = decode(shape, codec, gathered[i]) ^ sign;
  }
  UNROLL
  for (int x = 0; x < unit_pixels(shape); x += 2) {
    UNROLL
    for (int channel = 0; channel < shape.channels; channel++) {
      int at = x * size + channel * shape.bytes;
      columns[(x / 2 * shape.channels + channel) * COLUMN_VECTORS] =
          pair_at(shape, gathered, at, at + size);
    }
  }
}

/* A copy of a unit that the picture's edge cuts short, padded with zeros. */
typedef struct {
  uint8_t bytes[BAND][CIF_CACHE_LINE];
  const uint8_t *rows[BAND];
} Edge;

static const uint8_t *const *copy_edge(Edge *edge, const uint8_t *const *rows, int offset,
                                       int bytes) {
  memset(edge->bytes, 0, sizeof edge->bytes);
  for (int i = 0; i < BAND; i++) {
    edge->rows[i] = edge->bytes[i];
    for (int x = 0; x < bytes; x += VEC_BYTES)
      vec_store(edge->bytes[i] + x, vec_load(rows[i] + offset + x, cif_min(bytes - x, VEC_BYTES)),
                VEC_BYTES);
  }
  return edge->rows;
}

/* Extends the columns up to source pixel `end`. */
CIF_INLINE void turn_source(Shape shape, Filter *filter, int end) {
  /* A band has more rows than the hardware follows. This is enough to cover a trip to memory. */
  enum { PREFETCH_BYTES = 256 };
  const CifPass *pass = filter->sweep->pass;
  int size = stored_size(shape), width = pass->picture.width, unit = unit_pixels(shape),
      x = filter->end;
  Vec sign = vec_splat(is_deep(pass) ? PAIR_SIGNS : 0);
  Vec *to = filter->columns + (x - filter->begin) / 2 * shape.channels * COLUMN_VECTORS;
  for (; x < end; x += unit, to += unit / 2 * shape.channels * COLUMN_VECTORS) {
    Edge edge;
    bool whole = x + unit <= width;
    const uint8_t *const *rows =
        whole ? filter->rows : copy_edge(&edge, filter->rows, x * size, (width - x) * size);
    for (int i = 0; i < COLUMN_VECTORS; i++) {
      UNROLL
      for (int row = 0; row < LANES; row++)
        prefetch(filter->rows[i * LANES + row], x * size + PREFETCH_BYTES, 1);
      turn_unit(shape, &filter->codec, sign, rows + i * LANES, whole ? x * size : 0, to + i);
    }
  }
  filter->end = x;
}

/* Makes the columns hold source pixels `first` to `end`, and any more up to `wanted` that fit. */
static __attribute__((noinline)) void load_columns(Filter *filter, int first, int end, int wanted) {
  int unit = unit_pixels(shape_of(filter->sweep->pass)), room = filter->scheme.capacity - unit;
  if (first >= filter->end || end - filter->begin > room)
    filter->begin = filter->end = first / unit * unit;
  WITH_SHAPE(filter->sweep->pass->layout, turn_source, filter,
             cif_min(wanted, filter->begin + room));
}

/* Sums the columns for one pixel. The results have the form that the ring's lanes have. */
CIF_INLINE void sum_pixel(Kind kind, Lines lines, const Weights *weights, ptrdiff_t start,
                          Vec *to) {
  int vectors = kind.shape.channels * COLUMN_VECTORS;
  /* As many as divide the vectors and fit in registers. */
  int n = kind.shape.channels == 3 ? 6 : cif_min(vectors, kind.splits ? SPLIT_SUMS : 8);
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
CIF_INLINE void sum_pixels(Kind kind, const Filter *filter, int entry, int end, int pairs, Vec *to,
                           int step) {
  const CifTaps *taps = filter->sweep->pass->filter.across;
  const int32_t *first = taps->first, *row = taps->row;
  Weights weights = weights_at(filter->across_table, taps, 1);
  Lines lines = {.count = pairs, .stride = kind.shape.channels * COLUMN_VECTORS};
  const Vec *columns = filter->columns;
  unsigned begin = filter->begin;
  for (ptrdiff_t i = entry; i < end; i++, to += step) {
    unsigned position = first[i] - begin;
    lines.first = columns + (size_t)(position / 2) * lines.stride;
    sum_pixel(kind, lines, &weights, weights_start(&weights, row[i], position), to);
  }
}

CIF_INLINE void sum_run(Kind kind, const Filter *filter, int entry, int end, Vec *to, int step) {
  int pairs = filter->sweep->pass->filter.across->count / 2 + 1;
  if (kind.splits || pairs > 4 || pairs < 2)
    sum_pixels(kind, filter, entry, end, pairs, to, step);
  else if (pairs == 4)
    sum_pixels(kind, filter, entry, end, 4, to, step);
  else if (pairs == 3)
    sum_pixels(kind, filter, entry, end, 3, to, step);
  else
    sum_pixels(kind, filter, entry, end, 2, to, step);
}

CIF_INLINE void sum_shape(Shape shape, const Filter *filter, int entry, int end, Vec *to,
                          int step) {
  WITH_KIND(shape, filter, sum_run, entry, end, to, step);
}

static __attribute__((noinline)) void sum_entries(const Filter *filter, int entry, int end, Vec *to,
                                                  int step) {
  WITH_SHAPE(filter->sweep->pass->layout, sum_shape, filter, entry, end, to, step);
}

/* Each sample's results are a lane for each of the band's `n_lines` lines. */
CIF_INLINE void turn_back(const Vec *results, int samples, int n_lines, Vec *lines) {
  int stride = n_lines / LANES;
  for (int x = 0; x < cif_divide_up(samples, LANES); x++)
    for (int i = 0; i < stride; i++) {
      Vec turned[LANES];
      UNROLL
      for (int sample = 0; sample < LANES; sample++)
        turned[sample] = results[(x * LANES + sample) * stride + i];
      vec_transpose(turned);
      UNROLL
      for (int line = 0; line < LANES; line++)
        lines[(i * LANES + line) * LINE_VECTORS + x] = turned[line];
    }
}

void ISA(filter_turn)(Filter *filter, int entry, int count, Vec *lines) {
  const CifPass *pass = filter->sweep->pass;
  const int32_t *first = pass->filter.across->first + entry;
  int reach = pass->filter.across->count + 1, wanted = first[count - 1] + reach;
  int step = pass->layout.channels * COLUMN_VECTORS / 2 * filter->down.repeat;
  bool flips = pass->orientation.flip_x;
  for (int i = 0, end; i < count; i = end) {
    if (first[i] + reach > filter->end)
      load_columns(filter, first[i], first[i] + reach, wanted);
    end = wanted <= filter->end ? count : i + 1;
    while (end < count && first[end] + reach <= filter->end)
      end++;
    sum_entries(filter, entry + i, entry + end,
                filter->results + (flips ? count - 1 - i : i) * step, flips ? -step : step);
  }
  if (is_deep(pass))
    turn_back(filter->results, count, BAND, lines);
  else
    turn_back(filter->results, count * pass->layout.channels, BAND / 2, lines);
}
