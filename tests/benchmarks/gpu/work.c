#include "work.h"

#include "core/tensor/tensor.h"
#include "cpu/backend.h"
#include "gst/common/interop.h"
#include "gst/common/transform/transform.h"
#include "gst/tensor/tensor-caps.h"

#include <stdio.h>
#include <stdlib.h>

void gst_plugin_cudaimgfilter_register(void);

static int n_wrong;

void check_cuda(cudaError_t status, const char *call) {
  if (status == cudaSuccess)
    return;
  g_printerr("%s: %s\n", call, cudaGetErrorString(status));
  exit(EXIT_FAILURE);
}

CifContext *benchmark_init(void) {
  enum { SKIPPED = 77 };
  g_unsetenv("GST_PLUGIN_PATH");
  gst_init(NULL, NULL);
  gst_plugin_cudaimgfilter_register();
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  g_autoptr(GError) error = NULL;
  CifContext *context = cif_context_get_shared(0, &error);
  if (!context) {
    printf("Skipped: %s\n", error->message);
    exit(SKIPPED);
  }
  struct cudaDeviceProp device;
  CHECK(cudaSetDevice(0));
  CHECK(cudaGetDeviceProperties(&device, 0));
  g_autofree char *version = gst_version_string();
  printf("%s, %u CPU cores, %s\n", device.name, g_get_num_processors(), version);
  return context;
}

int benchmark_result(void) {
  if (n_wrong)
    printf("\n%d timed results had WRONG pixels\n", n_wrong);
  return n_wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

static GstCaps *caps_of(const char *format, int width, int height, gboolean is_cuda_memory) {
  gboolean is_bayer = cif_format_from_bayer(&(CifFormat){0}, format);
  g_autofree char *text = g_strdup_printf(
      "%s%s,format=%s,width=%d,height=%d,framerate=30/1", is_bayer ? CIF_BAYER : CIF_RAW,
      is_cuda_memory ? "(" CIF_CUDA_MEMORY ")" : "", format, width, height);
  return gst_caps_from_string(text);
}

GstCaps *work_input_caps(Work work, gboolean is_cuda_memory) {
  g_autofree char *format = g_strndup(work.format, strcspn(work.format, ">"));
  return caps_of(format, work.width, work.height, is_cuda_memory);
}

gboolean work_is_tensor(Work work) {
  return g_str_has_suffix(work.format, ">tensor");
}

GstCaps *work_output_caps(Work work, int width, int height, gboolean is_cuda_memory) {
  if (work_is_tensor(work))
    return gst_caps_from_string(is_cuda_memory ? CIF_TENSORS "(" CIF_CUDA_MEMORY ")" : CIF_TENSORS);
  const char *arrow = strchr(work.format, '>');
  return caps_of(arrow ? arrow + 1 : work.format, width, height, is_cuda_memory);
}

/* Takes over the reference. */
static CifVideo video_of(GstCaps *owned) {
  g_autoptr(GstCaps) caps = owned;
  CifVideo video;
  g_assert_true(cif_video_from_caps(&video, caps, "frame", NULL));
  return video;
}

static char *random_boxes(int count, int seed, int least, int most) {
  g_autoptr(GRand) rand = g_rand_new_with_seed(count + seed);
  GString *text = g_string_new("<");
  for (int i = 0; i < count; i++) {
    int width = g_rand_int_range(rand, least, most + 1),
        height = g_rand_int_range(rand, least, most + 1);
    int x = g_rand_int_range(rand, 0, 1920 - width), y = g_rand_int_range(rand, 0, 1080 - height);
    g_string_append_printf(text, "<%d,%d,%d,%d>%c", x, y, width, height, i + 1 < count ? ',' : '>');
  }
  return g_string_free(text, FALSE);
}

char *scattered_boxes(int count, int seed) {
  return random_boxes(count, seed, 20, 100);
}

char *detected_boxes(int count, int seed) {
  return random_boxes(count, seed, 50, 400);
}

size_t frame_bytes(const CifVideo *video) {
  size_t bytes = 0;
  for (int i = 0; i < video->size.n_planes; i++)
    bytes += (size_t)video->size.planes[i].row_bytes * video->size.planes[i].rows;
  return bytes;
}

static GstBuffer *noise_new(const CifVideo *video, bool is_translucent) {
  const CifFormat *format = &video->format;
  gsize size = video->info.size;
  bool is_opaque =
      !is_translucent && format->has_alpha && format->n_planes == 1 && format->depth == 8;
  guint64 alpha =
      is_opaque ? 0xff000000ffULL << 8 * cif_format_find(format, CIF_COMPONENT_ALPHA).channel : 0;
  guint64 state = 0x9e3779b97f4a7c15, *words = g_new(guint64, size / 8 + 1);
  for (gsize i = 0; i <= size / 8; i++) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    words[i] = state | alpha;
  }
  return gst_buffer_new_wrapped(words, size);
}

static GstBuffer *run_on_cpu(const Prepared *prepared) {
  CifEngine engine = {.backend = cif_cpu_backend_new(0)};
  CifRun *run = cif_engine_run(
      &engine, prepared->plan, prepared->boxes, gst_buffer_ref(prepared->noise), &prepared->input,
      gst_buffer_new_allocate(NULL, prepared->output.info.size, NULL), &prepared->output, NULL);
  GstBuffer *result = cif_run_finish(run, NULL);
  cif_run_free(run);
  engine.backend->free(engine.backend);
  return result;
}

static CifGeometry geometry_for(const Prepared *prepared, const CifFormat *format, int width,
                                int height) {
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, &prepared->settings, &prepared->input.format,
                                  cif_shape_from_video(&prepared->input.info), format, NULL));
  if (width)
    cif_geometry_scale_to(&geometry, &prepared->settings, (CifShape){width, height, 1, 1}, NULL);
  return geometry;
}

static void plan_filter(Prepared *prepared, Work work) {
  /* Any size stands in for the one that the geometry has yet to find. */
  CifFormat format = video_of(work_output_caps(work, work.width, work.height, FALSE)).format;
  CifGeometry geometry = geometry_for(prepared, &format, work.out_width, work.out_height);
  prepared->output =
      video_of(work_output_caps(work, geometry.output.width, geometry.output.height, FALSE));
  prepared->optics = geometry.optics;
  prepared->plan = cif_plan_new(&prepared->settings, &geometry, prepared->boxes.count > 0, false);
}

static void plan_tensor(Prepared *prepared, Work work) {
  guint n_items = MAX(prepared->boxes.count, 1);
  g_autoptr(GstCaps) any = work_output_caps(work, 0, 0, FALSE);
  g_autoptr(GstCaps) caps =
      cif_tensor_caps_choose(&prepared->settings, &prepared->input, any, FALSE, NULL);
  CifVideo *output = &prepared->output;
  *output = cif_tensor_from_caps(&prepared->settings, &prepared->input, caps);
  cif_video_hold_items(output, n_items);
  CifGeometry geometry =
      geometry_for(prepared, &output->format, output->info.width, output->info.height);
  prepared->plan = cif_plan_new_tensor(&prepared->settings, &geometry, n_items, false);
}

Prepared work_prepare(Work work) {
  g_autofree char *line = g_strconcat(work_is_tensor(work) ? "cudaimgtensor " : "cudaimgfilter ",
                                      work.properties, NULL);
  g_autoptr(GstElement) element = gst_object_ref_sink(gst_parse_launch(line, NULL));
  const CifValues *values = &CIF_TRANSFORM(element)->properties.values;
  const GArray *boxes = values->regions.boxes;
  Prepared prepared = {
      .settings = values->settings,
      .input = video_of(work_input_caps(work, FALSE)),
      .boxes = {g_memdup2(boxes->data, boxes->len * sizeof(CifRect)), boxes->len},
  };
  (work_is_tensor(work) ? plan_tensor : plan_filter)(&prepared, work);
  prepared.noise = noise_new(&prepared.input, strstr(work.format, "translucent=true"));
  prepared.expected = run_on_cpu(&prepared);
  return prepared;
}

void prepared_clear(Prepared *prepared) {
  cif_plan_unref(prepared->plan);
  g_free((gpointer)prepared->boxes.at);
  gst_buffer_unref(prepared->noise);
  gst_buffer_unref(prepared->expected);
}

const char *prepared_check(const Prepared *prepared, GstBuffer *got) {
  const CifFrameSize *size = &prepared->output.size;
  GstBuffer *buffers[] = {got, prepared->expected};
  CifMapping mappings[2];
  CifFrame frames[2];
  for (int i = 0; i < 2; i++)
    g_assert_true(cif_mapping_begin(&mappings[i], &frames[i], buffers[i], &prepared->output,
                                    GST_MAP_READ, NULL, NULL));
  gboolean differs = FALSE;
  for (int i = 0; i < size->n_planes; i++)
    for (int y = 0; y < size->planes[i].rows; y++)
      differs |= memcmp(frames[0].planes[i].data + y * frames[0].planes[i].stride,
                        frames[1].planes[i].data + y * frames[1].planes[i].stride,
                        size->planes[i].row_bytes) != 0;
  for (int i = 0; i < 2; i++)
    cif_mapping_end(&mappings[i]);
  n_wrong += differs;
  return differs ? " WRONG" : "";
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, int count) {
  qsort(values, count, sizeof *values, compare);
  return values[count / 2];
}

void print_header(const char *title, const char *const *columns, int count) {
  printf("\n%s\n\n|", title);
  for (int i = 0; i < count; i++)
    printf(" %s |", columns[i]);
  printf("\n|---|");
  for (int i = 1; i < count; i++)
    printf("---:|");
  printf("\n");
}
