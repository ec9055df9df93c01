#pragma once

#include <glib.h>

/* Messages in this domain are written for users, and name the cause. */
#define CIF_ERROR g_quark_from_static_string("cudaimgfilter-error")

typedef enum {
  CIF_ERROR_INPUT,  /* a stream or a setting that cannot be processed */
  CIF_ERROR_MEMORY, /* an allocation failed */
  CIF_ERROR_DEVICE, /* CUDA is missing, or a call to it failed */
} CifError;

/* Sets *error and gives FALSE. */
#define cif_fail(error, code, ...) (g_set_error(error, CIF_ERROR, code, __VA_ARGS__), FALSE)
