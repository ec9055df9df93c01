#include "tests/support/redaction.h"

#include <math.h>

static GArray *stretch_axis(int from, int to) {
  GArray *axis = axis_new();
  double ratio = (double)from / to;
  for (int i = 0; i < to; i++)
    if (from == to)
      axis_add_copy(axis, i);
    else
      axis_add_kernel(axis, KERNEL_LINEAR, (i + 0.5) * ratio, ratio, from);
  return axis;
}

static void stretch_channel(const Format *format, int c, const Channel *in, Channel *out) {
  g_autoptr(GArray) columns = stretch_axis(in->width, out->width);
  g_autoptr(GArray) rows = stretch_axis(in->height, out->height);
  filter_channel(format, c, in, &(Weights){0}, columns, rows, out);
}

static void blur_channel(const Format *format, int c, Channel *channel) {
  guint16 samples[4 * 4], slack[4 * 4];
  Channel small = {.width = CLAMP(channel->width / 8, 1, 4),
                   .height = CLAMP(channel->height / 8, 1, 4),
                   .samples = samples,
                   .slack = slack};
  stretch_channel(format, c, channel, &small);
  stretch_channel(format, c, &small, channel);
}

static int fill_of(const Settings *s, const Format *format, int c) {
  const double rgb[3] = {(s->fill_color >> 16 & 255) / 255.0, (s->fill_color >> 8 & 255) / 255.0,
                         (s->fill_color & 255) / 255.0};
  int max = format_channel_max(format, c);
  if (c == ALPHA)
    return max;
  double codes[4] = {0};
  Coding coding = s->in;
  if (!s->maps_levels) {
    encode_colour(&coding, rgb, codes);
    return MIN(round(codes[c]), max);
  }
  double value =
      format->family == FAMILY_GRAY ? 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2] : rgb[c];
  double black = MIN(coding.black, coding.white), white = MAX(coding.black, coding.white);
  return round(black + (white - black) * round(value * max) / max);
}

/* Copies a channel's samples between an image and a part of it with this corner. */
static void exchange(Channel *whole, Channel *part, int left, int top, gboolean is_return) {
  for (int y = 0; y < part->height; y++)
    for (int x = 0; x < part->width; x++)
      if (is_return) {
        SAMPLE(whole, left + x, top + y) = SAMPLE(part, x, y);
        SLACK(whole, left + x, top + y) = SLACK(part, x, y);
      } else {
        SAMPLE(part, x, y) = SAMPLE(whole, left + x, top + y);
        SLACK(part, x, y) = SLACK(whole, left + x, top + y);
      }
}

static void redact_box(Image *image, const Settings *s, Box box) {
  const Format *format = image->format;
  gint64 left = MAX(box.x, 0), right = MIN((gint64)box.x + box.width, image->width);
  gint64 top = MAX(box.y, 0), bottom = MIN((gint64)box.y + box.height, image->height);
  if (left >= right || top >= bottom)
    return;
  gboolean fills = !s->blurs_regions;
  int reach = fills && s->in.format->family == FAMILY_BAYER ? 2 : 0;
  int rows = fills && s->is_interlaced && format->chroma_y == 2 ? 4 : format->chroma_y;
  left = GST_ROUND_DOWN_N(MAX(left - reach, 0), format->chroma_x);
  top = GST_ROUND_DOWN_N(MAX(top - reach, 0), rows);
  right = MIN(GST_ROUND_UP_N(right + reach, format->chroma_x), image->width);
  bottom = MIN(GST_ROUND_UP_N(bottom + reach, rows), image->height);

  g_autoptr(Image) part = image_new(format, right - left, bottom - top);
  for (int c = 0; c < format->n_channels; c++) {
    int x = left / format_sub_x(format, c), y = top / format_sub_y(format, c);
    if (fills) {
      image_fill_channel(part, c, fill_of(s, format, c));
    } else {
      exchange(&image->channels[c], &part->channels[c], x, y, FALSE);
      blur_channel(format, c, &part->channels[c]);
    }
    exchange(&image->channels[c], &part->channels[c], x, y, TRUE);
  }
}

void redact(Image *image, const Settings *s) {
  for (int i = 0; i < s->n_regions; i++)
    redact_box(image, s, s->regions[i]);
}
