#include "cuda/schedule/route.h"

#include "cuda/runtime/host-copy.h"

/* The padding of a row in host memory may be someone else's pixels. */
bool cif_route_can_cross_bus(const CifFrame *frame, const CifFrameSize *size) {
  for (int i = 0; i < size->n_planes; i++)
    if (size->planes[i].row_bytes % CIF_ROW_ALIGNMENT != 0)
      return false;
  return !frame->on_device && cif_frame_is_aligned(frame, size) &&
         cif_frame_is_reachable(frame, size);
}

gboolean cif_route_find(CifRoute *route, const CifFrame *frame, const CifFrameSize *size,
                        CifBusUse bus, const CifGpu *by_kernel, cudaStream_t stream,
                        GError **error) {
  route->by_kernel = by_kernel;
  route->size = *size;
  route->own = route->for_copies = route->for_kernels = *frame;
  route->is_copied = size->n_planes > 0 && bus == CIF_BUS_UNUSED &&
                     !(frame->on_device && cif_frame_is_aligned(frame, size));
  route->is_staged = route->is_copied && !cif_frame_is_reachable(frame, size);
  if (!route->is_copied)
    return TRUE;
  size_t bytes = cif_frame_bytes(size);
  if (!cif_block_reserve_device(&route->device, bytes, stream, error) ||
      (route->is_staged && !cif_block_reserve_host(&route->staging, bytes, error)))
    return FALSE;
  if (route->is_staged && route->staging.kind != CIF_BLOCK_PINNED)
    route->by_kernel = NULL;
  cif_frame_lay_out(&route->for_kernels, size, route->device.data);
  if (route->is_staged)
    cif_frame_lay_out(&route->for_copies, size, route->staging.data);
  return TRUE;
}

/* A staged frame has the device's layout, so its whole rows go in one piece, padding and all. */
static cudaError_t copy_area(const CifRoute *route, CifFrame to, CifFrame from, CifArea area,
                             cudaStream_t stream) {
  for (int i = 0; i < route->size.n_planes; i++)
    if (route->is_staged && area.planes[i].width == route->size.planes[i].row_bytes)
      area.planes[i].width = (int)route->for_copies.planes[i].stride;
  CifFrameSize cropped = cif_frame_crop(&to, &from, &area);
  return route->is_copied ? cif_frame_copy_async(&to, &from, &cropped, route->by_kernel, stream)
                          : cudaSuccess;
}

void cif_route_stage(const CifRoute *route, int n_threads) {
  if (route->is_staged)
    cif_frame_copy_on_host(&route->for_copies, &route->own, &route->size, true, n_threads);
}

gboolean cif_route_upload(const CifRoute *route, const CifArea *area, cudaStream_t stream,
                          GError **error) {
  return cif_cuda_check(copy_area(route, route->for_kernels, route->for_copies, *area, stream),
                        "upload a frame", error);
}

gboolean cif_route_download(const CifRoute *route, const CifArea *area, cudaStream_t stream,
                            GError **error) {
  return cif_cuda_check(copy_area(route, route->for_copies, route->for_kernels, *area, stream),
                        "download a frame", error);
}

void cif_route_unstage(const CifRoute *route, int n_threads) {
  if (route->is_staged)
    cif_frame_copy_on_host(&route->own, &route->for_copies, &route->size, false, n_threads);
}

void cif_route_clear(CifRoute *route) {
  cif_block_clear(&route->device);
  cif_block_clear(&route->staging);
}
