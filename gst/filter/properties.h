/* The filter's properties that shape a frame, `op` to `post-stats`. */
#pragma once

#include "core/settings.h"

typedef struct {
  CifSettings settings;
  GArray *regions; /* CifRect; replaced, never changed */
  guint32 given;   /* a bit for each property that has been set */
} CifProperties;

/* Their ids count up from `first_id`; the functions below take an id less that. */
void cif_properties_install(GObjectClass *klass, guint first_id);

void cif_properties_init(CifProperties *properties);
void cif_properties_clear(CifProperties *properties);

/* Malformed `regions` set *error and leave the old value. */
void cif_properties_set(CifProperties *properties, guint index, const GValue *value,
                        GError **error);
void cif_properties_get(const CifProperties *properties, guint index, GValue *value);

/* A warning about parameters that were set although `op` is none; NULL if there are none. */
char *cif_properties_find_unused(const CifProperties *properties);
