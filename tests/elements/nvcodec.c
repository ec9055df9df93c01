/* Beside GStreamer's own CUDA elements. */
#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <glib/gstdio.h>

/* Twelve frames, with reordering, from:
 * ffmpeg -f lavfi -i testsrc2=size=176x144:rate=30 -frames:v 12 -pix_fmt yuv420p -c:v libx264 \
 *   -crf 36 -bf 2 -bsf:v filter_units=remove_types=6 clip.h264
 * larger.h264 has size=352x288 and -crf 48. interlaced.h264 has size=176x160, -crf 40 and
 * -flags +ildct+ilme -top 1. They are embedded, so that the program needs no other file. */
#define EMBED(name)                                                                                \
  __asm__(".pushsection .rodata\n" #name "_start: .incbin \"" DATA_PATH "/" #name                  \
          ".h264\"\n" #name "_end:\n.popsection");                                                 \
  G_GNUC_INTERNAL extern const guint8 name##_start[], name##_end[]
#define BYTES_OF(name) name##_start, (guintptr)name##_end - (guintptr)name##_start
EMBED(clip);
EMBED(larger);
EMBED(interlaced);

/* Repeated until there are more frames than a decoder has surfaces. */
enum { CLIP_FRAMES = 12, CLIP_REPEATS = 8 };

#define SINK "appsink name=out sync=false"
#define FIRST "op=negate+blur"
#define SECOND "op=rotate+scale scale-factor=0.5"
#define BOTH "op=negate+blur+rotate+scale scale-factor=0.5"

static Pipeline *decoder_of(const guint8 *clip, gsize size, const char *rest) {
  Pipeline *pipeline = pipeline_new("appsrc name=in caps=video/x-h264,stream-format=byte-stream ! "
                                    "h264parse ! nvh264dec ! %s ! " SINK,
                                    rest);
  gst_element_set_state(pipeline->bin, GST_STATE_PLAYING);
  for (int i = 0; i < CLIP_REPEATS; i++)
    gst_app_src_push_buffer(pipeline->source, gst_buffer_new_memdup(clip, size));
  gst_app_src_end_of_stream(pipeline->source);
  return pipeline;
}

static Pipeline *decoder_pipeline_new(const char *rest) {
  Pipeline *pipeline = decoder_of(BYTES_OF(clip), rest);
  pipeline_set_state(pipeline, GST_STATE_PLAYING);
  return pipeline;
}

static void assert_on_gpu(Pipeline *pipeline, const char *element, const char *pad) {
  g_autoptr(GstCaps) caps = pipeline_caps(pipeline, element, pad);
  if (!caps_have_cuda_memory(caps))
    test_fail("%s:%s has %s", element, pad, gst_caps_to_string(caps));
}

/* Keeps every frame, which stalls the decoder if one of them holds on to a surface. */
static GPtrArray *pull_clip(Pipeline *pipeline) {
  GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
  for (GstSample *frame; (frame = pipeline_pull(pipeline));)
    g_ptr_array_add(frames, frame);
  g_assert_cmpuint(frames->len, ==, CLIP_FRAMES * CLIP_REPEATS);
  return frames;
}

static GPtrArray *decode_clip(const char *rest) {
  g_autoptr(Pipeline) pipeline = decoder_pipeline_new(rest);
  return pull_clip(pipeline);
}

static void assert_gives_clip(Pipeline *pipeline, const GPtrArray *expected) {
  g_autoptr(GPtrArray) got = pull_clip(pipeline);
  for (guint i = 0; i < got->len; i++)
    assert_same_frames(got->pdata[i], expected->pdata[i]);
}

CUDA_TEST(decoded_frames_give_the_cpus_bytes) {
  g_autoptr(GPtrArray) expected = decode_clip("video/x-raw ! cudaimgfilter backend=cpu " BOTH);

  g_autoptr(Pipeline) direct = decoder_pipeline_new("cudaimgfilter name=filter " BOTH);
  assert_gives_clip(direct, expected);
  assert_on_gpu(direct, "filter", "sink");
  g_autoptr(GstCaps) caps = pipeline_caps(direct, "filter", "src");
  g_assert_false(caps_have_cuda_memory(caps));

  g_autoptr(Pipeline) chained =
      decoder_pipeline_new("cudaimgfilter name=first " FIRST " ! cudaimgfilter name=second " SECOND
                           " ! " CUDA_CAPS " ! cudadownload ! video/x-raw");
  assert_gives_clip(chained, expected);
  assert_on_gpu(chained, "first", "sink");
  assert_on_gpu(chained, "second", "sink");

  g_autoptr(Pipeline) on_cpu = decoder_pipeline_new("cudaimgfilter backend=cpu " BOTH);
  assert_gives_clip(on_cpu, expected);
}

/* The decoder takes CUDA memory if it may, and deinterlace passes that on as it is. */
CUDA_TEST(the_advice_for_interlaced_frames_on_the_gpu_works) {
#define ADVICE "cudadownload ! video/x-raw ! deinterlace"
  g_autoptr(Pipeline) plain =
      decoder_of(BYTES_OF(interlaced), "deinterlace ! cudaimgfilter op=blur");
  pipeline_assert_fails(plain, ADVICE);

  g_autoptr(Pipeline) advised = decoder_of(BYTES_OF(interlaced), ADVICE " ! cudaimgfilter op=blur");
  g_autoptr(Pipeline) cpu = decoder_of(
      BYTES_OF(interlaced), "video/x-raw ! deinterlace ! cudaimgfilter op=blur backend=cpu");
  pipeline_set_state(advised, GST_STATE_PLAYING);
  pipeline_set_state(cpu, GST_STATE_PLAYING);
  for (int i = 0; i < CLIP_FRAMES; i++) {
    g_autoptr(GstSample) got = pipeline_pull(advised);
    g_autoptr(GstSample) expected = pipeline_pull(cpu);
    assert_same_frames(got, expected);
  }
}

static char *write_clip_that_changes_size(void) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  for (int i = 0; i < CLIP_REPEATS / 2; i++) {
    g_byte_array_append(bytes, BYTES_OF(clip));
    g_byte_array_append(bytes, BYTES_OF(larger));
  }
  char *path = NULL;
  g_assert_true(g_close(g_file_open_tmp("resizing-XXXXXX.h264", &path, NULL), NULL));
  g_assert_true(g_file_set_contents(path, (const char *)bytes->data, bytes->len, NULL));
  return path;
}

static GPtrArray *play_file(const char *path, const char *backend) {
  g_autofree char *uri = gst_filename_to_uri(path, NULL);
  g_autoptr(Pipeline) player = pipeline_new("playbin flags=video+native-video");
  GstElement *filter = gst_element_factory_make_full("cudaimgfilter", NULL);
  GstElement *sink = gst_element_factory_make_full("appsink", "sync", FALSE, NULL);
  gst_util_set_object_arg(G_OBJECT(filter), "backend", backend);
  set_properties(filter, "op=blur");
  g_object_set(player->bin, "uri", uri, "video-filter", filter, "video-sink", sink, NULL);
  player->sink = GST_APP_SINK(sink);
  return pull_clip(player);
}

/* Each size brings an allocation query. */
CUDA_TEST(playbin_filters_a_clip_that_changes_size) {
  if (!GST_CHECK_VERSION(1, 24, 0)) {
    test_skip("this nvh264dec itself loses frames at a change of size");
    return;
  }
  g_autoptr(GstPluginFeature) decoder =
      gst_registry_lookup_feature(gst_registry_get(), "nvh264dec");
  gst_plugin_feature_set_rank(decoder, GST_RANK_PRIMARY + 10);
  g_autofree char *path = write_clip_that_changes_size();
  g_autoptr(GPtrArray) expected = play_file(path, "cpu");
  g_autoptr(GPtrArray) got = play_file(path, "cuda");
  g_unlink(path);
  for (guint i = 0; i < got->len; i++) {
    test_note("frame %u", i);
    assert_same_frames(got->pdata[i], expected->pdata[i]);
  }
}

#define LETTERBOX                                                                                  \
  "video-direction=auto op=scale fill-color=0xff727272 ! "                                         \
  "video/x-raw,format=RGB,width=640,height=640"

CUDA_TEST(decoded_frames_become_an_rgb_letterbox_on_the_gpu) {
  g_autoptr(GPtrArray) expected = decode_clip("video/x-raw ! cudaimgfilter backend=cpu " LETTERBOX);
  g_autoptr(Pipeline) pipeline = decoder_pipeline_new("cudaimgfilter name=filter " LETTERBOX);
  assert_gives_clip(pipeline, expected);
  assert_on_gpu(pipeline, "filter", "sink");
  g_autoptr(Image) first = image_from_sample(expected->pdata[0]);
  for (int channel = 0; channel < 3; channel++)
    g_assert_cmpint(SAMPLE(&first->channels[channel], 0, 0), ==, 114);
}

/* Before 1.28, cudaconvert cannot compile its kernels under CUDA 13. */
#if GST_CHECK_VERSION(1, 28, 0)
#define TO_RGBA "cudaconvert ! cudadownload ! video/x-raw,format=RGBA"

/* Without it, the filters would take the conversion over. */
#define STILL_NV12 " ! video/x-raw(ANY),format=NV12 ! "

CUDA_TEST(from_decoder_to_converter_frames_stay_on_the_gpu) {
  g_autoptr(GPtrArray) expected = decode_clip(
      "video/x-raw ! cudaimgfilter backend=cpu " BOTH STILL_NV12 "cudaupload ! " TO_RGBA);
  g_autoptr(Pipeline) pipeline = decoder_pipeline_new(
      "cudaimgfilter name=first " FIRST " ! cudaimgfilter name=second " SECOND STILL_NV12 TO_RGBA);
  assert_gives_clip(pipeline, expected);
  assert_on_gpu(pipeline, "first", "sink");
  assert_on_gpu(pipeline, "second", "sink");
  assert_on_gpu(pipeline, "second", "src");
}

CUDA_TEST(converted_frames_are_complete_when_filtered) {
  g_autoptr(GPtrArray) expected = decode_clip(TO_RGBA " ! cudaimgfilter backend=cpu " BOTH);
  g_autoptr(Pipeline) pipeline = decoder_pipeline_new(
      "cudaconvert ! " CUDA_CAPS ",format=RGBA ! cudaimgfilter name=filter " BOTH
      " ! video/x-raw,format=RGBA");
  assert_gives_clip(pipeline, expected);
  assert_on_gpu(pipeline, "filter", "sink");
}
#endif

/* Both neighbours take system memory too, so the launch line has to ask for CUDA memory. */
static void check_neighbour(const char *launch) {
  static const char *const formats[] = {"I420", "YV12", "NV12", "NV21", "Y42B",     "Y444",
                                        "YUY2", "RGB",  "RGBA", "BGRx", "P010_10LE"};
  g_autoptr(Rig) rig = rig_new_launch(launch);
  g_autoptr(Rig) cpu = rig_new("backend=cpu " BOTH);
  rig_set_downstream(rig, "");
  FOR_EACH (format, formats)
    for (int frame = 0; frame < 3; frame++) {
      test_note("%s through %s", *format, launch);
      g_autoptr(Image) input = image_new_noise(*format, 640, 360, frame);
      rig_set_caps(rig, input, NULL);
      rig_set_caps(cpu, input, NULL);
      g_autoptr(GstSample) got = rig_process(rig, image_to_buffer(input));
      g_autoptr(GstSample) expected = rig_process(cpu, image_to_buffer(input));
      assert_same_frames(got, expected);
    }
}

CUDA_TEST(cudaupload_feeds_the_filter) {
  check_neighbour("cudaupload ! " CUDA_CAPS " ! cudaimgfilter " BOTH);
}

CUDA_TEST(cudadownload_reads_the_filters_output) {
  check_neighbour("cudaimgfilter " BOTH " ! " CUDA_CAPS " ! cudadownload");
}
