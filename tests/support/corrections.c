#include "tests/support/corrections.h"

#include <math.h>
#include <string.h>

static double distance(const double a[2], const double b[2]) {
  return hypot(a[0] - b[0], a[1] - b[1]);
}

void corners_size(const Settings *s, double *width, double *height) {
  *width = MAX(distance(s->corners[0], s->corners[1]), distance(s->corners[3], s->corners[2]));
  *height = MAX(distance(s->corners[0], s->corners[3]), distance(s->corners[1], s->corners[2]));
}

static double area(const double a[2], const double b[2], const double c[2]) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/* A blend of the corners, each as much heavier as the triangle of the other three is large. */
static void to_corners(const Settings *s, double across, double down, double *x, double *y) {
  double shares[] = {(1 - across) * (1 - down), across * (1 - down), across * down,
                     (1 - across) * down};
  double total = *x = *y = 0;
  for (int i = 0; i < 4; i++) {
    double weight =
        shares[i] * area(s->corners[(i + 1) % 4], s->corners[(i + 2) % 4], s->corners[(i + 3) % 4]);
    *x += weight * s->corners[i][0];
    *y += weight * s->corners[i][1];
    total += weight;
  }
  *x /= total;
  *y /= total;
}

static void distort(const Settings *s, double *x, double *y) {
  const double *camera = s->camera, *d = s->distortion;
  double u = (*x - 0.5 - camera[2]) / (camera[0] * s->undistort_zoom);
  double v = (*y - 0.5 - camera[3]) / (camera[1] * s->undistort_zoom);
  double r = hypot(u, v), theta = atan(r), gain = 1, p1 = s->is_fisheye ? 0 : d[2],
         p2 = s->is_fisheye ? 0 : d[3];
  if (!s->is_fisheye)
    gain = (1 + d[0] * pow(r, 2) + d[1] * pow(r, 4) + d[4] * pow(r, 6)) /
           (1 + d[5] * pow(r, 2) + d[6] * pow(r, 4) + d[7] * pow(r, 6));
  else if (r > 0)
    gain = (theta + d[0] * pow(theta, 3) + d[1] * pow(theta, 5) + d[2] * pow(theta, 7) +
            d[3] * pow(theta, 9)) /
           r;
  *x = camera[0] * (u * gain + 2 * p1 * u * v + p2 * (r * r + 2 * u * u)) + camera[2] + 0.5;
  *y = camera[1] * (v * gain + p1 * (r * r + 2 * v * v) + 2 * p2 * u * v) + camera[3] + 0.5;
}

void optics_to_input(const Settings *s, int width, int height, double *x, double *y) {
  if (s->ops & OP_PERSPECTIVE)
    to_corners(s, *x / width, *y / height, x, y);
  if (s->ops & OP_UNDISTORT)
    distort(s, x, y);
}

/* The slack takes in what the sample becomes a 64th of a pixel away. */
static void rectify_channel(const Image *in, const Settings *s, int c, const double fill[4],
                            Image *out) {
  const Channel *from = &in->channels[c];
  Channel *to = &out->channels[c];
  g_auto(Weights) weights = weights_new(in, c, s->out.format);
  weights.fill = fill[ALPHA];
  weights.faint = in->format->depth == 16 ? 0.5 : weights.faint;
  for (int y = 0; y < to->height; y++)
    for (int x = 0; x < to->width; x++) {
      double u = to_pixels(to->across, x), v = to_pixels(to->down, y);
      optics_to_input(s, out->width, out->height, &u, &v);
      int least = G_MAXINT, most = 0;
      for (int i = 0; i < 5; i++) {
        double reach = i < 4 ? 1.0 / 64 : 0;
        interpolate_sample(in->format, c, from, &weights, MIN(s->kernel, KERNEL_CUBIC),
                           (int)round(fill[c]),
                           to_samples(from->across, u + (i % 2 ? reach : -reach)),
                           to_samples(from->down, v + (i / 2 ? reach : -reach)), to, x, y);
        least = MIN(least, SAMPLE(to, x, y) - SLACK(to, x, y));
        most = MAX(most, SAMPLE(to, x, y) + SLACK(to, x, y));
      }
      int slack = MAX(most - SAMPLE(to, x, y), SAMPLE(to, x, y) - least);
      /* Where alpha vanishes colour leaps, and these five places need not show how far. */
      gboolean leaps = in->format->n_channels > ALPHA && slack > format_max(in->format) / 8;
      SLACK(to, x, y) = leaps ? format_max(in->format) : MIN(slack, G_MAXUINT16);
    }
}

Image *rectify(const Image *in, const Settings *s, int width, int height, const double fill[4]) {
  Image *out = image_new(in->format, width, height);
  out->par_n = in->par_n;
  out->par_d = in->par_d;
  image_set_siting(out, in->siting);
  for (int c = 0; c < in->format->n_channels; c++)
    rectify_channel(in, s, c, fill, out);
  return out;
}

/* videobalance's formulas, on the codes of limited-range 8-bit YUV. */
static void adjust_colour(const Settings *s, double codes[3]) {
  gboolean is_yuv = s->in.format->family == FAMILY_YUV;
  Coding video = {.format = format_named("Y444"), .colorimetry = s->in.colorimetry};
  video.colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
  video.colorimetry.matrix = is_yuv ? video.colorimetry.matrix : GST_VIDEO_COLOR_MATRIX_BT601;
  double yuv[3], angle = G_PI * s->hue;
  convert_colour(&s->in, codes, &video, yuv);
  double luma = (yuv[0] - 16) * s->contrast + 255 * s->brightness, u = yuv[1] - 128,
         v = yuv[2] - 128;
  if (s->gamma != 1)
    luma = 219 * pow(CLAMP(luma / 219, 0, 1), 1 / s->gamma);
  convert_colour(&video,
                 (double[]){16 + luma, 128 + (u * cos(angle) + v * sin(angle)) * s->saturation,
                            128 + (v * cos(angle) - u * sin(angle)) * s->saturation},
                 &s->in, codes);
}

/* YUV's luma and chroma do not depend on one another, so a sample on the other grid can be any. */
static Estimate adjusted_sample(const Image *image, const Settings *s, int c, int x, int y) {
  double codes[3], slack[3], results[4];
  for (int i = 0; i < 3; i++) {
    const Channel *channel = &image->channels[i < image->format->n_channels ? i : 0];
    int u = MIN(x, channel->width - 1), v = MIN(y, channel->height - 1);
    codes[i] = SAMPLE(channel, u, v);
    /* A gamma's slope is unbounded at black, where the last bit of a 16-bit luma shows. */
    slack[i] = SLACK(channel, u, v) + (s->gamma != 1) * format_max(image->format) / 20000.0;
  }
  Estimate estimate = {0};
  for (int moved = 3; moved >= 0; moved--) {
    double furthest = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
      memcpy(results, codes, sizeof codes);
      results[moved] = moved < 3 ? codes[moved] + sign * slack[moved] : 0;
      adjust_colour(s, results);
      estimate.value = moved == 3 ? results[c] : estimate.value;
      furthest = MAX(furthest, fabs(results[c] - estimate.value));
    }
    estimate.slack += furthest;
  }
  /* A gamma makes more of three steps towards black together than of each by itself. */
  for (int i = 0; i < 3; i++)
    results[i] = codes[i] - slack[i];
  adjust_colour(s, results);
  estimate.slack = MAX(estimate.slack, fabs(results[c] - estimate.value));
  estimate.slack = floor(estimate.slack + 0.7);
  return estimate;
}

void adjust(Image *image, const Settings *s, gboolean may_stay_unclamped) {
  g_autoptr(Image) before = image_copy(image);
  for (int c = 0; c < MIN(image->format->n_channels, 3); c++)
    for (int y = 0; y < image->channels[c].height; y++)
      for (int x = 0; x < image->channels[c].width; x++) {
        Estimate sample = adjusted_sample(before, s, c, x, y);
        if (may_stay_unclamped && c > 0)
          sample.slack += fabs(sample.value - CLAMP(sample.value, 0, format_max(image->format)));
        store_estimate(image->format, c, sample, step_error(image->format), &image->channels[c], x,
                       y);
      }
}

void sharpen(Image *image, const Image *blurred, double amount) {
  for (int c = 0; c < (image->format->family == FAMILY_RGB ? 3 : 1); c++) {
    Channel *channel = &image->channels[c];
    const Channel *blur = &blurred->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++) {
        Estimate sharp = {SAMPLE(channel, x, y) +
                              amount * (SAMPLE(channel, x, y) - SAMPLE(blur, x, y)),
                          (1 + amount) * SLACK(channel, x, y) + amount * SLACK(blur, x, y)};
        store_estimate(image->format, c, sharp, step_error(image->format), channel, x, y);
      }
  }
}
