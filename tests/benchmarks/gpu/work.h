/* What the GPU benchmarks time, and the frames that they time it on. */
#pragma once

#include "gst/common/frames.h"

#include <cuda_runtime_api.h>

#define UHD 3840, 2160
#define FHD 1920, 1080

typedef struct {
  /* "NV12", or "NV12>RGB" for a conversion. More fields of the caps may follow each name.
   * Four-byte pixels are opaque, unless one of them is "translucent=true".
   * "NV12>tensor" is cudaimgtensor's work, with its properties. */
  const char *format;
  int width, height;
  const char *properties;    /* of cudaimgfilter, as in a launch line */
  int out_width, out_height; /* asked of op=scale; else 0 */
} Work;

/* A work, planned as the element plans it. */
typedef struct {
  CifSettings settings;
  CifOptics optics;
  CifVideo input, output;
  CifPlan *plan;
  CifBoxes boxes;
  GstBuffer *noise, *expected; /* an input frame, and what the CPU back end makes of it */
} Prepared;

/* Starts GStreamer with the elements built in, and CUDA. Exits with 77, for a skip, without a GPU.
 */
CifContext *benchmark_init(void);

/* The exit status: a failure if any timed frame had wrong pixels. */
int benchmark_result(void);

Prepared work_prepare(Work work);
void prepared_clear(Prepared *prepared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prepared, prepared_clear)

GstCaps *work_input_caps(Work work, gboolean is_cuda_memory);
GstCaps *work_output_caps(Work work, int width, int height, gboolean is_cuda_memory);

/* A value for `regions`: boxes of 20 to 100 pixels a side, anywhere on a 1080p frame. */
char *scattered_boxes(int count, int seed);

/* The same with boxes of 50 to 400 pixels a side, as of people and cars. */
char *detected_boxes(int count, int seed);

gboolean work_is_tensor(Work work);

size_t frame_bytes(const CifVideo *video);

/* "" if the buffer holds the expected pixels, else a mark for the table. */
const char *prepared_check(const Prepared *prepared, GstBuffer *got);

/* Ends the program if a CUDA call failed. */
#define CHECK(call) check_cuda(call, #call)
void check_cuda(cudaError_t status, const char *call);

/* Sorts the values. */
double median(double *values, int count);

/* Starts a Markdown table. */
void print_header(const char *title, const char *const *columns, int count);
