/* The fuzz target, for a driver other than libFuzzer's. */
#pragma once

#include <glib.h>

/* Once, after gst_init(). */
void fuzz_prepare(void);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);
