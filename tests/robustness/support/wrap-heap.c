/* Allocations whose size follows the frame's. Any other kind aborts the process when it fails. */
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
