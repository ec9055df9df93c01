/* cudaimgtensor's caps, buffers, metas and errors. */
#include "tests/support/pipeline.h"
#include "tests/support/runner.h"
#include "tests/support/tensor.h"

#if WITH_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define BOXES "source=regions width=15 height=9 type=uint8"
enum { BOX_BYTES = 15 * 9 * 3 };

static Rig *rig_for(const Image *input, const char *properties, const char *downstream) {
  test_note("cudaimgtensor %s ! %s", properties, downstream);
  Rig *rig = tensor_rig_new(test_backend(), properties);
  gst_harness_set_sink_caps_str(rig->harness, downstream);
  rig_try_caps(rig, image_caps(input, NULL));
  return rig;
}

static const char *field_of(GstSample *sample, const char *name) {
  return gst_structure_get_string(gst_caps_get_structure(gst_sample_get_caps(sample), 0), name);
}

static GstBuffer *with_boxes(const Image *input, int count) {
  GstBuffer *buffer = image_to_buffer(input);
  for (int i = 0; i < count; i++)
    gst_buffer_add_video_region_of_interest_meta(buffer, i % 2 ? "car" : "face", i % 40, i % 30,
                                                 5 + i % 19, 9)
        ->id = 100 + i;
  return buffer;
}

TEST(caps_are_nnstreamers) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, "width=40 height=20", "ANY");
  g_autoptr(GstSample) sample = rig_process(rig, stamp(image_to_buffer(input), 7));
  g_autoptr(GstCaps) expected =
      gst_caps_from_string("other/"
                           "tensors,format=static,num_tensors=1,types=float32,dimensions=(string)"
                           "40:20:3:1,framerate=30/1");
  g_assert_true(gst_caps_is_equal(gst_sample_get_caps(sample), expected));
  GstBuffer *buffer = gst_sample_get_buffer(sample);
  g_assert_cmpuint(gst_buffer_get_size(buffer), ==, 40 * 20 * 3 * 4);
  g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, 7 * FRAME_DURATION);
  g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, FRAME_DURATION);
  g_assert_null(gst_buffer_get_video_meta(buffer));
  g_assert_cmpint(g_value_get_int(gst_value_array_get_value(items_field(sample, "ids"), 0)), ==,
                  -1);
  g_assert_cmpstr(g_value_get_string(gst_value_array_get_value(items_field(sample, "labels"), 0)),
                  ==, "");
  g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);
}

TEST(a_side_of_0_is_downstreams_or_else_the_pictures) {
  static const char *const cases[][3] = {
      {"", "", "64:48:3:1"},
      {"layout=nhwc color=gray", "", "1:64:48:1"},
      {"width=32", "", "32:48:3:1"},
      {"video-direction=90l", "", "48:64:3:1"},
      {"source=regions", "", "64:48:3:0"},
      {"", ",dimensions=(string)20:10:3:1", "20:10:3:1"},
      {"layout=nhwc width=20", ",dimensions=(string)3:20:10", "3:20:10"},
      {"layout=nhwc", ",dimensions=(string)3:20:10:1:1:1:1:1", "3:20:10:1:1:1:1:1"},
      {"width=8", ",dimensions=(string)20:10:3:1;other/tensors,dimensions=(string)8:6:3:1",
       "8:6:3:1"},
  };
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, cases) {
    g_autofree char *downstream = g_strconcat(TENSOR_CAPS, (*one)[1], NULL);
    g_autoptr(Rig) rig = rig_for(input, (*one)[0], downstream);
    g_autoptr(GstSample) sample = rig_process(rig, image_to_buffer(input));
    g_assert_cmpstr(field_of(sample, "dimensions"), ==, (*one)[2]);
  }
}

TEST(an_orientation_tag_is_followed_by_default) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(GstSample) expected = tensor_run(JOB(NULL, 0, 0, "video-direction=90r"), input);
  g_autoptr(Rig) rig = rig_for(input, "", TENSOR_CAPS);
  rig_send(rig, gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, "rotate-90", NULL)));
  g_autoptr(GstSample) got = rig_process(rig, image_to_buffer(input));
  g_assert_cmpstr(field_of(got, "dimensions"), ==, "48:64:3:1");
  assert_same_tensors(got, expected);
}

TEST(an_error_names_the_property) {
  static const char *const cases[][3] = {
      {"mean=\"<1,2>\"", "", "mean must be one number or three"},
      {"mean=\"<>\"", "", "mean must be"},
      {"std=\"<a,b,c>\"", "", "std must be"},
      {"std=\"<1,0,1>\"", "", "std has 0"},
      {"std=\"<-1>\"", "", "std has -1"},
      {"std=\"<0.00001>\" type=float16", "", "std of 1e-05"},
      {"mean=\"<0.5>\" type=uint8", "", "mean needs type=float32"},
      {"std=\"<1,2,3>\" color=gray", "", "std has three numbers"},
      {"width=32769", "", "width is 32769"},
      {"height=2147483647", "", "height is 2147483647"},
      {"width=20000 height=20000", "", "width of 20000"},
      {"regions=\"<<1,2,3,4>>\"", "", "source=regions"},
      {"source=regions regions=\"<<1,2,3>>\"", "", "Box 1 of regions"},
      {"color=gray white-level=9", ",types=uint8", "type"},
      {"width=9", ",dimensions=(string)20:10:3:1", "width"},
      {"", ",dimensions=(string)3:20:10:1", "layout"},
      {"", ",dimensions=(string)a:b", "dimensions=a:b"},
  };
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, cases) {
    g_autofree char *downstream = g_strconcat(TENSOR_CAPS, (*one)[1], NULL);
    g_autoptr(Rig) rig = rig_for(input, (*one)[0], downstream);
    rig_assert_refuses(rig, image_to_buffer(input), (*one)[2]);
  }
  g_autoptr(Rig) rig = rig_for(input, "region-type=face", TENSOR_CAPS);
  g_autofree char *warning = pop_message_text(rig->warnings);
  assert_contains(warning, "region-type does nothing without source=regions");
}

TEST(past_4096_boxes_or_2_gib_is_an_error) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, BOXES, TENSOR_CAPS);
  g_autoptr(GstSample) most = rig_process(rig, with_boxes(input, 4096));
  g_assert_cmpuint(gst_buffer_get_size(gst_sample_get_buffer(most)), ==, 4096 * BOX_BYTES);
  rig_assert_refuses(rig, with_boxes(input, 4097), "4097 boxes");
  g_autoptr(Rig) large = rig_for(input, "source=regions width=1024 height=1024", TENSOR_CAPS);
  rig_assert_refuses(large, with_boxes(input, 171), "2 GiB");
}

TEST(properties_change_while_playing) {
  static const char *const changes[] = {
      "width=20 height=30", "mean=<0.5>",     "layout=nhwc", "color=bgr",    "zoom=2",
      "type=float16",       "source=regions", "color=gray",  "source=frame", "width=0"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, "", TENSOR_CAPS);
  g_autoptr(GString) all = g_string_new(NULL);
  gst_sample_unref(rig_process(rig, image_to_buffer(input)));
  FOR_EACH (change, changes) {
    set_properties(rig->filter, *change);
    g_string_append_printf(all, " %s", *change);
    g_autoptr(Rig) fresh = rig_for(input, all->str, TENSOR_CAPS);
    g_autoptr(GstSample) expected = rig_process(fresh, with_boxes(input, 2));
    g_autoptr(GstSample) got = rig_process(rig, with_boxes(input, 2));
    g_assert_true(gst_caps_is_equal(gst_sample_get_caps(got), gst_sample_get_caps(expected)));
    assert_same_tensors(got, expected);
  }
  set_properties(rig->filter, "std=<0>");
  rig_assert_refuses(rig, image_to_buffer(input), "std has 0");
}

/* Some tensors are held, by a copy of their buffer, while the pool is used and outgrown. */
static void check_counts(const char *downstream) {
  static const int counts[] = {3, 0, 1, 4, 2, 40, 0, 39, 5, 200, 1, 200};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, BOXES, downstream);
  g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);
  FOR_EACH (count, counts) {
    g_autoptr(GstSample) got = rig_process(rig, stamp(with_boxes(input, *count), *count));
    g_autoptr(Rig) fresh = tensor_rig_new("cpu", BOXES);
    rig_set_caps(fresh, input, NULL);
    g_autoptr(GstSample) expected = rig_process(fresh, with_boxes(input, *count));
    g_assert_cmpuint(gst_buffer_get_size(gst_sample_get_buffer(got)), ==, *count * BOX_BYTES);
    g_assert_cmpuint(GST_BUFFER_PTS(gst_sample_get_buffer(got)), ==, *count * FRAME_DURATION);
    g_assert_cmpuint(gst_value_array_get_size(items_field(got, "matrices")), ==, *count);
    assert_same_tensors(got, expected);
    if (*count % 2 == 0)
      continue;
    g_autoptr(GstBuffer) copy = gst_buffer_copy(gst_sample_get_buffer(got));
    g_ptr_array_add(held, gst_sample_new(copy, NULL, NULL, NULL));
    g_ptr_array_add(held, g_steal_pointer(&expected));
  }
  g_assert_cmpint(rig->n_caps_events, ==, 1);
  g_clear_pointer(&rig, rig_free);
  for (guint i = 0; i < held->len; i += 2)
    assert_same_tensors(held->pdata[i], held->pdata[i + 1]);
}

TEST(a_buffer_has_an_item_for_each_box) {
  check_counts(TENSOR_CAPS);
}

static GstPadProbeReturn want_larger_items(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
    return GST_PAD_PROBE_OK;
  g_autoptr(GstCaps) caps = gst_caps_from_string(TENSOR_CAPS ",dimensions=(string)90:90:3:0");
  gst_query_set_caps_result(query, caps);
  return GST_PAD_PROBE_HANDLED;
}

/* Downstream changes its mind with no event, which shows only when the pool is outgrown. */
TEST(items_may_grow_together_with_their_number) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, "source=regions type=uint8", TENSOR_CAPS);
  gst_sample_unref(rig_process(rig, with_boxes(input, 1)));
  gst_pad_add_probe(rig->harness->sinkpad,
                    GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                    want_larger_items, NULL, NULL);
  g_autoptr(GstSample) sample = rig_process(rig, with_boxes(input, 6));
  g_assert_cmpuint(gst_buffer_get_size(gst_sample_get_buffer(sample)), ==, 6 * 90 * 90 * 3);
}

static void check_reuse(const char *downstream) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, BOXES " max-in-flight=1", downstream);
  GQuark mark = g_quark_from_static_string("seen");
  for (int count = 5; count > 0; count--) {
    g_autoptr(GstSample) sample = rig_process(rig, with_boxes(input, count));
    GstMiniObject *memory =
        GST_MINI_OBJECT(gst_buffer_peek_memory(gst_sample_get_buffer(sample), 0));
    g_assert_cmpint(gst_mini_object_get_qdata(memory, mark) != NULL, ==, count < 5);
    gst_mini_object_set_qdata(memory, mark, memory, NULL);
  }
}

TEST(memory_is_used_again) {
  check_reuse(TENSOR_CAPS);
}

static char *names_of(GstSample *sample) {
  GString *text = g_string_new(NULL);
  const GValue *ids = items_field(sample, "ids"), *labels = items_field(sample, "labels");
  for (guint i = 0; i < gst_value_array_get_size(ids); i++)
    g_string_append_printf(text, "%d:%s ", g_value_get_int(gst_value_array_get_value(ids, i)),
                           g_value_get_string(gst_value_array_get_value(labels, i)));
  return g_string_free(text, FALSE);
}

TEST(items_have_their_boxes_ids_and_labels) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig =
      rig_for(input, BOXES " region-type=face,dog regions=\"<<1,1,9,9>>\"", TENSOR_CAPS);
  GstBuffer *buffer = with_boxes(input, 3);
  gst_buffer_add_video_region_of_interest_meta(buffer, "face", 64, 0, 9, 9);
  gst_buffer_add_video_region_of_interest_meta(buffer, "dog", 60, 0, 9, 9)->id = 7;
  g_autoptr(GstSample) sample = rig_process(rig, buffer);
  g_autofree char *names = names_of(sample);
  g_assert_cmpstr(names, ==, "-1: 100:face 102:face 7:dog ");
  g_assert_cmpuint(
      gst_buffer_get_video_region_of_interest_meta_id(gst_sample_get_buffer(sample), 7)->x, ==, 60);
}

#if WITH_ANALYTICS
TEST(detections_are_boxes_too) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, BOXES, TENSOR_CAPS);
  GstBuffer *buffer = image_to_buffer(input);
  GstAnalyticsRelationMeta *results = gst_buffer_add_analytics_relation_meta(buffer);
  GstAnalyticsMtd added;
  gst_analytics_relation_meta_add_one_cls_mtd(results, 1, g_quark_from_string("day"), &added);
  gst_analytics_relation_meta_add_od_mtd(results, g_quark_from_string("cat"), 4, 5, 20, 10, 1,
                                         &added);
  g_autoptr(GstSample) sample = rig_process(rig, buffer);
  g_autofree char *names = names_of(sample);
  g_assert_cmpstr(names, ==, "1:cat ");
}
#endif

#if WITH_ANALYTICS && GST_CHECK_VERSION(1, 26, 0)
TEST(a_tensor_meta_describes_the_same_memory) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_for(input, BOXES " layout=nhwc", TENSOR_CAPS);
  for (gsize count = 0; count < 3; count++) {
    g_autoptr(GstSample) sample = rig_process(rig, with_boxes(input, (int)count));
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    const GstTensor *tensor = gst_tensor_meta_get(gst_buffer_get_tensor_meta(buffer), 0);
    const gsize dimensions[] = {count, 9, 15, 3};
    g_assert_cmpint(tensor->data_type, ==, GST_TENSOR_DATA_TYPE_UINT8);
    g_assert_cmpmem(tensor->dims, tensor->num_dims * sizeof(gsize), dimensions, sizeof dimensions);
    g_assert_true(count == 0 ||
                  gst_buffer_peek_memory(tensor->data, 0) == gst_buffer_peek_memory(buffer, 0));
  }
}
#endif

TEST(a_launch_line_runs_to_its_end) {
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc num-buffers=9 ! cudaimgtensor backend=%s width=64 height=64 "
                   "type=float16 ! queue ! appsink name=out sync=false",
                   test_backend());
  int count = 0;
  for (GstSample *sample; (sample = pipeline_pull(pipeline)); gst_sample_unref(sample), count++)
    g_assert_cmpuint(gst_buffer_get_size(gst_sample_get_buffer(sample)), ==, 64 * 64 * 3 * 2);
  g_assert_cmpint(count, ==, 9);
}

#if WITH_CUDA_MEMORY
CUDA_TEST(a_buffer_in_cuda_memory_has_an_item_for_each_box) {
  check_counts(CUDA_TENSOR_CAPS);
}

CUDA_TEST(cuda_memory_is_used_again) {
  check_reuse(CUDA_TENSOR_CAPS);
}

CUDA_TEST(every_pair_of_memories_gives_the_cpus_bytes) {
  static const char *const settings[] = {"width=640 height=640", "width=33 height=17 type=uint8",
                                         "width=35 height=35 type=float16 layout=nhwc",
                                         BOXES " regions=\"<<9,9,99,77>,<0,0,20,20>>\""};
  g_autoptr(Image) input = image_new_noise("NV12", 322, 182, 1);
  FOR_EACH (setting, settings) {
    g_autoptr(GstSample) expected = tensor_run(JOB(NULL, 0, 0, *setting), input);
    for (int memories = 1; memories < 4; memories++) {
      g_autofree char *launch =
          g_strdup_printf("cudaimgfilter backend=cuda ! capsfilter caps=\"%s\" ! cudaimgtensor "
                          "name=filter backend=cuda %s",
                          memories & 1 ? CUDA_CAPS : "video/x-raw", *setting);
      test_note("%s, to %s memory", launch, memories & 2 ? "CUDA" : "system");
      g_autoptr(Rig) rig = rig_new_launch(launch);
      gst_harness_set_sink_caps_str(rig->harness, memories & 2 ? CUDA_TENSOR_CAPS : TENSOR_CAPS);
      rig_set_caps(rig, input, NULL);
      for (int frame = 0; frame < 3; frame++) {
        g_autoptr(GstSample) got = rig_process(rig, image_to_buffer(input));
        GstMemory *memory = gst_buffer_peek_memory(gst_sample_get_buffer(got), 0);
        g_assert_cmpint(gst_memory_is_type(memory, "gst.cuda.memory"), ==, memories >> 1);
        g_assert_null(gst_buffer_get_video_meta(gst_sample_get_buffer(got)));
        assert_same_tensors(got, expected);
      }
    }
  }
}
#endif
