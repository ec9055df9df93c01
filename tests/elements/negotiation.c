/* The size, shape and colour that come out, given what downstream allows. */
#include "tests/support/job.h"
#include "tests/support/pipeline.h"
#include "tests/support/runner.h"

static GstCaps *output_caps(const Job *job) {
  g_autoptr(Image) input = image_new(format_named(job->format), job->width, job->height);
  g_autoptr(GstSample) output = job_run(job, input, test_backend());
  return gst_caps_ref(gst_sample_get_caps(output));
}

static GstVideoInfo output_info(const Job *job) {
  g_autoptr(GstCaps) caps = output_caps(job);
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  return info;
}

static void assert_output(const Job *job, const char *expected) {
  GstVideoInfo info = output_info(job);
  g_autofree char *got =
      g_strdup_printf("%dx%d at %d/%d", info.width, info.height, info.par_n, info.par_d);
  g_assert_cmpstr(got, ==, expected);
}

static void assert_720p_scales(const char *downstream, const char *expected) {
  assert_output(JOB("GRAY8", 1280, 720, "op=scale", .downstream = downstream), expected);
}

TEST(a_factor_rounds_halves_up_and_leaves_a_pixel) {
  assert_output(JOB("GRAY8", 5, 7, "op=scale scale-factor=0.5"), "3x4 at 1/1");
  assert_output(JOB("NV12", 100, 10, "op=scale scale-factor=0.01"), "2x2 at 1/1");
  assert_output(JOB("GRAY8", 100, 10, "op=scale scale-factor=0.01"), "1x1 at 1/1");
  assert_output(
      JOB("NV12", 10, 10, "op=scale scale-factor=1.5", .fields = "pixel-aspect-ratio=4/3"),
      "16x16 at 4/3");
}

TEST(an_open_side_follows_the_picture) {
  assert_720p_scales("width=320", "320x180 at 1/1");
  assert_720p_scales("height=100", "178x100 at 1/1");
  assert_720p_scales("width=1", "1x1 at 1/1");
  assert_720p_scales("", "1280x720 at 1/1");
  assert_720p_scales("width=320,pixel-aspect-ratio=2/1", "320x360 at 2/1");
  assert_output(JOB("GRAY8", 720, 576, "op=scale", .fields = "pixel-aspect-ratio=16/15",
                    .downstream = "pixel-aspect-ratio=1/1"),
                "768x576 at 1/1");
}

TEST(a_range_gets_the_nearest_size) {
  assert_720p_scales("width=[16,4096],height=[16,4096]", "1280x720 at 1/1");
  assert_720p_scales("width=[16,640],height=[16,360]", "640x360 at 1/1");
  assert_720p_scales("width=[16,640]", "640x360 at 1/1");
}

TEST(sides_that_we_choose_are_whole_chroma_samples) {
  static const struct {
    const char *to, *properties, *downstream, *expected;
  } cases[] = {
      {"I420", "op=scale", "height=480", "854x480 at 1/1"},
      {"RGB", "op=scale", "height=480", "853x480 at 1/1"},
      {"NV12", "op=scale", "width=240", "240x136 at 1/1"},
      {"YUY2", "op=scale", "width=240", "240x135 at 1/1"},
      {"I420", "op=scale", "width=[16,641],height=[16,361]", "640x360 at 1/1"},
      {"I420", "op=scale", "width=853", "853x480 at 1/1"},
      {"I420", "op=scale scale-factor=0.3333", "", "426x240 at 1/1"},
      {"I420", "op=scale scale-factor=0.3333", "width=427", "427x240 at 1/1"},
      {"I420", "op=crop+scale crop-left=1 crop-top=1", "", "1279x719 at 1/1"},
      {"I420", "op=crop+scale crop-left=1 crop-top=1 scale-factor=1", "", "1279x719 at 1/1"},
  };
  FOR_EACH (one, cases)
    assert_output(
        CONVERSION("I420", one->to, 1280, 720, one->properties, .downstream = one->downstream),
        one->expected);
}

TEST(a_factors_rounded_side_passes_a_caps_query) {
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! video/x-raw,format=I420,width=90,height=50 ! "
                   "cudaimgfilter backend=%s "
                   "op=scale scale-factor=0.5 ! videoconvert ! "
                   "video/x-raw,format=I420,width=46,height=26 ! fakesink",
                   test_backend());
  pipeline_run_to_eos(pipeline);
}

static void assert_wide_pal_scales(const char *downstream, const char *expected) {
  assert_output(JOB("I420", 720, 576, "op=scale", .fields = "pixel-aspect-ratio=64/45",
                    .downstream = downstream),
                expected);
}

TEST(two_fixed_sides_keep_the_pixels_shape_only_if_the_picture_fills_them) {
  assert_wide_pal_scales("width=360,height=288", "360x288 at 64/45");
  assert_wide_pal_scales("width=640,height=640", "640x640 at 1/1");
  assert_wide_pal_scales("width=1280,height=720", "1280x720 at 1/1");
  assert_wide_pal_scales("width=1280,height=720,pixel-aspect-ratio=4/3", "1280x720 at 4/3");
  const Job *job = JOB("GRAY8", 720, 576, "op=scale", .fields = "pixel-aspect-ratio=64/45",
                       .downstream = "width=1280,height=720");
  g_autoptr(Image) got = job_check_flat(job, (int[]){200});
  assert_flat(got, (int[]){200});
  assert_720p_scales("width=640,height=640", "640x640 at 1/1");
  assert_output(
      JOB("GRAY8", 64, 48, "op=scale add-borders=false", .downstream = "width=9,height=90"),
      "9x90 at 1/1");
}

TEST(the_open_side_follows_the_cropped_and_turned_picture) {
  assert_output(
      JOB("NV12", 200, 100, "op=crop+rotate+scale crop-left=50", .downstream = "width=50"),
      "50x76 at 1/1");
}

TEST(rounding_alone_adds_no_borders) {
  static const char *const sizes[] = {"width=178,height=100", "width=100,height=56"};
  g_autoptr(Image) input = image_new(format_named("GRAY8"), 1280, 720);
  FOR_EACH (size, sizes) {
    const Job *job = JOB("GRAY8", 1280, 720, "op=scale fill-color=0xffffffff", .downstream = *size);
    g_autoptr(Image) got = job_check_image(job, input);
    g_autoptr(Image) black = image_new(got->format, got->width, got->height);
    assert_image_matches(got, black);
  }
}

TEST(rounding_to_chroma_samples_adds_no_borders) {
  g_autoptr(Image) got = job_check_flat(JOB("I420", 72, 128, "op=scale", .downstream = "height=48"),
                                        (int[]){200, 90, 90});
  g_assert_cmpint(got->width, ==, 28);
  assert_flat(got, (int[]){200, 90, 90});
}

TEST(a_quarter_turn_swaps_sides_and_aspect_ratio) {
  static const char *const turns[] = {"op=rotate", "video-direction=90l", "video-direction=ul-lr"};
  FOR_EACH (turn, turns) {
    assert_output(JOB("I420", 720, 576, *turn, .fields = "pixel-aspect-ratio=16/15"),
                  "576x720 at 15/16");
    g_autoptr(Pipeline) pipeline =
        pipeline_new("videotestsrc num-buffers=1 ! video/x-raw,width=320,height=600 ! "
                     "cudaimgfilter backend=%s %s ! video/x-raw,width=600,height=320 ! fakesink",
                     test_backend(), *turn);
    pipeline_run_to_eos(pipeline);
  }
}

TEST(canvas_decides_a_rotations_size) {
  assert_output(JOB("GRAY8", 64, 48, "op=rotate angle=30"), "64x48 at 1/1");
  assert_output(JOB("GRAY8", 64, 48, "op=rotate angle=90 canvas=keep"), "64x48 at 1/1");
  assert_output(JOB("GRAY8", 64, 48, "op=rotate angle=20 canvas=expand"), "77x67 at 1/1");
  assert_output(JOB("NV12", 64, 48, "op=rotate angle=20 canvas=expand"), "78x68 at 1/1");
  assert_output(JOB("YUY2", 64, 48, "op=rotate angle=20 canvas=expand"), "78x67 at 1/1");
  assert_output(JOB("NV12", 65, 47, "op=rotate angle=90 canvas=expand"), "47x65 at 1/1");
}

TEST(downstreams_caps_reach_the_source) {
  static const struct {
    const char *properties;
    int width, height;
  } cases[] = {{"op=negate", 100, 60},
               {"op=rotate", 60, 100},
               {"op=crop crop-left=10 crop-bottom=4", 110, 64}};
  FOR_EACH (one, cases) {
    g_autoptr(Pipeline) pipeline =
        pipeline_new("videotestsrc num-buffers=1 ! cudaimgfilter name=filter backend=%s %s ! "
                     "video/x-raw,format=UYVY,width=100,height=60,framerate=12/1 ! fakesink",
                     test_backend(), one->properties);
    pipeline_run_to_eos(pipeline);
    g_autoptr(GstCaps) got = pipeline_caps(pipeline, "filter", "sink");
    g_autoptr(GstCaps) expected = video_caps("UYVY", one->width, one->height, "framerate=12/1");
    g_assert_true(gst_caps_is_subset(got, expected));
  }
}

static void assert_colour(const Job *job, const char *colorimetry, const char *site) {
  g_autoptr(GstCaps) caps = output_caps(job);
  const GstStructure *fields = gst_caps_get_structure(caps, 0);
  g_assert_cmpstr(gst_structure_get_string(fields, "colorimetry"), ==, colorimetry);
  g_assert_cmpint(
      gst_video_chroma_site_from_string(gst_structure_get_string(fields, "chroma-site")), ==,
      gst_video_chroma_site_from_string(site));
}

TEST(a_new_size_does_not_change_the_colour) {
  assert_colour(JOB("NV12", 1280, 720, "op=scale scale-factor=0.25"), "bt709", "mpeg2");
  assert_colour(JOB("NV12", 640, 480, "op=rotate"), "bt601", "jpeg");
  assert_colour(JOB("NV12", 64, 48, "op=scale scale-factor=2",
                    .fields = "colorimetry=bt2020,chroma-site=cosited"),
                "bt2020", "cosited");
}

TEST(any_frame_rate_passes) {
  g_assert_cmpint(output_info(JOB("RGB", 8, 8, "op=rotate", .fields = "framerate=0/1")).fps_n, ==,
                  0);
  GstVideoInfo info =
      output_info(JOB("RGB", 8, 8, "op=scale scale-factor=2", .fields = "framerate=30000/1001"));
  g_assert_cmpint(info.fps_n, ==, 30000);
  g_assert_cmpint(info.fps_d, ==, 1001);
}

TEST(downstream_may_change_the_size_while_playing) {
  static const char *const sizes[] = {"width=32", "width=64", "width=50,height=50", "height=96"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=scale");
  FOR_EACH (size, sizes) {
    test_note("%s", *size);
    rig_set_downstream(rig, *size);
    g_autoptr(Image) got = rig_filter(rig, input);
    g_autoptr(Image) expected = reference_filter(input, NULL, "op=scale", *size);
    assert_image_matches(got, expected);
  }
}

CPU_TEST(the_cpu_back_end_offers_no_cuda_memory) {
  g_autoptr(Rig) rig = rig_new("op=negate");
  g_autoptr(GstCaps) takes = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
  g_autoptr(GstCaps) gives = gst_pad_peer_query_caps(rig->harness->sinkpad, NULL);
  g_assert_false(gst_caps_is_empty(takes) || caps_have_cuda_memory(takes));
  g_assert_false(gst_caps_is_empty(gives) || caps_have_cuda_memory(gives));
}

static void assert_input_size(const char *launch, int width, int height) {
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! %s ! appsink name=out", launch);
  g_autoptr(GstSample) sample = pipeline_pull(pipeline);
  g_assert_nonnull(sample);
  g_autoptr(GstCaps) caps = pipeline_caps(pipeline, "filter", "sink");
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  g_assert_cmpint(info.width, ==, width);
  g_assert_cmpint(info.height, ==, height);
}

CPU_TEST(a_scaler_upstream_leaves_the_scaling_to_the_filter) {
  assert_input_size("video/x-raw,width=640,height=360 ! videoscale ! cudaimgfilter name=filter "
                    "op=scale ! video/x-raw,width=320,height=320",
                    640, 360);
}

CPU_TEST(one_fixed_side_steers_a_free_source) {
  assert_input_size("cudaimgfilter name=filter op=crop crop-left=10 ! video/x-raw,width=640", 650,
                    240);
  assert_input_size("cudaimgfilter name=filter op=scale scale-factor=2 ! video/x-raw,height=100",
                    320, 50);
}

CPU_TEST(an_unknown_matrix_is_stated_before_a_new_size_changes_its_default) {
  GstVideoInfo info = output_info(
      JOB("I420", 1280, 720, "op=scale scale-factor=0.25", .fields = "colorimetry=2:0:0:1"));
  g_assert_cmpint(info.colorimetry.matrix, ==, GST_VIDEO_COLOR_MATRIX_BT709);
}

CPU_TEST(fields_that_downstream_insists_on_get_their_implied_values) {
  GstVideoInfo info = output_info(
      JOB("I420", 1280, 720, "op=negate",
          .downstream = "colorimetry={bt601,bt709},interlace-mode={interleaved,progressive}"));
  g_assert_cmpint(info.colorimetry.matrix, ==, GST_VIDEO_COLOR_MATRIX_BT709);
  g_assert_cmpint(info.interlace_mode, ==, GST_VIDEO_INTERLACE_MODE_PROGRESSIVE);
}
