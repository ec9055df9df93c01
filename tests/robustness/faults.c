/* Each CUDA call, large allocation and new thread fails in turn; pinned memory runs out. */
#include "support/late-cpu.h"
#include "support/ledger.h"
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"
#include "tests/support/tensor.h"

#include <stdio.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#define CUDA_CAPS "video/x-raw(memory:CUDAMemory)"
#define CHAIN                                                                                      \
  "op=redact+blur+rotate redact-style=blur regions=\"<<8,8,32,24>>\" angle=30 post-stats=true"

enum { N_FRAMES = 3 };

typedef enum { FROM_ORDINARY_MEMORY, FROM_OFFERED_POOL, FROM_OWN_POOL, FROM_CUDA_MEMORY } Origin;

typedef struct {
  const char *format;
  const char *launch;     /* %s is the back end */
  const char *properties; /* of one filter that does the same */
  Origin origin;
  int scale; /* of the frames' sides */
} Scenario;

/* What came of a run with one failure in it. */
typedef struct {
  const char *call;
  guint n_frames, n_errors;
  gboolean was_refused;
} Outcome;

static void assert_all_given_back(const gint64 before[N_HELD], const char *failed_call) {
  /* Nothing can be given back to a context that cannot be entered; it goes with the context. */
  for (Entry held = 0; held < N_HELD && g_strcmp0(failed_call, "cuCtxPushCurrent") != 0; held++)
    if (ledger_read(held) != before[held])
      test_fail("after %s failed, ledger entry %d went from %" G_GINT64_FORMAT
                " to %" G_GINT64_FORMAT,
                failed_call, held, before[held], ledger_read(held));
}

static void count_errors(GAsyncQueue *errors, Outcome *outcome) {
  for (; g_async_queue_length(errors) > 0; outcome->n_errors++) {
    g_autofree char *text = pop_message_text(errors);
    if (!strstr(text, "CUDA") && !strstr(text, "memory"))
      test_fail("after %s failed, the error names no cause: %s", outcome->call, text);
  }
}

static void assert_whole_stream_or_one_error(Outcome outcome) {
  gboolean is_whole = outcome.n_frames == N_FRAMES && !outcome.was_refused;
  if (outcome.n_errors != (is_whole ? 0 : 1) || (!is_whole && !outcome.call))
    test_fail("after %s failed: %u of %d frames and %u errors; upstream was %s", outcome.call,
              outcome.n_frames, N_FRAMES, outcome.n_errors,
              outcome.was_refused ? "refused" : "not refused");
}

/* A frame, in the memory that it comes from unless that is a pool, and what must become of it. */
typedef struct {
  GstSample *sample, *expected;
} Frame;

static gboolean makes_tensors(const Scenario *scenario) {
  return g_str_has_prefix(scenario->launch, "cudaimgtensor");
}

/* The CPU's result is judged once, since every run has to compare its frames. */
static GstSample *expected_sample(const Scenario *scenario, const Image *input) {
  g_autofree char *on_cpu = g_strconcat(scenario->properties, " backend=cpu", NULL);
  g_autoptr(Rig) rig =
      makes_tensors(scenario) ? tensor_rig_new("cpu", scenario->properties) : rig_new("%s", on_cpu);
  rig_set_caps(rig, input, NULL);
  GstSample *sample = rig_process(rig, image_to_buffer(input));
  if (!makes_tensors(scenario))
    assert_sample_filtered(sample, input, scenario->properties);
  return sample;
}

static Frame frame_new(const Scenario *scenario, guint number) {
  g_autoptr(Image) input =
      image_new_noise(scenario->format, 64 * scenario->scale, 48 * scenario->scale, number);
  g_autoptr(Rig) uploader = rig_new("op=none");
  if (scenario->origin == FROM_CUDA_MEMORY)
    gst_harness_set_sink_caps_str(uploader->harness, CUDA_CAPS);
  rig_set_caps(uploader, input, NULL);
  return (Frame){rig_process(uploader, stamp(image_to_buffer(input), number)),
                 expected_sample(scenario, input)};
}

static GstBuffer *input_buffer(GstBufferPool *pool, const Frame *frames, guint number) {
  GstBuffer *own = gst_sample_get_buffer(frames[number].sample), *buffer = NULL;
  if (!pool || gst_buffer_pool_acquire_buffer(pool, &buffer, NULL) != GST_FLOW_OK)
    return gst_buffer_ref(own);
  GstMapInfo map;
  g_assert_true(gst_buffer_map(own, &map, GST_MAP_READ));
  gst_buffer_fill(buffer, 0, map.data, map.size);
  gst_buffer_unmap(own, &map);
  return stamp(buffer, number);
}

static gboolean push_stream(Rig *rig, const Scenario *scenario, const Frame *frames) {
  gboolean is_taken = rig_try_caps(rig, gst_caps_ref(gst_sample_get_caps(frames[0].sample)));
  gsize size = gst_buffer_get_size(gst_sample_get_buffer(frames[0].sample));
  g_autoptr(GstBufferPool) pool = scenario->origin == FROM_OWN_POOL ? plain_pool_new(size, 1)
                                  : is_taken && scenario->origin == FROM_OFFERED_POOL
                                      ? rig_offered_pool(rig)
                                      : NULL;
  for (guint i = 0; i < N_FRAMES && is_taken; i++)
    is_taken = gst_pad_push(rig->harness->srcpad, input_buffer(pool, frames, i)) == GST_FLOW_OK;
  gst_harness_push_event(rig->harness, gst_event_new_eos());
  if (pool)
    gst_buffer_pool_set_active(pool, FALSE);
  return is_taken;
}

static Outcome run_failing(const Scenario *scenario, guint n, gboolean sticks,
                           const Frame *frames) {
  g_autofree char *launch = g_strdup_printf(scenario->launch, test_backend());
  test_note("%s through %s; call %u fails%s", scenario->format, launch, n,
            sticks ? ", and all after it" : "");
  g_autoptr(Rig) rig = rig_new_launch(launch);
  ledger_arm(n, sticks);
  Outcome outcome = {.was_refused = !push_stream(rig, scenario, frames)};
  gst_element_set_state(rig->harness->element, GST_STATE_NULL);
  outcome.call = ledger_disarm();

  count_errors(rig->errors, &outcome);
  for (GstMiniObject *item; (item = g_async_queue_try_pop(rig->output));
       gst_mini_object_unref(item)) {
    if (!GST_IS_SAMPLE(item))
      continue;
    g_assert_cmpuint(GST_BUFFER_OFFSET(gst_sample_get_buffer(GST_SAMPLE_CAST(item))), ==,
                     outcome.n_frames);
    (makes_tensors(scenario) ? assert_same_tensors : assert_same_frames)(
        GST_SAMPLE_CAST(item), frames[outcome.n_frames++].expected);
  }
  return outcome;
}

static void fail_each_call(const Scenario *scenario) {
  Frame frames[N_FRAMES];
  for (int i = 0; i < N_FRAMES; i++)
    frames[i] = frame_new(scenario, i);
  guint n_runs = 0, n_errors = 0;
  for (int sticks = 0; sticks <= test_on_cuda(); sticks++)
    for (guint n = 1;; n++, n_runs++) {
      gint64 before[N_HELD];
      for (Entry held = 0; held < N_HELD; held++)
        before[held] = ledger_read(held);
      Outcome outcome = run_failing(scenario, n, sticks, frames);
      assert_whole_stream_or_one_error(outcome);
      assert_all_given_back(before, outcome.call);
      n_errors += outcome.n_errors;
      if (!outcome.call)
        break;
    }
  printf("     %u failures: %u errors, and the rest absorbed\n", n_runs, n_errors);
  g_assert_cmpuint(n_errors, >, 0);
  FOR_EACH (frame, frames) {
    gst_sample_unref(frame->expected);
    gst_sample_unref(frame->sample);
  }
}

#define FILTER "cudaimgfilter name=filter backend=%s "

/* First, because the process keeps a GPU that it has once opened. */
CPU_TEST(a_gpu_that_fails_to_open_leaves_the_cpu_and_a_warning) {
#ifdef HAVE_CUDA
  cudaFree(NULL); /* or each try would make the primary context anew, in most of a second */
#endif
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  const char *call;
  guint n = 0;
  do {
    test_note("call %u fails", ++n);
    ledger_arm(n, FALSE);
    g_autoptr(Rig) rig = rig_new("backend=auto op=negate");
    call = ledger_disarm();
    gboolean is_on_cpu = g_str_equal(enum_property(rig->filter, "active-backend"), "cpu");
    g_assert_true(is_on_cpu || !call);
    g_assert_cmpint(g_async_queue_length(rig->warnings), ==, is_on_cpu);
    g_autoptr(Image) output = rig_filter(rig, input);
    assert_filtered(output, input, "op=negate");
  } while (call);
}

TEST(failures_with_frames_from_ordinary_memory) {
  fail_each_call(&(Scenario){"NV12", FILTER CHAIN, CHAIN, FROM_ORDINARY_MEMORY, 1});
}

TEST(failures_with_frames_from_the_offered_pool) {
  fail_each_call(&(Scenario){"GRAY8", FILTER "op=negate", "op=negate", FROM_OFFERED_POOL, 1});
}

CUDA_TEST(failures_with_frames_from_upstreams_own_pool) {
  fail_each_call(&(Scenario){"GRAY8", FILTER "op=negate", "op=negate", FROM_OWN_POOL, 1});
}

TEST(failures_with_one_frame_at_a_time) {
  fail_each_call(
      &(Scenario){"YUY2", FILTER "op=rotate max-in-flight=1", "op=rotate", FROM_OFFERED_POOL, 1});
}

CUDA_TEST(failures_with_frames_that_go_in_portions) {
  fail_each_call(&(Scenario){"GRAY16_LE", FILTER "op=rotate max-in-flight=1", "op=rotate",
                             FROM_OFFERED_POOL, 27});
}

#define TENSOR "cudaimgtensor name=filter backend=%s "
#define LETTERBOX "width=40 height=40"
#define CROPS LETTERBOX " source=regions regions=\"<<8,8,32,24>,<0,0,9,40>>\""

TEST(failures_with_tensors) {
  fail_each_call(&(Scenario){"NV12", TENSOR LETTERBOX, LETTERBOX, FROM_OFFERED_POOL, 1});
  fail_each_call(&(Scenario){"NV12", TENSOR CROPS, CROPS, FROM_ORDINARY_MEMORY, 1});
}

CPU_TEST(failures_in_the_output_thread) {
  make_cpu_finish_late(TRUE);
  fail_each_call(&(Scenario){"NV12", FILTER CHAIN, CHAIN, FROM_ORDINARY_MEMORY, 1});
  make_cpu_finish_late(FALSE);
}

#ifdef HAVE_CUDA_MEMORY
#define TO_CUDA_MEMORY FILTER "op=blur ! capsfilter caps=\"" CUDA_CAPS "\""

CUDA_TEST(failures_with_output_in_cuda_memory) {
  fail_each_call(&(Scenario){"NV12", TO_CUDA_MEMORY, "op=blur", FROM_ORDINARY_MEMORY, 1});
}

CUDA_TEST(failures_with_tensors_in_cuda_memory) {
  fail_each_call(&(Scenario){"NV12", TENSOR CROPS " ! capsfilter caps=\"" CUDA_TENSOR_CAPS "\"",
                             CROPS, FROM_CUDA_MEMORY, 1});
}

CUDA_TEST(failures_with_both_frames_in_cuda_memory) {
  fail_each_call(&(Scenario){"NV12", TO_CUDA_MEMORY, "op=blur", FROM_CUDA_MEMORY, 1});
}
#endif

static Outcome draw_failing(guint n, const char *memory, GstSample **frames) {
  g_autoptr(Pipeline) pipeline = pipeline_new(
      "cudamandelbrotsrc backend=%s zoom-rate=100 num-buffers=%d ! %s,format=NV12,width=64,"
      "height=48 ! appsink name=out sync=false async=false wait-on-eos=false",
      test_backend(), N_FRAMES, memory);
  g_autoptr(GAsyncQueue) errors = g_async_queue_new();
  GstBus *bus = GST_ELEMENT_BUS(pipeline->bin);
  ledger_arm(n, FALSE);
  gboolean has_started =
      gst_element_set_state(pipeline->bin, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  GstMessage *message =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  Outcome outcome = {.call = ledger_disarm()};
  outcome.was_refused = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  /* GstBaseSrc follows any element's error with a general one of its own. */
  if (outcome.was_refused)
    g_async_queue_push(errors, message);
  else
    gst_message_unref(message);
  count_errors(errors, &outcome);
  for (GstSample *frame; has_started && (frame = gst_app_sink_pull_sample(pipeline->sink));) {
    if (frames[outcome.n_frames])
      assert_same_frames(frame, frames[outcome.n_frames]);
    else
      frames[outcome.n_frames] = gst_sample_ref(frame);
    gst_sample_unref(frame);
    outcome.n_frames++;
  }
  return outcome;
}

static void fail_each_call_of_the_source(const char *memory) {
  GstSample *frames[N_FRAMES] = {NULL};
  g_assert_cmpuint(draw_failing(G_MAXUINT, memory, frames).n_frames, ==, N_FRAMES);
  Outcome outcome;
  guint n = 0;
  do {
    gint64 before[N_HELD];
    for (Entry held = 0; held < N_HELD; held++)
      before[held] = ledger_read(held);
    outcome = draw_failing(++n, memory, frames);
    assert_whole_stream_or_one_error(outcome);
    assert_all_given_back(before, outcome.call);
  } while (outcome.call);
  g_assert_cmpuint(n, >, 1);
  FOR_EACH (frame, frames)
    gst_sample_unref(*frame);
}

TEST(failures_in_the_source) {
  fail_each_call_of_the_source("video/x-raw");
}

#ifdef HAVE_CUDA_MEMORY
CUDA_TEST(failures_in_the_source_with_cuda_memory) {
  fail_each_call_of_the_source(CUDA_CAPS);
}
#endif

static GPtrArray *hoard(Rig *rig, const Image *input, guint n_frames) {
  GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  while (frames->len < n_frames)
    g_ptr_array_add(frames, rig_process(rig, pooled_buffer_from_image(pool, input)));
  gst_buffer_pool_set_active(pool, FALSE);
  return frames;
}

static void assert_all_negated(const GPtrArray *frames, const Image *input) {
  assert_sample_filtered(frames->pdata[0], input, "op=negate");
  for (guint i = 1; i < frames->len; i++)
    assert_same_frames(frames->pdata[i], frames->pdata[0]);
}

CUDA_TEST(without_pinned_memory_the_stream_goes_on) {
  g_autoptr(Image) input = image_new_noise("NV12", 320, 240, 1);
  for (int room = 0; room <= 4; room++) {
    test_note("room for %d pinned frames", room);
    ledger_limit_pinned(ledger_read(HELD_PINNED_BYTES) + room * 120000);
    g_autoptr(Rig) rig = rig_new("op=negate post-stats=true");
    rig_set_caps(rig, input, NULL);
    g_autoptr(GPtrArray) frames = hoard(rig, input, 8);
    assert_all_negated(frames, input);
  }
  ledger_limit_pinned(G_MAXINT64);
}

CUDA_TEST(a_hoarding_sink_cannot_pin_without_bound) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 160, 120, 1);
  gint64 before = ledger_read(HELD_PINNED_BYTES);
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_caps(rig, input, NULL);
  g_autoptr(GPtrArray) frames = hoard(rig, input, 100);
  gint64 pinned = ledger_read(HELD_PINNED_BYTES);
  g_assert_cmpint(pinned, >, before);

  /* New pools must not bring a new allowance. */
  for (int i = 0; i < 4; i++) {
    gst_harness_push_upstream_event(rig->harness, gst_event_new_reconfigure());
    g_ptr_array_extend_and_steal(frames, hoard(rig, input, 50));
  }
  g_assert_cmpint(ledger_read(HELD_PINNED_BYTES), <=, pinned + 160 * 120); /* a staging copy */
  assert_all_negated(frames, input);

  g_clear_pointer(&rig, rig_free);
  g_ptr_array_set_size(frames, 0);
  g_assert_cmpint(ledger_read(HELD_PINNED_BYTES), ==, before);
}
