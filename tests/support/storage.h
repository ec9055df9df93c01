/* One sample in a mapped frame. */
#pragma once

#include "tests/support/format.h"

guint8 *frame_row(const GstVideoFrame *frame, int plane, int y);
void store_sample(const GstVideoFrame *frame, const Format *format, int channel, int x, int y,
                  int value);
/* Fails if a bit that the format does not use is set. */
int load_sample(const GstVideoFrame *frame, const Format *format, int channel, int x, int y);
