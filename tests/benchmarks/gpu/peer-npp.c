#include "peer-npp.h"

#ifndef HAVE_NPP

gboolean npp_run(int way, const Prepared *prepared, const CifRows *input, const CifRows *output,
                 uint8_t *scratch, cudaStream_t stream) {
  return FALSE;
}

#else

#include <math.h>
#include <npp.h>

typedef struct {
  const CifSettings *settings;
  const CifOptics *optics;
  gboolean is_grey;
  CifRows from, to;
  NppiSize from_size, to_size;
  NppiRect from_rect, to_rect;
  uint8_t *scratch;
  NppStreamContext context;
} Call;

#define NPP(name, ...)                                                                             \
  ((call->is_grey ? name##_8u_C1R_Ctx : name##_8u_C4R_Ctx)(__VA_ARGS__, call->context) ==          \
   NPP_SUCCESS)
#define FROM call->from.data, (int)call->from.stride
#define FROM_PART call->from.data, call->from_size, (int)call->from.stride, call->from_rect
#define TO call->to.data, (int)call->to.stride

static NppStreamContext context_for(cudaStream_t stream) {
  static struct cudaDeviceProp device;
  if (!device.multiProcessorCount)
    CHECK(cudaGetDeviceProperties(&device, 0));
  return (NppStreamContext){.hStream = stream,
                            .nMultiProcessorCount = device.multiProcessorCount,
                            .nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor,
                            .nMaxThreadsPerBlock = device.maxThreadsPerBlock,
                            .nSharedMemPerBlock = device.sharedMemPerBlock,
                            .nCudaDevAttrComputeCapabilityMajor = device.major,
                            .nCudaDevAttrComputeCapabilityMinor = device.minor,
                            .nStreamFlags = cudaStreamNonBlocking};
}

static int interpolation(const Call *call) {
  static const int modes[] = {NPPI_INTER_NN, NPPI_INTER_LINEAR, NPPI_INTER_CUBIC,
                              NPPI_INTER_LANCZOS};
  /* Only supersampling does not alias. */
  return call->to_size.width < call->from_size.width ? NPPI_INTER_SUPER
                                                     : modes[call->settings->interpolation];
}

static gboolean rotate(const Call *call, int way) {
  double radians = call->settings->angle * G_PI / 180, cosine = cos(radians), sine = sin(radians);
  double x = call->from_size.width / 2.0, y = call->from_size.height / 2.0;
  const double map[2][3] = {{cosine, -sine, x - cosine * x + sine * y},
                            {sine, cosine, y - sine * x - cosine * y}};
  if (way == 0)
    return NPP(nppiWarpAffine, FROM_PART, TO, call->to_rect, map, interpolation(call));
  return way == 1 && NPP(nppiRotate, FROM_PART, TO, call->to_rect, -call->settings->angle,
                         map[0][2], map[1][2], interpolation(call));
}

/* The maps are made by the first call, which is not timed, and kept. */
static gboolean undistort(const Call *call) {
  static float *maps;
  int width = call->to_size.width, stride = width * (int)sizeof *maps;
  size_t count = (size_t)width * call->to_size.height;
  if (!maps) {
    g_autofree float *host = g_new(float, 2 * count);
    for (size_t i = 0; i < count; i++) {
      div_t pixel = div((int)i, width);
      CifPoint point = {pixel.rem + 0.5, pixel.quot + 0.5};
      cif_optics_to_input(call->optics, &point, 1);
      host[i] = (float)(point.x - 0.5);
      host[count + i] = (float)(point.y - 0.5);
    }
    CHECK(cudaMalloc((void **)&maps, 2 * count * sizeof *maps));
    CHECK(cudaMemcpy(maps, host, 2 * count * sizeof *maps, cudaMemcpyHostToDevice));
  }
  return NPP(nppiRemap, FROM_PART, maps, stride, maps + count, stride, TO, call->to_size,
             interpolation(call));
}

static gboolean scale(const Call *call, int way) {
  double factor = (double)call->to_size.width / call->from_size.width;
  if (way == 0)
    return NPP(nppiResize, FROM, call->from_size, call->from_rect, TO, call->to_size, call->to_rect,
               interpolation(call));
  return way == 1 && NPP(nppiResizeSqrPixel, FROM_PART, TO, call->to_rect, factor, factor, 0, 0,
                         interpolation(call));
}

/* The taps are whatever the scratch memory holds, which takes the same time. */
static gboolean blur(const Call *call, int way) {
  int radius = (int)ceil(3 * call->settings->sigma), taps = 2 * radius + 1;
  int stride = (int)call->from.stride;
  const void *kernel = call->scratch + (size_t)stride * call->from_size.height;
  NppiPoint corner = {0, 0};
  if (way == 0)
    return NPP(nppiFilterGaussAdvancedBorder, FROM, call->from_size, corner, TO, call->to_size,
               taps, kernel, NPP_BORDER_REPLICATE);
  if (way == 1)
    return NPP(nppiFilterRowBorder, FROM, call->from_size, corner, call->scratch, stride,
               call->to_size, kernel, taps, radius, 1 << 14, NPP_BORDER_REPLICATE) &&
           NPP(nppiFilterColumnBorder, call->scratch, stride, call->from_size, corner, TO,
               call->to_size, kernel, taps, radius, 1 << 14, NPP_BORDER_REPLICATE);
  return (taps == 7 || taps == 13) &&
         NPP(nppiFilterGaussBorder, FROM, call->from_size, corner, TO, call->to_size,
             taps == 7 ? NPP_MASK_SIZE_7_X_7 : NPP_MASK_SIZE_13_X_13, NPP_BORDER_REPLICATE);
}

static gboolean dispatch(const Call *call, int way) {
  switch (call->settings->ops) {
  case CIF_OP_NEGATE:
    return way == 0 && NPP(nppiNot, FROM, TO, call->to_size);
  case CIF_OP_REFLECT:
    return way == 0 && NPP(nppiMirror, FROM, TO, call->to_size, NPP_VERTICAL_AXIS);
  case CIF_OP_ROTATE:
    return call->settings->angle == 90 ? way == 0 && NPP(nppiTranspose, FROM, TO, call->from_size)
                                       : rotate(call, way);
  case CIF_OP_UNDISTORT:
    return way == 0 && undistort(call);
  case CIF_OP_PERSPECTIVE:
    return way == 0 && NPP(nppiWarpPerspective, FROM_PART, TO, call->to_rect,
                           call->optics->from_corners, NPPI_INTER_LINEAR);
  case CIF_OP_SCALE:
    return scale(call, way);
  case CIF_OP_BLUR:
    return blur(call, way);
  default:
    return FALSE;
  }
}

/* NPP repeats or drops chroma samples, where we filter them. */
static NppStatus convert(const Call *call, const Prepared *prepared, const CifRows *input,
                         const CifRows *output) {
  g_autofree char *pair =
      g_strconcat(prepared->input.format.name, ">", prepared->output.format.name, NULL);
  const Npp8u *planes[] = {input[0].data, input[1].data};
  Npp8u *targets[] = {output[0].data, output[1].data, output[2].data};
  int strides[] = {(int)output[0].stride, (int)output[1].stride, (int)output[2].stride};
  if (g_str_equal(pair, "NV12>RGB"))
    return nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(planes, (int)input->stride, TO, call->to_size,
                                             call->context);
  if (g_str_equal(pair, "RGB>I420"))
    return nppiRGBToYCbCr420_8u_C3P3R_Ctx(FROM, targets, strides, call->to_size, call->context);
  if (g_str_equal(pair, "YUY2>RGB"))
    return nppiYCbCr422ToRGB_8u_C2C3R_Ctx(FROM, TO, call->to_size, call->context);
  if (g_str_equal(pair, "rggb>RGB"))
    return nppiCFAToRGB_8u_C1C3R_Ctx(FROM, call->from_size, call->from_rect, TO, NPPI_BAYER_RGGB,
                                     NPPI_INTER_UNDEFINED, call->context);
  return NPP_NOT_SUPPORTED_MODE_ERROR;
}

gboolean npp_run(int way, const Prepared *prepared, const CifRows *input, const CifRows *output,
                 uint8_t *scratch, cudaStream_t stream) {
  const GstVideoInfo *from = &prepared->input.info, *to = &prepared->output.info;
  Call call = {.settings = &prepared->settings,
               .optics = &prepared->optics,
               .is_grey = GST_VIDEO_INFO_IS_GRAY(from),
               .from = input[0],
               .to = output[0],
               .from_size = {from->width, from->height},
               .to_size = {to->width, to->height},
               .from_rect = {0, 0, from->width, from->height},
               .to_rect = {0, 0, to->width, to->height},
               .scratch = scratch,
               .context = context_for(stream)};
  return from->finfo == to->finfo ? GST_VIDEO_INFO_N_PLANES(from) == 1 && dispatch(&call, way)
                                  : way == 0 && call.settings->ops == 0 &&
                                        convert(&call, prepared, input, output) == NPP_SUCCESS;
}

#endif
