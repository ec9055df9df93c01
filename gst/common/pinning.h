/* Pins upstream's own pooled memory where it lies, which spares a copy of every later frame in it.
 */
#pragma once

#include "cuda/backend.h"

/* For a buffer that is mapped in host memory. Its memory is pinned when it comes to the same
 * `visitor` a second time, and until it is freed. */
void cif_pin_if_recurring(GstBuffer *buffer, const GstMapInfo *map, CifContext *context,
                          gconstpointer visitor);
