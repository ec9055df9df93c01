#include "tools/settings.h"

#include "tools/report.h"

#include <gst/base/gstbasetransform.h>

/* GStreamer 1.28 skips the names that it does not know. */
static gboolean has_unknown_flag(GParamSpec *property, const char *text) {
  g_auto(GStrv) nicks = g_strsplit(text, "+", -1);
  for (char **nick = nicks; G_IS_PARAM_SPEC_FLAGS(property) && *nick; nick++)
    if (!g_flags_get_value_by_nick(G_PARAM_SPEC_FLAGS(property)->flags_class, *nick))
      return TRUE;
  return FALSE;
}

static void set_property(Job *job, const char *word) {
  g_auto(GStrv) parts = g_strsplit(word, "=", 2);
  if (g_strv_length(parts) != 2)
    fail("%s is not PROPERTY=VALUE; try --help", word);
  GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(job->element), parts[0]);
  /* Inherited ones, such as qos, could lose frames. */
  if (!property || !(property->flags & G_PARAM_WRITABLE) ||
      g_type_is_a(GST_TYPE_BASE_TRANSFORM, property->owner_type))
    fail("there is no property %s; gst-inspect-1.0 cudaimgfilter lists them", parts[0]);

  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, property->value_type);
  if (!*parts[1] || has_unknown_flag(property, parts[1]) ||
      !gst_value_deserialize_with_pspec(&value, parts[1], property) ||
      g_param_value_validate(property, &value))
    fail("%s cannot be \"%s\"; gst-inspect-1.0 cudaimgfilter lists its values", parts[0], parts[1]);
  g_object_set_property(G_OBJECT(job->element), property->name, &value);
  job->names_backend |=
      g_str_equal(property->name, "backend") || g_str_equal(property->name, "cuda-device-id");
}

static guint op_flag(const Job *job, const char *nick) {
  GParamSpec *op = g_object_class_find_property(G_OBJECT_GET_CLASS(job->element), "op");
  return g_flags_get_value_by_nick(G_PARAM_SPEC_FLAGS(op)->flags_class, nick)->value;
}

static gboolean is_zero(const GValue *number) {
  g_auto(GValue) real = G_VALUE_INIT;
  g_value_init(&real, G_TYPE_DOUBLE);
  return g_value_transform(number, &real) && g_value_get_double(&real) == 0;
}

/* The element allows these, since a detector may bring boxes. A file has none. */
static void refuse_idle_redaction(const Job *job) {
  g_auto(GValue) boxes = G_VALUE_INIT;
  g_value_init(&boxes, GST_TYPE_ARRAY);
  g_object_get_property(G_OBJECT(job->element), "regions", &boxes);
  if (gst_value_array_get_size(&boxes) == 0)
    fail("op=redact hides nothing without boxes of four numbers, as in "
         "'regions=<<x,y,width,height>>'");
  for (guint i = 0; i < gst_value_array_get_size(&boxes); i++) {
    const GValue *box = gst_value_array_get_value(&boxes, i);
    if (GST_VALUE_HOLDS_ARRAY(box) && gst_value_array_get_size(box) == 4 &&
        (is_zero(gst_value_array_get_value(box, 2)) || is_zero(gst_value_array_get_value(box, 3))))
      fail("box %u of regions is empty", i + 1);
  }
}

void settings_apply(Job *job) {
  for (char **word = job->options.properties; *word; word++)
    set_property(job, *word);

  guint ops;
  double factor;
  g_object_get(job->element, "op", &ops, "scale-factor", &factor, NULL);
  if (job->options.width || job->options.height) {
    if (factor > 0)
      fail("--size and scale-factor both set the size; give one of them");
    g_object_set(job->element, "op", ops | op_flag(job, "scale"), NULL);
  }
  job->redacts = (ops & op_flag(job, "redact")) != 0;
  if (job->redacts)
    refuse_idle_redaction(job);
}
