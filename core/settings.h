/* What the user asked for: the element's properties that shape a frame. */
#pragma once

#include "core/plan/pass.h"

#include <gst/video/video.h>

typedef enum {
  CIF_OP_REDACT = 1 << 0,
  CIF_OP_CROP = 1 << 1,
  CIF_OP_NEGATE = 1 << 2,
  CIF_OP_BLUR = 1 << 3,
  CIF_OP_REFLECT = 1 << 4,
  CIF_OP_ROTATE = 1 << 5,
  CIF_OP_SCALE = 1 << 6,
  CIF_OP_TRANSLATE = 1 << 7,
  CIF_OP_UNDISTORT = 1 << 8,
  CIF_OP_PERSPECTIVE = 1 << 9,
  CIF_OP_ADJUST = 1 << 10,
  CIF_OP_SHARPEN = 1 << 11,
} CifOp;

typedef enum { CIF_FLIP_HORIZONTAL, CIF_FLIP_VERTICAL, CIF_FLIP_BOTH } CifFlip;

typedef enum { CIF_CANVAS_AUTO, CIF_CANVAS_KEEP, CIF_CANVAS_EXPAND } CifCanvas;

typedef enum { CIF_REDACT_FILL, CIF_REDACT_BLUR } CifRedactStyle;

typedef enum { CIF_LENS_PINHOLE, CIF_LENS_FISHEYE } CifLensModel;

/* As in videobalance; then luma is raised to 1 / gamma. */
typedef struct {
  double brightness, contrast, saturation, hue, gamma;
} CifAdjustment;

enum { CIF_MAX_NUMBERS = 8 };

/* A list as the user gave it. Whoever uses it checks it, and names the property in the error. */
typedef struct {
  double at[CIF_MAX_NUMBERS];
  gint64 count; /* -1 if they were too many, or not all finite numbers */
} CifNumbers;

typedef enum { CIF_TYPE_FLOAT32, CIF_TYPE_FLOAT16, CIF_TYPE_UINT8 } CifTensorType;

typedef enum { CIF_LAYOUT_NCHW, CIF_LAYOUT_NHWC } CifTensorLayout;

typedef enum { CIF_COLOR_RGB, CIF_COLOR_BGR, CIF_COLOR_GRAY } CifTensorColor;

typedef enum { CIF_SOURCE_FRAME, CIF_SOURCE_REGIONS } CifTensorSource;

typedef struct {
  CifNumbers mean, std;
  int width, height;
  CifTensorType type;
  CifTensorLayout layout;
  CifTensorColor color;
  CifTensorSource source;
} CifTensorSettings;

/* It has no padding, so memcmp() tells whether anything changed. */
typedef struct {
  CifTensorSettings tensor;
  double sigma;
  CifNumbers camera_matrix, distortion, corners;
  double undistort_zoom;
  CifAdjustment adjustment;
  double sharpen_amount, sharpen_sigma;
  double angle; /* degrees, clockwise */
  double scale_factor;
  double zoom;
  double center_x, center_y; /* of the view, as fractions of the picture */
  double redact_margin;
  guint64 redact_hold; /* nanoseconds */
  guint ops;           /* CifOp */
  int crop_left, crop_right, crop_top, crop_bottom;
  guint black_level, white_level;
  GstVideoOrientationMethod direction; /* `auto` is the caller's to resolve; here it does nothing */
  CifFlip flip;
  CifCanvas canvas;
  gboolean add_borders, crop_to_fit;
  CifInterpolation interpolation;
  int offset_x, offset_y;
  guint fill_color; /* ARGB */
  gboolean post_stats;
  GQuark region_type; /* labels between commas; 0 takes every label */
  CifRedactStyle redact_style;
  CifLensModel lens_model;
} CifSettings;
