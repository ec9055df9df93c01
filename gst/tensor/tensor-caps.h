/* The caps of tensors, which are NNStreamer's. */
#pragma once

#include "gst/common/video.h"

#define CIF_TENSORS "other/tensors"
#define CIF_TENSOR_TEMPLATE                                                                        \
  CIF_TENSORS ",format=static,num_tensors=1,types=(string){float32,float16,uint8}"

enum { CIF_TENSOR_RANK = 4 };

/* Innermost first. The last is the number of items, or 0 if that varies. */
typedef struct {
  int at[CIF_TENSOR_RANK];
} CifDimensions;

/* FALSE if the structure has none that a tensor of ours could have. */
gboolean cif_tensor_dimensions_read(CifDimensions *dimensions, const GstStructure *structure);

/* All that these settings can give, in system memory. */
GstCaps *cif_tensor_caps_possible(const CifTensorSettings *settings);

/* The fixed caps to send to a peer that takes `wanted`; NULL, with the cause, if there are none. */
GstCaps *cif_tensor_caps_choose(const CifSettings *settings, const CifVideo *input,
                                const GstCaps *wanted, gboolean with_cuda, GError **error);

/* What the buffers under such caps hold, with one item. */
CifVideo cif_tensor_from_caps(const CifSettings *settings, const CifVideo *input,
                              const GstCaps *caps);
