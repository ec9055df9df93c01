/* memory:CUDAMemory on the filter's pads, with no stock CUDA element near. */
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#include "tests/support/pipeline.h"
#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#define CHAIN "op=negate+blur+rotate+scale scale-factor=0.8"

static GstCudaContext *cuda_context_new(void) {
  g_assert_true(gst_cuda_load_library());
  gst_cuda_memory_init_once();
  GstCudaContext *context = gst_cuda_context_new(0);
  g_assert_nonnull(context);
  return context;
}

static GstCaps *cuda_caps(const Image *image) {
  GstCaps *caps = image_caps(image, NULL);
  gst_caps_set_features_simple(caps, gst_caps_features_from_string("memory:CUDAMemory"));
  return caps;
}

static GstBuffer *cuda_buffer_from_image(GstCudaContext *context, const Image *image) {
  g_autoptr(GstCaps) caps = cuda_caps(image);
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  g_autoptr(GstBufferPool) pool = gst_cuda_buffer_pool_new(context);
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, info.size, 0, 0);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  g_assert_true(gst_buffer_pool_set_config(pool, config));
  g_assert_true(gst_buffer_pool_set_active(pool, TRUE));
  GstBuffer *buffer = pooled_buffer_from_image(pool, image);
  gst_buffer_pool_set_active(pool, FALSE);
  return buffer;
}

static GstMemory *memory_of(GstSample *sample) {
  return gst_buffer_peek_memory(gst_sample_get_buffer(sample), 0);
}

static void assert_memory(GstSample *sample, gboolean cuda) {
  g_assert_cmpint(caps_have_cuda_memory(gst_sample_get_caps(sample)), ==, cuda);
  g_assert_cmpint(gst_is_cuda_memory(memory_of(sample)), ==, cuda);
}

static GstSample *on_cpu(const Image *input, const char *properties) {
  g_autoptr(Rig) rig = rig_new("backend=cpu %s", properties);
  rig_set_caps(rig, input, NULL);
  return rig_process(rig, image_to_buffer(input));
}

/* By way of another filter, since GStreamer's own CUDA pool cannot hold every format. */
static GstBuffer *upload(const Image *image) {
  g_autoptr(Rig) rig = rig_new("op=none");
  gst_harness_set_sink_caps_str(rig->harness, CUDA_CAPS);
  rig_set_caps(rig, image, NULL);
  g_autoptr(GstSample) sample = rig_process(rig, image_to_buffer(image));
  assert_memory(sample, TRUE);
  return gst_buffer_ref(gst_sample_get_buffer(sample));
}

static GstSample *process(Rig *rig, const Image *input, gboolean cuda_input) {
  g_assert_true(rig_try_caps(rig, cuda_input ? cuda_caps(input) : image_caps(input, NULL)));
  return rig_process(rig, cuda_input ? upload(input) : image_to_buffer(input));
}

static void check_memories(Rig *rig, const Image *input, const char *properties,
                           gboolean cuda_input, gboolean cuda_output) {
  test_note("%s %dx%d %s, from %s to %s memory", input->format->name, input->width, input->height,
            properties, cuda_input ? "CUDA" : "system", cuda_output ? "CUDA" : "system");
  g_autoptr(GstSample) expected = on_cpu(input, properties);
  g_autoptr(GstSample) got = process(rig, input, cuda_input);
  assert_memory(got, cuda_output);
  assert_same_frames(got, expected);
}

static void check_all_formats(gboolean cuda_input, gboolean cuda_output) {
  g_autoptr(Rig) rig = rig_new(CHAIN);
  gst_harness_set_sink_caps_str(rig->harness, cuda_output ? CUDA_CAPS : "video/x-raw");
  FOR_EACH (format, all_formats)
    for (int odd = 0; odd < 2; odd++) {
      g_autoptr(Image) input = image_new_noise(format->name, 160 + odd, 90 + odd, 1);
      check_memories(rig, input, CHAIN, cuda_input, cuda_output);
    }
}

CUDA_TEST(system_memory_to_cuda_memory) {
  check_all_formats(FALSE, TRUE);
}

CUDA_TEST(cuda_memory_to_system_memory) {
  check_all_formats(TRUE, FALSE);
}

CUDA_TEST(cuda_memory_to_cuda_memory) {
  check_all_formats(TRUE, TRUE);
}

CUDA_TEST(each_op_works_in_cuda_memory) {
  static const char *const ops[] = {"op=redact regions=\"<<9,9,300,200>>\"",
                                    "op=crop crop-left=3 crop-top=5",
                                    "op=negate",
                                    "op=blur",
                                    "op=reflect",
                                    "op=rotate",
                                    "op=rotate angle=30",
                                    "op=scale scale-factor=0.333333",
                                    "op=translate offset-x=5"};
  g_autoptr(Image) input = image_new_noise("NV12", 1920, 1080, 1);
  FOR_EACH (op, ops) {
    g_autoptr(Rig) rig = rig_new("%s", *op);
    gst_harness_set_sink_caps_str(rig->harness, CUDA_CAPS);
    check_memories(rig, input, *op, TRUE, TRUE);
  }
}

CUDA_TEST(a_cuda_upstream_is_offered_a_cuda_pool) {
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  g_autoptr(Rig) rig = rig_new(CHAIN);
  g_assert_true(rig_try_caps(rig, cuda_caps(input)));
  g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
  g_assert_true(GST_IS_CUDA_BUFFER_POOL(pool));
  g_autoptr(GstSample) got = rig_process(rig, pooled_buffer_from_image(pool, input));
  g_autoptr(GstSample) expected = on_cpu(input, CHAIN);
  assert_same_frames(got, expected);
  gst_buffer_pool_set_active(pool, FALSE);
}

#if GST_CHECK_VERSION(1, 24, 0)
/* nvh264dec goes on using the first, even after it has dropped its reference. */
CUDA_TEST(upstream_is_offered_one_stream_for_the_elements_life) {
  g_autoptr(Rig) rig = rig_new(CHAIN);
  GstCudaStream *first = NULL;
  for (int i = 0; i < 6; i++) {
    g_autoptr(Image) input = image_new_noise("NV12", 160 + 16 * i, 90, 1);
    gst_harness_set_sink_caps_str(rig->harness, i % 3 == 2 ? CUDA_CAPS : "video/x-raw");
    g_assert_true(rig_try_caps(rig, cuda_caps(input)));
    g_autoptr(GstBufferPool) pool = rig_offered_pool(rig);
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GstCudaStream *stream = gst_buffer_pool_config_get_cuda_stream(config);
    g_assert_nonnull(stream);
    first = first ? first : gst_cuda_stream_ref(stream);
    g_assert_true(stream == first);
    gst_cuda_stream_unref(stream);
    gst_sample_unref(rig_process(rig, pooled_buffer_from_image(pool, input)));
    gst_buffer_pool_set_active(pool, FALSE);
  }
  gst_cuda_stream_unref(first);
}

/* cudaconvert takes the picture's size from the memory. */
CUDA_TEST(cuda_output_of_odd_height_has_no_spare_row) {
  static const char *const formats[] = {"NV12", "NV21", "I420", "P010_10LE"};
  FOR_EACH (format, formats) {
    g_autoptr(Image) input = image_new_noise(*format, 160, 91, 1);
    g_autoptr(GstBuffer) output = upload(input);
    const GstVideoInfo *info = &GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(output, 0))->info;
    g_assert_cmpint(info->width, ==, 160);
    g_assert_cmpint(info->height, ==, 91);
  }
}
#endif

CUDA_TEST(memory_may_change_while_playing) {
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  g_autoptr(Rig) rig = rig_new(CHAIN);
  for (int step = 0; step < 8; step++) {
    gboolean cuda_input = step & 1, cuda_output = step >> 1 & 1;
    gst_harness_set_sink_caps_str(rig->harness, cuda_output ? CUDA_CAPS : "video/x-raw");
    check_memories(rig, input, CHAIN, cuda_input, cuda_output);
  }
}

CUDA_TEST(with_no_op_frames_still_change_memory) {
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  for (int cuda_input = 0; cuda_input < 2; cuda_input++) {
    g_autoptr(Rig) rig = rig_new("op=none");
    gst_harness_set_sink_caps_str(rig->harness, cuda_input ? "video/x-raw" : CUDA_CAPS);
    check_memories(rig, input, "op=none", cuda_input, !cuda_input);
  }
}

CUDA_TEST(a_sink_that_takes_anything_gets_system_memory) {
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  for (int cuda_input = 0; cuda_input < 2; cuda_input++) {
    g_autoptr(Rig) rig = rig_new(CHAIN);
    check_memories(rig, input, CHAIN, cuda_input, FALSE);
  }
}

CUDA_TEST(the_first_structure_that_can_be_made_decides_the_memory) {
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  g_autoptr(Rig) rig = rig_new(CHAIN);
  gst_harness_set_sink_caps_str(rig->harness, CUDA_CAPS ",format=RGB16; video/x-raw");
  check_memories(rig, input, CHAIN, FALSE, FALSE);
  gst_harness_set_sink_caps_str(rig->harness, CUDA_CAPS ",format=NV12; video/x-raw");
  check_memories(rig, input, CHAIN, FALSE, TRUE);
}

static GstSample *converted(const Image *input, const char *format, const char *backend,
                            gboolean in_cuda_memory) {
  g_autoptr(Rig) rig = rig_new("backend=%s op=reflect", backend);
  g_autofree char *downstream =
      g_strconcat(in_cuda_memory ? CUDA_CAPS : "video/x-raw", ",format=", format, NULL);
  gst_harness_set_sink_caps_str(rig->harness, downstream);
  GstSample *output = process(rig, input, in_cuda_memory);
  assert_memory(output, in_cuda_memory);
  return output;
}

static void check_conversion(const char *from, const char *to) {
  test_note("%s to %s", from, to);
  g_autoptr(Image) input = image_new_noise(from, 161, 91, 1);
  g_autoptr(GstSample) expected = converted(input, to, "cpu", FALSE);
  g_autoptr(GstSample) got = converted(input, to, "cuda", TRUE);
  assert_same_frames(got, expected);
}

CUDA_TEST(every_format_converts_in_cuda_memory) {
  FOR_EACH (format, all_formats) {
    check_conversion(format->name, "RGB");
    check_conversion("NV12", format->name);
  }
}

CUDA_TEST(bayer_may_come_in_cuda_memory) {
  g_autoptr(Image) mosaic = image_new_noise("GRAY16_LE", 160, 90, 1);
  GstSample *outputs[2];
  for (int cuda = 0; cuda < 2; cuda++) {
    g_autoptr(Rig) rig = rig_new("backend=%s", cuda ? "cuda" : "cpu");
    GstCaps *caps = cuda ? cuda_caps(mosaic) : image_caps(mosaic, NULL);
    gst_structure_set_name(gst_caps_get_structure(caps, 0), "video/x-bayer");
    gst_caps_set_simple(caps, "format", G_TYPE_STRING, "grbg16le", NULL);
    g_assert_true(rig_try_caps(rig, caps));
    outputs[cuda] = rig_process(rig, cuda ? upload(mosaic) : image_to_buffer(mosaic));
  }
  assert_same_frames(outputs[1], outputs[0]);
  FOR_EACH (output, outputs)
    gst_sample_unref(*output);
}

CUDA_TEST(two_filters_stay_on_the_gpu) {
  g_autoptr(Rig) rig = rig_new_launch("cudaimgfilter name=filter op=negate+blur ! "
                                      "cudaimgfilter op=rotate+scale scale-factor=0.8");
  g_autoptr(GstPad) between = gst_element_get_static_pad(rig->filter, "src");
  FOR_EACH (format, all_formats) {
    g_autoptr(Image) input = image_new_noise(format->name, 161, 91, 1);
    test_note("%s", format->name);
    g_autoptr(GstSample) first = on_cpu(input, "op=negate+blur");
    g_autoptr(Image) halfway = image_from_sample(first);
    g_autoptr(GstSample) expected = on_cpu(halfway, "op=rotate+scale scale-factor=0.8");
    g_autoptr(GstSample) got = process(rig, input, FALSE);
    assert_same_frames(got, expected);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(between);
    g_assert_true(caps_have_cuda_memory(caps));
  }
}

/* Frames large and many enough that a missing wait between the filters would show. */
CUDA_TEST(frames_in_flight_between_two_filters_are_complete) {
  enum { N_IMAGES = 3, N_FRAMES = 60 };
  g_autoptr(Rig) rig = rig_new_launch("cudaimgfilter name=filter op=blur sigma=30 ! queue ! "
                                      "cudaimgfilter op=reflect");
  GstBuffer *inputs[N_IMAGES];
  GstSample *expected[N_IMAGES];
  for (int i = 0; i < N_IMAGES; i++) {
    g_autoptr(Image) input = image_new_pattern("GRAY8", 1920, 1080, PATTERN_BLOCKS, i);
    inputs[i] = image_to_buffer(input);
    expected[i] = on_cpu(input, "op=blur+reflect sigma=30");
  }
  g_assert_true(rig_try_caps(rig, video_caps("GRAY8", 1920, 1080, NULL)));
  for (int i = 0; i < N_FRAMES; i++)
    rig_push(rig, gst_buffer_ref(inputs[i % N_IMAGES]));
  for (int i = 0; i < N_FRAMES; i++) {
    g_autoptr(GstSample) got = rig_pull(rig);
    assert_same_frames(got, expected[i % N_IMAGES]);
  }
  for (int i = 0; i < N_IMAGES; i++) {
    gst_buffer_unref(inputs[i]);
    gst_sample_unref(expected[i]);
  }
}

CUDA_TEST(a_filter_on_the_cpu_is_given_system_memory) {
  static const char *const launches[] = {
      "cudaimgfilter op=negate backend=cuda ! cudaimgfilter op=reflect backend=cpu",
      "cudaimgfilter op=negate backend=cpu ! cudaimgfilter op=reflect backend=cuda"};
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  FOR_EACH (launch, launches) {
    g_autoptr(Rig) rig = rig_new_launch(*launch);
    check_memories(rig, input, "op=negate+reflect", FALSE, FALSE);
  }
}

CUDA_TEST(the_pipelines_context_is_used) {
  GstCudaContext *cuda = cuda_context_new();
  g_autoptr(GstContext) context = gst_context_new_cuda_context(cuda);
  g_autoptr(Pipeline) pipeline =
      pipeline_new("cudamandelbrotsrc num-buffers=1 ! video/x-raw,format=NV12 ! "
                   "cudaimgfilter op=negate ! " CUDA_CAPS " ! appsink name=out sync=false");
  gst_element_set_context(pipeline->bin, context);
  g_autoptr(GstSample) got = pipeline_pull(pipeline);
  assert_memory(got, TRUE);
  g_assert_true(GST_CUDA_MEMORY_CAST(memory_of(got))->context == cuda);
  gst_object_unref(cuda);
}

CUDA_TEST(input_may_belong_to_another_context) {
  GstCudaContext *cuda = cuda_context_new();
  g_autoptr(Image) input = image_new_noise("NV12", 160, 90, 1);
  g_autoptr(GstSample) expected = on_cpu(input, CHAIN);
  for (int cuda_output = 0; cuda_output < 2; cuda_output++) {
    g_autoptr(Rig) rig = rig_new(CHAIN);
    gst_harness_set_sink_caps_str(rig->harness, cuda_output ? CUDA_CAPS : "video/x-raw");
    g_assert_true(rig_try_caps(rig, cuda_caps(input)));
    for (int i = 0; i < 3; i++) {
      g_autoptr(GstSample) got = rig_process(rig, cuda_buffer_from_image(cuda, input));
      assert_memory(got, cuda_output);
      assert_same_frames(got, expected);
    }
  }
  gst_object_unref(cuda);
}

CUDA_TEST(cuda_output_outlives_the_filter) {
  g_autoptr(Image) input = image_new_noise("RGBA", 160, 90, 1);
  Rig *rig = rig_new("op=negate");
  gst_harness_set_sink_caps_str(rig->harness, CUDA_CAPS);
  g_autoptr(GstSample) got = process(rig, input, FALSE);
  rig_free(rig);
  assert_sample_filtered(got, input, "op=negate");
}

CUDA_TEST(the_source_draws_into_cuda_memory) {
  static const char *const formats[] = {"GRAY8", "NV12", "RGBA"};
  FOR_EACH (format, formats) {
    g_autoptr(Pipeline) cpu = pipeline_new("cudamandelbrotsrc backend=cpu num-buffers=1 ! "
                                           "video/x-raw,format=%s,width=321,height=241 ! "
                                           "appsink name=out sync=false",
                                           *format);
    g_autoptr(Pipeline) cuda =
        pipeline_new("cudamandelbrotsrc num-buffers=1 ! " CUDA_CAPS
                     ",format=%s,width=321,height=241 ! appsink name=out sync=false",
                     *format);
    g_autoptr(GstSample) expected = pipeline_pull(cpu);
    g_autoptr(GstSample) got = pipeline_pull(cuda);
    assert_memory(got, TRUE);
    assert_same_frames(got, expected);
  }
}

CUDA_TEST(the_source_and_the_filter_stay_on_the_gpu) {
  const char *rest = "num-buffers=1 ! cudaimgfilter name=filter op=negate";
  g_autoptr(Pipeline) cpu =
      pipeline_new("cudamandelbrotsrc backend=cpu %s backend=cpu ! appsink name=out", rest);
  g_autoptr(Pipeline) cuda = pipeline_new("cudamandelbrotsrc %s ! appsink name=out", rest);
  g_autoptr(GstSample) expected = pipeline_pull(cpu);
  g_autoptr(GstSample) got = pipeline_pull(cuda);
  g_autoptr(GstCaps) between = pipeline_caps(cuda, "filter", "sink");
  g_assert_true(caps_have_cuda_memory(between));
  assert_memory(got, FALSE);
  assert_same_frames(got, expected);
}

/* A new setting abandons the frames that are being drawn ahead, but none that has been pushed. */
CUDA_TEST(a_change_of_view_spoils_no_frame_in_cuda_memory) {
  const char *source = "cudamandelbrotsrc name=source max-iterations=20000 center-x=-0.7436 "
                       "center-y=0.1318 span=0.0001";
  const char *rest =
      "format=GRAY8,width=320,height=240 ! appsink name=out sync=false max-buffers=2";
  g_autoptr(Pipeline) cpu =
      pipeline_new("%s backend=cpu num-buffers=1 ! video/x-raw,%s", source, rest);
  g_autoptr(Pipeline) cuda = pipeline_new("%s ! " CUDA_CAPS ",%s", source, rest);
  g_autoptr(GstSample) expected = pipeline_pull(cpu);
  for (int i = 0; i < 20; i++) {
    g_autoptr(GstSample) got = pipeline_pull(cuda);
    g_object_set(pipeline_element(cuda, "source"), "smooth", TRUE, NULL);
    assert_same_frames(got, expected);
  }
}
