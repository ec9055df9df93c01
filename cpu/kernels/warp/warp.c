/* Cuts a warp into blocks, and finds the source pixels of each. */
#include "cpu/kernels/warp/warp.h"

#include "cpu/kernels/alpha/alpha.h"

enum {
  /* A squarer block wastes less of its footprint; a larger one's patch overflows the first cache.
   */
  BLOCK_HEIGHT = 32,
  /* Holds a block's footprint at any angle when pixels are square. Other blocks are split to fit.
   */
  PATCH_BYTES = 64 << 10,
  TILE_WIDTH = 4096, /* only so that a low window still has several tiles */
};

/* The pixels that a block's taps read along one axis of the source. */
typedef struct {
  int first, last;
  int64_t bias;
} Span;

static CifTiling tiling(const CifPass *pass, int n_threads) {
  enum { TAP_ROWS_PER_NANOSECOND = 6 };
  double pixels = (double)pass->window.width * pass->window.height;
  return (CifTiling){
      .tile_width = TILE_WIDTH,
      .tile_height = BLOCK_HEIGHT,
      .least_height = BLOCK_HEIGHT,
      .work_bytes = PATCH_BYTES + 4 * CIF_CACHE_LINE, /* loads and stores run on past the end */
      .nanoseconds = pixels * cif_warp_taps(pass) / TAP_ROWS_PER_NANOSECOND,
  };
}

CIF_INLINE Span span_of(CifWarpAxis axis, CifRect block, int taps) {
  int first = cif_warp_first_tap(cif_warp_least(axis, block), taps);
  return (Span){first, cif_warp_first_tap(cif_warp_greatest(axis, block), taps) + taps - 1,
                cif_warp_tap_shift(taps) - (int64_t)first * CIF_POSITION_ONE};
}

static bool misses(Span span, int length) {
  return span.last < 0 || span.first >= length;
}

/* For spans that do not miss it. */
static CifRect within_picture(const CifPass *pass, Span x, Span y) {
  int left = cif_max(x.first, 0), top = cif_max(y.first, 0);
  return (CifRect){left, top, cif_min(x.last + 1, pass->picture.width) - left,
                   cif_min(y.last + 1, pass->picture.height) - top};
}

static bool has_even_alpha(const Warp *warp, CifRect inside) {
  const CifPass *pass = warp->sweep->pass;
  bool has_fill = inside.width < warp->footprint.width || inside.height < warp->footprint.height;
  return ISA(alpha_is)(warp->sweep, inside,
                       has_fill ? pass->fill[pass->alpha_channel]
                                : ISA(alpha_at)(warp->sweep, inside.x, inside.y));
}

/* The part of the picture that the block to the right of this one reads. */
static CifRect footprint_ahead(const CifPass *pass, CifRect block) {
  block.x += block.width;
  Span x = span_of(pass->warp.x, block, cif_warp_taps(pass)),
       y = span_of(pass->warp.y, block, cif_warp_taps(pass));
  if (misses(x, pass->picture.width) || misses(y, pass->picture.height))
    return (CifRect){0};
  return within_picture(pass, x, y);
}

CIF_INLINE void fill_block(Pixel pixel, const Warp *warp, CifRect block) {
  Vec fill = encode(pixel, &warp->codec, warp->fill);
  for (int y = block.y; y < block.y + block.height; y++)
    fill_pixels(pixel, cif_row(warp->sweep->target, y) + block.x * stored_size(pixel), fill,
                block.width);
}

/* Fails if the block's footprint is too large for the patch. */
static bool try_block(Warp *warp, CifRect block) {
  const CifPass *pass = warp->sweep->pass;
  Kind kind = {.pixel = pixel_of(pass), .taps = cif_warp_taps(pass)};
  Span x = span_of(pass->warp.x, block, kind.taps), y = span_of(pass->warp.y, block, kind.taps);
  if (misses(x, pass->picture.width) || misses(y, pass->picture.height)) {
    WITH_PIXEL(pass->target.layout, fill_block, warp, block);
    return true;
  }
  warp->footprint = (CifRect){x.first, y.first, x.last - x.first + 1, y.last - y.first + 1};
  warp->stride = cif_divide_up(warp->footprint.width * stack_bytes(kind), VEC_BYTES) * VEC_BYTES;
  if (warp->stride > INT16_MAX || (int64_t)warp->stride * warp->footprint.height > PATCH_BYTES)
    return false;
  warp->bias_x = x.bias;
  warp->bias_y = y.bias;
  warp->ahead = footprint_ahead(pass, block);
  ISA(warp_patch)(warp);
  bool weighs = pass->weighs && !has_even_alpha(warp, within_picture(pass, x, y));
  (weighs && cif_weighs_packed(pass) ? ISA(warp_sample_weighted) : ISA(warp_sample))(warp, block);
  if (weighs && !cif_weighs_packed(pass))
    ISA(weigh_warped_plane)(warp->sweep, block);
  return true;
}

/* Splitting spares the width for as long as it can, since that is what fills vectors. */
static void warp_block(Warp *warp, CifRect block) {
  if (try_block(warp, block))
    return;
  CifRect rest = block;
  if (block.height > 1 && block.height > block.width / LANES) {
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
  Warp warp = {.codec = codec_new(pixel_of(pass), pass),
               .fill = splat_pixel(pixel_of(pass), pass->fill),
               .sweep = sweep,
               .patch = work};
  bool has_small_patch =
      stack_bytes((Kind){.pixel = pixel_of(pass), .taps = cif_warp_taps(pass)}) <= 2;
  int width = has_small_patch ? MAX_BLOCK_WIDTH : MAX_BLOCK_WIDTH / 2;
  for (int x = 0; x < tile.width; x += width)
    warp_block(&warp, (CifRect){tile.x + x, tile.y, cif_min(width, tile.width - x), tile.height});
}

const CifKernel ISA(warp) = {.tiling = tiling, .run = run};
