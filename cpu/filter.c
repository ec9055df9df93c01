/* Separable filters. Summing whole vectors is only natural down a picture, so the pass across
 * works on a transposed band of rows. One loop then serves every ratio, length and pixel.
 *
 *   source band    columns         across          ring            target
 *   ===========    | | | | |       | | |           ========        ========
 *   =========== -> | | | | |  -->  | | |   ---->   ========  -->   ========
 *   ===========    | | | | |  sum  | | |           ========  sum
 *              turn                        turn
 *
 * A tile is worked through band by band, and a band chunk by chunk, which keeps all of this in the
 * first cache. Each chunk has its own ring of lines, which carries over to the next band. */
#include "cpu/taps.h"

enum {
  BAND = 32, /* rows: as pairs, they fill the widest vector */
  COLUMN_VECTORS = BAND / LANES,
  CHUNK = 192, /* samples: whole pixels and whole cache lines, whatever the channels */
  LINE_VECTORS = CHUNK / LANES,
  UNIT = 16, /* source pixels turned at a time: whole parts of vectors, whatever the pixel */
};

/* The sizes of a thread's buffers. */
typedef struct {
  int column_pixels;
  int ring_lines;
  size_t column_bytes, across_bytes, ring_bytes;
} Sizes;

typedef struct {
  const CifSweep *sweep;
  Codec codec;
  Sizes sizes;
  Vec *columns, *across, *rings;
  const uint8_t *rows[BAND]; /* of the band, in the order of the columns' lanes */
  int begin, end;            /* the source pixels that `columns` holds */
  int top;                   /* the source row at which the rings start */
} Filter;

/* Neighbouring samples in a lane. */
CIF_INLINE int per_lane(bool wide) {
  return wide ? 1 : 2;
}

static Sizes sizes_for(const CifPass *pass) {
  /* A full column buffer starts again, repeating the work for one entry's taps. This much room
   * beyond them makes that rare, yet leaves most of the first cache to the rings. */
  int SPARE_SAMPLES = 256;
  int count = pass->filter.across->count, channels = pass->layout.channels;
  int packing = per_lane(is_wide(pass));
  int pixels = cif_min(3 * count + SPARE_SAMPLES / channels, pass->picture.width) + 3 * UNIT;
  int lines = (pass->filter.down->count / BAND + 2) * BAND / packing;
  return (Sizes){
      .column_pixels = pixels,
      .ring_lines = lines,
      .column_bytes = sizeof(Vec) * COLUMN_VECTORS * channels * (pixels / packing),
      .across_bytes = sizeof(Vec) * COLUMN_VECTORS * CHUNK / packing,
      .ring_bytes = sizeof(Vec) * LINE_VECTORS * lines,
  };
}

/* Cuts `length` into equal pieces of about `wanted`, each a multiple of `unit`. */
static int even_piece(int length, double wanted, int unit) {
  int pieces = cif_clamp((int)(length / wanted + 0.5), 1, length);
  return cif_divide_up(cif_divide_up(length, pieces), unit) * unit;
}

static CifTiling tiling(const CifPass *pass) {
  int RINGS_BYTES = 256 << 10, TILE_ROWS = 512;
  const CifTaps *across = pass->filter.across, *down = pass->filter.down;
  Sizes sizes = sizes_for(pass);
  int channels = pass->layout.channels, chunk = CHUNK / channels;
  int width = even_piece(across->length, (double)RINGS_BYTES / sizes.ring_bytes * chunk, chunk);
  double source_rows = down->first[down->length - 1] + down->count - down->first[0];
  double tile_rows = cif_max(TILE_ROWS, 16 * down->count);
  double taps = (source_rows * (across->count + 8) + down->length * (down->count + 4.0)) *
                across->length * channels;
  return (CifTiling){
      .tile_width = width,
      .tile_height = even_piece(down->length, tile_rows * down->length / source_rows, 1),
      .table_bytes = is_wide(pass) ? 0 : narrow_table_bytes(across) + narrow_table_bytes(down),
      .work_bytes = sizes.column_bytes + sizes.across_bytes + sizes.ring_bytes * (width / chunk),
      .nanoseconds = taps / (is_wide(pass) ? 40 : 160),
  };
}

static int16_t *down_table(const CifSweep *sweep) {
  return (int16_t *)sweep->tables + narrow_table_bytes(sweep->pass->filter.across) / 2;
}

static void prepare(const CifSweep *sweep) {
  if (is_wide(sweep->pass))
    return;
  make_narrow_table(sweep->pass->filter.across, sweep->tables);
  make_narrow_table(sweep->pass->filter.down, down_table(sweep));
}

/* Turns UNIT pixels of LANES rows into one vector of each of their columns. */
CIF_INLINE void turn_unit(Shape shape, bool wide, const Codec *codec, const uint8_t *const *rows,
                          int offset, Vec *columns) {
  int size = stored_size(shape);
  Vec gathered[UNIT];
  UNROLL
  for (int part = 0; part < size; part++) {
    const uint8_t *at[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
      at[i] = rows[i] + offset + part * PART_BYTES;
    vec_gather(at, gathered + 4 * part);
  }
  if (shape.bytes == 2 || codec->negates) {
    UNROLL
    for (int i = 0; i < 4 * size; i++)
      gathered[i] = decode(shape, codec, gathered[i]);
  }
  UNROLL
  for (int x = 0; x < UNIT; x += 2) {
    UNROLL
    for (int channel = 0; channel < shape.channels; channel++) {
      int at = x * size + channel * shape.bytes;
      Vec pair = pair_at(shape, gathered, at, at + size);
      Vec *to = columns + (x / per_lane(wide) * shape.channels + channel) * COLUMN_VECTORS;
      to[0] = wide ? pair & 0xffff : pair;
      if (wide)
        to[shape.channels * COLUMN_VECTORS] = vec_shift_right(pair, 16);
    }
  }
}

/* Extends the columns up to source pixel `end`. Beyond the picture they are zeros. */
CIF_INLINE void turn_source(Shape shape, bool wide, Filter *filter, int end) {
  int size = stored_size(shape), width = filter->sweep->pass->picture.width;
  uint8_t edge[BAND][UNIT * 4];
  const uint8_t *edge_rows[BAND];
  for (; filter->end < end; filter->end += UNIT) {
    const uint8_t *const *rows = filter->rows;
    int offset = filter->end * size;
    if (filter->end + UNIT > width) {
      int bytes = (width - filter->end) * size;
      memset(edge, 0, sizeof edge);
      for (int i = 0; i < BAND; i++)
        edge_rows[i] = bytes > 0 ? memcpy(edge[i], rows[i] + offset, bytes) : edge[i];
      rows = edge_rows;
      offset = 0;
    }
    if (offset % 64 < UNIT * size)
      for (int i = 0; i < BAND; i++)
        __builtin_prefetch(rows[i] + offset + 256, 0, 2);
    int column = (filter->end - filter->begin) / per_lane(wide) * shape.channels;
    for (int i = 0; i < COLUMN_VECTORS; i++)
      turn_unit(shape, wide, &filter->codec, rows + i * LANES, offset,
                filter->columns + column * COLUMN_VECTORS + i);
  }
}

/* Makes the columns hold source pixels `first` to `end`, and any more up to `wanted` that fit. */
static __attribute__((noinline)) void load_columns(Filter *filter, int first, int end, int wanted) {
  const CifPass *pass = filter->sweep->pass;
  int room = filter->sizes.column_pixels - UNIT;
  if (first >= filter->end || end - filter->begin > room)
    filter->begin = filter->end = first / UNIT * UNIT;
  end = cif_min(wanted, filter->begin + room);
  if (is_wide(pass))
    WITH_SHAPE(pass->layout, turn_source, true, filter, end);
  else
    WITH_SHAPE(pass->layout, turn_source, false, filter, end);
}

/* Sums one pixel's columns. Narrow results are paired for the sums down. */
CIF_INLINE void sum_columns(bool wide, Lines lines, const void *weights, int shift, Vec *to) {
  int vectors = lines.stride, most = wide ? 4 : 8;
  int n = vectors <= most ? vectors : vectors % most == 0 ? most : wide ? 2 : 6;
  for (int done = 0; done < vectors; done += n, lines.first += n) {
    if (wide) {
      sum_wide(lines, weights, shift, n, to + done);
      continue;
    }
    Vec sums[MAX_SUMS];
    sum_narrow(lines, weights, shift, n, sums);
    UNROLL
    for (int i = 0; i < n; i += 2)
      to[(done + i) / 2] =
          vec_join_halves(sums[i] >> shift, vec_shift_left(sums[i + 1], 16 - shift));
  }
}

CIF_INLINE void filter_across(Shape shape, bool wide, Filter *filter, int entry, int count) {
  const CifPass *pass = filter->sweep->pass;
  CifTaps taps = *pass->filter.across;
  const int16_t *table = filter->sweep->tables;
  int shift = wide || shape.bytes == 2 ? taps.bits - cif_between_bits(pass->layout) : 8;
  Lines lines = {.count = wide ? taps.count : taps.count / 2 + 1,
                 .stride = shape.channels * COLUMN_VECTORS};
  int reach = taps.count + 1, wanted = taps.first[entry + count - 1] + reach;
  int step = lines.stride / per_lane(wide);
  Vec *to = filter->across;
  if (pass->orientation.flip_x) {
    to += (count - 1) * step;
    step = -step;
  }
  const Vec *columns = filter->columns;
  int begin = filter->begin, end = filter->end;
  for (int i = 0; i < count; i++) {
    int first = taps.first[entry + i];
    if (first + reach > end) {
      load_columns(filter, first, first + reach, wanted);
      begin = filter->begin;
      end = filter->end;
    }
    lines.first = columns + (unsigned)(first - begin) / per_lane(wide) * lines.stride;
    sum_columns(wide, lines, entry_weights(wide, &taps, table, entry + i, first), shift,
                to + i * step);
  }
}

/* Turns the results across into the ring's lines for the band. */
CIF_INLINE void turn_back(bool wide, const Vec *across, int samples, Vec *lines) {
  int n_lines = BAND / per_lane(wide), stride = n_lines * (int)sizeof(int32_t);
  for (int x = 0; x < cif_divide_up(samples, LANES); x++)
    for (int line = 0; line < n_lines; line += 4) {
      Vec turned[4];
      vec_load_columns((const uint8_t *)across + x * LANES * stride + 4 * line, stride, 4, turned);
      UNROLL
      for (int i = 0; i < 4; i++)
        lines[(line + i) * LINE_VECTORS + x] = turned[i];
    }
}

/* Clamps `n` vectors of results, and stores the first `samples` of them. */
CIF_INLINE void store_results(Shape shape, const Codec *codec, const Vec *results, int n,
                              uint8_t *to, int samples) {
  int per_vector = 4 / shape.bytes;
  UNROLL
  for (int i = 0; i < n; i += per_vector) {
    Vec v;
    if (shape.bytes == 1) {
      v = vec_pack_bytes(results + i);
    } else {
      v = vec_pack_words(results[i] - 0x8000, results[i + 1] - 0x8000) ^ (int32_t)0x80008000;
      v = encode(shape, codec, limit_samples(v, codec->max, 2));
    }
    int offset = i * LANES * shape.bytes, left = samples * shape.bytes - offset;
    if (left >= VEC_BYTES)
      vec_store(to + offset, v, VEC_BYTES);
    else if (left > 0)
      vec_store(to + offset, v, left);
  }
}

/* Makes a rectangle of the window, at most a chunk wide, from its ring. */
CIF_INLINE void filter_down(Shape shape, bool wide, const Filter *filter, const Vec *ring,
                            CifRect part) {
  const CifSweep *sweep = filter->sweep;
  CifTaps taps = *sweep->pass->filter.down;
  CifRows target = {sweep->target.data + part.x * stored_size(shape), sweep->target.stride};
  const int16_t *table = wide ? NULL : down_table(sweep);
  int shift = wide || shape.bytes == 2 ? taps.bits + cif_between_bits(sweep->pass->layout) : 20;
  int n = wide ? 4 : MAX_SUMS, samples = part.width * shape.channels;
  unsigned ring_lines = filter->sizes.ring_lines, top = filter->top;
  Lines lines = {.stride = LINE_VECTORS, .size = (ptrdiff_t)ring_lines * LINE_VECTORS};
  lines.end = ring + lines.size;
  for (int y = part.y; y < part.y + part.height; y++) {
    unsigned position = taps.first[y] - top;
    const void *weights = entry_weights(wide, &taps, table, y, position);
    lines.first = ring + position / per_lane(wide) % ring_lines * LINE_VECTORS;
    lines.count = wide ? taps.count : ((int)(position % 2) + taps.count + 1) / 2;
    uint8_t *row = cif_row(target, y);
    prefetch(row + 1 * CHUNK * shape.bytes, CHUNK * shape.bytes);
    for (int x = 0; x < samples; x += n * LANES, lines.first += n) {
      Vec results[MAX_SUMS];
      if (wide) {
        sum_wide(lines, weights, shift, n, results);
      } else {
        sum_narrow(lines, weights, shift, n, results);
        UNROLL
        for (int i = 0; i < n; i++)
          results[i] >>= shift;
      }
      store_results(shape, &filter->codec, results, n, row + x * shape.bytes, samples - x);
    }
  }
}

/* Narrow sums pair the lanes of neighbouring vectors, so those take even and odd rows. */
static void start_band(Filter *filter, bool wide, int top) {
  int last = filter->sweep->pass->picture.height - 1;
  for (int i = 0; i < BAND; i++) {
    int vector = i / LANES, row = wide ? i : vector / 2 * 2 * LANES + i % LANES * 2 + vector % 2;
    filter->rows[i] = cif_row(filter->sweep->source, cif_min(top + row, last));
  }
  filter->begin = filter->end = 0;
}

/* Reads the band from source row `top` on, and writes the rows of `part`, which it completes. */
CIF_INLINE void filter_band(Shape shape, bool wide, Filter *filter, int top, CifRect part) {
  const CifPass *pass = filter->sweep->pass;
  int chunk = CHUNK / shape.channels, end = part.x + part.width;
  int line = (top - filter->top) / per_lane(wide) % filter->sizes.ring_lines;
  Vec *ring = filter->rings;
  start_band(filter, wide, top);
  for (int x = part.x; x < end; x += chunk, ring += filter->sizes.ring_bytes / sizeof(Vec)) {
    part.width = cif_min(chunk, end - x);
    part.x = pass->orientation.flip_x ? pass->window.width - x - part.width : x;
    filter_across(shape, wide, filter, x, part.width);
    turn_back(wide, filter->across, part.width * shape.channels, ring + line * LINE_VECTORS);
    filter_down(shape, wide, filter, ring, part);
  }
}

CIF_INLINE void filter_tile(Shape shape, bool wide, Filter *filter, CifRect tile) {
  const CifTaps *down = filter->sweep->pass->filter.down;
  int end = tile.y + tile.height;
  filter->codec = codec_new(shape, filter->sweep->pass);
  for (int top = filter->top; tile.y < end; top += BAND, tile.y += tile.height) {
    tile.height = 0;
    while (tile.y + tile.height < end &&
           down->first[tile.y + tile.height] + down->count <= top + BAND)
      tile.height++;
    if (down->first[tile.y] < top + BAND)
      filter_band(shape, wide, filter, top, tile);
  }
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifPass *pass = sweep->pass;
  Filter filter = {
      .sweep = sweep, .sizes = sizes_for(pass), .top = pass->filter.down->first[tile.y]};
  filter.columns = work;
  filter.across = filter.columns + filter.sizes.column_bytes / sizeof(Vec);
  filter.rings = filter.across + filter.sizes.across_bytes / sizeof(Vec);
  if (is_wide(pass))
    WITH_SHAPE(pass->layout, filter_tile, true, &filter, tile);
  else
    WITH_SHAPE(pass->layout, filter_tile, false, &filter, tile);
}

const CifKernel ISA(filter) = {.tiling = tiling, .prepare = prepare, .run = run};
