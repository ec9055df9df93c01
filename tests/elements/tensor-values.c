/* The numbers that cudaimgtensor makes, of frames and of boxes. */
#include "tests/support/runner.h"
#include "tests/support/tensor.h"

#include <math.h>

static const double MEAN[] = {0.485, 0.456, 0.406}, STD[] = {0.229, 0.224, 0.225};
#define IMAGENET "mean=\"<0.485,0.456,0.406>\" std=\"<0.229,0.224,0.225>\""

typedef struct {
  const char *type, *layout, *color;
} Form;

static const Form PLAIN = {"float32", "nchw", "rgb"};

static gboolean is_grey(Form form) {
  return g_str_equal(form.color, "gray");
}

static char *form_properties(Form form) {
  return g_strdup_printf("type=%s layout=%s color=%s %s", form.type, form.layout, form.color,
                         g_str_equal(form.type, "uint8") ? ""
                         : is_grey(form)                 ? "mean=\"<0.485>\" std=\"<0.229>\""
                                                         : IMAGENET);
}

/* `value` and `slack` are shares of white. Beyond the slack, only the type's rounding is allowed.
 */
static void assert_number(const Tensor *tensor, int item, int channel, int x, int y, double value,
                          double slack) {
  gboolean is_bytes = g_str_equal(tensor->type, "uint8"),
           is_half = g_str_equal(tensor->type, "float16");
  double exact = is_bytes ? value * 255 : (value - MEAN[channel]) / STD[channel];
  int exponent = MAX(ilogb(exact), is_half ? -14 : -126) - (is_half ? 10 : 23);
  double allowed =
      is_bytes ? 0.5 + slack * 255 : ldexp(0.5, exponent) + slack * 1.01 / STD[channel];
  double got = NUMBER(tensor, item, channel, x, y);
  if (!(fabs(got - exact) <= allowed))
    test_fail("item %d, channel %d at %d,%d is %.9g, not %.9g", item, channel, x, y, got, exact);
}

static const Channel *channel_for(const Image *picture, Form form, int channel) {
  return &picture->channels[g_str_equal(form.color, "bgr") ? 2 - channel : channel];
}

static void assert_shows(GstSample *sample, Form form, const Image *picture, int slack) {
  g_auto(Tensor) tensor = tensor_read(sample, g_str_equal(form.layout, "nhwc"));
  g_assert_cmpstr(tensor.type, ==, form.type);
  g_assert_cmpint(tensor.n_items, ==, 1);
  g_assert_cmpint(tensor.channels, ==, is_grey(form) ? 1 : 3);
  g_assert_cmpint(tensor.width, ==, picture->width);
  g_assert_cmpint(tensor.height, ==, picture->height);
  double max = format_max(picture->format);
  for (int c = 0; c < tensor.channels; c++) {
    const Channel *channel = channel_for(picture, form, c);
    for (int y = 0; y < tensor.height; y++)
      for (int x = 0; x < tensor.width; x++)
        assert_number(&tensor, 0, c, x, y, SAMPLE(channel, x, y) / max,
                      (SLACK(channel, x, y) + slack) / max);
  }
}

static const char *picture_format(const Job *job, Form form) {
  gboolean is_deep =
      format_named(job->format)->depth > 8 && !(job->fields && strstr(job->fields, "bt2100"));
  return is_grey(form) ? (is_deep ? "GRAY16_LE" : "GRAY8") : is_deep ? "RGBA64_LE" : "RGB";
}

/* The only deep RGB that every GStreamer knows has alpha, by which the filter weighs. Opaque input
 * leaves of that only finer taps, which may differ by a step's error. */
static gboolean has_deep_alpha(const Format *format) {
  return format_has_alpha(format) && format->depth > 8;
}

static Image *input_for(const Job *job) {
  Image *input = job_input(job);
  if (has_deep_alpha(input->format))
    image_fill_channel(input, ALPHA, format_channel_max(input->format, ALPHA));
  return input;
}

/* The job's properties are those that the two elements share. A width of 0 takes the picture's
 * size. */
static Image *filtered(const Job *job, const Image *input, Form form, int width, int height) {
  g_autofree char *properties = g_strconcat(width ? "op=scale " : "", job->properties, NULL);
  g_autofree char *size = width ? g_strdup_printf("width=%d,height=%d", width, height) : NULL;
  Job filter = *job;
  filter.properties = properties;
  filter.to = picture_format(job, form);
  filter.downstream = size;
  g_autoptr(GstSample) sample = job_run(&filter, input, "cpu");
  return image_from_sample(sample);
}

static GstSample *tensor_of(const Job *job, const Image *input, Form form, int width, int height,
                            const char *more) {
  g_autofree char *own = form_properties(form);
  g_autofree char *all =
      g_strdup_printf("%s %s width=%d height=%d %s", job->properties, own, width, height, more);
  Job tensor = *job;
  tensor.properties = all;
  return tensor_run(&tensor, input);
}

static void check_frame(const Job *job, Form form, int width, int height) {
  g_autoptr(Image) input = input_for(job);
  g_autoptr(Image) picture = filtered(job, input, form, width, height);
  g_autoptr(GstSample) got = tensor_of(job, input, form, width, height, "");
  assert_shows(got, form, picture, has_deep_alpha(input->format) ? step_error(picture->format) : 0);
}

static Form nth_form(int index) {
  static const char *const types[] = {"float32", "float16", "uint8"},
                           *const layouts[] = {"nchw", "nhwc"},
                           *const colors[] = {"rgb", "bgr", "gray"};
  return (Form){types[index % 3], layouts[index / 3 % 2], colors[index / 6 % 3]};
}

enum { N_FORMS = 18 };

TEST(every_form_of_tensor_is_the_filters_picture_rounded_to_nearest) {
  static const char *const formats[] = {"NV12", "RGB", "GRAY8", "P010_10LE"};
  FOR_EACH (format, formats)
    for (int i = 0; i < N_FORMS; i++)
      check_frame(JOB(*format, 97, 55, "fill-color=0xff727290"), nth_form(i), 37, 41);
}

TEST(every_format_makes_a_tensor) {
  FOR_EACH (format, all_formats) {
    int index = (int)(format - all_formats);
    check_frame(JOB(format->name, 67, 35, ""), PLAIN, 0, 0);
    check_frame(JOB(format->name, 67, 35, ""), nth_form(index % 12), index % 2 ? 24 : 90, 48);
  }
  check_frame(JOB("grbg", 66, 36, ""), PLAIN, 40, 40);
  check_frame(JOB("rggb12le", 66, 36, "black-level=64 white-level=4000"), PLAIN, 40, 40);
}

TEST(the_filters_settings_mean_the_same) {
  static const char *const settings[] = {
      "add-borders=false",   "crop-to-fit=true zoom=1.142857",        "interpolation=nearest",
      "interpolation=cubic", "interpolation=lanczos zoom=3",          "video-direction=90r",
      "video-direction=180", "video-direction=ul-lr crop-to-fit=true"};
  FOR_EACH (setting, settings) {
    check_frame(JOB("I420", 120, 70, *setting), PLAIN, 48, 48);
    check_frame(JOB("BGRx", 30, 50, *setting), PLAIN, 64, 40);
  }
  check_frame(JOB("NV12", 60, 40, "video-direction=horiz"), PLAIN, 0, 0);
  check_frame(JOB("NV12", 72, 58, "", .fields = "pixel-aspect-ratio=64/45"), PLAIN, 64, 64);
  check_frame(JOB("NV12", 72, 58, "", .fields = "pixel-aspect-ratio=64/45"), PLAIN, 0, 0);
  check_frame(JOB("NV12", 60, 40, "", .fields = "interlace-mode=interleaved"), PLAIN, 0, 0);
  check_frame(JOB("P010_10LE", 60, 40, "", .fields = "colorimetry=bt2100-pq"), PLAIN, 32, 32);
  check_frame(JOB("GRAY16_LE", 60, 40, "white-level=4095 fill-color=0xff808080"), PLAIN, 32, 32);
  check_frame(JOB("GRAY16_LE", 60, 40, "white-level=4095 fill-color=0xff808080"),
              (Form){"float32", "nchw", "gray"}, 32, 32);
}

TEST(a_letterbox_is_within_the_error_of_the_float64_reference) {
  const Job *job = JOB("NV12", 320, 180, "fill-color=0xff727272", .pattern = PATTERN_MUTED);
  g_autoptr(Image) input = job_input(job);
  g_autoptr(Image) expected = reference_filter(
      input, NULL, "op=scale fill-color=0xff727272",
      "format=RGB,colorimetry=1:1:16:4,width=128,height=128,pixel-aspect-ratio=1/1");
  g_autoptr(GstSample) got = tensor_of(job, input, PLAIN, 128, 128, "");
  assert_shows(got, PLAIN, expected, 0);
}

TEST(scaled_fields_count_as_one_picture) {
  g_autoptr(Image) input = image_new_noise("YUY2", 80, 60, 1);
  g_autoptr(GstSample) whole = tensor_run(JOB(NULL, 0, 0, "width=32 height=32"), input);
  g_autoptr(GstSample) fields = tensor_run(
      JOB(NULL, 0, 0, "width=32 height=32", .fields = "interlace-mode=interleaved"), input);
  assert_same_tensors(fields, whole);
}

static void add_taps(GArray *axis, Kernel kernel, double centre, double ratio, int size) {
  const double hair = 1e-9; /* for a centre that is exactly on a pixel's edge */
  if (kernel == KERNEL_NEAREST)
    axis_add_copy(axis, (int)(centre + hair));
  else
    axis_add_kernel(axis, kernel, centre, ratio, size);
}

/* As Pillow's resize(box=...), which also reads around the box. */
static void assert_item_shows(const Tensor *tensor, int item, Form form, const Image *frame,
                              Kernel kernel, View view, Box shown) {
  g_autoptr(GArray) columns = axis_new(), rows = axis_new();
  double ratio_x = view.width / shown.width, ratio_y = view.height / shown.height;
  for (int x = 0; x < shown.width; x++)
    add_taps(columns, kernel, view.x + (x + 0.5) * ratio_x, ratio_x, frame->width);
  for (int y = 0; y < shown.height; y++)
    add_taps(rows, kernel, view.y + (y + 0.5) * ratio_y, ratio_y, frame->height);
  double max = format_max(frame->format);
  for (int c = 0; c < tensor->channels; c++) {
    g_autofree Estimate *exact =
        resample_channel(channel_for(frame, form, c), &(Weights){0}, columns, rows);
    for (int y = 0; y < tensor->height; y++)
      for (int x = 0; x < tensor->width; x++) {
        int u = x - shown.x, v = y - shown.y;
        if (u < 0 || u >= shown.width || v < 0 || v >= shown.height)
          assert_number(tensor, item, c, x, y, 1, 0);
        else
          assert_number(tensor, item, c, x, y, CLAMP(exact[v * shown.width + u].value / max, 0, 1),
                        1.0 / 255);
      }
  }
}

static void check_boxes(const char *format, Form form, Kernel kernel) {
  static const View boxes[] = {{10, 20, 100, 70}, {0, 0, 400, 90}, {395, 85, 5, 5},
                               {7, 9, 1, 1},      {3, 2, 19, 35},  {0, 40, 30, 50}};
  g_autofree char *more = g_strdup_printf(
      "source=regions add-borders=false interpolation=%s regions=\"<<10,20,100,70>,<0,0,400,90>,"
      "<395,85,50,50>,<7,9,1,1>,<3,2,19,35>,<-10,40,40,50>>\"",
      kernel_names[kernel]);
  const Job *job = JOB(format, 400, 90, "");
  g_autoptr(Image) input = input_for(job);
  g_autoptr(Image) frame = filtered(job, input, form, 0, 0);
  g_autoptr(GstSample) got = tensor_of(job, input, form, 19, 35, more);
  g_auto(Tensor) tensor = tensor_read(got, g_str_equal(form.layout, "nhwc"));
  g_assert_cmpint(tensor.n_items, ==, G_N_ELEMENTS(boxes));
  FOR_EACH (box, boxes)
    assert_item_shows(&tensor, (int)(box - boxes), form, frame, kernel, *box, (Box){0, 0, 19, 35});
}

TEST(each_box_is_within_1_of_its_float64_resize) {
  for (Kernel kernel = KERNEL_NEAREST; kernel <= KERNEL_LANCZOS; kernel++) {
    check_boxes("NV12", PLAIN, kernel);
    check_boxes("P010_10LE", PLAIN, kernel);
  }
  for (int i = 0; i < N_FORMS; i++)
    check_boxes(i % 4 ? "YUY2" : "I420_12LE", nth_form(i), KERNEL_LINEAR);
  check_boxes("rggb", PLAIN, KERNEL_LINEAR);
}

static void assert_matrix(GstSample *sample, guint item, const double expected[6]) {
  const GValue *matrix = gst_value_array_get_value(items_field(sample, "matrices"), item);
  g_assert_cmpuint(gst_value_array_get_size(matrix), ==, 6);
  for (guint i = 0; i < 6; i++)
    g_assert_cmpfloat_with_epsilon(g_value_get_double(gst_value_array_get_value(matrix, i)),
                                   expected[i], 1e-6);
}

TEST(a_box_is_fitted_as_a_picture_is_and_its_matrix_leads_back) {
  static const struct {
    const char *direction, *more;
    View view; /* in the turned frame */
    Box shown;
    double matrix[6];
  } cases[] = {
      {"identity", "", {10, 20, 80, 40}, {0, 10, 40, 20}, {2, 0, 10, 0, 2, 0}},
      {"identity", "crop-to-fit=true", {30, 20, 40, 40}, {0, 0, 40, 40}, {1, 0, 30, 0, 1, 20}},
      {"identity", "zoom=4", {40, 35, 20, 10}, {0, 10, 40, 20}, {0.5, 0, 40, 0, 0.5, 30}},
      {"90r", "", {30, 10, 40, 80}, {10, 0, 20, 40}, {0, 2, 10, -2, 0, 80}},
  };
  FOR_EACH (one, cases) {
    g_autofree char *turn = g_strconcat("video-direction=", one->direction, NULL);
    g_autofree char *more = g_strconcat(
        "source=regions regions=\"<<10,20,80,40>>\" fill-color=0xffffffff ", one->more, NULL);
    const Job *job = JOB("RGB", 120, 90, turn);
    g_autoptr(Image) input = job_input(job);
    g_autoptr(Image) frame = filtered(job, input, PLAIN, 0, 0);
    g_autoptr(GstSample) got = tensor_of(job, input, PLAIN, 40, 40, more);
    g_auto(Tensor) tensor = tensor_read(got, FALSE);
    assert_item_shows(&tensor, 0, PLAIN, frame, KERNEL_LINEAR, one->view, one->shown);
    assert_matrix(got, 0, one->matrix);
  }
}

TEST(a_frames_matrix_leads_back_to_the_input) {
  g_autoptr(Image) input = image_new_noise("NV12", 192, 108, 1);
  g_autoptr(GstSample) boxed = tensor_run(JOB(NULL, 0, 0, "width=64 height=64"), input);
  assert_matrix(boxed, 0, (double[]){3, 0, 0, 0, 3, -42});
  g_autoptr(GstSample) turned = tensor_run(JOB(NULL, 0, 0, "video-direction=90r"), input);
  assert_matrix(turned, 0, (double[]){0, 1, 0, -1, 0, 108});
}
