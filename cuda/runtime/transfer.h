/* Getting frames to and from the GPU. All of it needs the context pushed. Planes to which a size
 * gives no rows are left out. */
#pragma once

#include "cuda/runtime/context.h"

/* Memory that grows on demand and is kept, so that steady state allocates nothing. */
typedef struct {
  uint8_t *data;
  size_t size;
  enum { CIF_BLOCK_DEVICE, CIF_BLOCK_PINNED, CIF_BLOCK_PAGEABLE } kind;
} CifBlock;

/* Growing loses the contents. New device memory is zeroed on `stream`. */
gboolean cif_block_reserve_device(CifBlock *block, size_t size, cudaStream_t stream,
                                  GError **error);

/* Pinned while there is any; CUDA also copies ordinary memory, only more slowly. */
gboolean cif_block_reserve_host(CifBlock *block, size_t size, GError **error);

/* Ordinary memory, which cif_block_upload() can read. */
gboolean cif_block_reserve_pageable(CifBlock *block, size_t size, GError **error);

/* To a place in a device's block. Unless it is pinned, `data` has been read when this returns. */
gboolean cif_block_upload(const CifBlock *block, size_t offset, const void *data, size_t size,
                          cudaStream_t stream, GError **error);

void cif_block_clear(CifBlock *block);

/* Lays a frame out in cif_frame_bytes() from `data` on, with rows as the kernels need them. */
void cif_frame_lay_out(CifFrame *frame, const CifFrameSize *size, uint8_t *data);
size_t cif_frame_bytes(const CifFrameSize *size);

/* Whether kernels can use a frame where it is, if they can reach that memory. */
bool cif_frame_is_aligned(const CifFrame *frame, const CifFrameSize *size);

/* Whether the GPU's copy engines can reach a frame: device or pinned memory, stored top down. */
bool cif_frame_is_reachable(const CifFrame *frame, const CifFrameSize *size);

/* By a copy engine, unless it is given a GPU and a kernel can take the rows. */
cudaError_t cif_frame_copy_async(const CifFrame *to, const CifFrame *from, const CifFrameSize *size,
                                 const CifGpu *by_kernel, cudaStream_t stream);

/* A rectangle in each plane of a frame, with x and width in bytes. */
typedef struct {
  CifRect planes[CIF_MAX_PLANES];
} CifArea;

/* Of the frame cut between rows of chroma into `count` parts, those from `from` up to `to`. */
CifArea cif_area_of_rows(const CifFrameSize *size, int from, int to, int count);

bool cif_area_is_empty(const CifArea *area);

/* Narrows two frames of one size to an area, without its empty planes, and returns its size. */
CifFrameSize cif_frame_crop(CifFrame *a, CifFrame *b, const CifArea *area);
