/* A lens and a perspective: the one map that is not affine. Pixel i covers [i, i + 1). */
#pragma once

#include "core/settings.h"

typedef struct {
  double x, y;
} CifPoint;

/* Zeros are none. */
typedef struct {
  bool has_lens, has_perspective;

  /* Rays count from the lens's centre, in focal lengths. */
  CifLensModel model;
  CifPoint size; /* of the input */
  CifPoint focus, centre;
  double zoom;
  double k[6], p[2];
  double fold; /* the radius of rays beyond which the picture would fold over; may be infinite */

  /* Homographies from the rectified picture to the undistorted one, and back. */
  double to_corners[3][3], from_corners[3][3];
} CifOptics;

/* These fail, naming the property, if the settings' numbers describe no lens or no convex
 * quadrilateral. The second sets the lengths of the longer edges across and down. */
gboolean cif_optics_add_lens(CifOptics *optics, const CifSettings *settings, CifPoint size,
                             GError **error);
gboolean cif_optics_add_corners(CifOptics *optics, const CifNumbers *corners, CifPoint *sides,
                                GError **error);

/* After the second, the size that the quadrilateral gets. */
void cif_optics_set_size(CifOptics *optics, int width, int height);

static inline bool cif_optics_act(const CifOptics *optics) {
  return optics->has_lens || optics->has_perspective;
}

/* Maps points of the rectified picture back to the input. Those that have no place there get
 * one outside it, or coordinates that are not numbers. */
void cif_optics_to_input(const CifOptics *optics, CifPoint *points, int count);

/* The other way; likewise. */
CifPoint cif_optics_from_input(const CifOptics *optics, CifPoint point);
