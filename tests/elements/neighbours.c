/* Between the stock elements that people use. Meson runs this under GStreamer's leak tracer and,
 * where there is xvfb-run, with a display of its own. */
#include "tests/support/image.h"
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <glib/gstdio.h>
#include <gst/allocators/allocators.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N_FRAMES = 12 };

#define SOURCE "videotestsrc num-buffers=12 ! video/x-raw,format=NV12,width=160,height=96"
#define SINK "appsink name=out sync=false"

/* Passthrough, untouched frames beside a pool of our own, and work. */
static const char *const ways[] = {"op=none", "op=redact", "op=rotate+scale scale-factor=0.5"};

static gboolean has_element(const char *name) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
  if (!factory)
    test_skip("no %s", name);
  return factory != NULL;
}

/* A sink that cannot open a display, or GL on it, does not become ready. */
static gboolean can_start(const char *name) {
  if (!has_element(name))
    return FALSE;
  g_autoptr(Pipeline) trial = pipeline_new("videotestsrc ! %s", name);
  gboolean starts = gst_element_set_state(trial->bin, GST_STATE_READY) != GST_STATE_CHANGE_FAILURE;
  if (!starts)
    test_skip("%s has no display", name);
  return starts;
}

static GstPadProbeReturn count_frame(GstPad *pad, GstPadProbeInfo *info, gpointer count) {
  g_atomic_int_inc((gint *)count);
  return GST_PAD_PROBE_OK;
}

/* Every frame must reach the element that is named `last`. */
static void check_all_arrive(const char *before, const char *after) {
  FOR_EACH (way, ways) {
    gint count = 0;
    g_autoptr(Pipeline) pipeline =
        pipeline_new(SOURCE " ! %s ! cudaimgfilter backend=%s %s ! %s name=last sync=false", before,
                     test_backend(), *way, after);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline_element(pipeline, "last"), "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, count_frame, &count, NULL);
    pipeline_run_to_eos(pipeline);
    g_assert_cmpint(count, ==, N_FRAMES);
  }
}

static Pipeline *filtering_pipeline_new(const char *backend, const char *way, const char *rest) {
  return pipeline_new(SOURCE " ! cudaimgfilter backend=%s %s ! video/x-raw,format=RGBA ! %s",
                      backend, way, rest);
}

static void assert_gives_filtered_frames(Pipeline *pipeline, const char *way) {
  g_autoptr(Pipeline) alone = filtering_pipeline_new("cpu", way, SINK);
  for (int i = 0; i < N_FRAMES; i++) {
    g_autoptr(GstSample) expected = pipeline_pull(alone);
    g_autoptr(GstSample) got = pipeline_pull(pipeline);
    g_assert_nonnull(got);
    assert_same_frames(got, expected);
  }
}

/* For neighbours that leave the pixels as they are. */
static void check_same_pixels(const char *rest) {
  FOR_EACH (way, ways) {
    g_autoptr(Pipeline) pipeline = filtering_pipeline_new(test_backend(), *way, rest);
    assert_gives_filtered_frames(pipeline, *way);
  }
}

TEST(a_tee_gives_each_branch_every_frame) {
  check_same_pixels("tee name=t ! queue ! fakesink t. ! queue ! " SINK);
}

TEST(a_compositor_shows_every_frame) {
  if (has_element("compositor"))
    check_same_pixels("compositor background=black ! video/x-raw,format=RGBA ! " SINK);
}

TEST(an_overlay_may_come_first) {
  if (has_element("textoverlay"))
    check_all_arrive("textoverlay text=a", "fakesink");
}

TEST(x264enc_gets_every_frame) {
  if (has_element("x264enc"))
    check_all_arrive("identity", "x264enc ! fakesink");
}

TEST(vp8enc_gets_every_frame) {
  if (has_element("vp8enc"))
    check_all_arrive("identity", "vp8enc deadline=1 ! fakesink");
}

TEST(jpeg_is_decoded_and_encoded_again) {
  if (has_element("jpegenc"))
    check_all_arrive("jpegenc ! jpegdec", "jpegenc ! fakesink");
}

TEST(an_x_sink_gets_every_frame) {
  if (can_start("ximagesink"))
    check_all_arrive("identity", "ximagesink");
}

/* Xvfb has no Xv adaptor, but a Xephyr inside it has one through GL. Gives its process, or 0. */
static GPid start_display_with_xv(void) {
  const char *command[] = {"Xephyr", "-glamor", "-noreset", "-displayfd", "1", NULL};
  const GSpawnFlags flags =
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
  GPid server = 0;
  int output = -1;
  if (!g_spawn_async_with_pipes(NULL, (char **)command, NULL, flags, NULL, NULL, &server, NULL,
                                &output, NULL, NULL))
    return 0;
  FILE *lines = fdopen(output, "r");
  char display[16] = ":";
  if (fgets(display + 1, sizeof display - 1, lines))
    g_setenv("DISPLAY", g_strchomp(display), TRUE);
  fclose(lines);
  return server;
}

/* It lends a pool of the server's shared memory. The second size has padded rows. */
TEST(an_xv_sink_gets_every_frame) {
  if (!has_element("xvimagesink"))
    return;
  g_autofree char *usual = g_strdup(g_getenv("DISPLAY"));
  GPid server = usual ? start_display_with_xv() : 0;
  if (can_start("xvimagesink")) {
    check_all_arrive("identity", "xvimagesink");
    check_all_arrive("videocrop right=6 bottom=2", "xvimagesink");
  }
  if (server) {
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    g_setenv("DISPLAY", usual, TRUE);
  }
}

TEST(a_gl_sink_gets_every_frame) {
  if (can_start("glimagesink"))
    check_all_arrive("identity", "glimagesink");
}

/* Its area holds fewer frames than are in flight, as the default one does at 4K. */
TEST(shmsink_with_little_room_sends_every_frame) {
  if (!has_element("shmsink"))
    return;
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
  g_autofree char *socket = g_build_filename(folder, "socket", NULL);
  g_autoptr(Pipeline) server = filtering_pipeline_new(
      test_backend(), "op=negate", "shmsink name=shm sync=false shm-size=150000");
  g_autoptr(Pipeline) client = pipeline_new(
      "shmsrc name=shm ! video/x-raw,format=RGBA,width=160,height=96,framerate=30/1 ! " SINK
      " enable-last-sample=false");
  g_object_set(pipeline_element(server, "shm"), "socket-path", socket, NULL);
  g_object_set(pipeline_element(client, "shm"), "socket-path", socket, NULL);
  pipeline_set_state(server, GST_STATE_PLAYING);
  assert_gives_filtered_frames(client, "op=negate");
  g_clear_pointer(&client, pipeline_free);
  g_clear_pointer(&server, pipeline_free);
  g_assert_no_errno(g_rmdir(folder));
}

static GstMemory *allocate_in_file(GstAllocator *allocator, gsize size,
                                   GstAllocationParams *params) {
  g_autofree char *path = NULL;
  int file = g_file_open_tmp(NULL, &path, NULL);
  g_assert_no_errno(g_unlink(path));
  g_assert_no_errno(ftruncate(file, (off_t)size));
  return gst_fd_allocator_alloc(allocator, file, size, GST_FD_MEMORY_FLAG_NONE);
}

static void init_file_allocator_class(gpointer klass, gpointer unused) {
  GST_ALLOCATOR_CLASS(klass)->alloc = allocate_in_file;
}

/* Like unixfdsink's own, which in conda-forge's build can allocate nothing. Both keep their
 * parent's flag GST_ALLOCATOR_FLAG_CUSTOM_ALLOC. */
static GstAllocator *file_allocator_new(void) {
  static GType type;
  if (!type)
    type = g_type_register_static_simple(GST_TYPE_FD_ALLOCATOR, "FileAllocator",
                                         sizeof(GstFdAllocatorClass), init_file_allocator_class,
                                         sizeof(GstFdAllocator), NULL, 0);
  return gst_object_ref_sink(g_object_new(type, NULL));
}

static GstPadProbeReturn lend_allocator(GstPad *pad, GstPadProbeInfo *info, gpointer allocator) {
  if (GST_IS_BUFFER(info->data)) {
    GstAllocator *used = gst_buffer_peek_memory(info->data, 0)->allocator;
    g_assert_cmpint(used == allocator, ==, GST_ALLOCATOR_GET_CLASS(allocator)->alloc != NULL);
  } else if (GST_QUERY_TYPE(info->data) == GST_QUERY_ALLOCATION) {
    gst_query_add_allocation_param(info->data, allocator, NULL);
    return GST_PAD_PROBE_HANDLED;
  }
  return GST_PAD_PROBE_OK;
}

/* Takes the allocator. The element that is named `sink` offers it, and no pool. */
static void offer_allocator(Pipeline *pipeline, const char *sink, GstAllocator *allocator) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline_element(pipeline, sink), "sink");
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                    lend_allocator, allocator, gst_object_unref);
}

TEST(an_allocator_of_descriptors_is_used_if_it_can_allocate) {
  GstAllocator *allocators[] = {file_allocator_new(), gst_dmabuf_allocator_new()};
  for (gsize i = 0; i < G_N_ELEMENTS(allocators); i++) {
    g_autoptr(Pipeline) pipeline = filtering_pipeline_new(test_backend(), "op=negate", SINK);
    offer_allocator(pipeline, "out", allocators[i]);
    assert_gives_filtered_frames(pipeline, "op=negate");
  }
}

TEST(unixfdsink_sends_every_frame) {
  if (!has_element("unixfdsink"))
    return;
  g_autoptr(Pipeline) server =
      filtering_pipeline_new(test_backend(), "op=negate", "unixfdsink name=fd sync=false");
  GstElement *sink = pipeline_element(server, "fd");
  if (!g_object_class_find_property(G_OBJECT_GET_CLASS(sink), "wait-for-connection")) {
    test_skip("this unixfdsink cannot wait for its client");
    return;
  }
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
  g_autofree char *socket = g_build_filename(folder, "socket", NULL);
  g_autoptr(Pipeline) client =
      pipeline_new("unixfdsrc name=fd ! " SINK " enable-last-sample=false");
  g_object_set(sink, "socket-path", socket, "wait-for-connection", TRUE, NULL);
  g_object_set(pipeline_element(client, "fd"), "socket-path", socket, NULL);
  offer_allocator(server, "fd", file_allocator_new());
  pipeline_set_state(server, GST_STATE_PLAYING);
  assert_gives_filtered_frames(client, "op=negate");
  g_clear_pointer(&client, pipeline_free);
  g_clear_pointer(&server, pipeline_free);
  g_assert_no_errno(g_rmdir(folder));
}

static GstPadProbeReturn count_turned_frame(GstPad *pad, GstPadProbeInfo *info, gpointer count) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  GstVideoInfo video;
  g_assert_true(gst_video_info_from_caps(&video, caps));
  g_assert_cmpint(video.width, ==, 96);
  return count_frame(pad, info, count);
}

TEST(playbin_plays_through_the_filter) {
  if (!has_element("playbin") || !has_element("jpegenc") || !has_element("matroskamux"))
    return;
  g_autofree char *path = NULL;
  g_assert_true(g_close(g_file_open_tmp(NULL, &path, NULL), NULL));
  g_autoptr(Pipeline) recorder =
      pipeline_new(SOURCE " ! jpegenc ! matroskamux ! filesink name=file");
  g_object_set(pipeline_element(recorder, "file"), "location", path, NULL);
  pipeline_run_to_eos(recorder);
  pipeline_set_state(recorder, GST_STATE_NULL);

  gint count = 0;
  g_autofree char *uri = gst_filename_to_uri(path, NULL);
  g_autoptr(Pipeline) player = pipeline_new("playbin flags=video");
  GstElement *filter = gst_element_factory_make("cudaimgfilter", NULL);
  GstElement *sink = gst_element_factory_make_full("fakesink", "sync", FALSE, NULL);
  gst_util_set_object_arg(G_OBJECT(filter), "backend", test_backend());
  set_properties(filter, "op=rotate");
  g_autoptr(GstPad) pad = gst_element_get_static_pad(sink, "sink");
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, count_turned_frame, &count, NULL);
  g_object_set(player->bin, "uri", uri, "video-filter", filter, "video-sink", sink, NULL);
  pipeline_run_to_eos(player);
  g_unlink(path);
  g_assert_cmpint(count, ==, N_FRAMES);
}
