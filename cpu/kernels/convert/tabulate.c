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
  return depth <= MAX_TABLE_BITS && (added & ~depth_mask(depth)) == 0 ? depth : 0;
}

void ISA(tabulate)(const CifPass *pass, const CifMix *mix, MixTable *table) {
  table->bits = index_bits(pass, mix);
  if (table->bits == 0)
    return;
  Value *lines[] = {table->results[0], table->results[1], table->results[2]};
  int count = 1 << table->bits;
  for (int i = 0; i < count; i++)
    lines[0][i] = (Value)(i << (CIF_VALUE_BITS - table->bits));
  ISA(apply_light)
  (pass->conversion->light, (const Value *[]){lines[0], lines[0], lines[0]}, lines, count);
  Lines all[] = {one_line(lines[0]), one_line(lines[1]), one_line(lines[2])};
  ISA(apply_matrix)(&mix->matrix, all, 3, all, mix->n_results, count, (Range){0, 1});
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
