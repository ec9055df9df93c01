/* Results worked out by hand or by another program, which also keep the reference honest. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

static Image *gray_row(const int *values, int count) {
  Image *image = image_new(format_named("GRAY8"), count, 1);
  for (int x = 0; x < count; x++)
    SAMPLE(image->channels, x, 0) = values[x];
  return image;
}

static Image *checked(const Image *input, const char *properties, const char *downstream) {
  return job_check_image(
      JOB(input->format->name, input->width, input->height, properties, .downstream = downstream),
      input);
}

TEST(enlarging_samples_at_pixel_centres) {
  g_autoptr(Image) input = gray_row((int[]){0, 80, 160, 240}, 4);
  g_autoptr(Image) expected =
      gray_row((int[]){0, 0, 10, 30, 50, 70, 90, 110, 130, 150, 170, 190, 210, 230, 240, 240}, 16);
  g_autoptr(Image) got = checked(input, "op=scale add-borders=false", "width=16,height=1");
  assert_image_matches(got, expected);
}

TEST(nearest_takes_the_pixel_under_the_centre) {
  g_autoptr(Image) input = gray_row((int[]){0, 1, 2, 3, 4, 5}, 6);
  g_autoptr(Image) expected = gray_row((int[]){1, 3, 5}, 3);
  g_autoptr(Image) got = checked(input, "op=scale interpolation=nearest scale-factor=0.5", NULL);
  assert_image_matches(got, expected);
}

TEST(shrinking_does_not_alias) {
  g_autoptr(Image) input = image_new(format_named("GRAY8"), 3840, 16);
  for (int y = 0; y < input->height; y++)
    for (int x = 0; x < input->width; x += 3)
      SAMPLE(input->channels, x, y) = 255;
  for (Kernel kernel = KERNEL_LINEAR; kernel <= KERNEL_LANCZOS; kernel++) {
    g_autofree char *properties =
        g_strdup_printf("op=scale interpolation=%s", kernel_names[kernel]);
    g_autoptr(Image) got = checked(input, properties, "width=480");
    /* The outermost pixels have lost taps, and with them part of a stripe. */
    for (int x = 0; x < 480; x++)
      g_assert_cmpint(ABS(SAMPLE(got->channels, x, 0) - 85), <=, x < 2 || x > 477 ? 10 : 3);
  }
}

TEST(a_positive_angle_turns_clockwise) {
  static const char *const ways[] = {"video-direction=90r", "op=rotate", "op=rotate canvas=keep"};
  g_autoptr(Image) input = image_new(format_named("GRAY8"), 5, 5);
  SAMPLE(input->channels, 2, 0) = 200;
  g_autoptr(Image) expected = image_new(input->format, 5, 5);
  SAMPLE(expected->channels, 4, 2) = 200;
  FOR_EACH (way, ways) {
    g_autoptr(Image) got = checked(input, *way, NULL);
    assert_image_matches(got, expected);
  }
}

TEST(right_angles_are_exact) {
  static const char *const formats[] = {"GRAY8", "NV12", "RGBA"};
  static const struct {
    int angle;
    const char *same;
  } turns[] = {{90, "video-direction=90r"},  {180, "video-direction=180"},
               {270, "video-direction=90l"}, {360, ""},
               {-90, "video-direction=90l"}, {-360, ""}};
  FOR_EACH (format, formats)
    for (int odd = 0; odd < 2; odd++) {
      g_autoptr(Image) input = image_new_noise(*format, 64 + odd, 48 - odd, 1);
      FOR_EACH (turn, turns) {
        g_autofree char *properties = g_strdup_printf("op=rotate angle=%d", turn->angle);
        g_autoptr(Image) got = checked(input, properties, NULL);
        assert_filtered(got, input, turn->same);
      }
      g_autoptr(Image) turned = image_copy(input);
      for (int i = 0; i < 4; i++) {
        g_autoptr(Image) before = turned;
        turned = checked(before, "op=rotate", NULL);
      }
      assert_image_matches(turned, input);
    }
}

TEST(video_direction_is_videoflips) {
  g_autoptr(Image) input = image_new_noise("I420", 64, 48, 1);
  FOR_EACH (direction, direction_names) {
    g_autofree char *launch = g_strdup_printf("videoflip video-direction=%s", *direction);
    g_autoptr(Rig) stock = rig_new_launch(launch);
    g_autoptr(Rig) ours = rig_new("video-direction=%s", *direction);
    g_autoptr(Image) expected = rig_filter(stock, input);
    g_autoptr(Image) got = rig_filter(ours, input);
    assert_image_matches(got, expected);
  }
}

TEST(negate_knows_each_range) {
  static const struct {
    const char *format, *fields;
    int in[4], out[4];
  } cases[] = {
      {"GRAY8", NULL, {10}, {245}},
      {"RGBA", NULL, {0, 100, 255, 7}, {255, 155, 0, 7}},
      {"xBGR", NULL, {0, 100, 255, 7}, {255, 155, 0, 7}},
      {"NV12", NULL, {16, 128, 16}, {235, 128, 240}},
      {"YUY2", NULL, {255, 0, 255}, {0, 255, 1}},
      {"I420", "colorimetry=(string)1:4:7:1", {16, 128, 16}, {239, 128, 240}},
      {"P010_10LE", NULL, {64, 512, 0}, {940, 512, 1023}},
      {"v210", NULL, {64, 512, 0}, {940, 512, 1023}},
      {"P016_LE", NULL, {4096, 32768, 0}, {60160, 32768, 65535}},
      {"AYUV", NULL, {16, 128, 16, 7}, {235, 128, 240, 7}},
      {"BGR10A2_LE", NULL, {0, 100, 1023, 1}, {1023, 923, 0, 1}},
  };
  FOR_EACH (one, cases) {
    g_autoptr(Image) got =
        job_check_flat(JOB(one->format, 4, 4, "op=negate", .fields = one->fields), one->in);
    assert_corner(got, one->out);
  }
}

TEST(fill_is_converted_to_the_format) {
  static const struct {
    const char *format, *fields, *properties;
    int fill[4];
  } cases[] = {
      {"NV12", NULL, "", {16, 128, 128}},
      {"P010_10LE", NULL, "", {64, 512, 512}},
      {"I420", "colorimetry=(string)1:4:7:1", "", {0, 128, 128}},
      {"I420", "colorimetry=bt601", "fill-color=0xffff0000", {81, 90, 240}},
      {"I420", "colorimetry=bt709", "fill-color=0xffff0000", {63, 102, 240}},
      {"I420_10LE", "colorimetry=bt2020", "fill-color=0xffffffff", {940, 512, 512}},
      {"ABGR", NULL, "fill-color=0x11223344", {0x22, 0x33, 0x44, 0x11}},
      {"A420", NULL, "fill-color=0x11000000", {16, 128, 128, 0x11}},
      {"RGBA64_BE", NULL, "fill-color=0x11223344", {0x2222, 0x3333, 0x4444, 0x1111}},
      {"RGB10A2_LE", NULL, "fill-color=0xaaff0055", {1023, 0, 341, 2}},
      {"GRAY8", NULL, "fill-color=0xff727272", {114}},
      {"GRAY8", NULL, "fill-color=0xff00ff00", {150}},
      {"GRAY16_BE", NULL, "fill-color=0xffffffff", {65535}},
      {"GRAY16_LE", NULL, "fill-color=0xffffffff white-level=4095", {4095}},
  };
  FOR_EACH (one, cases) {
    /* Negate and blur must leave it alone. */
    g_autofree char *properties =
        g_strdup_printf("op=negate+blur+translate offset-x=2 %s", one->properties);
    const Job *job = JOB(one->format, 8, 8, properties, .fields = one->fields);
    g_autoptr(Image) input = job_input(job);
    g_autoptr(Image) got = job_check_image(job, input);
    assert_corner(got, one->fill);
  }
}

TEST(a_twelve_bit_sensor_keeps_its_levels) {
  static const char *const formats[] = {"GRAY16_LE", "GRAY16_BE"};
  FOR_EACH (format, formats) {
    g_autoptr(Image) ramp = image_new(format_named(*format), 4096, 1);
    for (int x = 0; x < 4096; x++)
      SAMPLE(ramp->channels, x, 0) = x;
    g_autoptr(Image) negated = checked(ramp, "op=negate white-level=4095", NULL);
    g_autoptr(Image) blurred = checked(ramp, "op=blur white-level=4095", NULL);
    for (int x = 0; x < 4096; x++) {
      g_assert_cmpint(SAMPLE(negated->channels, x, 0), ==, 4095 - x);
      g_assert_cmpint(ABS(SAMPLE(blurred->channels, x, 0) - x), <=, 1);
    }
  }
}

TEST(redaction_leaves_no_contrast) {
  g_autoptr(Image) input = image_new(format_named("GRAY8"), 480, 440);
  for (int y = 0; y < input->height; y++)
    for (int x = 0; x < input->width; x++)
      SAMPLE(input->channels, x, y) = (x / 20 + y / 20) % 2 * 255;
  g_autoptr(Image) got =
      checked(input, "op=redact redact-style=blur regions=\"<<40,20,400,400>>\"", NULL);
  int darkest = 255, brightest = 0;
  for (int y = 20; y < 420; y++)
    for (int x = 40; x < 440; x++) {
      darkest = MIN(darkest, SAMPLE(got->channels, x, y));
      brightest = MAX(brightest, SAMPLE(got->channels, x, y));
    }
  g_assert_cmpint(brightest - darkest, <, 255 / 20);
}

TEST(boxes_at_the_edge_are_clipped) {
  static const char *const boxes[][2] = {
      {"-10,-10,50,50", "0,0,40,40"},
      {"0,0,1,1", "0,0,2,2"},
      {"5,5,0,0", "0,0,0,0"},
      {"64,0,10,10", "0,0,0,0"},
      {"-30,-30,20,20", "0,0,0,0"},
      {"33,21,2147483647,2147483647", "32,20,32,28"},
      {"2147483647,0,2147483647,9", "0,0,0,0"},
  };
  g_autoptr(Image) input = image_new_noise("NV12", 64, 48, 1);
  g_autoptr(Rig) rig = rig_new("op=redact");
  FOR_EACH (box, boxes) {
    g_autofree char *given = g_strdup_printf("op=redact regions=\"<<%s>>\"", (*box)[0]);
    g_autofree char *clipped = g_strdup_printf("op=redact regions=\"<<%s>>\"", (*box)[1]);
    test_note("%s", given);
    set_properties(rig->filter, given);
    g_autoptr(Image) got = rig_filter(rig, input);
    assert_filtered(got, input, clipped);
  }
}

TEST(filters_never_overshoot_the_white_level) {
  static const struct {
    const char *from, *to;
    int white;
  } sensors[] = {{"GRAY16_LE", NULL, 4095}, {"GRAY16_LE", "GRAY16_BE", 4095}, {"GRAY8", NULL, 200}};
  static const char *const chains[] = {
      "op=scale scale-factor=2 interpolation=lanczos",
      "op=negate+reflect+scale zoom=1.5 interpolation=cubic",
      "op=rotate+translate angle=20 interpolation=cubic offset-x=3 fill-color=0xffffffff",
  };
  FOR_EACH (sensor, sensors)
    FOR_EACH (chain, chains) {
      g_autoptr(Image) input = image_new(format_named(sensor->from), 40, 24);
      for (int i = 0; i < 40 * 24; i++)
        input->channels->samples[i] = i % 40 < 20 ? 0 : sensor->white;
      g_autofree char *properties = g_strdup_printf("%s white-level=%d", *chain, sensor->white);
      g_autoptr(Image) got =
          job_check_image(CONVERSION(sensor->from, sensor->to, 40, 24, properties), input);
      int brightest = 0;
      for (int i = 0; i < got->width * got->height; i++)
        brightest = MAX(brightest, got->channels->samples[i]);
      g_assert_cmpint(brightest, ==, sensor->white);
    }
}
