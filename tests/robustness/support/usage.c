#include "usage.h"

#include "ledger.h"
#include "tests/support/runner.h"

#include <malloc.h>
#include <stdio.h>

/* There only under a sanitizer, which has a heap of its own. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static gint64 heap_bytes(void) {
  if (__sanitizer_get_current_allocated_bytes)
    return (gint64)__sanitizer_get_current_allocated_bytes();
  struct mallinfo2 heap = mallinfo2();
  return (gint64)(heap.uordblks + heap.hblkhd);
}

static gint64 count_entries(const char *path) {
  g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
  g_assert_nonnull(directory);
  gint64 count = 0;
  while (g_dir_read_name(directory))
    count++;
  return count;
}

Usage usage_now(void) {
  return (Usage){{heap_bytes(), ledger_read(HELD_PINNED_BYTES), ledger_read(HELD_DEVICE_BYTES),
                  ledger_read(HELD_HANDLES), count_entries("/proc/self/task"),
                  count_entries("/proc/self/fd")}};
}

void assert_levels_off(void (*step)(gpointer data), gpointer data, Usage slack) {
  enum { N_STEPS = 10 };
  static const char *const names[] = {"heap bytes",         "pinned bytes", "device bytes",
                                      "streams and events", "threads",      "descriptors"};
  Usage after[N_STEPS];
  for (int i = 0; i < N_STEPS; i++) {
    step(data);
    after[i] = usage_now();
  }
  const char *grower = NULL;
  for (UsageKind kind = 0; kind < N_USAGES; kind++) {
    gint64 peaks[2] = {0};
    printf("     %-18s", names[kind]);
    for (int i = 0; i < N_STEPS; i++) {
      printf(" %8" G_GINT64_FORMAT, after[i].of[kind]);
      peaks[2 * i / N_STEPS] = MAX(peaks[2 * i / N_STEPS], after[i].of[kind]);
    }
    printf("\n");
    if (peaks[1] > peaks[0] + slack.of[kind])
      grower = names[kind];
  }
  if (grower)
    test_fail("the %s keep growing", grower);
}
