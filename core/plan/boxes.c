#include "core/plan/boxes.h"

CifAxis cif_box_axis(CifBoxStep step, int side) {
  enum { LEAST_CELL_PIXELS = 8 };
  int cells = cif_clamp(side / LEAST_CELL_PIXELS, 1, CIF_MAX_BOX_CELLS);
  int from = step == CIF_BOX_SHRINK ? side : cells, to = step == CIF_BOX_SHRINK ? cells : side;
  return cif_axis_scale(CIF_INTERPOLATION_LINEAR, cif_grid_axis(1, false, from),
                        cif_span_of_pixels(from), cif_grid_axis(1, false, to), to);
}

CifPass cif_box_pass(const CifPass *pass, CifBoxStep step, CifRect box, const CifTaps *across,
                     const CifTaps *down) {
  bool shrinks = step == CIF_BOX_SHRINK;
  CifSurface plane = pass->targets[0], cells = pass->targets[1];
  cells.width = shrinks ? across->length : cif_taps_span(across);
  cells.height = shrinks ? down->length : cif_taps_span(down);
  CifRect all_cells = {0, 0, cells.width, cells.height};
  return (CifPass){.kind = CIF_PASS_SEPARABLE,
                   .n_sources = 1,
                   .n_targets = 1,
                   .source = shrinks ? plane : cells,
                   .picture = shrinks ? box : all_cells,
                   .target = shrinks ? cells : plane,
                   .window = shrinks ? all_cells : box,
                   .separable = {.across = across, .down = down}};
}
