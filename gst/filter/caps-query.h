/* What the filter's settings mean for the sizes in a caps query. */
#pragma once

#include "core/settings.h"

/* CifTransformClass's methods of these names. */
GstCaps *cif_filter_inputs_for(const CifSettings *settings, gboolean may_turn,
                               const GstCaps *output);
GstCaps *cif_filter_outputs_for(const CifSettings *settings, gboolean may_turn,
                                const GstCaps *input);
