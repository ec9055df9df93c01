#include "cuda/schedule/tables.h"

#include <gst/gstutils.h>

size_t cif_tables_add(GByteArray *tables, const void *data, size_t size) {
  size_t offset = tables->len, padded = GST_ROUND_UP_16(size);
  g_byte_array_set_size(tables, (guint)(offset + padded));
  memset(tables->data + offset, 0, padded);
  if (data)
    memcpy(tables->data + offset, data, size);
  return offset;
}

CifTapOffsets cif_tables_add_taps(GByteArray *tables, const CifTaps *taps) {
  CifTapOffsets offsets;
  offsets.first = cif_tables_add(tables, taps->first, sizeof(int32_t) * taps->length);
  offsets.row = cif_tables_add(tables, taps->row, sizeof(int32_t) * taps->length);
  offsets.weights =
      cif_tables_add(tables, taps->weights, sizeof(int32_t) * taps->n_rows * taps->count);
  return offsets;
}
