/* An enlargement's weights depend only on the phase of an entry between two source pixels. An
 * animated view has another for every column and row, and takes them from a table. */
#pragma once

#include "core/plan/taps.h"

/* Appends narrow rows for the entries [entry, end), whose taps are all inside the source. The taps
 * must have room for them, and a count of twice the filter's support. */
CifTapQuality cif_phases_add_rows(CifTaps *taps, CifAxis axis, int entry, int end);
