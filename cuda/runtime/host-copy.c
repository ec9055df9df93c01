#include "cuda/runtime/host-copy.h"

#include "core/workers.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef struct {
  const CifFrame *to, *from;
  const CifFrameSize *size;
  bool owns_padding;
  int n_parts;
} HostCopy;

#ifdef __SSE2__
enum { LINE_BYTES = 64 };

static void stream_line(uint8_t *to, const uint8_t *from) {
  for (size_t i = 0; i < LINE_BYTES; i += sizeof(__m128i))
    _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
}
#endif

/* Stores that bypass the cache spare reading the old contents, and the GPU reads memory faster than
 * it reads another core's cache. Up to `room` bytes may be written. */
static void copy_row(uint8_t *to, const uint8_t *from, size_t bytes, size_t room) {
  size_t done = 0;

#ifdef __SSE2__
  enum { PAGE_BYTES = 4096 };
  /* Only whole cache lines: mixing both kinds of store in one is very slow. */
  done = MIN(-(uintptr_t)to % LINE_BYTES, bytes);
  memcpy(to, from, done);
  for (; done + LINE_BYTES <= bytes; done += LINE_BYTES) {
    /* The processor's own prefetching stops at each page. Past the row lies the next, or no harm.
     */
    _mm_prefetch((const char *)from + done + PAGE_BYTES, _MM_HINT_T1);
    stream_line(to + done, from + done);
  }
  if (done < bytes && done + LINE_BYTES <= room) {
    uint8_t last[LINE_BYTES] = {0};
    stream_line(to + done, memcpy(last, from + done, bytes - done));
    return;
  }
#endif
  memcpy(to + done, from + done, bytes - done);
}

/* Such stores are not ordered with later ones. */
static void finish_rows(void) {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

void cif_block_fill(const CifBlock *block, const void *data, size_t size) {
  copy_row(block->data, data, size, block->size);
  finish_rows();
}

static void copy_part(int part, int worker, void *data) {
  const HostCopy *copy = data;
  CifFrame to = *copy->to, from = *copy->from;
  CifArea area = cif_area_of_rows(copy->size, part, part + 1, copy->n_parts);
  CifFrameSize size = cif_frame_crop(&to, &from, &area);
  for (int i = 0; i < size.n_planes; i++) {
    CifRows target = to.planes[i], source = from.planes[i];
    int rows = size.planes[i].rows, row_bytes = size.planes[i].row_bytes;
    int rows_at_once = target.stride == row_bytes && source.stride == row_bytes ? rows : 1;
    for (int y = 0; y < rows; y += rows_at_once)
      copy_row(target.data + y * target.stride, source.data + y * source.stride,
               (size_t)row_bytes * rows_at_once, copy->owns_padding ? target.stride : 0);
  }
  finish_rows();
}

void cif_frame_copy_on_host(const CifFrame *to, const CifFrame *from, const CifFrameSize *size,
                            bool owns_padding, int n_threads) {
  /* A part takes about as long as waking a thread. */
  enum { PART_BYTES = 256 << 10 };
  size_t bytes = cif_frame_bytes(size);
  HostCopy copy = {to, from, size, owns_padding, (int)MAX(bytes / PART_BYTES, 1)};
  cif_workers_run(n_threads, copy.n_parts, copy_part, &copy);
}
