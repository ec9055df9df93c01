/* The properties of the tensor element. */
#pragma once

#include "core/parameter.h"

/* One of the filter's parameters, in other words. */
typedef struct {
  const char *name, *blurb;
  double initial; /* 0 keeps the filter's */
} CifBorrowed;

/* Each list ends with one that has no name. */
extern const CifParameter CIF_TENSOR_PARAMETERS[];
extern const CifBorrowed CIF_TENSOR_BORROWED[];
