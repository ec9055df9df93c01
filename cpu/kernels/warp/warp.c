/* Cuts a warp into blocks, and finds the source pixels of each. */
#include "cpu/kernels/warp/warp.h"

#include "core/plan/reach.h"
#include "cpu/kernels/alpha/alpha.h"

enum {
  /* A squarer block wastes less of its footprint; a larger one's patch overflows the first cache.
   */
  BLOCK_HEIGHT = 32,
  /* Holds a block's footprint at any angle when pixels are square. Other blocks are split to fit.
   */
  PATCH_BYTES = 64 << 10,
  PATCH_ROOM = PATCH_BYTES + 4 * CIF_CACHE_LINE, /* loads and stores run on past the end */
  TILE_WIDTH = 4096, /* only so that a low window still has several tiles */
};

static CifTiling tiling(const CifPass *pass, int n_threads) {
  enum { TAP_ROWS_PER_NANOSECOND = 6 };
  double pixels = (double)pass->window.width * pass->window.height;
  return (CifTiling){
      .tile_width = TILE_WIDTH,
      .tile_height = BLOCK_HEIGHT,
      .least_height = BLOCK_HEIGHT,
      .work_bytes = (size_t)PATCH_ROOM * pass->n_sources,
      .nanoseconds = pixels * cif_warp_taps(pass) / TAP_ROWS_PER_NANOSECOND,
  };
}

/* Its width or its height is not above 0 if they do not meet. */
static CifRect within_picture(const CifPass *pass, CifRect reach) {
  return cif_rect_intersect(reach, (CifRect){0, 0, pass->picture.width, pass->picture.height});
}

static bool has_even_alpha(const Warp *warp, CifRect inside) {
  const CifPass *pass = warp->sweep->pass;
  bool has_fill = inside.width < warp->footprint.width || inside.height < warp->footprint.height;
  return ISA(alpha_is)(warp->sweep, inside,
                       has_fill ? pass->fill[pass->alpha_channel]
                                : ISA(alpha_at)(warp->sweep, inside.x, inside.y));
}

/* The part of the picture that the block to the right of this one reads. */
static CifRect look_ahead(Warp *warp, CifRect block) {
  const CifPass *pass = warp->sweep->pass;
  block.x += block.width;
  if (block.x + block.width > pass->window.width)
    return (CifRect){0};
  warp->next = block;
  warp->next_footprint = cif_warp_reach(pass, block);
  return within_picture(pass, warp->next_footprint);
}

/* A guess from the sizes: rows fall by at most one in a vector, and shrink by less than 2. */
static bool is_level(CifRect block, CifRect footprint) {
  return footprint.width < 2 * block.width &&
         footprint.height <= block.height * footprint.width / block.width + block.width / LANES + 2;
}

CIF_INLINE void fill_block(Pixel pixel, const Warp *warp, CifRect block) {
  Vec fill = encode(pixel, &warp->codec, warp->fill);
  for (int y = block.y; y < block.y + block.height; y++)
    fill_pixels(pixel, cif_row(warp->sweep->target, y) + block.x * stored_size(pixel), fill,
                block.width);
}

static void patch_alpha_plane(const Warp *warp) {
  const CifPass *pass = warp->sweep->pass;
  Warp alpha = *warp;
  alpha.sweep = &(CifSweep){.pass = pass, .source = warp->sweep->alpha};
  alpha.codec.negates = false;
  alpha.fill = splat_pixel(pixel_of(pass), (int[CIF_MAX_CHANNELS]){pass->fill[1]});
  alpha.patch = warp->alpha_patch;
  ISA(warp_patch)(&alpha);
}

/* Fails if the block's footprint is too large for the patch. */
static bool try_block(Warp *warp, CifRect block) {
  const CifPass *pass = warp->sweep->pass;
  Kind kind = {.pixel = pixel_of(pass), .taps = cif_warp_taps(pass)};
  bool is_next = memcmp(&block, &warp->next, sizeof block) == 0;
  warp->footprint = is_next ? warp->next_footprint : cif_warp_reach(pass, block);
  CifRect inside = within_picture(pass, warp->footprint);
  if (inside.width == 0) {
    WITH_PIXEL(pass->target.layout, fill_block, warp, block);
    return true;
  }
  warp->stride = cif_divide_up(warp->footprint.width * stack_bytes(kind), VEC_BYTES) * VEC_BYTES;
  if (warp->stride > INT16_MAX || (int64_t)warp->stride * warp->footprint.height > PATCH_BYTES)
    return false;
  warp->bias_x = cif_warp_tap_shift(kind.taps) +
                 (int64_t)(pass->warp.mesh.centre_x - warp->footprint.x) * CIF_POSITION_ONE;
  warp->bias_y = cif_warp_tap_shift(kind.taps) +
                 (int64_t)(pass->warp.mesh.centre_y - warp->footprint.y) * CIF_POSITION_ONE;
  warp->ahead = look_ahead(warp, block);
  warp->is_level = is_level(block, warp->footprint);
  ISA(warp_patch)(warp);
  bool weighs = pass->weighs && !has_even_alpha(warp, inside);
  if (weighs && !cif_weighs_packed(pass))
    patch_alpha_plane(warp);
  (weighs ? ISA(warp_sample_weighted) : ISA(warp_sample))(warp, block);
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
               .patch = work,
               .alpha_patch = (uint8_t *)work + PATCH_ROOM};
  bool has_small_patch =
      stack_bytes((Kind){.pixel = pixel_of(pass), .taps = cif_warp_taps(pass)}) <= 2;
  int width = has_small_patch ? MAX_BLOCK_WIDTH : MAX_BLOCK_WIDTH / 2;
  for (int x = 0; x < tile.width; x += width)
    warp_block(&warp, (CifRect){tile.x + x, tile.y, cif_min(width, tile.width - x), tile.height});
}

const CifKernel ISA(warp) = {.tiling = tiling, .run = run};
