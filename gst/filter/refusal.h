/* Words for why downstream's caps and ours have nothing in common. */
#pragma once

#include "core/settings.h"

/* `possible` is one structure, in each kind of memory that the output can have. */
GError *cif_refusal_explain(const GstCaps *wanted, const GstCaps *possible,
                            const CifSettings *settings);
