#include "gst/filter/properties.h"

#include "core/error.h"

#include <math.h>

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

typedef struct {
  GParamSpec *spec;
  gsize offset;   /* in CifSettings */
  const char *op; /* that it needs; NULL for none */
} Property;

enum { MAX_PROPERTIES = 32 }; /* the bits of `given` */
static Property table[MAX_PROPERTIES];
static guint n_properties;

#define LIVE (G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING)
#define ANIMATED (LIVE | GST_PARAM_CONTROLLABLE)
#define FIELD(name) G_STRUCT_OFFSET(CifSettings, name)

static void add(gsize offset, const char *op, GParamSpec *spec) {
  table[n_properties++] = (Property){spec, offset, op};
}

static void add_crop(gsize offset, const char *name, const char *nick, const char *blurb) {
  add(offset, "crop", g_param_spec_int(name, nick, blurb, 0, G_MAXINT, 0, ANIMATED));
}

static void describe_pixel_steps(void) {
  /* With a type for its elements, GLib would drop a wrong value and frames would go unredacted. */
  add(0, "redact",
      gst_param_spec_array("regions", "Regions",
                           "op=redact: boxes in input pixels, \"<<x,y,w,h>,<x,y,w,h>>\", besides "
                           "those of region-of-interest and detection metas",
                           NULL, LIVE));
  add(FIELD(region_type), "redact",
      g_param_spec_string("region-type", "Region type",
                          "op=redact: take only the metas with this label; unset takes all", NULL,
                          LIVE));
  add_crop(FIELD(crop_left), "crop-left", "Crop left", "op=crop: pixels removed on the left");
  add_crop(FIELD(crop_right), "crop-right", "Crop right", "op=crop: pixels removed on the right");
  add_crop(FIELD(crop_top), "crop-top", "Crop top", "op=crop: pixels removed at the top");
  add_crop(FIELD(crop_bottom), "crop-bottom", "Crop bottom",
           "op=crop: pixels removed at the bottom");
  add(FIELD(white_level), "negate",
      g_param_spec_uint("white-level", "White level",
                        "op=negate and fill-color, grey formats: the value of white, such as 4095 "
                        "for a 12-bit sensor; 0 is the format's maximum",
                        0, G_MAXUINT, 0, ANIMATED));
  add(FIELD(sigma), "blur",
      g_param_spec_double("sigma", "Sigma", "op=blur: the standard deviation, in input pixels", 0,
                          100, 2, ANIMATED));
}

static void describe_geometry_steps(void) {
  add(FIELD(direction), NULL,
      g_param_spec_enum("video-direction", "Video direction",
                        "Needs no op: an exact turn or flip, as in videoflip; auto follows the "
                        "image-orientation tag, and custom is identity",
                        GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_IDENTITY,
                        ANIMATED | G_PARAM_CONSTRUCT));
  add(FIELD(flip), "reflect",
      g_param_spec_enum("flip", "Flip", "op=reflect: the sides that swap",
                        g_enum_register_static("GstCudaImgFilterFlip", FLIPS), CIF_FLIP_HORIZONTAL,
                        ANIMATED));
  add(FIELD(angle), "rotate",
      g_param_spec_double("angle", "Angle", "op=rotate: degrees, clockwise", -360, 360, 90,
                          ANIMATED));
  add(FIELD(canvas), "rotate",
      g_param_spec_enum("canvas", "Canvas", "op=rotate: the size of the rotated frame",
                        g_enum_register_static("GstCudaImgFilterCanvas", CANVASES), CIF_CANVAS_AUTO,
                        ANIMATED));
  add(FIELD(scale_factor), "scale",
      g_param_spec_double("scale-factor", "Scale factor",
                          "op=scale: multiplies both sides; 0 takes the size from downstream caps",
                          0, G_MAXDOUBLE, 0, ANIMATED));
  add(FIELD(add_borders), "scale",
      g_param_spec_boolean(
          "add-borders", "Add borders",
          "op=scale: letterbox, instead of stretching, when downstream's shape differs", TRUE,
          ANIMATED));
  add(FIELD(interpolation), "scale or op=rotate",
      g_param_spec_enum("interpolation", "Interpolation",
                        "op=scale, op=rotate: the filter; all but nearest antialias when shrinking",
                        g_enum_register_static("GstCudaImgFilterInterpolation", INTERPOLATIONS),
                        CIF_INTERPOLATION_LINEAR, ANIMATED));
  add(FIELD(offset_x), "translate",
      g_param_spec_int("offset-x", "Offset x", "op=translate: pixels to the right", G_MININT,
                       G_MAXINT, 0, ANIMATED));
  add(FIELD(offset_y), "translate",
      g_param_spec_int("offset-y", "Offset y", "op=translate: pixels down", G_MININT, G_MAXINT, 0,
                       ANIMATED));
  add(FIELD(fill_color), "rotate, op=scale or op=translate",
      g_param_spec_uint(
          "fill-color", "Fill colour",
          "op=rotate, op=scale, op=translate: the colour of what the picture does not "
          "cover, as 0xAARRGGBB",
          0, G_MAXUINT32, 0xff000000, ANIMATED));
}

void cif_properties_install(GObjectClass *klass, guint first_id) {
  add(FIELD(ops), NULL,
      g_param_spec_flags(
          "op", "Operations",
          "What to do, joined by +. They run in the order redact, crop, negate, blur, "
          "video-direction, reflect, rotate, scale, translate",
          g_flags_register_static("GstCudaImgFilterOp", OPS), 0, LIVE));
  describe_pixel_steps();
  describe_geometry_steps();
  add(FIELD(post_stats), NULL,
      g_param_spec_boolean(
          "post-stats", "Post statistics",
          "Post each output frame's mean, min and max in a cudaimgfilter element message", FALSE,
          ANIMATED));
  for (guint i = 0; i < n_properties; i++)
    g_object_class_install_property(klass, first_id + i, table[i].spec);
}

static gboolean parse_number(const GValue *value, double *number) {
  GValue as_double = G_VALUE_INIT;
  g_value_init(&as_double, G_TYPE_DOUBLE);
  if (!g_value_transform(value, &as_double))
    return FALSE;
  *number = g_value_get_double(&as_double);
  return isfinite(*number);
}

/* Detectors give fractions, which are rounded outwards. */
static void cover(double start, double length, int *whole_start, int *whole_length) {
  *whole_start = (int)CLAMP(floor(start), G_MININT, G_MAXINT);
  *whole_length = length > 0 ? (int)CLAMP(ceil(start + length) - *whole_start, 0, G_MAXINT) : 0;
}

static gboolean parse_box(const GValue *value, CifRect *box) {
  double numbers[4];
  if (!GST_VALUE_HOLDS_ARRAY(value) || gst_value_array_get_size(value) != 4)
    return FALSE;
  for (guint i = 0; i < 4; i++)
    if (!parse_number(gst_value_array_get_value(value, i), &numbers[i]))
      return FALSE;
  cover(numbers[0], numbers[2], &box->x, &box->width);
  cover(numbers[1], numbers[3], &box->y, &box->height);
  return numbers[2] >= 0 && numbers[3] >= 0;
}

static gboolean set_regions(CifProperties *properties, const GValue *boxes, GError **error) {
  g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(CifRect));
  g_array_set_size(regions, gst_value_array_get_size(boxes));
  for (guint i = 0; i < regions->len; i++)
    if (!parse_box(gst_value_array_get_value(boxes, i), &g_array_index(regions, CifRect, i)))
      return cif_fail(error, CIF_ERROR_INPUT,
                      "Box %u of regions is not four numbers with no negative size; write "
                      "\"<<x,y,w,h>,<x,y,w,h>>\"",
                      i + 1);
  g_clear_pointer(&properties->regions, g_array_unref);
  properties->regions = g_steal_pointer(&regions);
  return TRUE;
}

static void get_regions(const CifProperties *properties, GValue *boxes) {
  for (guint i = 0; i < properties->regions->len; i++) {
    CifRect box = g_array_index(properties->regions, CifRect, i);
    int fields[] = {box.x, box.y, box.width, box.height};
    GValue numbers = G_VALUE_INIT, number = G_VALUE_INIT;
    g_value_init(&numbers, GST_TYPE_ARRAY);
    g_value_init(&number, G_TYPE_INT);
    for (guint k = 0; k < 4; k++) {
      g_value_set_int(&number, fields[k]);
      gst_value_array_append_value(&numbers, &number);
    }
    gst_value_array_append_and_take_value(boxes, &numbers);
  }
}

void cif_properties_set(CifProperties *properties, guint index, const GValue *value,
                        GError **error) {
  gpointer field = G_STRUCT_MEMBER_P(&properties->settings, table[index].offset);
  properties->given |= 1U << index;
  if (GST_VALUE_HOLDS_ARRAY(value))
    set_regions(properties, value, error);
  else if (G_VALUE_HOLDS_DOUBLE(value))
    *(double *)field = g_value_get_double(value);
  else if (G_VALUE_HOLDS_STRING(value))
    *(GQuark *)field = g_quark_from_string(g_value_get_string(value));
  else if (G_VALUE_HOLDS_FLAGS(value))
    *(guint *)field = g_value_get_flags(value);
  else if (G_VALUE_HOLDS_UINT(value))
    *(guint *)field = g_value_get_uint(value);
  else if (G_VALUE_HOLDS_ENUM(value))
    *(int *)field = g_value_get_enum(value);
  else
    *(int *)field = G_VALUE_HOLDS_INT(value) ? g_value_get_int(value) : g_value_get_boolean(value);
}

void cif_properties_get(const CifProperties *properties, guint index, GValue *value) {
  gconstpointer field = (const guint8 *)&properties->settings + table[index].offset;
  if (GST_VALUE_HOLDS_ARRAY(value))
    get_regions(properties, value);
  else if (G_VALUE_HOLDS_DOUBLE(value))
    g_value_set_double(value, *(const double *)field);
  else if (G_VALUE_HOLDS_STRING(value))
    g_value_set_string(value, g_quark_to_string(*(const GQuark *)field));
  else if (G_VALUE_HOLDS_FLAGS(value))
    g_value_set_flags(value, *(const guint *)field);
  else if (G_VALUE_HOLDS_UINT(value))
    g_value_set_uint(value, *(const guint *)field);
  else if (G_VALUE_HOLDS_ENUM(value))
    g_value_set_enum(value, *(const int *)field);
  else if (G_VALUE_HOLDS_INT(value))
    g_value_set_int(value, *(const int *)field);
  else
    g_value_set_boolean(value, *(const int *)field);
}

void cif_properties_init(CifProperties *properties) {
  *properties = (CifProperties){0};
  for (guint i = 0; i < n_properties; i++)
    cif_properties_set(properties, i, g_param_spec_get_default_value(table[i].spec), NULL);
  properties->given = 0;
}

void cif_properties_clear(CifProperties *properties) {
  g_clear_pointer(&properties->regions, g_array_unref);
}

char *cif_properties_find_unused(const CifProperties *properties) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < n_properties && properties->settings.ops == 0; i++)
    if (properties->given & 1U << i && table[i].op)
      g_string_append_printf(text, "%s%s does nothing without op=%s", text->len ? "; " : "",
                             table[i].spec->name, table[i].op);
  return g_string_free(text, text->len == 0);
}
