/* Each portion of a lone frame must upload all that its rows are made from. The CPU back end stands
 * in for the kernels, so this needs no GPU. */
#include "cuda/schedule/portions.h"
#include "cpu/backend.h"
#include "cuda/runtime/host-copy.h"
#include "tests/backends/frame.h"

typedef struct {
  const char *name, *from, *to;
  int width, height;
  CifSettings settings;
  double uploaded; /* the most of the input that may cross the bus */
} Case;

static const Case cases[] = {
    {"flip", "I420", "I420", 2301, 1303, {.ops = CIF_OP_REFLECT, .flip = CIF_FLIP_BOTH}, 1},
    {"crop", "RGB", "RGB", 2000, 1500, {.ops = CIF_OP_CROP, .crop_top = 750}, 0.5},
    {"turn", "NV12", "NV12", 2302, 1302, {.ops = CIF_OP_ROTATE, .angle = 270}, 1},
    {"warp",
     "GBRA",
     "GBRA",
     1301,
     1003,
     {.ops = CIF_OP_ROTATE, .angle = 170, .interpolation = CIF_INTERPOLATION_CUBIC},
     1},
    {"blur", "YUY2", "YUY2", 1920, 1201, {.ops = CIF_OP_BLUR, .sigma = 2}, 1},
    {"weighted", "RGBA", "RGBA", 1200, 1001, {.ops = CIF_OP_BLUR, .sigma = 2}, 1},
    {"more-chroma",
     "NV12",
     "BGRx",
     1501,
     803,
     {.ops = CIF_OP_REFLECT, .flip = CIF_FLIP_VERTICAL},
     1},
    {"less-chroma",
     "YUY2",
     "I420_10LE",
     1501,
     1003,
     {.ops = CIF_OP_TRANSLATE, .offset_y = 301},
     0.71},
    {"no-chroma", "NV12", "GRAY8", 2600, 1700, {.ops = 0}, 0.67},
    {"demosaic", "grbg", "RGBA", 1500, 802, {.ops = CIF_OP_CROP, .crop_top = 5}, 1},
};

static CifFormat format_named(const char *name) {
  CifFormat format;
  if (cif_format_from_bayer(&format, name))
    return format;
  GstVideoInfo video;
  gst_video_info_set_format(&video, gst_video_format_from_string(name), 1920, 1080);
  return cif_format_from_video(&video);
}

static CifPlan *plan_of(const Case *test) {
  CifFormat from = format_named(test->from), to = format_named(test->to);
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, &test->settings, &from,
                                  (CifShape){test->width, test->height, 1, 1}, &to, NULL));
  return cif_plan_new(&test->settings, &geometry, false, false);
}

static void run(CifPlan *plan, const TestFrame *input, const TestFrame *output) {
  CifBackend *cpu = cif_cpu_backend_new(1);
  CifJob job = {.plan = plan, .input = input->frame, .output = output->frame};
  g_assert_true(cpu->submit(cpu, &job, NULL) && cpu->wait(cpu, &job, NULL));
  cpu->free(cpu);
}

/* Returns the bytes that it took. */
static size_t copy_area(CifFrame to, CifFrame from, const CifArea *area) {
  CifFrameSize size = cif_frame_crop(&to, &from, area);
  cif_frame_copy_on_host(&to, &from, &size, false, 1);
  return cif_frame_bytes(&size);
}

static CifPortions portions_of(CifPlan *plan) {
  static const CifGpu gpu = {.multiprocessors = 100,
                             .shared_bytes_per_block = 99 << 10,
                             .shared_bytes_per_multiprocessor = 100 << 10};
  CifProgram *program = cif_program_new(plan, &gpu, NULL);
  CifPortions portions;
  cif_portions_cut(&portions, program, CIF_TRIP_BOTH_WAYS);
  cif_program_free(program);
  return portions;
}

static void check(gconstpointer data) {
  const Case *test = data;
  g_autoptr(GRand) rand = g_rand_new_with_seed(1);
  g_autoptr(CifPlan) plan = plan_of(test);
  g_auto(TestFrame) input = test_frame_new(plan->input, rand);
  g_auto(TestFrame) uploaded = test_frame_new(plan->input, rand);
  g_auto(TestFrame) made = test_frame_new(plan->output, rand);
  g_auto(TestFrame) downloaded = test_frame_new(plan->output, rand);
  test_frame_randomise(&input, rand);

  CifPortions portions = portions_of(plan);
  g_assert_cmpint(portions.count, ==, CIF_MAX_PORTIONS);
  size_t bytes = 0;
  for (const CifPortion *portion = portions.at; portion < portions.at + portions.count; portion++) {
    bytes += copy_area(uploaded.frame, input.frame, &portion->input);
    /* The first portion must not wait for most of the frame. */
    if (portion == portions.at)
      g_assert_cmpuint(bytes, <, cif_frame_bytes(&plan->input) / 2);
    run(plan, &uploaded, &made);
    copy_area(downloaded.frame, made.frame, &portion->output);
  }
  g_assert_cmpfloat(bytes, <=, test->uploaded * cif_frame_bytes(&plan->input));
  run(plan, &input, &made);
  g_autofree char *fault = test_frame_compare(&downloaded, &made);
  g_assert_cmpstr(fault, ==, NULL);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);
  for (const Case *test = cases; test < cases + G_N_ELEMENTS(cases); test++) {
    g_autofree char *path = g_strconcat("/portions/", test->name, NULL);
    g_test_add_data_func(path, test, check);
  }
  return g_test_run();
}
