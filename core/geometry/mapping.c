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

/* Of an outline that a lens bends. */
enum { PIXELS_A_STEP = 32 };

/* Point `index` of an outline with `steps` to a side. */
static CifPoint on_outline(Bounds box, int index, int steps) {
  double part = (double)(index % steps) / steps;
  double across[] = {part, 1, 1 - part, 0}, down[] = {0, part, 1, 1 - part};
  return (CifPoint){box.least.x + across[index / steps] * (box.most.x - box.least.x),
                    box.least.y + down[index / steps] * (box.most.y - box.least.y)};
}

typedef struct {
  CifPoint given, rectified;
} Mapped;

static Mapped mapped(const CifOptics *optics, CifPoint point) {
  return (Mapped){point, cif_optics_from_input(optics, point)};
}

static CifPoint midpoint(CifPoint a, CifPoint b) {
  return (CifPoint){(a.x + b.x) / 2, (a.y + b.y) / 2};
}

/* Halves a step until it is straight. Where it crosses a lens's fold, it has a sharp peak. */
static Bounds including_step(Bounds bounds, const CifOptics *optics, Mapped from, Mapped to,
                             int halvings) {
  const double straight = 0.25; /* pixels */
  Mapped middle = mapped(optics, midpoint(from.given, to.given));
  CifPoint expected = midpoint(from.rectified, to.rectified);
  if (halvings > 0 &&
      fabs(middle.rectified.x - expected.x) + fabs(middle.rectified.y - expected.y) > straight) {
    bounds = including_step(bounds, optics, from, middle, halvings - 1);
    bounds = including_step(bounds, optics, middle, to, halvings - 1);
  }
  return including(bounds, middle.rectified);
}

/* A lens bends the box's outline, and a horizon may cut it, so the picture's own counts too. */
static Bounds rectified(const CifGeometry *geometry, CifRect rect) {
  enum { PICTURE_STEPS = 8, MAX_HALVINGS = 6 };
  const CifOptics *optics = &geometry->optics;
  Bounds box = bounds_of(rect), picture = bounds_of(geometry->crop), all = NO_BOUNDS;
  int steps = cif_divide_up(MAX(rect.width, rect.height), PIXELS_A_STEP);
  Mapped last = mapped(optics, on_outline(box, 4 * steps - 1, steps));
  for (int i = 0; i < 4 * steps; i++) {
    Mapped next = mapped(optics, on_outline(box, i, steps));
    all = including(all, next.rectified);
    if (optics->has_lens)
      all = including_step(all, optics, last, next, MAX_HALVINGS);
    last = next;
  }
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

/* Not numbers for a point that the rectified picture has no place for. */
static CifPoint rectified_exactly(const CifOptics *optics, CifPoint point) {
  const double close = 0.01; /* pixels */
  CifPoint there = cif_optics_from_input(optics, point), back = there;
  cif_optics_to_input(optics, &back, 1);
  return fabs(back.x - point.x) + fabs(back.y - point.y) < close ? there : (CifPoint){NAN, NAN};
}

static CifAffine turn_about(CifPoint centre, double angle) {
  double cosine = cos(angle), sine = sin(angle);
  return (CifAffine){cosine, -sine, centre.x, sine, cosine, centre.y};
}

bool cif_geometry_map_turned(const CifGeometry *geometry, CifTurnedBox *box) {
  enum { MAX_STEPS = 64 };
  const CifOptics *optics = &geometry->optics;
  CifAffine place = turn_about(box->centre, box->angle);
  CifAffine rest = cif_affine_invert(cif_geometry_source(geometry));
  CifPoint half = {box->size.x / 2, box->size.y / 2};
  CifPoint left = applied(rest, rectified_exactly(optics, applied(place, (CifPoint){-half.x, 0})));
  CifPoint right = applied(rest, rectified_exactly(optics, applied(place, (CifPoint){half.x, 0})));
  double angle = atan2(right.y - left.y, right.x - left.x);
  CifAffine level = cif_affine_then(rest, turn_about((CifPoint){0, 0}, -angle));

  double side = MAX(box->size.x, box->size.y);
  int steps = optics->has_lens ? (int)CLAMP(ceil(side / PIXELS_A_STEP), 1, MAX_STEPS) : 1;
  Bounds own = {{-half.x, -half.y}, half}, all = NO_BOUNDS;
  for (int i = 0; i < 4 * steps; i++) {
    CifPoint point =
        applied(level, rectified_exactly(optics, applied(place, on_outline(own, i, steps))));
    if (!isfinite(point.x + point.y))
      return false;
    all = including(all, point);
  }
  *box = (CifTurnedBox){applied(turn_about((CifPoint){0, 0}, angle), midpoint(all.least, all.most)),
                        {all.most.x - all.least.x, all.most.y - all.least.y},
                        angle};
  return true;
}
