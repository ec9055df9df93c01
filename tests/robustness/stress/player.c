/* Both elements under a restless user, between GStreamer's own queue and sink. */
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

enum { CLIP_FRAMES = 24, N_SIZES = 2 };

static const char *const sizes[N_SIZES] = {"width=48,height=32", "width=32,height=18"};

static Pipeline *player_new(const char *backend) {
  return pipeline_new(
      "cudamandelbrotsrc backend=%s zoom-rate=30 max-iterations=40 ! capsfilter "
      "name=size caps-change-mode=delayed ! cudaimgfilter backend=%s op=negate+rotate ! queue "
      "max-size-buffers=2 ! appsink name=out sync=false max-buffers=1",
      backend, backend);
}

static void set_size(Pipeline *player, int size) {
  g_autofree char *caps = g_strconcat("video/x-raw,format=NV12,framerate=25/1,", sizes[size], NULL);
  gst_util_set_object_arg(G_OBJECT(pipeline_element(player, "size")), "caps", caps);
}

static void record_clips(GstSample *clips[N_SIZES][CLIP_FRAMES]) {
  for (int size = 0; size < N_SIZES; size++) {
    g_autoptr(Pipeline) player = player_new("cpu");
    set_size(player, size);
    FOR_EACH (frame, clips[size])
      *frame = pipeline_pull(player);
  }
}

static void assert_next_frame(Pipeline *player, GstSample *clips[N_SIZES][CLIP_FRAMES], int frame) {
  g_autoptr(GstSample) got = pipeline_pull(player);
  g_assert_nonnull(got);
  g_assert_cmpuint(GST_BUFFER_PTS(gst_sample_get_buffer(got)), ==, frame * GST_SECOND / 25);
  int size = !gst_caps_is_equal(gst_sample_get_caps(got), gst_sample_get_caps(clips[0][0]));
  assert_same_frames(got, clips[size][frame]);
}

/* Returns the frame that must come next. */
static int interfere(Pipeline *player, GRand *random, int frame) {
  int choice = frame == CLIP_FRAMES ? 0 : g_rand_int_range(random, 0, 20);
  if (choice < 6) {
    /* Pausing with no flush can deadlock a full appsink, whatever feeds it. */
    if (choice % 2)
      pipeline_set_state(player, GST_STATE_PAUSED);
    frame = g_rand_int_range(random, 0, CLIP_FRAMES);
    g_assert_true(gst_element_seek_simple(player->bin, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                          frame * GST_SECOND / 25));
  } else if (choice < 9) {
    set_size(player, g_rand_int_range(random, 0, N_SIZES));
  } else if (choice == 9) {
    pipeline_set_state(player, GST_STATE_NULL);
    frame = 0;
  }
  pipeline_set_state(player, GST_STATE_PLAYING);
  return frame;
}

TEST(a_player_shows_the_right_frame_after_each_seek_pause_and_resize) {
  GstSample *clips[N_SIZES][CLIP_FRAMES];
  record_clips(clips);
  guint seed = test_env_number("CUDAIMGFILTER_TEST_SEED", 1);
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(Pipeline) player = player_new(test_backend());
  set_size(player, 0);
  for (int step = 0, frame = 0; step < 500; step++) {
    test_note("seed %u, step %d", seed, step);
    assert_next_frame(player, clips, frame);
    frame = interfere(player, random, frame + 1);
  }
  FOR_EACH (clip, clips)
    FOR_EACH (frame, *clip)
      gst_sample_unref(*frame);
}
