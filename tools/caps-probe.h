/* Changing caps on their way through a pad. */
#pragma once

#include <gst/gst.h>

/* The caps of a caps event at a probe, else NULL. */
GstCaps *probed_caps(GstPadProbeInfo *info);

/* Takes the caps. */
void replace_probed_caps(GstPadProbeInfo *info, GstCaps *caps);

/* Puts a copy of those caps in their place, and returns its fields for the probe to change. */
GstStructure *edit_probed_caps(GstPadProbeInfo *info);
