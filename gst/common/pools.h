/* Allocation queries: the pool offered upstream, and the pool that output comes from. */
#pragma once

#include "gst/common/engine.h"

/* Leaves the chosen pool, configured, first in downstream's answer. */
gboolean cif_pools_decide(CifEngine *engine, GstQuery *query, GError **error);

/* The same for tensors of up to that size, which always come from a pool of ours. */
gboolean cif_pools_decide_for_tensor(CifEngine *engine, GstQuery *query, const CifVideo *tensor,
                                     GError **error);

/* `held` is how many of upstream's buffers the element and downstream may keep at once. */
gboolean cif_pools_propose(CifEngine *engine, GstQuery *query, guint held);

/* A buffer from a decided pool. GST_FLOW_ERROR comes with *error; `wait` is for a bounded pool. */
GstFlowReturn cif_pools_acquire(GstBufferPool *pool, const CifVideo *video, gboolean wait,
                                GstBuffer **buffer, GError **error);
