#include "tests/support/tensor.h"

#include "tests/support/runner.h"

#include <math.h>

Rig *tensor_rig_new(const char *backend, const char *properties) {
  g_autofree char *launch =
      g_strdup_printf("cudaimgtensor name=filter backend=%s %s", backend, properties);
  Rig *rig = rig_new_launch(launch);
  gst_harness_set_sink_caps_str(rig->harness, TENSOR_CAPS);
  return rig;
}

static GstSample *run_on(const char *backend, const Job *job, const Image *input) {
  test_note("%s %dx%d %s ! cudaimgtensor backend=%s %s", input->format->name, input->width,
            input->height, job->fields ? job->fields : "", backend, job->properties);
  g_autoptr(Rig) rig = tensor_rig_new(backend, job->properties);
  rig_set_caps(rig, input, job->fields);
  return rig_process(rig, guarded_buffer_from_image(input, &job->input));
}

GstSample *tensor_run(const Job *job, const Image *input) {
  g_autoptr(GstSample) on_cpu = test_on_cuda() ? run_on("cpu", job, input) : NULL;
  GstSample *output = run_on(test_backend(), job, input);
  if (on_cpu)
    assert_same_tensors(output, on_cpu);
  return output;
}

static GBytes *bytes_of(GstSample *sample) {
  GstBuffer *buffer = gst_sample_get_buffer(sample);
  gsize size = gst_buffer_get_size(buffer);
  guint8 *data = g_malloc(size + 1);
  g_assert_cmpuint(gst_buffer_extract(buffer, 0, data, size), ==, size);
  return g_bytes_new_take(data, size);
}

gboolean tensors_are_same(GstSample *a, GstSample *b) {
  g_autoptr(GBytes) first = bytes_of(a), second = bytes_of(b);
  return g_bytes_equal(first, second);
}

void assert_same_tensors(GstSample *got, GstSample *expected) {
  if (!tensors_are_same(got, expected))
    test_fail("a tensor of %zu bytes differs from the expected one of %zu",
              gst_buffer_get_size(gst_sample_get_buffer(got)),
              gst_buffer_get_size(gst_sample_get_buffer(expected)));
}

static double number_at(const char *type, gconstpointer data, gsize index) {
  if (g_str_equal(type, "uint8"))
    return ((const guint8 *)data)[index];
  if (g_str_equal(type, "float32"))
    return ((const float *)data)[index];
  int half = ((const guint16 *)data)[index], exponent = half >> 10 & 31, fraction = half & 1023;
  return ldexp(exponent ? 1024 + fraction : fraction, MAX(exponent, 1) - 25) *
         (half >> 15 ? -1 : 1);
}

Tensor tensor_read(GstSample *sample, gboolean is_nhwc) {
  const GstStructure *caps = gst_caps_get_structure(gst_sample_get_caps(sample), 0);
  g_auto(GStrv) words = g_strsplit(gst_structure_get_string(caps, "dimensions"), ":", -1);
  Tensor tensor = {.type = g_intern_string(gst_structure_get_string(caps, "types")),
                   .channels = (int)g_ascii_strtoll(words[is_nhwc ? 0 : 2], NULL, 10),
                   .height = (int)g_ascii_strtoll(words[is_nhwc + 1], NULL, 10),
                   .width = (int)g_ascii_strtoll(words[is_nhwc], NULL, 10)};
  g_autoptr(GBytes) bytes = bytes_of(sample);
  gsize number_bytes = g_str_equal(tensor.type, "uint8")     ? 1
                       : g_str_equal(tensor.type, "float16") ? 2
                                                             : 4;
  gsize pixels = (gsize)tensor.width * tensor.height, each = pixels * tensor.channels;
  g_assert_cmpuint(g_bytes_get_size(bytes) % (each * number_bytes), ==, 0);
  tensor.n_items = (int)(g_bytes_get_size(bytes) / (each * number_bytes));
  tensor.numbers = g_new(double, tensor.n_items *each);
  for (gsize i = 0; i < tensor.n_items * each; i++) {
    gsize interleaved = i / each * each + i % pixels * tensor.channels + i % each / pixels;
    tensor.numbers[i] =
        number_at(tensor.type, g_bytes_get_data(bytes, NULL), is_nhwc ? interleaved : i);
  }
  return tensor;
}

void tensor_clear(Tensor *tensor) {
  g_free(tensor->numbers);
}

const GValue *items_field(GstSample *sample, const char *name) {
  GstCustomMeta *meta =
      gst_buffer_get_custom_meta(gst_sample_get_buffer(sample), "CudaImgItemsMeta");
  g_assert_nonnull(meta);
  return gst_structure_get_value(gst_custom_meta_get_structure(meta), name);
}
