/* What the process holds. */
#pragma once

#include <glib.h>

typedef enum {
  USAGE_HEAP,
  USAGE_PINNED,
  USAGE_DEVICE,
  USAGE_HANDLES,
  USAGE_THREADS,
  USAGE_DESCRIPTORS,
  N_USAGES
} UsageKind;

typedef struct {
  gint64 of[N_USAGES];
} Usage;

Usage usage_now(void);

/* Runs `step` ten times, and fails if the process held more after one of the last five than after
 * any of the first five, by more than `slack`. */
void assert_levels_off(void (*step)(gpointer data), gpointer data, Usage slack);
