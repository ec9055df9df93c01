/* What the reference needs to know, read from the same text that configures the element. */
#pragma once

#include "tests/support/colour.h"
#include "tests/support/sampling.h"

typedef enum {
  OP_REDACT = 1 << 0,
  OP_CROP = 1 << 1,
  OP_NEGATE = 1 << 2,
  OP_BLUR = 1 << 3,
  OP_REFLECT = 1 << 4,
  OP_ROTATE = 1 << 5,
  OP_SCALE = 1 << 6,
  OP_TRANSLATE = 1 << 7,
  OP_UNDISTORT = 1 << 8,
  OP_PERSPECTIVE = 1 << 9,
  OP_ADJUST = 1 << 10,
  OP_SHARPEN = 1 << 11,
} Op;

typedef enum { CANVAS_AUTO, CANVAS_KEEP, CANVAS_EXPAND } Canvas;

typedef struct {
  int x, y, width, height;
} Box;

/* An exact move: swap the axes or not, then mirror each axis of the result or not. */
typedef struct {
  gboolean transpose, flip_x, flip_y;
} Move;

typedef struct {
  Op ops;
  Box regions[64];
  int n_regions;
  gboolean blurs_regions;
  double camera[4], distortion[8], undistort_zoom, corners[4][2];
  gboolean is_fisheye;
  double brightness, contrast, saturation, hue, gamma;
  double sharpen_amount, sharpen_sigma;
  int crop_left, crop_right, crop_top, crop_bottom;
  double sigma;
  Move direction, flip;
  double angle;
  Canvas canvas;
  double scale_factor;
  gboolean add_borders, crop_to_fit;
  double zoom, center_x, center_y;
  Kernel kernel;
  int offset_x, offset_y;
  guint32 fill_color;

  /* The input's caps. */
  int par_n, par_d;
  gboolean is_interlaced;

  /* Where levels are mapped, negate is in them: `in` has black and white swapped. */
  Coding in, out;
  gboolean maps_levels;

  /* Downstream's caps; 0 where they leave the choice. */
  int out_width, out_height, out_par_n, out_par_d;
} Settings;

/* The nicks, in the order of Op's bits, GstVideoOrientationMethod and Kernel. */
extern const char *const op_names[12], *const direction_names[8], *const kernel_names[4];

/* The chroma siting that caps state or imply. */
Siting siting_of(const GstStructure *caps);

Settings settings_parse(const GstCaps *input, const char *properties, const char *downstream);
