/* Frames laid out as cameras and decoders lay them out. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

TEST(camera_strides_give_the_same_pixels) {
  static const int strides[] = {1001, 1088};
  g_autoptr(Image) input = image_new_noise("GRAY8", 1001, 751, 1);
  g_autoptr(Rig) rig = rig_new("op=negate+reflect");
  rig_set_caps(rig, input, NULL);
  FOR_EACH (stride, strides) {
    Layout layout = {.custom = TRUE, .padding = *stride - 1001};
    g_autoptr(GstSample) output = rig_process(rig, guarded_buffer_from_image(input, &layout));
    assert_sample_filtered(output, input, "op=negate+reflect");
  }
  rig_assert_refuses(rig, gst_buffer_new_and_alloc(1001 * 751), "too small");
}

TEST(planes_may_be_separate_memories) {
  Layout apart = {.custom = TRUE, .padding = 6, .offset = 10, .separate = TRUE, .tail = 2};
  FOR_EACH (format, all_formats)
    if (format_n_planes(format) > 1)
      job_check(JOB(format->name, 37, 21, "op=blur+rotate", .input = apart, .output = apart));
}

TEST(rows_may_start_at_any_address) {
  static const char *const ops[] = {"op=negate+reflect", "op=rotate", "op=blur",
                                    "op=rotate angle=9"};
  Layout odd = {.custom = TRUE, .padding = 3, .offset = 1, .tail = 2};
  FOR_EACH (format, all_formats)
    job_check(JOB(format->name, 70, 21, ops[(format - all_formats) % G_N_ELEMENTS(ops)],
                  .input = odd, .output = odd));
}

TEST(conversions_take_any_layout) {
  static const Layout layouts[] = {
      {.custom = TRUE},
      {.custom = TRUE, .padding = 3, .offset = 1, .tail = 2},
      {.custom = TRUE, .padding = 6, .offset = 10, .separate = TRUE, .tail = 2}};
  FOR_EACH (layout, layouts) {
    FOR_EACH (kind, storage_kinds) {
      job_check(CONVERSION(*kind, "BGR", 71, 9, "", .input = *layout, .output = *layout));
      job_check(CONVERSION("NV21", *kind, 71, 9, "", .input = *layout, .output = *layout));
    }
    job_check(CONVERSION("gbrg", "BGR", 71, 9, "", .input = *layout, .output = *layout));
    job_check(CONVERSION("rggb12be", "I420", 71, 9, "", .input = *layout, .output = *layout));
  }
}

TEST(a_plane_may_be_split_over_memories) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(GstBuffer) whole = image_to_buffer(input);
  GstBuffer *pieces = gst_buffer_append(
      gst_buffer_copy_region(whole, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP, 0, 1000),
      gst_buffer_copy_region(whole, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP, 1000, -1));
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_caps(rig, input, NULL);
  g_autoptr(GstSample) output = rig_process(rig, pieces);
  assert_sample_filtered(output, input, "op=negate");
}

TEST(a_sink_without_video_meta_gets_default_strides) {
  FOR_EACH (format, all_formats) {
    const Job *job = JOB(format->name, 33, 17, "op=reflect", .own_output = TRUE,
                         .input = {.custom = TRUE, .padding = 20});
    g_autoptr(Image) input = job_input(job);
    g_autoptr(GstSample) output = job_run(job, input, test_backend());
    g_autoptr(GstBuffer) bare =
        gst_buffer_copy_region(gst_sample_get_buffer(output), GST_BUFFER_COPY_MEMORY, 0, -1);
    g_autoptr(GstSample) as_read = gst_sample_new(bare, gst_sample_get_caps(output), NULL, NULL);
    assert_sample_filtered(as_read, input, job->properties);
  }
}

TEST(the_other_branch_of_a_tee_is_unchanged) {
  static const char *const ops[] = {"op=negate", "op=redact regions=\"<<0,0,40,40>>\"", "op=blur"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (op, ops) {
    g_autoptr(Rig) rig = rig_new("%s", *op);
    rig_set_caps(rig, input, NULL);
    g_autoptr(GstBuffer) shared = image_to_buffer(input);
    /* A tee shares the buffer; a shallow copy looks writable and shares only the memory. */
    g_autoptr(GstSample) first = rig_process(rig, gst_buffer_ref(shared));
    g_autoptr(GstSample) second = rig_process(rig, gst_buffer_copy(shared));
    assert_sample_filtered(first, input, *op);
    assert_sample_filtered(second, input, *op);

    g_autoptr(GstCaps) caps = image_caps(input, NULL);
    g_autoptr(GstSample) other_branch = gst_sample_new(shared, caps, NULL, NULL);
    assert_sample_filtered(other_branch, input, "");
  }
}
