#include "gst/common/properties.h"

#include "core/plan/ops.h"
#include "core/tensor/parameters.h"
#include "core/tensor/tensor.h"

enum { MAX_OPS = 32, MAX_PROPERTIES = 64 }; /* the bits of `op` and of `given` */

/* Filled from the table of ops. */
static GFlagsValue op_flags[1 + MAX_OPS + 1] = {{0, "Nothing", "none"}};

static const CifParameter PARAMETERS_OF_NO_OP[] = {
    {"op", "Operations",
     "What to do, joined by +. They run in the order of this list, with video-direction just "
     "before reflect",
     &CIF_FLAGS, CIF_SETTING(ops), .type_name = "GstCudaImgFilterOp", .values = op_flags},
    {"video-direction", "Video direction",
     "Needs no op: an exact turn or flip, as in videoflip; auto follows the image-orientation "
     "tag, and custom is identity",
     &CIF_DIRECTION, CIF_SETTING(direction), .initial = GST_VIDEO_ORIENTATION_IDENTITY},
    {"black-level", "Black level",
     "Conversion of grey or Bayer input to another depth or to colour: the value of black",
     &CIF_UINT, CIF_SETTING(black_level), .max = G_MAXUINT, .is_level = TRUE},
    {"post-stats", "Post statistics",
     "Post each output frame's mean, min and max in a cudaimgfilter element message", &CIF_BOOLEAN,
     CIF_SETTING(post_stats), .initial = FALSE},
    {0},
};

/* A property's id is its index plus 1. */
static struct {
  const CifParameter *parameter;
  guint ops; /* that use it */
} table[MAX_PROPERTIES];
static guint n_properties, n_of_filter;

static void add_to_table(const CifParameter *parameters, guint op) {
  for (const CifParameter *parameter = parameters; parameter->name; parameter++) {
    g_assert(n_properties < MAX_PROPERTIES);
    table[n_properties].parameter = parameter;
    table[n_properties++].ops = op | parameter->other_ops;
  }
}

static gpointer fill_tables(gpointer unused) {
  add_to_table(PARAMETERS_OF_NO_OP, 0);
  CIF_FOR_EACH_OP (row) {
    op_flags[1 + (row - cif_ops)] = (GFlagsValue){row->op, row->description, row->nick};
    add_to_table(row->parameters, row->op);
  }
  n_of_filter = n_properties;
  add_to_table(CIF_TENSOR_PARAMETERS, 0);
  return NULL;
}

static GOnce filled = G_ONCE_INIT;

static void install(GObjectClass *klass, guint index, const CifParameter *parameter) {
  g_object_class_install_property(klass, index + 1, parameter->kind->new_spec(parameter));
}

void cif_properties_install(GObjectClass *klass) {
  g_once(&filled, fill_tables, NULL);
  for (guint i = 0; i < n_of_filter; i++)
    install(klass, i, table[i].parameter);
}

static guint index_of(const char *name) {
  guint index = 0;
  while (!g_str_equal(table[index].parameter->name, name))
    index++;
  return index;
}

void cif_properties_install_for_tensor(GObjectClass *klass) {
  g_once(&filled, fill_tables, NULL);
  for (guint i = n_of_filter; i < n_properties; i++)
    install(klass, i, table[i].parameter);
  for (const CifBorrowed *borrowed = CIF_TENSOR_BORROWED; borrowed->name; borrowed++) {
    guint index = index_of(borrowed->name);
    CifParameter parameter = *table[index].parameter;
    parameter.blurb = borrowed->blurb;
    parameter.initial = borrowed->initial != 0 ? borrowed->initial : parameter.initial;
    install(klass, index, &parameter);
  }
}

void cif_properties_set(CifProperties *properties, guint id, const GValue *value) {
  const CifParameter *parameter = table[id - 1].parameter;
  parameter->kind->read(G_STRUCT_MEMBER_P(&properties->values, parameter->offset), value);
  properties->given |= G_GUINT64_CONSTANT(1) << (id - 1);
  if (properties->is_tensor)
    cif_tensor_complete_settings(&properties->values.settings);
}

void cif_properties_get(const CifProperties *properties, guint id, GValue *value) {
  const CifParameter *parameter = table[id - 1].parameter;
  parameter->kind->write((const guint8 *)&properties->values + parameter->offset, value);
}

void cif_properties_take_defaults(CifProperties *properties, GObjectClass *klass) {
  guint64 given = properties->given;
  for (guint i = 0; i < n_properties; i++) {
    GParamSpec *spec = g_object_class_find_property(klass, table[i].parameter->name);
    if (spec && !(given >> i & 1))
      cif_properties_set(properties, i + 1, g_param_spec_get_default_value(spec));
  }
  properties->given = given;
}

void cif_properties_clear(CifProperties *properties) {
  g_clear_pointer(&properties->values.regions.boxes, g_array_unref);
  g_clear_error(&properties->values.regions.error);
}

gboolean cif_properties_ignore_regions(const CifProperties *properties) {
  const CifValues *values = &properties->values;
  return !(values->settings.ops & CIF_OP_REDACT) &&
         (values->regions.boxes->len > 0 || values->regions.error);
}

static void append_needs(GString *text, guint ops, gboolean is_level) {
  const char *separator = "";
  CIF_FOR_EACH_OP (row) {
    if (ops & row->op) {
      g_string_append_printf(text, "%sop=%s", separator, row->nick);
      separator = " or ";
    }
  }
  if (is_level)
    g_string_append_printf(
        text, "%sa conversion of grey or Bayer input to another depth or to colour", separator);
}

char *cif_properties_find_unused(const CifProperties *properties, gboolean levels) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < n_properties; i++) {
    const CifParameter *parameter = table[i].parameter;
    /* Unused boxes are an error instead. */
    if (parameter->kind == &CIF_BOXES)
      continue;
    gboolean is_unused =
        (table[i].ops || parameter->is_level) && !(table[i].ops & properties->values.settings.ops);
    if (properties->given >> i & 1 && is_unused && parameter->is_level == levels) {
      g_string_append_printf(text, "%s%s does nothing without ", text->len ? "; " : "",
                             parameter->name);
      if (properties->is_tensor && table[i].ops == CIF_OP_REDACT)
        g_string_append(text, "source=regions");
      else
        append_needs(text, table[i].ops, levels);
    }
  }
  return g_string_free(text, text->len == 0);
}
