/* Copies a footprint of the source into a patch, a strip one vector wide at a time. */
#include "cpu/kernels/warp/warp.h"

typedef struct {
  Vec rows[4]; /* the latest, oldest first */
  uint8_t *to;
  int stride;
} Strip;

/* Writes the patch's row that `row` completes. Until there is one, the first is overwritten. */
CIF_INLINE void add_row(Kind kind, Strip *strip, Vec row, bool advances) {
  int size = held_size(kind.pixel), stacked = stacked_rows(kind);
  Vec *rows = strip->rows, *to = (Vec *)strip->to;
  UNROLL
  for (int i = 1; i < stacked; i++)
    rows[i - 1] = rows[i];
  rows[stacked - 1] = row;
  UNROLL
  for (int i = 0; i < stacked; i++)
    if (stacked == 4)
      to[i] = vec_zip(vec_zip(rows[0], rows[1], size, i / 2),
                      vec_zip(rows[2], rows[3], size, i / 2), 2 * size, i % 2);
    else
      to[i] = stacked == 2 ? vec_zip(rows[0], rows[1], size, i) : rows[0];
  strip->to += advances ? strip->stride : 0;
}

/* A vector of pixels from (x, y) on, with the fill wherever the picture is not. */
CIF_INLINE Vec edge_pixels(Pixel pixel, const Warp *warp, int x, int y) {
  CifRect picture = warp->sweep->pass->picture;
  int first = cif_max(x, 0), count = cif_min(x + pixels_per_vector(pixel), picture.width) - first;
  if (y < 0 || y >= picture.height || count <= 0)
    return warp->fill;
  Vec inside =
      load_pixels(pixel, cif_row(warp->sweep->source, y) + first * stored_size(pixel), count);
  Vec all = warp->fill;
  vec_store((uint8_t *)&all + (first - x) * held_size(pixel), decode(pixel, &warp->codec, inside),
            count * held_size(pixel));
  return all;
}

CIF_INLINE void copy_strip(Kind kind, const Warp *warp, int column) {
  Pixel pixel = kind.pixel;
  CifRect footprint = warp->footprint, picture = warp->sweep->pass->picture;
  CifRows source = warp->sweep->source;
  int x = footprint.x + column, step = pixels_per_vector(pixel), y = footprint.y,
      end = footprint.y + footprint.height;
  int first_whole = footprint.y + stacked_rows(kind) - 1;
  Strip strip = {.to = warp->patch + column * stack_bytes(kind), .stride = warp->stride};
  if (x >= 0 && x + step <= picture.width) {
    Codec codec = warp->codec;
    for (; y < cif_min(end, 0); y++)
      add_row(kind, &strip, warp->fill, y >= first_whole);
    for (int stop = cif_min(end, picture.height); y < stop; y++) {
      Vec v = load_pixels(pixel, cif_row(source, y) + x * stored_size(pixel), step);
      add_row(kind, &strip, decode(pixel, &codec, v), y >= first_whole);
    }
  }
  for (; y < end; y++)
    add_row(kind, &strip, edge_pixels(pixel, warp, x, y), y >= first_whole);
}

/* From the right, because the last strip may spill over into the start of the next row. */
CIF_INLINE void copy_footprint(Kind kind, const Warp *warp) {
  int step = pixels_per_vector(kind.pixel);
  for (int column = (warp->footprint.width - 1) / step * step; column >= 0; column -= step)
    copy_strip(kind, warp, column);
}

CIF_INLINE void copy_for_pixel(Pixel pixel, const Warp *warp) {
  WITH_KIND(pixel, warp->sweep->pass, copy_footprint, warp);
}

void ISA(warp_patch)(const Warp *warp) {
  WITH_PIXEL(warp->sweep->pass->target.layout, copy_for_pixel, warp);
}
