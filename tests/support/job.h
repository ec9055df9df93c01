/* One frame through a new filter, between guarded buffers. */
#pragma once

#include "tests/support/reference.h"
#include "tests/support/rig.h"

typedef struct {
  const char *format;
  int width, height;
  const char *properties;
  const char *fields;     /* added to the input's caps */
  const char *to;         /* the format that downstream fixes */
  const char *downstream; /* its other fixed fields */
  Pattern pattern;
  guint32 seed;
  Layout input, output;
  gboolean offered_pool; /* the input comes from the filter's pool, not with `input`'s layout */
  gboolean own_output;   /* downstream has no pool, rather than one with `output`'s layout */
  const char *label;     /* printed first on failure */
} Job;

#define JOB(format_, width_, height_, ...)                                                         \
  (&(Job){.format = (format_), .width = (width_), .height = (height_), .properties = __VA_ARGS__})

#define CONVERSION(from, to_, width_, height_, ...)                                                \
  JOB(from, width_, height_, __VA_ARGS__, .to = (to_))

Image *job_input(const Job *job);
/* The output of one back end. */
GstSample *job_run(const Job *job, const Image *input, const char *backend);
/* The reference's output, in the colorimetry and siting that the caps of `output` state. */
Image *job_expected(const Job *job, const Image *input, GstSample *output);
/* The output of the back end under test, once it has matched the reference and, on CUDA, the CPU
 * back end's bytes. */
Image *job_check_image(const Job *job, const Image *input);
void job_check(const Job *job);
/* The same for an input of one colour, with a value for each channel. */
Image *job_check_flat(const Job *job, const int *values);

/* Forces a code path in the elements that start from now on; NULL lets them choose. */
void force_cpu_isa(const char *isa);
void force_kernels(const char *kernels);
extern const char *const cpu_isas[3]; /* the baseline first */
/* Fails unless the CPU back end, limited to `isa`, gives exactly `expected`. */
void assert_isa_agrees(const Job *job, const Image *input, const char *isa, const Image *expected);
