#include "ledger.h"

#include <stdatomic.h>

static _Atomic gint64 totals[N_ENTRIES], pinned_limit = G_MAXINT64;
static _Atomic gsize allocation_limit = G_MAXSIZE;

static GMutex lock;
static GHashTable *amounts[N_HELD]; /* by thing */

static atomic_bool is_armed;
static guint calls_left;
static gboolean failure_sticks, gpu_has_failed;
static const char *failed_call;

gint64 ledger_read(Entry entry) {
  return totals[entry];
}

void ledger_add(Entry entry, gint64 amount) {
  totals[entry] += amount;
}

void ledger_hold(Entry entry, gconstpointer thing, gsize amount) {
  g_mutex_lock(&lock);
  if (!amounts[entry])
    amounts[entry] = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(amounts[entry], (gpointer)thing, GSIZE_TO_POINTER(amount));
  g_mutex_unlock(&lock);
  ledger_add(entry, (gint64)amount);
  ledger_add(COUNT_ALLOCATIONS, 1);
}

void ledger_release(Entry entry, gconstpointer thing) {
  gpointer amount = NULL;
  g_mutex_lock(&lock);
  if (amounts[entry])
    g_hash_table_steal_extended(amounts[entry], thing, NULL, &amount);
  g_mutex_unlock(&lock);
  ledger_add(entry, -(gint64)GPOINTER_TO_SIZE(amount));
}

void ledger_limit_allocations(gsize bytes) {
  allocation_limit = bytes;
}

gboolean ledger_can_allocate(gsize bytes) {
  return bytes <= allocation_limit;
}

void ledger_limit_pinned(gint64 bytes) {
  pinned_limit = bytes;
}

gboolean ledger_can_pin(gsize bytes) {
  return totals[HELD_PINNED_BYTES] + (gint64)bytes <= pinned_limit;
}

void ledger_arm(guint n, gboolean sticks) {
  g_mutex_lock(&lock);
  calls_left = n;
  failure_sticks = sticks;
  gpu_has_failed = FALSE;
  failed_call = NULL;
  is_armed = TRUE;
  g_mutex_unlock(&lock);
}

const char *ledger_disarm(void) {
  g_mutex_lock(&lock);
  is_armed = FALSE;
  g_mutex_unlock(&lock);
  return failed_call;
}

gboolean ledger_fails(const char *call, CallKind kind) {
  if (!is_armed)
    return FALSE;
  g_mutex_lock(&lock);
  gboolean fails = gpu_has_failed && kind == CALL_ON_GPU;
  if (is_armed && calls_left > 0 && --calls_left == 0) {
    fails = TRUE;
    failed_call = call;
    gpu_has_failed = failure_sticks && kind == CALL_ON_GPU;
  }
  g_mutex_unlock(&lock);
  return fails;
}
