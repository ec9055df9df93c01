/* Times the kernels on frames that are already on the GPU, beside NPP and a plain copy.
 *
 *   bench-kernels [table] [conversions] [corrections] [alpha] [tensors] [pairs] [blurs] [boxes]
 *                 [sweep]
 *   bench-kernels FORMAT WIDTH HEIGHT PROPERTIES [OUT_WIDTH OUT_HEIGHT] */
#include "peer-npp.h"

#include "cuda/schedule/boxes.h"
#include "cuda/schedule/program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* So many frames in rotation that none is still in the cache when its turn comes again. */
enum { FRAMES = 16, LAUNCHES = 2 * FRAMES, REPLAYS = 7 };

static CifGpu gpu;
static cudaStream_t stream;
static CifBlock inputs, outputs, scratch, tables, stats;
static CifBoxTables box_tables;
static CifDeviceBoxes boxes;

typedef struct {
  Prepared prepared;
  CifProgram *program;
  size_t input_bytes, output_bytes; /* from one frame to the next */
} Bench;

/* Starts one frame; FALSE if it cannot be done that way. */
typedef gboolean (*Launch)(const Bench *bench, const CifProgramMemory *memory, int way);

static CifProgramMemory memory_of(const Bench *bench, int frame) {
  CifProgramMemory memory = {.scratch = scratch.data,
                             .tables = tables.data,
                             .boxes = boxes.lists,
                             .items = (const struct CifItem *)boxes.memory.data,
                             .n_items = boxes.n_items,
                             .stats = (void *)stats.data};
  cif_frame_lay_out(&memory.input, &bench->prepared.input.size,
                    inputs.data + frame * bench->input_bytes);
  cif_frame_lay_out(&memory.output, &bench->prepared.output.size,
                    outputs.data + frame * bench->output_bytes);
  return memory;
}

static size_t copy_bytes(const Bench *bench) {
  return (bench->input_bytes + bench->output_bytes) / 2;
}

static gboolean launch_ours(const Bench *bench, const CifProgramMemory *memory, int way) {
  CHECK(cif_program_run(bench->program, &gpu, memory, stream));
  return TRUE;
}

/* It reads and writes as many bytes in all as the work does. */
static gboolean launch_copy(const Bench *bench, const CifProgramMemory *memory, int way) {
  size_t bytes = copy_bytes(bench);
  size_t offset = (memory->input.planes[0].data - inputs.data) / bench->input_bytes * bytes;
  CHECK(cudaMemcpyAsync(outputs.data + offset, inputs.data + offset, bytes,
                        cudaMemcpyDeviceToDevice, stream));
  return TRUE;
}

static gboolean launch_memset(const Bench *bench, const CifProgramMemory *memory, int way) {
  CHECK(cudaMemsetAsync(memory->output.planes[0].data, 0x5a, bench->output_bytes, stream));
  return TRUE;
}

static gboolean launch_npp(const Bench *bench, const CifProgramMemory *memory, int way) {
  return npp_run(way, &bench->prepared, memory->input.planes, memory->output.planes, scratch.data,
                 stream);
}

/* Microseconds a frame, replayed from a graph so that the CPU's launch time stays out. */
static double time_launches(const Bench *bench, Launch launch, int way) {
  CifProgramMemory memory = memory_of(bench, 0);
  if (!launch(bench, &memory, way))
    return INFINITY;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaEvent_t start, end;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  for (int i = 0; i < LAUNCHES; i++) {
    memory = memory_of(bench, i % FRAMES);
    launch(bench, &memory, way);
  }
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&replay, graph, 0));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  double times[REPLAYS];
  for (int i = 0; i < REPLAYS; i++) {
    float milliseconds = 0;
    CHECK(cudaEventRecord(start, stream));
    CHECK(cudaGraphLaunch(replay, stream));
    CHECK(cudaEventRecord(end, stream));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    times[i] = 1000.0 * milliseconds / LAUNCHES;
  }
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(end));
  CHECK(cudaGraphExecDestroy(replay));
  CHECK(cudaGraphDestroy(graph));
  return median(times, REPLAYS);
}

static void reserve(CifBlock *block, size_t size) {
  g_assert_true(cif_block_reserve_device(block, size, stream, NULL));
}

/* Copies between a buffer and a frame on the device. */
static void transfer(GstBuffer *buffer, const CifVideo *video, const CifFrame *device,
                     gboolean uploads) {
  CifMapping mapping;
  CifFrame host;
  g_assert_true(cif_mapping_begin(&mapping, &host, buffer, video,
                                  uploads ? GST_MAP_READ : GST_MAP_WRITE, NULL, NULL));
  CHECK(cif_frame_copy_async(uploads ? device : &host, uploads ? &host : device, &video->size, NULL,
                             stream));
  CHECK(cudaStreamSynchronize(stream));
  cif_mapping_end(&mapping);
}

static Bench bench_new(Work work) {
  enum { NPP_KERNEL_BYTES = 4096, FRAME_ALIGNMENT = 512 };
  Bench bench = {.prepared = work_prepare(work)};
  bench.program = cif_program_new(bench.prepared.plan, &gpu, NULL);
  bench.input_bytes = GST_ROUND_UP_N(cif_frame_bytes(&bench.prepared.input.size), FRAME_ALIGNMENT);
  bench.output_bytes =
      GST_ROUND_UP_N(cif_frame_bytes(&bench.prepared.output.size), FRAME_ALIGNMENT);
  const GByteArray *constants = bench.program->tables;
  reserve(&inputs, FRAMES * MAX(bench.input_bytes, copy_bytes(&bench)));
  reserve(&outputs, FRAMES * MAX(bench.output_bytes, copy_bytes(&bench)));
  reserve(&scratch, MAX(bench.program->scratch_bytes, bench.input_bytes + NPP_KERNEL_BYTES));
  reserve(&tables, bench.program->table_bytes + 1);
  reserve(&stats, CIF_MAX_CHANNELS * sizeof(CifComponentStats));
  CHECK(cudaMemcpyAsync(tables.data, constants->data, constants->len, cudaMemcpyHostToDevice,
                        stream));
  g_assert_true(cif_boxes_upload(&box_tables, &boxes, bench.prepared.plan, bench.prepared.boxes,
                                 stream, NULL));
  CHECK(cudaMemsetAsync(outputs.data, 0xa5, FRAMES * bench.output_bytes, stream));
  CifProgramMemory first = memory_of(&bench, 0);
  transfer(bench.prepared.noise, &bench.prepared.input, &first.input, TRUE);
  for (int frame = 1; frame < FRAMES; frame++)
    CHECK(cudaMemcpyAsync(inputs.data + frame * bench.input_bytes, inputs.data, bench.input_bytes,
                          cudaMemcpyDeviceToDevice, stream));
  first.lacks_fragments = true;
  CHECK(cif_program_run(bench.program, &gpu, &first, stream));
  return bench;
}

static void bench_clear(Bench *bench) {
  cif_program_free(bench->program);
  prepared_clear(&bench->prepared);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

static const char *check_last(const Bench *bench) {
  g_autoptr(GstBuffer) got = gst_buffer_new_allocate(NULL, bench->prepared.output.info.size, NULL);
  CifProgramMemory last = memory_of(bench, FRAMES - 1);
  transfer(got, &bench->prepared.output, &last.output, FALSE);
  return prepared_check(&bench->prepared, got);
}

/* Prints our time as a table cell, marked if the pixels are wrong. */
static double print_ours(const Bench *bench) {
  double time = time_launches(bench, launch_ours, 0);
  printf(" %.1f%s |", time, check_last(bench));
  return time;
}

typedef struct {
  const char *name;
  Work work; /* without a format */
} Row;

static const Row TABLE[] = {
    {"negate", {NULL, UHD, "op=negate", 0, 0}},
    {"mirror", {NULL, UHD, "op=reflect", 0, 0}},
    {"quarter turn", {NULL, UHD, "op=rotate", 0, 0}},
    {"rotate 30, linear", {NULL, UHD, "op=rotate angle=30", 0, 0}},
    {"rotate 30, cubic", {NULL, UHD, "op=rotate angle=30 interpolation=cubic", 0, 0}},
    {"4K to 720p, linear", {NULL, UHD, "op=scale", 1280, 720}},
    {"1080p to 4K, linear", {NULL, FHD, "op=scale", UHD}},
    {"1080p to 4K, lanczos", {NULL, FHD, "op=scale interpolation=lanczos", UHD}},
    {"blur, sigma 1", {NULL, UHD, "op=blur sigma=1", 0, 0}},
    {"blur, sigma 2", {NULL, UHD, "op=blur sigma=2", 0, 0}},
    {"blur, sigma 8", {NULL, UHD, "op=blur sigma=8", 0, 0}},
};

#define LENS                                                                                       \
  "op=undistort camera-matrix=<3215,3215,1920,1080> distortion=<-0.27,-0.04,0.002,0,0.24>"

static const Row CORRECTIONS[] = {
    {"lens, linear", {NULL, UHD, LENS, 0, 0}},
    {"lens, cubic", {NULL, UHD, LENS " interpolation=cubic", 0, 0}},
    {"perspective, linear",
     {NULL, UHD, "op=perspective corners=<<300,20>,<3540,20>,<3840,2160>,<0,2160>>", 0, 0}},
    {"adjust", {NULL, UHD, "op=adjust contrast=1.2 saturation=1.3", 0, 0}},
    {"adjust with a gamma", {NULL, UHD, "op=adjust gamma=1.5", 0, 0}},
    {"blur, sigma 1", {NULL, UHD, "op=blur sigma=1", 0, 0}},
    {"sharpen, sigma 1", {NULL, UHD, "op=sharpen", 0, 0}},
};

#define TWO_BOXES "regions=<<99,99,400,400>,<900,500,90,120>>"

static const Row VARIANTS[] = {
    {"crop 3, negate", {NULL, UHD, "op=crop+negate crop-left=3 crop-top=1", 0, 0}},
    {"translate 37, 11", {NULL, UHD, "op=translate offset-x=37 offset-y=11", 0, 0}},
    {"crop 3, quarter turn", {NULL, UHD, "op=crop+rotate crop-left=3 crop-top=1", 0, 0}},
    {"rotate 3, linear", {NULL, UHD, "op=rotate angle=3", 0, 0}},
    {"rotate 45, linear", {NULL, UHD, "op=rotate angle=45", 0, 0}},
    {"rotate 80, linear", {NULL, UHD, "op=rotate angle=80", 0, 0}},
    {"rotate 30, nearest", {NULL, UHD, "op=rotate angle=30 interpolation=nearest", 0, 0}},
    {"4K to 1080p, linear", {NULL, UHD, "op=scale", FHD}},
    {"4K to 3001x1688, cubic", {NULL, UHD, "op=scale interpolation=cubic", 3001, 1688}},
    {"4K to 720p, lanczos", {NULL, UHD, "op=scale interpolation=lanczos", 1280, 720}},
    {"4K to 720p, nearest", {NULL, UHD, "op=scale interpolation=nearest", 1280, 720}},
    {"4K to 640x640 letterbox", {NULL, UHD, "op=scale", 640, 640}},
    {"4K to 256x144", {NULL, UHD, "op=scale", 256, 144}},
    {"4K to 64x36", {NULL, UHD, "op=scale", 64, 36}},
    {"1001x563 to 4K, linear", {NULL, 1001, 563, "op=scale", UHD}},
    {"crop 3, negate, blur 2", {NULL, UHD, "op=crop+negate+blur crop-left=3", 0, 0}},
    {"blur, sigma 3.7", {NULL, UHD, "op=blur sigma=3.7", 0, 0}},
    {"blur, sigma 20", {NULL, UHD, "op=blur sigma=20", 0, 0}},
    {"blur, sigma 50", {NULL, UHD, "op=blur sigma=50", 0, 0}},
    {"blur, sigma 100", {NULL, UHD, "op=blur sigma=100", 0, 0}},
    {"redact 2 boxes", {NULL, UHD, "op=redact " TWO_BOXES, 0, 0}},
    {"blur 2 boxes", {NULL, UHD, "op=redact redact-style=blur " TWO_BOXES, 0, 0}},
    {"negate, post-stats", {NULL, UHD, "op=negate post-stats=true", 0, 0}},
};

static void print_table(const char *format, const Row *rows, gsize count) {
  static const char *const columns[] = {"Work", "Ours, µs", "NPP, µs", "Times faster",
                                        "Copies' time"};
  g_auto(Bench) plain = bench_new((Work){format, UHD, "op=negate", 0, 0});
  double copy = time_launches(&plain, launch_copy, 0);
  g_autofree char *title =
      g_strdup_printf("%s; a device copy of a 4K frame takes %.1f µs", format, copy);
  print_header(title, columns, G_N_ELEMENTS(columns));
  for (const Row *row = rows; row < rows + count; row++) {
    Work work = row->work;
    work.format = format;
    g_auto(Bench) bench = bench_new(work);
    printf("| %s |", row->name);
    double ours = print_ours(&bench), npp = INFINITY;
    for (int way = 0; way < NPP_WAYS; way++)
      npp = fmin(npp, time_launches(&bench, launch_npp, way));
    if (isinf(npp))
      printf(" skipped | | %.2f |\n", ours / copy);
    else
      printf(" %.1f | %.1f | %.2f |\n", npp, npp / ours, ours / copy);
  }
}

static void print_enlargement(void) {
  static const char *const columns[] = {"Input", "Launches", "Ours, µs", "memset, µs", "Ratio"};
  print_header("Enlarge x8, negate and reflect", columns, G_N_ELEMENTS(columns));
  const Work works[] = {{"GRAY8", 480, 270, NULL, 0, 0},
                        {"GRAY8", 1001, 751, NULL, 0, 0},
                        {"RGBA", 480, 270, NULL, 0, 0}};
  for (gsize i = 0; i < G_N_ELEMENTS(works); i++) {
    Work work = works[i];
    work.properties = "op=scale+negate+reflect scale-factor=8";
    g_auto(Bench) bench = bench_new(work);
    printf("| %s %dx%d | %u |", work.format, work.width, work.height, bench.program->steps->len);
    double ours = print_ours(&bench), floor = time_launches(&bench, launch_memset, 0);
    printf(" %.1f | %.2f |\n", floor, ours / floor);
  }
}

static void print_cell(Work work) {
  g_auto(Bench) bench = bench_new(work);
  print_ours(&bench);
}

/* One format of each storage; the others differ only in the order of their channels. */
static const char *const FORMATS[] = {"Work", "GRAY8", "GRAY16_BE", "I420",      "NV12", "Y42B",
                                      "Y444", "YUY2",  "P010_10LE", "I420_10LE", "RGB",  "RGBA"};

static void print_formats(const Row *rows, gsize count) {
  for (const Row *row = rows; row < rows + count; row++) {
    printf("| %s |", row->name);
    for (gsize i = 1; i < G_N_ELEMENTS(FORMATS); i++) {
      Work work = row->work;
      work.format = FORMATS[i];
      print_cell(work);
    }
    printf("\n");
  }
}

static void print_alpha_rows(const Row *rows, gsize count) {
  static const char *const formats[] = {"RGBx", "RGBA", "RGBA,translucent=true"};
  for (const Row *row = rows; row < rows + count; row++) {
    if (!strstr(row->work.properties, "blur") && !strstr(row->work.properties, "scale") &&
        !strstr(row->work.properties, "angle"))
      continue;
    double times[G_N_ELEMENTS(formats)];
    printf("| %s |", row->name);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
      Work work = row->work;
      work.format = formats[i];
      g_auto(Bench) bench = bench_new(work);
      times[i] = print_ours(&bench);
    }
    printf(" %.2f | %.2f |\n", times[1] / times[0], times[2] / times[1]);
  }
}

static void print_alpha(void) {
  static const char *const columns[] = {"Work",        "RGBx, µs",      "Opaque RGBA",
                                        "Translucent", "Opaque / RGBx", "Translucent / opaque"};
  print_header("Weighting by alpha", columns, G_N_ELEMENTS(columns));
  print_alpha_rows(TABLE, G_N_ELEMENTS(TABLE));
  print_alpha_rows(VARIANTS, G_N_ELEMENTS(VARIANTS));
}

static void print_blurs(void) {
  static const char *const columns[] = {"Sigma", "GRAY8", "NV12", "RGBA"};
  static const int sigmas[] = {8, 12, 18, 20, 23, 25, 28, 32, 40};
  print_header("Blurs at 4K, where the kernel changes; µs", columns, G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(sigmas); i++) {
    g_autofree char *properties = g_strdup_printf("op=blur sigma=%d", sigmas[i]);
    printf("| %d |", sigmas[i]);
    for (gsize k = 1; k < G_N_ELEMENTS(columns); k++)
      print_cell((Work){columns[k], UHD, properties, 0, 0});
    printf("\n");
  }
}

static void print_many_boxes(void) {
  static const char *const styles[] = {"fill", "blur"};
  static const int counts[] = {200, 10000};
  for (int i = 0; i < 4; i++) {
    g_autofree char *regions = scattered_boxes(counts[i % 2], 0);
    g_autofree char *name = g_strdup_printf("1080p, %s %d boxes", styles[i / 2], counts[i % 2]);
    g_autofree char *properties =
        g_strdup_printf("op=redact redact-style=%s regions=%s", styles[i / 2], regions);
    print_formats(&(Row){name, {NULL, FHD, properties, 0, 0}}, 1);
  }
}

static void print_sizes(void) {
  static const char *const columns[] = {"Work",      "640x480",   "1001x751",
                                        "1920x1080", "3839x2161", "7680x4320"};
  print_header("NV12 at other sizes, with the same ratios; µs", columns, G_N_ELEMENTS(columns));
  for (const Row *row = TABLE; row < TABLE + G_N_ELEMENTS(TABLE); row++) {
    printf("| %s |", row->name);
    for (gsize i = 1; i < G_N_ELEMENTS(columns); i++) {
      char *rest = NULL;
      int width = (int)strtol(columns[i], &rest, 10), height = (int)strtol(rest + 1, NULL, 10);
      Work from = row->work;
      print_cell((Work){"NV12", from.width * width / 3840, from.height * height / 2160,
                        from.properties, from.out_width * width / 3840,
                        from.out_height * height / 2160});
    }
    printf("\n");
  }
}

static void print_conversions(int width, int height) {
  static const char *const columns[] = {"Work",         "Launches", "Ours, µs",    "Copy, µs",
                                        "Copies' time", "NPP, µs",  "Times faster"};
  static const char *const rows[][3] = {
      {"NV12 to RGB", "NV12>RGB", ""},
      {"NV12 to BGRx", "NV12>BGRx", ""},
      {"NV12 to BGRx, mirrored", "NV12>BGRx", "op=reflect"},
      {"NV12 to RGB, cropped, negated", "NV12>RGB", "op=crop+negate crop-left=3 crop-top=1"},
      {"NV12 to I420", "NV12>I420", ""},
      {"NV12, BT.709 to BT.601", "NV12>NV12,colorimetry=bt601", ""},
      {"RGB to I420", "RGB>I420", ""},
      {"BGRx to NV12", "BGRx>NV12", ""},
      {"RGB to BGRA", "RGB>BGRA", ""},
      {"YUY2 to RGB", "YUY2>RGB", ""},
      {"YUY2 to NV12", "YUY2>NV12", ""},
      {"YUY2 to GRAY8, negated", "YUY2>GRAY8", "op=negate"},
      {"P010 to NV12", "P010_10LE>NV12", ""},
      {"v210 to P010", "v210>P010_10LE", ""},
      {"12-bit grey to GRAY8", "GRAY16_LE>GRAY8", "white-level=4095"},
      {"Bayer to RGB", "rggb>RGB", ""},
      {"12-bit Bayer to RGB", "rggb12le>RGB", ""},
      {"Bayer to NV12", "rggb>NV12", ""},
      {"12-bit Bayer to NV12", "rggb12le>NV12", ""},
      {"HDR10 to SDR NV12", "P010_10LE,colorimetry=bt2100-pq>NV12", ""},
      {"HLG to SDR NV12", "P010_10LE,colorimetry=bt2100-hlg>NV12", ""},
      {"HDR10 to SDR BGRx", "P010_10LE,colorimetry=bt2100-pq>BGRx", ""},
  };
  g_autofree char *title = g_strdup_printf("Conversions of %dx%d", width, height);
  print_header(title, columns, G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
    g_auto(Bench) bench = bench_new((Work){rows[i][1], width, height, rows[i][2], 0, 0});
    printf("| %s | %u |", rows[i][0], bench.program->steps->len);
    double ours = print_ours(&bench), copy = time_launches(&bench, launch_copy, 0);
    double npp = time_launches(&bench, launch_npp, 0);
    printf(" %.1f | %.2f |", copy, ours / copy);
    printf(isinf(npp) ? " | |\n" : " %.1f | %.1f |\n", npp, npp / ours);
  }
}

/* One format of each storage and subsampling. */
static void print_pairs(void) {
  static const char *const formats[] = {"From",      "GRAY8",      "GRAY16_BE", "I420", "NV12",
                                        "NV16",      "A420",       "YUY2",      "AYUV", "P010_10LE",
                                        "I422_12LE", "v210",       "Y444_16LE", "RGB",  "BGRA",
                                        "GBR",       "RGB10A2_LE", "RGBA64_BE", "rggb", "rggb12le"};
  enum { N_OUTPUTS = G_N_ELEMENTS(formats) - 2 };
  print_header("Pairs of formats at 4K, in copies' time", formats, N_OUTPUTS);
  for (gsize from = 1; from < G_N_ELEMENTS(formats); from++) {
    printf("| %s |", formats[from]);
    for (gsize to = 1; to < N_OUTPUTS; to++) {
      g_autofree char *pair = g_strconcat(formats[from], ">", formats[to], NULL);
      g_auto(Bench) bench = bench_new((Work){pair, UHD, "", 0, 0});
      double ours = time_launches(&bench, launch_ours, 0);
      const char *mark = check_last(&bench);
      printf(" %.2f%s |", ours / time_launches(&bench, launch_copy, 0), mark);
    }
    printf("\n");
  }
}

static void print_tensors(void) {
  static const char *const columns[] = {"Work", "Launches", "Ours, µs", "memset of the tensor, µs"};
  g_autofree char *regions = detected_boxes(32, 0);
  g_autofree char *crops =
      g_strconcat("width=224 height=224 add-borders=false source=regions regions=", regions, NULL);
  const Row rows[] = {
      {"1080p NV12 to a 640x640 float32 letterbox",
       {"NV12>tensor", FHD, "width=640 height=640", 0, 0}},
      {"The same from 4K", {"NV12>tensor", UHD, "width=640 height=640", 0, 0}},
      {"1080p NV12 to 640x640 float16",
       {"NV12>tensor", FHD, "width=640 height=640 type=float16", 0, 0}},
      {"1080p NV12 to 640x640 uint8, NHWC",
       {"NV12>tensor", FHD, "width=640 height=640 type=uint8 layout=nhwc", 0, 0}},
      {"1080p P010 to 640x640 float32", {"P010_10LE>tensor", FHD, "width=640 height=640", 0, 0}},
      {"32 boxes of 1080p NV12 to 224x224 float32", {"NV12>tensor", FHD, crops, 0, 0}},
      {"The same of P010", {"P010_10LE>tensor", FHD, crops, 0, 0}},
  };
  print_header("Tensors", columns, G_N_ELEMENTS(columns));
  for (const Row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
    g_auto(Bench) bench = bench_new(row->work);
    printf("| %s | %u |", row->name, bench.program->steps->len);
    print_ours(&bench);
    printf(" %.1f |\n", time_launches(&bench, launch_memset, 0));
  }
}

static int number(const char *text) {
  return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv) {
  gpu = benchmark_init()->gpu;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const char *const *words = (const char *const *)argv + 1;
  if (argc == 5 || argc == 7) {
    print_cell((Work){words[0], number(words[1]), number(words[2]), words[3],
                      argc == 7 ? number(words[4]) : 0, argc == 7 ? number(words[5]) : 0});
    printf("\n");
  }
  if (argc == 1 || g_strv_contains(words, "table")) {
    print_table("GRAY8", TABLE, G_N_ELEMENTS(TABLE));
    print_table("RGBA", TABLE, G_N_ELEMENTS(TABLE));
    print_enlargement();
  }
  if (argc == 1 || g_strv_contains(words, "conversions"))
    print_conversions(UHD);
  static const char *const corrected[] = {"GRAY8", "RGBA", "NV12", "YUY2"};
  for (gsize i = 0;
       i < G_N_ELEMENTS(corrected) && (argc == 1 || g_strv_contains(words, "corrections")); i++)
    print_table(corrected[i], CORRECTIONS, G_N_ELEMENTS(CORRECTIONS));
  if (argc == 1 || g_strv_contains(words, "alpha"))
    print_alpha();
  if (argc == 1 || g_strv_contains(words, "tensors"))
    print_tensors();
  if (g_strv_contains(words, "sweep") || g_strv_contains(words, "blurs"))
    print_blurs();
  if (g_strv_contains(words, "sweep") || g_strv_contains(words, "boxes"))
    print_many_boxes();
  if (g_strv_contains(words, "pairs")) {
    print_conversions(3839, 2161);
    print_pairs();
  }
  if (g_strv_contains(words, "sweep")) {
    print_header("Every kind of format; µs", FORMATS, G_N_ELEMENTS(FORMATS));
    print_formats(TABLE, G_N_ELEMENTS(TABLE));
    print_formats(VARIANTS, G_N_ELEMENTS(VARIANTS));
    print_sizes();
  }
  return benchmark_result();
}
