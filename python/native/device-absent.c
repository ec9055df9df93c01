/* Stands in for device.c in a build without CUDA memory. */
#include "python/native/device.h"

int device_of(GstBuffer *buffer, GstMapFlags *flags) {
  return NO_DEVICE;
}

int device_of_pinned(const void *data) {
  return NO_DEVICE;
}

gboolean device_order(int device, GstBuffer *buffer, gpointer stream, GError **error) {
  return TRUE;
}

void device_release_later(int device, GDestroyNotify release, gpointer data) {
  release(data);
}

gboolean device_catch_up(GstClockTime timeout) {
  return TRUE;
}

void device_finish(void) {}
