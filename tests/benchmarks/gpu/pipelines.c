/* Times whole pipelines beside the bus ceiling and GStreamer's own CUDA elements.
 *
 *   bench-pipelines [SECTION ...]     with no section, all but `formats` */
#include "neighbours.h"
#include "rig.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct {
  const char *name, *properties;
} OPS[] = {
    {"negate", "op=negate"},           {"mirror", "op=reflect"},
    {"quarter turn", "op=rotate"},     {"rotate 30", "op=rotate angle=30"},
    {"blur 2.5", "op=blur sigma=2.5"}, {"halve", "op=scale scale-factor=0.5"},
};

/* Prints frames a second and their share of the ceiling as a table cell. */
static void print_share(Work work, Feed feed, const Animation *animated) {
  g_auto(Prepared) prepared = work_prepare(work);
  g_autoptr(Rig) rig = rig_new(work, &prepared, feed, NULL);
  const char *mark = prepared_check(&prepared, rig_result(rig));
  if (animated)
    rig_animate(rig, animated);
  double time = rig_time(rig);
  double ceiling = bus_ceiling(frame_bytes(&prepared.input), frame_bytes(&prepared.output));
  printf(" %.0f (%.0f%%)%s |", 1e6 / time, 100 * ceiling / time,
         animated ? mark : prepared_check(&prepared, rig_result(rig)));
}

static void print_ops(const char *title, const Work *frames, gsize count) {
  const char *columns[1 + G_N_ELEMENTS(OPS)] = {"Frames"};
  for (gsize op = 0; op < G_N_ELEMENTS(OPS); op++)
    columns[1 + op] = OPS[op].name;
  print_header(title, columns, G_N_ELEMENTS(columns));
  for (gsize i = 0; i < count; i++) {
    Work work = frames[i];
    printf("| %s %dx%d |", work.format, work.width, work.height);
    for (gsize op = 0; op < G_N_ELEMENTS(OPS); op++) {
      work.properties = OPS[op].properties;
      print_share(work, FEED_POOL, NULL);
    }
    printf("\n");
  }
}

#define FRAMES(format, ...)                                                                        \
  { format, __VA_ARGS__, "op=reflect", 0, 0 }

static void time_pool(void) {
  static const Work frames[] = {FRAMES("GRAY8", UHD), FRAMES("NV12", UHD), FRAMES("GRAY8", FHD),
                                FRAMES("NV12", FHD)};
  print_ops("From the offered pool: frames a second (share of the bus ceiling)", frames,
            G_N_ELEMENTS(frames));
}

static void time_formats(void) {
  static const Work frames[] = {FRAMES("GRAY16_BE", UHD), FRAMES("I420", UHD), FRAMES("YUY2", UHD),
                                FRAMES("P010_10LE", UHD), FRAMES("RGB", UHD),  FRAMES("RGBA", UHD),
                                FRAMES("I420", FHD),      FRAMES("Y42B", FHD), FRAMES("YUY2", FHD),
                                FRAMES("P010_10LE", FHD), FRAMES("RGB", FHD),  FRAMES("RGBA", FHD)};
  print_ops("Other formats from the offered pool", frames, G_N_ELEMENTS(frames));
}

static char *rising_from_one(int step) {
  return g_strdup_printf("%d.%02d", 1 + step / 20, step % 20 * 5);
}

static char *two_hundred_boxes(int step) {
  return scattered_boxes(200, step);
}

static char *moving_corner(int step) {
  return g_strdup_printf("<<%d.5,60>,<1800,40>,<1900,1060>,<20,1040>>", 100 + step);
}

static void time_animations(void) {
  static const char *const columns[] = {"NV12", "Frames a second (share of the bus ceiling)"};
  static const struct {
    const char *name;
    Work work;
    Animation animation;
  } rows[] = {
      {"4K, zoom, linear", {"NV12", UHD, "op=scale zoom=2", UHD}, {"zoom", rising_from_one}},
      {"4K, zoom, cubic",
       {"NV12", UHD, "op=scale zoom=2 interpolation=cubic", UHD},
       {"zoom", rising_from_one}},
      {"4K, zoom, lanczos",
       {"NV12", UHD, "op=scale zoom=2 interpolation=lanczos", UHD},
       {"zoom", rising_from_one}},
      {"1080p, corners",
       {"NV12", FHD, "op=perspective corners=<<100.5,60>,<1800,40>,<1900,1060>,<20,1040>>", 0, 0},
       {"corners", moving_corner}},
      {"1080p, corners, scaled to a fixed size",
       {"NV12,pixel-aspect-ratio=1/1", FHD,
        "op=perspective+scale add-borders=false corners=<<0,0>,<900,0>,<900,500>,<0,500>>", FHD},
       {"corners", moving_corner}},
      {"1080p, gamma", {"NV12", FHD, "op=adjust gamma=2", 0, 0}, {"gamma", rising_from_one}},
      {"1080p, 200 detections, fill",
       {"NV12", FHD, "op=redact regions=<<9,9,99,99>>", 0, 0},
       {NULL, two_hundred_boxes}},
      {"1080p, 200 detections, blur",
       {"NV12", FHD, "op=redact redact-style=blur regions=<<9,9,99,99>>", 0, 0},
       {NULL, two_hundred_boxes}},
      {"1080p, 200 boxes, fill",
       {"NV12", FHD, "op=redact regions=<<9,9,99,99>>", 0, 0},
       {"regions", two_hundred_boxes}},
      {"1080p, 200 boxes, blur",
       {"NV12", FHD, "op=redact redact-style=blur regions=<<9,9,99,99>>", 0, 0},
       {"regions", two_hundred_boxes}},
  };
  print_header("Changed on every frame, from the offered pool", columns, G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
    printf("| %s |", rows[i].name);
    print_share(rows[i].work, FEED_POOL, &rows[i].animation);
    printf("\n");
  }
}

static void time_feeds(void) {
  static const char *const columns[] = {"Mirror",
                                        "Offered pool",
                                        "Caller's pool",
                                        "Caller's fresh memory",
                                        "appsrc to appsink",
                                        "Pool, sigma changed each frame"};
  static const Work frames[] = {FRAMES("NV12", 640, 480),  FRAMES("NV12", 1001, 751),
                                FRAMES("NV12", FHD),       FRAMES("GRAY8", UHD),
                                FRAMES("NV12", UHD),       FRAMES("NV12", 3839, 2161),
                                FRAMES("NV12", 7680, 4320)};
  print_header("By interface: frames a second (share of the bus ceiling)", columns,
               G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(frames); i++) {
    Work work = frames[i];
    printf("| %s %dx%d |", work.format, work.width, work.height);
    for (Feed feed = FEED_POOL; feed <= FEED_APP; feed++)
      print_share(work, feed, NULL);
    work.properties = "op=reflect+blur";
    print_share(work, FEED_POOL, &(Animation){"sigma", rising_from_one});
    printf("\n");
  }
}

/* Prints a table cell of microseconds a frame, which it returns; 0 if the chain does not run. */
static double print_time(Work work, const Prepared *prepared, Feed feed, const char *chain) {
  g_autoptr(Rig) rig = rig_new(work, prepared, feed, chain);
  double time = rig ? rig_time(rig) : 0;
  if (rig)
    printf(" %.1f%s |", time, chain ? "" : prepared_check(prepared, rig_result(rig)));
  else
    printf(" skipped |");
  return time;
}

static void print_versus(const char *name, Work work, Feed feed, const char *peer) {
  g_auto(Prepared) prepared = work_prepare(work);
  printf("| %s |", name);
  double ours = print_time(work, &prepared, feed == FEED_MAPPED ? FEED_POOL : feed, NULL);
  double theirs = print_time(work, &prepared, feed, peer);
  if (ours > 0 && theirs > 0)
    printf(" %.2f", theirs / ours);
  printf(" |\n");
}

#define STOCK_MIRROR "cudaconvertscale video-direction=horiz"
#define STOCK_ROUND_TRIP "cudaupload ! " STOCK_MIRROR " ! cudadownload"

static void time_peers(void) {
  static const char *const columns[] = {"NV12 4K", "Ours, µs", "cudaconvertscale, µs",
                                        "Times faster"};
  Work mirror = FRAMES("NV12", UHD);
  print_header("Beside GStreamer's CUDA elements", columns, G_N_ELEMENTS(columns));
  print_versus("mirror, from the offered pool", mirror, FEED_POOL, STOCK_ROUND_TRIP);
  print_versus("mirror, from the caller's memory", mirror, FEED_PAGEABLE, STOCK_ROUND_TRIP);
  print_versus("mirror, from the pool; the peer's CUDA memory mapped directly", mirror, FEED_MAPPED,
               STOCK_MIRROR);
  print_versus("mirror, CUDA memory", mirror, FEED_CUDA, STOCK_MIRROR);
  print_versus("quarter turn, CUDA memory", (Work){"NV12", UHD, "op=rotate", 0, 0}, FEED_CUDA,
               "cudaconvertscale video-direction=90r");
  print_versus("to 720p, CUDA memory (the peer aliases)",
               (Work){"NV12", UHD, "op=scale", 1280, 720}, FEED_CUDA, "cudaconvertscale");
  Work to_rgba = {"NV12>RGBA", UHD, "", 0, 0};
  print_versus("to RGBA, CUDA memory", to_rgba, FEED_CUDA, "cudaconvertscale");
  Work letterbox = {"NV12>RGB,pixel-aspect-ratio=1/1", FHD, "op=scale", 640, 640};
  const char *round_trip = "cudaupload ! cudaconvertscale ! cudadownload";
  print_versus("1080p to a 640x640 RGB letterbox, from the offered pool", letterbox, FEED_POOL,
               round_trip);
  print_versus("the letterbox; the peer's CUDA memory mapped directly", letterbox, FEED_MAPPED,
               "cudaconvertscale");
  print_versus("the letterbox, from the caller's memory", letterbox, FEED_PAGEABLE, round_trip);
  print_versus("the letterbox, CUDA memory", letterbox, FEED_CUDA, "cudaconvertscale");
  Work preview = {"NV12>BGRx", FHD, "op=reflect", 0, 0};
  print_versus("1080p mirrored to BGRx, from a camera's own pool", preview, FEED_OWN_POOL,
               STOCK_ROUND_TRIP);
  print_versus("the same; the peer's CUDA memory mapped directly", preview, FEED_MAPPED,
               STOCK_MIRROR);
}

static void time_conversions(void) {
  static const char *const columns[] = {"Job", "3840x2160", "1920x1080", "3839x2161",
                                        "1080p from the caller's memory"};
  static const char *const jobs[][3] = {
      {"NV12 to RGB", "NV12>RGB", ""},
      {"NV12 to BGRx, mirrored", "NV12>BGRx", "op=reflect"},
      {"YUY2 to BGRx, undistorted, adjusted, sharpened, mirrored", "YUY2>BGRx",
       "op=undistort+adjust+sharpen+reflect camera-matrix=<2400,2400,960,540> "
       "distortion=<-0.2,0.1,0,0> contrast=1.1 gamma=1.2"},
      {"BGRx to NV12", "BGRx>NV12", ""},
      {"YUY2 to NV12", "YUY2>NV12", ""},
      {"YUY2 to GRAY8, negated", "YUY2>GRAY8", "op=negate"},
      {"v210 to P010", "v210>P010_10LE", ""},
      {"12-bit Bayer to RGB", "rggb12le>RGB", ""},
      {"HDR10 to SDR NV12", "P010_10LE,colorimetry=bt2100-pq>NV12", ""},
  };
  print_header("Conversions: frames a second (share of the bus ceiling)", columns,
               G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(jobs); i++) {
    const char *formats = jobs[i][1], *properties = jobs[i][2];
    printf("| %s |", jobs[i][0]);
    print_share((Work){formats, UHD, properties, 0, 0}, FEED_POOL, NULL);
    print_share((Work){formats, FHD, properties, 0, 0}, FEED_POOL, NULL);
    print_share((Work){formats, 3839, 2161, properties, 0, 0}, FEED_POOL, NULL);
    print_share((Work){formats, FHD, properties, 0, 0}, FEED_PAGEABLE, NULL);
    printf("\n");
  }
}

static void time_tensors(void) {
  static const char *const columns[] = {"1080p NV12 to a float32 tensor in CUDA memory",
                                        "From the offered pool, µs",
                                        "Share of the upload's ceiling", "From CUDA memory, µs"};
  g_autofree char *regions = detected_boxes(32, 0);
  g_autofree char *crops =
      g_strconcat("width=224 height=224 add-borders=false source=regions regions=", regions, NULL);
  const char *const jobs[][2] = {{"640x640 letterbox", "width=640 height=640"},
                                 {"32 boxes at 224x224", crops}};
  print_header("Tensors", columns, G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(jobs); i++) {
    Work work = {"NV12>tensor", FHD, jobs[i][1], 0, 0};
    g_auto(Prepared) prepared = work_prepare(work);
    printf("| %s |", jobs[i][0]);
    double time = print_time(work, &prepared, FEED_UPLOAD, NULL);
    printf(" %.0f%% |", time > 0 ? 100 * bus_ceiling(frame_bytes(&prepared.input), 0) / time : 0);
    print_time(work, &prepared, FEED_CUDA, NULL);
    printf("\n");
  }
}

static double cpu_seconds(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* The median microseconds from push to arrival of frames that are a pause apart. */
static double live_latency(Rig *rig, int pause_microseconds) {
  double times[31];
  for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
    g_usleep(pause_microseconds);
    times[i] = rig_run(rig, 1);
  }
  return median(times, G_N_ELEMENTS(times));
}

static double print_latency(Work work, const Prepared *prepared, Feed feed) {
  g_autoptr(Rig) rig = rig_new(work, prepared, feed, NULL);
  double latency = live_latency(rig, 2000);
  printf(" %.0f%s |", latency, prepared_check(prepared, rig_result(rig)));
  return latency;
}

static void time_live(void) {
  static const char *const columns[] = {"Work", "From the pool, µs", "Pinned serial round trip, µs",
                                        "Ratio", "From the caller's memory, µs"};
  print_header("The latency of one live 4K GRAY8 frame", columns, G_N_ELEMENTS(columns));
  for (gsize op = 0; op < G_N_ELEMENTS(OPS) - 1; op++) {
    Work work = {"GRAY8", UHD, OPS[op].properties, 0, 0};
    g_auto(Prepared) prepared = work_prepare(work);
    printf("| %s |", OPS[op].name);
    double latency = print_latency(work, &prepared, FEED_POOL);
    double trip = bus_round_trip(frame_bytes(&prepared.input));
    printf(" %.0f | %.2f |", trip, latency / trip);
    print_latency(work, &prepared, FEED_PAGEABLE);
    printf("\n");
  }
  printf("\n");
  for (Feed feed = FEED_POOL; feed <= FEED_PAGEABLE; feed++) {
    static const char *const names[] = {"the offered pool", "the caller's pool", "fresh memory"};
    Work work = {"NV12", FHD, "op=reflect+blur", 0, 0};
    g_auto(Prepared) prepared = work_prepare(work);
    g_autoptr(Rig) rig = rig_new(work, &prepared, feed, NULL);
    double cpu = cpu_seconds(), wall = (double)g_get_monotonic_time();
    live_latency(rig, G_USEC_PER_SEC / 30);
    printf("Live NV12 1080p30 from %s: %.2f%% of a core\n", names[feed],
           1e8 * (cpu_seconds() - cpu) / ((double)g_get_monotonic_time() - wall));
  }
}

enum { CAMERAS = 64, CAMERA_FRAMES = 150 };

static gpointer run_camera(gpointer rig) {
  rig_run(rig, CAMERA_FRAMES);
  return NULL;
}

static double device_megabytes(void) {
  size_t free_bytes = 0, total = 0;
  CHECK(cudaMemGetInfo(&free_bytes, &total));
  return (double)(total - free_bytes) / 1e6;
}

static double host_megabytes(void) {
  g_autofree char *text = NULL;
  g_file_get_contents("/proc/self/statm", &text, NULL, NULL);
  return g_ascii_strtod(strchr(text, ' '), NULL) * (double)sysconf(_SC_PAGESIZE) / 1e6;
}

static void time_cameras(void) {
  Prepared prepared[CAMERAS];
  Work works[CAMERAS];
  Rig *rigs[CAMERAS];
  GThread *threads[CAMERAS];
  for (int i = 0; i < CAMERAS; i++) {
    works[i] = (Work){"NV12", FHD,
                      g_strdup_printf("op=reflect+blur sigma=%d.%d", 1 + i / 10, i % 10), 0, 0};
    prepared[i] = work_prepare(works[i]);
  }
  size_t bytes = frame_bytes(&prepared[0].input);
  double ceiling = bus_ceiling(bytes, bytes), device = device_megabytes(), host = host_megabytes();
  for (int i = 0; i < CAMERAS; i++)
    rigs[i] = rig_new(works[i], &prepared[i], FEED_POOL, NULL);
  gint64 start = g_get_monotonic_time();
  for (int i = 0; i < CAMERAS; i++)
    threads[i] = g_thread_new("camera", run_camera, rigs[i]);
  for (int i = 0; i < CAMERAS; i++)
    g_thread_join(threads[i]);
  double time = (double)(g_get_monotonic_time() - start) / (CAMERAS * CAMERA_FRAMES);
  printf("\n%d pipelines of NV12 1080p, each with its own blur: %.0f frames a second in all "
         "(%.0f%% of "
         "the bus ceiling); each takes %.0f MB on the GPU and %.0f MB on the host, with 8 input "
         "buffers",
         CAMERAS, 1e6 / time, 100 * ceiling / time, (device_megabytes() - device) / CAMERAS,
         (host_megabytes() - host) / CAMERAS);
  for (int i = 0; i < CAMERAS; i++) {
    printf("%s", prepared_check(&prepared[i], rig_result(rigs[i])));
    rig_free(rigs[i]);
    prepared_clear(&prepared[i]);
    g_free((char *)works[i].properties);
  }
  printf("\n");
}

static void time_crossover(void) {
  static const char *const columns[] = {"NV12", "Mirror, GPU",    "CPU", "Blur 2.5, GPU",
                                        "CPU",  "Rotate 30, GPU", "CPU"};
  static const int sizes[][2] = {{160, 120}, {320, 240}, {640, 480}, {1280, 720}, {FHD}, {UHD}};
  static const char *const ops[] = {"op=reflect", "op=blur sigma=2.5", "op=rotate angle=30"};
  print_header("GPU against CPU, from the offered pool; µs a frame", columns,
               G_N_ELEMENTS(columns));
  for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
    printf("| %dx%d |", sizes[i][0], sizes[i][1]);
    for (gsize op = 0; op < G_N_ELEMENTS(ops); op++) {
      Work work = {"NV12", sizes[i][0], sizes[i][1], ops[op], 0, 0};
      g_auto(Prepared) prepared = work_prepare(work);
      print_time(work, &prepared, FEED_POOL, NULL);
      g_autofree char *on_cpu = g_strconcat(ops[op], " backend=cpu", NULL);
      work.properties = on_cpu;
      print_time(work, &prepared, FEED_POOL, NULL);
    }
    printf("\n");
  }
}

/* Times a launch line from its first frame to its end, as gst-launch-1.0 runs it. */
static void print_launch(const char *name, const char *source_properties, const char *rest,
                         int n_frames) {
  g_autofree char *line = g_strdup_printf("cudamandelbrotsrc num-buffers=%d %s ! %s ! fakesink",
                                          n_frames, source_properties, rest);
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, NULL));
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PAUSED);
  gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  gint64 start = g_get_monotonic_time();
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_assert_true(GST_MESSAGE_TYPE(end) == GST_MESSAGE_EOS);
  printf("| %s | %.0f |\n", name, 1e6 * n_frames / (double)(g_get_monotonic_time() - start));
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void time_source(void) {
  static const char *const columns[] = {"Into system memory", "Frames a second"};
  print_header("cudamandelbrotsrc, 500 iterations", columns, G_N_ELEMENTS(columns));
  print_launch("RGBA 1000x1000", "", "video/x-raw", 4000);
  print_launch("RGBA 1000x1000, zooming into the edge",
               "center-x=-0.7436 center-y=0.1318 zoom-rate=1.1", "video/x-raw", 2000);
  print_launch("RGBA 1000x1000 on the CPU", "backend=cpu", "video/x-raw", 200);
  print_launch("NV12 4K, blurred and scaled to 1080p by cudaimgfilter", "",
               "video/x-raw(ANY),format=NV12,width=3840,height=2160 ! cudaimgfilter op=blur+scale "
               "scale-factor=0.5",
               1000);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } sections[] = {
      {"pool", time_pool},     {"formats", time_formats},         {"feeds", time_feeds},
      {"peers", time_peers},   {"conversions", time_conversions}, {"animations", time_animations},
      {"live", time_live},     {"cameras", time_cameras},         {"crossover", time_crossover},
      {"source", time_source}, {"tensors", time_tensors},         {"neighbours", time_neighbours}};
  benchmark_init();
  for (gsize i = 0; i < G_N_ELEMENTS(sections); i++)
    if (argc == 1 ? sections[i].run != time_formats
                  : g_strv_contains((const char *const *)argv, sections[i].name))
      sections[i].run();
  return benchmark_result();
}
