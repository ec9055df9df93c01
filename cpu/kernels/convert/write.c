/* Writers: from a line for each channel to a stored row. */
#include "cpu/kernels/convert/write.h"

CIF_INLINE void write_steps(Storage storage, const Writer *writer, uint8_t *to, Range pixels,
                            bool streams) {
  CifLayout layout = writer->layout;
  const Value *lines[CIF_MAX_CHANNELS];
  int step = storage_step(storage), size = stored_size(storage.pixel);
  UNROLL
  for (int i = 0; i < storage.pixel.channels; i++)
    lines[i] = writer->lines[i];
  for (ptrdiff_t x = pixels.first; x < pixels.end; x += step, to += step * size) {
    if (!streams || size == 3)
      prefetch(to, ROW_PREFETCH_BYTES, step * size);
    VecU16 values[CIF_MAX_CHANNELS] = {0};
    UNROLL
    for (int i = 0; i < storage.pixel.channels; i++)
      values[i] = (VecU16)load_values(lines[i] + x);
    if (size == 1)
      values[1] = (VecU16)load_values(lines[0] + x + VALUES);
    write_step(storage, layout, values, to, streams);
  }
}

static __attribute__((noinline)) void write_whole_steps(const void *job, uint8_t *to, Range pixels,
                                                        bool streams) {
  const Writer *writer = job;
  WITH_STORAGE(writer->layout, write_steps, writer, to, pixels, streams);
}

static void write_pixels(const Writer *writer, uint8_t *row, int count, bool streams) {
  int size = cif_pixel_bytes(writer->layout), step = step_pixels(writer->layout);
  if (count >= step) {
    write_in_steps(write_whole_steps, writer, step, size, row, count, streams);
    return;
  }
  uint8_t all[MAX_STEP_BYTES];
  write_whole_steps(writer, all, (Range){0, step}, false);
  memcpy(row, all, (size_t)count * size);
}

/* Packed 4:2:2 is two channels, of which one takes U and V in turn. */
static void write_pairs(const Writer *writer, uint8_t *row, int count, bool streams,
                        Value *chroma) {
  int luma = cif_channel_is_paired(writer->layout, 1);
  Writer both = {{.channels = 2, .bytes = 2, .depth = CIF_VALUE_BITS},
                 {writer->lines[!luma], writer->lines[!luma + 2]}};
  write_whole_steps(&both, (uint8_t *)chroma, (Range){0, count}, false);
  Writer unpaired = {writer->layout, {chroma, chroma}};
  unpaired.layout.channels = 2;
  unpaired.lines[luma] = writer->lines[luma];
  if (writer->layout.packing == CIF_PACKING_THREES)
    ISA(write_threes)(&unpaired, row, 2 * count, streams);
  else
    write_pixels(&unpaired, row, 2 * count, streams);
}

void ISA(write_values)(const Writer *writer, uint8_t *row, int count, bool streams, Line *spare) {
  if (writer->layout.paired)
    write_pairs(writer, row, count, streams, spare->values);
  else
    write_pixels(writer, row, count, streams);
}
