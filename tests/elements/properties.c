/* Defaults, passthrough, and values that change while playing. */
#include <gst/controller/controller.h>

#include "tests/support/reference.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

static GParamSpec *find_property(GstElement *element, const char *name) {
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
  if (!spec)
    test_fail("no property %s", name);
  return spec;
}

static void assert_property(GstElement *element, const char *name, const char *text) {
  test_note("%s=%s", name, text);
  g_auto(GValue) got = G_VALUE_INIT, expected = G_VALUE_INIT;
  g_value_init(&got, find_property(element, name)->value_type);
  g_value_init(&expected, G_VALUE_TYPE(&got));
  g_object_get_property(G_OBJECT(element), name, &got);
  g_assert_true(gst_value_deserialize(&expected, text));
  g_assert_cmpint(gst_value_compare(&got, &expected), ==, GST_VALUE_EQUAL);
}

CPU_TEST(properties_have_their_defaults_and_read_back) {
  static const struct {
    const char *name, *initial, *other;
    gboolean controllable;
  } properties[] = {
      {"op", "none", "blur+scale", FALSE},
      {"redact-style", "fill", "blur", TRUE},
      {"redact-margin", "0", "0.25", TRUE},
      {"redact-hold", "0", "10000000000", TRUE},
      {"crop-left", "0", "1", TRUE},
      {"crop-right", "0", "2", TRUE},
      {"crop-top", "0", "3", TRUE},
      {"crop-bottom", "0", "4", TRUE},
      {"white-level", "0", "4095", TRUE},
      {"sigma", "2", "100", TRUE},
      {"video-direction", "identity", "auto", TRUE},
      {"flip", "horizontal", "both", TRUE},
      {"angle", "90", "-360", TRUE},
      {"canvas", "auto", "expand", TRUE},
      {"scale-factor", "0", "0.5", TRUE},
      {"add-borders", "true", "false", TRUE},
      {"crop-to-fit", "false", "true", TRUE},
      {"zoom", "1", "1000", TRUE},
      {"center-x", "0.5", "0", TRUE},
      {"center-y", "0.5", "1", TRUE},
      {"interpolation", "linear", "lanczos", TRUE},
      {"offset-x", "0", "-5", TRUE},
      {"offset-y", "0", "-6", TRUE},
      {"fill-color", "0xff000000", "0x01020304", TRUE},
      {"post-stats", "false", "true", TRUE},
      {"backend", "auto", "cpu", FALSE},
      {"cuda-device-id", "-1", "1", FALSE},
      {"max-in-flight", "0", "16", FALSE},
      {"n-threads", "0", "3", FALSE},
      {"qos", "false", "true", FALSE},
  };
  g_autoptr(GstElement) filter =
      gst_object_ref_sink(gst_element_factory_make("cudaimgfilter", NULL));
  FOR_EACH (property, properties) {
    assert_property(filter, property->name, property->initial);
    gst_util_set_object_arg(G_OBJECT(filter), property->name, property->other);
    if (property->controllable)
      g_assert_true(find_property(filter, property->name)->flags & GST_PARAM_CONTROLLABLE);
  }
  FOR_EACH (property, properties)
    assert_property(filter, property->name, property->other);
  assert_property(filter, "active-backend", "auto");
}

CPU_TEST(regions_and_their_type_read_back) {
  g_autoptr(Rig) rig = rig_new("op=redact");
  assert_property(rig->filter, "regions", "<>");
  set_properties(rig->filter, "regions=<<1,2,3,4>,<-5,6,7,8>> region-type=face");
  assert_property(rig->filter, "regions", "<<1,2,3,4>,<-5,6,7,8>>");
  assert_property(rig->filter, "region-type", "face");
}

TEST(active_backend_is_known_only_while_started) {
  g_autoptr(Rig) rig = rig_new("op=negate");
  g_assert_cmpstr(enum_property(rig->filter, "active-backend"), ==, test_backend());
  g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);
  gst_element_set_state(rig->harness->element, GST_STATE_NULL);
  g_assert_cmpstr(enum_property(rig->filter, "active-backend"), ==, "auto");
}

CUDA_TEST(auto_takes_the_gpu_without_a_warning) {
  static const char *const ways[] = {"backend=auto", "backend=auto cuda-device-id=0"};
  FOR_EACH (way, ways) {
    g_autoptr(Rig) rig = rig_new("op=negate %s", *way);
    g_assert_cmpstr(enum_property(rig->filter, "active-backend"), ==, "cuda");
    g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 0);
  }
}

static gboolean passes_through(Rig *rig, const Image *input) {
  g_autoptr(GstBuffer) buffer = image_to_buffer(input);
  g_autoptr(GstSample) output = rig_process(rig, gst_buffer_ref(buffer));
  return gst_buffer_peek_memory(gst_sample_get_buffer(output), 0) ==
         gst_buffer_peek_memory(buffer, 0);
}

TEST(nothing_to_do_is_passthrough) {
  static const char *const idle[] = {"op=none",
                                     "op=crop+translate",
                                     "op=blur sigma=0",
                                     "op=rotate angle=0",
                                     "op=rotate angle=360",
                                     "op=scale",
                                     "op=scale scale-factor=1 interpolation=lanczos",
                                     "op=reflect video-direction=horiz",
                                     "video-direction=auto",
                                     "post-stats=true"};
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (properties, idle) {
    test_note("%s", *properties);
    g_autoptr(Rig) rig = rig_new("%s", *properties);
    rig_set_caps(rig, input, NULL);
    g_assert_true(passes_through(rig, input));
  }
}

TEST(passthrough_comes_and_goes) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=blur sigma=0");
  rig_set_caps(rig, input, NULL);
  for (int round = 0; round < 3; round++) {
    g_assert_true(passes_through(rig, input));
    set_properties(rig->filter, "sigma=3");
    g_autoptr(Image) got = rig_filter(rig, input);
    assert_filtered(got, input, "op=blur sigma=3");
    set_properties(rig->filter, "sigma=0");
  }
  g_assert_cmpint(rig->n_caps_events, ==, 1);
}

static const char *const parameters[][2] = {
    {"redact-margin=1", "redact"}, {"crop-top=2", "crop"}, {"sigma=3", "blur"},
    {"flip=both", "reflect"},      {"angle=30", "rotate"}, {"scale-factor=2", "scale"},
    {"offset-x=4", "translate"}};

TEST(a_parameter_without_its_op_earns_a_warning) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  FOR_EACH (parameter, parameters) {
    test_note("%s", (*parameter)[0]);
    g_autoptr(Rig) rig = rig_new("%s", (*parameter)[0]);
    rig_set_caps(rig, input, NULL);
    g_assert_true(passes_through(rig, input));
    g_assert_cmpint(g_async_queue_length(rig->warnings), ==, 1);
    g_autofree char *text = pop_message_text(rig->warnings);
    assert_contains(text, "op");
    assert_contains(text, (*parameter)[1]);
  }
}

TEST(other_ops_do_not_hide_an_unused_parameter) {
  static const char *const cases[][2] = {
      {"op=reflect sigma=8", "sigma does nothing without op=blur"},
      {"op=blur sigma=1 zoom=2", "zoom does nothing without op=scale"},
      {"op=reflect white-level=100", "white-level does nothing"},
      {"op=negate fill-color=0", "fill-color does nothing"},
      {"op=redact fill-color=0", NULL},
      {"op=rotate interpolation=cubic white-level=100", NULL}};
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  FOR_EACH (one, cases) {
    test_note("%s", (*one)[0]);
    g_autoptr(Rig) rig = rig_new("%s", (*one)[0]);
    image_free(rig_filter(rig, input));
    g_assert_cmpint(g_async_queue_length(rig->warnings), ==, (*one)[1] != NULL);
    if ((*one)[1]) {
      g_autofree char *text = pop_message_text(rig->warnings);
      assert_contains(text, (*one)[1]);
    }
  }
}

TEST(levels_earn_a_warning_unless_a_conversion_uses_them) {
  static const struct {
    const char *input, *downstream;
    int n_warnings;
  } cases[] = {{"GRAY16_LE", "format=GRAY8", 0},
               {"GRAY8", "format=RGB", 0},
               {"GRAY16_LE", "format=GRAY16_BE", 1},
               {"NV12", "format=GRAY8", 1}};
  static const char *const levels[] = {"black-level", "white-level"};
  FOR_EACH (one, cases)
    FOR_EACH (level, levels) {
      test_note("%s from %s to %s", *level, one->input, one->downstream);
      g_autoptr(Image) input = image_new_noise(one->input, 64, 48, 1);
      g_autoptr(Rig) rig = rig_new("%s=100", *level);
      rig_set_downstream(rig, one->downstream);
      image_free(rig_filter(rig, input));
      g_assert_cmpint(g_async_queue_length(rig->warnings), ==, one->n_warnings);
      if (one->n_warnings > 0) {
        g_autofree char *text = pop_message_text(rig->warnings);
        assert_contains(text, *level);
      }
    }
}

TEST(new_levels_show_on_the_next_frame) {
  static const struct {
    const char *levels;
    int expected;
  } steps[] = {{"white-level=4000", 64},
               {"white-level=1000", 255},
               {"white-level=1400 black-level=900", 51}};
  g_autoptr(Image) input = image_new(format_named("GRAY16_LE"), 8, 8);
  image_fill_channel(input, 0, 1000);
  g_autoptr(Rig) rig = rig_new("op=none");
  rig_set_downstream(rig, "format=GRAY8");
  FOR_EACH (step, steps) {
    set_properties(rig->filter, step->levels);
    g_autoptr(Image) got = rig_filter(rig, input);
    g_assert_cmpint(SAMPLE(got->channels, 0, 0), ==, step->expected);
  }
}

TEST(a_parameter_acts_only_with_its_op) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate");
  set_properties(rig->filter, "regions=<<1,1,9,9>>");
  FOR_EACH (parameter, parameters)
    set_properties(rig->filter, (*parameter)[0]);
  g_autoptr(Image) got = rig_filter(rig, input);
  assert_filtered(got, input, "op=negate");
}

TEST(each_change_shows_on_the_next_frame) {
  static const char *const changes[] = {
      "op=negate",
      "white-level=200",
      "op=redact+crop+blur+reflect+rotate+scale+translate scale-factor=1",
      "regions=<<4,4,30,30>>",
      "redact-style=blur",
      "crop-left=3",
      "crop-right=4",
      "crop-top=5",
      "crop-bottom=6",
      "sigma=0.5",
      "video-direction=90l",
      "flip=vertical",
      "angle=20",
      "canvas=expand",
      "scale-factor=1.5",
      "interpolation=cubic",
      "offset-x=7",
      "offset-y=-8",
      "fill-color=0xffc0c0c0",
      "op=none video-direction=identity",
      "op=reflect",
  };
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=none");
  rig_set_caps(rig, input, NULL);
  /* Nothing is pulled in between, so earlier frames are in flight at each change. */
  FOR_EACH (change, changes) {
    set_properties(rig->filter, *change);
    rig_push(rig, image_to_buffer(input));
  }
  g_autoptr(GString) so_far = g_string_new(NULL);
  FOR_EACH (change, changes) {
    g_string_append_printf(so_far, " %s", *change);
    test_note("%s", so_far->str);
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, input, so_far->str);
  }
}

TEST(borders_can_be_switched_under_fixed_caps) {
  static const char *const settings[] = {"op=scale add-borders=true", "op=scale add-borders=false",
                                         "op=scale+rotate add-borders=true"};
  const char *square = "width=40,height=40";
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=scale");
  rig_set_downstream(rig, square);
  FOR_EACH (properties, settings) {
    set_properties(rig->filter, *properties);
    g_autoptr(Image) got = rig_filter(rig, input);
    g_autoptr(Image) expected = reference_filter(input, NULL, *properties, square);
    assert_image_matches(got, expected);
  }
  g_assert_cmpint(rig->n_caps_events, ==, 1);
}

typedef struct {
  GstElement *filter;
  int switches, stop;
} Switcher;

static gpointer switch_angle(gpointer data) {
  Switcher *switcher = data;
  while (!g_atomic_int_get(&switcher->stop)) {
    g_object_set(switcher->filter, "angle", g_atomic_int_add(&switcher->switches, 1) % 2 * 90.0,
                 NULL);
    g_usleep(30);
  }
  return NULL;
}

TEST(a_race_with_a_setter_never_splits_a_frame_from_its_caps) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Image) turned = reference_filter(input, NULL, "op=rotate", NULL);
  g_autoptr(Rig) rig = rig_new("op=rotate");
  rig_set_caps(rig, input, NULL);
  Switcher switcher = {.filter = rig->filter};
  GThread *thread = g_thread_new("switcher", switch_angle, &switcher);
  int seen[2] = {0, 0};
  while (g_atomic_int_get(&switcher.switches) < 1000 || MIN(seen[0], seen[1]) < 50) {
    for (int i = 0; i < 4; i++)
      rig_push(rig, image_to_buffer(input));
    for (int i = 0; i < 4; i++) {
      g_autoptr(GstSample) output = rig_pull(rig);
      g_autoptr(Image) got = image_from_sample(output);
      gboolean is_turned = got->width == turned->width;
      assert_image_matches(got, is_turned ? turned : input);
      seen[is_turned]++;
    }
  }
  g_atomic_int_set(&switcher.stop, TRUE);
  g_thread_join(thread);
}

/* Makes a property take `values` on frames 0, 1 and so on. */
static void bind_values(Rig *rig, const char *name, const double *values, guint count) {
  g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
  for (guint i = 0; i < count; i++)
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), i * FRAME_DURATION,
                                       values[i]);
  GstObject *filter = GST_OBJECT(rig->filter);
  g_assert_true(gst_object_add_control_binding(
      filter, gst_direct_control_binding_new_absolute(filter, name, source)));
}

/* Returns how many caps events went downstream. */
static int check_animation(const char *properties, const char *name, const double *values,
                           guint count, const char *implied) {
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("%s", properties);
  bind_values(rig, name, values, count);
  rig_set_caps(rig, input, NULL);
  for (guint i = 0; i < count; i++)
    rig_push(rig, stamp(image_to_buffer(input), i));
  for (guint i = 0; i < count; i++) {
    g_autofree char *expected =
        g_strdup_printf("%s %s %s=%g", properties, implied, name, values[i]);
    test_note("%s", expected);
    g_autoptr(GstSample) output = rig_pull(rig);
    assert_sample_filtered(output, input, expected);
  }
  return rig->n_caps_events;
}

TEST(an_animated_angle_keeps_its_canvas) {
  static const double angles[] = {0, 30, 60, 90, 120, 180, 270, 360, -45};
  g_assert_cmpint(
      check_animation("op=rotate", "angle", angles, G_N_ELEMENTS(angles), "canvas=keep"), ==, 1);
}

TEST(an_animated_sigma_does_not_renegotiate) {
  static const double sigmas[] = {0, 0.5, 1, 4, 0, 0, 20, 2};
  g_assert_cmpint(check_animation("op=blur", "sigma", sigmas, G_N_ELEMENTS(sigmas), ""), ==, 1);
}

TEST(an_animated_size_renegotiates_when_it_changes) {
  static const double margins[] = {0, 0, 8, 8, 8, 20, 0};
  g_assert_cmpint(check_animation("op=crop", "crop-left", margins, G_N_ELEMENTS(margins), ""), ==,
                  4);
}

TEST(bindings_follow_stream_time) {
  static const double offsets[] = {1, 2, 3, 4, 5, 6};
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=translate");
  bind_values(rig, "offset-x", offsets, G_N_ELEMENTS(offsets));
  rig_set_caps(rig, input, NULL);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = 100 * FRAME_DURATION;
  segment.time = 2 * FRAME_DURATION;
  rig_send(rig, gst_event_new_segment(&segment));
  g_autoptr(GstSample) output = rig_process(rig, stamp(image_to_buffer(input), 101));
  assert_sample_filtered(output, input, "op=translate offset-x=4");
}

TEST(a_byte_segment_without_timestamps_works) {
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=negate post-stats=true qos=true");
  bind_values(rig, "sigma", (double[]){1}, 1);
  rig_set_caps(rig, input, "framerate=0/1");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  rig_send(rig, gst_event_new_segment(&segment));
  g_autoptr(Image) got = rig_filter(rig, input);
  assert_filtered(got, input, "op=negate");
}

CPU_TEST(fractional_regions_are_rounded_outwards) {
  g_autoptr(Rig) rig = rig_new("op=redact regions=\"<<10.5,-0.5,20.0,4>>\"");
  g_autoptr(Rig) whole = rig_new("op=redact regions=\"<<10,-1,21,5>>\"");
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  rig_set_caps(rig, input, NULL);
  rig_set_caps(whole, input, NULL);
  g_autoptr(GstSample) got = rig_process(rig, image_to_buffer(input));
  g_autoptr(GstSample) expected = rig_process(whole, image_to_buffer(input));
  assert_same_frames(got, expected);
}

static GstPadProbeReturn switch_to_blur(GstPad *pad, GstPadProbeInfo *info, gpointer filter) {
  if (GST_EVENT_TYPE(info->data) == GST_EVENT_RECONFIGURE)
    set_properties(filter, "op=blur");
  return GST_PAD_PROBE_OK;
}

/* The first frame with work renegotiates, after it has been judged by the settings. */
CPU_TEST(a_frame_that_ends_passthrough_keeps_its_settings) {
  g_autoptr(Rig) rig = rig_new("op=none");
  g_autoptr(Rig) plain = rig_new("op=negate");
  g_autoptr(Image) input = image_new_noise("GRAY8", 64, 48, 1);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(rig->filter, "sink");
  image_free(rig_filter(rig, input));
  rig_set_caps(plain, input, NULL);
  set_properties(rig->filter, "op=negate");
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, switch_to_blur, rig->filter, NULL);
  g_autoptr(GstSample) got = rig_process(rig, image_to_buffer(input));
  g_autoptr(GstSample) expected = rig_process(plain, image_to_buffer(input));
  assert_same_frames(got, expected);
}
