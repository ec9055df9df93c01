/* The properties that shape a frame, `op` to `post-stats`. */
#pragma once

#include "core/parameter.h"

/* It starts zeroed. */
typedef struct {
  CifValues values;
  guint64 given; /* a bit for each property that has been set */
  gboolean is_tensor;
} CifProperties;

/* The filter's, or the tensor element's. Their ids count up from 1. */
void cif_properties_install(GObjectClass *klass);
void cif_properties_install_for_tensor(GObjectClass *klass);

/* Gives the class's defaults to those that have not been set. */
void cif_properties_take_defaults(CifProperties *properties, GObjectClass *klass);
void cif_properties_clear(CifProperties *properties);

void cif_properties_set(CifProperties *properties, guint id, const GValue *value);
void cif_properties_get(const CifProperties *properties, guint id, GValue *value);

/* Whether `regions` asks for boxes, well or badly, while `op` lacks redact. */
gboolean cif_properties_ignore_regions(const CifProperties *properties);

/* A warning about parameters that were set without any op that uses them; NULL if there are none.
 * It is either about the levels, which a conversion may yet use, or about all the others. */
char *cif_properties_find_unused(const CifProperties *properties, gboolean levels);
