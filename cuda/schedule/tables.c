#include "cuda/schedule/tables.h"

#include <gst/gstutils.h>

size_t cif_tables_add(GByteArray *tables, const void *data, size_t size) {
  size_t offset = tables->len, padded = GST_ROUND_UP_16(size);
  g_byte_array_set_size(tables, (guint)(offset + padded));
  size_t given = data ? size : 0;
  if (data)
    memcpy(tables->data + offset, data, size);
  memset(tables->data + offset + given, 0, padded - given);
  return offset;
}

size_t cif_tables_add_weights(GByteArray *tables, const CifTaps *taps) {
  return cif_tables_add(tables, taps->weights, sizeof(int32_t) * taps->n_rows * taps->count);
}

CifTapOffsets cif_tables_add_taps(GByteArray *tables, const CifTaps *taps) {
  CifTapOffsets offsets;
  offsets.first = cif_tables_add(tables, taps->first, sizeof(int32_t) * taps->length);
  offsets.row = cif_tables_add(tables, taps->row, sizeof(int32_t) * taps->length);
  offsets.weights = cif_tables_add_weights(tables, taps);
  return offsets;
}
