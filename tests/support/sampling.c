#include "tests/support/sampling.h"

#include <math.h>

/* Closer than this to a boundary, `nearest` may take the sample on either side. */
#define TIE_DISTANCE 1e-3

double to_pixels(Grid grid, int sample) {
  return sample * grid.sub + grid.site;
}

double to_samples(Grid grid, double pixels) {
  return (pixels - grid.site) / grid.sub + 0.5;
}

static double sinc(double x) {
  return x == 0 ? 1 : sin(G_PI * x) / (G_PI * x);
}

static int kernel_radius(Kernel kernel) {
  return kernel == KERNEL_LANCZOS ? 3 : kernel == KERNEL_CUBIC ? 2 : 1;
}

static double kernel_weight(Kernel kernel, double distance) {
  double x = fabs(distance);
  if (x >= kernel_radius(kernel))
    return 0;
  if (kernel == KERNEL_LANCZOS)
    return sinc(x) * sinc(x / 3);
  if (kernel == KERNEL_CUBIC)
    return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
  return 1 - x;
}

static void taps_clear(gpointer taps) {
  g_free(((Taps *)taps)->weights);
}

GArray *axis_new(void) {
  GArray *axis = g_array_new(FALSE, FALSE, sizeof(Taps));
  g_array_set_clear_func(axis, taps_clear);
  return axis;
}

/* Zeroed taps for the samples from `first` to `last` that exist. */
static Taps taps_new(int first, int last, int size) {
  Taps taps = {.first = MAX(first, 0), .step = 1};
  taps.count = MIN(last, size - 1) - taps.first + 1;
  taps.weights = g_new0(double, taps.count);
  return taps;
}

static void axis_add_normalised(GArray *axis, Taps taps) {
  double sum = 0;
  for (int i = 0; i < taps.count; i++)
    sum += taps.weights[i];
  g_assert_cmpfloat(sum, >, 0);
  for (int i = 0; i < taps.count; i++)
    taps.weights[i] /= sum;
  g_array_append_val(axis, taps);
}

void axis_add_copy(GArray *axis, int index) {
  Taps taps = taps_new(index, index, index + 1);
  taps.weights[0] = 1;
  g_array_append_val(axis, taps);
}

void axis_add_kernel(GArray *axis, Kernel kernel, double centre, double ratio, int size) {
  double stretch = MAX(ratio, 1), reach = kernel_radius(kernel) * stretch;
  Taps taps = taps_new(floor(centre - reach), floor(centre + reach), size);
  for (int i = 0; i < taps.count; i++)
    taps.weights[i] = kernel_weight(kernel, (taps.first + i + 0.5 - centre) / stretch);
  axis_add_normalised(axis, taps);
}

void axis_add_resampled(GArray *axis, Kernel kernel, const Resampling *r, int index) {
  double centre = to_samples(r->from, r->origin + to_pixels(r->to, index) * r->ratio);
  double stretch = r->ratio * r->to.sub / r->from.sub;
  gboolean is_on_sample = stretch <= 1 && centre - floor(centre) == 0.5;
  gboolean reaches_none = stretch <= 1 && (centre <= -0.5 || centre >= r->n_from + 0.5);
  double within = CLAMP(centre, -0.25, r->n_from + 0.25);
  if (kernel == KERNEL_NEAREST || is_on_sample || (kernel == KERNEL_LINEAR && reaches_none))
    axis_add_copy(axis, CLAMP(floor(centre + 1e-11), 0, r->n_from - 1));
  else
    axis_add_kernel(axis, kernel, kernel == KERNEL_LINEAR ? centre : within, stretch, r->n_from);
}

void axis_add_gaussian(GArray *axis, double sigma, int index, int size) {
  int radius = ceil(3 * sigma);
  Taps taps = taps_new(index - radius, index + radius, size);
  for (int d = -radius; d <= radius; d++)
    taps.weights[CLAMP(index + d, 0, size - 1) - taps.first] += exp(-0.5 * pow(d / sigma, 2));
  axis_add_normalised(axis, taps);
}

void axis_move_to_field(GArray *axis, int field) {
  Taps *taps = &g_array_index(axis, Taps, axis->len - 1);
  taps->first = 2 * taps->first + field;
  taps->step = 2;
}

gboolean axis_only_copies(const GArray *axis) {
  for (guint i = 0; i < axis->len; i++)
    if (g_array_index(axis, Taps, i).count > 1)
      return FALSE;
  return TRUE;
}

int step_error(const Format *format) {
  return format->depth == 16 ? 16 : 1;
}

/* A weighted sum of samples, and the mean of their slack. */
typedef struct {
  double value, slack, weight;

  /* The same of alpha and of the samples times alpha, with all of their slack. */
  Estimate alpha, product;
  double least_alpha, most_alpha;
} Sum;

static const Weights NO_WEIGHTS;

static Sum sum_of_one(int value, int slack, double alpha, int alpha_slack) {
  return (Sum){value,
               slack,
               1,
               {alpha, alpha_slack},
               {alpha * value, (alpha + alpha_slack) * slack},
               alpha - alpha_slack,
               alpha + alpha_slack};
}

static Sum sum_at(const Channel *in, const Weights *weights, int x, int y) {
  const Channel *alpha = &weights->alpha;
  return alpha->samples ? sum_of_one(SAMPLE(in, x, y), SLACK(in, x, y), SAMPLE(alpha, x, y),
                                     SLACK(alpha, x, y))
                        : sum_of_one(SAMPLE(in, x, y), SLACK(in, x, y), 0, 0);
}

static void sum_add(Sum *sum, double weight, Sum part) {
  gboolean is_first = sum->weight == 0;
  sum->value += weight * part.value;
  sum->slack += fabs(weight) * part.slack / part.weight;
  sum->weight += fabs(weight);
  sum->alpha.value += weight * part.alpha.value;
  sum->alpha.slack += fabs(weight) * part.alpha.slack;
  sum->product.value += weight * part.product.value;
  sum->product.slack += fabs(weight) * part.product.slack;
  if (weight == 0)
    return;
  sum->least_alpha = is_first ? part.least_alpha : MIN(sum->least_alpha, part.least_alpha);
  sum->most_alpha = is_first ? part.most_alpha : MAX(sum->most_alpha, part.most_alpha);
}

static Estimate estimate_of(const Sum *sum, const Weights *weights) {
  if (sum->least_alpha == sum->most_alpha)
    return (Estimate){sum->value, sum->slack / sum->weight};
  double least = sum->alpha.value - sum->alpha.slack;
  if (least < 1e-6)
    return (Estimate){sum->value, G_MAXUINT16};
  double colour = sum->product.value / sum->alpha.value;
  double inherited =
      sum->product.slack + sum->alpha.slack * MAX(colour, weights->colour_max - colour);
  return (Estimate){colour,
                    inherited / least +
                        weights->colour_error * MAX(weights->max * weights->faint / least - 1, 0)};
}

static GArray *subsampling_axis(Grid from, int n_from, Grid to, int n_to) {
  GArray *axis = axis_new();
  for (int i = 0; i < n_to; i++)
    axis_add_resampled(axis, KERNEL_LINEAR, &(Resampling){from, to, n_from, n_to, 1, 0}, i);
  return axis;
}

Weights weights_new(const Image *image, int c, const Format *output) {
  const Format *format = image->format;
  if (c == ALPHA || !format_has_alpha(format) || !format_has_alpha(output))
    return (Weights){0};
  const Channel *alpha = &image->channels[ALPHA], *colour = &image->channels[c];
  Weights weights = {.max = format_channel_max(format, ALPHA),
                     .colour_max = format_max(format),
                     .colour_error = step_error(format),
                     .faint = 1.0 / 8};
  channel_reset(&weights.alpha, colour->width, colour->height);
  g_autoptr(GArray) columns =
      subsampling_axis(alpha->across, alpha->width, colour->across, colour->width);
  g_autoptr(GArray) rows =
      subsampling_axis(alpha->down, alpha->height, colour->down, colour->height);
  filter_channel(format, ALPHA, alpha, &NO_WEIGHTS, columns, rows, &weights.alpha);
  return weights;
}

void weights_clear(Weights *weights) {
  g_free(weights->alpha.samples);
  g_free(weights->alpha.slack);
}

void store_estimate(const Format *format, int c, Estimate estimate, int error, Channel *out, int x,
                    int y) {
  SAMPLE(out, x, y) = CLAMP(floor(estimate.value + 0.5), 0, format_channel_max(format, c));
  SLACK(out, x, y) = MIN(ceil(estimate.slack - 1e-6) + error, G_MAXUINT16);
}

Estimate *resample_channel(const Channel *in, const Weights *weights, const GArray *columns,
                           const GArray *rows) {
  if (axis_only_copies(columns) && axis_only_copies(rows))
    weights = &NO_WEIGHTS;
  Estimate *out = g_new0(Estimate, (gsize)columns->len * rows->len);
  g_autofree Sum *across = g_new0(Sum, in->height);
  for (guint x = 0; x < columns->len; x++) {
    const Taps *column = &g_array_index(columns, Taps, x);
    for (int y = 0; y < in->height; y++) {
      Sum sum = {0};
      for (int i = 0, u = column->first; i < column->count; i++, u += column->step)
        sum_add(&sum, column->weights[i], sum_at(in, weights, u, y));
      across[y] = sum;
    }
    for (guint y = 0; y < rows->len; y++) {
      const Taps *row = &g_array_index(rows, Taps, y);
      Sum sum = {0};
      for (int i = 0, v = row->first; i < row->count; i++, v += row->step)
        sum_add(&sum, row->weights[i], across[v]);
      out[(gsize)y * columns->len + x] = estimate_of(&sum, weights);
    }
  }
  return out;
}

void filter_channel(const Format *format, int c, const Channel *in, const Weights *weights,
                    const GArray *columns, const GArray *rows, Channel *out) {
  g_assert_cmpint(columns->len, ==, out->width);
  g_assert_cmpint(rows->len, ==, out->height);
  int error = axis_only_copies(columns) && axis_only_copies(rows) ? 0 : step_error(format);
  g_autofree Estimate *estimates = resample_channel(in, weights, columns, rows);
  for (int y = 0; y < out->height; y++)
    for (int x = 0; x < out->width; x++)
      store_estimate(format, c, estimates[(gsize)y * out->width + x], error, out, x, y);
}

static gboolean add_or_fill(Sum *sum, double weight, const Channel *in, const Weights *weights,
                            int x, int y, int fill) {
  gboolean inside = x >= 0 && x < in->width && y >= 0 && y < in->height;
  sum_add(sum, weight,
          inside ? sum_at(in, weights, x, y)
                 : sum_of_one(fill, 0, weights->alpha.samples ? weights->fill : 0, 0));
  return inside;
}

static gboolean is_tie(double position) {
  return fabs(position - round(position)) < TIE_DISTANCE;
}

void interpolate_sample(const Format *format, int c, const Channel *in, const Weights *weights,
                        Kernel kernel, int fill, double u, double v, Channel *out, int x, int y) {
  Sum sum = {0};
  if (kernel == KERNEL_NEAREST) {
    add_or_fill(&sum, 1, in, &NO_WEIGHTS, floor(u), floor(v), fill);
    store_estimate(format, c, estimate_of(&sum, weights), 0, out, x, y);
    if (is_tie(u) || is_tie(v))
      SLACK(out, x, y) = G_MAXUINT16;
    return;
  }

  int radius = kernel_radius(kernel), left = floor(u + 0.5) - radius, top = floor(v + 0.5) - radius;
  gboolean touches_picture = FALSE;
  for (int j = top; j < top + 2 * radius; j++)
    for (int i = left; i < left + 2 * radius; i++) {
      double weight = kernel_weight(kernel, i + 0.5 - u) * kernel_weight(kernel, j + 0.5 - v);
      touches_picture |= add_or_fill(&sum, weight, in, weights, i, j, fill);
    }
  store_estimate(format, c, estimate_of(&sum, weights), touches_picture ? step_error(format) : 0,
                 out, x, y);
}
