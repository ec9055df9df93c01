#include "cuda/runtime/streams.h"

gboolean cif_stream_open(cudaStream_t *stream, bool is_urgent, GError **error) {
  return *stream || cif_cuda_check(cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking,
                                                                is_urgent ? -1 : 0),
                                   "create a stream", error);
}

void cif_stream_close(cudaStream_t stream) {
  if (stream)
    cudaStreamDestroy(stream);
}

gboolean cif_event_open(cudaEvent_t *event, bool sleeps, GError **error) {
  unsigned flags = cudaEventDisableTiming | (sleeps ? cudaEventBlockingSync : 0);
  return *event || cif_cuda_check(cudaEventCreateWithFlags(event, flags), "create an event", error);
}

void cif_event_close(cudaEvent_t event) {
  if (event)
    cudaEventDestroy(event);
}

void cif_stream_await(cudaStream_t stream) {
  cudaEvent_t event = NULL;
  if (!cif_event_open(&event, true, NULL) || cudaEventRecord(event, stream) != cudaSuccess ||
      cudaEventSynchronize(event) != cudaSuccess)
    cudaStreamSynchronize(stream);
  cif_event_close(event);
}

gboolean cif_streams_order(cudaEvent_t event, cudaStream_t earlier, cudaStream_t later,
                           GError **error) {
  if (!earlier || !later || earlier == later)
    return TRUE;
  return cif_cuda_check(cudaEventRecord(event, earlier), "order streams", error) &&
         cif_cuda_check(cudaStreamWaitEvent(later, event, 0), "order streams", error);
}
