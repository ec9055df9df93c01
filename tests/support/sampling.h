/* The reference's resampling: float64, one sample at a time, straight from the definitions.
 * Coordinates are in samples of the channel; sample i covers [i, i + 1). */
#pragma once

#include "tests/support/image.h"

typedef enum { KERNEL_NEAREST, KERNEL_LINEAR, KERNEL_CUBIC, KERNEL_LANCZOS } Kernel;

/* The weights that make one output sample from inputs `first` to `first + count - 1`. */
typedef struct {
  int first, count;
  double *weights;
} Taps;

/* An empty array of Taps; an axis gets one for each output sample. */
GArray *axis_new(void);
void axis_add_copy(GArray *axis, int index);
/* The kernel at `centre`, stretched by `ratio` if above 1, without the taps beyond the edge. */
void axis_add_kernel(GArray *axis, Kernel kernel, double centre, double ratio, int size);
/* A Gaussian around sample `index`, with the edge samples repeated. */
void axis_add_gaussian(GArray *axis, double sigma, int index, int size);

/* These round and clamp to the format, and add the step's error to the input's slack. */
void filter_channel(const Format *format, const Channel *in, const GArray *columns,
                    const GArray *rows, Channel *out);
/* Makes `out` at x,y from `in` at u,v, with `fill` beyond its edges. */
void interpolate_sample(const Format *format, const Channel *in, Kernel kernel, int fill, double u,
                        double v, Channel *out, int x, int y);
