/* Prints time and memory for each pixel, from one 4K frame's pixels to ten times as many. */
#include "support/usage.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <math.h>
#include <stdio.h>

typedef struct {
  double picoseconds, bytes;
} PixelCost;

static gint64 bytes_in_use(void) {
  Usage usage = usage_now();
  return usage.of[USAGE_HEAP] + usage.of[USAGE_PINNED] + usage.of[USAGE_DEVICE];
}

/* One frame at a time, from ordinary memory; the best of several. */
static PixelCost measure(const char *properties, int times_4k) {
  enum { N_FRAMES = 5 };
  int width = 16 * (int)lround(240 * sqrt(times_4k)), height = 9 * width / 16 / 2 * 2;
  double pixels = (double)width * height;
  test_note("%s at %dx%d", properties, width, height);
  g_autoptr(GstBuffer) input = gst_buffer_new_and_alloc((gsize)(pixels * 3 / 2));
  gst_buffer_memset(input, 0, 100, gst_buffer_get_size(input));

  gint64 before = bytes_in_use(), best = G_MAXINT64;
  g_autoptr(Rig) rig = rig_new("max-in-flight=1 %s", properties);
  g_assert_true(rig_try_caps(rig, video_caps("NV12", width, height, NULL)));
  for (int i = 0; i < N_FRAMES; i++) {
    gint64 start = g_get_monotonic_time();
    gst_sample_unref(rig_process(rig, gst_buffer_ref(input)));
    best = MIN(best, g_get_monotonic_time() - start);
  }
  return (PixelCost){1e6 * best / pixels, (bytes_in_use() - before) / pixels};
}

TEST(memory_grows_in_proportion_to_pixels) {
  static const char *const chains[] = {"op=negate", "op=rotate", "op=rotate angle=30", "op=blur",
                                       "op=blur+rotate+scale angle=3 scale-factor=0.5"};
  static const int sizes[] = {1, 3, 10};
  printf("     NV12; picoseconds and bytes a pixel at 1, 3 and 10 times 4K\n");
  FOR_EACH (chain, chains) {
    PixelCost costs[G_N_ELEMENTS(sizes)];
    printf("     %-46s", *chain);
    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
      costs[i] = measure(*chain, sizes[i]);
      printf(" %6.0f ps %5.2f B", costs[i].picoseconds, costs[i].bytes);
    }
    printf("\n");
    FOR_EACH (cost, costs)
      g_assert_cmpfloat(cost->bytes, <, 1.1 * costs[0].bytes);
  }
}
