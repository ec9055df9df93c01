/* Bad input gets an error that names the cause, and no frame. */
#include "tests/support/job.h"
#include "tests/support/pipeline.h"
#include "tests/support/runner.h"

/* The buffer is a stand-in where the caps' frame would be huge. */
static void assert_refused(const Job *job, const char *cause) {
  test_note("%s %dx%d %s", job->format, job->width, job->height, job->properties);
  g_autoptr(Rig) rig = rig_new("%s", job->properties);
  rig_set_downstream(rig, job->downstream ? job->downstream : "");
  rig_try_caps(rig, video_caps(job->format, job->width, job->height, job->fields));
  rig_assert_refuses(rig, gst_buffer_new_and_alloc(1 << 20), cause);
}

TEST(a_short_buffer_is_an_error) {
  static const char *const formats[] = {"GRAY8", "NV12", "I420_10LE", "RGBA"};
  FOR_EACH (format, formats)
    for (int with_meta = 0; with_meta < 2; with_meta++) {
      test_note("%s %s a video meta", *format, with_meta ? "with" : "without");
      g_autoptr(Rig) rig = rig_new("op=negate");
      g_assert_true(rig_try_caps(rig, video_caps(*format, 64, 48, NULL)));
      GstBuffer *buffer =
          guarded_buffer_new(format_named(*format), 64, 48, &(Layout){.custom = with_meta});
      gst_buffer_set_size(buffer, gst_buffer_get_size(buffer) - 1);
      rig_assert_refuses(rig, buffer, "too small");
    }
}

TEST(an_empty_buffer_is_an_error) {
  g_autoptr(Rig) rig = rig_new("op=negate");
  g_assert_true(rig_try_caps(rig, video_caps("GRAY8", 64, 48, NULL)));
  rig_assert_refuses(rig, gst_buffer_new(), "too small");
}

TEST(an_empty_gap_buffer_passes_in_its_turn) {
  static const char *const ways[] = {"op=none", "op=redact+scale scale-factor=2 post-stats=true"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (properties, ways) {
    g_autoptr(Rig) rig = rig_new("%s", *properties);
    rig_set_caps(rig, input, NULL);
    for (guint i = 0; i < 4; i++) {
      GstBuffer *buffer = i % 2 ? image_to_buffer(input) : gst_buffer_new();
      GST_BUFFER_FLAG_SET(buffer, i % 2 ? 0 : GST_BUFFER_FLAG_GAP);
      rig_push(rig, stamp(buffer, i));
    }
    for (guint i = 0; i < 4; i++) {
      g_autoptr(GstSample) output = rig_pull(rig);
      GstBuffer *buffer = gst_sample_get_buffer(output);
      g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, i * FRAME_DURATION);
      g_assert_cmpint(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP), ==, i % 2 == 0);
      g_assert_cmpint(gst_buffer_get_size(buffer) == 0, ==, i % 2 == 0);
    }
  }
}

TEST(single_fields_are_one_error_that_names_the_cause) {
  for (int has_feature = 0; has_feature < 2; has_feature++) {
    g_autoptr(Rig) rig = rig_new("op=negate");
    GstCaps *caps = video_caps("NV12", 64, 48, "interlace-mode=alternate");
    if (has_feature)
      gst_caps_set_features(caps, 0,
                            gst_caps_features_from_string(GST_CAPS_FEATURE_FORMAT_INTERLACED));
    rig_try_caps(rig, caps);
    rig_assert_refuses(rig, gst_buffer_new_and_alloc(64 * 36), "interlace-mode=alternate");
    g_assert_cmpint(gst_pad_push(rig->harness->srcpad, gst_buffer_new_and_alloc(64 * 36)), ==,
                    GST_FLOW_NOT_NEGOTIATED);
    g_assert_cmpint(g_async_queue_length(rig->errors), ==, 0);
    g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);
  }
}

TEST(a_video_meta_that_leaves_the_buffer_is_an_error) {
  for (int fault = 0; fault < 3; fault++) {
    test_note("fault %d", fault);
    g_autoptr(Rig) rig = rig_new("op=negate");
    g_assert_true(rig_try_caps(rig, video_caps("NV12", 64, 48, NULL)));
    GstBuffer *buffer = guarded_buffer_new(format_named("NV12"), 64, fault == 0 ? 24 : 48,
                                           &(Layout){.custom = TRUE});
    GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (fault == 1)
      meta->stride[1] = 4096;
    if (fault == 2)
      meta->offset[1] = 1 << 20;
    rig_assert_refuses(rig, buffer, "too small");
  }
}

TEST(a_frame_that_cannot_be_redacted_is_not_passed_on) {
  g_autoptr(Rig) rig = rig_new("op=redact regions=\"<<0,0,20,20>>\"");
  g_assert_true(rig_try_caps(rig, video_caps("GRAY8", 64, 48, NULL)));
  rig_assert_refuses(rig, gst_buffer_new_and_alloc(64 * 24), "too small");
}

TEST(cropping_everything_is_an_error) {
  assert_refused(JOB("GRAY8", 64, 48, "op=crop crop-left=32 crop-right=32"), "crop");
  assert_refused(JOB("NV12", 64, 48, "op=crop crop-top=2147483647 crop-bottom=2147483647"), "crop");
}

TEST(a_bad_value_set_while_playing_is_an_error) {
  static const char *const changes[][2] = {{"op=crop crop-top=48", "crop"},
                                           {"op=scale scale-factor=1e6", "32768"}};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (change, changes) {
    g_autoptr(Rig) rig = rig_new("op=negate");
    image_free(rig_filter(rig, input));
    set_properties(rig->filter, (*change)[0]);
    rig_assert_refuses(rig, image_to_buffer(input), (*change)[1]);
  }
}

TEST(limits_hold_on_input) {
  assert_refused(JOB("GRAY8", 32769, 1, "op=negate"), "32768");
  assert_refused(JOB("GRAY8", 1, 32769, "op=scale scale-factor=0.1"), "32768");
  assert_refused(JOB("RGBA", 30000, 30000, "op=negate"), "2 GiB");
  assert_refused(JOB("RGBA", 32768, 32768, "op=negate"), "2 GiB");
}

TEST(limits_hold_on_output) {
  assert_refused(JOB("GRAY8", 16385, 1, "op=scale scale-factor=2"), "32768");
  assert_refused(JOB("GRAY8", 64, 48, "op=scale scale-factor=1e300"), "32768");
  assert_refused(JOB("GRAY8", 64, 48, "op=scale", .downstream = "width=40000,height=2"), "32768");
  assert_refused(JOB("GRAY8", 4000, 1, "op=scale", .downstream = "height=100"), "32768");
  assert_refused(JOB("RGBA", 100, 100, "op=scale scale-factor=300"), "2 GiB");
  assert_refused(JOB("GRAY8", 30000, 30000, "op=none", .downstream = "format=RGB"), "2 GiB");
}

TEST(limits_hold_between_steps) {
  assert_refused(JOB("GRAY8", 32768, 2, "op=rotate+scale angle=80 canvas=expand",
                     .fields = "pixel-aspect-ratio=2/1", .downstream = "width=64,height=64"),
                 "32768");
  assert_refused(JOB("RGBA", 32768, 4, "op=rotate+scale angle=45 canvas=expand scale-factor=0.01"),
                 "2 GiB");
}

TEST(after_a_size_overflow_the_next_pipeline_works) {
  const char *source = "videotestsrc num-buffers=2 ! cudaimgfilter op=scale";
  g_autoptr(Pipeline) bad =
      pipeline_new("%s scale-factor=1e6 backend=%s ! fakesink", source, test_backend());
  pipeline_assert_fails(bad, "32768");
  job_check(JOB("NV12", 64, 48, "op=scale scale-factor=2"));
}

TEST(what_cannot_be_made_is_one_error_that_names_the_cause) {
  static const char *const cases[][2] = {
      {"video/x-raw,format=RGB16", "format=RGB16"},
      {"video/x-raw,format=RGB,width=32", "op=scale"},
      {"video/x-raw,format=RGB16; video/x-raw,framerate=1/1", "framerate=1/1"},
      {"video/x-raw,format=P010_10LE,colorimetry=bt2100-pq", "from SDR"},
      {"video/x-raw(memory:GLMemory)", "memory:GLMemory"},
      {"video/x-bayer", "video/x-bayer"}};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (one, cases)
    for (int is_playing = 0; is_playing < 2; is_playing++) {
      test_note("%s, %s", (*one)[0], is_playing ? "while playing" : "from the start");
      g_autoptr(Rig) rig = rig_new("op=negate");
      if (is_playing)
        image_free(rig_filter(rig, input));
      gst_harness_set_sink_caps_str(rig->harness, (*one)[0]);
      rig_set_caps(rig, input, NULL);
      rig_assert_refuses(rig, image_to_buffer(input), (*one)[1]);
      for (int i = 0; i < 3; i++)
        g_assert_cmpint(gst_pad_push(rig->harness->srcpad, image_to_buffer(input)), ==,
                        GST_FLOW_NOT_NEGOTIATED);
      g_assert_cmpint(g_async_queue_length(rig->errors), ==, 0);
      g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);

      rig_set_downstream(rig, "");
      g_autoptr(Image) got = rig_filter(rig, input);
      assert_filtered(got, input, "op=negate");
    }
}

TEST(a_refusal_that_ends_before_the_first_frame_is_no_error) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_downstream(rig, "format=RGB16");
  rig_set_caps(rig, input, NULL);
  rig_set_downstream(rig, "");
  g_autoptr(Image) got = rig_filter(rig, input);
  assert_filtered(got, input, "op=negate");
}

TEST(a_pipelines_first_error_names_the_cause) {
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc ! video/x-raw,format=NV12,colorimetry=bt709 ! cudaimgfilter "
                   "backend=%s ! video/x-raw,colorimetry=bt2100-hlg ! fakesink",
                   test_backend());
  pipeline_assert_fails(pipeline, "HLG");
}

TEST(an_allocation_query_for_other_caps_is_answered_or_refused) {
  static const struct {
    const char *format;
    int height;
    gboolean is_answered;
  } cases[] = {{"A420", 48, TRUE},
               {"NV12_64Z32", 48, FALSE},
               {"ENCODED", 48, FALSE},
               {"NV12", 0, FALSE},
               {"NV12", -1, FALSE}};
  g_autoptr(Rig) rig = rig_new("op=negate");
  g_assert_true(rig_try_caps(rig, video_caps("NV12", 64, 48, NULL)));
  FOR_EACH (one, cases) {
    test_note("%s, %d high", one->format, one->height);
    g_autoptr(GstCaps) caps = video_caps(one->format, 64, one->height, NULL);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    g_assert_cmpint(gst_pad_peer_query(rig->harness->srcpad, query), ==, one->is_answered);
  }
}

TEST(an_allocation_query_without_one_kind_of_video_is_refused) {
  static const char *const texts[] = {
      NULL,
      "ANY",
      "EMPTY",
      "audio/x-raw",
      "video/x-raw",
      "video/x-raw(ANY),format=NV12,width=8,height=8",
      "video/x-raw,format={NV12,I420},width=8,height=8",
      "video/x-raw,format=NV12,width=8,height=8,framerate=[1/1,2/1]",
      "video/x-raw,format=NV12,width=8,height=8; video/x-raw,format=RGB,width=8,height=8",
      "video/x-raw,format=RGBA,width=32768,height=32768"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_caps(rig, input, NULL);
  FOR_EACH (text, texts) {
    test_note("%s", *text ? *text : "no caps");
    g_autoptr(GstCaps) caps = *text ? gst_caps_from_string(*text) : NULL;
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    g_assert_false(gst_pad_peer_query(rig->harness->srcpad, query));
  }
  g_autoptr(Image) output = rig_filter(rig, input);
  assert_filtered(output, input, "op=negate");
}

CPU_TEST(a_missing_device_is_an_error) {
  static const char *const launches[] = {"videotestsrc ! cudaimgfilter op=negate",
                                         "cudamandelbrotsrc"};
  FOR_EACH (launch, launches) {
    g_autoptr(Pipeline) pipeline = pipeline_new("%s cuda-device-id=99 ! fakesink", *launch);
    pipeline_assert_fails(pipeline, "CUDA");
  }
}

CPU_TEST(malformed_regions_never_let_a_frame_through) {
  static const char *const values[] = {"<10,10,20,20>", "<<10,10,20>>", "<<30,30,-20,-20>>",
                                       "<<1,2,3,four>>"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (value, values) {
    g_autoptr(Rig) rig = rig_new("op=redact");
    test_note("regions=%s", *value);
    gst_util_set_object_arg(G_OBJECT(rig->filter), "regions", *value);
    rig_set_caps(rig, input, NULL);
    rig_assert_refuses(rig, image_to_buffer(input), "four numbers");
  }
}

static GstPadProbeReturn stop_from_probe(GstPad *pad, GstPadProbeInfo *info, gpointer result) {
  *(GstStateChangeReturn *)result = gst_element_set_state(GST_PAD_PARENT(pad), GST_STATE_NULL);
  return GST_PAD_PROBE_REMOVE;
}

CPU_TEST(stopping_from_the_output_thread_is_refused) {
  g_autoptr(Rig) rig = rig_new("op=negate");
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(rig->filter, "src");
  GstStateChangeReturn result = GST_STATE_CHANGE_SUCCESS;
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, stop_from_probe, &result, NULL);
  image_free(rig_filter(rig, input));
  g_assert_cmpint(result, ==, GST_STATE_CHANGE_FAILURE);
  g_autofree char *warning = pop_message_text(rig->warnings);
  g_assert_nonnull(strstr(warning, "gst_element_call_async"));
}
