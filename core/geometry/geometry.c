#include "core/geometry/geometry.h"

#include "core/error.h"

#include <math.h>

/* Absorbs floating-point error where a size or an edge is mathematically whole, in pixels. */
#define SLACK 1e-6

CifAffine cif_affine_then(CifAffine first, CifAffine second) {
  CifAffine both = {
      .xx = second.xx * first.xx + second.xy * first.yx,
      .xy = second.xx * first.xy + second.xy * first.yy,
      .x0 = first.x0,
      .yx = second.yx * first.xx + second.yy * first.yx,
      .yy = second.yx * first.xy + second.yy * first.yy,
      .y0 = first.y0,
  };
  cif_affine_apply(second, &both.x0, &both.y0);
  return both;
}

CifAffine cif_affine_invert(CifAffine map) {
  double det = map.xx * map.yy - map.xy * map.yx;
  CifAffine linear = {map.yy / det, -map.xy / det, 0, -map.yx / det, map.xx / det, 0};
  return cif_affine_then((CifAffine){1, 0, -map.x0, 0, 1, -map.y0}, linear);
}

void cif_affine_apply(CifAffine map, double *x, double *y) {
  double new_x = map.xx * *x + map.xy * *y + map.x0;
  *y = map.yx * *x + map.yy * *y + map.y0;
  *x = new_x;
}

gboolean cif_check_size(const CifFormat *format, double width, double height, const char *what,
                        GError **error) {
  if (!(width <= CIF_MAX_SIDE && height <= CIF_MAX_SIDE))
    return cif_fail(error, CIF_ERROR_INPUT, "The %s is %.10gx%.10g; the limit is %d pixels a side",
                    what, width, height, CIF_MAX_SIDE);
  gint64 bytes = 0;
  for (const CifPlane *plane = format->planes; plane < format->planes + format->n_planes; plane++)
    bytes += (gint64)cif_row_bytes(plane->layout, cif_plane_width(plane, (int)width)) *
             cif_plane_height(plane, (int)height);
  if (bytes > CIF_MAX_FRAME_BYTES)
    return cif_fail(error, CIF_ERROR_INPUT, "The %s is %.0fx%.0f %s; the limit is 2 GiB a frame",
                    what, width, height, format->name);
  return TRUE;
}

static CifOrientation direction_orientation(GstVideoOrientationMethod direction) {
  static const CifOrientation orientations[GST_VIDEO_ORIENTATION_CUSTOM + 1] = {
      [GST_VIDEO_ORIENTATION_90R] = {.transpose = true, .flip_x = true},
      [GST_VIDEO_ORIENTATION_180] = {.flip_x = true, .flip_y = true},
      [GST_VIDEO_ORIENTATION_90L] = {.transpose = true, .flip_y = true},
      [GST_VIDEO_ORIENTATION_HORIZ] = {.flip_x = true},
      [GST_VIDEO_ORIENTATION_VERT] = {.flip_y = true},
      [GST_VIDEO_ORIENTATION_UL_LR] = {.transpose = true},
      [GST_VIDEO_ORIENTATION_UR_LL] = {.transpose = true, .flip_x = true, .flip_y = true},
  };
  return orientations[direction];
}

static CifOrientation orientation_then(CifOrientation first, CifOrientation second) {
  return (CifOrientation){
      .transpose = first.transpose != second.transpose,
      .flip_x = (second.transpose ? first.flip_y : first.flip_x) != second.flip_x,
      .flip_y = (second.transpose ? first.flip_x : first.flip_y) != second.flip_y,
  };
}

static bool is_right_angle(double degrees) {
  return fmod(degrees, 90) == 0;
}

double cif_settings_free_angle(const CifSettings *settings) {
  bool exact = is_right_angle(settings->angle) && settings->canvas != CIF_CANVAS_KEEP;
  return settings->ops & CIF_OP_ROTATE && !exact ? fmod(settings->angle, 360) : 0;
}

bool cif_settings_expand_canvas(const CifSettings *settings) {
  return cif_settings_free_angle(settings) != 0 && settings->canvas == CIF_CANVAS_EXPAND;
}

bool cif_settings_take_size_from_downstream(const CifSettings *settings) {
  return settings->ops & CIF_OP_SCALE && settings->scale_factor == 0;
}

CifOrientation cif_settings_orientation(const CifSettings *settings) {
  CifOrientation orientation = direction_orientation(settings->direction);
  if (settings->ops & CIF_OP_REFLECT)
    orientation = orientation_then(orientation, (CifOrientation){
                                                    .flip_x = settings->flip != CIF_FLIP_VERTICAL,
                                                    .flip_y = settings->flip != CIF_FLIP_HORIZONTAL,
                                                });
  if (settings->ops & CIF_OP_ROTATE && cif_settings_free_angle(settings) == 0)
    for (int turns = (int)(settings->angle / 90 + 4) % 4; turns > 0; turns--)
      orientation = orientation_then(orientation, direction_orientation(GST_VIDEO_ORIENTATION_90R));
  return orientation;
}

static gboolean crop(CifGeometry *geometry, const CifSettings *settings, GError **error) {
  CifShape input = geometry->rectified;
  geometry->crop = (CifRect){0, 0, input.width, input.height};
  if (!(settings->ops & CIF_OP_CROP))
    return TRUE;
  gint64 width = (gint64)input.width - settings->crop_left - settings->crop_right;
  gint64 height = (gint64)input.height - settings->crop_top - settings->crop_bottom;
  if (width < 1 || height < 1)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "The crop (left %d, right %d, top %d, bottom %d) leaves nothing of %dx%d",
                    settings->crop_left, settings->crop_right, settings->crop_top,
                    settings->crop_bottom, input.width, input.height);
  geometry->crop = (CifRect){settings->crop_left, settings->crop_top, (int)width, (int)height};
  return TRUE;
}

static void orient(CifGeometry *geometry, const CifSettings *settings) {
  CifRect picture = geometry->crop;
  CifShape input = geometry->input;
  geometry->orientation = cif_settings_orientation(settings);
  geometry->oriented = geometry->orientation.transpose
                           ? (CifShape){picture.height, picture.width, input.par_d, input.par_n}
                           : (CifShape){picture.width, picture.height, input.par_n, input.par_d};
}

static double pixel_aspect(CifShape shape) {
  return (double)shape.par_n / shape.par_d;
}

/* The inverse of the rotation, about the origin. It is rigid on the display, not on the grid. */
static CifAffine rotation(const CifGeometry *geometry) {
  double radians = geometry->angle * G_PI / 180, cosine = cos(radians), sine = sin(radians);
  if (is_right_angle(geometry->angle)) {
    cosine = round(cosine);
    sine = round(sine);
  }
  double aspect = pixel_aspect(geometry->oriented);
  return (CifAffine){cosine, sine / aspect, 0, -sine * aspect, cosine, 0};
}

static gboolean rotate(CifGeometry *geometry, const CifSettings *settings, GError **error) {
  /* Keeps a warp's steps within what its fixed-point positions hold. */
  enum { MAX_ASPECT = 2048 };
  CifShape from = geometry->rotated = geometry->oriented;
  geometry->angle = cif_settings_free_angle(settings);
  if (geometry->angle == 0)
    return TRUE;
  if (MAX(pixel_aspect(from), 1 / pixel_aspect(from)) > MAX_ASPECT)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "Cannot rotate pixels of aspect ratio %d/%d; the limit is %d to 1", from.par_n,
                    from.par_d, MAX_ASPECT);
  if (settings->canvas != CIF_CANVAS_EXPAND)
    return cif_check_size(&geometry->output_format, from.width, from.height, "rotated picture",
                          error);

  CifAffine map = rotation(geometry);
  int sub_x = geometry->output_format.sub_x, sub_y = geometry->output_format.sub_y;
  double width = fabs(map.xx) * from.width + fabs(map.xy) * from.height;
  double height = fabs(map.yx) * from.width + fabs(map.yy) * from.height;
  width = ceil(width / sub_x - SLACK) * sub_x;
  height = ceil(height / sub_y - SLACK) * sub_y;
  if (!cif_check_size(&geometry->output_format, width, height, "rotated picture", error))
    return FALSE;
  geometry->rotated.width = (int)width;
  geometry->rotated.height = (int)height;
  return TRUE;
}

static double nearest_multiple(double side, int unit) {
  return MAX(1, floor(side / unit + 0.5 + SLACK / 1000)) * unit;
}

/* Encoders refuse a side that is not whole chroma samples, so none is made from another. */
static double round_side(double side, int old_side, int unit) {
  return nearest_multiple(side, 1) == old_side ? old_side : nearest_multiple(side, unit);
}

static gboolean rectify(CifGeometry *geometry, const CifSettings *settings, GError **error) {
  CifShape input = geometry->rectified = geometry->input;
  CifPoint sides;
  if (settings->ops & CIF_OP_UNDISTORT &&
      !cif_optics_add_lens(&geometry->optics, settings, (CifPoint){input.width, input.height},
                           error))
    return FALSE;
  if (!(settings->ops & CIF_OP_PERSPECTIVE))
    return TRUE;
  if (!cif_optics_add_corners(&geometry->optics, &settings->corners, &sides, error))
    return FALSE;
  const CifFormat *format = &geometry->output_format;
  bool turns = cif_settings_orientation(settings).transpose;
  double width = round_side(sides.x, input.width, turns ? format->sub_y : format->sub_x);
  double height = round_side(sides.y, input.height, turns ? format->sub_x : format->sub_y);
  const char *what = "picture within corners";
  if (!cif_check_size(&geometry->input_format, width, height, what, error) ||
      !cif_check_size(format, width, height, what, error))
    return FALSE;
  geometry->rectified.width = (int)width;
  geometry->rectified.height = (int)height;
  cif_optics_set_size(&geometry->optics, (int)width, (int)height);
  return TRUE;
}

/* A share of a side, as near to `centre` as it can lie. */
static CifSpan span_around(double centre, double share, int side) {
  double whole = (double)cif_span_of_pixels(side).length, length = MAX(1, round(whole * share));
  double start = round(centre * whole - length / 2);
  return (CifSpan){(gint64)CLAMP(start, 0, whole - length), (gint64)length};
}

/* `narrowing` is the view's aspect ratio over the picture's. */
static void choose_view(CifGeometry *geometry, const CifSettings *settings, double narrowing) {
  double zoom = settings->ops & CIF_OP_SCALE ? MAX(settings->zoom, 1) : 1;
  geometry->view_x =
      span_around(settings->center_x, MIN(narrowing, 1) / zoom, geometry->rotated.width);
  geometry->view_y =
      span_around(settings->center_y, MIN(1 / narrowing, 1) / zoom, geometry->rotated.height);
}

static gboolean scale_by_factor(CifGeometry *geometry, const CifSettings *settings,
                                GError **error) {
  CifShape output = geometry->rotated;
  if (settings->ops & CIF_OP_SCALE && settings->scale_factor > 0) {
    const CifFormat *format = &geometry->output_format;
    double width = round_side(output.width * settings->scale_factor, output.width, format->sub_x);
    double height =
        round_side(output.height * settings->scale_factor, output.height, format->sub_y);
    if (!cif_check_size(format, width, height, "scaled picture", error))
      return FALSE;
    output.width = (int)width;
    output.height = (int)height;
  }
  geometry->output = output;
  geometry->scaled = (CifRect){0, 0, output.width, output.height};
  choose_view(geometry, settings, 1);
  return TRUE;
}

CifShape cif_geometry_scaled_in_pixels(const CifGeometry *geometry, const CifSettings *settings) {
  CifShape shape = geometry->rotated;
  if (settings->ops & CIF_OP_SCALE && settings->scale_factor > 0) {
    shape.width = (int)nearest_multiple(shape.width * settings->scale_factor, 1);
    shape.height = (int)nearest_multiple(shape.height * settings->scale_factor, 1);
  }
  return shape;
}

CifShape cif_shape_from_video(const GstVideoInfo *video) {
  bool knows_aspect = video->par_n > 0 && video->par_d > 0;
  return (CifShape){video->width, video->height, knows_aspect ? video->par_n : 1,
                    knows_aspect ? video->par_d : 1};
}

static gboolean check_levels(const CifGeometry *geometry, const CifSettings *settings,
                             GError **error) {
  const CifFormat *input = &geometry->input_format;
  guint white = (guint)cif_format_white(input, settings->white_level);
  return !cif_format_uses_levels(input, &geometry->output_format) ||
         settings->black_level < white ||
         cif_fail(error, CIF_ERROR_INPUT, "black-level is %u; it must be below white, which is %u",
                  settings->black_level, white);
}

gboolean cif_geometry_init(CifGeometry *geometry, const CifSettings *settings,
                           const CifFormat *input_format, CifShape input,
                           const CifFormat *output_format, GError **error) {
  *geometry = (CifGeometry){.input_format = *input_format,
                            .output_format = *output_format,
                            .input = input,
                            .visible = {0, 0, input.width, input.height}};
  if (settings->ops & CIF_OP_TRANSLATE) {
    /* Anything further also leaves only fill, and could overflow. */
    geometry->offset_x = CLAMP(settings->offset_x, -2 * CIF_MAX_SIDE, 2 * CIF_MAX_SIDE);
    geometry->offset_y = CLAMP(settings->offset_y, -2 * CIF_MAX_SIDE, 2 * CIF_MAX_SIDE);
  }
  if (!cif_check_size(input_format, input.width, input.height, "input", error) ||
      !cif_check_conversion(input_format, output_format, error) ||
      !check_levels(geometry, settings, error) || !rectify(geometry, settings, error) ||
      !crop(geometry, settings, error))
    return FALSE;
  orient(geometry, settings);
  return rotate(geometry, settings, error) && scale_by_factor(geometry, settings, error);
}

static double display_aspect(CifShape shape) {
  return pixel_aspect(shape) * shape.width / shape.height;
}

int cif_shape_width_for(CifShape picture, CifShape frame, int unit) {
  double width = frame.height * display_aspect(picture) / pixel_aspect(frame);
  return (int)MIN(round_side(width, picture.width, unit), G_MAXINT);
}

int cif_shape_height_for(CifShape picture, CifShape frame, int unit) {
  double height = frame.width * pixel_aspect(frame) / display_aspect(picture);
  return (int)MIN(round_side(height, picture.height, unit), G_MAXINT);
}

bool cif_shape_fills(CifShape picture, CifShape frame, const CifFormat *format) {
  return frame.width == cif_shape_width_for(picture, frame, 1) ||
         frame.width == cif_shape_width_for(picture, frame, format->sub_x) ||
         frame.height == cif_shape_height_for(picture, frame, 1) ||
         frame.height == cif_shape_height_for(picture, frame, format->sub_y);
}

static CifRect letterbox(const CifGeometry *geometry) {
  CifShape frame = geometry->output;
  CifRect inner = {0, 0, frame.width, frame.height};
  if (cif_shape_fills(geometry->rotated, frame, &geometry->output_format))
    return inner;
  inner.width = MIN(cif_shape_width_for(geometry->rotated, frame, 1), frame.width);
  inner.height = MIN(cif_shape_height_for(geometry->rotated, frame, 1), frame.height);
  inner.x = GST_ROUND_DOWN_N((frame.width - inner.width) / 2, geometry->output_format.sub_x);
  inner.y = GST_ROUND_DOWN_N((frame.height - inner.height) / 2, geometry->output_format.sub_y);
  return inner;
}

gboolean cif_geometry_scale_to(CifGeometry *geometry, const CifSettings *settings, CifShape output,
                               GError **error) {
  if (!cif_check_size(&geometry->output_format, output.width, output.height, "output", error))
    return FALSE;
  if (output.par_n <= 0 || output.par_d <= 0)
    output.par_n = output.par_d = 1;
  /* A factor rounds each side by itself, which is no reason for borders or a cut. */
  bool as_asked =
      settings->scale_factor > 0 && pixel_aspect(output) == pixel_aspect(geometry->rotated);
  geometry->output = output;
  geometry->scaled = (CifRect){0, 0, output.width, output.height};
  if (!as_asked && settings->crop_to_fit)
    choose_view(geometry, settings, display_aspect(output) / display_aspect(geometry->rotated));
  else if (!as_asked && settings->add_borders)
    geometry->scaled = letterbox(geometry);
  return TRUE;
}

static bool scales_side(CifSpan view, int from, int to) {
  return from != to || !cif_span_is(view, from);
}

bool cif_geometry_scales_rows(const CifGeometry *geometry) {
  return scales_side(geometry->view_y, geometry->rotated.height, geometry->scaled.height);
}

bool cif_geometry_scales(const CifGeometry *geometry) {
  return scales_side(geometry->view_x, geometry->rotated.width, geometry->scaled.width) ||
         cif_geometry_scales_rows(geometry);
}

bool cif_geometry_keeps_pixels(const CifGeometry *geometry) {
  CifAffine map = cif_geometry_source(geometry);
  return !cif_optics_act(&geometry->optics) && map.xx == 1 && map.xy == 0 && map.x0 == 0 &&
         map.yx == 0 && map.yy == 1 && map.y0 == 0 &&
         geometry->crop.width == geometry->input.width &&
         geometry->crop.height == geometry->input.height &&
         geometry->output.width == geometry->input.width &&
         geometry->output.height == geometry->input.height;
}

CifAffine cif_orientation_source(CifOrientation orientation, int width, int height) {
  CifAffine unflip = {
      .xx = orientation.flip_x ? -1 : 1,
      .x0 = orientation.flip_x ? (orientation.transpose ? height : width) : 0,
      .yy = orientation.flip_y ? -1 : 1,
      .y0 = orientation.flip_y ? (orientation.transpose ? width : height) : 0,
  };
  return orientation.transpose ? cif_affine_then(unflip, (CifAffine){.xy = 1, .yx = 1}) : unflip;
}

static CifAffine translation(double x, double y) {
  return (CifAffine){1, 0, x, 0, 1, y};
}

CifAffine cif_geometry_rotation_source(const CifGeometry *geometry) {
  CifShape from = geometry->oriented, to = geometry->rotated;
  CifAffine map =
      cif_affine_then(translation(-to.width / 2.0, -to.height / 2.0), rotation(geometry));
  return cif_affine_then(map, translation(from.width / 2.0, from.height / 2.0));
}

CifRect cif_geometry_placed(const CifGeometry *geometry) {
  CifRect rect = geometry->scaled;
  rect.x += geometry->offset_x;
  rect.y += geometry->offset_y;
  return rect;
}

static double in_pixels(gint64 of_span) {
  return ldexp((double)of_span, -CIF_SPAN_BITS);
}

CifAffine cif_geometry_source(const CifGeometry *geometry) {
  CifRect rect = cif_geometry_placed(geometry), picture = geometry->crop;
  CifAffine unscale = {.xx = in_pixels(geometry->view_x.length) / rect.width,
                       .x0 = in_pixels(geometry->view_x.start),
                       .yy = in_pixels(geometry->view_y.length) / rect.height,
                       .y0 = in_pixels(geometry->view_y.start)};
  CifAffine map = cif_affine_then(translation(-rect.x, -rect.y), unscale);
  map = cif_affine_then(map, cif_geometry_rotation_source(geometry));
  map = cif_affine_then(
      map, cif_orientation_source(geometry->orientation, picture.width, picture.height));
  return cif_affine_then(map, translation(picture.x, picture.y));
}
