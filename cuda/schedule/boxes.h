/* Makes a job's boxes into lists for the redaction or items kernel, and gets them to the GPU. */
#pragma once

#include "core/plan/box-taps.h"
#include "cuda/runtime/transfer.h"

/* What a back end keeps for all its jobs. Zeros are an empty one. */
typedef struct {
  CifBoxTapCache taps;
  GArray *weights; /* CifCellWeights of those taps; it only grows during an edition */
  guint edition;
  CifBlock lists; /* of the latest job, in ordinary memory */
} CifBoxTables;

/* What it keeps for each job in flight. Zeros are an empty one. */
typedef struct {
  CifBoxList lists[CIF_MAX_PLANES]; /* one for each redact pass */
  int n_items;                      /* or else `memory` has this many CifItem */
  CifBlock memory, weights;
  guint edition, n_weights; /* that the device has */
} CifDeviceBoxes;

/* Does nothing for a plan that takes none. The boxes have been read by the time it returns. */
gboolean cif_boxes_upload(CifBoxTables *tables, CifDeviceBoxes *device, const CifPlan *plan,
                          CifBoxes boxes, cudaStream_t stream, GError **error);

void cif_box_tables_clear(CifBoxTables *tables);
void cif_device_boxes_clear(CifDeviceBoxes *device);
