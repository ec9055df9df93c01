/* A mix of one input gives the same results for the same sample. Where those take light to work
 * out, as a gamma's do, they are worked out once for each plan. */
#include "cpu/kernels/convert/strip.h"
#include "cpu/vector/byte-table.h"

/* The bits in which the values of a mix's input differ, if it is worth a table; else 0. */
static int index_bits(const CifPass *pass, const CifMix *mix) {
  if (!mix->through_light || mix->n_inputs != 1 || !cif_siting_copies(mix->inputs->x) ||
      !cif_siting_copies(mix->inputs->y))
    return 0;
  CifComponentSource from = pass->conversion->components[mix->inputs->component];
  int depth = pass->sources[from.source].layout.depth;
  CifLevels levels = from.levels;
  int added = levels.apply ? levels.invert | levels.cut | levels.top | levels.lift : 0;
  /* A small table is worth it for any frame; a larger one must pay within the first. */
  enum { SMALL_BITS = 12 };
  bool pays = depth <= SMALL_BITS || (int64_t)mix->window.width * mix->window.height >> depth > 0;
  return pays && (added & ~depth_mask(depth)) == 0 ? depth : 0;
}

size_t ISA(table_values)(const CifPass *pass, const CifMix *mix) {
  int bits = index_bits(pass, mix);
  return bits ? (size_t)3 << bits : 0;
}

MixTable ISA(tabulate)(const CifPass *pass, const CifMix *mix, Value *values) {
  int bits = index_bits(pass, mix), count = 1 << bits;
  if (bits == 0)
    return (MixTable){0};
  MixTable table = {{values, values + count, values + 2 * count}, bits};
  Value **lines = table.results;
  for (int i = 0; i < count; i++)
    lines[0][i] = (Value)(i << (CIF_VALUE_BITS - bits));
  ISA(apply_light)
  (pass->conversion->light, (const Value *[]){lines[0], lines[0], lines[0]}, lines, count);
  Lines all[] = {one_line(lines[0]), one_line(lines[1]), one_line(lines[2])};
  ISA(apply_matrix)(&mix->matrix, all, 3, all, mix->n_results, count, (Range){0, 1});
  return table;
}

void ISA(look_up)(const MixTable *table, int result, const Value *from, Value *to, int count) {
  const Value *results = table->results[result];
  int shift = CIF_VALUE_BITS - table->bits;
  if (table->bits == 8) {
    for (int x = 0; x < count; x += VALUES)
      store_values(to + x, vec_look_up_words(results, (Vec)((VecU16)load_values(from + x) >> 8)));
    return;
  }
#pragma GCC unroll 8
  for (int x = 0; x < count; x++)
    to[x] = results[from[x] >> shift];
}
