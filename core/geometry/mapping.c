/* Takes points and boxes through a geometry. */
#include "core/geometry/geometry.h"

#include <math.h>

static CifPoint applied(CifAffine map, CifPoint point) {
  cif_affine_apply(map, &point.x, &point.y);
  return point;
}

CifPoint cif_geometry_to_input(const CifGeometry *geometry, CifPoint point) {
  point = applied(cif_geometry_source(geometry), point);
  cif_optics_to_input(&geometry->optics, &point, 1);
  return point;
}

CifAffine cif_geometry_map_near(const CifGeometry *geometry, CifPoint point) {
  const CifOptics *optics = &geometry->optics;
  CifAffine rest = cif_affine_invert(cif_geometry_source(geometry));
  if (!cif_optics_act(optics))
    return rest;
  CifPoint here = cif_optics_from_input(optics, point);
  CifPoint right = cif_optics_from_input(optics, (CifPoint){point.x + 1, point.y});
  CifPoint below = cif_optics_from_input(optics, (CifPoint){point.x, point.y + 1});
  CifAffine local = {right.x - here.x, below.x - here.x, here.x,
                     right.y - here.y, below.y - here.y, here.y};
  return cif_affine_then(cif_affine_then((CifAffine){1, 0, -point.x, 0, 1, -point.y}, local), rest);
}

/* None unless `least` is before `most`. */
typedef struct {
  CifPoint least, most;
} Bounds;

static const Bounds NO_BOUNDS = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static Bounds bounds_of(CifRect rect) {
  return (Bounds){{rect.x, rect.y}, {rect.x + rect.width, rect.y + rect.height}};
}

/* These pass over what is not a number. */
static Bounds including(Bounds bounds, CifPoint point) {
  return (Bounds){{fmin(bounds.least.x, point.x), fmin(bounds.least.y, point.y)},
                  {fmax(bounds.most.x, point.x), fmax(bounds.most.y, point.y)}};
}

static bool holds(Bounds bounds, CifPoint point) {
  return point.x >= bounds.least.x && point.x <= bounds.most.x && point.y >= bounds.least.y &&
         point.y <= bounds.most.y;
}

static Bounds common(Bounds a, Bounds b) {
  return (Bounds){{MAX(a.least.x, b.least.x), MAX(a.least.y, b.least.y)},
                  {MIN(a.most.x, b.most.x), MIN(a.most.y, b.most.y)}};
}

/* Point `index` of an outline with `steps` to a side. */
static CifPoint on_outline(Bounds box, int index, int steps) {
  double part = (double)(index % steps) / steps;
  double across[] = {part, 1, 1 - part, 0}, down[] = {0, part, 1, 1 - part};
  return (CifPoint){box.least.x + across[index / steps] * (box.most.x - box.least.x),
                    box.least.y + down[index / steps] * (box.most.y - box.least.y)};
}

/* A lens bends the box's outline, and a horizon may cut it, so the picture's own counts too. */
static Bounds rectified(const CifGeometry *geometry, CifRect rect) {
  enum { PIXELS_A_STEP = 32, PICTURE_STEPS = 8 };
  const CifOptics *optics = &geometry->optics;
  Bounds box = bounds_of(rect), picture = bounds_of(geometry->crop), all = NO_BOUNDS;
  int steps = cif_divide_up(MAX(rect.width, rect.height), PIXELS_A_STEP);
  for (int i = 0; i < 4 * steps; i++)
    all = including(all, cif_optics_from_input(optics, on_outline(box, i, steps)));
  for (int i = 0; i < 4 * PICTURE_STEPS; i++) {
    CifPoint edge = on_outline(picture, i, PICTURE_STEPS), source = edge;
    cif_optics_to_input(optics, &source, 1);
    all = holds(box, source) ? including(all, edge) : all;
  }
  return all;
}

static int limit_edge(double edge) {
  return (int)CLAMP(edge, -1, CIF_MAX_SIDE + 1);
}

CifRect cif_geometry_map_box(const CifGeometry *geometry, CifRect box) {
  const double slack = 1e-5; /* pixels, for the error of an edge that is mathematically whole */
  box = cif_rect_intersect(box, (CifRect){0, 0, geometry->input.width, geometry->input.height});
  Bounds kept = box.width > 0 && cif_optics_act(&geometry->optics) ? rectified(geometry, box)
                                                                   : bounds_of(box);
  kept = common(kept, bounds_of(geometry->crop));
  if (kept.least.x >= kept.most.x || kept.least.y >= kept.most.y)
    return (CifRect){0};
  CifAffine map = cif_affine_invert(cif_geometry_source(geometry));
  Bounds all = NO_BOUNDS;
  for (int corner = 0; corner < 4; corner++)
    all = including(all, applied(map, on_outline(kept, corner, 1)));
  int left = limit_edge(floor(all.least.x + slack)), right = limit_edge(ceil(all.most.x - slack));
  int top = limit_edge(floor(all.least.y + slack)), bottom = limit_edge(ceil(all.most.y - slack));
  CifRect frame = {0, 0, geometry->output.width, geometry->output.height};
  return cif_rect_intersect((CifRect){left, top, right - left, bottom - top},
                            cif_rect_intersect(cif_geometry_placed(geometry), frame));
}
