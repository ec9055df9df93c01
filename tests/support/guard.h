/* Buffers that catch stray accesses. Each memory starts out dirty, lies between guard bytes, and
 * ends at or just before an inaccessible page. The guards are checked when it is freed. */
#pragma once

#include "tests/support/image.h"

/* All zero is GStreamer's default layout, with no GstVideoMeta. */
typedef struct {
  gboolean custom;   /* the rest applies, and a GstVideoMeta says so */
  int padding;       /* bytes after each row but the last */
  int offset;        /* bytes before each plane */
  gboolean separate; /* a memory for each plane */
  int tail;          /* guard bytes before the inaccessible page; shifts the alignment */
} Layout;

GstBuffer *guarded_buffer_new(const Format *format, int width, int height, const Layout *layout);
GstBuffer *guarded_buffer_from_image(const Image *image, const Layout *layout);

/* A pool of such buffers, for downstream to require. */
GstBufferPool *guarded_pool_new(const Layout *layout);
