#include "core/math/tensor.h"
#include "tests/backends/oracle.h"

static int input_value(const CifPass *pass, const CifJob *job, uint8_t *scratch, int index, int x,
                       int y) {
  CifTensorInput input = pass->tensor.values->inputs[index];
  CifSurface source = pass->sources[input.source];
  CifRect picture = pass->pictures[input.source];
  CifRows rows = cif_surface_rows(source, &job->input, &job->output, scratch);
  return cif_value_load(source.layout, rows.data + (picture.y + y) * rows.stride, picture.x + x,
                        input.channel);
}

static int sample_at(const CifPass *pass, const CifJob *job, uint8_t *scratch, int x, int y,
                     int channel) {
  const CifTensor *tensor = pass->tensor.values;
  CifRect shown = pass->tensor.shown;
  if (cif_rect_intersect(shown, (CifRect){x, y, 1, 1}).width == 0)
    return tensor->fill[channel];
  int values[CIF_TENSOR_INPUTS];
  for (int i = 0; i < CIF_TENSOR_INPUTS; i++)
    values[i] = input_value(pass, job, scratch, i, x - shown.x, y - shown.y);
  return cif_tensor_sample(&tensor->matrix, tensor->depth, channel, values[0], values[1],
                           values[2]);
}

void oracle_tensor(const CifPass *pass, const CifJob *job, uint8_t *scratch, int item) {
  const CifTensor *tensor = pass->tensor.values;
  uint8_t *numbers = job->output.planes[0].data + item * cif_tensor_item_bytes(tensor);
  for (int y = 0; y < tensor->height; y++)
    for (int x = 0; x < tensor->width; x++)
      for (int channel = 0; channel < tensor->channels; channel++) {
        int sample = sample_at(pass, job, scratch, x, y, channel);
        int32_t bits = GINT32_TO_LE(tensor->numbers[(channel << tensor->depth) + sample]);
        memcpy(numbers + (size_t)cif_tensor_index(tensor, x, y, channel) * tensor->number_bytes,
               &bits, tensor->number_bytes);
      }
}
