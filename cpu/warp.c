/* Warps. Each block of the window first copies the box of source pixels that it reads into a patch,
 * decoded and with the fill around the picture, so that sampling knows of no edges or formats.
 *
 * Loads are what a warp costs. So each pixel of a patch is followed by those below it, as many as
 * let one 16-byte load fetch several rows of taps:
 *
 *   source   a b c      patch   a d b e c f
 *            d e f              d g e h f i
 *            g h i
 */
#include "cpu/pixels.h"

enum {
  MAX_BLOCK_WIDTH = 128,
  /* Holds a block's box at any angle when pixels are square. Other blocks are split to fit. */
  PATCH_BYTES = 64 << 10,
};

/* What loops are compiled for. `taps` is on each axis: 1, 2 or 4. */
typedef struct {
  Shape shape;
  int taps;
} Kind;

typedef struct {
  const CifSweep *sweep;
  Codec codec;
  Vec fill;
  uint8_t *patch;
} Warp;

/* The positions of a block's first taps along one axis of the source. */
typedef struct {
  int64_t first, last; /* the pixels that any tap reads */
  int64_t bias;        /* makes a position relative to `first` */
} Span;

static int taps_of(const CifPass *pass) {
  CifInterpolation interpolation = pass->warp.interpolation;
  return interpolation == CIF_INTERPOLATION_NEAREST  ? 1
         : interpolation == CIF_INTERPOLATION_LINEAR ? 2
                                                     : 4;
}

/* Source rows that share a row of the patch. */
CIF_INLINE int stacked_rows(Kind kind) {
  return cif_min(kind.taps, PART_BYTES / (kind.taps * held_size(kind.shape)));
}

CIF_INLINE int stack_bytes(Kind kind) {
  return stacked_rows(kind) * held_size(kind.shape);
}

static CifTiling tiling(const CifPass *pass) {
  double bytes = (double)pass->window.width * pass->window.height * cif_pixel_bytes(pass->layout);
  return (CifTiling){
      .tile_width = 4096,
      .tile_height = 32,
      .work_bytes = PATCH_BYTES + CIF_CACHE_LINE, /* loads run on past the last taps */
      .nanoseconds = bytes * taps_of(pass) / 8,
  };
}

/* Both parts of a position are monotonic, so its extremes are at the block's corners. */
static Span span_of(CifWarpAxis axis, CifRect block, int taps) {
  int64_t left = cif_warp_column_part(axis, block.x), top = cif_warp_row_part(axis, block.y);
  int64_t right = cif_warp_column_part(axis, block.x + block.width - 1);
  int64_t bottom = cif_warp_row_part(axis, block.y + block.height - 1);
  int64_t shift = (2 - taps) * (int64_t)CIF_POSITION_ONE / 2; /* to the first tap */
  int64_t low = (left < right ? left : right) + (top < bottom ? top : bottom) + shift;
  int64_t high = left + right + top + bottom + 2 * shift - low;
  int64_t first = low >> CIF_POSITION_BITS;
  return (Span){first, (high >> CIF_POSITION_BITS) + taps - 1, shift - first * CIF_POSITION_ONE};
}

/* A vector of pixels from (x, y) on, for one that is not wholly within the picture. */
CIF_INLINE Vec edge_pixels(Shape shape, const Warp *warp, int x, int y) {
  CifRect picture = warp->sweep->pass->picture;
  int first = cif_max(x, 0), count = cif_min(x + pixels_per_vector(shape), picture.width) - first;
  if (y < 0 || y >= picture.height || count <= 0)
    return warp->fill;
  Vec inside =
      load_pixels(shape, cif_row(warp->sweep->source, y) + first * stored_size(shape), count);
  Vec all = warp->fill;
  vec_store((uint8_t *)&all + (first - x) * held_size(shape), decode(shape, &warp->codec, inside),
            count * held_size(shape));
  return all;
}

/* Stores the first `count` vectors of the interleaved rows. */
CIF_INLINE void store_stacked(Kind kind, const Vec *rows, Vec *to, int count) {
  int size = held_size(kind.shape), stacked = stacked_rows(kind);
  UNROLL
  for (int i = 0; i < stacked; i++) {
    if (i >= count)
      break;
    if (stacked == 4)
      to[i] = vec_zip(vec_zip(rows[0], rows[1], size, i / 2),
                      vec_zip(rows[2], rows[3], size, i / 2), 2 * size, i % 2);
    else
      to[i] = stacked == 2 ? vec_zip(rows[0], rows[1], size, i) : rows[0];
  }
}

CIF_INLINE void make_patch(Kind kind, const Warp *warp, CifRect box, int stride) {
  Shape shape = kind.shape;
  CifRows source = warp->sweep->source;
  CifRect picture = warp->sweep->pass->picture;
  Codec codec = warp->codec;
  int step = pixels_per_vector(shape), stacked = stacked_rows(kind);
  for (int column = 0; column < box.width; column += step) {
    int x = box.x + column, offset = column * stack_bytes(kind);
    unsigned whole_rows = x >= 0 && x + step <= picture.width ? picture.height : 0;
    uint8_t *to = warp->patch + offset;
    Vec rows[4] = {0};
    for (int row = 0; row < box.height; row++) {
      int y = box.y + row;
      UNROLL
      for (int i = 1; i < stacked; i++)
        rows[i - 1] = rows[i];
      rows[stacked - 1] =
          (unsigned)y < whole_rows
              ? decode(shape, &codec,
                       load_pixels(shape, cif_row(source, y) + x * stored_size(shape), step))
              : edge_pixels(shape, warp, x, y);
      if (row >= stacked - 1)
        store_stacked(kind, rows, (Vec *)(to + (row - stacked + 1) * stride),
                      (stride - offset) / VEC_BYTES);
    }
  }
}

#include "cpu/interpolate.h"

/* Fetches the taps of LANES pixels, whose first ones are at `offsets` in the patch. */
CIF_INLINE void gather_taps(Kind kind, const uint8_t *patch, int stride, const uint32_t *offsets,
                            Vec *gathered) {
  UNROLL
  for (int load = 0; load < kind.taps / stacked_rows(kind); load++) {
    const uint8_t *at[LANES], *base = patch + load * stacked_rows(kind) * stride;
    UNROLL
    for (int i = 0; i < LANES; i++)
      at[i] = base + offsets[i];
    vec_gather(at, gathered + 4 * load);
  }
}

/* Each column's part of the positions, less the first column's. Spare lanes repeat the last. */
static void column_parts(CifWarpAxis axis, CifRect block, Vec *parts) {
  int64_t first = cif_warp_column_part(axis, block.x);
  for (int i = 0; i < cif_divide_up(block.width, LANES) * LANES; i++)
    ((int32_t *)parts)[i] =
        (int32_t)(cif_warp_column_part(axis, block.x + cif_min(i, block.width - 1)) - first);
}

CIF_INLINE int32_t row_start(CifWarpAxis axis, Span span, int x, int y) {
  return (int32_t)(cif_warp_column_part(axis, x) + cif_warp_row_part(axis, y) + span.bias);
}

CIF_INLINE void sample_block(Kind kind, const Warp *warp, CifRect block, Span span_x, Span span_y,
                             int stride, CifRect next) {
  const CifPass *pass = warp->sweep->pass;
  Codec codec = warp->codec;
  const uint8_t *patch = warp->patch;
  int size = stored_size(kind.shape), vectors = cif_divide_up(block.width, LANES);
  Vec columns_x[MAX_BLOCK_WIDTH / LANES], columns_y[MAX_BLOCK_WIDTH / LANES];
  Vec offsets[MAX_BLOCK_WIDTH / LANES], steps = vec_splat(stride << 16 | stack_bytes(kind));
  column_parts(pass->warp.x, block, columns_x);
  column_parts(pass->warp.y, block, columns_y);
  int per_row = cif_divide_up(next.height, block.height);
  for (int y = block.y; y < block.y + block.height; y++) {
    int32_t row_x = row_start(pass->warp.x, span_x, block.x, y);
    int32_t row_y = row_start(pass->warp.y, span_y, block.x, y);
    for (int i = 0; i < vectors; i++)
      offsets[i] = vec_dot_pairs(
          vec_splat(0), vec_join_halves((columns_x[i] + row_x) >> 16, columns_y[i] + row_y), steps);
    uint8_t *to = cif_row(warp->sweep->target, y) + block.x * size;
    for (int i = 0; i < per_row && next.height > 0; i++, next.height--)
      prefetch(cif_row(warp->sweep->source, next.y++) + next.x * size, next.width * size + 63);
    prefetch(to + block.width * size, block.width * size);
    for (int i = 0; i < vectors; i++, to += LANES * size) {
      Vec gathered[16];
      gather_taps(kind, patch, stride, (const uint32_t *)&offsets[i], gathered);
      Vec v = interpolate(kind, pass->layout, gathered, columns_x[i] + row_x, columns_y[i] + row_y);
      v = encode(kind.shape, &codec, v);
      v = size < 4 ? vec_squeeze(v, size) : v;
      if (block.width - i * LANES >= LANES)
        vec_store(to, v, LANES * size);
      else
        vec_store(to, v, (block.width - i * LANES) * size);
    }
  }
}

static bool misses(Span span, int length) {
  return span.last < 0 || span.first >= length;
}

/* The source pixels within the picture that a block reads. */
static CifRect visible_box(const CifPass *pass, CifRect block) {
  Span x = span_of(pass->warp.x, block, taps_of(pass)),
       y = span_of(pass->warp.y, block, taps_of(pass));
  if (misses(x, pass->picture.width) || misses(y, pass->picture.height))
    return (CifRect){0};
  int left = cif_max((int)x.first, 0), top = cif_max((int)y.first, 0);
  return (CifRect){left, top, cif_min((int)x.last + 1, pass->picture.width) - left,
                   cif_min((int)y.last + 1, pass->picture.height) - top};
}

/* Fails if the block's box is too large for the patch. */
CIF_INLINE bool try_block(Kind kind, const Warp *warp, CifRect block) {
  const CifPass *pass = warp->sweep->pass;
  Span x = span_of(pass->warp.x, block, kind.taps), y = span_of(pass->warp.y, block, kind.taps);
  if (misses(x, pass->picture.width) || misses(y, pass->picture.height)) {
    for (int row = block.y; row < block.y + block.height; row++)
      fill_pixels(kind.shape, cif_row(warp->sweep->target, row) + block.x * stored_size(kind.shape),
                  encode(kind.shape, &warp->codec, warp->fill), block.width);
    return true;
  }
  CifRect box = {(int)x.first, (int)y.first, (int)(x.last - x.first) + 1,
                 (int)(y.last - y.first) + 1};
  int stride = cif_divide_up(box.width * stack_bytes(kind), VEC_BYTES) * VEC_BYTES;
  if (stride > INT16_MAX || (int64_t)stride * box.height > PATCH_BYTES)
    return false;
  make_patch(kind, warp, box, stride);
  CifRect next = {block.x + block.width, block.y, block.width, block.height};
  sample_block(kind, warp, block, x, y, stride, visible_box(pass, next));
  return true;
}

CIF_INLINE bool try_shape(Shape shape, const Warp *warp, CifRect block) {
  int taps = taps_of(warp->sweep->pass);
  return taps == 1   ? try_block((Kind){shape, 1}, warp, block)
         : taps == 2 ? try_block((Kind){shape, 2}, warp, block)
                     : try_block((Kind){shape, 4}, warp, block);
}

static void warp_block(const Warp *warp, CifRect block) {
  if (WITH_SHAPE(warp->sweep->pass->layout, try_shape, warp, block))
    return;
  CifRect rest = block;
  if (block.height > block.width / LANES && block.height > 1) {
    block.height /= 2;
    rest.y += block.height;
    rest.height -= block.height;
  } else {
    block.width /= 2;
    rest.x += block.width;
    rest.width -= block.width;
  }
  warp_block(warp, block);
  warp_block(warp, rest);
}

static void run(const CifSweep *sweep, CifRect tile, void *work) {
  const CifPass *pass = sweep->pass;
  Shape shape = {pass->layout.channels, pass->layout.bytes};
  Warp warp = {sweep, codec_new(shape, pass), splat_pixel(shape, pass->fill), work};
  int width = 64;
  for (int x = 0; x < tile.width; x += width)
    warp_block(&warp, (CifRect){tile.x + x, tile.y, cif_min(width, tile.width - x), tile.height});
}

const CifKernel ISA(warp) = {.tiling = tiling, .run = run};
