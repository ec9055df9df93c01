#include "cuda/schedule/portions.h"

enum { WAKE_UP_BYTES = 4000000 }; /* that the bus moves while a thread wakes */

void cif_portions_whole(CifPortions *portions, const CifPlan *plan) {
  CifArea output = cif_area_of_rows(&plan->output, 0, 1, 1);
  portions->count = 1;
  portions->wake_after = 0;
  portions->overlap = false;
  portions->at[0] = (CifPortion){cif_area_of_rows(&plan->input, 0, 1, 1), output, output};
}

/* One past the lowest row of the picture that a warp reads for rows of its window. */
static int warp_reach(const CifPass *pass, int top, int bottom) {
  CifWarpAxis y = pass->warp.y;
  int64_t lowest = cif_warp_column_part(y, y.per_column > 0 ? pass->window.width - 1 : 0) +
                   cif_warp_row_part(y, y.per_row > 0 ? bottom - 1 : top);
  return (int)CLAMP((lowest >> CIF_POSITION_BITS) + 3, 0, pass->picture.height);
}

/* The end of the source rows that rows of the target need; for a transpose, of the bytes. */
static int reach(const CifPass *pass, CifRect rows) {
  CifRect window = pass->window;
  int top = MAX(rows.y - window.y, 0), bottom = MIN(rows.y + rows.height - window.y, window.height);
  if (top >= bottom)
    return 0;
  if (pass->kind == CIF_PASS_WARP)
    return pass->picture.y + warp_reach(pass, top, bottom);
  int end = pass->orientation.flip_y ? window.height - top : bottom;
  if (pass->kind == CIF_PASS_SEPARABLE)
    end = pass->separable.down->first[end - 1] + pass->separable.down->count;
  return pass->orientation.transpose
             ? (pass->picture.x + end) * cif_pixel_bytes(pass->target.layout)
             : pass->picture.y + end;
}

/* Each portion uploads what its rows need beyond those before it. */
static void set_inputs(CifPortions *portions, const CifPass *pass, const CifFrameSize *size) {
  enum { LINE_BYTES = 128 }; /* at which columns are cut */
  int plane = pass->source.plane, row_bytes = size->planes[plane].row_bytes;
  int done =
      pass->orientation.transpose
          ? GST_ROUND_DOWN_N(pass->picture.x * cif_pixel_bytes(pass->target.layout), LINE_BYTES)
          : pass->picture.y;
  for (int i = 0; i < portions->count; i++) {
    CifPortion *portion = &portions->at[i];
    int end = MAX(done, reach(pass, portion->made.planes[pass->target.plane]));
    if (pass->orientation.transpose)
      end = MIN(GST_ROUND_UP_N(end, LINE_BYTES), row_bytes);
    portion->input.planes[plane] = pass->orientation.transpose
                                       ? (CifRect){done, 0, end - done, size->planes[plane].rows}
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
  for (guint i = 0; i < program->n_passes; i++)
    set_inputs(portions, &passes[i], &program->plan->input);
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
  cif_portions_whole(portions, plan);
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
