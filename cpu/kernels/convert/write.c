/* Writers: from a line for each channel to a stored row. */
#include "cpu/kernels/convert/write.h"

/* For rows of at least one step. */
CIF_INLINE void write_rows(Storage storage, const Lines from[], const Destination *to, Range rows) {
  CifLayout layout = to->layout;
  ptrdiff_t stride = to->lines.stride;
  int step = storage_step(storage), size = stored_size(storage.pixel);
  for (int y = rows.first; y < rows.end; y++) {
    const Value *lines[CIF_MAX_CHANNELS];
    UNROLL
    for (int i = 0; i < storage.pixel.channels; i++)
      lines[i] = line_at(&from[i], y);
    FOR_EACH_STEP (walk, walk_row(to, y, step, size)) {
      if (!walk.streams)
        prefetch(walk.to, stride, step * size);
      VecU16 values[CIF_MAX_CHANNELS] = {0};
      UNROLL
      for (int i = 0; i < storage.pixel.channels; i++)
        values[i] = (VecU16)load_values(lines[i] + walk.x);
      if (size == 1)
        values[1] = (VecU16)load_values(lines[0] + walk.x + VALUES);
      write_step(storage, layout, values, walk.to, walk.streams);
    }
  }
}

static __attribute__((noinline)) void write_long_rows(const Lines from[], const Destination *to,
                                                      Range rows) {
  WITH_STORAGE(to->layout, write_rows, from, to, rows);
}

static void write_pixels(const Lines from[], const Destination *to, Range rows) {
  int step = step_pixels(to->layout);
  if (to->count >= step) {
    write_long_rows(from, to, rows);
    return;
  }
  Value whole[MAX_STEP_BYTES / sizeof(Value)];
  Destination aside = {to->layout, one_line(whole), .count = step};
  for (int y = rows.first; y < rows.end; y++) {
    write_long_rows(from, &aside, (Range){y, y + 1});
    memcpy(line_at(&to->lines, y), whole, (size_t)to->count * cif_pixel_bytes(to->layout));
  }
}

/* Packed 4:2:2 is two channels, of which one takes U and V in turn. */
static void write_pairs(const Lines from[], const Destination *to, Range rows,
                        const Lines *chroma) {
  int luma = cif_channel_is_paired(to->layout, 1);
  Destination both = {{.channels = 2, .bytes = 2, .depth = CIF_VALUE_BITS},
                      *chroma,
                      .count = cif_divide_up(to->count, VALUES) * VALUES};
  write_long_rows((Lines[]){from[!luma], from[!luma + 2]}, &both, rows);
  Destination unpaired = {to->layout, to->lines, 2 * to->count, to->streams};
  unpaired.layout.channels = 2;
  Lines lines[] = {*chroma, *chroma};
  lines[luma] = from[luma];
  if (to->layout.packing == CIF_PACKING_THREES)
    ISA(write_threes)(lines, &unpaired, rows);
  else
    write_pixels(lines, &unpaired, rows);
}

void ISA(write_values)(const Lines from[CIF_MAX_CHANNELS], const Destination *to, Range rows,
                       const Lines *spare) {
  if (to->layout.paired)
    write_pairs(from, to, rows, spare);
  else
    write_pixels(from, to, rows);
}
