#include "tests/support/conversion.h"

#include <math.h>

typedef struct {
  const Image *in;
  const Settings *settings;
  View view;
  Image *out;
  gboolean scales;
} Conversion;

/* An input channel at the sites of an output channel. */
typedef struct {
  Estimate *estimates;
  gboolean is_copy;
} Component;

static Grid field_grid(Grid grid, int field) {
  return (Grid){2 * grid.sub, to_pixels(grid, field)};
}

static GArray *axis_for(Kernel kernel, Resampling r, gboolean by_field) {
  GArray *axis = axis_new();
  for (int i = 0; i < r.n_to; i++) {
    if (!by_field) {
      axis_add_resampled(axis, kernel, &r, i);
      continue;
    }
    int field = i % 2;
    Resampling in_field = {.from = field_grid(r.from, field),
                           .to = field_grid(r.to, field),
                           .n_from = divide_up(r.n_from - field, 2),
                           .ratio = r.ratio};
    axis_add_resampled(axis, kernel, &in_field, i / 2);
    axis_move_to_field(axis, field);
  }
  return axis;
}

static Component resample(const Conversion *job, int in_channel, int out_channel) {
  const Channel *from = &job->in->channels[in_channel], *to = &job->out->channels[out_channel];
  Kernel kernel = job->scales ? job->settings->kernel : KERNEL_LINEAR;
  Resampling across = {
      from->across, to->across, from->width, to->width, job->view.width / job->out->width,
      job->view.x};
  Resampling down = {
      from->down, to->down, from->height, to->height, job->view.height / job->out->height,
      job->view.y};
  g_autoptr(GArray) columns = axis_for(kernel, across, FALSE);
  g_autoptr(GArray) rows =
      axis_for(kernel, down, job->settings->is_interlaced && job->in->height > 2);
  g_auto(Weights) weights =
      job->scales ? weights_new(job->in, in_channel, job->out->format) : (Weights){0};
  return (Component){resample_channel(from, &weights, columns, rows),
                     axis_only_copies(columns) && axis_only_copies(rows)};
}

/* In codes of the output. */
static int allowed_error(const Conversion *job, gboolean is_copy) {
  const Coding *from = &job->settings->in, *to = &job->settings->out;
  double max = format_max(to->format);
  if (light_differs(&from->colorimetry, &to->colorimetry))
    return (job->scales ? 3 : is_hdr(&from->colorimetry) ? 2 : 1) * max / 255;
  if (is_copy && codes_are_equal(from, to))
    return 0;
  if (!job->scales)
    return step_error(to->format);
  double input_error = step_error(from->format) * max / MAX(ABS(from->white - from->black), 1);
  return 3 * MAX(step_error(to->format), input_error);
}

/* The slack of each component counts by as much as it can move the result. */
static Estimate convert_estimates(const Settings *s, const Estimate in[3], int channel) {
  double codes[3] = {in[0].value, in[1].value, in[2].value}, converted[3];
  convert_colour(&s->in, codes, &s->out, converted);
  Estimate out = {converted[channel], 0};
  for (int c = 0; c < 3; c++) {
    double furthest = 0;
    for (int sign = -1; sign <= 1 && in[c].slack > 0; sign += 2) {
      codes[c] = in[c].value + sign * in[c].slack;
      convert_colour(&s->in, codes, &s->out, converted);
      furthest = MAX(furthest, fabs(converted[channel] - out.value));
    }
    codes[c] = in[c].value;
    out.slack += furthest;
  }
  return out;
}

/* Adds how much each estimate differs from its neighbours. */
static void allow_for_slope(Estimate *estimates, int width, int height) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      Estimate *here = &estimates[(gsize)y * width + x];
      double slope = 0;
      for (int v = MAX(y - 1, 0); v <= MIN(y + 1, height - 1); v++)
        for (int u = MAX(x - 1, 0); u <= MIN(x + 1, width - 1); u++)
          slope = MAX(slope, fabs(estimates[(gsize)v * width + u].value - here->value));
      here->slack += slope;
    }
}

static void convert_colour_channel(const Conversion *job, int channel) {
  int n_components = MIN(job->in->format->n_channels, 3);
  Component components[3] = {0};
  for (int c = 0; c < n_components; c++)
    components[c] = resample(job, c, channel);
  int error = allowed_error(job, components[channel].is_copy);

  Channel *out = &job->out->channels[channel];
  /* After a scale, luma may take its chroma by way of the output's sites. */
  if (job->scales && channel == 0 && job->in->format->family == FAMILY_YUV &&
      job->out->format->chroma_x > 1)
    for (int c = 1; c < n_components; c++)
      allow_for_slope(components[c].estimates, out->width, out->height);
  for (int y = 0; y < out->height; y++)
    for (int x = 0; x < out->width; x++) {
      Estimate in[3] = {0};
      for (int c = 0; c < n_components; c++)
        in[c] = components[c].estimates[(gsize)y * out->width + x];
      store_estimate(job->out->format, channel, convert_estimates(job->settings, in, channel),
                     error, out, x, y);
    }
  for (int c = 0; c < n_components; c++)
    g_free(components[c].estimates);
}

static void convert_alpha(const Conversion *job) {
  const Format *from = job->in->format, *to = job->out->format;
  if (from->n_channels <= ALPHA || format_has_padding(from) != format_has_padding(to)) {
    image_fill_channel(job->out, ALPHA, format_channel_max(to, ALPHA));
    return;
  }
  double gain = (double)format_channel_max(to, ALPHA) / format_channel_max(from, ALPHA);
  Component alpha = resample(job, ALPHA, ALPHA);
  /* A scale may round alpha at either depth. */
  int error = !alpha.is_copy ? step_error(to) + (gain == 1 ? 0 : ceil(step_error(from) * gain))
              : gain == 1    ? 0
                             : step_error(to) * (format_channel_max(to, ALPHA) > 3);
  Channel *out = &job->out->channels[ALPHA];
  for (int y = 0; y < out->height; y++)
    for (int x = 0; x < out->width; x++) {
      Estimate in = alpha.estimates[(gsize)y * out->width + x];
      store_estimate(to, ALPHA, (Estimate){in.value * gain, in.slack * gain}, error, out, x, y);
    }
  g_free(alpha.estimates);
}

static void clamp_to_levels(Image *image, const Coding *coding) {
  int low = MIN(coding->black, coding->white), high = MAX(coding->black, coding->white);
  for (int c = 0; c < image->format->n_channels; c++) {
    Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        SAMPLE(channel, x, y) = CLAMP(SAMPLE(channel, x, y), low, high);
  }
}

gboolean view_scales(View view, int width, int height, Box place) {
  return view.width != width || view.height != height || place.width != width ||
         place.height != height;
}

void shift_sites(Image *image, int x, int y) {
  for (int c = 0; c < image->format->n_channels; c++) {
    Channel *channel = &image->channels[c];
    channel->across.site -= x & (channel->across.sub - 1);
    channel->down.site -= y & (channel->down.sub - 1);
  }
}

Image *convert_image(const Image *input, const Settings *s, View view, Box place) {
  g_autoptr(Image) in = image_copy(input);
  if (s->maps_levels)
    clamp_to_levels(in, &s->in);
  Image *out = image_new(s->out.format, place.width, place.height);
  out->par_n = in->par_n;
  out->par_d = in->par_d;
  image_set_siting(out, s->out.siting);
  shift_sites(out, place.x, place.y);

  Conversion job = {in, s, view, out, view_scales(view, in->width, in->height, place)};
  for (int c = 0; c < MIN(out->format->n_channels, 3); c++)
    convert_colour_channel(&job, c);
  if (out->format->n_channels > ALPHA)
    convert_alpha(&job);
  return out;
}
