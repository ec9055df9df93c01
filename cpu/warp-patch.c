/* Copies a box of the source into a patch, a strip one vector wide at a time. */
#include "cpu/warp.h"

typedef struct {
  Vec rows[4]; /* the latest, oldest first */
  uint8_t *to;
  int stride;
} Strip;

/* Writes the patch's row that `row` completes. Until there is one, the first is overwritten. */
CIF_INLINE void add_row(Kind kind, Strip *strip, Vec row, bool advances) {
  int size = held_size(kind.shape), stacked = stacked_rows(kind);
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

CIF_INLINE void copy_strip(Kind kind, const Warp *warp, int column) {
  Shape shape = kind.shape;
  CifRect box = warp->box, picture = warp->sweep->pass->picture;
  CifRows source = warp->sweep->source;
  int x = box.x + column, step = pixels_per_vector(shape), y = box.y, end = box.y + box.height;
  int first_whole = box.y + stacked_rows(kind) - 1;
  Strip strip = {.to = warp->patch + column * stack_bytes(kind), .stride = warp->stride};
  if (x >= 0 && x + step <= picture.width) {
    Codec codec = warp->codec;
    for (; y < cif_min(end, 0); y++)
      add_row(kind, &strip, warp->fill, y >= first_whole);
    for (int stop = cif_min(end, picture.height); y < stop; y++) {
      Vec v = load_pixels(shape, cif_row(source, y) + x * stored_size(shape), step);
      add_row(kind, &strip, decode(shape, &codec, v), y >= first_whole);
    }
  }
  for (; y < end; y++)
    add_row(kind, &strip, edge_pixels(shape, warp, x, y), y >= first_whole);
}

/* From the right, because the last strip may spill over into the start of the next row. */
CIF_INLINE void copy_box(Kind kind, const Warp *warp) {
  int step = pixels_per_vector(kind.shape);
  for (int column = (warp->box.width - 1) / step * step; column >= 0; column -= step)
    copy_strip(kind, warp, column);
}

CIF_INLINE void copy_shape(Shape shape, const Warp *warp) {
  WITH_KIND(shape, warp->sweep->pass, copy_box, warp);
}

void ISA(warp_patch)(const Warp *warp) {
  WITH_SHAPE(warp->sweep->pass->layout, copy_shape, warp);
}
