/* Frames in CUDA memory stay off the bus. Copies are counted, GStreamer's as well as ours. */
#include "support/ledger.h"
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <stdio.h>

__asm__(".pushsection .rodata\n"
        "clip_start: .incbin \"" CLIP_PATH "\"\n"
        "clip_end:\n"
        ".popsection");
G_GNUC_INTERNAL extern const guint8 clip_start[], clip_end[];

/* The clip is 12 frames of 176x144. */
enum { CLIP_REPEATS = 4, N_FRAMES = 12 * CLIP_REPEATS, LUMA_BYTES = 176 * 144 };

/* Exact moves need no tables, so any byte that is copied is a frame's. */
#define TWO_FILTERS "cudaimgfilter backend=cuda op=negate ! cudaimgfilter backend=cuda op=rotate"
#define SINK "appsink name=out sync=false"
#define CUDA_SINK SINK " caps=video/x-raw(memory:CUDAMemory)"

static void feed_clip(Pipeline *pipeline) {
  gsize size = (guintptr)clip_end - (guintptr)clip_start;
  for (int i = 0; i < CLIP_REPEATS; i++)
    gst_app_src_push_buffer(pipeline->source, gst_buffer_new_memdup(clip_start, size));
  gst_app_src_end_of_stream(pipeline->source);
}

/* Takes the pipeline, and returns the bytes that crossed the bus. */
static gint64 play(Pipeline *data, gboolean maps_frames) {
  g_autoptr(Pipeline) pipeline = data;
  gint64 before = ledger_read(COUNT_BUS_BYTES), n_frames = 0;
  gst_element_set_state(pipeline->bin, GST_STATE_PLAYING);
  if (pipeline->source)
    feed_clip(pipeline);
  pipeline_set_state(pipeline, GST_STATE_PLAYING);
  for (GstSample *frame; (frame = pipeline_pull(pipeline)); n_frames++) {
    if (maps_frames)
      image_free(image_from_sample(frame));
    gst_sample_unref(frame);
  }
  g_assert_cmpint(n_frames, ==, N_FRAMES);
  gint64 bytes = ledger_read(COUNT_BUS_BYTES) - before;
  printf("     %" G_GINT64_FORMAT " bytes for %d frames\n", bytes, N_FRAMES);
  return bytes;
}

static void assert_crossings(gint64 bytes, int frame_bytes, int crossings) {
  g_assert_cmpint(bytes / N_FRAMES / frame_bytes, ==, crossings);
  if (crossings == 0)
    g_assert_cmpint(bytes, ==, 0);
}

CUDA_TEST(two_filters_cost_one_upload_and_one_download) {
  static const struct {
    const char *format;
    int bytes;
  } frames[] = {{"GRAY8", LUMA_BYTES}, {"NV12", LUMA_BYTES * 3 / 2}, {"RGBA", LUMA_BYTES * 4}};
  FOR_EACH (frame, frames) {
    Pipeline *pipeline = pipeline_new(
        "videotestsrc num-buffers=%d ! video/x-raw,format=%s,width=176,height=144 ! " TWO_FILTERS
        " ! " SINK,
        N_FRAMES, frame->format);
    assert_crossings(play(pipeline, TRUE), frame->bytes, 2);
  }
}

/* Only its palette goes up, once for each frame in flight. */
CUDA_TEST(no_frame_of_the_source_is_copied) {
  Pipeline *pipeline = pipeline_new(
      "cudamandelbrotsrc backend=cuda num-buffers=%d ! " TWO_FILTERS " ! " CUDA_SINK, N_FRAMES);
  g_assert_cmpint(play(pipeline, FALSE), <, 1000 * 1000);
}

#define DECODER "appsrc name=in caps=video/x-h264,stream-format=byte-stream ! h264parse ! nvh264dec"

CUDA_TEST(no_decoded_frame_is_copied) {
  Pipeline *pipeline = pipeline_new(DECODER " ! " TWO_FILTERS " ! " CUDA_SINK);
  assert_crossings(play(pipeline, FALSE), LUMA_BYTES * 3 / 2, 0);
}

/* This also shows that GStreamer's own copies are counted. */
CUDA_TEST(a_decoded_frame_is_copied_once_when_it_is_read) {
  Pipeline *pipeline = pipeline_new(DECODER " ! " TWO_FILTERS " ! " CUDA_SINK);
  assert_crossings(play(pipeline, TRUE), LUMA_BYTES * 3 / 2, 1);
}
