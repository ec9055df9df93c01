/* The CPU back end, without an element around it. */
#include "core/tensor/tensor.h"
#include "cpu/backend.h"
#include "tests/backends/oracle.h"
#include "tests/benchmarks/cpu/benchmark.h"

#include <math.h>

enum { MAX_BOXES = 64 };

struct Ours {
  CifBackend *backend;
  CifPlan *plan;
  GstVideoInfo input, output;
  CifRect boxes[MAX_BOXES];
  guint n_boxes;
};

static int int_field(const GstStructure *fields, const char *name, int otherwise) {
  gst_structure_get_int(fields, name, &otherwise);
  return otherwise;
}

static CifSettings settings_from(const GstStructure *fields, int width, int height) {
  CifSettings settings = {
      .crop_left = int_field(fields, "crop_left", 0),
      .offset_x = int_field(fields, "offset_x", 0),
      .flip = int_field(fields, "flip", 0),
      .interpolation = int_field(fields, "interpolation", CIF_INTERPOLATION_LINEAR),
      .post_stats = int_field(fields, "post_stats", 0),
  };
  settings.ops = (int_field(fields, "negate", 0) ? CIF_OP_NEGATE : 0) |
                 (settings.crop_left ? CIF_OP_CROP : 0) |
                 (settings.offset_x ? CIF_OP_TRANSLATE : 0) |
                 (gst_structure_has_field(fields, "flip") ? CIF_OP_REFLECT : 0);
  if (gst_structure_get_double(fields, "sigma", &settings.sigma))
    settings.ops |= CIF_OP_BLUR;
  if (gst_structure_get_double(fields, "angle", &settings.angle))
    settings.ops |= CIF_OP_ROTATE;
  if (gst_structure_get_double(fields, "sharpen_sigma", &settings.sharpen_sigma)) {
    settings.ops |= CIF_OP_SHARPEN;
    settings.sharpen_amount = 1;
  }
  settings.adjustment = (CifAdjustment){.contrast = 1, .saturation = 1, .gamma = 1};
  if (gst_structure_get_double(fields, "gamma", &settings.adjustment.gamma) ||
      gst_structure_get_double(fields, "contrast", &settings.adjustment.contrast) ||
      gst_structure_get_double(fields, "hue", &settings.adjustment.hue))
    settings.ops |= CIF_OP_ADJUST;
  if (gst_structure_get_int(fields, "redact_style", (int *)&settings.redact_style))
    settings.ops |= CIF_OP_REDACT;
  double k1, inset;
  if (gst_structure_get_double(fields, "k1", &k1)) {
    settings.ops |= CIF_OP_UNDISTORT;
    settings.camera_matrix = (CifNumbers){{width, width, width / 2.0, height / 2.0}, 4};
    settings.distortion = (CifNumbers){{k1}, 4};
    settings.undistort_zoom = 1;
  }
  /* The top corners move inwards, and the sides keep their length. */
  if (gst_structure_get_double(fields, "inset", &inset)) {
    double top = height - sqrt((double)height * height - inset * inset);
    settings.ops |= CIF_OP_PERSPECTIVE;
    settings.corners = (CifNumbers){{inset, top, width - inset, top, width, height, 0, height}, 8};
  }
  settings.add_borders = gst_structure_has_field(fields, "box");
  if (gst_structure_get_double(fields, "scale_factor", &settings.scale_factor) ||
      settings.add_borders)
    settings.ops |= CIF_OP_SCALE;
  return settings;
}

/* Each is about an eighth of the frame a side, and no two have the same size. */
static void place_boxes(Ours *ours, int count) {
  int width = ours->input.width, height = ours->input.height;
  ours->n_boxes = MIN(count, MAX_BOXES);
  for (int i = 0; i < (int)ours->n_boxes; i++)
    ours->boxes[i] =
        (CifRect){i % 8 * width / 9, i / 8 * height / 9, width / 8 + i, height / 8 + i};
}

/* A mosaic is laid out as grey is. */
static CifFormat describe_input(Ours *ours, const char *name, int width, int height) {
  CifFormat format;
  bool is_mosaic = cif_format_from_bayer(&format, name);
  GstVideoFormat layout = !is_mosaic          ? gst_video_format_from_string(name)
                          : format.depth == 8 ? GST_VIDEO_FORMAT_GRAY8
                                              : GST_VIDEO_FORMAT_GRAY16_LE;
  gst_video_info_set_format(&ours->input, layout, width, height);
  return is_mosaic ? format : cif_format_from_video(&ours->input);
}

static void plan_filter(Ours *ours, CifFormat from, const GstStructure *fields) {
  const char *name = gst_structure_get_string(fields, "to");
  GstVideoFormat output = gst_video_format_from_string(name ? name : from.name);
  gst_video_info_set_format(&ours->output, output, ours->input.width, ours->input.height);
  CifFormat to = cif_format_from_video(&ours->output);
  from.colour.primaries = to.colour.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
  from.colour.transfer = to.colour.transfer = GST_VIDEO_TRANSFER_BT709;
  if (int_field(fields, "hdr", 0)) {
    from.colour.primaries = GST_VIDEO_COLOR_PRIMARIES_BT2020;
    from.colour.transfer = GST_VIDEO_TRANSFER_SMPTE2084;
  }

  CifSettings settings = settings_from(fields, ours->input.width, ours->input.height);
  CifGeometry geometry;
  int box = int_field(fields, "box", 0);
  g_assert_true(cif_geometry_init(&geometry, &settings, &from, cif_shape_from_video(&ours->input),
                                  &to, NULL));
  g_assert_true(!box ||
                cif_geometry_scale_to(&geometry, &settings, (CifShape){box, box, 1, 1}, NULL));
  ours->plan =
      cif_plan_new(&settings, &geometry, ours->n_boxes > 0, int_field(fields, "interlaced", 0));
  gst_video_info_set_format(&ours->output, output, geometry.output.width, geometry.output.height);
}

/* A letterbox of the frame or of each box, which counts as one row of bytes. */
static void plan_tensor(Ours *ours, CifFormat from, const GstStructure *fields) {
  int side = int_field(fields, "tensor", 0);
  CifSettings settings = {
      .add_borders = TRUE,
      .zoom = 1,
      .interpolation = int_field(fields, "interpolation", CIF_INTERPOLATION_LINEAR),
      .tensor = {.mean = {{0}, 1},
                 .std = {{1}, 1},
                 .type = int_field(fields, "type", CIF_TYPE_FLOAT32),
                 .layout = int_field(fields, "layout", CIF_LAYOUT_NCHW),
                 .color = int_field(fields, "color", CIF_COLOR_RGB),
                 .source = ours->n_boxes ? CIF_SOURCE_REGIONS : CIF_SOURCE_FRAME}};
  cif_tensor_complete_settings(&settings);
  CifFormat to = cif_tensor_format(&settings.tensor, &from);
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, &settings, &from, cif_shape_from_video(&ours->input),
                                  &to, NULL));
  g_assert_true(cif_geometry_scale_to(&geometry, &settings, (CifShape){side, side, 1, 1}, NULL));
  ours->plan = cif_plan_new_tensor(&settings, &geometry, MAX(ours->n_boxes, 1), false);
  gst_video_info_set_format(&ours->output, GST_VIDEO_FORMAT_GRAY8,
                            ours->plan->output.planes[0].row_bytes, 1);
}

static void plan_mandelbrot(Ours *ours, int max_iterations) {
  CifMandelbrotSettings settings = {-0.5, 0, 3.4, max_iterations, TRUE, NULL};
  CifFormat format = cif_format_from_video(&ours->input);
  ours->output = ours->input;
  ours->plan =
      cif_plan_new_mandelbrot(&settings, &format, ours->output.width, ours->output.height, NULL);
}

Ours *ours_new(const char *format, int width, int height, const char *settings, int n_threads) {
  gst_init(NULL, NULL);
  g_autofree char *text = g_strconcat("settings,", settings, NULL);
  g_autoptr(GstStructure) fields = gst_structure_new_from_string(text);
  Ours *ours = g_new0(Ours, 1);
  ours->backend = cif_cpu_backend_new(n_threads);
  CifFormat from = describe_input(ours, format, width, height);
  place_boxes(ours, int_field(fields, "boxes", 0));
  int max_iterations = int_field(fields, "max_iterations", 0);
  if (max_iterations)
    plan_mandelbrot(ours, max_iterations);
  else if (gst_structure_has_field(fields, "tensor"))
    plan_tensor(ours, from, fields);
  else
    plan_filter(ours, from, fields);
  return ours;
}

const char *ours_isa(const Ours *ours) {
  return cif_cpu_backend_isa(ours->backend);
}

size_t ours_input_bytes(const Ours *ours) {
  return ours->input.size;
}

size_t ours_output_bytes(const Ours *ours) {
  return ours->output.size;
}

int ours_planes(const Ours *ours, gboolean of_output, int offsets[4], int strides[4]) {
  const GstVideoInfo *video = of_output ? &ours->output : &ours->input;
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(video); i++) {
    offsets[i] = (int)video->offset[i];
    strides[i] = video->stride[i];
  }
  return (int)GST_VIDEO_INFO_N_PLANES(video);
}

double ours_taps(const Ours *ours) {
  double taps = 0;
  for (guint i = 0; i < ours->plan->passes->len; i++) {
    const CifPass *pass = &g_array_index(ours->plan->passes, CifPass, i);
    if (pass->kind != CIF_PASS_SEPARABLE)
      continue;
    const CifTaps *across = pass->separable.across, *down = pass->separable.down;
    double column =
        (double)pass->picture.height * across->count + (double)down->length * down->count;
    taps += column * across->length * pass->target.layout.channels *
            (across->bits > CIF_NARROW_TAP_BITS ? 2 : 1);
  }
  return taps;
}

static CifFrame frame_at(const GstVideoInfo *video, uint8_t *data) {
  CifFrame frame = {0};
  for (guint i = 0; i < GST_VIDEO_INFO_N_PLANES(video); i++)
    frame.planes[i] = (CifRows){data + video->offset[i], video->stride[i]};
  return frame;
}

static CifJob job_for(const Ours *ours, uint8_t *input, uint8_t *output) {
  return (CifJob){.plan = ours->plan,
                  .input = frame_at(&ours->input, input),
                  .output = frame_at(&ours->output, output),
                  .boxes = {ours->boxes, ours->n_boxes}};
}

void ours_run(Ours *ours, uint8_t *input, uint8_t *output) {
  CifJob job = job_for(ours, input, output);
  g_assert_true(ours->backend->submit(ours->backend, &job, NULL));
  g_assert_true(ours->backend->wait(ours->backend, &job, NULL));
}

gboolean ours_check(Ours *ours, uint8_t *input, const uint8_t *output) {
  enum { COLUMN_STEP = 211 }; /* a prime, so that the columns fall in every lane */
  g_autofree uint8_t *expected = g_memdup2(output, ours->output.size);
  CifJob job = job_for(ours, input, expected);
  /* A blurred box is made from all of its columns, in place. */
  oracle_run(&job, ours->n_boxes ? 1 : COLUMN_STEP);
  return memcmp(expected, output, ours->output.size) == 0;
}

void ours_free(Ours *ours) {
  ours->backend->free(ours->backend);
  cif_plan_unref(ours->plan);
  g_free(ours);
}
