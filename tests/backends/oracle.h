#pragma once

#include "core/backend.h"

/* Does a job slowly and plainly. With a `column_step` above 1 it skips the output's columns in
 * between, which makes a quick check of a finished frame. */
void oracle_run(CifJob *job, int column_step);

/* Its part for one conversion pass. */
void oracle_convert(const CifPass *pass, const CifJob *job, uint8_t *scratch, int column_step);

/* For one tensor pass, which writes the output's item of that number. */
void oracle_tensor(const CifPass *pass, const CifJob *job, uint8_t *scratch, int item);
