/* Frames of real sizes, where work is cut into tiles, bands and threads. The reference is too slow
 * for most of them, so the CUDA back end is held against the CPU's bytes. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

static const char *const chains[] = {
    "op=negate",
    "op=reflect",
    "op=reflect flip=vertical",
    "op=rotate",
    "op=crop+translate crop-left=3 crop-top=1 offset-x=-7 offset-y=301 video-direction=ur-ll",
    "op=rotate angle=30",
    "op=rotate angle=-3 interpolation=cubic canvas=expand",
    "op=blur sigma=1",
    "op=blur sigma=2.5",
    "op=blur sigma=8",
    "op=blur sigma=40",
    "op=scale scale-factor=0.333333",
    "op=scale scale-factor=0.05 interpolation=lanczos",
    "op=scale scale-factor=0.77 interpolation=nearest",
    "op=scale+negate+reflect scale-factor=1.25 interpolation=lanczos",
    "op=redact regions=\"<<101,55,900,611>,<700,400,5000,5000>>\"",
    "op=redact redact-style=blur regions=\"<<101,55,900,611>,<700,400,5000,5000>>\"",
    "op=reflect+rotate+blur+scale angle=3 sigma=2 scale-factor=0.6",
};

static void reset_properties(Rig *rig) {
  set_properties(rig->filter, "video-direction=identity flip=horizontal angle=90 canvas=auto "
                              "interpolation=linear");
}

static Rig *rig_for(const Image *input, const char *backend, const char *kernels) {
  force_kernels(kernels);
  Rig *rig = rig_new("backend=%s op=negate", backend);
  force_kernels(NULL);
  rig_set_caps(rig, input, NULL);
  return rig;
}

static GstSample *run_chain(Rig *rig, const char *chain, GstBuffer *input) {
  reset_properties(rig);
  set_properties(rig->filter, chain);
  return rig_process(rig, gst_buffer_ref(input));
}

static void compare_back_ends(const char *format, int width, int height) {
  g_autoptr(Image) input = image_new_noise(format, width, height, 1);
  g_autoptr(Rig) cpu = rig_for(input, "cpu", NULL);
  g_autoptr(Rig) fast = rig_for(input, "cuda", NULL);
  g_autoptr(Rig) general = rig_for(input, "cuda", "general");
  g_autoptr(GstBufferPool) pool = rig_offered_pool(fast);
  g_assert_nonnull(pool);
  g_autoptr(GstBuffer) pooled = pooled_buffer_from_image(pool, input);
  g_autoptr(GstBuffer) ordinary = image_to_buffer(input);

  const struct {
    const char *name;
    Rig *rig;
    GstBuffer *input;
  } ways[] = {{"from the offered pool", fast, pooled},
              {"from ordinary memory", fast, ordinary},
              {"with the general kernels", general, pooled}};
  FOR_EACH (chain, chains) {
    test_note("%s %dx%d %s on the CPU", format, width, height, *chain);
    g_autoptr(GstSample) expected = run_chain(cpu, *chain, ordinary);
    FOR_EACH (way, ways) {
      test_note("%s %dx%d %s %s", format, width, height, *chain, way->name);
      g_autoptr(GstSample) got = run_chain(way->rig, *chain, way->input);
      assert_same_frames(got, expected);
    }
  }
  gst_buffer_pool_set_active(pool, FALSE);
}

CUDA_TEST(back_ends_agree_at_1080p) {
  static const char *const formats[] = {"GRAY8", "GRAY16_LE", "NV12", "YUY2", "P010_10LE", "RGB"};
  FOR_EACH (format, formats)
    compare_back_ends(*format, 1920, 1080);
}

CUDA_TEST(back_ends_agree_at_4k) {
  static const char *const formats[] = {"GRAY8", "NV12", "RGBA"};
  FOR_EACH (format, formats)
    compare_back_ends(*format, 3840, 2160);
}

CUDA_TEST(back_ends_agree_at_odd_sizes) {
  static const char *const formats[] = {"GRAY8", "GRAY16_BE", "I420", "UYVY", "BGR", "ARGB"};
  FOR_EACH (format, formats)
    compare_back_ends(*format, 1531, 1027);
}

static const struct {
  const char *from, *fields, *to;
} conversions[] = {
    {"NV12", NULL, "RGB"},       {"I420", NULL, "BGRx"},
    {"YUY2", NULL, "GRAY8"},     {"BGRA", NULL, "NV12"},
    {"v210", NULL, "P010_10LE"}, {"RGB", NULL, "UYVY"},
    {"rggb12le", NULL, "RGB"},   {"P010_10LE", "colorimetry=bt2100-pq", "NV12"},
};

static Rig *converting_rig(const char *properties, const Image *input, const char *fields,
                           const char *to) {
  Rig *rig = rig_new("%s", properties);
  g_autofree char *downstream = g_strconcat("format=", to, NULL);
  rig_set_downstream(rig, downstream);
  rig_set_caps(rig, input, fields);
  return rig;
}

/* One thread of the CPU against several, or against the GPU, which takes such frames in portions.
 */
TEST(cutting_a_conversion_up_changes_nothing) {
  static const char *const steps[] = {
      "op=none",
      "op=crop+reflect+translate flip=both crop-left=3 crop-top=1 offset-x=-7 offset-y=301",
      "op=scale scale-factor=0.4"};
  int width = test_on_cuda() ? 2561 : 641, height = test_on_cuda() ? 1441 : 481;
  FOR_EACH (one, conversions) {
    g_autoptr(Image) input = image_new_noise(one->from, width, height, 1);
    g_autoptr(GstBuffer) buffer = image_to_buffer(input);
    g_autoptr(Rig) whole = converting_rig("backend=cpu n-threads=1", input, one->fields, one->to);
    g_autoptr(Rig) cut_up = converting_rig("n-threads=7", input, one->fields, one->to);
    FOR_EACH (step, steps) {
      test_note("%s to %s %s", one->from, one->to, *step);
      g_autoptr(GstSample) expected = run_chain(whole, *step, buffer);
      g_autoptr(GstSample) got = run_chain(cut_up, *step, buffer);
      assert_same_frames(got, expected);
    }
  }
}

static char *draw_step(GRand *rand) {
  static const char *const interpolations[] = {"nearest", "linear", "cubic", "lanczos"};
  const char *interpolation = interpolations[g_rand_int_range(rand, 0, 4)];
  switch (g_rand_int_range(rand, 0, 6)) {
  case 0:
    return g_strdup_printf("rotate canvas=auto angle=%d", 90 * g_rand_int_range(rand, 0, 4));
  case 1:
    return g_strdup_printf("rotate canvas=keep angle=%d interpolation=%s",
                           g_rand_int_range(rand, -179, 180), interpolation);
  case 2:
    return g_strdup_printf("blur sigma=%de-1", g_rand_int_range(rand, 1, 60));
  case 3:
    return g_strdup_printf("blur sigma=%d", g_rand_int_range(rand, 6, 26));
  case 4:
    return g_strdup_printf("scale scale-factor=%de-2 interpolation=%s",
                           g_rand_int_range(rand, 1, 50), interpolation);
  default:
    return g_strdup_printf("scale scale-factor=%de-2 interpolation=%s",
                           g_rand_int_range(rand, 80, 130), interpolation);
  }
}

/* One pass, with all that can ride on it. */
static char *draw_pass(GRand *rand) {
  static const char *const directions[] = {"identity", "horiz", "vert", "180"};
  g_autofree char *step = draw_step(rand);
  int negates = g_rand_int_range(rand, 0, 2), direction = g_rand_int_range(rand, 0, 4);
  int left = g_rand_int_range(rand, 0, 40), top = g_rand_int_range(rand, 0, 40);
  int x = g_rand_int_range(rand, -50, 50), y = g_rand_int_range(rand, -200, 200);
  return g_strdup_printf(
      "op=crop+translate+%s%s video-direction=%s crop-left=%d crop-top=%d offset-x=%d offset-y=%d",
      negates ? "negate+" : "", step, directions[direction], left, top, x, y);
}

/* A frame over 4 MiB with no other in flight crosses the bus in portions. Two pictures take turns,
 * so that a kernel that runs before its rows have arrived finds the other's. */
CUDA_TEST(back_ends_agree_on_random_passes_over_lone_frames) {
  enum { CASES = 30 };
  static const struct {
    const char *format;
    int width, height;
  } frames[] = {{"GRAY8", 2880, 2001}, {"I420", 2305, 1701}, {"P010_10LE", 1600, 1200},
                {"YUY2", 2048, 1400},  {"UYVY", 2001, 1401}, {"RGB", 1501, 1300},
                {"RGBA", 1280, 1152}};
  g_autoptr(GRand) rand = g_rand_new_with_seed(test_env_number("CUDAIMGFILTER_TEST_SEED", 1));
  FOR_EACH (frame, frames) {
    g_autoptr(Image) one = image_new_noise(frame->format, frame->width, frame->height, 1);
    g_autoptr(Image) other = image_new_noise(frame->format, frame->width, frame->height, 2);
    g_autoptr(Rig) cpu = rig_for(one, "cpu", NULL);
    g_autoptr(Rig) cuda = rig_for(one, "cuda", NULL);
    g_autoptr(GstBufferPool) pool = rig_offered_pool(cuda);
    g_autoptr(GstBuffer) pooled = pooled_buffer_from_image(pool, one);
    g_autoptr(GstBuffer) ordinary = image_to_buffer(other);
    GstBuffer *inputs[] = {pooled, ordinary};
    for (int i = 0; i < CASES; i++) {
      g_autofree char *pass = draw_pass(rand);
      FOR_EACH (input, inputs) {
        test_note("%s %dx%d %s from %s", frame->format, frame->width, frame->height, pass,
                  *input == pooled ? "the offered pool" : "ordinary memory");
        g_autoptr(GstSample) expected = run_chain(cpu, pass, *input);
        g_autoptr(GstSample) got = run_chain(cuda, pass, *input);
        assert_same_frames(got, expected);
      }
    }
    gst_buffer_pool_set_active(pool, FALSE);
  }
}

TEST(large_frames_match_the_reference) {
  job_check(JOB("NV12", 1920, 1080, "op=scale video-direction=90r fill-color=0xff727272",
                .downstream = "width=640,height=640", .offered_pool = TRUE, .own_output = TRUE));
  job_check(JOB("YUY2", 1280, 720, "op=reflect+rotate+blur angle=3 sigma=2"));
  job_check(JOB("GRAY16_LE", 3840, 2160,
                "op=negate+rotate+scale white-level=60000 scale-factor=0.25", .own_output = TRUE));
  job_check(JOB("GRAY8", 501, 375, "op=scale+negate+reflect scale-factor=8", .own_output = TRUE));
}

CPU_TEST(the_number_of_threads_changes_nothing) {
  g_autoptr(Image) input = image_new_noise("NV12", 1281, 721, 1);
  g_autoptr(GstBuffer) buffer = image_to_buffer(input);
  g_autoptr(Rig) one = rig_new("n-threads=1 op=negate");
  g_autoptr(Rig) many = rig_new("n-threads=7 op=negate");
  rig_set_caps(one, input, NULL);
  rig_set_caps(many, input, NULL);
  FOR_EACH (chain, chains) {
    test_note("%s", *chain);
    g_autoptr(GstSample) expected = run_chain(one, *chain, buffer);
    g_autoptr(GstSample) got = run_chain(many, *chain, buffer);
    assert_same_frames(got, expected);
  }
}
