#include "cuda/runtime/transfer.h"

#include "core/error.h"
#include "cuda/runtime/memory.h"

void cif_block_clear(CifBlock *block) {
  if (block->kind == CIF_BLOCK_PAGEABLE)
    g_free(block->data);
  else if (block->data)
    cif_memory_give_back(block->kind == CIF_BLOCK_PINNED ? CIF_MEMORY_PINNED : CIF_MEMORY_DEVICE,
                         block->size, block->data);
  *block = (CifBlock){0};
}

/* Empties a block and returns its next size. One that has had to grow gets room to spare. */
static size_t regrow(CifBlock *block, size_t size) {
  size_t roomy = MAX(size, block->size + block->size / 2);
  cif_block_clear(block);
  return roomy;
}

gboolean cif_block_reserve_device(CifBlock *block, size_t size, cudaStream_t stream,
                                  GError **error) {
  if (size <= block->size)
    return TRUE;
  /* An earlier job on the stream may be using it. */
  if (block->data && !cif_cuda_check(cudaStreamSynchronize(stream), "finish a frame", error))
    return FALSE;
  size = regrow(block, size);
  void *data = NULL;
  if (!cif_cuda_check(cif_memory_take(CIF_MEMORY_DEVICE, size, &data), "allocate GPU memory",
                      error))
    return FALSE;
  *block = (CifBlock){data, size, CIF_BLOCK_DEVICE};
  return cif_cuda_check(cudaMemsetAsync(data, 0, size, stream), "clear GPU memory", error);
}

static gboolean allocate_pageable(CifBlock *block, size_t size, GError **error) {
  void *data = g_try_malloc0(size);
  if (!data)
    return cif_fail(error, CIF_ERROR_MEMORY,
                    "Out of memory for a copy of a frame's data (%zu bytes)", size);
  *block = (CifBlock){data, size, CIF_BLOCK_PAGEABLE};
  return TRUE;
}

gboolean cif_block_reserve_host(CifBlock *block, size_t size, GError **error) {
  if (size <= block->size)
    return TRUE;
  size = regrow(block, size);
  void *data = NULL;
  if (cif_memory_take(CIF_MEMORY_PINNED, size, &data) != cudaSuccess)
    return allocate_pageable(block, size, error);
  *block = (CifBlock){data, size, CIF_BLOCK_PINNED};
  return TRUE;
}

gboolean cif_block_reserve_pageable(CifBlock *block, size_t size, GError **error) {
  return size <= block->size || allocate_pageable(block, regrow(block, size), error);
}

gboolean cif_block_upload(const CifBlock *block, size_t offset, const void *data, size_t size,
                          cudaStream_t stream, GError **error) {
  return size == 0 || cif_cuda_check(cudaMemcpyAsync(block->data + offset, data, size,
                                                     cudaMemcpyHostToDevice, stream),
                                     "upload the filter's tables", error);
}

/* Rows without padding copy as one piece; where they need some, they may as well fill lines. */
static int stride_for(int row_bytes) {
  return row_bytes % CIF_ROW_ALIGNMENT ? GST_ROUND_UP_N(row_bytes, CIF_SCRATCH_ALIGNMENT)
                                       : row_bytes;
}

size_t cif_frame_bytes(const CifFrameSize *size) {
  size_t bytes = 0;
  for (int i = 0; i < size->n_planes; i++)
    bytes += (size_t)stride_for(size->planes[i].row_bytes) * size->planes[i].rows;
  return bytes;
}

void cif_frame_lay_out(CifFrame *frame, const CifFrameSize *size, uint8_t *data) {
  for (int i = 0; i < size->n_planes; i++) {
    frame->planes[i] = (CifRows){data, stride_for(size->planes[i].row_bytes)};
    data += frame->planes[i].stride * size->planes[i].rows;
  }
}

bool cif_frame_is_aligned(const CifFrame *frame, const CifFrameSize *size) {
  uintptr_t bits = 0;
  for (int i = 0; i < size->n_planes; i++)
    if (size->planes[i].rows > 0)
      bits |= (uintptr_t)frame->planes[i].data | (uintptr_t)frame->planes[i].stride;
  return bits % CIF_ROW_ALIGNMENT == 0;
}

bool cif_frame_is_reachable(const CifFrame *frame, const CifFrameSize *size) {
  for (int i = 0; i < size->n_planes && !frame->on_device; i++) {
    if (size->planes[i].rows == 0)
      continue;
    CifRows rows = frame->planes[i];
    const uint8_t *last = rows.data + (size->planes[i].rows - 1) * rows.stride;
    if (rows.stride < 0 ||
        !(frame->is_pinned || (cif_memory_is_pinned(rows.data) &&
                               cif_memory_is_pinned(last + size->planes[i].row_bytes - 1))))
      return false;
  }
  return true;
}

cudaError_t cif_frame_copy_async(const CifFrame *to, const CifFrame *from, const CifFrameSize *size,
                                 const CifGpu *by_kernel, cudaStream_t stream) {
  cudaError_t status = cudaSuccess;
  for (int i = 0; i < size->n_planes && status == cudaSuccess;) {
    CifRows target = to->planes[i], source = from->planes[i];
    /* Planes without gaps go as one copy, since the bus idles between copies. */
    size_t bytes = 0;
    for (; i < size->n_planes && to->planes[i].data == target.data + bytes &&
           from->planes[i].data == source.data + bytes &&
           to->planes[i].stride == size->planes[i].row_bytes &&
           from->planes[i].stride == size->planes[i].row_bytes;
         i++)
      bytes += (size_t)size->planes[i].row_bytes * size->planes[i].rows;
    size_t row_bytes = bytes > 0 ? bytes : (size_t)size->planes[i].row_bytes;
    int rows = bytes > 0 ? 1 : size->planes[i++].rows;
    if (by_kernel &&
        ((uintptr_t)target.data | (uintptr_t)source.data | target.stride | source.stride) % 4 == 0)
      status = cif_launch_copy(by_kernel, stream, target, source, (int)row_bytes, rows);
    else if (rows == 1)
      status = cudaMemcpyAsync(target.data, source.data, row_bytes, cudaMemcpyDefault, stream);
    else
      status = cudaMemcpy2DAsync(target.data, target.stride, source.data, source.stride, row_bytes,
                                 rows, cudaMemcpyDefault, stream);
  }
  return status;
}

CifArea cif_area_of_rows(const CifFrameSize *size, int from, int to, int count) {
  int fewest = G_MAXINT;
  for (int i = 0; i < size->n_planes; i++)
    fewest = size->planes[i].rows > 0 ? MIN(fewest, size->planes[i].rows) : fewest;
  CifArea area = {0};
  for (int i = 0; i < size->n_planes; i++) {
    int rows = size->planes[i].rows;
    if (rows == 0)
      continue;
    int together = cif_divide_up(rows, fewest);
    int top = (int)((gint64)fewest * from / count) * together;
    int bottom = (int)((gint64)fewest * to / count) * together;
    area.planes[i] = (CifRect){0, top, size->planes[i].row_bytes, MIN(bottom, rows) - top};
  }
  return area;
}

static bool is_empty(CifRect rect) {
  return rect.width == 0 || rect.height == 0;
}

bool cif_area_is_empty(const CifArea *area) {
  bool all_are = true;
  for (int i = 0; i < CIF_MAX_PLANES; i++)
    all_are = all_are && is_empty(area->planes[i]);
  return all_are;
}

static CifRows rows_from(CifRows rows, CifRect rect) {
  return (CifRows){rows.data + rect.y * rows.stride + rect.x, rows.stride};
}

CifFrameSize cif_frame_crop(CifFrame *a, CifFrame *b, const CifArea *area) {
  CifFrameSize size = {0};
  for (int i = 0; i < CIF_MAX_PLANES; i++) {
    CifRect rect = area->planes[i];
    if (is_empty(rect))
      continue;
    int kept = size.n_planes++;
    size.planes[kept].row_bytes = rect.width;
    size.planes[kept].rows = rect.height;
    a->planes[kept] = rows_from(a->planes[i], rect);
    b->planes[kept] = rows_from(b->planes[i], rect);
  }
  return size;
}
