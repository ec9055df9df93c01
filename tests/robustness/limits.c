/* At the size limits and past them, with 4 GiB of memory at most. */
#include "support/ledger.h"
#include "tests/support/job.h"
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <gst/video/gstvideopool.h>
#include <sys/resource.h>

/* A cap on address space would stop CUDA, which reserves far more than it uses. */
static void cap_memory(void) {
  struct rlimit limit;
  g_assert_no_errno(getrlimit(RLIMIT_DATA, &limit));
  limit.rlim_cur = MIN(limit.rlim_max, G_GUINT64_CONSTANT(4) << 30);
  g_assert_no_errno(setrlimit(RLIMIT_DATA, &limit));
}

static void assert_the_next_pipeline_works(void) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=blur");
  g_autoptr(Image) output = rig_filter(rig, input);
  assert_filtered(output, input, "op=blur");
}

#define ENLARGE "op=scale+negate scale-factor=8 interpolation=cubic"

/* Holds a piece of the output against the reference's for the same piece of the input. */
static void check_enlarged_piece(const guint8 *output, const Image *input, int left, int top) {
  enum { SIDE = 16, FACTOR = 8, REACH = 2 };
  g_autoptr(Image) piece = image_new(input->format, SIDE, SIDE);
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++)
      SAMPLE(piece->channels, x, y) = SAMPLE(input->channels, left + x, top + y);
  g_autoptr(Image) expected = reference_filter(piece, NULL, ENLARGE, NULL);
  int x0 = left > 0 ? REACH : 0, x1 = left + SIDE < input->width ? SIDE - REACH : SIDE;
  int y0 = top > 0 ? REACH : 0, y1 = top + SIDE < input->height ? SIDE - REACH : SIDE;
  for (int y = y0 * FACTOR; y < y1 * FACTOR; y++)
    for (int x = x0 * FACTOR; x < x1 * FACTOR; x++) {
      int got = output[(gsize)(top * FACTOR + y) * input->width * FACTOR + left * FACTOR + x];
      if (ABS(got - SAMPLE(expected->channels, x, y)) > SLACK(expected->channels, x, y))
        test_fail("at (%d, %d): expected %d, got %d", left * FACTOR + x, top * FACTOR + y,
                  SAMPLE(expected->channels, x, y), got);
    }
}

TEST(a_4096_pixel_square_is_enlarged_eight_times) {
  static const int corners[] = {0, 1021, 2040, 3333, 4080};
  cap_memory();
  test_allow_seconds(60);
  g_autoptr(Image) input = image_new_noise("GRAY8", 4096, 4096, 1);
  g_autoptr(Rig) rig = rig_new(ENLARGE);
  rig_set_caps(rig, input, NULL);
  g_autoptr(GstSample) output = rig_process(rig, image_to_buffer(input));
  GstMapInfo map;
  g_assert_true(gst_buffer_map(gst_sample_get_buffer(output), &map, GST_MAP_READ));
  g_assert_cmpuint(map.size, ==, (gsize)32768 * 32768);
  FOR_EACH (top, corners)
    FOR_EACH (left, corners)
      check_enlarged_piece(map.data, input, *left, *top);
  gst_buffer_unmap(gst_sample_get_buffer(output), &map);
}

/* Three planes of this height come near CUDA's limit on the rows of a grid. */
TEST(the_longest_sides_fit_every_launch) {
  static const char *const chains[] = {
      "op=negate+reflect post-stats=true", "op=rotate", "op=rotate angle=0.004",
      "op=blur+redact redact-style=blur sigma=0.6 regions=<<0,0,32768,32768>>",
      "op=scale scale-factor=0.7"};
  for (int is_general = 0; is_general <= test_on_cuda(); is_general++) {
    force_kernels(is_general ? "general" : NULL);
    FOR_EACH (chain, chains) {
      job_check(JOB("Y444", 3, 32768, *chain));
      job_check(JOB("YUY2", 3, 32768, *chain));
      job_check(JOB("RGBA", 32768, 2, *chain));
    }
  }
  force_kernels(NULL);
}

TEST(sizes_past_the_limits_are_refused_before_any_frame_is_allocated) {
  static const struct {
    const char *input, *properties, *output, *limit;
  } cases[] = {
      {"GRAY8,width=64,height=48", "op=scale scale-factor=1e6", "", "32768"},
      {"GRAY8,width=64,height=48", "op=scale scale-factor=1e308", "", "32768"},
      {"GRAY8,width=4097,height=4096", "op=scale scale-factor=8", "", "32768"},
      {"RGBA,width=4096,height=4096", "op=scale scale-factor=8", "", "2 GiB"},
      {"GRAY8,width=32769,height=1", "op=negate", "", "32768"},
      {"RGBA,width=30000,height=20000", "op=negate", "", "2 GiB"},
      {"GRAY8,width=30000,height=30000", "op=rotate angle=45 canvas=expand", "", "32768"},
      {"GRAY8,width=64,height=48", "op=scale", ",width=40000,height=40000", "32768"},
      {"RGB,width=64,height=48", "op=scale", ",width=32768,height=32768", "2 GiB"},
  };
  cap_memory();
  FOR_EACH (each, cases) {
    gint64 heap = ledger_read(COUNT_HEAP_BYTES), allocations = ledger_read(COUNT_ALLOCATIONS);
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "fakesrc ! video/x-raw,framerate=30/1,format=%s ! cudaimgfilter backend=%s %s ! "
        "video/x-raw%s ! fakesink",
        each->input, test_backend(), each->properties, each->output);
    pipeline_assert_fails(pipeline, each->limit);
    g_assert_cmpint(ledger_read(COUNT_HEAP_BYTES), ==, heap);
    g_assert_cmpint(ledger_read(COUNT_ALLOCATIONS), ==, allocations);
  }
  g_autoptr(Pipeline) pipeline = pipeline_new(
      "cudamandelbrotsrc backend=%s ! video/x-raw,format=RGBA,width=32768,height=32768 ! fakesink",
      test_backend());
  pipeline_assert_fails(pipeline, "2 GiB");
  assert_the_next_pipeline_works();
}

static GstPadProbeReturn ask_for_three_buffers(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  g_autoptr(GstBufferPool) pool = gst_video_buffer_pool_new();
  gst_query_add_allocation_pool(query, pool, 0, 3, GPOINTER_TO_UINT(data));
  return GST_PAD_PROBE_HANDLED;
}

/* A plain pool's own allocator would abort the process. */
TEST(frames_within_the_limits_but_beyond_the_memory_are_an_error) {
  cap_memory();
  for (guint max_buffers = 0; max_buffers <= 3; max_buffers += 3) {
    g_autoptr(Image) input = image_new_noise("RGBA", 20, 20, 1);
    g_autoptr(Rig) rig = rig_new("op=scale scale-factor=1000");
    gst_pad_add_probe(rig->harness->sinkpad,
                      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      ask_for_three_buffers, GUINT_TO_POINTER(max_buffers), NULL);
    rig_set_caps(rig, input, NULL);
    rig_assert_refuses(rig, image_to_buffer(input), "Out of memory");
  }
  assert_the_next_pipeline_works();
}
