/* Prints a digest of what the CPU back end makes of each of many jobs, for comparing two builds.
 * The oracle cannot see a difference in a plan, whose taps, matrices and curves come from floating
 * point and libm. Random draws are statements of their own, since compilers order arguments
 * differently. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

#include <stdio.h>

static void print_digest(const char *name, GstSample *owned) {
  g_autoptr(GstSample) sample = owned;
  g_autoptr(Image) image = image_from_sample(sample);
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
  for (const Channel *c = image->channels; c < image->channels + image->format->n_channels; c++)
    g_checksum_update(checksum, (const guchar *)c->samples,
                      (gssize)sizeof *c->samples * c->width * c->height);
  printf("%s %dx%d %s\n", g_checksum_get_string(checksum), image->width, image->height, name);
}

static void print_job(const Job *job) {
  g_autoptr(Image) input = job_input(job);
  g_autofree char *name = g_strjoin(" ", job->format, job->fields ?: "", job->properties,
                                    job->to ?: job->format, job->downstream ?: "", NULL);
  print_digest(name, job_run(job, input, "cpu"));
}

static void print_filters(GRand *rand, const char *format) {
  static const char *const interpolations[] = {"nearest", "linear", "cubic", "lanczos"};
  FOR_EACH(interpolation, interpolations) {
    double sigma = g_rand_int_range(rand, 20, 1200) / 100.0;
    double angle = g_rand_int_range(rand, -36000, 36000) / 100.0;
    double factor = g_rand_int_range(rand, 100, 2500) / 1000.0;
    double zoom = g_rand_int_range(rand, 100, 300) / 100.0;
    static const char *const ops[] = {"blur", "rotate", "scale"};
    FOR_EACH(op, ops) {
      g_autofree char *properties =
          g_strdup_printf("op=%s interpolation=%s sigma=%g angle=%g scale-factor=%g zoom=%g", *op,
                          *interpolation, sigma, angle, factor, zoom);
      print_job(JOB(format, 131, 47, properties));
    }
  }
  print_job(JOB(format, 131, 47,
                "op=redact+negate+reflect redact-style=blur regions=<<5,3,90,40>> "
                "video-direction=90r"));
}

static void print_colours(void) {
  static const char *const sources[] = {
      "colorimetry=bt601",     "colorimetry=bt709",
      "colorimetry=bt2020",    "colorimetry=bt2100-hlg",
      "colorimetry=bt2100-pq", "colorimetry=bt2100-pq,content-light-level=(string)4000:100",
  };
  /* GStreamer's range:matrix:transfer:primaries. */
  static const char *const targets[][2] = {{"NV12", "colorimetry=bt709"},
                                           {"Y444_16LE", "colorimetry=bt709"},
                                           {"RGBA64_LE", "colorimetry=sRGB"},
                                           {"RGBA64_LE", "colorimetry=(string)1:1:1:1"}};
  FOR_EACH(source, sources)
  FOR_EACH(target, targets)
  print_job(CONVERSION("P016_LE", (*target)[0], 256, 128, "", .fields = *source,
                       .downstream = (*target)[1]));
  FOR_EACH(format, bayer_formats)
  print_job(CONVERSION(format->name, "RGB", 131, 47, "black-level=9"));
}

/* Deep in the set, one rounding that differs changes pixels. */
static void print_mandelbrot(const char *format, const char *span) {
  g_autofree char *launch = g_strdup_printf(
      "cudamandelbrotsrc backend=cpu center-x=-0.743643887 center-y=0.131825904 span=%s", span);
  g_autoptr(GstCaps) caps = video_caps(format, 96, 64, NULL);
  GstHarness *harness = gst_harness_new_parse(launch);
  gst_harness_set_sink_caps(harness, gst_caps_ref(caps));
  gst_harness_set_blocking_push_mode(harness);
  gst_harness_play(harness);
  g_autoptr(GstBuffer) frame = gst_harness_pull(harness);
  print_digest(launch, gst_sample_new(frame, caps, NULL, NULL));
  gst_harness_teardown(harness);
}

int main(void) {
  gst_init(NULL, NULL);
  g_autoptr(GRand) rand = g_rand_new_with_seed(1);
  FOR_EACH(format, storage_kinds)
  print_filters(rand, *format);
  FOR_EACH(format, all_formats) {
    print_job(CONVERSION(format->name, "NV12", 131, 47, ""));
    print_job(CONVERSION(format->name, "BGRx", 131, 47, ""));
    print_job(CONVERSION("I420", format->name, 131, 47, ""));
  }
  print_colours();
  print_mandelbrot("RGBA", "3");
  print_mandelbrot("RGBA", "1e-6");
  print_mandelbrot("NV12", "1e-3");
  return 0;
}
