/* A property that shapes a frame, as data. Its kind names the functions that read and write it. */
#pragma once

#include "core/settings.h"

typedef struct CifParameter CifParameter;

typedef struct {
  GParamSpec *(*new_spec)(const CifParameter *parameter);
  void (*read)(gpointer field, const GValue *value);
  void (*write)(gconstpointer field, GValue *value);
} CifParameterKind;

struct CifParameter {
  const char *name, *nick, *blurb;
  const CifParameterKind *kind;
  gsize offset; /* of its field in CifValues */
  double min, max, initial;
  const char *type_name; /* of an enum or flags */
  gconstpointer values;  /* their GEnumValue or GFlagsValue */
  guint other_ops;       /* that use it, besides the one in whose row it is */
  gboolean is_level;     /* a conversion may use it, with no op */
};

/* A malformed value leaves the old boxes and an error, so that it cannot go unnoticed. */
typedef struct {
  GArray *boxes; /* CifRect; replaced, never changed */
  GError *error;
} CifBoxValue;

/* The values of all parameters. */
typedef struct {
  CifSettings settings;
  CifBoxValue regions;
} CifValues;

#define CIF_SETTING(field) .offset = G_STRUCT_OFFSET(CifValues, settings.field)

/* Fields of these types. */
extern const CifParameterKind CIF_BOOLEAN, CIF_INT, CIF_UINT, CIF_UINT64, CIF_DOUBLE, CIF_FLAGS,
    CIF_ENUM;

extern const CifParameterKind CIF_DIRECTION; /* a GstVideoOrientationMethod */
extern const CifParameterKind CIF_LABEL;     /* a GQuark; 0 for none */
extern const CifParameterKind CIF_POINTS;    /* CifNumbers, given in pairs */
extern const CifParameterKind CIF_NUMBERS;   /* CifNumbers; none at first */
extern const CifParameterKind CIF_BOXES;     /* a CifBoxValue */
