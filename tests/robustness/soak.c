/* Memory, threads and descriptors level off. Each test prints them after each tenth of its run.
 *
 *   CUDAIMGFILTER_TEST_FRAMES   frames in the long stream
 *   CUDAIMGFILTER_TEST_CYCLES   pipelines made, played and destroyed */
#include "support/late-cpu.h"
#include "support/usage.h"
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

enum { DEFAULT_FRAMES = 20000, DEFAULT_CYCLES = 50, N_CAMERAS = 4, FRAMES_A_SETTING = 25 };

/* Allocators cache freed memory by thread; GLib keeps idle threads; and how many buffers and slots
 * were ever needed at once depends on timing. */
static const Usage streaming_slack = {{[USAGE_HEAP] = 256 << 10,
                                       [USAGE_PINNED] = 256 << 10,
                                       [USAGE_DEVICE] = 1 << 20,
                                       [USAGE_HANDLES] = 12}};

/* A stopped pipeline may still be held for a moment by a thread of GStreamer's. */
static const Usage cycling_slack = {{[USAGE_HEAP] = 256 << 10,
                                     [USAGE_PINNED] = 64 << 10,
                                     [USAGE_DEVICE] = 64 << 10,
                                     [USAGE_THREADS] = 4,
                                     [USAGE_DESCRIPTORS] = 12}};

typedef struct {
  Rig *rig;
  Image *input;
  GstBuffer *frame;
  GRand *random;
  guint n_frames; /* in each step */
} Camera;

static char *random_setting(GRand *random) {
  static const char *const ops[] = {"none",   "negate",      "blur",         "redact",
                                    "rotate", "blur+rotate", "reflect+crop", "scale+translate"};
  return g_strdup_printf("op=%s sigma=%d.%d angle=%d offset-x=%d regions=\"<<%d,4,20,16>>\" "
                         "canvas=keep crop-left=2 scale-factor=0.75 post-stats=%s",
                         ops[g_rand_int_range(random, 0, G_N_ELEMENTS(ops))],
                         g_rand_int_range(random, 0, 3), g_rand_int_range(random, 0, 1000),
                         g_rand_int_range(random, -180, 180), g_rand_int_range(random, -9, 9),
                         g_rand_int_range(random, 0, 30),
                         g_rand_int_range(random, 0, 8) ? "false" : "true");
}

/* The rig and its harness keep every message and event. */
static void discard_records(Rig *rig) {
  for (GstMessage *message; (message = g_async_queue_try_pop(rig->element_messages));)
    gst_message_unref(message);
  for (GstEvent *event; (event = gst_harness_try_pull_event(rig->harness));)
    gst_event_unref(event);
  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event(rig->harness));)
    gst_event_unref(event);
}

/* The last frame of each setting is checked. */
static gpointer film(gpointer data) {
  enum { IN_FLIGHT = 4 };
  Camera *camera = data;
  Rig *rig = camera->rig;
  for (guint done = 0; done < camera->n_frames; done += FRAMES_A_SETTING) {
    g_autofree char *setting = random_setting(camera->random);
    test_note("%s %s", camera->input->format->name, setting);
    set_properties(rig->filter, setting);
    for (int i = 0; i < FRAMES_A_SETTING + IN_FLIGHT; i++) {
      if (i < FRAMES_A_SETTING)
        rig_push(rig, gst_buffer_ref(camera->frame));
      g_autoptr(GstSample) output = i >= IN_FLIGHT ? rig_pull(rig) : NULL;
      if (i == FRAMES_A_SETTING + IN_FLIGHT - 1)
        assert_sample_filtered(output, camera->input, setting);
    }
    discard_records(rig);
  }
  return NULL;
}

static void film_with_all(gpointer cameras) {
  GThread *threads[N_CAMERAS];
  for (int i = 0; i < N_CAMERAS; i++)
    threads[i] = g_thread_new("camera", film, (Camera *)cameras + i);
  FOR_EACH (thread, threads)
    g_thread_join(*thread);
}

TEST(long_streams_with_changing_settings_level_off) {
  static const char *const formats[N_CAMERAS] = {"GRAY8", "NV12", "YUY2", "RGBA"};
  guint n_frames = test_env_number("CUDAIMGFILTER_TEST_FRAMES", DEFAULT_FRAMES);
  Camera cameras[N_CAMERAS];
  for (int i = 0; i < N_CAMERAS; i++) {
    make_cpu_finish_late(i % 2);
    Image *input = image_new_noise(formats[i], 48, 32, i);
    cameras[i] = (Camera){rig_new("op=negate"), input, image_to_buffer(input),
                          g_rand_new_with_seed(i), n_frames / N_CAMERAS / 10};
    rig_set_caps(cameras[i].rig, input, NULL);
  }
  make_cpu_finish_late(FALSE);
  Usage slack = streaming_slack;
  slack.of[USAGE_THREADS] = N_CAMERAS; /* ours, which may not have quite ended */
  assert_levels_off(film_with_all, cameras, slack);
  FOR_EACH (camera, cameras) {
    rig_free(camera->rig);
    image_free(camera->input);
    gst_buffer_unref(camera->frame);
    g_rand_free(camera->random);
  }
}

/* No two switches have the same size, so nothing that is kept by size can hide. */
static void switch_caps(gpointer rig) {
  enum { SWITCHES = 20 };
  static int n_switches;
  for (int i = 0; i < SWITCHES; i++, n_switches++) {
    const char *format = all_formats[n_switches % G_N_ELEMENTS(all_formats)].name;
    g_autoptr(Image) input =
        image_new_noise(format, 160 - n_switches % 31, 120 - n_switches % 29, n_switches);
    test_note("%s %dx%d", format, input->width, input->height);
    rig_set_caps(rig, input, NULL);
    g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
    g_autoptr(GstSample) output =
        rig_process(rig, i % 2 ? image_to_buffer(input) : pooled_buffer_from_image(pool, input));
    gst_buffer_pool_set_active(pool, FALSE);
    assert_sample_filtered(output, input, "op=blur+reflect sigma=0.5");
    discard_records(rig);
  }
}

TEST(switches_of_size_and_format_level_off) {
  g_autoptr(Rig) rig = rig_new("op=blur+reflect sigma=0.5");
  Usage slack = streaming_slack;
  slack.of[USAGE_PINNED] = 512 << 10; /* the sizes of the spare frames vary */
  assert_levels_off(switch_caps, rig, slack);
}

/* Every other pipeline is destroyed in full flow. On the GPU the links are in CUDA memory. */
static void cycle_pipelines(gpointer unused) {
  const char *backend = test_backend();
  for (guint i = test_env_number("CUDAIMGFILTER_TEST_CYCLES", DEFAULT_CYCLES) / 10; i > 0; i--) {
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "cudamandelbrotsrc backend=%s max-iterations=20 num-buffers=%d ! cudaimgfilter backend=%s "
        "op=scale ! video/x-raw,format=NV12,width=64,height=48 ! cudaimgfilter backend=%s "
        "op=blur+rotate post-stats=true ! appsink name=out sync=false max-buffers=2",
        backend, i % 2 ? 4 : -1, backend, backend);
    for (int frame = 0; frame < 5; frame++) {
      g_autoptr(GstSample) sample = pipeline_pull(pipeline);
      g_assert_true((sample == NULL) == (i % 2 && frame == 4));
    }
  }
}

TEST(pipelines_made_played_and_destroyed_level_off) {
  assert_levels_off(cycle_pipelines, NULL, cycling_slack);
}
