/* CUDA streams and events. All of it needs the context pushed. */
#pragma once

#include "cuda/runtime/context.h"

/* These do nothing if it is already open, or closed. */
gboolean cif_stream_open(cudaStream_t *stream, bool is_urgent, GError **error);
void cif_stream_close(cudaStream_t stream);

/* A thread that waits for an event that `sleeps` leaves its core to others. */
gboolean cif_event_open(cudaEvent_t *event, bool sleeps, GError **error);
void cif_event_close(cudaEvent_t event);

/* Sleeps until all that is on it now is done. Whoever uses it next hears of any fault. */
void cif_stream_await(cudaStream_t stream);

/* Makes `later` wait for what is on `earlier` now, by way of a spare event. Either may be NULL. */
gboolean cif_streams_order(cudaEvent_t event, cudaStream_t earlier, cudaStream_t later,
                           GError **error);
