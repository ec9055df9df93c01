/* Few and small cases that reach every kernel, for compute-sanitizer. Each has a new element, whose
 * device memory is no larger than the case needs. */
#include "support/wrap-runtime.h"
#include "tests/support/job.h"
#include "tests/support/pipeline.h"
#include "tests/support/runner.h"
#include "tests/support/tensor.h"

/* One for each size of pixel and of sample. */
static const char *const formats[] = {"NV12",      "RGB",       "RGBx",    "RGBA",     "GRAY16_BE",
                                      "P010_10LE", "I420_12LE", "P016_LE", "RGBA64_LE"};

static const char *const chains[] = {
    "op=crop+negate+reflect+translate crop-left=3 offset-x=5 offset-y=-3 post-stats=true",
    "op=redact+rotate regions=\"<<5,3,60,30>>\"",
    "op=redact+rotate redact-style=blur regions=\"<<5,3,60,30>>\"",
    "op=blur+rotate sigma=1.5 angle=30 interpolation=nearest",
    "op=perspective+sharpen corners=<<2,1>,<135,3>,<137,70>,<-1,69>> interpolation=nearest",
    "op=undistort+adjust camera-matrix=<300,300,70,35> distortion=<0.2,0,0,0> gamma=2",
    "op=undistort+sharpen camera-matrix=<300,300,70,35> distortion=<0.2,0,0,0> interpolation=cubic",
    "op=rotate+scale angle=-100 scale-factor=0.4",
    "op=rotate+scale angle=7 canvas=expand scale-factor=1.3 interpolation=cubic",
};

/* One for each shape of the short tensor-core filter, then for each kind of the long one. */
static const struct {
  const char *format;
  int width, height;
  const char *properties;
} shapes[] = {
    {"GRAY8", 39, 21, "op=scale scale-factor=8"}, {"NV12", 139, 71, "op=scale scale-factor=2"},
    {"RGBA", 139, 71, "op=blur sigma=1"},         {"GRAY8", 139, 71, "op=blur+negate sigma=1"},
    {"RGBA", 139, 71, "op=blur sigma=2"},         {"YUY2", 139, 71, "op=blur sigma=2"},
    {"GRAY8", 139, 71, "op=blur sigma=6"},        {"RGBA", 139, 71, "op=blur sigma=6"},
    {"RGB", 139, 71, "op=blur sigma=6"},          {"RGBA", 139, 171, "op=blur sigma=12"},
    {"RGB", 139, 171, "op=blur sigma=12"},        {"RGBA", 139, 171, "op=blur sigma=17"},
    {"RGB", 139, 171, "op=blur sigma=17"},        {"RGBA", 139, 171, "op=blur sigma=22"},
    {"RGB", 139, 171, "op=blur sigma=22"},        {"P010_10LE", 139, 71, "op=blur sigma=1"},
    {"P010_10LE", 139, 71, "op=blur sigma=6"},    {"GRAY16_BE", 139, 71, "op=blur sigma=6"},
    {"RGBA", 139, 71, "op=blur sigma=3"},

    {"GRAY8", 139, 171, "op=blur sigma=30"},      {"RGBA", 139, 171, "op=blur+negate sigma=30"},
    {"GRAY8", 700, 171, "op=blur sigma=70"},      {"RGBA", 420, 300, "op=blur sigma=70"},
    {"GRAY16_LE", 139, 171, "op=blur sigma=30"},
};

static void run_filters(void) {
  FOR_EACH (format, formats)
    FOR_EACH (chain, chains)
      job_check(JOB(*format, 139, 71, *chain));
  FOR_EACH (shape, shapes)
    job_check(JOB(shape->format, shape->width, shape->height, shape->properties));
  FOR_EACH (shape, shapes)
    if (g_str_equal(shape->format, "RGBA"))
      job_check(JOB("RGBx", shape->width, shape->height, shape->properties));
  /* The other shapes that weigh by alpha. */
  job_check(JOB("RGBA", 139, 171, "op=blur sigma=0.125"));
  job_check(JOB("RGBA", 139, 171, "op=scale scale-factor=0.34"));
  job_check(JOB("RGBA", 39, 21, "op=scale scale-factor=4"));
  job_check(
      JOB("RGBA", 1280, 720, "op=scale add-borders=false", .downstream = "width=90,height=240"));
  job_check(JOB("YUY2", 139, 71, "op=rotate"));
  job_check(JOB("RGBA", 140, 71, "op=negate+reflect flip=both"));
  /* Boxes that wait for each other, and one that is large enough to go in bands. */
  job_check(JOB("RGBA", 139, 71,
                "op=redact redact-style=blur regions=\"<<5,3,20,9>,<0,0,130,70>,<9,9,40,40>>\""));
  job_check(JOB("Y444", 139, 71, "op=blur", .offered_pool = TRUE, .own_output = TRUE));
  /* A lone frame in pinned memory is read and written over the bus. */
  job_check(JOB("GRAY8", 128, 33, "op=negate", .offered_pool = TRUE, .own_output = TRUE));
}

/* Each kind of reader and writer, on rows that end inside a vector and inside a group of v210. */
static void run_conversions(void) {
  static const char *const moves[] = {
      "",
      "op=crop+negate+reflect+translate flip=both crop-left=3 crop-top=1 offset-x=5 offset-y=-3"};
  static const char *const mosaics[] = {"rggb", "gbrg12le", "bggr16be"};
  static const char *const hdr[] = {"colorimetry=bt2100-pq", "colorimetry=bt2100-hlg"};
  static const char *const outputs[] = {"RGB", "BGRx", "NV12"};
  FOR_EACH (move, moves) {
    FOR_EACH (kind, storage_kinds) {
      job_check(CONVERSION(*kind, "xRGB", 139, 19, *move));
      job_check(CONVERSION(*kind, "NV21", 139, 19, *move));
      job_check(CONVERSION("BGR", *kind, 139, 19, *move));
      job_check(CONVERSION("YV12", *kind, 139, 19, *move));
    }
    FOR_EACH (to, outputs) {
      FOR_EACH (mosaic, mosaics)
        job_check(CONVERSION(*mosaic, *to, 139, 19, *move));
      FOR_EACH (kind, hdr)
        job_check(CONVERSION("P010_10LE", *to, 139, 35, *move, .fields = *kind));
    }
  }
  FOR_EACH (mosaic, mosaics) {
    job_check(CONVERSION(*mosaic, "v210", 140, 19, ""));
    job_check(CONVERSION(*mosaic, "YUY2", 140, 19, ""));
  }
  job_check(CONVERSION("NV12", "I420", 139, 19, "", .fields = "colorimetry=bt601",
                       .downstream = "colorimetry=bt709"));
  job_check(CONVERSION("YUY2", "UYVY", 140, 19, "op=adjust gamma=2 hue=0.1"));
  job_check(CONVERSION("I420", "UYVY", 139, 20, "", .fields = "interlace-mode=interleaved"));
  job_check(CONVERSION("GRAY16_LE", "GRAY8", 139, 19, "black-level=256 white-level=40000"));
  job_check(CONVERSION("NV12", "v210", 139, 19, "post-stats=true"));
  job_check(CONVERSION("NV12", "RGB", 139, 71, "op=scale video-direction=90r",
                       .downstream = "width=64,height=64", .pattern = PATTERN_MUTED));
}

static void run_general_filters(void) {
  force_kernels("general");
  FOR_EACH (chain, chains) {
    job_check(JOB("NV12", 67, 35, *chain));
    job_check(JOB("GRAY16_LE", 67, 35, *chain));
  }
  job_check(CONVERSION("NV12", "RGB", 67, 35, "op=reflect"));
  job_check(CONVERSION("grbg", "v210", 67, 35, ""));
  job_check(CONVERSION("P010_10LE", "NV12", 67, 35, "", .fields = "colorimetry=bt2100-pq"));
  force_kernels(NULL);
}

/* Each size of sample and of number. One box has more taps than a block holds at a time. */
static void run_tensors(void) {
  static const char *const inputs[] = {"NV12", "P010_10LE"};
  static const char *const forms[] = {"", "type=float16 layout=nhwc", "type=uint8 color=gray"};
  static const char *const sources[] = {
      "width=70 height=45", "",
      "width=70 height=35 source=regions regions=\"<<5,3,9,30>,<100,50,60,30>>\"",
      "width=5 height=3 interpolation=lanczos source=regions regions=\"<<0,0,139,71>>\""};
  FOR_EACH (format, inputs) {
    g_autoptr(Image) input = image_new_noise(*format, 139, 71, 1);
    FOR_EACH (form, forms)
      FOR_EACH (source, sources) {
        g_autofree char *properties = g_strjoin(" ", *form, *source, NULL);
        gst_sample_unref(tensor_run(JOB(NULL, 0, 0, properties), input));
      }
  }
}

static GstSample *draw(const char *format, const char *backend) {
  g_autoptr(Pipeline) pipeline = pipeline_new(
      "cudamandelbrotsrc backend=%s num-buffers=1 max-iterations=30 ! video/x-raw,format=%s,"
      "width=67,height=35 ! appsink name=out",
      backend, format);
  return pipeline_pull(pipeline);
}

static void run_source(void) {
  static const char *const drawn[] = {"GRAY8", "NV12", "RGBA"};
  FOR_EACH (format, drawn) {
    g_autoptr(GstSample) expected = draw(*format, "cpu");
    g_autoptr(GstSample) got = draw(*format, "cuda");
    assert_same_frames(got, expected);
  }
}

CUDA_TEST(every_kernel_runs_and_is_right) {
  run_filters();
  run_conversions();
  run_general_filters();
  run_tensors();
  run_source();
  g_autofree char *missed = kernels_not_launched();
  if (missed)
    test_fail("no case reaches these kernels (nor can one on a GPU that lacks their "
              "instructions):\n%s",
              missed);
}
