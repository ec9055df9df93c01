/* All that the package knows of CUDA. A consumer is taken to work in its device's primary context,
 * as every user of the CUDA runtime does. */
#pragma once

#include <gst/gst.h>

enum { NO_DEVICE = -1 };

/* The GPU that a buffer is on. If there is one, adds the flag that maps it there. */
int device_of(GstBuffer *buffer, GstMapFlags *flags);

/* The GPU that can read this system memory in the background, because it is pinned. */
int device_of_pinned(const void *data);

/* Makes the consumer's stream wait for whatever is still writing a buffer on that device. */
gboolean device_order(int device, GstBuffer *buffer, gpointer stream, GError **error);

/* Calls `release`, from any thread, once the device has done all that it has been given so far. */
void device_release_later(int device, GDestroyNotify release, gpointer data);

/* Waits until few releases are outstanding. FALSE if that takes longer than the timeout. */
gboolean device_catch_up(GstClockTime timeout);

/* Waits for all releases. Later ones never happen, so no thread is in the driver as it unloads. */
void device_finish(void);
