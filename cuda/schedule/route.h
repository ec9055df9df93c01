/* One of a job's two frames, on its way between the caller's memory and the kernels':
 *
 *   the caller's frame <-> [staged in pinned memory] <-> [copied to the device] */
#pragma once

#include "cuda/runtime/transfer.h"

/* Zeros are one that has not been used. It keeps its memory from job to job. */
typedef struct {
  CifBlock device, staging;
  CifFrameSize size;
  CifFrame own, for_kernels;
  CifFrame for_copies; /* the caller's own, or the staged one */
  bool is_copied, is_staged;
  const CifGpu *by_kernel; /* as in cif_frame_copy_async() */
} CifRoute;

/* Whether kernels can use a frame in host memory where it is. */
bool cif_route_can_cross_bus(const CifFrame *frame, const CifFrameSize *size);

gboolean cif_route_find(CifRoute *route, const CifFrame *frame, const CifFrameSize *size,
                        CifBusUse bus, const CifGpu *by_kernel, cudaStream_t stream,
                        GError **error);

/* The steps of an input, then those of an output. Each does nothing if the route lacks it. */
void cif_route_stage(const CifRoute *route, int n_threads);
gboolean cif_route_upload(const CifRoute *route, const CifArea *area, cudaStream_t stream,
                          GError **error);
gboolean cif_route_download(const CifRoute *route, const CifArea *area, cudaStream_t stream,
                            GError **error);
void cif_route_unstage(const CifRoute *route, int n_threads);

void cif_route_clear(CifRoute *route);
