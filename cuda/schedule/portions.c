#include "cuda/schedule/portions.h"

#include "core/plan/footprint.h"

enum { WAKE_UP_BYTES = 4000000 }; /* that the bus moves while a thread wakes */

void cif_portions_whole(CifPortions *portions, const CifProgram *program) {
  CifArea output = cif_area_of_rows(&program->plan->output, 0, 1, 1);
  portions->count = 1;
  portions->wake_after = 0;
  portions->overlap = false;
  portions->at[0] = (CifPortion){cif_area_of_rows(&program->input, 0, 1, 1), output, output};
}

/* Rows of an input plane or, for a transpose, bytes of its rows. None unless start < end. */
typedef struct {
  int start, end;
} Span;

static const Span NO_SPAN = {G_MAXINT, 0};

static Span united(Span a, Span b) {
  return (Span){MIN(a.start, b.start), MAX(a.end, b.end)};
}

static Span source_span(const CifPass *pass, int source, CifRect rows) {
  enum { LINE_BYTES = 128 }; /* at which columns are cut */
  CifRect read = cif_pass_footprint(
      pass, source, (CifRect){pass->window.x, rows.y, pass->window.width, rows.height});
  if (read.width == 0)
    return NO_SPAN;
  if (!pass->orientation.transpose)
    return (Span){read.y, read.y + read.height};
  int pixel_bytes = cif_pixel_bytes(pass->sources[source].layout);
  return (Span){GST_ROUND_DOWN_N(read.x * pixel_bytes, LINE_BYTES),
                GST_ROUND_UP_N((read.x + read.width) * pixel_bytes, LINE_BYTES)};
}

/* A program that makes parts reads only the input, and writes only the output. */
static Span needed(const CifProgram *program, int plane, const CifArea *made) {
  Span span = NO_SPAN;
  for (const CifPass *pass = program->passes; pass < program->passes + program->n_passes; pass++)
    for (int i = 0; i < pass->n_sources; i++)
      if (pass->sources[i].plane == plane)
        span = united(span, source_span(pass, i, made->planes[pass->target.plane]));
  return span;
}

/* Each portion uploads what its rows need beyond those before it. */
static void set_inputs(CifPortions *portions, const CifProgram *program, int plane) {
  int row_bytes = program->input.planes[plane].row_bytes, rows = program->input.planes[plane].rows;
  Span spans[CIF_MAX_PORTIONS], all = NO_SPAN;
  for (int i = 0; i < portions->count; i++) {
    spans[i] = needed(program, plane, &portions->at[i].made);
    all = united(all, spans[i]);
  }
  for (int i = 0, done = all.start; i < portions->count; i++) {
    int end = spans[i].end;
    if (end <= done)
      continue;
    portions->at[i].input.planes[plane] = program->passes->orientation.transpose
                                              ? (CifRect){done, 0, MIN(end, row_bytes) - done, rows}
                                              : (CifRect){0, done, row_bytes, end - done};
    done = end;
  }
}

/* Kernels make whole tiles. Rows that one makes too early are made again with their own portion;
 * rows that it makes again, perhaps during their download, get the same bytes, since all that they
 * need is still there. */
static void cut_evenly(CifPortions *portions, const CifProgram *program) {
  const CifPass *passes = program->passes;
  bool goes_up =
      passes->kind == CIF_PASS_WARP ? passes->warp.y.per_row < 0 : passes->orientation.flip_y;
  portions->count = CIF_MAX_PORTIONS;
  portions->overlap = true;
  for (int i = 0; i < CIF_MAX_PORTIONS; i++) {
    int from = goes_up ? CIF_MAX_PORTIONS - 1 - i : i;
    CifArea rows = cif_area_of_rows(&program->plan->output, from, from + 1, CIF_MAX_PORTIONS);
    portions->at[i] = (CifPortion){.made = rows, .output = rows};
  }
  for (int plane = 0; plane < program->input.n_planes; plane++)
    set_inputs(portions, program, plane);
}

/* Only for the sake of waking early, after `first` parts of the output. */
static void cut_in_two(CifPortions *portions, const CifPlan *plan, int first, CifTrip trip) {
  CifPortion *most = &portions->at[0], *end = &portions->at[1];
  portions->count = 2;
  most->output = cif_area_of_rows(&plan->output, 0, first, CIF_MAX_PORTIONS);
  *end = (CifPortion){
      .output = cif_area_of_rows(&plan->output, first, CIF_MAX_PORTIONS, CIF_MAX_PORTIONS)};
  if (trip == CIF_TRIP_OVER_BUS) {
    most->made = most->output;
    end->made = end->output;
  }
}

void cif_portions_cut(CifPortions *portions, const CifProgram *program, CifTrip trip) {
  const CifPlan *plan = program->plan;
  size_t bytes = cif_frame_bytes(&plan->output);
  cif_portions_whole(portions, program);
  if (bytes <= CIF_SMALL_FRAME_BYTES)
    return;
  int before_waking =
      MAX(CIF_MAX_PORTIONS - cif_divide_up(WAKE_UP_BYTES, (int)(bytes / CIF_MAX_PORTIONS)), 1);
  if (trip == CIF_TRIP_BOTH_WAYS && cif_program_makes_parts(program)) {
    cut_evenly(portions, program);
    portions->wake_after = before_waking;
  } else {
    cut_in_two(portions, plan, before_waking, trip);
    portions->wake_after = 1;
  }
}
