/* The format and colour that come out, given what downstream allows. */
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#define RAW "video/x-raw"
#define SD ",width=16,height=16,framerate=30/1"
#define HD ",width=16,height=720,framerate=30/1"
#define MASTERING "35400:14600:8500:39850:6550:2300:15635:16450:10000000:1"
#define HDR10                                                                                      \
  RAW ",format=P010_10LE,colorimetry=bt2100-pq,content-light-level=(string)800:400,"               \
      "mastering-display-info=(string)" MASTERING SD

/* Large enough for any frame here. */
static GstBuffer *flat_buffer_new(guint8 value) {
  enum { BYTES = 16 * 720 * 8 };
  GstBuffer *buffer = gst_buffer_new_and_alloc(BYTES);
  gst_buffer_memset(buffer, 0, value, BYTES);
  return buffer;
}

static Rig *rig_between(const char *input, const char *properties, const char *downstream) {
  test_note("%s ! %s ! %s", input, properties, downstream);
  Rig *rig = rig_new("%s", properties);
  gst_harness_set_sink_caps_str(rig->harness, downstream);
  g_assert_true(rig_try_caps(rig, gst_caps_from_string(input)));
  return rig;
}

static GstSample *convert(const char *input, const char *downstream, guint8 value) {
  g_autoptr(Rig) rig = rig_between(input, "op=none", downstream);
  return rig_process(rig, flat_buffer_new(value));
}

static void assert_field(const char *input, const char *downstream, const char *field,
                         const char *expected) {
  g_autoptr(GstSample) output = convert(input, downstream, 0);
  const GstStructure *fields = gst_caps_get_structure(gst_sample_get_caps(output), 0);
  g_assert_cmpstr(gst_structure_get_string(fields, field), ==, expected);
}

static void assert_chosen(const char *input, const char *allowed, const char *expected) {
  g_autofree char *caps = g_strdup_printf(RAW ",format=%s" SD, input);
  g_autofree char *downstream = g_strdup_printf(RAW ",format={%s}", allowed);
  assert_field(caps, downstream, "format", expected);
}

TEST(the_inputs_format_is_kept_where_it_is_allowed) {
  assert_chosen("NV12", "I420,RGB,NV12", "NV12");
  assert_chosen("BGRx", "RGBx,BGRA,BGRx", "BGRx");
  assert_field(RAW ",format=v210" SD, "ANY", "format", "v210");
}

TEST(grey_is_the_worst_loss_then_chroma_height_and_width_then_alpha_then_depth) {
  assert_chosen("RGBA64_LE", "GRAY16_LE,I420", "I420");
  assert_chosen("RGBA64_LE", "A420,P016_LE,YUY2", "YUY2");
  assert_chosen("RGBA64_LE", "I422_12LE,Y444", "Y444");
  assert_chosen("RGBA64_LE", "Y444_16LE,RGB10A2_LE,AYUV", "AYUV");
  assert_chosen("RGBA64_LE", "RGB,Y444_12LE,GBR_10LE", "Y444_12LE");
  assert_chosen("GRAY16_LE", "RGB,GRAY8,GRAY16_BE", "GRAY16_BE");
}

TEST(among_equal_losses_the_nearest_format_wins_then_downstreams_first) {
  assert_chosen("NV21", "Y444,BGRx,I420_10LE,I420,NV12", "I420");
  assert_chosen("YUY2", "Y444,Y42B,I420", "Y42B");
  assert_chosen("RGB", "Y444,BGRx", "BGRx");
  assert_chosen("I420", "RGBA,RGB", "RGB");
  assert_chosen("NV12", "RGBA64_LE,BGRx,RGB", "BGRx");
  assert_chosen("NV12", "RGBA64_LE,RGB,BGRx", "RGB");
}

TEST(the_first_structure_that_can_be_made_decides) {
  const char *input = RAW ",format=NV12" SD;
  assert_field(input, RAW ",format=GRAY8; " RAW ",format=NV12", "format", "GRAY8");
  assert_field(input,
               RAW "(memory:GLMemory),format=RGBA; " RAW ",format=RGB16; " RAW
                   ",format=BGR,width=8; " RAW ",format=P010_10LE,colorimetry=bt2100-pq; " RAW
                   ",format=YUY2; " RAW,
               "format", "YUY2");
}

TEST(bayer_becomes_rgb_at_its_depth) {
  assert_field("video/x-bayer,format=grbg" SD, "ANY", "format", "RGB");
  assert_field("video/x-bayer,format=rggb12le" SD, "ANY", "format", "RGBA64_LE");
  assert_field("video/x-bayer,format=bggr10be" SD, RAW ",format={NV12,BGRx}", "format", "BGRx");
  assert_field("video/x-bayer,format=grbg" SD, "ANY", "colorimetry", "sRGB");
}

static void assert_colorimetry(const char *input, const char *downstream, const char *expected) {
  assert_field(input, downstream, "colorimetry", expected);
}

TEST(colorimetry_is_kept_within_a_family) {
  assert_colorimetry(RAW ",format=NV12,colorimetry=bt2020" SD, RAW ",format=YUY2", "bt2020");
  assert_colorimetry(RAW ",format=NV12,colorimetry=1:4:0:0" HD, RAW ",format=I420", "1:4:0:0");
  assert_colorimetry(RAW ",format=RGB,colorimetry=2:1:5:1" SD, RAW ",format=BGRx", "2:1:5:1");
  assert_colorimetry(RAW ",format=NV12" HD, RAW ",format=I420", "bt709");
}

TEST(across_families_range_and_matrix_are_the_defaults_for_the_outputs_size) {
  assert_colorimetry(RAW ",format=NV12,colorimetry=bt709" SD, RAW ",format=RGB", "1:1:5:1");
  assert_colorimetry(RAW ",format=RGB" SD, RAW ",format=NV12", "2:4:7:1");
  assert_colorimetry(RAW ",format=RGB" HD, RAW ",format=NV12", "2:3:7:1");
  assert_colorimetry(RAW ",format=NV12,colorimetry=bt709" SD, RAW ",format=GRAY8", "1:4:5:1");

  g_autoptr(Rig) rig = rig_between(RAW ",format=RGB" HD, "op=scale", RAW ",format=I420,height=90");
  g_autoptr(GstSample) small = rig_process(rig, flat_buffer_new(0));
  const GstStructure *fields = gst_caps_get_structure(gst_sample_get_caps(small), 0);
  g_assert_cmpstr(gst_structure_get_string(fields, "colorimetry"), ==, "2:4:7:1");
}

TEST(downstream_gets_the_nearest_colorimetry_that_it_names) {
  const char *input = RAW ",format=NV12,colorimetry=bt709" SD;
  assert_colorimetry(input, RAW ",colorimetry=bt601", "bt601");
  assert_colorimetry(input, RAW ",colorimetry={bt601,bt709}", "bt709");
  assert_colorimetry(input, RAW ",colorimetry={bt2100-pq,bt2020,bt601}", "bt601");
  assert_colorimetry(input, RAW ",format=RGB,colorimetry={bt709,sRGB}", "sRGB");
}

static guint8 first_byte(const char *input, guint8 value, const char *downstream) {
  g_autoptr(GstSample) output = convert(input, downstream, value);
  guint8 byte = 0;
  gst_buffer_extract(gst_sample_get_buffer(output), 0, &byte, 1);
  return byte;
}

TEST(a_partial_colorimetry_keeps_what_it_states) {
  const char *full = RAW ",format=I420,colorimetry=1:0:0:0" SD;
  assert_colorimetry(full, RAW ",format=NV12", "1:4:0:0");
  g_assert_cmpint(first_byte(full, 16, RAW ",format=GRAY8"), ==, 16);
  g_assert_cmpint(first_byte(RAW ",format=I420,colorimetry=0:3:0:0" SD, 16, RAW ",format=GRAY8"),
                  ==, 0);
}

TEST(grey_is_full_range_and_has_no_hue_whatever_its_caps_say) {
  static const char *const greys[] = {RAW ",format=GRAY8,colorimetry=1:0:0:0" SD,
                                      RAW ",format=GRAY8,colorimetry=bt709" SD};
  FOR_EACH (grey, greys) {
    g_assert_cmpint(first_byte(*grey, 224, RAW ",format=RGB"), ==, 224);
    g_assert_cmpint(first_byte(*grey, 224, RAW ",format=BGR"), ==, 224);
  }
}

TEST(chroma_keeps_its_site_unless_downstream_names_one) {
  const char *cosited = RAW ",format=NV12,chroma-site=cosited" SD;
  assert_field(cosited, RAW ",format=I420", "chroma-site", "cosited");
  assert_field(cosited, RAW ",chroma-site=jpeg", "chroma-site", "jpeg");
  assert_field(cosited, RAW ",chroma-site={jpeg,cosited}", "chroma-site", "cosited");
  assert_field(cosited, RAW ",format=RGB", "chroma-site", NULL);
  assert_field(RAW ",format=YUY2" HD, RAW ",format=NV12", "chroma-site", "mpeg2");
  assert_field(RAW ",format=RGB" SD, RAW ",format=NV12", "chroma-site", "jpeg");
}

static void assert_from_hdr10(const char *downstream, const char *colorimetry, gboolean is_hdr) {
  assert_colorimetry(HDR10, downstream, colorimetry);
  assert_field(HDR10, downstream, "content-light-level", is_hdr ? "800:400" : NULL);
  assert_field(HDR10, downstream, "mastering-display-info", is_hdr ? MASTERING : NULL);
}

TEST(hdr_becomes_sdr_at_8_bits_or_when_asked) {
  assert_from_hdr10(RAW ",format=NV12", "bt709", FALSE);
  assert_from_hdr10(RAW ",format=NV12,colorimetry={bt2100-pq,bt709}", "bt709", FALSE);
  assert_from_hdr10(RAW ",format=RGB", "1:1:5:1", FALSE);
  assert_from_hdr10(RAW ",colorimetry=bt709", "bt709", FALSE);
  assert_from_hdr10(RAW ",colorimetry={bt2100-hlg,bt709}", "bt709", FALSE);
}

TEST(hdr_otherwise_stays_with_its_fields) {
  assert_from_hdr10(RAW ",format=I420_10LE", "bt2100-pq", TRUE);
  assert_from_hdr10(RAW ",format=RGB10A2_LE", "1:1:14:7", TRUE);
  assert_from_hdr10(RAW ",format=NV12,colorimetry=bt2100-pq", "bt2100-pq", TRUE);
  assert_colorimetry(RAW ",format=NV12,colorimetry=bt2100-hlg" SD, RAW ",format=I420",
                     "bt2100-hlg");
}

/* A grey of about 400 nits, which comes out darker the higher the peak. */
static guint8 tone_mapped(const char *fields) {
  g_autofree char *input =
      g_strconcat(RAW ",format=RGBA64_LE,colorimetry=1:1:14:7" SD, fields, NULL);
  return first_byte(input, 0xa6, RAW ",format=RGB");
}

TEST(the_peak_is_maxcll_else_the_mastering_maximum_else_1000_nits) {
#define MASTERED_AT_4000 ",mastering-display-info=(string)1:1:1:1:1:1:1:1:40000000:1"
  guint8 at_1000 = tone_mapped(",content-light-level=(string)1000:100");
  guint8 at_4000 = tone_mapped(",content-light-level=(string)4000:100");
  g_assert_cmpint(at_4000, <, at_1000);
  g_assert_cmpint(tone_mapped(""), ==, at_1000);
  g_assert_cmpint(tone_mapped(MASTERED_AT_4000), ==, at_4000);
  g_assert_cmpint(tone_mapped(MASTERED_AT_4000 ",content-light-level=(string)0:0"), ==, at_4000);
  g_assert_cmpint(tone_mapped(MASTERED_AT_4000 ",content-light-level=(string)1000:1"), ==, at_1000);
}

static gboolean passes_through(const char *input, const char *downstream) {
  g_autoptr(Rig) rig = rig_between(input, "op=none", downstream);
  g_autoptr(GstBuffer) buffer = flat_buffer_new(0);
  g_autoptr(GstSample) output = rig_process(rig, gst_buffer_ref(buffer));
  return gst_sample_get_buffer(output) == buffer;
}

TEST(only_frames_that_keep_format_and_colour_pass_through) {
  const char *input = RAW ",format=I420" HD;
  g_assert_true(passes_through(input, RAW ",colorimetry=bt709,chroma-site=mpeg2"));
  g_assert_true(passes_through(HDR10, RAW));
  g_assert_false(passes_through(input, RAW ",format=YV12"));
  g_assert_false(passes_through(input, RAW ",colorimetry=bt601"));
  g_assert_false(passes_through(input, RAW ",colorimetry=1:3:5:1"));
  g_assert_false(passes_through(input, RAW ",chroma-site=jpeg"));
}

TEST(downstream_may_change_the_format_while_playing) {
  static const char *const formats[] = {"NV12", "RGB", "NV12", "GRAY16_LE", "P010_10LE"};
  g_autoptr(Rig) rig = rig_between(RAW ",format=NV12" SD, "op=none", RAW);
  FOR_EACH (format, formats) {
    g_autofree char *fields = g_strconcat("format=", *format, NULL);
    rig_set_downstream(rig, fields);
    g_autoptr(GstSample) got = rig_process(rig, flat_buffer_new(90));
    g_autofree char *downstream = g_strconcat(RAW ",", fields, NULL);
    g_autoptr(GstSample) expected = convert(RAW ",format=NV12" SD, downstream, 90);
    g_assert_true(gst_caps_is_equal(gst_sample_get_caps(got), gst_sample_get_caps(expected)));
    assert_same_frames(got, expected);
  }
}

static void assert_pad_format(Pipeline *pipeline, const char *pad, const char *expected) {
  g_autoptr(GstCaps) caps = pipeline_caps(pipeline, "filter", pad);
  g_assert_cmpstr(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"), ==,
                  expected);
}

TEST(a_following_videoconvert_has_nothing_to_do) {
  static const char *const sources[] = {RAW ",format=YUY2", RAW ",format=P010_10LE",
                                        "video/x-bayer,format=rggb"};
  FOR_EACH (source, sources) {
    g_autoptr(Pipeline) pipeline =
        pipeline_new("videotestsrc num-buffers=2 ! %s ! cudaimgfilter name=filter backend=%s "
                     "op=reflect ! videoconvert name=convert ! " RAW ",format=BGRx ! fakesink",
                     *source, test_backend());
    pipeline_run_to_eos(pipeline);
    assert_pad_format(pipeline, "src", "BGRx");
    g_assert_true(gst_base_transform_is_passthrough(
        GST_BASE_TRANSFORM(pipeline_element(pipeline, "convert"))));
  }
}

TEST(one_branch_of_a_tee_does_not_cost_the_others_their_colours) {
  static const struct {
    const char *before_tee, *first, *second, *expected;
  } cases[] = {
      {"queue", "videoconvert ! " RAW ",format=GRAY8", "identity", "RGBA"},
      {"videoconvert", "identity", "videoconvert ! " RAW ",format=I420", "RGBA"},
      {"identity", "identity", "cudaimgfilter backend=cpu ! " RAW ",format=GRAY8", "RGBA"},
      {"videoconvert ! " RAW ",format=NV12", "identity", "identity", "NV12"},
      {"identity", RAW ",format=GRAY8", "identity", "GRAY8"},
  };
  FOR_EACH (one, cases) {
    g_autoptr(Pipeline) pipeline =
        pipeline_new("videotestsrc num-buffers=2 ! " RAW ",format=RGBA ! cudaimgfilter name=filter "
                     "backend=%s op=reflect ! %s ! tee name=t ! queue ! %s ! fakesink "
                     "t. ! queue ! %s ! fakesink",
                     test_backend(), one->before_tee, one->first, one->second);
    pipeline_run_to_eos(pipeline);
    assert_pad_format(pipeline, "src", one->expected);
  }
}

TEST(a_free_source_is_asked_for_downstreams_format) {
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! cudaimgfilter name=filter backend=%s op=negate "
                   "! " RAW ",format=GRAY8 ! fakesink",
                   test_backend());
  pipeline_run_to_eos(pipeline);
  assert_pad_format(pipeline, "sink", "GRAY8");
}

TEST(an_element_upstream_leaves_a_conversion_with_levels_to_the_filter) {
  static const struct {
    const char *input, *levels, *output;
  } cases[] = {
      {"GRAY16_LE", "white-level=4095", "GRAY8"},
      {"GRAY16_LE", "white-level=4095", "BGRx"},
      {"GRAY16_BE", "black-level=64", "GRAY8"},
      {"GRAY8", "white-level=200", "I420"},
      {"GRAY8", "black-level=16 white-level=200", "GRAY16_LE"},
  };
  FOR_EACH (one, cases) {
    test_note("%s %s to %s", one->input, one->levels, one->output);
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "videotestsrc num-buffers=1 ! " RAW ",format=%s ! cudaimgfilter backend=%s "
        "op=reflect ! cudaimgfilter name=filter backend=%s %s ! " RAW ",format=%s ! fakesink",
        one->input, test_backend(), test_backend(), one->levels, one->output);
    pipeline_run_to_eos(pipeline);
    assert_pad_format(pipeline, "sink", one->input);
  }
}

TEST(a_free_source_is_asked_for_the_grey_that_white_level_describes) {
  g_autoptr(Pipeline) pipeline =
      pipeline_new("videotestsrc num-buffers=1 ! cudaimgfilter name=filter backend=%s op=negate "
                   "white-level=4095 ! " RAW ",format=GRAY16_BE ! fakesink",
                   test_backend());
  pipeline_run_to_eos(pipeline);
  assert_pad_format(pipeline, "sink", "GRAY16_BE");
}

static void assert_offers(const GstCaps *caps, const char *text, gboolean expected) {
  test_note("%s", text);
  g_autoptr(GstCaps) one = gst_caps_from_string(text);
  g_assert_cmpint(gst_caps_can_intersect(caps, one), ==, expected);
}

TEST(upstream_is_offered_downstreams_formats_first_and_then_all_others) {
  g_autoptr(Rig) rig = rig_new("op=negate");
  rig_set_downstream(rig, "format=UYVY,colorimetry=bt601,width=64");
  g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
  g_assert_cmpstr(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"), ==, "UYVY");
  assert_offers(caps, RAW ",format=P010_10LE,colorimetry=bt2100-pq", TRUE);
  assert_offers(caps, "video/x-bayer,format=gbrg14be,width=64", TRUE);
  assert_offers(caps, RAW ",format=RGB,width=32", FALSE);
  assert_offers(caps, RAW ",format=RGB16", FALSE);
}

TEST(downstream_is_offered_every_format_but_bayer) {
  g_autoptr(Rig) rig = rig_new("op=rotate");
  gst_harness_set_src_caps_str(rig->harness, "video/x-bayer,format=rggb" HD);
  g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(rig->harness->sinkpad, NULL);
  assert_offers(caps, RAW ",format=v210,width=720,height=16", TRUE);
  assert_offers(caps, RAW ",width=16", FALSE);
  assert_offers(caps, "video/x-bayer", FALSE);
  assert_offers(caps, RAW ",format=GBR_16LE",
                gst_video_format_from_string("GBR_16LE") != GST_VIDEO_FORMAT_UNKNOWN);
}
