/* What the tensor element's settings mean, and its plans. */
#pragma once

#include "core/plan/plan.h"

enum { CIF_MAX_ITEMS = 4096 };

/* A tensor is one row to the back ends, whose padded length must fit an int. */
#define CIF_MAX_TENSOR_BYTES (CIF_MAX_FRAME_BYTES - CIF_SCRATCH_ALIGNMENT)

/* Sets those of the filter's settings that follow from the tensor's. */
void cif_tensor_complete_settings(CifSettings *settings);

int cif_tensor_channels(const CifTensorSettings *settings);
int cif_tensor_number_bytes(const CifTensorSettings *settings);

/* Fails, naming the property, unless `mean` and `std` suit the other settings. */
gboolean cif_tensor_check_numbers(const CifTensorSettings *settings, GError **error);

/* The table of a CifTensor, for settings that have passed that check. */
int32_t *cif_tensor_numbers_new(const CifTensorSettings *settings, int depth);

/* The format of the picture whose samples become the numbers. */
CifFormat cif_tensor_format(const CifTensorSettings *settings, const CifFormat *input);

/* The geometry leads to that format, at an item's size. With `source=regions`, each job must have
 * `n_items` boxes, all on the frame. The output is one row. */
CifPlan *cif_plan_new_tensor(const CifSettings *settings, const CifGeometry *geometry,
                             guint n_items, bool is_interlaced);

/* The same plan for another number of items. It shares all else, the id too, so that a back end
 * keeps its tables. */
CifPlan *cif_plan_new_for_items(const CifPlan *plan, guint n_items);
