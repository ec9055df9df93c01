/* Works out the picks of a shuffle. */
#include "cpu/kernels/convert/shuffle.h"

enum { NO_PICK = 0x80 };

static Pixel pixel_in(const CifPass *pass, int target) {
  return (Pixel){pass->targets[target].layout.channels, pass->targets[target].layout.bytes};
}

static bool can_share(Origin origin, const Term *term) {
  return origin.source == term->source && origin.advance == term->advance;
}

/* Takes the lowest bytes that a stretch can reach, which become constants of 0. */
static void fill_stretch(const CifPass *pass, Term *term, int stretch, Origin *origins) {
  int start = source_bytes(pass, term->source) - STRETCH_BYTES, lowest = INT32_MAX;
  origins += stretch * STRETCH_BYTES;
  for (int i = 0; i < STRETCH_BYTES; i++)
    lowest = can_share(origins[i], term) ? cif_min(lowest, origins[i].offset) : lowest;
  /* From the start of a pixel, which keeps loads aligned. */
  int pixel_bytes = term->advance < 0 ? -term->advance : term->advance;
  start = lowest == INT32_MAX && stretch > 0 ? term->starts[stretch - 1]
                                             : cif_min(start, lowest - lowest % pixel_bytes);
  term->starts[stretch] = start;
  uint8_t *picks = (uint8_t *)&term->picks + stretch * STRETCH_BYTES;
  for (int i = 0; i < STRETCH_BYTES; i++) {
    bool takes = can_share(origins[i], term) && origins[i].offset < start + STRETCH_BYTES;
    picks[i] = takes ? (uint8_t)(origins[i].offset - start) : NO_PICK;
    origins[i] = takes ? (Origin){.source = CONSTANT} : origins[i];
  }
}

/* For how many more pixels the term's stretches stay within their row. */
static int room_of(const CifPass *pass, const Term *term) {
  int room = INT32_MAX, latest = source_bytes(pass, term->source) - STRETCH_BYTES;
  for (int i = 0; i < STRETCHES; i++)
    room = cif_min(room, ((term->advance < 0 ? 0 : latest) - term->starts[i]) / term->advance);
  return room;
}

static Codec codec_for(const Origin origins[VEC_BYTES]) {
  Codec codec = {.max = vec_splat(-1)};
  for (int i = 0; i < VEC_BYTES; i++) {
    CifLevels levels = origins[i].levels;
    if (!levels.apply)
      continue;
    codec.negates = true;
    ((uint8_t *)&codec.invert)[i] = levels.invert >> 8;
    ((uint8_t *)&codec.cut)[i] = levels.cut >> 8;
    ((uint8_t *)&codec.lift)[i] = levels.lift >> 8;
  }
  return codec;
}

/* Makes the recipe for the run's first vector, and ends the run where that stops working. */
static bool find_run(const CifPass *pass, int target, Run *run) {
  int size = held_size(pixel_in(pass, target));
  Origin origins[VEC_BYTES];
  for (int i = 0; i < VEC_BYTES; i++)
    origins[i] = ISA(origin_of)(pass, target, run->first + i / size, i % size);
  run->codec = codec_for(origins);
  for (int i = 0; i < VEC_BYTES; i++) {
    while (origins[i].source != CONSTANT) {
      int source = origins[i].source;
      if (run->n_terms == MAX_TERMS || source_bytes(pass, source) < STRETCH_BYTES)
        return false;
      Term *term = &run->terms[run->n_terms++];
      *term = (Term){.source = source, .advance = origins[i].advance};
      for (int stretch = 0; stretch < STRETCHES; stretch++)
        fill_stretch(pass, term, stretch, origins);
      run->last = cif_min(run->last, run->first + room_of(pass, term));
    }
    ((uint8_t *)&run->constants)[i] = (uint8_t)origins[i].offset;
  }
  return true;
}

bool ISA(find_runs)(const CifPass *pass, int target, Shuffle *shuffle) {
  int step = VEC_BYTES / held_size(pixel_in(pass, target)), last = shuffle->columns.end - step;
  for (int x = shuffle->columns.first; x <= last && shuffle->n_runs < MAX_RUNS;) {
    Run *run = &shuffle->runs[shuffle->n_runs++];
    *run = (Run){.realignment = shuffle->realignment, .first = x, .last = last};
    if (!find_run(pass, target, run))
      return false;
    if (run->last == last)
      return true;
    x = cif_min(run->last + step, last);
  }
  return false;
}
