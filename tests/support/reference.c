#include "tests/support/reference.h"

#include <math.h>

#include "tests/support/conversion.h"
#include "tests/support/corrections.h"
#include "tests/support/demosaic.h"
#include "tests/support/redaction.h"
#include "tests/support/runner.h"

/* What the exact moves do with chroma. */
typedef enum {
  CHROMA_IN_WHOLE_SAMPLES, /* it takes the format's sites again, up to a pixel from where it was */
  CHROMA_AT_TRUE_SITES,    /* each channel's grid says where its samples went */
} ChromaMove;

typedef struct {
  int width, height, par_n, par_d;
} Shape;

static gboolean has_same_chroma_sites(const Coding *a, const Coding *b) {
  const Format *format = a->format;
  return format->chroma_x == b->format->chroma_x && format->chroma_y == b->format->chroma_y &&
         (format->chroma_x == 1 || a->siting.cosited_x == b->siting.cosited_x) &&
         (format->chroma_y == 1 || a->siting.cosited_y == b->siting.cosited_y);
}

static gboolean converts(const Settings *s) {
  return s->in.format != s->out.format || !codes_are_equal(&s->in, &s->out) ||
         !has_same_chroma_sites(&s->in, &s->out);
}

static gint64 divide_down(gint64 value, gint64 divisor) {
  return value / divisor - (value % divisor < 0);
}

static Image *image_like(const Image *like, int width, int height) {
  Image *image = image_new(like->format, width, height);
  image->par_n = like->par_n;
  image->par_d = like->par_d;
  image_set_siting(image, like->siting);
  return image;
}

static int fill_of(const Settings *s, int channel) {
  const double rgb[3] = {(s->fill_color >> 16 & 255) / 255.0, (s->fill_color >> 8 & 255) / 255.0,
                         (s->fill_color & 255) / 255.0};
  int max = format_channel_max(s->out.format, channel);
  double codes[4] = {[ALPHA] = (s->fill_color >> 24) / 255.0 * max};
  encode_colour(&s->out, rgb, codes);
  return MIN(round(codes[channel]), max);
}

static Image *canvas_like(const Image *like, const Settings *s, int width, int height) {
  Image *canvas = image_like(like, width, height);
  for (int c = 0; c < like->format->n_channels; c++)
    image_fill_channel(canvas, c, fill_of(s, c));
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

static Image *cut(const Image *image, Box box, ChromaMove chroma) {
  Image *part = image_like(image, box.width, box.height);
  for (int c = 0; c < image->format->n_channels; c++) {
    Channel *out = &part->channels[c];
    int sub_x = out->across.sub, sub_y = out->down.sub, dx = box.x / sub_x, dy = box.y / sub_y;
    if (chroma == CHROMA_AT_TRUE_SITES) {
      channel_reset(out, divide_up(box.x + box.width, sub_x) - dx,
                    divide_up(box.y + box.height, sub_y) - dy);
      out->across.site -= box.x % sub_x;
      out->down.site -= box.y % sub_y;
    }
    for (int y = 0; y < out->height; y++)
      for (int x = 0; x < out->width; x++)
        copy_sample(&image->channels[c], x + dx, y + dy, out, x, y);
  }
  return part;
}

static GArray *scale_axis(Kernel kernel, Resampling resampling) {
  GArray *axis = axis_new();
  for (int i = 0; i < resampling.n_to; i++)
    axis_add_resampled(axis, kernel, &resampling, i);
  return axis;
}

static void negate(Image *image, const Settings *s) {
  const Format *format = image->format;
  int unit = 1 << (format->depth - 8);
  for (int c = 0; c < MIN(format->n_channels, 3); c++) {
    int pivot = s->in.white;
    if (format->family == FAMILY_YUV && c > 0)
      pivot = 256 * unit;
    else if (format->family != FAMILY_GRAY && !is_full_range(&s->in))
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

static Image *blur(const Image *in, const Settings *s, double sigma) {
  Image *out = image_copy(in);
  for (int c = 0; c < in->format->n_channels; c++) {
    const Channel *channel = &in->channels[c];
    g_autoptr(GArray) columns = blur_axis(sigma / format_sub_x(in->format, c), channel->width);
    g_autoptr(GArray) rows = blur_axis(sigma / format_sub_y(in->format, c), channel->height);
    g_auto(Weights) weights = weights_new(in, c, s->out.format);
    filter_channel(in->format, c, channel, &weights, columns, rows, &out->channels[c]);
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

static Grid mirror_grid(Grid grid, int n_samples, int n_pixels) {
  return (Grid){grid.sub, n_pixels - to_pixels(grid, n_samples - 1)};
}

static void move_with_sites(const Channel *from, Move move, Image *out, int c) {
  Channel *to = &out->channels[c];
  channel_reset(to, move.transpose ? from->height : from->width,
                move.transpose ? from->width : from->height);
  to->across = move.transpose ? from->down : from->across;
  to->down = move.transpose ? from->across : from->down;
  if (move.flip_x)
    to->across = mirror_grid(to->across, to->width, out->width);
  if (move.flip_y)
    to->down = mirror_grid(to->down, to->height, out->height);
  move_channel(from, move, to);
}

static Image *move_image(const Image *in, Move move, ChromaMove chroma) {
  Image *out = move.transpose ? image_like(in, in->height, in->width)
                              : image_like(in, in->width, in->height);
  if (move.transpose) {
    out->par_n = in->par_d;
    out->par_d = in->par_n;
  }
  for (int c = 0; c < in->format->n_channels; c++)
    if (chroma == CHROMA_AT_TRUE_SITES)
      move_with_sites(&in->channels[c], move, out, c);
    else
      move_channel(&in->channels[c], move, &out->channels[c]);
  return out;
}

static int side_holding(double extent, int multiple) {
  return divide_up(ceil(extent - 1e-9), multiple) * multiple;
}

/* Whether a position, in samples, is near the line where the picture meets the fill. */
static gboolean is_near_outline(const Channel *channel, double u, double v) {
  enum { REACH = 3 };
  double inset = MIN(MIN(u, channel->width - u), MIN(v, channel->height - v));
  return fabs(inset) < REACH;
}

static Shape expanded_shape(Shape in, const Settings *s) {
  double cosine = fabs(cos(s->angle * G_PI / 180)), sine = fabs(sin(s->angle * G_PI / 180));
  double par = (double)in.par_n / in.par_d;
  return (Shape){side_holding(cosine * in.width + sine * in.height / par, s->out.format->chroma_x),
                 side_holding(sine * in.width * par + cosine * in.height, s->out.format->chroma_y),
                 in.par_n, in.par_d};
}

/* Into a picture of the size of `place`, with the sites of a frame that has it there. */
static Image *rotate_freely(const Image *in, const Settings *s, Box place) {
  const Format *format = in->format;
  double cosine = cos(s->angle * G_PI / 180), sine = sin(s->angle * G_PI / 180);
  double par = (double)in->par_n / in->par_d;
  int width = place.width, height = place.height;
  Image *out = image_like(in, width, height);
  shift_sites(out, place.x, place.y);
  for (int c = 0; c < format->n_channels; c++) {
    Grid across = out->channels[c].across, down = out->channels[c].down;
    int fill = fill_of(s, c);
    g_auto(Weights) weights = weights_new(in, c, format);
    weights.fill = (s->fill_color >> 24) / 255.0 * weights.max;
    weights.faint = format->depth == 16 ? 0.5 : weights.faint;
    for (int y = 0; y < out->channels[c].height; y++)
      for (int x = 0; x < out->channels[c].width; x++) {
        double dx = (to_pixels(across, x) - width / 2.0) * par;
        double dy = to_pixels(down, y) - height / 2.0;
        double u = (dx * cosine + dy * sine) / par + in->width / 2.0;
        double v = dy * cosine - dx * sine + in->height / 2.0;
        u = to_samples(in->channels[c].across, u);
        v = to_samples(in->channels[c].down, v);
        interpolate_sample(format, c, &in->channels[c], &weights, MIN(s->kernel, KERNEL_CUBIC),
                           fill, u, v, &out->channels[c], x, y);
        /* A conversion may subsample chroma before the rotation or after it. */
        if (across.sub > 1 && converts(s) && is_near_outline(&in->channels[c], u, v))
          SLACK(&out->channels[c], x, y) = G_MAXUINT16;
      }
  }
  return out;
}

static double clockwise_angle(const Settings *s) {
  return s->ops & OP_ROTATE ? fmod(s->angle + 360, 360) : 0;
}

static gboolean rotates_freely(const Settings *s) {
  double angle = clockwise_angle(s);
  return angle != 0 && (fmod(angle, 90) != 0 || s->canvas == CANVAS_KEEP);
}

static Move exact_move(const Settings *s) {
  Move move = s->ops & OP_REFLECT ? compose(s->direction, s->flip) : s->direction;
  for (int turn = 0; !rotates_freely(s) && turn < clockwise_angle(s) / 90; turn++)
    move = compose(move, (Move){.transpose = TRUE, .flip_x = TRUE});
  return move;
}

static View whole_view(int width, int height) {
  return (View){0, 0, width, height};
}

/* Scales a view to the size of `place`, with the sites of a frame that has it there. */
static Image *resize(const Image *in, Kernel kernel, View view, Box place) {
  Image *out = image_like(in, place.width, place.height);
  shift_sites(out, place.x, place.y);
  for (int c = 0; c < in->format->n_channels; c++) {
    const Channel *from = &in->channels[c];
    Channel *to = &out->channels[c];
    g_autoptr(GArray) columns =
        scale_axis(kernel, (Resampling){from->across, to->across, from->width, to->width,
                                        view.width / place.width, view.x});
    g_autoptr(GArray) rows =
        scale_axis(kernel, (Resampling){from->down, to->down, from->height, to->height,
                                        view.height / place.height, view.y});
    g_auto(Weights) weights = view_scales(view, in->width, in->height, place)
                                  ? weights_new(in, c, in->format)
                                  : (Weights){0};
    filter_channel(in->format, c, from, &weights, columns, rows, to);
  }
  return out;
}

/* The output frame, the box in it that the picture is scaled to, and the part that is. */
typedef struct {
  Shape frame;
  Box box;
  View view;
} Placement;

/* The nearest multiple of `unit`, unless the side stays as it was. */
static int chosen_side(double exact, int old, int unit) {
  /* 45 x 2.3 is a half as typed, though a hair less in binary. */
  exact *= 1 + 1e-14;
  return MAX(1, round(exact)) == old ? old : MAX(1, round(exact / unit)) * unit;
}

/* The picture's width over its height, in the frame's pixels. */
static double shape_in(Shape in, Shape frame) {
  return (double)in.width * in.par_n * frame.par_d / ((double)in.height * in.par_d * frame.par_n);
}

static int fitted_width(Shape in, Shape frame, int unit) {
  return chosen_side(frame.height * shape_in(in, frame), in.width, unit);
}

static int fitted_height(Shape in, Shape frame, int unit) {
  return chosen_side(frame.width / shape_in(in, frame), in.height, unit);
}

static gboolean fills(Shape in, Shape frame, const Format *format) {
  return frame.width == fitted_width(in, frame, 1) || frame.height == fitted_height(in, frame, 1) ||
         frame.width == fitted_width(in, frame, format->chroma_x) ||
         frame.height == fitted_height(in, frame, format->chroma_y);
}

static Shape frame_for_downstream(Shape in, const Settings *s) {
  const Format *format = s->out.format;
  Shape frame = {s->out_width, s->out_height, s->out_par_n ? s->out_par_n : in.par_n,
                 s->out_par_d ? s->out_par_d : in.par_d};
  if (frame.width && frame.height && !s->out_par_n && !fills(in, frame, format))
    frame.par_n = frame.par_d = 1;
  if (!frame.height)
    frame.height = frame.width ? fitted_height(in, frame, format->chroma_y) : in.height;
  if (!frame.width)
    frame.width = fitted_width(in, frame, format->chroma_x);
  return frame;
}

/* A view's edges lie on multiples of 2^-24 pixel, which decides the ties of `nearest`. */
static double snapped(double pixels) {
  return ldexp(round(ldexp(pixels, 24)), -24);
}

static View zoomed_view(Shape in, double width, double height, const Settings *s) {
  View view = {.width = snapped(width / s->zoom), .height = snapped(height / s->zoom)};
  view.x = CLAMP(snapped(s->center_x * in.width - view.width / 2), 0, in.width - view.width);
  view.y = CLAMP(snapped(s->center_y * in.height - view.height / 2), 0, in.height - view.height);
  return view;
}

static Placement place(Shape in, const Settings *s) {
  const Format *format = s->out.format;
  if (!(s->ops & OP_SCALE))
    return (Placement){in, {0, 0, in.width, in.height}, whole_view(in.width, in.height)};
  Shape frame = s->scale_factor == 0
                    ? frame_for_downstream(in, s)
                    : (Shape){chosen_side(in.width * s->scale_factor, in.width, format->chroma_x),
                              chosen_side(in.height * s->scale_factor, in.height, format->chroma_y),
                              in.par_n, in.par_d};
  Placement to = {
      frame, {0, 0, frame.width, frame.height}, zoomed_view(in, in.width, in.height, s)};
  if (s->scale_factor == 0 && s->crop_to_fit) {
    double overhang = shape_in(in, frame) * frame.height / frame.width;
    to.view = zoomed_view(in, in.width / MAX(overhang, 1), in.height * MIN(overhang, 1), s);
  } else if (s->scale_factor == 0 && s->add_borders && !fills(in, frame, format)) {
    to.box.width = MIN(fitted_width(in, frame, 1), frame.width);
    to.box.height = MIN(fitted_height(in, frame, 1), frame.height);
    to.box.x = GST_ROUND_DOWN_N((frame.width - to.box.width) / 2, format->chroma_x);
    to.box.y = GST_ROUND_DOWN_N((frame.height - to.box.height) / 2, format->chroma_y);
  }
  return to;
}

static ChromaMove chroma_move_for(const Settings *s, Box kept) {
  gboolean transposes = exact_move(s).transpose;
  Shape shape = transposes ? (Shape){kept.height, kept.width, s->par_d, s->par_n}
                           : (Shape){kept.width, kept.height, s->par_n, s->par_d};
  Placement to = place(shape, s);
  gboolean resamples = rotates_freely(s) || s->ops & (OP_UNDISTORT | OP_PERSPECTIVE) ||
                       view_scales(to.view, shape.width, shape.height, to.box) ||
                       !has_same_chroma_sites(&s->in, &s->out) ||
                       (transposes && s->in.format->chroma_x != s->in.format->chroma_y);
  return resamples ? CHROMA_AT_TRUE_SITES : CHROMA_IN_WHOLE_SAMPLES;
}

static Image *replace(Image *old, Image *next) {
  image_free(old);
  return next;
}

/* Before a free rotation, the picture gets the output's format, and turned 4:2:2 its subsampling.
 */
static Image *prepare_rotation(Image *image, const Settings *s) {
  View view = whole_view(image->width, image->height);
  Box box = {0, 0, image->width, image->height};
  if (converts(s))
    return replace(image, convert_image(image, s, view, box));
  if (exact_move(s).transpose && image->format->chroma_x != image->format->chroma_y)
    return replace(image, resize(image, KERNEL_LINEAR, view, box));
  return image;
}

static void hold_to_white(Image *image, int white) {
  for (int i = 0; i < image->width * image->height; i++)
    image->channels->samples[i] = MIN(image->channels->samples[i], white);
}

/* Its fill is in the input's format. */
static Image *rectified(const Image *in, const Settings *s) {
  double width = in->width, height = in->height, fill[4] = {0};
  const Format *format = s->out.format;
  gboolean turns = exact_move(s).transpose;
  if (s->ops & OP_PERSPECTIVE)
    corners_size(s, &width, &height);
  Settings unconverted = *s;
  unconverted.out = s->in;
  for (int c = 0; c < in->format->n_channels; c++)
    fill[c] = c == ALPHA && format_channel_max(in->format, c) == 3 ? (s->fill_color >> 24) / 85.0
                                                                   : fill_of(&unconverted, c);
  return rectify(in, s, chosen_side(width, in->width, turns ? format->chroma_y : format->chroma_x),
                 chosen_side(height, in->height, turns ? format->chroma_x : format->chroma_y),
                 fill);
}

/* The steps from free rotation on. A conversion goes with the scale, or before a free rotation. */
static Image *finish(Image *image, const Settings *s, ChromaMove chroma) {
  Shape shape = {image->width, image->height, image->par_n, image->par_d};
  if (rotates_freely(s) && s->canvas == CANVAS_EXPAND)
    shape = expanded_shape(shape, s);
  Placement to = place(shape, s);
  gboolean scales = view_scales(to.view, shape.width, shape.height, to.box);
  int offset_x = s->ops & OP_TRANSLATE ? s->offset_x : 0;
  int offset_y = s->ops & OP_TRANSLATE ? s->offset_y : 0;
  gboolean is_true = chroma == CHROMA_AT_TRUE_SITES;
  Box moved = {is_true ? offset_x : 0, is_true ? offset_y : 0, to.box.width, to.box.height};

  if (rotates_freely(s)) {
    image = prepare_rotation(image, s);
    image = replace(
        image, rotate_freely(image, s, scales ? (Box){0, 0, shape.width, shape.height} : moved));
  }
  image = replace(image, converts(s) && !rotates_freely(s)
                             ? convert_image(image, s, to.view, moved)
                             : resize(image, scales ? s->kernel : KERNEL_LINEAR, to.view, moved));
  gboolean samples = scales || rotates_freely(s) || s->ops & (OP_UNDISTORT | OP_PERSPECTIVE);
  if (image->format->family == FAMILY_GRAY &&
      ((s->kernel >= KERNEL_CUBIC && samples) || s->ops & (OP_ADJUST | OP_SHARPEN)))
    hold_to_white(image, s->out.white);
  image->par_n = to.frame.par_n;
  image->par_d = to.frame.par_d;
  image = replace(image, paste(canvas_like(image, s, to.frame.width, to.frame.height), image,
                               to.box.x, to.box.y));
  return replace(
      image, paste(canvas_like(image, s, image->width, image->height), image, offset_x, offset_y));
}

Image *reference_filter(const Image *input, const char *fields, const char *properties,
                        const char *downstream) {
  g_autoptr(GstCaps) caps = image_caps(input, fields);
  const Settings settings = settings_parse(caps, properties, downstream), *s = &settings;
  Image *image = input->format->family == FAMILY_BAYER ? demosaic(input) : image_copy(input);
  image->par_n = s->par_n;
  image->par_d = s->par_d;
  image_set_siting(image, s->in.siting);

  if (s->ops & OP_REDACT)
    redact(image, s);
  if (s->ops & (OP_UNDISTORT | OP_PERSPECTIVE))
    image = replace(image, rectified(image, s));
  Box kept = {0, 0, image->width, image->height};
  if (s->ops & OP_CROP)
    kept = (Box){s->crop_left, s->crop_top, kept.width - s->crop_left - s->crop_right,
                 kept.height - s->crop_top - s->crop_bottom};
  ChromaMove chroma = chroma_move_for(s, kept);
  image = replace(image, cut(image, kept, chroma));
  if (s->ops & OP_NEGATE && !s->maps_levels)
    negate(image, s);
  if (s->ops & OP_ADJUST)
    adjust(image, s, chroma == CHROMA_AT_TRUE_SITES && image->format->chroma_x > 1);
  if (s->ops & OP_BLUR && s->sigma > 0)
    image = replace(image, blur(image, s, s->sigma));
  if (s->ops & OP_SHARPEN && s->sharpen_sigma > 0) {
    g_autoptr(Image) blurred = blur(image, s, s->sharpen_sigma);
    sharpen(image, blurred, s->sharpen_amount);
  }
  image = replace(image, move_image(image, exact_move(s), chroma));
  image = finish(image, s, chroma);
  /* The slope of the way back from linear light is unbounded at black. */
  image->outlier_share = light_differs(&s->in.colorimetry, &s->out.colorimetry) ? 0.001 : 0;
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
