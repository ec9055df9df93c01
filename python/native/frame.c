#include "python/native/frame.h"

#include "python/native/device.h"

static gboolean names_cuda_memory(const GstCaps *caps) {
  return gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:CUDAMemory");
}

Frame *frame_new(GstSample *sample, GError **error) {
  Frame frame = {.device = {kDLCPU, 0}};
  if (!layout_init(&frame.layout, sample, error))
    return NULL;
  GstBuffer *buffer = gst_sample_get_buffer(sample);
  GstMapFlags flags = GST_MAP_READ;
  gboolean is_empty = frame.layout.shape[0] == 0;
  /* Some elements put CUDA memory behind plain caps; the caps are what the application chose. */
  if (names_cuda_memory(gst_sample_get_caps(sample))) {
    int device = device_of(buffer, &flags);
    if (device != NO_DEVICE || is_empty)
      frame.device = (DLDevice){kDLCUDA, MAX(device, 0)};
  }
  if (!is_empty && !gst_buffer_map(buffer, &frame.map, flags)) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "The buffer cannot be mapped");
    return NULL;
  }
  frame.sample = gst_sample_ref(sample);
  return g_atomic_rc_box_dup(sizeof frame, &frame);
}

static void release(gpointer data) {
  g_autofree Frame *frame = data;
  if (frame->map.memory)
    gst_buffer_unmap(gst_sample_get_buffer(frame->sample), &frame->map);
  gst_sample_unref(frame->sample);
}

/* The GPU that may still be reading, though the last array is gone. */
static int possible_reader(const Frame *frame) {
  if (!frame->is_lent || !frame->map.data)
    return NO_DEVICE;
  return frame->device.device_type == kDLCUDA ? frame->device.device_id
                                              : device_of_pinned(frame->map.data);
}

static void clear(gpointer data) {
  Frame *frame = g_memdup2(data, sizeof *frame);
  int device = possible_reader(frame);
  if (device == NO_DEVICE)
    release(frame);
  else
    device_release_later(device, release, frame);
}

void frame_unref(Frame *frame) {
  g_atomic_rc_box_release_full(frame, clear);
}

static void take_back(DLManagedTensor *tensor) {
  frame_unref(tensor->manager_ctx);
  g_free(tensor);
}

DLManagedTensor *frame_lend(Frame *frame) {
  Layout *layout = &frame->layout;
  DLManagedTensor tensor = {
      .dl_tensor = {.data = frame->map.data ? frame->map.data + layout->offset : NULL,
                    .device = frame->device,
                    .ndim = layout->n_dimensions,
                    .dtype = layout->type,
                    .shape = layout->shape,
                    .strides = layout->strides},
      .manager_ctx = g_atomic_rc_box_acquire(frame),
      .deleter = take_back,
  };
  g_atomic_int_set(&frame->is_lent, TRUE);
  return g_memdup2(&tensor, sizeof tensor);
}
