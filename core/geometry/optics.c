#include "core/geometry/optics.h"

#include "core/error.h"
#include "core/format/colour.h"

#include <math.h>

static const CifPoint NOWHERE = {NAN, NAN};

/* By how much the lens multiplies a ray, given the square of its radius. */
static inline double radial_gain(const CifOptics *optics, double square) {
  const double *k = optics->k;
  if (optics->model == CIF_LENS_PINHOLE)
    return (1 + square * (k[0] + square * (k[1] + square * k[2]))) /
           (1 + square * (k[3] + square * (k[4] + square * k[5])));
  double radius = sqrt(square), angle = atan(radius), turn = angle * angle;
  return (radius > 0 ? angle / radius : 1) *
         (1 + turn * (k[0] + turn * (k[1] + turn * (k[2] + turn * k[3]))));
}

static inline CifPoint distort(const CifOptics *optics, CifPoint ray) {
  double square = ray.x * ray.x + ray.y * ray.y, gain = radial_gain(optics, square);
  double p1 = optics->p[0], p2 = optics->p[1], cross = 2 * ray.x * ray.y;
  return (CifPoint){ray.x * gain + p1 * cross + p2 * (square + 2 * ray.x * ray.x),
                    ray.y * gain + p2 * cross + p1 * (square + 2 * ray.y * ray.y)};
}

/* The map folds where the radius stops growing, or where the tangential terms outrun it. */
static double find_fold(const CifOptics *optics) {
  enum { STEPS = 400 }; /* each 2% longer, from about a degree off the axis to 89 */
  double skew = 6 * hypot(optics->p[0], optics->p[1]), radius = 0, reach = 0;
  for (int i = 0; i < STEPS; i++) {
    double next = MAX(radius * 1.02, 0.02), gain = radial_gain(optics, next * next);
    if (!(MIN((gain * next - reach) / (next - radius), gain) > skew * next))
      return radius / 1.02;
    radius = next;
    reach = gain * next;
  }
  return INFINITY;
}

gboolean cif_optics_add_lens(CifOptics *optics, const CifSettings *settings, CifPoint size,
                             GError **error) {
  const double *camera = settings->camera_matrix.at, *given = settings->distortion.at;
  gint64 count = settings->distortion.count;
  bool is_fisheye = settings->lens_model == CIF_LENS_FISHEYE;
  if (settings->camera_matrix.count != 4 || camera[0] <= 0 || camera[1] <= 0)
    return cif_fail(
        error, CIF_ERROR_INPUT,
        "op=undistort needs camera-matrix=\"<fx,fy,cx,cy>\": four numbers, with fx and fy above 0");
  if (count != 4 && (is_fisheye || (count != 5 && count != 8)))
    return cif_fail(error, CIF_ERROR_INPUT, "op=undistort needs distortion=%s",
                    is_fisheye ? "\"<k1,k2,k3,k4>\": four numbers for lens-model=fisheye"
                               : "\"<k1,k2,p1,p2,k3,k4,k5,k6>\": the first 4, 5 or all 8 numbers");
  optics->has_lens = true;
  optics->size = size;
  optics->model = settings->lens_model;
  optics->focus = (CifPoint){camera[0], camera[1]};
  /* OpenCV's whole numbers are the centres of pixels. */
  optics->centre = (CifPoint){camera[2] + 0.5, camera[3] + 0.5};
  optics->zoom = settings->undistort_zoom;
  for (int i = 0, n_radial = 0; i < count; i++)
    *(!is_fisheye && i / 2 == 1 ? &optics->p[i % 2] : &optics->k[n_radial++]) = given[i];
  optics->fold = find_fold(optics);
  return TRUE;
}

static CifPoint edge_of(const CifPoint corners[4], int from) {
  CifPoint start = corners[from % 4], end = corners[(from + 1) % 4];
  return (CifPoint){end.x - start.x, end.y - start.y};
}

static double cross_of(CifPoint a, CifPoint b) {
  return a.x * b.y - a.y * b.x;
}

static double length_of(CifPoint edge) {
  return hypot(edge.x, edge.y);
}

/* Either way round; the other way gives a mirror image. */
static bool is_convex(const CifPoint corners[4]) {
  double first = cross_of(edge_of(corners, 0), edge_of(corners, 1));
  for (int i = 0; i < 4; i++)
    if (!(cross_of(edge_of(corners, i), edge_of(corners, i + 1)) / first > 0))
      return false;
  return true;
}

gboolean cif_optics_add_corners(CifOptics *optics, const CifNumbers *corners, CifPoint *sides,
                                GError **error) {
  CifPoint at[4];
  if (corners->count != 8)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "op=perspective needs corners=\"<<x,y>,<x,y>,<x,y>,<x,y>>\": the top left, top "
                    "right, bottom right and bottom left");
  memcpy(at, corners->at, sizeof at);
  if (!is_convex(at))
    return cif_fail(error, CIF_ERROR_INPUT,
                    "corners is not a convex quadrilateral; give the top left, top right, bottom "
                    "right and bottom left, in that order");
  CifPoint top = edge_of(at, 0), right = edge_of(at, 1), bottom = edge_of(at, 2),
           left = edge_of(at, 3);
  *sides =
      (CifPoint){MAX(length_of(top), length_of(bottom)), MAX(length_of(right), length_of(left))};

  /* From the unit square, whose corners are 1, 1 + g, 1 + g + h and 1 + h away. */
  CifPoint taper = {top.x + bottom.x, top.y + bottom.y};
  double g = cross_of(taper, bottom) / cross_of(right, bottom),
         h = cross_of(taper, right) / cross_of(right, bottom);
  double map[3][3] = {{top.x + g * at[1].x, h * at[3].x - left.x, at[0].x},
                      {top.y + g * at[1].y, h * at[3].y - left.y, at[0].y},
                      {g, h, 1}};
  memcpy(optics->to_corners, map, sizeof map);
  optics->has_perspective = true;
  return TRUE;
}

void cif_optics_set_size(CifOptics *optics, int width, int height) {
  for (int row = 0; row < 3; row++) {
    optics->to_corners[row][0] /= width;
    optics->to_corners[row][1] /= height;
  }
  CifColourMap matrix = {0};
  memcpy(matrix.weights, optics->to_corners, sizeof matrix.weights);
  matrix = cif_colour_map_invert(matrix);
  memcpy(optics->from_corners, matrix.weights, sizeof matrix.weights);
}

/* Nothing lies behind the horizon. */
static inline CifPoint project(const double map[3][3], CifPoint from) {
  double depth = map[2][0] * from.x + map[2][1] * from.y + map[2][2],
         scale = depth > 0 ? 1 / depth : NAN;
  return (CifPoint){(map[0][0] * from.x + map[0][1] * from.y + map[0][2]) * scale,
                    (map[1][0] * from.x + map[1][1] * from.y + map[1][2]) * scale};
}

static inline CifPoint pixel_of(const CifOptics *optics, CifPoint ray) {
  CifPoint seen = distort(optics, ray);
  return (CifPoint){seen.x * optics->focus.x + optics->centre.x,
                    seen.y * optics->focus.y + optics->centre.y};
}

/* Where the fold is outside the picture, rays beyond it stay there, which keeps the map smooth. */
static CifPoint beyond_fold(const CifOptics *optics, CifPoint ray) {
  enum { REACH = 6 }; /* pixels, of a warp's taps on chroma */
  double shrink = optics->fold / length_of(ray);
  CifPoint at = pixel_of(optics, (CifPoint){ray.x * shrink, ray.y * shrink});
  bool is_outside = at.x < -REACH || at.y < -REACH || at.x > optics->size.x + REACH ||
                    at.y > optics->size.y + REACH;
  return is_outside ? at : NOWHERE;
}

void cif_optics_to_input(const CifOptics *optics, CifPoint *points, int count) {
  for (int i = 0; i < count && optics->has_perspective; i++)
    points[i] = project(optics->to_corners, points[i]);
  if (!optics->has_lens)
    return;
  CifPoint focus = optics->focus, centre = optics->centre;
  CifPoint scale = {1 / (focus.x * optics->zoom), 1 / (focus.y * optics->zoom)};
  for (CifPoint *point = points; point < points + count; point++) {
    CifPoint ray = {(point->x - centre.x) * scale.x, (point->y - centre.y) * scale.y};
    *point = ray.x * ray.x + ray.y * ray.y <= optics->fold * optics->fold
                 ? pixel_of(optics, ray)
                 : beyond_fold(optics, ray);
  }
}

/* Newton's method. Where no ray is seen there, it ends at the fold or far off the axis. */
static CifPoint find_ray(const CifOptics *optics, CifPoint seen) {
  enum { MAX_STEPS = 24 };
  const double nudge = 1e-6, close = 1e-9;
  double limit = MIN(optics->fold, 1000);
  CifPoint ray = {0, 0};
  for (int i = 0; i < MAX_STEPS; i++) {
    CifPoint here = distort(optics, ray), miss = {seen.x - here.x, seen.y - here.y};
    if (fabs(miss.x) + fabs(miss.y) < close)
      break;
    CifPoint across = distort(optics, (CifPoint){ray.x + nudge, ray.y});
    CifPoint down = distort(optics, (CifPoint){ray.x, ray.y + nudge});
    across = (CifPoint){across.x - here.x, across.y - here.y};
    down = (CifPoint){down.x - here.x, down.y - here.y};
    double scale = nudge / cross_of(across, down);
    CifPoint next = {ray.x + cross_of(miss, down) * scale, ray.y + cross_of(across, miss) * scale};
    double shrink = length_of(next) > limit ? (length_of(ray) + limit) / 2 / length_of(next) : 1;
    ray = (CifPoint){next.x * shrink, next.y * shrink};
  }
  return ray;
}

CifPoint cif_optics_from_input(const CifOptics *optics, CifPoint point) {
  CifPoint focus = optics->focus, centre = optics->centre;
  if (optics->has_lens) {
    CifPoint ray = find_ray(
        optics, (CifPoint){(point.x - centre.x) / focus.x, (point.y - centre.y) / focus.y});
    point = (CifPoint){ray.x * focus.x * optics->zoom + centre.x,
                       ray.y * focus.y * optics->zoom + centre.y};
  }
  return optics->has_perspective ? project(optics->from_corners, point) : point;
}
