/* What the elements ask of CUDA and of the heap, counted and made to fail from the tests' side. */
#pragma once

#include <glib.h>

typedef enum {
  /* Held now. */
  HELD_DEVICE_BYTES,
  HELD_PINNED_BYTES,
  HELD_HANDLES, /* streams and events */
  N_HELD,

  /* So far. */
  COUNT_HEAP_BYTES = N_HELD, /* asked for in allocations that may fail */
  COUNT_ALLOCATIONS,         /* of anything that can be held */
  COUNT_BUS_BYTES,           /* copied between host and device, by GStreamer too */
  COUNT_DEVICE_WAITS,        /* calls that wait for every stream */
  COUNT_SPINNING_WAITS,      /* calls that wait without sleeping */
  N_ENTRIES
} Entry;

gint64 ledger_read(Entry entry);

/* Fails the `n`th call from now, counting from 1. With `sticks`, a failure of the GPU also fails
 * all later work on it, as after a fault in a kernel. */
void ledger_arm(guint n, gboolean sticks);
/* Returns the name of the call that failed; NULL if there were too few. */
const char *ledger_disarm(void);

/* Pinned allocations fail beyond this many bytes in all. */
void ledger_limit_pinned(gint64 bytes);

/* A heap allocation that may fail does so beyond this many bytes. */
void ledger_limit_allocations(gsize bytes);

/* The rest is for the wrappers. */

typedef enum { CALL_ON_HOST, CALL_ON_GPU } CallKind;

gboolean ledger_fails(const char *call, CallKind kind);
gboolean ledger_can_allocate(gsize bytes);
gboolean ledger_can_pin(gsize bytes);
void ledger_add(Entry entry, gint64 amount);
void ledger_hold(Entry entry, gconstpointer thing, gsize amount);
void ledger_release(Entry entry, gconstpointer thing);
