/* The caps that the filter sends. */
#pragma once

#include "gst/common/video.h"

/* What there is to make output from. */
typedef struct {
  const GstCaps *input_caps;
  const CifVideo *input;
  const CifSettings *settings;
  gboolean with_cuda;
} CifOffer;

/* Fixed caps from the first of downstream's structures that can be made. NULL, with *error naming
 * the cause, if there is none. */
GstCaps *cif_output_caps(GstPad *srcpad, const CifOffer *offer, GError **error);
