/* Every operation on every format, against the reference. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

static const char *const each_op[] = {
    "op=redact regions=\"<<-1,1,20,700>,<17,0,2000,9>>\"",
    "op=redact redact-style=blur regions=\"<<-1,1,20,700>,<17,0,2000,9>>\"",
    "op=negate",
    "op=blur sigma=1.5",
    "op=reflect flip=both",
    "op=rotate",
    "op=rotate angle=30",
    "op=scale scale-factor=0.4",
    "op=scale scale-factor=1.3 interpolation=lanczos",
    "op=translate offset-x=1 offset-y=-1",
};

/* Odd and even sizes take turns, from format to format and from call to call. */
static void check_all_formats(const char *properties) {
  static guint32 turn;
  FOR_EACH (format, all_formats) {
    turn++;
    job_check(JOB(format->name, 66 + turn % 2, 44 + turn / 2 % 2, properties, .seed = turn));
  }
}

static void check_layouts(int width, int height, const char *properties) {
  FOR_EACH (format, storage_kinds)
    job_check(JOB(*format, width, height, properties));
}

TEST(redact) {
  check_all_formats("op=redact regions=\"<<3,5,41,33>,<30,20,19,17>>\" fill-color=0x20c08040");
}

TEST(redact_with_a_blur) {
  check_all_formats("op=redact redact-style=blur regions=\"<<3,5,41,33>,<30,20,19,17>>\"");
}

TEST(crop) {
  check_all_formats("op=crop crop-left=3 crop-right=6 crop-top=5 crop-bottom=2");
  check_layouts(9, 7, "op=crop crop-left=8 crop-top=6");
}

TEST(negate) {
  check_all_formats("op=negate");
  check_layouts(40, 30, "op=negate white-level=200");
  check_layouts(40, 30, "op=negate white-level=100000");
  FOR_EACH (format, all_formats)
    if (format->family == FAMILY_YUV)
      job_check(JOB(format->name, 40, 30, "op=negate", .fields = "colorimetry=(string)1:4:7:1"));
}

TEST(blur) {
  check_all_formats("op=blur");
  check_layouts(67, 45, "op=blur sigma=0.2");
  check_layouts(67, 45, "op=blur sigma=8");
}

TEST(reflect) {
  check_all_formats("op=reflect");
  check_layouts(67, 45, "op=reflect flip=vertical");
  check_layouts(67, 45, "op=reflect flip=both");
}

TEST(video_direction) {
  check_all_formats("video-direction=90l");
  FOR_EACH (direction, direction_names) {
    g_autofree char *properties = g_strdup_printf("video-direction=%s", *direction);
    check_layouts(67, 44, properties);
  }
}

TEST(rotate) {
  check_all_formats("op=rotate angle=30 fill-color=0x80c04020");
  check_all_formats("op=rotate angle=-110 canvas=expand interpolation=cubic");
  check_layouts(67, 45, "op=rotate angle=7 interpolation=nearest");
  check_layouts(67, 45, "op=rotate angle=200 interpolation=lanczos");
  check_layouts(67, 44, "op=rotate canvas=keep");
}

TEST(rotate_is_rigid_on_the_display) {
  FOR_EACH (format, storage_kinds) {
    job_check(JOB(*format, 60, 45, "op=rotate angle=40", .fields = "pixel-aspect-ratio=16/15"));
    job_check(JOB(*format, 60, 45, "op=rotate angle=40 canvas=expand video-direction=90r",
                  .fields = "pixel-aspect-ratio=1/2"));
  }
}

TEST(scale) {
  check_all_formats("op=scale scale-factor=0.37");
  check_all_formats("op=scale scale-factor=2.3 interpolation=lanczos");
  check_layouts(67, 45, "op=scale scale-factor=1.7");
  check_layouts(67, 45, "op=scale scale-factor=0.6 interpolation=nearest");
  check_layouts(67, 45, "op=scale scale-factor=3 interpolation=nearest");
  check_layouts(67, 45, "op=scale scale-factor=0.6 interpolation=cubic");
  check_layouts(67, 45, "op=scale scale-factor=2 interpolation=cubic");
  check_layouts(67, 45, "op=scale scale-factor=0.3 interpolation=lanczos");
}

TEST(letterbox) {
  FOR_EACH (format, all_formats)
    job_check(JOB(format->name, 67, 45, "op=scale fill-color=0x7f20c0e0",
                  .downstream = "width=50,height=51"));
  FOR_EACH (format, storage_kinds)
    job_check(JOB(*format, 45, 67, "op=scale", .downstream = "width=99,height=40"));
}

TEST(translate) {
  check_all_formats("op=translate offset-x=7 offset-y=-3 fill-color=0x40ff8000");
  check_layouts(67, 45, "op=translate offset-x=-5 offset-y=9");
  check_layouts(67, 45, "op=translate offset-x=2147483647 offset-y=-2147483648");
}

TEST(chroma_site_is_honoured) {
  static const char *const sites[] = {"chroma-site=jpeg", "chroma-site=mpeg2",
                                      "chroma-site=cosited"};
  static const char *const steps[] = {"op=scale scale-factor=2.5", "op=scale scale-factor=0.4",
                                      "op=rotate angle=100"};
  FOR_EACH (site, sites) {
    FOR_EACH (step, steps)
      job_check(JOB("NV12", 40, 30, *step, .fields = *site));
    job_check(JOB("Y42B", 41, 31, "op=rotate", .fields = *site));
    job_check(JOB("UYVY", 40, 30, "op=rotate angle=-90", .fields = *site));
  }
  job_check(JOB("I420", 16, 576, "op=scale scale-factor=2"));
  job_check(JOB("I420", 16, 578, "op=scale scale-factor=0.5"));
}

TEST(operations_run_in_one_order) {
  check_all_formats("op=translate+scale+rotate+reflect+blur+negate+crop+redact "
                    "regions=\"<<9,9,30,20>>\" crop-left=5 crop-top=2 sigma=0.8 "
                    "video-direction=90r angle=12 scale-factor=1.4 offset-x=-4 offset-y=3 "
                    "fill-color=0xff3060c0");
}

TEST(exact_moves_combine) {
  check_layouts(67, 45, "op=reflect+rotate video-direction=90r");
  check_layouts(67, 45,
                "op=crop+negate+reflect+rotate+translate crop-left=3 crop-top=1 offset-x=3");
  check_layouts(67, 45, "op=scale+negate+reflect scale-factor=8 interpolation=nearest");
}

TEST(odd_sizes_stay_inside_their_buffers) {
  static const char *const formats[] = {"YUY2", "I420", "NV12", "v210"};
  static const int sizes[][2] = {{1, 1}, {3, 3}, {33, 17}, {1001, 751}};
  FOR_EACH (format, formats)
    FOR_EACH (size, sizes) {
      int width = (*size)[0], height = (*size)[1];
      Layout tight = {.custom = TRUE};
      FOR_EACH (op, each_op)
        job_check(JOB(*format, width, height, *op, .input = tight, .output = tight));
      if (width > 1)
        job_check(JOB(*format, width, height, "op=crop crop-left=1 crop-top=1 crop-right=1",
                      .input = tight, .output = tight));
    }
}

CPU_TEST(instruction_sets_give_the_same_bytes) {
  FOR_EACH (format, storage_kinds)
    FOR_EACH (op, each_op) {
      const Job *job = JOB(*format, 203, 37, *op);
      g_autoptr(Image) input = job_input(job);
      g_autoptr(Image) expected = job_check_image(job, input);
      FOR_EACH (isa, cpu_isas)
        assert_isa_agrees(job, input, *isa, expected);
    }
}

CUDA_TEST(general_kernels_give_the_same_bytes) {
  force_kernels("general");
  FOR_EACH (op, each_op)
    check_layouts(203, 37, *op);
  force_kernels(NULL);
}
