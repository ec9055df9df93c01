/* The metas that describe a tensor. */
#pragma once

#include "gst/common/meta-move.h"

/* Before any is added. */
void cif_items_meta_register(void);

/* A GstCustomMeta with `matrices`, `ids` and `labels`, each with an entry for every item. */
void cif_items_meta_add(GstBuffer *buffer, const CifAffine *to_input, const CifBoxName *names,
                        guint count);

/* Gives a tensor its frame's timestamps, flags, boxes, and those metas that are not about video. */
void cif_tensor_copy_metas(GstBuffer *output, GstBuffer *input);

/* Adds a GstTensorMeta where GStreamer has one, to a buffer that nothing has mapped. */
void cif_tensor_meta_add(GstBuffer *buffer, const GstCaps *caps, gsize item_bytes);
