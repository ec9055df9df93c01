/* What each op does to a draft. */
#pragma once

#include "core/plan/draft.h"

/* Comes first, and is no op: puts fill in place of what is not visible. */
void cif_step_hide(CifDraft *draft);

void cif_step_redact(CifDraft *draft);
void cif_step_rectify(CifDraft *draft);
void cif_step_crop(CifDraft *draft);
void cif_step_negate(CifDraft *draft);
void cif_step_adjust(CifDraft *draft);
void cif_step_blur(CifDraft *draft);
void cif_step_sharpen(CifDraft *draft);
void cif_step_orient(CifDraft *draft);
void cif_step_rotate(CifDraft *draft);
void cif_step_scale(CifDraft *draft);
