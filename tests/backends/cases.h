/* The plans that the kernels are tested on. */
#pragma once

#include "core/plan/plan.h"

typedef struct {
  const char *name;
  int rounds; /* cases in a run of the usual length */
  /* NULL if the draw gave nothing valid. */
  CifPlan *(*draw)(GRand *rand, GstVideoFormat format, int round);
} CaseKind;

/* Ends with a kind that has no name. */
extern const CaseKind case_kinds[];

/* CifRect; none unless the plan redacts. Some overlap, and some are off the frame. */
GArray *case_boxes(GRand *rand, const CifPlan *plan);

/* Each of CIF_FORMATS in turn. */
GstVideoFormat case_format(int round);
