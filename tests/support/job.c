#include "tests/support/job.h"

#include "tests/support/runner.h"

#define ISA_VARIABLE "CUDAIMGFILTER_CPU_ISA"
#define KERNELS_VARIABLE "CUDAIMGFILTER_KERNELS"

const char *const cpu_isas[] = {"baseline", "avx2", "avx512"};

static void set_variable(const char *name, const char *value) {
  if (value)
    g_setenv(name, value, TRUE);
  else
    g_unsetenv(name);
}

void force_cpu_isa(const char *isa) {
  set_variable(ISA_VARIABLE, isa);
}

void force_kernels(const char *kernels) {
  set_variable(KERNELS_VARIABLE, kernels);
}

static const char *or_empty(const char *text) {
  return text ? text : "";
}

static char *describe_layout(const Layout *layout) {
  if (!layout->custom)
    return g_strdup("default layout");
  return g_strdup_printf("padding %d, offset %d, tail %d%s", layout->padding, layout->offset,
                         layout->tail, layout->separate ? ", separate memories" : "");
}

static char *downstream_fields(const Job *job) {
  const char *others = or_empty(job->downstream);
  return job->to ? g_strconcat("format=", job->to, *others ? "," : "", others, NULL)
                 : g_strdup(others);
}

static void note_job(const Job *job, const char *backend) {
  g_autofree char *input = describe_layout(&job->input);
  g_autofree char *output = describe_layout(&job->output);
  g_autoptr(GstCaps) caps = video_caps(job->format, job->width, job->height, job->fields);
  g_autofree char *upstream = gst_caps_to_string(caps);
  g_autofree char *downstream = downstream_fields(job);
  test_note("%s\n  %s ! cudaimgfilter backend=%s %s ! "
            "video/x-raw%s%s\n  pattern %d, seed %u; input: %s; output: %s; %s=%s %s=%s",
            or_empty(job->label), upstream, backend, job->properties, *downstream ? "," : "",
            downstream, job->pattern, job->seed, job->offered_pool ? "offered pool" : input,
            job->own_output ? "the filter's pool" : output, ISA_VARIABLE,
            or_empty(g_getenv(ISA_VARIABLE)), KERNELS_VARIABLE,
            or_empty(g_getenv(KERNELS_VARIABLE)));
}

Image *job_input(const Job *job) {
  return image_new_pattern(job->format, job->width, job->height, job->pattern, job->seed);
}

static GstBuffer *input_buffer(const Job *job, Rig *rig, const Image *input) {
  /* In passthrough the filter has no pool to offer. */
  g_autoptr(GstBufferPool) pool = job->offered_pool ? rig_offered_pool(rig) : NULL;
  if (!pool)
    return guarded_buffer_from_image(input, &job->input);
  GstBuffer *buffer = pooled_buffer_from_image(pool, input);
  gst_buffer_pool_set_active(pool, FALSE);
  return buffer;
}

GstSample *job_run(const Job *job, const Image *input, const char *backend) {
  note_job(job, backend);
  g_autoptr(Rig) rig = rig_new("backend=%s %s", backend, job->properties);
  g_assert_cmpstr(enum_property(rig->filter, "active-backend"), ==, backend);
  rig->requires_pool = !job->own_output;
  rig->pool_layout = job->output;
  g_autofree char *downstream = downstream_fields(job);
  rig_set_downstream(rig, downstream);
  rig_set_caps(rig, input, job->fields);

  g_autoptr(GstBuffer) buffer = input_buffer(job, rig, input);
  GstSample *output = rig_process(rig, gst_buffer_ref(buffer));
  if (gst_buffer_peek_memory(gst_sample_get_buffer(output), 0) != gst_buffer_peek_memory(buffer, 0))
    assert_spare_samples(output);
  return output;
}

Image *job_expected(const Job *job, const Image *input, GstSample *output) {
  GstCaps *caps = gst_sample_get_caps(output);
  GstVideoInfo info;
  g_assert_true(gst_video_info_from_caps(&info, caps));
  const GstVideoColorimetry *stated = &info.colorimetry;
  Siting siting = siting_of(gst_caps_get_structure(caps, 0));
  static const char *const site_names[2][2] = {{"jpeg", "v-cosited"}, {"mpeg2", "cosited"}};
  /* Later fields win, so the reference holds the output to whatever downstream named. */
  g_autofree char *named = downstream_fields(job);
  g_autofree char *downstream =
      g_strdup_printf("colorimetry=(string)%d:%d:%d:%d,chroma-site=%s%s%s", stated->range,
                      stated->matrix, stated->transfer, stated->primaries,
                      site_names[siting.cosited_x][siting.cosited_y], *named ? "," : "", named);
  return reference_filter(input, job->fields, job->properties, downstream);
}

Image *job_check_image(const Job *job, const Image *input) {
  g_autoptr(GstSample) on_cpu = test_on_cuda() ? job_run(job, input, "cpu") : NULL;
  g_autoptr(GstSample) output = job_run(job, input, test_backend());
  g_autoptr(Image) expected = job_expected(job, input, output);
  Image *got = image_from_sample(output);
  assert_image_matches(got, expected);
  if (gst_util_fraction_compare(got->par_n, got->par_d, expected->par_n, expected->par_d) != 0)
    test_fail("expected pixel aspect ratio %d/%d, got %d/%d", expected->par_n, expected->par_d,
              got->par_n, got->par_d);
  if (on_cpu)
    assert_same_frames(output, on_cpu);
  return got;
}

void job_check(const Job *job) {
  g_autoptr(Image) input = job_input(job);
  image_free(job_check_image(job, input));
}

Image *job_check_flat(const Job *job, const int *values) {
  g_autoptr(Image) input =
      image_new_flat(format_named(job->format), job->width, job->height, values);
  return job_check_image(job, input);
}

void assert_isa_agrees(const Job *job, const Image *input, const char *isa, const Image *expected) {
  force_cpu_isa(isa);
  g_autoptr(GstSample) output = job_run(job, input, "cpu");
  force_cpu_isa(NULL);
  g_autoptr(Image) got = image_from_sample(output);
  assert_image_matches(got, expected);
}
