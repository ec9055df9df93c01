/* Plans from short descriptions, and the groups of tests that ask for them. */
#pragma once

#include "core/plan/plan.h"

/* The input is 1280x720, so its chroma is left-sited. */
typedef struct {
  const char *from,
      *to; /* a format, and perhaps a colorimetry: "P010_10LE bt2100-pq"; or "tensor" */
  CifSettings settings;
  int width, height; /* downstream's, for op=scale without a factor */
  bool is_interlaced;
} Request;

CifPlan *request_plan(const Request *request);

void add_examples(void);
void add_rules(void);
void add_taps(void);
