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
  if (kernel == KERNEL_NEAREST || is_on_sample || reaches_none)
    axis_add_copy(axis, CLAMP(floor(centre + 1e-11), 0, r->n_from - 1));
  else
    axis_add_kernel(axis, kernel, centre, stretch, r->n_from);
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
} Sum;

static void sum_add(Sum *sum, double weight, double value, double slack) {
  sum->value += weight * value;
  sum->slack += fabs(weight) * slack;
  sum->weight += fabs(weight);
}

static Estimate estimate_of(const Sum *sum) {
  return (Estimate){sum->value, sum->slack / sum->weight};
}

void store_estimate(const Format *format, int c, Estimate estimate, int error, Channel *out, int x,
                    int y) {
  SAMPLE(out, x, y) = CLAMP(floor(estimate.value + 0.5), 0, format_channel_max(format, c));
  SLACK(out, x, y) = MIN(ceil(estimate.slack - 1e-6) + error, G_MAXUINT16);
}

Estimate *resample_channel(const Channel *in, const GArray *columns, const GArray *rows) {
  Estimate *out = g_new0(Estimate, (gsize)columns->len * rows->len);
  g_autofree Estimate *across = g_new0(Estimate, in->height);
  for (guint x = 0; x < columns->len; x++) {
    const Taps *column = &g_array_index(columns, Taps, x);
    for (int y = 0; y < in->height; y++) {
      Sum sum = {0};
      for (int i = 0, u = column->first; i < column->count; i++, u += column->step)
        sum_add(&sum, column->weights[i], SAMPLE(in, u, y), SLACK(in, u, y));
      across[y] = estimate_of(&sum);
    }
    for (guint y = 0; y < rows->len; y++) {
      const Taps *row = &g_array_index(rows, Taps, y);
      Sum sum = {0};
      for (int i = 0, v = row->first; i < row->count; i++, v += row->step)
        sum_add(&sum, row->weights[i], across[v].value, across[v].slack);
      out[(gsize)y * columns->len + x] = estimate_of(&sum);
    }
  }
  return out;
}

void filter_channel(const Format *format, int c, const Channel *in, const GArray *columns,
                    const GArray *rows, Channel *out) {
  g_assert_cmpint(columns->len, ==, out->width);
  g_assert_cmpint(rows->len, ==, out->height);
  int error = axis_only_copies(columns) && axis_only_copies(rows) ? 0 : step_error(format);
  g_autofree Estimate *estimates = resample_channel(in, columns, rows);
  for (int y = 0; y < out->height; y++)
    for (int x = 0; x < out->width; x++)
      store_estimate(format, c, estimates[(gsize)y * out->width + x], error, out, x, y);
}

static gboolean add_or_fill(Sum *sum, double weight, const Channel *in, int x, int y, int fill) {
  gboolean inside = x >= 0 && x < in->width && y >= 0 && y < in->height;
  sum_add(sum, weight, inside ? SAMPLE(in, x, y) : fill, inside ? SLACK(in, x, y) : 0);
  return inside;
}

static gboolean is_tie(double position) {
  return fabs(position - round(position)) < TIE_DISTANCE;
}

void interpolate_sample(const Format *format, int c, const Channel *in, Kernel kernel, int fill,
                        double u, double v, Channel *out, int x, int y) {
  Sum sum = {0};
  if (kernel == KERNEL_NEAREST) {
    add_or_fill(&sum, 1, in, floor(u), floor(v), fill);
    store_estimate(format, c, estimate_of(&sum), 0, out, x, y);
    if (is_tie(u) || is_tie(v))
      SLACK(out, x, y) = G_MAXUINT16;
    return;
  }

  int radius = kernel_radius(kernel), left = floor(u + 0.5) - radius, top = floor(v + 0.5) - radius;
  gboolean touches_picture = FALSE;
  for (int j = top; j < top + 2 * radius; j++)
    for (int i = left; i < left + 2 * radius; i++) {
      double weight = kernel_weight(kernel, i + 0.5 - u) * kernel_weight(kernel, j + 0.5 - v);
      touches_picture |= add_or_fill(&sum, weight, in, i, j, fill);
    }
  store_estimate(format, c, estimate_of(&sum), touches_picture ? step_error(format) : 0, out, x, y);
}
