#include "gst/common/properties.h"

static const GFlagsValue OPS[] = {
    {0, "Nothing", "none"},
    {CIF_OP_REDACT, "Make boxes unreadable", "redact"},
    {CIF_OP_CROP, "Remove edges", "crop"},
    {CIF_OP_NEGATE, "Invert brightness and colour", "negate"},
    {CIF_OP_BLUR, "Gaussian blur", "blur"},
    {CIF_OP_REFLECT, "Mirror", "reflect"},
    {CIF_OP_ROTATE, "Turn about the centre", "rotate"},
    {CIF_OP_SCALE, "Resize", "scale"},
    {CIF_OP_TRANSLATE, "Move on the canvas", "translate"},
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
    {CIF_INTERPOLATION_LANCZOS, "Lanczos-3; rotation takes cubic instead", "lanczos"},
    {0},
};

#define SETTING(field) G_STRUCT_OFFSET(CifProperties, settings.field)

static const CifParameter PARAMETERS[] = {
    {"op", "Operations",
     "What to do, joined by +. They run in the order redact, crop, negate, blur, "
     "video-direction, reflect, rotate, scale, translate",
     &CIF_FLAGS, SETTING(ops), .type_name = "GstCudaImgFilterOp", .values = OPS},
    {"regions", "Regions",
     "op=redact: boxes in input pixels, \"<<x,y,w,h>,<x,y,w,h>>\", besides those of "
     "region-of-interest and detection metas",
     &CIF_BOXES, G_STRUCT_OFFSET(CifProperties, regions), .ops = CIF_OP_REDACT},
    {"region-type", "Region type",
     "op=redact: take only the metas with this label; unset takes all", &CIF_LABEL,
     SETTING(region_type), .ops = CIF_OP_REDACT},
    {"crop-left", "Crop left", "op=crop: pixels removed on the left", &CIF_INT, SETTING(crop_left),
     .max = G_MAXINT, .ops = CIF_OP_CROP},
    {"crop-right", "Crop right", "op=crop: pixels removed on the right", &CIF_INT,
     SETTING(crop_right), .max = G_MAXINT, .ops = CIF_OP_CROP},
    {"crop-top", "Crop top", "op=crop: pixels removed at the top", &CIF_INT, SETTING(crop_top),
     .max = G_MAXINT, .ops = CIF_OP_CROP},
    {"crop-bottom", "Crop bottom", "op=crop: pixels removed at the bottom", &CIF_INT,
     SETTING(crop_bottom), .max = G_MAXINT, .ops = CIF_OP_CROP},
    {"white-level", "White level",
     "op=negate and fill-color, grey formats: the value of white, such as 4095 for a 12-bit "
     "sensor; 0 is the format's maximum",
     &CIF_UINT, SETTING(white_level), .max = G_MAXUINT, .ops = CIF_OP_NEGATE},
    {"sigma", "Sigma", "op=blur: the standard deviation, in input pixels", &CIF_DOUBLE,
     SETTING(sigma), .max = 100, .initial = 2, .ops = CIF_OP_BLUR},
    {"video-direction", "Video direction",
     "Needs no op: an exact turn or flip, as in videoflip; auto follows the image-orientation "
     "tag, and custom is identity",
     &CIF_DIRECTION, SETTING(direction), .initial = GST_VIDEO_ORIENTATION_IDENTITY},
    {"flip", "Flip", "op=reflect: the sides that swap", &CIF_ENUM, SETTING(flip),
     .type_name = "GstCudaImgFilterFlip", .values = FLIPS, .initial = CIF_FLIP_HORIZONTAL,
     .ops = CIF_OP_REFLECT},
    {"angle", "Angle", "op=rotate: degrees, clockwise", &CIF_DOUBLE, SETTING(angle), .min = -360,
     .max = 360, .initial = 90, .ops = CIF_OP_ROTATE},
    {"canvas", "Canvas", "op=rotate: the size of the rotated frame", &CIF_ENUM, SETTING(canvas),
     .type_name = "GstCudaImgFilterCanvas", .values = CANVASES, .initial = CIF_CANVAS_AUTO,
     .ops = CIF_OP_ROTATE},
    {"scale-factor", "Scale factor",
     "op=scale: multiplies both sides; 0 takes the size from downstream caps", &CIF_DOUBLE,
     SETTING(scale_factor), .max = G_MAXDOUBLE, .ops = CIF_OP_SCALE},
    {"add-borders", "Add borders",
     "op=scale: letterbox, instead of stretching, when downstream's shape differs", &CIF_BOOLEAN,
     SETTING(add_borders), .initial = TRUE, .ops = CIF_OP_SCALE},
    {"interpolation", "Interpolation",
     "op=scale, op=rotate: the filter; all but nearest antialias when shrinking", &CIF_ENUM,
     SETTING(interpolation), .type_name = "GstCudaImgFilterInterpolation", .values = INTERPOLATIONS,
     .initial = CIF_INTERPOLATION_LINEAR, .ops = CIF_OP_SCALE | CIF_OP_ROTATE},
    {"offset-x", "Offset x", "op=translate: pixels to the right", &CIF_INT, SETTING(offset_x),
     .min = G_MININT, .max = G_MAXINT, .ops = CIF_OP_TRANSLATE},
    {"offset-y", "Offset y", "op=translate: pixels down", &CIF_INT, SETTING(offset_y),
     .min = G_MININT, .max = G_MAXINT, .ops = CIF_OP_TRANSLATE},
    {"fill-color", "Fill colour",
     "op=rotate, op=scale, op=translate: the colour of what the picture does not cover, as "
     "0xAARRGGBB",
     &CIF_UINT, SETTING(fill_color), .max = G_MAXUINT32, .initial = 0xff000000,
     .ops = CIF_OP_ROTATE | CIF_OP_SCALE | CIF_OP_TRANSLATE},
    {"post-stats", "Post statistics",
     "Post each output frame's mean, min and max in a cudaimgfilter element message", &CIF_BOOLEAN,
     SETTING(post_stats), .initial = FALSE},
};

enum { N_PARAMETERS = G_N_ELEMENTS(PARAMETERS) };
G_STATIC_ASSERT(N_PARAMETERS <= 64); /* the bits of `given` */

void cif_properties_install(GObjectClass *klass) {
  for (guint i = 0; i < N_PARAMETERS; i++)
    g_object_class_install_property(klass, i + 1, PARAMETERS[i].kind->new_spec(&PARAMETERS[i]));
}

void cif_properties_set(CifProperties *properties, guint id, const GValue *value) {
  const CifParameter *parameter = &PARAMETERS[id - 1];
  parameter->kind->read(G_STRUCT_MEMBER_P(properties, parameter->offset), value);
  properties->given |= G_GUINT64_CONSTANT(1) << (id - 1);
}

void cif_properties_get(const CifProperties *properties, guint id, GValue *value) {
  const CifParameter *parameter = &PARAMETERS[id - 1];
  parameter->kind->write((const guint8 *)properties + parameter->offset, value);
}

void cif_properties_take_defaults(CifProperties *properties, GObjectClass *klass) {
  guint64 given = properties->given;
  for (guint i = 0; i < N_PARAMETERS; i++) {
    GParamSpec *spec = g_object_class_find_property(klass, PARAMETERS[i].name);
    if (spec && !(given >> i & 1))
      cif_properties_set(properties, i + 1, g_param_spec_get_default_value(spec));
  }
  properties->given = given;
}

void cif_properties_clear(CifProperties *properties) {
  g_clear_pointer(&properties->regions.boxes, g_array_unref);
  g_clear_error(&properties->regions.error);
}

static void append_ops(GString *text, guint ops) {
  const char *separator = "";
  for (const GFlagsValue *op = OPS; op->value_nick; op++)
    if (ops & op->value) {
      g_string_append_printf(text, "%sop=%s", separator, op->value_nick);
      separator = " or ";
    }
}

char *cif_properties_find_unused(const CifProperties *properties) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < N_PARAMETERS && properties->settings.ops == 0; i++)
    if (properties->given >> i & 1 && PARAMETERS[i].ops) {
      g_string_append_printf(text, "%s%s does nothing without ", text->len ? "; " : "",
                             PARAMETERS[i].name);
      append_ops(text, PARAMETERS[i].ops);
    }
  return g_string_free(text, text->len == 0);
}
