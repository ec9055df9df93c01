/* A job's boxes as the redaction kernel reads them: a list for each plane, cut into tasks.
 *
 * A small box is one task. A larger one is cut into bands of rows, and has a task that shrinks each
 * band, followed by one that enlarges each. Tasks are numbered in the order of the boxes. */
#pragma once

#include "core/plan/pass.h"

/* Of a list, and of all sides together. They keep indices within their types. */
enum { CIF_MAX_BOX_TASKS = 1 << 24, CIF_MAX_CELL_WEIGHTS = 1 << 26 };

/* One pixel's weight in each of the cells along a side, or each cell's weight in it. */
typedef struct __attribute__((aligned(16))) {
  int32_t of[CIF_MAX_BOX_CELLS];
} CifCellWeights;

/* The index of the first pixel's, and their fraction bits. */
typedef struct {
  uint32_t start : 27, bits : 5;
} CifSideWeights;

typedef struct {
  CifSideWeights across, down;
} CifStepWeights;

/* Kept apart from the rest, since a task reads those of all earlier boxes. */
typedef struct __attribute__((aligned(8))) {
  uint16_t left, top, right, bottom;
} CifBoxEdges;

typedef struct {
  CifStepWeights shrink, enlarge;
  int first_task;
  int sums; /* with several bands: the index of its own among the list's */
  uint16_t n_bands, band_rows;
} CifBoxTasks;

/* The sums down that a box's bands add to, by channel, row and column. */
typedef struct {
  unsigned long long at[CIF_MAX_CHANNELS * CIF_MAX_BOX_CELLS * CIF_MAX_BOX_CELLS];
} CifCellSums;

/* The pointers are to device memory. */
typedef struct {
  int n_boxes, n_tasks, n_sums;
  const CifBoxEdges *edges;
  const CifBoxTasks *tasks;
  const CifCellWeights *weights;
  uint8_t *state; /* cif_box_state_bytes() for the kernels' own use, aligned to 16 */
} CifBoxList;

CIF_INLINE int cif_box_task_count(int n_bands) {
  return n_bands == 1 ? 1 : 2 * n_bands;
}

/* The sums, a counter for each box, and one of the tasks taken; in whole chunks of 16 bytes. */
CIF_INLINE size_t cif_box_state_bytes(const CifBoxList *list) {
  return list->n_sums * sizeof(CifCellSums) + (size_t)cif_divide_up(list->n_boxes + 1, 4) * 16;
}
