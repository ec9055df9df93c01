#include "tests/support/reference.h"

#include <math.h>

#include "tests/support/runner.h"

/* One axis of one channel: pixels to a sample, and the position in pixels of the first sample. */
typedef struct {
  int sub;
  double site;
} Grid;

static Grid grid_x(const Image *image, const Settings *s, int channel) {
  int sub = format_sub_x(image->format, channel);
  return (Grid){sub, s->cosited_x ? 0.5 : sub / 2.0};
}

static Grid grid_y(const Image *image, const Settings *s, int channel) {
  int sub = format_sub_y(image->format, channel);
  return (Grid){sub, s->cosited_y ? 0.5 : sub / 2.0};
}

static double to_pixels(Grid grid, int sample) {
  return sample * grid.sub + grid.site;
}

static double to_samples(Grid grid, double pixels) {
  return (pixels - grid.site) / grid.sub + 0.5;
}

static gint64 divide_down(gint64 value, gint64 divisor) {
  return value / divisor - (value % divisor < 0);
}

static Image *image_like(const Image *like, int width, int height) {
  Image *image = image_new(like->format, width, height);
  image->par_n = like->par_n;
  image->par_d = like->par_d;
  return image;
}

static int white_of(const Format *format, const Settings *s) {
  gboolean applies = format->family == FAMILY_GRAY && s->white_level > 0;
  return applies ? MIN(s->white_level, format_max(format)) : format_max(format);
}

static gboolean is_full_range(const Settings *s) {
  return s->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
}

static int fill_of(const Format *format, const Settings *s, int channel) {
  int a = s->fill_color >> 24, r = s->fill_color >> 16 & 255, g = s->fill_color >> 8 & 255,
      b = s->fill_color & 255;
  if (format->family == FAMILY_RGB)
    return (int[]){r, g, b, a}[channel];

  double kr = 0.299, kb = 0.114;
  if (format->family == FAMILY_YUV)
    g_assert_true(gst_video_color_matrix_get_Kr_Kb(s->colorimetry.matrix, &kr, &kb));
  double luma = (kr * r + (1 - kr - kb) * g + kb * b) / 255;
  if (format->family == FAMILY_GRAY)
    return round(luma * white_of(format, s));

  int max = format_max(format), unit = 1 << (format->depth - 8);
  if (channel == 0)
    return round(is_full_range(s) ? luma * max : (16 + 219 * luma) * unit);
  double chroma = channel == 1 ? (b / 255.0 - luma) / (1 - kb) : (r / 255.0 - luma) / (1 - kr);
  return MIN(round(128 * unit + chroma / 2 * (is_full_range(s) ? max : 224 * unit)), max);
}

static Image *canvas_like(const Image *like, const Settings *s, int width, int height) {
  Image *canvas = image_like(like, width, height);
  for (int c = 0; c < like->format->n_channels; c++)
    image_fill_channel(canvas, c, fill_of(like->format, s, c));
  return canvas;
}

static void copy_sample(const Channel *in, int u, int v, Channel *out, int x, int y) {
  SAMPLE(out, x, y) = SAMPLE(in, u, v);
  SLACK(out, x, y) = SLACK(in, u, v);
}

/* Puts `picture` with its corner at x,y of `canvas`, and returns the canvas. */
static Image *paste(Image *canvas, const Image *picture, int x, int y) {
  for (int c = 0; c < canvas->format->n_channels; c++) {
    const Channel *in = &picture->channels[c];
    Channel *out = &canvas->channels[c];
    gint64 dx = divide_down(x, format_sub_x(canvas->format, c));
    gint64 dy = divide_down(y, format_sub_y(canvas->format, c));
    for (gint64 v = MAX(0, -dy); v < MIN(in->height, out->height - dy); v++)
      for (gint64 u = MAX(0, -dx); u < MIN(in->width, out->width - dx); u++)
        copy_sample(in, u, v, out, u + dx, v + dy);
  }
  return canvas;
}

static Image *cut(const Image *image, Box box) {
  Image *part = image_like(image, box.width, box.height);
  for (int c = 0; c < image->format->n_channels; c++) {
    Channel *out = &part->channels[c];
    int dx = box.x / format_sub_x(image->format, c), dy = box.y / format_sub_y(image->format, c);
    for (int y = 0; y < out->height; y++)
      for (int x = 0; x < out->width; x++)
        copy_sample(&image->channels[c], x + dx, y + dy, out, x, y);
  }
  return part;
}

static GArray *scale_axis(Kernel kernel, Grid grid, int in_pixels, int out_pixels) {
  GArray *axis = axis_new();
  int in_samples = divide_up(in_pixels, grid.sub);
  for (int i = 0; i < divide_up(out_pixels, grid.sub); i++) {
    if (kernel == KERNEL_NEAREST || in_pixels == out_pixels) {
      /* to_samples(), with everything times 2 * out_pixels to keep it whole. */
      gint64 position = (gint64)(2 * to_pixels(grid, i)) * in_pixels +
                        (gint64)(grid.sub - 2 * grid.site) * out_pixels;
      axis_add_copy(axis, MIN(position / (2 * grid.sub * out_pixels), in_samples - 1));
    } else {
      double ratio = (double)in_pixels / out_pixels;
      axis_add_kernel(axis, kernel, to_samples(grid, to_pixels(grid, i) * ratio), ratio,
                      in_samples);
    }
  }
  return axis;
}

static void stretch_channel(const Format *format, const Channel *in, Channel *out) {
  Grid plain = {1, 0.5};
  g_autoptr(GArray) columns = scale_axis(KERNEL_LINEAR, plain, in->width, out->width);
  g_autoptr(GArray) rows = scale_axis(KERNEL_LINEAR, plain, in->height, out->height);
  filter_channel(format, in, columns, rows, out);
}

static void redact_box(Image *image, Box box) {
  const Format *format = image->format;
  gint64 left = MAX(box.x, 0), right = MIN((gint64)box.x + box.width, image->width);
  gint64 top = MAX(box.y, 0), bottom = MIN((gint64)box.y + box.height, image->height);
  if (left >= right || top >= bottom)
    return;
  left -= left % format->chroma_x;
  top -= top % format->chroma_y;
  right = MIN(GST_ROUND_UP_N(right, format->chroma_x), image->width);
  bottom = MIN(GST_ROUND_UP_N(bottom, format->chroma_y), image->height);

  g_autoptr(Image) part = cut(image, (Box){left, top, right - left, bottom - top});
  for (int c = 0; c < format->n_channels; c++) {
    Channel *channel = &part->channels[c];
    guint16 samples[4 * 4], slack[4 * 4];
    Channel small = {CLAMP(channel->width / 8, 1, 4), CLAMP(channel->height / 8, 1, 4), samples,
                     slack};
    stretch_channel(format, channel, &small);
    stretch_channel(format, &small, channel);
  }
  paste(image, part, left, top);
}

static void negate(Image *image, const Settings *s) {
  const Format *format = image->format;
  int unit = 1 << (format->depth - 8);
  for (int c = 0; c < MIN(format->n_channels, 3); c++) {
    int pivot = white_of(format, s);
    if (format->family == FAMILY_YUV && c > 0)
      pivot = 256 * unit;
    else if (format->family == FAMILY_YUV && !is_full_range(s))
      pivot = 251 * unit;
    Channel *channel = &image->channels[c];
    for (int y = 0; y < channel->height; y++)
      for (int x = 0; x < channel->width; x++)
        SAMPLE(channel, x, y) = CLAMP(pivot - SAMPLE(channel, x, y), 0, format_max(format));
  }
}

static GArray *blur_axis(double sigma, int size) {
  GArray *axis = axis_new();
  for (int i = 0; i < size; i++)
    axis_add_gaussian(axis, sigma, i, size);
  return axis;
}

static Image *blur(const Image *in, double sigma) {
  Image *out = image_like(in, in->width, in->height);
  for (int c = 0; c < in->format->n_channels; c++) {
    const Channel *channel = &in->channels[c];
    g_autoptr(GArray) columns = blur_axis(sigma / format_sub_x(in->format, c), channel->width);
    g_autoptr(GArray) rows = blur_axis(sigma / format_sub_y(in->format, c), channel->height);
    filter_channel(in->format, channel, columns, rows, &out->channels[c]);
  }
  return out;
}

static Move compose(Move first, Move second) {
  return (Move){first.transpose != second.transpose,
                second.flip_x != (second.transpose ? first.flip_y : first.flip_x),
                second.flip_y != (second.transpose ? first.flip_x : first.flip_y)};
}

static void move_channel(const Channel *in, Move move, Channel *out) {
  for (int y = 0; y < out->height; y++)
    for (int x = 0; x < out->width; x++) {
      int u = move.flip_x ? out->width - 1 - x : x, v = move.flip_y ? out->height - 1 - y : y;
      copy_sample(in, move.transpose ? v : u, move.transpose ? u : v, out, x, y);
    }
}

/* 4:2:2 chroma on its side would be 4:4:0, so each sample is taken from where it came from. */
static void turn_422_chroma(const Image *in, const Settings *s, Move move, Image *out, int c) {
  const Channel *from = &in->channels[c];
  Channel *to = &out->channels[c];
  Grid grid = grid_x(in, s, c);
  g_autoptr(GArray) columns = axis_new();
  g_autoptr(GArray) rows = axis_new();
  for (int y = 0; y < to->height; y++) {
    double position = move.flip_y ? out->height - (y + 0.5) : y + 0.5;
    axis_add_kernel(columns, KERNEL_LINEAR, to_samples(grid, position), 1, from->width);
  }
  for (int x = 0; x < to->width; x++) {
    double position = move.flip_x ? out->width - to_pixels(grid, x) : to_pixels(grid, x);
    axis_add_kernel(rows, KERNEL_LINEAR, position, 2, from->height);
  }
  g_autoptr(Image) sideways = image_new(format_named("GRAY8"), to->height, to->width);
  filter_channel(in->format, from, columns, rows, sideways->channels);
  move_channel(sideways->channels, (Move){.transpose = TRUE}, to);
}

static Image *move_image(const Image *in, const Settings *s, Move move) {
  Image *out = move.transpose ? image_like(in, in->height, in->width)
                              : image_like(in, in->width, in->height);
  if (move.transpose) {
    out->par_n = in->par_d;
    out->par_d = in->par_n;
  }
  for (int c = 0; c < in->format->n_channels; c++)
    if (move.transpose && format_sub_x(in->format, c) != format_sub_y(in->format, c))
      turn_422_chroma(in, s, move, out, c);
    else
      move_channel(&in->channels[c], move, &out->channels[c]);
  return out;
}

static int side_holding(double extent, int multiple) {
  return divide_up(ceil(extent - 1e-9), multiple) * multiple;
}

static Image *rotate_freely(const Image *in, const Settings *s) {
  const Format *format = in->format;
  double cosine = cos(s->angle * G_PI / 180), sine = sin(s->angle * G_PI / 180);
  double par = (double)in->par_n / in->par_d;
  int width = in->width, height = in->height;
  if (s->canvas == CANVAS_EXPAND) {
    width =
        side_holding(fabs(cosine) * in->width + fabs(sine) * in->height / par, format->chroma_x);
    height =
        side_holding(fabs(sine) * in->width * par + fabs(cosine) * in->height, format->chroma_y);
  }

  Image *out = image_like(in, width, height);
  for (int c = 0; c < format->n_channels; c++) {
    Grid across = grid_x(in, s, c), down = grid_y(in, s, c);
    int fill = fill_of(format, s, c);
    for (int y = 0; y < out->channels[c].height; y++)
      for (int x = 0; x < out->channels[c].width; x++) {
        double dx = (to_pixels(across, x) - width / 2.0) * par;
        double dy = to_pixels(down, y) - height / 2.0;
        double u = (dx * cosine + dy * sine) / par + in->width / 2.0;
        double v = dy * cosine - dx * sine + in->height / 2.0;
        interpolate_sample(format, &in->channels[c], MIN(s->kernel, KERNEL_CUBIC), fill,
                           to_samples(across, u), to_samples(down, v), &out->channels[c], x, y);
      }
  }
  return out;
}

static Image *orient(const Image *in, const Settings *s) {
  Move move = s->ops & OP_REFLECT ? compose(s->direction, s->flip) : s->direction;
  double angle = s->ops & OP_ROTATE ? fmod(s->angle + 360, 360) : 0;
  if (angle == 0 || (fmod(angle, 90) == 0 && s->canvas != CANVAS_KEEP)) {
    for (int turn = 0; turn < angle / 90; turn++)
      move = compose(move, (Move){.transpose = TRUE, .flip_x = TRUE});
    return move_image(in, s, move);
  }
  g_autoptr(Image) moved = move_image(in, s, move);
  return rotate_freely(moved, s);
}

static Image *resize(const Image *in, const Settings *s, int width, int height) {
  Image *out = image_like(in, width, height);
  for (int c = 0; c < in->format->n_channels; c++) {
    g_autoptr(GArray) columns = scale_axis(s->kernel, grid_x(in, s, c), in->width, width);
    g_autoptr(GArray) rows = scale_axis(s->kernel, grid_y(in, s, c), in->height, height);
    filter_channel(in->format, &in->channels[c], columns, rows, &out->channels[c]);
  }
  return out;
}

static int rounded_side(gint64 numerator, gint64 denominator) {
  return MAX(1, (2 * numerator + denominator) / (2 * denominator));
}

static Image *scale_to_downstream(const Image *in, const Settings *s) {
  int par_n = s->out_par_n ? s->out_par_n : in->par_n;
  int par_d = s->out_par_d ? s->out_par_d : in->par_d;
  /* The picture's shape, in output pixels. */
  gint64 wide = (gint64)in->width * in->par_n * par_d;
  gint64 high = (gint64)in->height * in->par_d * par_n;
  int height = s->out_height  ? s->out_height
               : s->out_width ? rounded_side(s->out_width * high, wide)
                              : in->height;
  int width = s->out_width ? s->out_width : rounded_side(height * wide, high);

  Box box = {0, 0, width, height};
  int fitted_width = rounded_side(height * wide, high);
  int fitted_height = rounded_side(width * high, wide);
  if (s->add_borders && fitted_width != width && fitted_height != height) {
    box.width = MIN(fitted_width, width);
    box.height = MIN(fitted_height, height);
    box.x = GST_ROUND_DOWN_N((width - box.width) / 2, in->format->chroma_x);
    box.y = GST_ROUND_DOWN_N((height - box.height) / 2, in->format->chroma_y);
  }
  g_autoptr(Image) picture = resize(in, s, box.width, box.height);
  picture->par_n = par_n;
  picture->par_d = par_d;
  return paste(canvas_like(picture, s, width, height), picture, box.x, box.y);
}

static Image *scale(const Image *in, const Settings *s) {
  if (s->scale_factor == 0)
    return scale_to_downstream(in, s);
  /* 45 x 2.3 is a half as typed, though a hair less in binary. */
  double factor = s->scale_factor * (1 + 1e-14);
  return resize(in, s, MAX(1, round(in->width * factor)), MAX(1, round(in->height * factor)));
}

static Image *replace(Image *old, Image *next) {
  image_free(old);
  return next;
}

Image *reference_filter(const Image *input, const char *fields, const char *properties,
                        const char *downstream) {
  g_autoptr(GstCaps) caps = image_caps(input, fields);
  const Settings settings = settings_parse(caps, properties, downstream), *s = &settings;
  Image *image = image_copy(input);
  image->par_n = s->par_n;
  image->par_d = s->par_d;

  if (s->ops & OP_REDACT)
    for (int i = 0; i < s->n_regions; i++)
      redact_box(image, s->regions[i]);
  if (s->ops & OP_CROP)
    image = replace(image, cut(image, (Box){s->crop_left, s->crop_top,
                                            image->width - s->crop_left - s->crop_right,
                                            image->height - s->crop_top - s->crop_bottom}));
  if (s->ops & OP_NEGATE)
    negate(image, s);
  if (s->ops & OP_BLUR && s->sigma > 0)
    image = replace(image, blur(image, s->sigma));
  image = replace(image, orient(image, s));
  if (s->ops & OP_SCALE)
    image = replace(image, scale(image, s));
  if (s->ops & OP_TRANSLATE)
    image = replace(image, paste(canvas_like(image, s, image->width, image->height), image,
                                 s->offset_x, s->offset_y));
  return image;
}

void assert_filtered(const Image *got, const Image *input, const char *properties) {
  g_autoptr(Image) expected = reference_filter(input, NULL, properties, NULL);
  assert_image_matches(got, expected);
}

void assert_sample_filtered(GstSample *got, const Image *input, const char *properties) {
  g_autoptr(Image) image = image_from_sample(got);
  assert_filtered(image, input, properties);
}
