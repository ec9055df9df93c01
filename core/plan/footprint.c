#include "core/plan/footprint.h"

#include "core/geometry/geometry.h"
#include "core/plan/reach.h"

static CifRect flipped(CifRect rect, CifOrientation orientation, CifRect within) {
  rect.x = orientation.flip_x ? within.width - rect.x - rect.width : rect.x;
  rect.y = orientation.flip_y ? within.height - rect.y - rect.height : rect.y;
  return rect;
}

static CifRect from_corners(int left, int top, int last_x, int last_y) {
  return (CifRect){left, top, last_x + 1 - left, last_y + 1 - top};
}

static CifRect united(CifRect a, CifRect b) {
  return a.width == 0
             ? b
             : from_corners(MIN(a.x, b.x), MIN(a.y, b.y), MAX(a.x + a.width, b.x + b.width) - 1,
                            MAX(a.y + a.height, b.y + b.height) - 1);
}

static CifRect of_taps(const CifTaps *across, const CifTaps *down, CifRect entries) {
  return from_corners(across->first[entries.x], down->first[entries.y],
                      across->first[entries.x + entries.width - 1] + across->count - 1,
                      down->first[entries.y + entries.height - 1] + down->count - 1);
}

static CifRect of_separable(const CifPass *pass, CifRect part) {
  CifRect rect = of_taps(pass->separable.across, pass->separable.down,
                         flipped(part, pass->orientation, pass->window));
  /* Paired channels have other taps across, and rows are what matter to schedules. */
  return pass->separable.paired_across ? (CifRect){0, rect.y, pass->picture.width, rect.height}
                                       : rect;
}

static int first_sample(CifSiting siting, int index, int length) {
  return cif_triangle_sample(cif_triangle(siting, index), 0, length);
}

static int last_sample(CifSiting siting, int index, int length) {
  CifTriangle triangle = cif_triangle(siting, index);
  return cif_triangle_sample(triangle, cif_siting_copies(siting) ? 0 : triangle.count - 1, length);
}

static CifRect of_mixes(const CifPass *pass, int source, CifRect part) {
  const CifConversion *conversion = pass->conversion;
  CifRect picture = pass->pictures[source], all = {0};
  for (const CifMix *mix = conversion->mixes; mix < conversion->mixes + conversion->n_mixes;
       mix++) {
    CifRect made =
        cif_rect_intersect(mix->window, from_corners(part.x / mix->sub_x, part.y / mix->sub_y,
                                                     (part.x + part.width - 1) / mix->sub_x,
                                                     (part.y + part.height - 1) / mix->sub_y));
    for (const CifMixInput *in = mix->inputs; in < mix->inputs + mix->n_inputs; in++)
      if (made.width > 0 && conversion->components[in->component].source == source)
        all =
            united(all, from_corners(first_sample(in->x, made.x, picture.width),
                                     first_sample(in->y, made.y, picture.height),
                                     last_sample(in->x, made.x + made.width - 1, picture.width),
                                     last_sample(in->y, made.y + made.height - 1, picture.height)));
  }
  return flipped(all, pass->orientation, picture);
}

/* Within the picture, for a part within the window. */
static CifRect of_pass(const CifPass *pass, int source, CifRect part) {
  if (pass->kind == CIF_PASS_CONVERT)
    return of_mixes(pass, source, part);
  if (pass->kind == CIF_PASS_WARP)
    return cif_warp_reach(pass, part);
  if (pass->kind == CIF_PASS_SEPARABLE)
    return of_separable(pass, part);
  part = flipped(part, pass->orientation, pass->window);
  return pass->orientation.transpose ? (CifRect){part.y, part.x, part.height, part.width} : part;
}

CifRect cif_pass_footprint(const CifPass *pass, int source, CifRect part) {
  CifRect window = pass->kind == CIF_PASS_TENSOR ? pass->tensor.shown : pass->window;
  CifRect picture = pass->pictures[source];
  part = cif_rect_intersect(part, window);
  if (part.width == 0)
    return part;
  CifRect rect = of_pass(pass, source,
                         (CifRect){part.x - window.x, part.y - window.y, part.width, part.height});
  rect = cif_rect_intersect(
      (CifRect){rect.x + picture.x, rect.y + picture.y, rect.width, rect.height}, picture);
  if (rect.width == 0 || pass->kind != CIF_PASS_CONVERT || !pass->conversion->is_mosaic)
    return rect;
  int reach = CIF_DEMOSAIC_REACH;
  return cif_rect_intersect(
      (CifRect){rect.x - reach, rect.y - reach, rect.width + 2 * reach, rect.height + 2 * reach},
      (CifRect){0, 0, pass->source.width, pass->source.height});
}
