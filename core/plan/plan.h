/* A plan: all that a back end does to a frame. It is immutable and reference-counted. */
#pragma once

#include "core/geometry/geometry.h"

/* The bytes that a frame's planes hold, without padding. */
typedef struct {
  int n_planes; /* 0 if the plan has no such frame */
  struct {
    int row_bytes, rows;
  } planes[CIF_MAX_PLANES];
} CifFrameSize;

typedef struct {
  guint id; /* differs from that of every other recent plan, and from 0 */
  CifFrameSize input, output;
  size_t scratch_bytes;
  GArray *passes; /* CifPass, by rising stage; together they write all of the output */

  /* One separable pass with the same result as all of those, or NULL. Its layout is paired, so a
   * back end runs it only if that is no trouble. */
  CifPass *shortcut;

  /* Components to measure after the passes: of the output or, if there is none, of the input. */
  int n_measured;
  CifComponent measured[CIF_MAX_CHANNELS];
  CifSurface measured_planes[CIF_MAX_PLANES];

  int n_scratch_planes;
  GPtrArray *taps, *kept; /* own what the passes point to */
  uint8_t (*palette)[4];
  bool may_be_abandoned; /* midway on a GPU, so that only a finished frame may be passed on */
} CifPlan;

static inline const CifPass *cif_plan_pass(const CifPlan *plan, guint index) {
  return &g_array_index(plan->passes, CifPass, index);
}

static inline bool cif_is_same_scratch(CifSurface a, CifSurface b) {
  return a.store == CIF_STORE_SCRATCH && b.store == CIF_STORE_SCRATCH && a.plane == b.plane;
}

/* Redacts each job's boxes if it `has_boxes`, and does the rest of what the settings say.
 * Interlaced frames need cif_ops_keep_rows(). */
CifPlan *cif_plan_new(const CifSettings *settings, const CifGeometry *geometry, bool has_boxes,
                      bool is_interlaced);

/* Its redact passes, which are next to each other and have a stage to themselves. */
const CifPass *cif_plan_redaction(const CifPlan *plan, int *count);

/* Only measures the input. */
CifPlan *cif_plan_new_measure(const CifFormat *format, int width, int height);

typedef struct {
  double center_x, center_y, span;
  int max_iterations;
  gboolean smooth;
  const int *is_abandoned; /* as in CifMandelbrotView; pinned memory, for a GPU */
} CifMandelbrotSettings;

/* Draws the set, with no input. `previous`, if not NULL, is a plan of this kind and format. */
CifPlan *cif_plan_new_mandelbrot(const CifMandelbrotSettings *settings, const CifFormat *format,
                                 int width, int height, const CifPlan *previous);

/* Fails if a pass has a layout that its kind does not take. Back ends ask before they run a plan.
 */
gboolean cif_plan_check(const CifPlan *plan, GError **error);

/* For those that make plans. They start from one with no frames and no passes, and complete it. */
CifPlan *cif_plan_new_empty(void);
CifSurface cif_plan_add_scratch(CifPlan *plan, CifLayout layout, int width, int height);
gpointer cif_plan_keep(CifPlan *plan, gpointer memory); /* until the plan is freed */
int cif_plan_next_stage(const CifPlan *plan);
CifPlan *cif_plan_complete(CifPlan *plan);

CifPlan *cif_plan_ref(CifPlan *plan);
void cif_plan_unref(CifPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CifPlan, cif_plan_unref)

/* One line for each pass. */
char *cif_plan_to_string(const CifPlan *plan);

CifFrameSize cif_frame_size(const CifFormat *format, int width, int height);

/* A plane of the input or the output frame. */
CifSurface cif_frame_surface(CifStore store, const CifFormat *format, int plane, int width,
                             int height);
