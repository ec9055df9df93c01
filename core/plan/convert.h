/* Makes the pass for a conversion: what it reads, where it samples, and what it writes. */
#pragma once

#include "core/geometry/grid.h"
#include "core/plan/plan.h"

/* A picture's planes, as one side of a conversion. */
typedef struct {
  const CifFormat *format;
  CifSurface planes[CIF_MAX_PLANES];
  CifGrid chroma; /* relative to the picture as it is once flipped */
} CifConvertSide;

CifConvertSide cif_convert_side_of_frame(CifStore store, const CifFormat *format, int width,
                                         int height);

/* New planes for a plain format. */
CifConvertSide cif_convert_side_in_scratch(CifPlan *plan, const CifFormat *format, int width,
                                           int height, CifGrid chroma);

typedef struct {
  int stage;
  CifConvertSide from, to;
  int width, height; /* of the picture */

  /* For each of `from`'s components: its part of its plane, in its own samples, and its pivot. */
  CifRect pictures[CIF_MAX_COMPONENTS];
  int pivots[CIF_MAX_COMPONENTS];
  CifOrientation flips;

  int black, white; /* as in CifRecolouring */
  bool swaps_black_and_white;
  const CifAdjustment *adjustment;
  double grey_white;
  int ceiling; /* if not 0, the largest sample of grey that is not negated */
  bool is_interlaced;

  /* The picture's corner in a frame of this size, with fill around it. */
  int x, y, frame_width, frame_height;
  guint32 fill_color;
  guint white_level; /* of a grey fill */
} CifConvertRequest;

/* One pass, or one for each field. */
void cif_plan_add_conversion(CifPlan *plan, const CifConvertRequest *request);

/* Between whole planes that hold the same samples in other ways. */
void cif_plan_add_repacking(CifPlan *plan, int stage, const CifConvertSide *from,
                            const CifConvertSide *to, int width, int height);
