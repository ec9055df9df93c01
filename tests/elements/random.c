/* Random formats, sizes, layouts, chains of operations and conversions.
 *
 *   CUDAIMGFILTER_TEST_SEED    the first case's seed; each further case adds 1
 *   CUDAIMGFILTER_TEST_CASES   how many cases
 */
#include <math.h>

#include "tests/support/job.h"
#include "tests/support/runner.h"

enum { DEFAULT_SEED = 1, DEFAULT_CASES = 800 };
/* The reference is slow, so enlarging stops here. */
enum { MAX_SIDE = 6000, MAX_PIXELS = 200000 };

typedef struct {
  GRand *rand;
  GString *properties, *fields, *downstream;
  gboolean scales, rotates_freely;
  gboolean needs_muted_boxes; /* filled ones are picture, whose overshoot every format must hold */
  Op corrections;             /* that it has besides the ops that are drawn */
  Kernel first_kernel;
  double width, height, par; /* of the picture after the steps drawn so far */
} Draw;

#define PICK(draw, array) ((array)[between(draw, 0, G_N_ELEMENTS(array) - 1)])

static int between(Draw *draw, int low, int high) {
  return g_rand_int_range(draw->rand, low, high + 1);
}

static gboolean one_in(Draw *draw, int n) {
  return between(draw, 1, n) == 1;
}

static double log_between(Draw *draw, double low, double high) {
  return exp(g_rand_double_range(draw->rand, log(low), log(high)));
}

G_GNUC_PRINTF(2, 3) static void add_field(GString *fields, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (fields->len)
    g_string_append_c(fields, ',');
  g_string_append_vprintf(fields, format, arguments);
  va_end(arguments);
}

static void add_int(Draw *draw, const char *name, int value) {
  g_string_append_printf(draw->properties, " %s=%d", name, value);
}

static void add_text(Draw *draw, const char *name, const char *value) {
  g_string_append_printf(draw->properties, " %s=%s", name, value);
}

static void add_double(Draw *draw, const char *name, double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  add_text(draw, name, g_ascii_formatd(text, sizeof text, "%.6g", value));
}

static int draw_side(Draw *draw) {
  switch (between(draw, 0, 4)) {
  case 0:
    return between(draw, 1, 8);
  case 1: /* Around the multiples where vectors and tiles end. */
    return 16 * between(draw, 1, 16) + between(draw, -1, 1);
  case 2:
    return between(draw, 1, 300);
  default:
    return between(draw, 1, 70);
  }
}

static void draw_size(Draw *draw, int *width, int *height) {
  *width = draw_side(draw);
  *height = draw_side(draw);
  if (one_in(draw, 10)) {
    gboolean wide = one_in(draw, 2);
    *(wide ? width : height) = between(draw, 500, 5000);
    *(wide ? height : width) = between(draw, 1, 20);
  }
}

static double draw_par(Draw *draw, GString *fields) {
  static const int ratios[][2] = {{1, 1}, {16, 15}, {10, 11}, {4, 3}, {2, 1}, {1, 9}, {25, 2}};
  const int *ratio = PICK(draw, ratios);
  add_field(fields, "pixel-aspect-ratio=%d/%d", ratio[0], ratio[1]);
  return (double)ratio[0] / ratio[1];
}

static void draw_site(Draw *draw, const Format *format, GString *fields) {
  static const char *const sites[] = {"jpeg", "mpeg2", "cosited"};
  if (format->chroma_x > 1 && one_in(draw, 2))
    add_field(fields, "chroma-site=%s", PICK(draw, sites));
}

static void draw_caps(Draw *draw, const Format *format) {
  static const char *const colorimetries[] = {"bt601", "bt709", "bt2020", "1:4:7:1", "1:3:5:1"};
  draw->par = one_in(draw, 4) ? draw_par(draw, draw->fields) : 1;
  draw_site(draw, format, draw->fields);
  if (format->family == FAMILY_YUV && one_in(draw, 2))
    add_field(draw->fields, "colorimetry=(string)%s", PICK(draw, colorimetries));
}

static Layout draw_layout(Draw *draw) {
  if (one_in(draw, 3))
    return (Layout){0};
  int alignment = 1 << between(draw, 0, 4);
  Layout layout = {.custom = TRUE, .separate = one_in(draw, 3)};
  layout.padding = alignment * between(draw, 0, 9);
  layout.offset = alignment * between(draw, 0, 3);
  layout.tail = alignment * between(draw, 0, 3);
  return layout;
}

static void draw_regions(Draw *draw) {
  if (one_in(draw, 2) || draw->needs_muted_boxes)
    g_string_append(draw->properties, " redact-style=blur");
  g_string_append(draw->properties, " regions=\"<");
  for (int left = between(draw, 1, 4); left > 0; left--) {
    int x = between(draw, -8, draw->width), y = between(draw, -8, draw->height);
    int width = between(draw, 0, draw->width + 8), height = between(draw, 0, draw->height + 8);
    g_string_append_printf(draw->properties, "<%d,%d,%d,%d>%s", x, y, width, height,
                           left > 1 ? "," : ">\"");
  }
}

static void draw_crop(Draw *draw, const char *name, double *side) {
  int removed = one_in(draw, 3) ? 0 : between(draw, 0, (*side - 1) / between(draw, 1, 6));
  add_int(draw, name, removed);
  *side -= removed;
}

static void swap_sides(Draw *draw) {
  double width = draw->width;
  draw->width = draw->height;
  draw->height = width;
  draw->par = 1 / draw->par;
}

static gboolean is_affordable(double width, double height) {
  return MAX(width, height) <= MAX_SIDE && width * height <= MAX_PIXELS;
}

static void draw_direction(Draw *draw) {
  int direction = between(draw, GST_VIDEO_ORIENTATION_90R, GST_VIDEO_ORIENTATION_UR_LL);
  add_text(draw, "video-direction", direction_names[direction]);
  if (direction == GST_VIDEO_ORIENTATION_90R || direction == GST_VIDEO_ORIENTATION_90L ||
      direction >= GST_VIDEO_ORIENTATION_UL_LR)
    swap_sides(draw);
}

static void draw_rotation(Draw *draw) {
  if (one_in(draw, 3)) {
    static const char *const canvases[] = {"auto", "expand", "keep"};
    int quarters = between(draw, -4, 4), canvas = between(draw, 0, 2);
    add_int(draw, "angle", 90 * quarters);
    add_text(draw, "canvas", canvases[canvas]);
    draw->rotates_freely = canvas == 2;
    if (quarters % 2 && canvas < 2)
      swap_sides(draw);
    return;
  }

  draw->rotates_freely = TRUE;
  int hundredths = one_in(draw, 3) ? between(draw, -300, 300) : between(draw, -36000, 36000);
  double angle = (hundredths | 1) / 100.0 - (hundredths == 36000);
  add_double(draw, "angle", angle);
  double cosine = fabs(cos(angle * G_PI / 180)), sine = fabs(sin(angle * G_PI / 180));
  double width = ceil(cosine * draw->width + sine * draw->height / draw->par);
  double height = ceil(sine * draw->width * draw->par + cosine * draw->height);
  if (one_in(draw, 2) && is_affordable(width, height)) {
    add_text(draw, "canvas", "expand");
    draw->width = width;
    draw->height = height;
  }
}

static void draw_scale_factor(Draw *draw) {
  static const double usual[] = {0.25, 0.5, 1, 1.5, 2, 3, 8};
  double factor = one_in(draw, 3)   ? PICK(draw, usual)
                  : one_in(draw, 4) ? log_between(draw, 0.001, 200)
                                    : log_between(draw, 0.2, 4);
  while (!is_affordable(draw->width * factor, draw->height * factor))
    factor /= 2;
  add_double(draw, "scale-factor", factor);
}

static void draw_downstream(Draw *draw) {
  double par = one_in(draw, 4) ? draw_par(draw, draw->downstream) : draw->par;
  double shape = draw->width * draw->par / draw->height / par;
  int width, height, open = between(draw, 0, 5);
  draw_size(draw, &width, &height);
  gboolean both_open = open == 0 && is_affordable(draw->height * shape, draw->height);
  if (!both_open && !(open == 1 && is_affordable(height * shape, height)))
    add_field(draw->downstream, "width=%d", width);
  if (!both_open && !(open == 2 && is_affordable(width, width / shape)))
    add_field(draw->downstream, "height=%d", height);
  if (one_in(draw, 3))
    add_text(draw, "add-borders", "false");
}

static void draw_view(Draw *draw) {
  static const double usual[] = {1, 1.25, 2, 3};
  add_double(draw, "zoom",
             one_in(draw, 2) ? PICK(draw, usual)
                             : log_between(draw, 1, one_in(draw, 4) ? 1000 : 3));
  if (one_in(draw, 2)) {
    add_double(draw, "center-x", g_rand_double(draw->rand));
    add_double(draw, "center-y", g_rand_double(draw->rand));
  }
  if (one_in(draw, 2))
    add_text(draw, "crop-to-fit", "true");
}

static void draw_offset(Draw *draw, const char *name, int side) {
  int reach = one_in(draw, 4) ? side + 4 : 5;
  add_int(draw, name, between(draw, -reach, reach));
}

static Op draw_ops(Draw *draw) {
  int count = one_in(draw, 2) ? 1 : between(draw, 2, 9), ops = 0;
  if (draw->corrections)
    count = between(draw, 0, 3);
  ops |= draw->corrections;
  while (count--)
    ops |= 1 << between(draw, 0, g_bit_nth_msf(OP_TRANSLATE, -1));
  const char *separator = "op=";
  for (guint i = 0; i < G_N_ELEMENTS(op_names); i++)
    if (ops & 1 << i) {
      g_string_append_printf(draw->properties, "%s%s", separator, op_names[i]);
      separator = "+";
    }
  return ops;
}

static double around(Draw *draw, double middle, double reach) {
  return middle + g_rand_double_range(draw->rand, -reach, reach);
}

/* None of them folds the picture over. */
static void draw_lens(Draw *draw) {
  double focus = hypot(draw->width, draw->height) * log_between(draw, 0.7, 2);
  g_string_append_printf(draw->properties,
                         " camera-matrix=<%.3f,%.3f,%.3f,%.3f> distortion=<%.4f,%.4f,%.4f,%.4f",
                         focus, focus * 1.02, around(draw, 0.5, 0.1) * draw->width,
                         around(draw, 0.5, 0.1) * draw->height, around(draw, 0.1, 0.25),
                         around(draw, 0.05, 0.05), around(draw, 0, 0.005), around(draw, 0, 0.005));
  g_string_append(draw->properties, one_in(draw, 3)   ? "> lens-model=fisheye"
                                    : one_in(draw, 2) ? ",0.03>"
                                                      : ",0.02,0.1,0.01,0.005>");
  add_double(draw, "undistort-zoom", one_in(draw, 2) ? 1 : log_between(draw, 0.8, 1.5));
}

/* Later steps need a size that the picture surely has. */
static void draw_corners(Draw *draw) {
  g_string_append(draw->properties, " corners=<");
  for (int i = 0; i < 4; i++) {
    double x = around(draw, i == 1 || i == 2, 0.15) * draw->width,
           y = around(draw, i > 1, 0.15) * draw->height;
    g_string_append_printf(draw->properties, "<%.3f,%.3f>%c", x, y, i < 3 ? ',' : '>');
  }
  draw->width = MAX(floor(0.7 * draw->width) - 1, 1);
  draw->height = MAX(floor(0.7 * draw->height) - 1, 1);
}

static void draw_adjustment(Draw *draw) {
  add_double(draw, "brightness", one_in(draw, 2) ? 0 : around(draw, 0, 0.5));
  add_double(draw, "contrast", around(draw, 1, 1));
  add_double(draw, "saturation", one_in(draw, 4) ? 0 : around(draw, 1, 1));
  add_double(draw, "hue", one_in(draw, 2) ? 0 : around(draw, 0, 1));
  add_double(draw, "gamma", one_in(draw, 2) ? 1 : log_between(draw, 0.1, 10));
}

static void draw_steps(Draw *draw) {
  static const char *const flips[] = {"horizontal", "vertical", "both"};
  Op ops = draw_ops(draw);
  draw->scales = (ops & OP_SCALE) != 0;
  draw->needs_muted_boxes &= (ops & (OP_SCALE | OP_ROTATE)) != 0;
  if (ops & OP_REDACT)
    draw_regions(draw);
  if (ops & OP_UNDISTORT)
    draw_lens(draw);
  if (ops & OP_PERSPECTIVE)
    draw_corners(draw);
  if (ops & OP_ADJUST)
    draw_adjustment(draw);
  if (ops & OP_SHARPEN) {
    add_double(draw, "sharpen-amount", log_between(draw, 0.1, 10));
    add_double(draw, "sharpen-sigma", log_between(draw, 0.3, 9));
  }
  if (ops & OP_CROP) {
    draw_crop(draw, "crop-left", &draw->width);
    draw_crop(draw, "crop-right", &draw->width);
    draw_crop(draw, "crop-top", &draw->height);
    draw_crop(draw, "crop-bottom", &draw->height);
  }
  if (ops & OP_BLUR)
    add_double(draw, "sigma",
               one_in(draw, 5) ? log_between(draw, 0.001, 100) : log_between(draw, 0.3, 9));
  if (one_in(draw, 4))
    draw_direction(draw);
  if (ops & OP_REFLECT)
    add_text(draw, "flip", PICK(draw, flips));
  if (ops & OP_ROTATE)
    draw_rotation(draw);
  if (ops & OP_SCALE)
    (one_in(draw, 2) ? draw_scale_factor : draw_downstream)(draw);
  if (ops & OP_SCALE && one_in(draw, 3))
    draw_view(draw);
  if (ops & OP_TRANSLATE) {
    draw_offset(draw, "offset-x", draw->width);
    draw_offset(draw, "offset-y", draw->height);
  }
}

static void draw_options(Draw *draw) {
  add_text(draw, "interpolation", kernel_names[between(draw, draw->first_kernel, KERNEL_LANCZOS)]);
  if (one_in(draw, 2))
    g_string_append_printf(draw->properties, " fill-color=0x%08x", g_rand_int(draw->rand));
  if (one_in(draw, 3))
    add_int(draw, "max-in-flight", between(draw, 1, 3));
  if (one_in(draw, 2))
    add_int(draw, "n-threads", between(draw, 1, 7));
}

static Pattern draw_harsh_pattern(Draw *draw) {
  static const Pattern patterns[] = {PATTERN_NOISE, PATTERN_NOISE, PATTERN_EXTREMES,
                                     PATTERN_BLOCKS};
  return PICK(draw, patterns);
}

static void draw_filtering(Draw *draw, Job *job) {
  const Format *format = &PICK(draw, all_formats);
  job->format = format->name;
  draw_caps(draw, format);
  draw_steps(draw);
  if (one_in(draw, 4))
    add_int(draw, "white-level", log_between(draw, 1, 100000));
  job->pattern = draw_harsh_pattern(draw);
}

static void draw_correction(Draw *draw, Job *job) {
  draw->width = job->width = MIN(job->width, 120);
  draw->height = job->height = MIN(job->height, 120);
  draw->corrections =
      OP_UNDISTORT * (one_in(draw, 2) ? 1 << between(draw, 0, 3) : between(draw, 1, 15));
  draw_filtering(draw, job);
}

/* In GStreamer's range:matrix:transfer:primaries. */
static void draw_colorimetry(Draw *draw, const Format *format, const char *light, GString *fields) {
  if (format->family == FAMILY_YUV)
    add_field(fields, "colorimetry=(string)%d:%d:%s", 1 + !one_in(draw, 3), between(draw, 3, 6),
              light);
  else if (format->family == FAMILY_RGB)
    add_field(fields, "colorimetry=(string)%d:1:%s", 1 + one_in(draw, 5), light);
}

/* The levels lie outside the gentle patterns, whose colours every format must hold. */
static void draw_levels(Draw *draw, const Format *format) {
  int max = format_max(format);
  add_int(draw, "black-level", between(draw, 0, max / 5));
  add_int(draw, "white-level", between(draw, max - max / 5, max));
}

static gboolean has_colour(const Format *format) {
  return format->family == FAMILY_YUV || format->family == FAMILY_RGB;
}

/* Chroma may be subsampled before a free rotation or after it, which only the chosen cases of
 * converted-ops.c leave room for. Alpha is cut to 2 bits after it, but before the reference's. */
static const Format *draw_output_format(Draw *draw) {
  const Format *format;
  do
    format = &PICK(draw, all_formats);
  while (draw->rotates_freely && (format->chroma_x > 1 || format_channel_max(format, ALPHA) == 3));
  return format;
}

static Pattern draw_judgeable_pattern(Draw *draw, const Format *from, const Format *to,
                                      gboolean changes_light) {
  if (draw->rotates_freely || changes_light)
    return PATTERN_SMOOTH;
  if (!draw->scales)
    return draw_harsh_pattern(draw);
  return from->family == FAMILY_YUV && to->chroma_x > 1 ? PATTERN_SMOOTH : PATTERN_MUTED;
}

static void draw_conversion(Draw *draw, Job *job) {
  static const char *const wide_lights[] = {"13:7", "14:7", "15:7"}; /* SDR, PQ and HLG */
  const Format *from = one_in(draw, 8) ? &PICK(draw, bayer_formats) : &PICK(draw, all_formats);
  draw->par = one_in(draw, 6) ? draw_par(draw, draw->fields) : 1;
  draw->needs_muted_boxes = TRUE;
  if (!one_in(draw, 5))
    draw_steps(draw);
  const Format *to = draw_output_format(draw);
  draw_site(draw, from, draw->fields);
  draw_site(draw, to, draw->downstream);
  if (one_in(draw, 3))
    draw_levels(draw, from);

  gboolean changes_light = has_colour(from) && has_colour(to) && one_in(draw, 6);
  if (changes_light || one_in(draw, 2)) {
    /* At 8 bits, one code of PQ is more than the error that a scale is allowed. */
    const char *wide = from->depth > 8 ? PICK(draw, wide_lights) : wide_lights[0];
    draw_colorimetry(draw, from, changes_light ? wide : "5:1", draw->fields);
    draw_colorimetry(draw, to, "5:1", draw->downstream);
  }
  /* What `nearest` makes of a smooth picture is not smooth. */
  draw->first_kernel = changes_light ? KERNEL_LINEAR : KERNEL_NEAREST;
  job->format = from->name;
  job->to = to->name;
  job->pattern = draw_judgeable_pattern(draw, from, to, changes_light);
}

typedef void DrawJob(Draw *draw, Job *job);

static void check_case(DrawJob *draw_job, guint32 seed) {
  g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
  g_autoptr(GString) properties = g_string_new(NULL);
  g_autoptr(GString) fields = g_string_new(NULL);
  g_autoptr(GString) downstream = g_string_new(NULL);
  Draw draw = {.rand = rand, .properties = properties, .fields = fields, .downstream = downstream};
  g_autofree char *label =
      g_strdup_printf("CUDAIMGFILTER_TEST_SEED=%u CUDAIMGFILTER_TEST_CASES=1", seed);

  Job job = {.seed = seed, .label = label};
  draw_size(&draw, &job.width, &job.height);
  draw.width = job.width;
  draw.height = job.height;
  draw_job(&draw, &job);
  draw_options(&draw);
  job.properties = properties->str;
  job.fields = fields->str;
  job.downstream = downstream->str;
  job.input = draw_layout(&draw);
  job.output = draw_layout(&draw);
  job.offered_pool = one_in(&draw, 3);
  job.own_output = one_in(&draw, 3);
  /* On the CPU the result is held against the baseline's, so it must come from wider code. */
  force_cpu_isa(cpu_isas[between(&draw, test_on_cuda() ? 0 : 1, G_N_ELEMENTS(cpu_isas) - 1)]);
  force_kernels(one_in(&draw, 4) ? "general" : NULL);

  g_autoptr(Image) input = job_input(&job);
  g_autoptr(Image) got = job_check_image(&job, input);
  if (!test_on_cuda())
    assert_isa_agrees(&job, input, "baseline", got);
}

static void check_cases(DrawJob *draw_job) {
  guint32 seed = test_env_number("CUDAIMGFILTER_TEST_SEED", DEFAULT_SEED);
  guint32 n_cases = test_env_number("CUDAIMGFILTER_TEST_CASES", DEFAULT_CASES);
  for (guint32 i = 0; i < n_cases; i++)
    check_case(draw_job, seed + i);
}

TEST(random_cases_match_the_reference) {
  check_cases(draw_filtering);
}

TEST(random_corrections_match_the_reference) {
  check_cases(draw_correction);
}

TEST(random_conversions_match_the_reference) {
  check_cases(draw_conversion);
}
