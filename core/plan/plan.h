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

  /* Components to measure after the passes: of the output or, if there is none, of the input. */
  int n_measured;
  CifComponent measured[CIF_MAX_CHANNELS];

  GPtrArray *taps; /* owns what the passes point to */
  uint8_t (*palette)[4];
} CifPlan;

/* Whether the settings leave every frame as it is, given no boxes to redact. */
bool cif_plan_is_idle(const CifSettings *settings, const CifGeometry *geometry);

/* Whether the settings suit interlaced frames. */
bool cif_plan_keeps_rows(const CifSettings *settings, const CifGeometry *geometry);

/* Redacts `boxes`, in input pixels, and does the rest of what the settings say. */
CifPlan *cif_plan_new(const CifSettings *settings, const CifGeometry *geometry,
                      const CifRect *boxes, guint n_boxes);

/* Only measures the input. */
CifPlan *cif_plan_new_measure(const CifFormat *format, int width, int height);

typedef struct {
  double center_x, center_y, span;
  int max_iterations;
  gboolean smooth;
} CifMandelbrotSettings;

/* Draws the set, with no input. `previous`, if not NULL, is a plan of this kind and format. */
CifPlan *cif_plan_new_mandelbrot(const CifMandelbrotSettings *settings, const CifFormat *format,
                                 int width, int height, const CifPlan *previous);

/* For the functions above: a plan with no frames and no passes. */
CifPlan *cif_plan_new_empty(void);

CifPlan *cif_plan_ref(CifPlan *plan);
void cif_plan_unref(CifPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CifPlan, cif_plan_unref)

/* One line for each pass. */
char *cif_plan_to_string(const CifPlan *plan);

CifFrameSize cif_frame_size(const CifFormat *format, int width, int height);

/* A plane of the input or the output frame. */
CifSurface cif_frame_surface(CifStore store, const CifFormat *format, int plane, int width,
                             int height);
