#include "core/plan/ops.h"

#include "core/plan/steps.h"

static bool always(const CifSettings *settings) {
  return true;
}

static bool rectifies(const CifSettings *settings, const CifGeometry *geometry) {
  return cif_optics_act(&geometry->optics);
}

static bool adjusts(const CifSettings *settings, const CifGeometry *geometry) {
  CifAdjustment by = settings->adjustment;
  return settings->ops & CIF_OP_ADJUST && (by.brightness != 0 || by.contrast != 1 ||
                                           by.saturation != 1 || by.hue != 0 || by.gamma != 1);
}

static bool sharpens(const CifSettings *settings, const CifGeometry *geometry) {
  return settings->ops & CIF_OP_SHARPEN && settings->sharpen_amount > 0 &&
         settings->sharpen_sigma > 0;
}

static bool crops(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->crop.width != geometry->rectified.width ||
         geometry->crop.height != geometry->rectified.height;
}

static bool crops_top(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->crop.y != 0;
}

static bool negates(const CifSettings *settings, const CifGeometry *geometry) {
  return settings->ops & CIF_OP_NEGATE;
}

static bool blurs(const CifSettings *settings, const CifGeometry *geometry) {
  return settings->ops & CIF_OP_BLUR && settings->sigma > 0;
}

static bool orients_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->orientation.transpose || geometry->orientation.flip_y;
}

static bool orients(const CifSettings *settings, const CifGeometry *geometry) {
  return orients_rows(settings, geometry) || geometry->orientation.flip_x;
}

static bool rotates(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->angle != 0;
}

static bool scales(const CifSettings *settings, const CifGeometry *geometry) {
  return cif_geometry_scales(geometry) || geometry->output.width != geometry->rotated.width ||
         geometry->output.height != geometry->rotated.height;
}

static bool scales_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return cif_geometry_scales_rows(geometry) || geometry->scaled.y != 0;
}

static bool translates(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->offset_x != 0 || geometry->offset_y != 0;
}

static bool translates_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->offset_y != 0;
}

static const GEnumValue REDACT_STYLES[] = {
    {CIF_REDACT_FILL, "Opaque fill-color, which leaks nothing", "fill"},
    {CIF_REDACT_BLUR, "A heavy blur, which candidate matching can see through", "blur"},
    {0},
};

static const GEnumValue LENS_MODELS[] = {
    {CIF_LENS_PINHOLE, "OpenCV's usual model, and ROS's plumb_bob and rational_polynomial",
     "pinhole"},
    {CIF_LENS_FISHEYE, "OpenCV's fisheye model, and ROS's equidistant", "fisheye"},
    {0},
};

static const GEnumValue FLIPS[] = {
    {CIF_FLIP_HORIZONTAL, "Left and right swap", "horizontal"},
    {CIF_FLIP_VERTICAL, "Top and bottom swap", "vertical"},
    {CIF_FLIP_BOTH, "Both swap", "both"},
    {0},
};

static const GEnumValue CANVASES[] = {
    {CIF_CANVAS_AUTO, "expand at right angles unless angle has a control binding, else keep",
     "auto"},
    {CIF_CANVAS_KEEP, "Keep the frame size", "keep"},
    {CIF_CANVAS_EXPAND, "Grow to hold the whole picture", "expand"},
    {0},
};

static const GEnumValue INTERPOLATIONS[] = {
    {CIF_INTERPOLATION_NEAREST, "The nearest pixel", "nearest"},
    {CIF_INTERPOLATION_LINEAR, "Triangle", "linear"},
    {CIF_INTERPOLATION_CUBIC, "Catmull-Rom", "cubic"},
    {CIF_INTERPOLATION_LANCZOS, "Lanczos-3; only scaling has it, and the other ops take cubic",
     "lanczos"},
    {0},
};

static const CifParameter REDACT_PARAMETERS[] = {
    {"regions", "Regions",
     "op=redact: boxes in input pixels, \"<<x,y,w,h>,<x,y,w,h>>\", besides those of "
     "region-of-interest and detection metas",
     &CIF_BOXES, .offset = G_STRUCT_OFFSET(CifValues, regions)},
    {"region-type", "Region type",
     "op=redact: take only the metas with these labels, separated by commas; unset takes all",
     &CIF_LABEL, CIF_SETTING(region_type)},
    {"redact-style", "Redaction style", "op=redact: what a box becomes", &CIF_ENUM,
     CIF_SETTING(redact_style), .type_name = "GstCudaImgFilterRedactStyle", .values = REDACT_STYLES,
     .initial = CIF_REDACT_FILL},
    {"redact-margin", "Redaction margin",
     "op=redact: each box grows on every side by this fraction of its size", &CIF_DOUBLE,
     CIF_SETTING(redact_margin), .max = 100},
    {"redact-hold", "Redaction hold",
     "op=redact: nanoseconds for which a detector's box stays hidden after its frame", &CIF_UINT64,
     CIF_SETTING(redact_hold)},
    {0},
};

/* The ops that sample between pixels, with fill beyond the picture. */
enum { WARPS = CIF_OP_UNDISTORT | CIF_OP_PERSPECTIVE | CIF_OP_ROTATE };

static const CifParameter UNDISTORT_PARAMETERS[] = {
    {"camera-matrix", "Camera matrix",
     "op=undistort: \"<fx,fy,cx,cy>\" in input pixels, as OpenCV calibrates them", &CIF_NUMBERS,
     CIF_SETTING(camera_matrix)},
    {"distortion", "Distortion",
     "op=undistort: the first 4, 5 or all of \"<k1,k2,p1,p2,k3,k4,k5,k6>\"; for a fisheye, "
     "\"<k1,k2,k3,k4>\"",
     &CIF_NUMBERS, CIF_SETTING(distortion)},
    {"lens-model", "Lens model", "op=undistort: what the distortion's numbers mean", &CIF_ENUM,
     CIF_SETTING(lens_model), .type_name = "GstCudaImgFilterLensModel", .values = LENS_MODELS},
    {"undistort-zoom", "Undistortion's zoom",
     "op=undistort: multiplies the result's focal lengths; below 1 shows more", &CIF_DOUBLE,
     CIF_SETTING(undistort_zoom), .min = 0.01, .max = 100, .initial = 1},
    {0},
};

static const CifParameter PERSPECTIVE_PARAMETERS[] = {
    {"corners", "Corners",
     "op=perspective: the quadrilateral that becomes the picture, clockwise from its top left: "
     "\"<<x,y>,<x,y>,<x,y>,<x,y>>\"",
     &CIF_POINTS, CIF_SETTING(corners)},
    {0},
};

static const CifParameter CROP_PARAMETERS[] = {
    {"crop-left", "Crop left", "op=crop: pixels removed on the left", &CIF_INT,
     CIF_SETTING(crop_left), .max = G_MAXINT},
    {"crop-right", "Crop right", "op=crop: pixels removed on the right", &CIF_INT,
     CIF_SETTING(crop_right), .max = G_MAXINT},
    {"crop-top", "Crop top", "op=crop: pixels removed at the top", &CIF_INT, CIF_SETTING(crop_top),
     .max = G_MAXINT},
    {"crop-bottom", "Crop bottom", "op=crop: pixels removed at the bottom", &CIF_INT,
     CIF_SETTING(crop_bottom), .max = G_MAXINT},
    {0},
};

static const CifParameter NEGATE_PARAMETERS[] = {
    {"white-level", "White level",
     "Grey or Bayer input: the value of white for negation, adjustment, fill and conversion, such "
     "as 4095 for a 12-bit sensor; 0 is the format's maximum",
     &CIF_UINT, CIF_SETTING(white_level), .max = G_MAXUINT,
     .other_ops =
         CIF_OP_REDACT | WARPS | CIF_OP_ADJUST | CIF_OP_SHARPEN | CIF_OP_SCALE | CIF_OP_TRANSLATE,
     .is_level = TRUE},
    {0},
};

static const CifParameter ADJUST_PARAMETERS[] = {
    {"brightness", "Brightness", "op=adjust: added to luma, as in videobalance", &CIF_DOUBLE,
     CIF_SETTING(adjustment.brightness), .min = -1, .max = 1},
    {"contrast", "Contrast", "op=adjust: multiplies luma's distance from black", &CIF_DOUBLE,
     CIF_SETTING(adjustment.contrast), .max = 2, .initial = 1},
    {"saturation", "Saturation", "op=adjust: multiplies chroma", &CIF_DOUBLE,
     CIF_SETTING(adjustment.saturation), .max = 2, .initial = 1},
    {"hue", "Hue", "op=adjust: turns chroma, by half a circle at 1", &CIF_DOUBLE,
     CIF_SETTING(adjustment.hue), .min = -1, .max = 1},
    {"gamma", "Gamma",
     "op=adjust: luma, from 0 to 1, is raised to 1 over this; above 1 lifts shadows", &CIF_DOUBLE,
     CIF_SETTING(adjustment.gamma), .min = 0.1, .max = 10, .initial = 1},
    {0},
};

static const CifParameter SHARPEN_PARAMETERS[] = {
    {"sharpen-amount", "Sharpening's amount",
     "op=sharpen: the share of the detail that is added again", &CIF_DOUBLE,
     CIF_SETTING(sharpen_amount), .max = 10, .initial = 1},
    {"sharpen-sigma", "Sharpening's sigma",
     "op=sharpen: detail is what a blur of this sigma removes", &CIF_DOUBLE,
     CIF_SETTING(sharpen_sigma), .max = 100, .initial = 1},
    {0},
};

static const CifParameter BLUR_PARAMETERS[] = {
    {"sigma", "Sigma", "op=blur: the standard deviation, in input pixels", &CIF_DOUBLE,
     CIF_SETTING(sigma), .max = 100, .initial = 2},
    {0},
};

static const CifParameter REFLECT_PARAMETERS[] = {
    {"flip", "Flip", "op=reflect: the sides that swap", &CIF_ENUM, CIF_SETTING(flip),
     .type_name = "GstCudaImgFilterFlip", .values = FLIPS, .initial = CIF_FLIP_HORIZONTAL},
    {0},
};

static const CifParameter ROTATE_PARAMETERS[] = {
    {"angle", "Angle", "op=rotate: degrees, clockwise", &CIF_DOUBLE, CIF_SETTING(angle),
     .min = -360, .max = 360, .initial = 90},
    {"canvas", "Canvas", "op=rotate: the size of the rotated frame", &CIF_ENUM, CIF_SETTING(canvas),
     .type_name = "GstCudaImgFilterCanvas", .values = CANVASES, .initial = CIF_CANVAS_AUTO},
    {0},
};

static const CifParameter SCALE_PARAMETERS[] = {
    {"scale-factor", "Scale factor",
     "op=scale: multiplies both sides; 0 takes the size from downstream caps", &CIF_DOUBLE,
     CIF_SETTING(scale_factor), .max = G_MAXDOUBLE},
    {"add-borders", "Add borders",
     "op=scale: letterbox, instead of stretching, when downstream's shape differs", &CIF_BOOLEAN,
     CIF_SETTING(add_borders), .initial = TRUE},
    {"crop-to-fit", "Crop to fit",
     "op=scale: cut the overhang, instead of adding borders or stretching, when downstream's shape "
     "differs",
     &CIF_BOOLEAN, CIF_SETTING(crop_to_fit), .initial = FALSE},
    {"zoom", "Zoom", "op=scale: divides both sides of the view; the output's size stays",
     &CIF_DOUBLE, CIF_SETTING(zoom), .min = 1, .max = 1000, .initial = 1},
    {"center-x", "Centre x", "op=scale: the view's centre, as a fraction of the picture's width",
     &CIF_DOUBLE, CIF_SETTING(center_x), .max = 1, .initial = 0.5},
    {"center-y", "Centre y", "op=scale: the view's centre, as a fraction of the picture's height",
     &CIF_DOUBLE, CIF_SETTING(center_y), .max = 1, .initial = 0.5},
    {"interpolation", "Interpolation",
     "op=scale, op=rotate, op=undistort, op=perspective: the filter; all but nearest antialias "
     "when scaling down",
     &CIF_ENUM, CIF_SETTING(interpolation), .type_name = "GstCudaImgFilterInterpolation",
     .values = INTERPOLATIONS, .initial = CIF_INTERPOLATION_LINEAR, .other_ops = WARPS},
    {0},
};

static const CifParameter TRANSLATE_PARAMETERS[] = {
    {"offset-x", "Offset x", "op=translate: pixels to the right", &CIF_INT, CIF_SETTING(offset_x),
     .min = G_MININT, .max = G_MAXINT},
    {"offset-y", "Offset y", "op=translate: pixels down", &CIF_INT, CIF_SETTING(offset_y),
     .min = G_MININT, .max = G_MAXINT},
    {"fill-color", "Fill colour",
     "op=redact, op=undistort, op=perspective, op=rotate, op=scale, op=translate: the colour of "
     "boxes and of what the picture does not cover, as 0xAARRGGBB",
     &CIF_UINT, CIF_SETTING(fill_color), .max = G_MAXUINT32, .initial = 0xff000000,
     .other_ops = CIF_OP_REDACT | WARPS | CIF_OP_SCALE},
    {0},
};

/* Reflection's row also does `video-direction` and exact turns, which the geometry joins to it.
 * Likewise, perspective's also undistorts. */
const CifOpRow cif_ops[] = {
    {CIF_OP_REDACT, "redact", "Make boxes unreadable", REDACT_PARAMETERS, NULL, NULL, NULL,
     cif_step_redact},
    {CIF_OP_UNDISTORT, "undistort", "Correct a lens", UNDISTORT_PARAMETERS, NULL, NULL, NULL, NULL},
    {CIF_OP_PERSPECTIVE, "perspective", "Make a quadrilateral the whole picture",
     PERSPECTIVE_PARAMETERS, always, rectifies, rectifies, cif_step_rectify},
    {CIF_OP_CROP, "crop", "Remove edges", CROP_PARAMETERS, always, crops, crops_top, cif_step_crop},
    {CIF_OP_NEGATE, "negate", "Invert brightness and colour", NEGATE_PARAMETERS, NULL, negates,
     NULL, cif_step_negate},
    {CIF_OP_ADJUST, "adjust", "Brightness, contrast, saturation, hue and gamma", ADJUST_PARAMETERS,
     NULL, adjusts, NULL, cif_step_adjust},
    {CIF_OP_BLUR, "blur", "Gaussian blur", BLUR_PARAMETERS, NULL, blurs, blurs, cif_step_blur},
    {CIF_OP_SHARPEN, "sharpen", "Unsharp mask", SHARPEN_PARAMETERS, NULL, sharpens, sharpens,
     cif_step_sharpen},
    {CIF_OP_REFLECT, "reflect", "Mirror", REFLECT_PARAMETERS, NULL, orients, orients_rows,
     cif_step_orient},
    {CIF_OP_ROTATE, "rotate", "Turn about the centre", ROTATE_PARAMETERS,
     cif_settings_expand_canvas, rotates, rotates, cif_step_rotate},
    {CIF_OP_SCALE, "scale", "Resize", SCALE_PARAMETERS, always, scales, scales_rows,
     cif_step_scale},
    {CIF_OP_TRANSLATE, "translate", "Move on the canvas", TRANSLATE_PARAMETERS, NULL, translates,
     translates_rows, NULL},
};

const int cif_n_ops = G_N_ELEMENTS(cif_ops);

bool cif_ops_resize(const CifSettings *settings) {
  CIF_FOR_EACH_OP (row) {
    if (settings->ops & row->op && row->resizes && row->resizes(settings))
      return true;
  }
  return false;
}

bool cif_ops_are_idle(const CifSettings *settings, const CifGeometry *geometry) {
  CIF_FOR_EACH_OP (row) {
    if (row->acts && row->acts(settings, geometry))
      return false;
  }
  return !cif_format_converts(&geometry->input_format, &geometry->output_format);
}

bool cif_ops_keep_rows(const CifSettings *settings, const CifGeometry *geometry) {
  CIF_FOR_EACH_OP (row) {
    if (row->mixes_rows && row->mixes_rows(settings, geometry))
      return false;
  }
  return true;
}
