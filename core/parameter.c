#include "core/parameter.h"

#include "core/error.h"

#include <math.h>

#define LIVE (G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING)
#define ANIMATED (LIVE | GST_PARAM_CONTROLLABLE)

static GParamSpec *new_boolean(const CifParameter *p) {
  return g_param_spec_boolean(p->name, p->nick, p->blurb, p->initial != 0, ANIMATED);
}

static void read_boolean(gpointer field, const GValue *value) {
  *(gboolean *)field = g_value_get_boolean(value);
}

static void write_boolean(gconstpointer field, GValue *value) {
  g_value_set_boolean(value, *(const gboolean *)field);
}

const CifParameterKind CIF_BOOLEAN = {new_boolean, read_boolean, write_boolean};

static GParamSpec *new_int(const CifParameter *p) {
  return g_param_spec_int(p->name, p->nick, p->blurb, (int)p->min, (int)p->max, (int)p->initial,
                          ANIMATED);
}

static void read_int(gpointer field, const GValue *value) {
  *(int *)field = g_value_get_int(value);
}

static void write_int(gconstpointer field, GValue *value) {
  g_value_set_int(value, *(const int *)field);
}

const CifParameterKind CIF_INT = {new_int, read_int, write_int};

static GParamSpec *new_uint(const CifParameter *p) {
  return g_param_spec_uint(p->name, p->nick, p->blurb, (guint)p->min, (guint)p->max,
                           (guint)p->initial, ANIMATED);
}

static void read_uint(gpointer field, const GValue *value) {
  *(guint *)field = g_value_get_uint(value);
}

static void write_uint(gconstpointer field, GValue *value) {
  g_value_set_uint(value, *(const guint *)field);
}

const CifParameterKind CIF_UINT = {new_uint, read_uint, write_uint};

/* A double cannot hold the largest, so these have no maximum. */
static GParamSpec *new_uint64(const CifParameter *p) {
  return g_param_spec_uint64(p->name, p->nick, p->blurb, (guint64)p->min, G_MAXUINT64,
                             (guint64)p->initial, ANIMATED);
}

static void read_uint64(gpointer field, const GValue *value) {
  *(guint64 *)field = g_value_get_uint64(value);
}

static void write_uint64(gconstpointer field, GValue *value) {
  g_value_set_uint64(value, *(const guint64 *)field);
}

const CifParameterKind CIF_UINT64 = {new_uint64, read_uint64, write_uint64};

static GParamSpec *new_double(const CifParameter *p) {
  return g_param_spec_double(p->name, p->nick, p->blurb, p->min, p->max, p->initial, ANIMATED);
}

static void read_double(gpointer field, const GValue *value) {
  *(double *)field = g_value_get_double(value);
}

static void write_double(gconstpointer field, GValue *value) {
  g_value_set_double(value, *(const double *)field);
}

const CifParameterKind CIF_DOUBLE = {new_double, read_double, write_double};

static GParamSpec *new_flags(const CifParameter *p) {
  return g_param_spec_flags(p->name, p->nick, p->blurb,
                            g_flags_register_static(p->type_name, p->values), (guint)p->initial,
                            LIVE);
}

static void read_flags(gpointer field, const GValue *value) {
  *(guint *)field = g_value_get_flags(value);
}

static void write_flags(gconstpointer field, GValue *value) {
  g_value_set_flags(value, *(const guint *)field);
}

const CifParameterKind CIF_FLAGS = {new_flags, read_flags, write_flags};

static GParamSpec *new_enum(const CifParameter *p) {
  GType type = g_type_from_name(p->type_name);
  if (!type)
    type = g_enum_register_static(p->type_name, p->values);
  return g_param_spec_enum(p->name, p->nick, p->blurb, type, (int)p->initial, ANIMATED);
}

static void read_enum(gpointer field, const GValue *value) {
  *(int *)field = g_value_get_enum(value);
}

static void write_enum(gconstpointer field, GValue *value) {
  g_value_set_enum(value, *(const int *)field);
}

const CifParameterKind CIF_ENUM = {new_enum, read_enum, write_enum};

/* GstVideoDirection declares this one, as a construct property. */
static GParamSpec *new_direction(const CifParameter *p) {
  return g_param_spec_enum(p->name, p->nick, p->blurb, GST_TYPE_VIDEO_ORIENTATION_METHOD,
                           (int)p->initial, ANIMATED | G_PARAM_CONSTRUCT);
}

const CifParameterKind CIF_DIRECTION = {new_direction, read_enum, write_enum};

static GParamSpec *new_label(const CifParameter *p) {
  return g_param_spec_string(p->name, p->nick, p->blurb, NULL, LIVE);
}

static void read_label(gpointer field, const GValue *value) {
  *(GQuark *)field = g_quark_from_string(g_value_get_string(value));
}

static void write_label(gconstpointer field, GValue *value) {
  g_value_set_string(value, g_quark_to_string(*(const GQuark *)field));
}

const CifParameterKind CIF_LABEL = {new_label, read_label, write_label};

/* GLib copies every value for a validator, which for 200 boxes takes longer than the rest of a
 * frame. GStreamer's does nothing without a type for the elements. */
static void drop_validator(gpointer klass, gpointer unused) {
  G_PARAM_SPEC_CLASS(klass)->value_validate = NULL;
}

/* With a type for its elements, GLib would drop a wrong value and frames would go unredacted. */
static GParamSpec *new_array(const CifParameter *p) {
  static const char name[] = "GstCudaImgParamArray";
  GType type = g_type_from_name(name);
  if (!type)
    type = g_type_register_static_simple(GST_TYPE_PARAM_ARRAY_LIST, name, sizeof(GParamSpecClass),
                                         drop_validator, sizeof(GstParamSpecArray), NULL, 0);
  return g_param_spec_internal(type, p->name, p->nick, p->blurb, LIVE);
}

static gboolean parse_number(const GValue *value, double *number) {
  /* A transformation takes ten times as long. */
  if (G_VALUE_TYPE(value) == G_TYPE_INT) {
    *number = g_value_get_int(value);
    return TRUE;
  }
  GValue as_double = G_VALUE_INIT;
  g_value_init(&as_double, G_TYPE_DOUBLE);
  if (!g_value_transform(value, &as_double))
    return FALSE;
  *number = g_value_get_double(&as_double);
  return isfinite(*number);
}

static void read_numbers(gpointer field, const GValue *value) {
  CifNumbers numbers = {.count = gst_value_array_get_size(value)};
  for (guint i = 0; i < numbers.count; i++)
    if (i == CIF_MAX_NUMBERS || !parse_number(gst_value_array_get_value(value, i), &numbers.at[i]))
      numbers = (CifNumbers){.count = -1};
  *(CifNumbers *)field = numbers;
}

static void write_numbers(gconstpointer field, GValue *value) {
  const CifNumbers *numbers = field;
  GValue number = G_VALUE_INIT;
  g_value_init(&number, G_TYPE_DOUBLE);
  for (int i = 0; i < numbers->count; i++) {
    g_value_set_double(&number, numbers->at[i]);
    gst_value_array_append_value(value, &number);
  }
}

const CifParameterKind CIF_NUMBERS = {new_array, read_numbers, write_numbers};

static void read_points(gpointer field, const GValue *value) {
  CifNumbers numbers = {0};
  for (guint i = 0; i < gst_value_array_get_size(value) && numbers.count >= 0; i++) {
    const GValue *item = gst_value_array_get_value(value, i);
    CifNumbers point = {0};
    if (GST_VALUE_HOLDS_ARRAY(item))
      read_numbers(&point, item);
    if (point.count != 2 || numbers.count == CIF_MAX_NUMBERS) {
      numbers = (CifNumbers){.count = -1};
    } else {
      numbers.at[numbers.count++] = point.at[0];
      numbers.at[numbers.count++] = point.at[1];
    }
  }
  *(CifNumbers *)field = numbers;
}

static void write_points(gconstpointer field, GValue *value) {
  const CifNumbers *numbers = field;
  for (int i = 0; i < numbers->count; i += 2) {
    GValue point = G_VALUE_INIT;
    write_numbers(&(CifNumbers){{numbers->at[i], numbers->at[i + 1]}, 2},
                  g_value_init(&point, GST_TYPE_ARRAY));
    gst_value_array_append_and_take_value(value, &point);
  }
}

const CifParameterKind CIF_POINTS = {new_array, read_points, write_points};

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

static void read_boxes(gpointer field, const GValue *value) {
  CifBoxValue *list = field;
  g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(CifRect));
  g_array_set_size(boxes, gst_value_array_get_size(value));
  g_clear_error(&list->error);
  for (guint i = 0; i < boxes->len; i++)
    if (!parse_box(gst_value_array_get_value(value, i), &g_array_index(boxes, CifRect, i))) {
      g_set_error(&list->error, CIF_ERROR, CIF_ERROR_INPUT,
                  "Box %u of regions is not four numbers with no negative size; write "
                  "\"<<x,y,w,h>,<x,y,w,h>>\"",
                  i + 1);
      return;
    }
  g_clear_pointer(&list->boxes, g_array_unref);
  list->boxes = g_steal_pointer(&boxes);
}

static void write_boxes(gconstpointer field, GValue *value) {
  const GArray *boxes = ((const CifBoxValue *)field)->boxes;
  for (guint i = 0; i < boxes->len; i++) {
    CifRect box = g_array_index(boxes, CifRect, i);
    int fields[] = {box.x, box.y, box.width, box.height};
    GValue numbers = G_VALUE_INIT, number = G_VALUE_INIT;
    g_value_init(&numbers, GST_TYPE_ARRAY);
    g_value_init(&number, G_TYPE_INT);
    for (guint k = 0; k < 4; k++) {
      g_value_set_int(&number, fields[k]);
      gst_value_array_append_value(&numbers, &number);
    }
    gst_value_array_append_and_take_value(value, &numbers);
  }
}

const CifParameterKind CIF_BOXES = {new_array, read_boxes, write_boxes};
