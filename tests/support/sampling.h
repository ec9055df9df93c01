/* The reference's resampling: float64, one sample at a time, straight from the definitions.
 * Coordinates are in samples of the channel; sample i covers [i, i + 1). */
#pragma once

#include "tests/support/image.h"

typedef enum { KERNEL_NEAREST, KERNEL_LINEAR, KERNEL_CUBIC, KERNEL_LANCZOS } Kernel;

/* The weights that make one output sample from `count` inputs, `step` apart. */
typedef struct {
  int first, count, step;
  double *weights;
} Taps;

/* A value that is not rounded yet, and how far it may be off. */
typedef struct {
  double value, slack;
} Estimate;

/* The part of a picture that is scaled, in pixels. */
typedef struct {
  double x, y, width, height;
} View;

/* One axis of one input channel, and of the output channel that it is resampled for. */
typedef struct {
  Grid from, to;
  int n_from, n_to; /* samples */
  double ratio;     /* input pixels to an output pixel */
  double origin;    /* the input pixel at the output's edge */
} Resampling;

double to_pixels(Grid grid, int sample);
double to_samples(Grid grid, double pixels);

/* An empty array of Taps; an axis gets one for each output sample. */
GArray *axis_new(void);
void axis_add_copy(GArray *axis, int index);
/* The kernel at `centre`, stretched by `ratio` if above 1, without the taps beyond the edge. */
void axis_add_kernel(GArray *axis, Kernel kernel, double centre, double ratio, int size);
/* The taps of output sample `index`. */
void axis_add_resampled(GArray *axis, Kernel kernel, const Resampling *r, int index);
/* A Gaussian around sample `index`, with the edge samples repeated. */
void axis_add_gaussian(GArray *axis, double sigma, int index, int size);

/* Turns the latest taps, made for the rows of one field, into taps for the rows of its frame. */
void axis_move_to_field(GArray *axis, int field);
gboolean axis_only_copies(const GArray *axis);

/* How far one filtering step may be off. */
int step_error(const Format *format);

/* The alpha that weights a channel, on that channel's grid. Zeros for none. */
typedef struct {
  Channel alpha;
  int max;     /* of alpha */
  double fill; /* likewise; 2 bits are filtered as 10 */
  int colour_max, colour_error;
  double faint; /* below this share of alpha, a step's error may grow as alpha falls */
} Weights;

/* None for alpha itself, or unless the picture and `output` both have alpha. */
Weights weights_new(const Image *image, int c, const Format *output);
void weights_clear(Weights *weights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Weights, weights_clear)

/* An estimate for each column of each row. */
Estimate *resample_channel(const Channel *in, const Weights *weights, const GArray *columns,
                           const GArray *rows);

/* These round and clamp to channel `c` of the format, and add the step's error to the slack. */
void store_estimate(const Format *format, int c, Estimate estimate, int error, Channel *out, int x,
                    int y);
void filter_channel(const Format *format, int c, const Channel *in, const Weights *weights,
                    const GArray *columns, const GArray *rows, Channel *out);
/* Makes `out` at x,y from `in` at u,v, with `fill` beyond its edges. */
void interpolate_sample(const Format *format, int c, const Channel *in, const Weights *weights,
                        Kernel kernel, int fill, double u, double v, Channel *out, int x, int y);
