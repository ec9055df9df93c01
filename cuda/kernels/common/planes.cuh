/* A pass's picture and target as kernels see them: rows of bytes, read and written in words. */
#pragma once

#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/common/words.cuh"

struct Picture {
  const uint8_t *top; /* the aligned start of the source row that holds the picture's first */
  int stride;
  int left, bytes, rows; /* `left` counts bytes from `top` */
  Coding coding;
  Negation negation;

  Picture() = default;
  explicit Picture(const CifWork &work)
      : top(work.source.data + work.pass->picture.y * work.source.stride),
        stride(work.source.stride),
        left(work.pass->picture.x * cif_pixel_bytes(work.pass->target.layout)),
        bytes(work.pass->picture.width * cif_pixel_bytes(work.pass->target.layout)),
        rows(work.pass->picture.height), coding(work.pass->target.layout), negation(*work.pass) {}

  /* Whether its samples need neither decoding nor negating. */
  template <int BYTES> DEVICE bool holds_values() const {
    return !negation.invert &&
           (BYTES == 1 || (coding.byte_order == 0x3210 && coding.max == 0xffff));
  }

  DEVICE bool has_row(int y) const {
    return unsigned(y) < unsigned(rows);
  }

  /* How many bytes of row y are picture. */
  DEVICE int length(int y) const {
    return has_row(y) ? bytes : 0;
  }

  /* Whether the aligned chunk at byte x of row y holds any of the picture. */
  DEVICE bool reaches(int x, int y) const {
    return has_row(y) && x + CHUNK_BYTES > 0 && x < bytes;
  }

  DEVICE const Chunk *chunk_at(int x, int y) const {
    return reinterpret_cast<const Chunk *>(top + ptrdiff_t(y) * stride + (left + x));
  }

  DEVICE Chunk load_aligned(int x, int y) const {
    Chunk chunk = {};
    if (reaches(x, y))
      chunk = *chunk_at(x, y);
    return chunk;
  }

  /* N chunks that start anywhere, at bytes x(i) of rows y(i); all the x are equal modulo a chunk.
   * Every load is issued before any is used. */
  template <int N, class X, class Y> DEVICE void load(Chunk (&chunks)[N], X x, Y y) const {
    int skew = (left + x(0)) & (CHUNK_BYTES - 1);
#pragma unroll
    for (int i = 0; i < N; i++)
      chunks[i] = load_aligned(x(i) - skew, y(i));
    if (skew == 0)
      return;
    Chunk next[N];
#pragma unroll
    for (int i = 0; i < N; i++)
      next[i] = load_aligned(x(i) - skew + CHUNK_BYTES, y(i));
#pragma unroll
    for (int i = 0; i < N; i++)
      chunks[i] = realigned(chunks[i], next[i], skew);
  }
};

/* With the padding that completes a sector: memory has to read one that is written only in part.
 * A field's stride says nothing of its padding. */
static inline int writable_bytes(CifSurface surface, CifRows rows) {
  constexpr int SECTOR_BYTES = 32;
  int bytes = cif_row_bytes(surface.layout, surface.width);
  bool pads = bytes % CHUNK_BYTES != 0 && surface.field == CIF_FIELD_BOTH &&
              (uintptr_t(rows.data) | rows.stride) % SECTOR_BYTES == 0;
  return pads ? cif_divide_up(bytes, SECTOR_BYTES) * SECTOR_BYTES : bytes;
}

struct Target {
  uint8_t *data;
  int stride;
  int bytes, rows; /* `bytes` may take in some of a row's padding */
  CifRect window;  /* x and width in bytes */
  int plain_end; /* of a row's bytes that need no fill: the window's, and any padding just after */
  Fill fill;

  Target() = default;
  explicit Target(const CifWork &work)
      : data(work.target.data), stride(work.target.stride),
        bytes(work.pass->target.width * cif_pixel_bytes(work.pass->target.layout)),
        rows(work.pass->target.height), window(work.pass->window),
        fill(work.pass->target.layout, work.pass->fill) {
    window.x *= cif_pixel_bytes(work.pass->target.layout);
    window.width *= cif_pixel_bytes(work.pass->target.layout);
    bool reaches_end = window.x + window.width == bytes;
    bytes = writable_bytes(work.pass->target, work.target);
    plain_end =
        reaches_end ? cif_divide_up(bytes, CHUNK_BYTES) * CHUNK_BYTES : window.x + window.width;
  }

  /* Whether a rectangle, with x and width in bytes, can be stored as it is. */
  DEVICE bool is_plain(int x, int y, int width, int height) const {
    return x >= window.x && x + width <= plain_end && y >= window.y &&
           y + height <= window.y + window.height;
  }

  /* Stores what falls on the target, with fill in place of what is outside the window. */
  template <int N> DEVICE void store(Words<N> words, int x, int y) const {
    auto *to = reinterpret_cast<Words<N> *>(data + ptrdiff_t(y) * stride + x);
    if (!is_plain(x, y, 4 * N, 1)) {
      if (unsigned(y) >= unsigned(rows) || x >= bytes)
        return;
      fill.outside(words, x - window.x,
                   unsigned(y - window.y) < unsigned(window.height) ? window.width : 0);
    }
    if constexpr (CHUNK_BYTES % (4 * N) == 0) {
      *to = words;
    } else {
#pragma unroll
      for (int i = 0; i < N; i++)
        if (x + 4 * i < bytes)
          to->at[i] = words.at[i];
    }
  }
};
