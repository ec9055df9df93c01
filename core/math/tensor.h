/* How samples become the numbers of a tensor:
 *
 *   three inputs -> matrix -> a sample for each channel -> table -> number */
#pragma once

#include "core/math/conversion.h"

enum { CIF_TENSOR_INPUTS = 3 };

typedef struct {
  int source, channel;
} CifTensorInput;

/* The sources are plain, with as many bytes to a sample as `depth` takes. */
typedef struct CifTensor {
  int width, height, channels; /* of an item */
  int number_bytes;
  bool is_interleaved;
  int depth;                                /* of the samples: 8 or 16 */
  CifTensorInput inputs[CIF_TENSOR_INPUTS]; /* those that have no weight repeat the first */
  CifMatrix matrix;                         /* a row for each channel */
  int fill[3];                              /* samples */
  const int32_t *numbers; /* the bits of each sample's number, one channel after another */
} CifTensor;

CIF_INLINE int cif_tensor_table_length(const CifTensor *tensor) {
  return tensor->channels << tensor->depth;
}

CIF_INLINE size_t cif_tensor_item_bytes(const CifTensor *tensor) {
  return (size_t)tensor->width * tensor->height * tensor->channels * tensor->number_bytes;
}

CIF_INLINE int cif_tensor_sample(const CifMatrix *matrix, int depth, int channel, int a, int b,
                                 int c) {
  return cif_clamp(cif_matrix_row(matrix, channel, a, b, c), 0, CIF_VALUE_MAX) >>
         (CIF_VALUE_BITS - depth);
}

/* Where a number is in an item, in numbers. */
CIF_INLINE int cif_tensor_index(const CifTensor *tensor, int x, int y, int channel) {
  int pixel = y * tensor->width + x;
  return tensor->is_interleaved ? pixel * tensor->channels + channel
                                : channel * tensor->width * tensor->height + pixel;
}
