#include "neighbours.h"

#include "rig.h"

#include <stdio.h>

#define EIGHT_K 7680, 4320

/* Streams that keep a thread busy until they are told to stop. */
typedef struct {
  Work work;
  Feed feed;
  gboolean restarts; /* at each of three sizes in turn */
} Load;

typedef struct {
  const Load *load;
  GThread *thread;
  gint is_running, must_stop;
} Neighbour;

static gpointer run_neighbour(gpointer data) {
  Neighbour *neighbour = data;
  for (int life = 0; !g_atomic_int_get(&neighbour->must_stop); life++) {
    Work work = neighbour->load->work;
    work.width += life % 3 * 160;
    g_auto(Prepared) prepared = work_prepare(work);
    g_autoptr(Rig) rig = rig_new(work, &prepared, neighbour->load->feed, NULL);
    g_atomic_int_set(&neighbour->is_running, TRUE);
    while (!neighbour->load->restarts && !g_atomic_int_get(&neighbour->must_stop))
      rig_run(rig, 100);
  }
  return NULL;
}

/* A frame is missed if the one before it is still on its way. */
static void print_live(Rig *rig) {
  enum { FRAMES = 120, PERIOD = G_USEC_PER_SEC / 60 };
  double times[FRAMES];
  int count = 0;
  gint64 start = g_get_monotonic_time();
  for (gint64 due = start + PERIOD; due <= start + (gint64)FRAMES * PERIOD; due += PERIOD) {
    gint64 early = due - g_get_monotonic_time();
    if (early < 0)
      continue;
    g_usleep(early);
    times[count++] = rig_run(rig, 1) / 1000;
  }
  double middle = median(times, count);
  printf(" %d of %d | %.2f | %.2f |", count, FRAMES, middle, times[count - 1]);
}

static void print_beside(const char *name, const Load *loads, int count) {
  Work work = {"NV12", 1280, 720, "op=reflect+blur", 0, 0};
  g_auto(Prepared) prepared = work_prepare(work);
  g_autoptr(Rig) rig = rig_new(work, &prepared, FEED_POOL, NULL);
  g_autofree Neighbour *neighbours = g_new0(Neighbour, count + 1);
  for (int i = 0; i < count; i++) {
    neighbours[i].load = &loads[i];
    neighbours[i].thread = g_thread_new("neighbour", run_neighbour, &neighbours[i]);
    while (!g_atomic_int_get(&neighbours[i].is_running))
      g_usleep(1000);
  }
  printf("| %s |", name);
  print_live(rig);
  printf("%s\n", prepared_check(&prepared, rig_result(rig)));
  for (int i = 0; i < count; i++) {
    g_atomic_int_set(&neighbours[i].must_stop, TRUE);
    g_thread_join(neighbours[i].thread);
  }
}

void time_neighbours(void) {
  static const char *const columns[] = {"Beside", "Frames", "Median, ms", "Worst, ms"};
  static const Load copying = {{"RGBA", EIGHT_K, "op=negate", 0, 0}, FEED_POOL, FALSE};
  print_header("A live 720p60 stream, mirrored and blurred", columns, G_N_ELEMENTS(columns));
  print_beside("nothing", NULL, 0);
  print_beside("8K RGBA in system memory, flat out", &copying, 1);
#ifdef HAVE_CUDA_MEMORY
  static const Load computing[] = {{{"NV12", EIGHT_K, "op=blur sigma=100", 0, 0}, FEED_CUDA, FALSE},
                                   {{"NV12", 320, 240, "op=blur", 0, 0}, FEED_POOL, TRUE}};
  print_beside("8K at sigma 100 in CUDA memory, and small pipelines that start and stop", computing,
               2);
#endif
}
