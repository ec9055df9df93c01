/* Sharing a process with an application: its processor time, its CUDA contexts and its kernels. */
#include "core/workers.h"
#include "support/ledger.h"
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef HAVE_CUDA
#include "busy-kernel.h"

#include <cuda.h>
#include <gmodule.h>
#endif

#if defined(HAVE_CUDA_MEMORY) && GST_CHECK_VERSION(1, 24, 0)
#define HAVE_CUDA_STREAMS
#include <gst/cuda/gstcudamemory.h>
#endif

/* A thread that spun would use a processor's whole time, however fast or busy the machine. */
TEST(a_live_stream_leaves_the_processor_idle) {
  enum { WARM_UP = 5, FRAMES = 30 };
  g_autoptr(Pipeline) pipeline = pipeline_new(
      "cudamandelbrotsrc backend=%s is-live=true max-iterations=10 ! video/x-raw,format=NV12,"
      "width=64,height=48,framerate=30/1 ! cudaimgfilter backend=%s op=blur ! appsink name=out",
      test_backend(), test_backend());
  for (int i = 0; i < WARM_UP; i++)
    gst_sample_unref(pipeline_pull(pipeline));
  gint64 spins = ledger_read(COUNT_SPINNING_WAITS);
  clock_t start = clock();
  for (int i = 0; i < FRAMES; i++)
    gst_sample_unref(pipeline_pull(pipeline));
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  printf("     %.3f s of processor time for 1 s of video\n", seconds);
  g_assert_cmpfloat(seconds, <, 0.5);
  g_assert_cmpint(ledger_read(COUNT_SPINNING_WAITS), ==, spins);
}

enum { N_TOGETHER = 3 };

/* Ends only if that many threads are alive to take a task each. */
static void meet(int task, int worker, void *n_arrived) {
  g_atomic_int_inc((gint *)n_arrived);
  while (g_atomic_int_get((gint *)n_arrived) < N_TOGETHER)
    g_usleep(100);
}

static void blur_with_workers(const Image *input, const Image *expected) {
  cif_workers_run(N_TOGETHER, N_TOGETHER, meet, &(gint){0});
  g_autoptr(Rig) rig = rig_new("op=blur n-threads=4");
  for (int i = 0; i < 20; i++) {
    g_autoptr(Image) output = rig_filter(rig, input);
    assert_image_matches(output, expected);
  }
}

/* As Python's multiprocessing does. CUDA itself cannot be used after a fork. */
CPU_TEST(a_forked_child_can_filter_too) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 640, 480, 1);
  g_autoptr(Image) expected = reference_filter(input, NULL, "op=blur", NULL);
  blur_with_workers(input, expected);
  pid_t child = fork();
  if (child == 0) {
    test_note("in the child"); /* which needs a timeout of its own */
    blur_with_workers(input, expected);
    _exit(0);
  }
  int status = -1;
  g_assert_cmpint(waitpid(child, &status, 0), ==, child);
  g_assert_cmpint(status, ==, 0);
  blur_with_workers(input, expected);
}

#ifdef HAVE_CUDA

#define CHAIN "op=blur+rotate+scale scale-factor=0.8"

/* From ordinary and from pinned memory, with a new plan for each frame. */
static void animate(Rig *rig, GstBufferPool *pool, const Image *input) {
  for (int i = 0; i < 8; i++) {
    g_autofree char *setting = g_strdup_printf(CHAIN " sigma=%d angle=%d", 1 + i % 3, 10 + i);
    set_properties(rig->filter, setting);
    g_autoptr(GstSample) output =
        rig_process(rig, i % 2 ? image_to_buffer(input) : pooled_buffer_from_image(pool, input));
    assert_sample_filtered(output, input, setting);
  }
}

/* The kernel runs until the frames are out, so it is still running only if none waited for it. */
CUDA_TEST(frames_do_not_wait_for_the_applications_kernel) {
  g_autoptr(Image) input = image_new_noise("NV12", 96, 64, 1);
  g_autoptr(Rig) rig = rig_new(CHAIN " angle=10 post-stats=true");
  rig_set_caps(rig, input, NULL);
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  animate(rig, pool, input);

  int *release = NULL;
  cudaStream_t streams[2] = {cudaStreamLegacy};
  g_assert_cmpint(cudaHostAlloc((void **)&release, sizeof *release, cudaHostAllocMapped), ==, 0);
  g_assert_cmpint(cudaStreamCreateWithPriority(&streams[1], cudaStreamDefault, 0), ==, 0);
  FOR_EACH (stream, streams) {
    test_note("a kernel on %s stream", stream == streams ? "the default" : "another");
    gint64 waits = ledger_read(COUNT_DEVICE_WAITS), allocations = ledger_read(COUNT_ALLOCATIONS);
    g_atomic_int_set(release, FALSE);
    g_assert_cmpint(start_busy_kernel(*stream, release), ==, cudaSuccess);
    animate(rig, pool, input);
    cudaError_t status = cudaStreamQuery(*stream);
    g_atomic_int_set(release, TRUE);
    g_assert_cmpint(cudaStreamSynchronize(*stream), ==, cudaSuccess);
    g_assert_cmpint(ledger_read(COUNT_DEVICE_WAITS), ==, waits);
    g_assert_cmpint(ledger_read(COUNT_ALLOCATIONS), ==, allocations);
    g_assert_cmpint(status, ==, cudaErrorNotReady);
  }
  cudaStreamDestroy(streams[1]);
  cudaFreeHost(release);
  gst_buffer_pool_set_active(pool, FALSE);
}

#define CORNERS "corners=<<%d.5,60>,<1800,40>,<1900,1060>,<20,1040>>"

/* Returns the allocations that so many frames took. Frames this large have large tables. */
static gint64 move_corner(Rig *rig, Rig *cpu, const Image *input, int first, int count) {
  gint64 before = ledger_read(COUNT_ALLOCATIONS);
  g_autoptr(GstBuffer) frame = image_to_buffer(input);
  for (int i = first; i < first + count; i++) {
    g_autofree char *setting =
        g_strdup_printf(CORNERS " gamma=1.%d contrast=0.%d", 100 + i, 1 + i % 9, 9 - i % 5);
    set_properties(rig->filter, setting);
    set_properties(cpu->filter, setting);
    rig_push(rig, gst_buffer_ref(frame));
    rig_push(cpu, gst_buffer_ref(frame));
  }
  for (int i = 0; i < count; i++) {
    g_autoptr(GstSample) got = rig_pull(rig);
    g_autoptr(GstSample) expected = rig_pull(cpu);
    assert_same_frames(got, expected);
  }
  return ledger_read(COUNT_ALLOCATIONS) - before;
}

CUDA_TEST(animated_corners_and_tones_give_the_cpus_bytes_and_allocate_nothing) {
  enum { FRAMES = 6 };
  g_autoptr(Image) input = image_new_noise("NV12", 1920, 1080, 1);
  g_autoptr(Rig) rig = rig_new("op=perspective+adjust max-in-flight=1 " CORNERS, 100);
  g_autoptr(Rig) cpu = rig_new("op=perspective+adjust backend=cpu " CORNERS, 100);
  rig_set_caps(rig, input, NULL);
  rig_set_caps(cpu, input, NULL);
  move_corner(rig, cpu, input, 0, FRAMES);
  g_assert_cmpint(move_corner(rig, cpu, input, FRAMES, FRAMES), ==, 0);
}

static void live_and_resize(void) {
  g_autoptr(Rig) rig = rig_new(CHAIN " angle=10");
  for (int width = 96; width <= 192; width += 96) {
    g_autoptr(Image) input = image_new_noise("NV12", width, 64, 1);
    rig_set_caps(rig, input, NULL);
    g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
    animate(rig, pool, input);
    gst_buffer_pool_set_active(pool, FALSE);
  }
}

CUDA_TEST(beside_another_stream_starting_resizing_and_stopping_wait_for_nothing) {
  gint64 pinned = ledger_read(HELD_PINNED_BYTES), device = ledger_read(HELD_DEVICE_BYTES);
  g_autoptr(Rig) neighbour = rig_new("op=negate");
  gint64 waits = ledger_read(COUNT_DEVICE_WAITS);
  live_and_resize();
  gint64 kept = ledger_read(HELD_DEVICE_BYTES);
  for (int i = 0; i < 3; i++)
    live_and_resize();
  g_assert_cmpint(ledger_read(COUNT_DEVICE_WAITS), ==, waits);
  g_assert_cmpint(ledger_read(HELD_DEVICE_BYTES), ==, kept);
  g_clear_pointer(&neighbour, rig_free);
  g_assert_cmpint(ledger_read(HELD_PINNED_BYTES), ==, pinned);
  g_assert_cmpint(ledger_read(HELD_DEVICE_BYTES), ==, device);
}

enum { OWN_BUFFERS = 3, OWN_WIDTH = 642, OWN_HEIGHT = 361 };

/* Each of the pool's buffers once, with new pictures. Returns the pinned bytes that this added. */
static gint64 send_round(Rig *rig, GstBufferPool *pool, int round) {
  gint64 before = ledger_read(HELD_PINNED_BYTES);
  for (int i = 0; i < OWN_BUFFERS; i++) {
    g_autoptr(Image) input =
        image_new_noise("NV12", OWN_WIDTH, OWN_HEIGHT, round * OWN_BUFFERS + i);
    g_autoptr(GstSample) output =
        rig_process(rig, pool ? pooled_buffer_from_image(pool, input) : image_to_buffer(input));
    assert_sample_filtered(output, input, "op=negate");
  }
  return ledger_read(HELD_PINNED_BYTES) - before;
}

/* Each pool's memory is likely to get the addresses of the one before. */
CUDA_TEST(upstreams_own_pool_is_pinned_from_its_second_round_until_it_is_freed) {
  g_autoptr(Image) like = image_new_noise("NV12", OWN_WIDTH, OWN_HEIGHT, 0);
  g_autoptr(GstBuffer) example = image_to_buffer(like);
  gsize size = gst_buffer_get_size(example);
  gint64 pool_bytes = OWN_BUFFERS * (gint64)size;
  g_autoptr(Rig) rig = rig_new("op=negate max-in-flight=1");
  rig_set_caps(rig, like, NULL);
  send_round(rig, NULL, 0);
  for (int life = 0; life < 3; life++) {
    gint64 pinned = ledger_read(HELD_PINNED_BYTES);
    g_autoptr(GstBufferPool) pool = plain_pool_new(size, OWN_BUFFERS);
    g_assert_cmpint(send_round(rig, pool, 4 * life), ==, 0);
    g_assert_cmpint(send_round(rig, pool, 4 * life + 1), >=, pool_bytes);
    g_assert_cmpint(send_round(rig, pool, 4 * life + 2), ==, 0);
    gst_buffer_pool_set_active(pool, FALSE);
    g_assert_cmpint(ledger_read(HELD_PINNED_BYTES), ==, pinned);
    g_assert_cmpint(send_round(rig, NULL, 4 * life + 3), ==, 0);
  }
}

#ifdef HAVE_CUDA_STREAMS
static void finish_late(void *is_finished) {
  g_usleep(G_USEC_PER_SEC / 10);
  g_atomic_int_set((gint *)is_finished, TRUE);
}

/* nvh264dec frees its surfaces right after the last push of one size. */
CUDA_TEST(a_push_returns_only_when_upstreams_work_on_the_frame_is_done) {
  static const char *const outputs[] = {"video/x-raw", CUDA_CAPS};
  g_autoptr(Image) input = image_new_noise("NV12", 96, 64, 1);
  FOR_EACH (output, outputs) {
    g_autoptr(Rig) rig = rig_new("op=negate");
    gst_harness_set_sink_caps_str(rig->harness, *output);
    GstCaps *caps = image_caps(input, NULL);
    gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:CUDAMemory"));
    g_assert_true(rig_try_caps(rig, caps));
    g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
    GstBuffer *buffer = pooled_buffer_from_image(pool, input);
    gst_sample_unref(rig_process(rig, gst_buffer_ref(buffer)));

    GstMapInfo map;
    gint is_finished = FALSE;
    g_assert_true(gst_buffer_map(buffer, &map, GST_MAP_WRITE | GST_MAP_CUDA));
    GstCudaStream *stream = gst_cuda_memory_get_stream(GST_CUDA_MEMORY_CAST(map.memory));
    g_assert_cmpint(
        cudaLaunchHostFunc(gst_cuda_stream_get_handle(stream), finish_late, &is_finished), ==, 0);
    gst_buffer_unmap(buffer, &map);
    rig_push(rig, buffer);
    g_assert_true(g_atomic_int_get(&is_finished));
    g_autoptr(GstSample) filtered = rig_pull(rig);
    assert_sample_filtered(filtered, input, "op=negate");
    gst_buffer_pool_set_active(pool, FALSE);
  }
}
#endif

static gpointer driver_function(const char *name) {
  gpointer function = NULL;
  g_assert_true(g_module_symbol(g_module_open("libcuda.so.1", 0), name, &function));
  return function;
}

#define DRIVER(name) ((__typeof__(name) *)driver_function(G_STRINGIFY(name)))

static CUcontext current_context(void) {
  CUcontext context = NULL;
  g_assert_cmpint(DRIVER(cuCtxGetCurrent)(&context), ==, CUDA_SUCCESS);
  return context;
}

typedef struct Life Life;

struct Life {
  void (*step)(Life *life);
  CUcontext context; /* the application's, or NULL */
  const char *output_caps;
  const Image *input;
  Rig *rig;
  GstSample *kept;
};

static void start(Life *life) {
  life->rig = rig_new("op=negate");
  gst_harness_set_sink_caps_str(life->rig->harness, life->output_caps);
}

static void stream(Life *life) {
  rig_set_caps(life->rig, life->input, NULL);
  life->kept = rig_process(life->rig, image_to_buffer(life->input));
}

static void stop(Life *life) {
  rig_free(life->rig);
}

static void read_and_free(Life *life) {
  assert_sample_filtered(life->kept, life->input, "op=negate");
  gst_sample_unref(life->kept);
}

static gpointer step_in_context(gpointer data) {
  Life *life = data;
  if (life->context)
    g_assert_cmpint(DRIVER(cuCtxPushCurrent)(life->context), ==, CUDA_SUCCESS);
  life->step(life);
  g_assert_true(current_context() == life->context);
  if (life->context)
    g_assert_cmpint(DRIVER(cuCtxPopCurrent)(&(CUcontext){NULL}), ==, CUDA_SUCCESS);
  g_assert_null(current_context());
  return NULL;
}

CUDA_TEST(each_threads_context_stays_and_a_kept_frame_outlives_the_filter) {
  static void (*const steps[])(Life *) = {start, stream, stop, read_and_free};
  CUcontext own = NULL;
  CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_function("cuCtxCreate_v2");
  g_assert_cmpint(create(&own, 0, 0), ==, CUDA_SUCCESS);
  DRIVER(cuCtxPopCurrent)(&own);

  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  gint64 pinned = ledger_read(HELD_PINNED_BYTES), device = ledger_read(HELD_DEVICE_BYTES);
  for (int i = 0; i < 100; i++) {
    Life life = {.context = i % 2 ? own : NULL, .output_caps = "video/x-raw", .input = input};
#ifdef HAVE_CUDA_MEMORY
    if (i % 4 >= 2)
      life.output_caps = "video/x-raw(memory:CUDAMemory)";
#endif
    FOR_EACH (step, steps) {
      test_note("life %d, step %d, %s", i, (int)(step - steps), life.output_caps);
      life.step = *step;
      g_thread_join(g_thread_new("step", step_in_context, &life));
    }
  }
  g_assert_cmpint(ledger_read(HELD_PINNED_BYTES), ==, pinned);
  g_assert_cmpint(ledger_read(HELD_DEVICE_BYTES), ==, device);
  DRIVER(cuCtxDestroy)(own);
}

#endif
