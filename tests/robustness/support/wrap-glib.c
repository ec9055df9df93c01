/* Threads, and allocations whose size follows the frame's. GLib's others abort when they fail. */
#include "ledger.h"

#define WRAP(name)                                                                                 \
  gpointer __real_##name(gsize bytes);                                                             \
  gpointer __wrap_##name(gsize bytes) {                                                            \
    ledger_add(COUNT_HEAP_BYTES, (gint64)bytes);                                                   \
    return ledger_fails(#name, CALL_ON_HOST) || !ledger_can_allocate(bytes)                        \
               ? NULL                                                                              \
               : __real_##name(bytes);                                                             \
  }

WRAP(g_try_malloc)
WRAP(g_try_malloc0)

__typeof__(g_thread_try_new) __real_g_thread_try_new;

GThread *__wrap_g_thread_try_new(const gchar *name, GThreadFunc run, gpointer data,
                                 GError **error) {
  return ledger_fails("g_thread_try_new", CALL_ON_HOST)
             ? NULL
             : __real_g_thread_try_new(name, run, data, error);
}
