/* Whole plans, as cif_plan_to_string() prints them. */
#include "tests/plan/request.h"

#define LINEAR .interpolation = CIF_INTERPOLATION_LINEAR
#define REDACT .ops = CIF_OP_REDACT, .redact_style = CIF_REDACT_BLUR
#define CROP .ops = CIF_OP_CROP, .crop_left = 80, .crop_top = 20
#define ODD_CROP .ops = CIF_OP_CROP, .crop_left = 1
#define NEGATE .ops = CIF_OP_NEGATE
#define BLUR .ops = CIF_OP_BLUR, .sigma = 2
#define REFLECT .ops = CIF_OP_REFLECT
#define TURN .ops = CIF_OP_ROTATE, .angle = 90
#define ROTATE .ops = CIF_OP_ROTATE, .angle = 30, LINEAR
#define SCALE(factor) .ops = CIF_OP_SCALE, .scale_factor = (factor), LINEAR
#define LETTERBOX .ops = CIF_OP_SCALE, .add_borders = TRUE, LINEAR
#define TENSOR LETTERBOX, .tensor.mean = {{0}, 1}, .tensor.std = {{1}, 1}
#define TRANSLATE .ops = CIF_OP_TRANSLATE, .offset_x = 40, .offset_y = -10
#define LENS                                                                                       \
  .camera_matrix = {{1200, 1200, 640, 360}, 4}, .distortion = {{-0.1}, 4}, .undistort_zoom = 1,    \
  LINEAR
#define ADJUSTED(power) .adjustment = {.contrast = 1.2, .saturation = 1.2, .gamma = (power)}
#define SHARP .sharpen_amount = 1, .sharpen_sigma = 1
#define MOVES_AND(others)                                                                          \
  .ops = CIF_OP_CROP | CIF_OP_NEGATE | CIF_OP_REFLECT | (others), .crop_left = 80

typedef struct {
  const char *name;
  Request request;
  const char *text;
} Example;

static const Example examples[] = {
    /* One op is one pass for each plane. Redaction works on a copy. */
    {"rgb/none",
     {"RGB", "RGB", .settings = {.ops = 0}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0\n"},
    {"rgb/redact",
     {"RGB", "RGB", .settings = {REDACT}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0\n"
     "1: redact out0 1280x720+0+0 -> out0 scratch0 1280x720+0+0\n"},
    {"rgb/crop",
     {"RGB", "RGB", .settings = {CROP}},
     "0: move in0 1200x700+80+20 -> out0 1200x700+0+0\n"},
    {"rgb/negate",
     {"RGB", "RGB", .settings = {NEGATE}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0 negate\n"},
    {"rgb/blur",
     {"RGB", "RGB", .settings = {BLUR}},
     "0: separable in0 1280x720+0+0 -> out0 1280x720+0+0 13x13 taps of 14 bits\n"},
    {"rgb/reflect",
     {"RGB", "RGB", .settings = {REFLECT}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0 flip-x\n"},
    {"rgb/turn",
     {"RGB", "RGB", .settings = {TURN}},
     "0: move in0 1280x720+0+0 -> out0 720x1280+0+0 transpose flip-x\n"},
    {"rgb/rotate",
     {"RGB", "RGB", .settings = {ROTATE}},
     "0: warp in0 1280x720+0+0 -> out0 1280x720+0+0\n"},
    {"rgb/scale",
     {"RGB", "RGB", .settings = {SCALE(0.5)}},
     "0: separable in0 1280x720+0+0 -> out0 640x360+0+0 4x4 taps of 14 bits\n"},
    {"rgb/zoom",
     {"RGB", "RGB", .settings = {SCALE(0), .zoom = 1.5}},
     "0: separable in0 1280x720+0+0 -> out0 1280x720+0+0 2x2 taps of 14 bits\n"},
    {"rgb/crop-to-fit-with-no-scale-copies",
     {"RGB", "RGB", .settings = {LETTERBOX, .crop_to_fit = TRUE}, .width = 720, .height = 720},
     "0: separable in0 1280x720+0+0 -> out0 720x720+0+0 1x1 taps of 14 bits\n"},
    {"grey/linear-needs-no-ceiling",
     {"GRAY8", "GRAY8", .settings = {SCALE(2), .white_level = 200}},
     "0: separable in0 1280x720+0+0 -> out0 2560x1440+0+0 2x2 taps of 14 bits\n"},
    {"grey/cubic-is-held-to-white",
     {"GRAY8", "GRAY8",
      .settings = {.ops = CIF_OP_SCALE,
                   .scale_factor = 2,
                   .interpolation = CIF_INTERPOLATION_CUBIC,
                   .white_level = 200}},
     "0: separable in0 1280x720+0+0 -> scratch0 2560x1440+0+0 4x4 taps of 14 bits\n"
     "1: convert scratch0 2560x1440+0+0 -> out0 2560x1440+0+0 levels copy\n"},
    {"rgb/translate",
     {"RGB", "RGB", .settings = {TRANSLATE}},
     "0: move in0 1240x710+0+10 -> out0 1240x710+40+0\n"},
    {"nv12/none",
     {"NV12", "NV12", .settings = {.ops = 0}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0\n"},
    {"nv12/redact-fill",
     {"NV12", "NV12", .settings = {.ops = CIF_OP_REDACT}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0\n"
     "1: redact out0 1280x720+0+0 -> out0 1280x720+0+0\n"
     "1: redact out1 640x360+0+0 -> out1 640x360+0+0\n"},
    {"nv12/redact",
     {"NV12", "NV12", .settings = {REDACT}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0\n"
     "1: redact out0 1280x720+0+0 -> out0 scratch0 1280x720+0+0\n"
     "1: redact out1 640x360+0+0 -> out1 scratch1 640x360+0+0\n"},
    {"nv12/crop",
     {"NV12", "NV12", .settings = {CROP}},
     "0: move in0 1200x700+80+20 -> out0 1200x700+0+0\n"
     "0: move in1 600x350+40+10 -> out1 600x350+0+0\n"},
    {"nv12/negate",
     {"NV12", "NV12", .settings = {NEGATE}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0 negate\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0 negate\n"},
    {"nv12/blur",
     {"NV12", "NV12", .settings = {BLUR}},
     "0: separable in0 1280x720+0+0 -> out0 1280x720+0+0 13x13 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> out1 640x360+0+0 7x7 taps of 14 bits\n"},
    {"nv12/reflect",
     {"NV12", "NV12", .settings = {REFLECT}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0 flip-x\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0 flip-x\n"},
    {"nv12/turn",
     {"NV12", "NV12", .settings = {TURN}},
     "0: move in0 1280x720+0+0 -> out0 720x1280+0+0 transpose flip-x\n"
     "0: move in1 640x360+0+0 -> out1 360x640+0+0 transpose flip-x\n"},
    {"nv12/rotate",
     {"NV12", "NV12", .settings = {ROTATE}},
     "0: warp in0 1280x720+0+0 -> out0 1280x720+0+0\n"
     "0: warp in1 640x360+0+0 -> out1 640x360+0+0\n"},
    {"nv12/scale",
     {"NV12", "NV12", .settings = {SCALE(0.5)}},
     "0: separable in0 1280x720+0+0 -> out0 640x360+0+0 4x4 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> out1 320x180+0+0 4x4 taps of 14 bits\n"},
    {"nv12/translate",
     {"NV12", "NV12", .settings = {TRANSLATE}},
     "0: move in0 1240x710+0+10 -> out0 1240x710+40+0\n"
     "0: move in1 620x355+0+5 -> out1 620x355+20+0\n"},

    /* Pairs of pixels move whole. Other ops unpack them; a lone filter has a shortcut as well. */
    {"yuy2/none",
     {"YUY2", "YUY2", .settings = {.ops = 0}},
     "0: move in0 640x720+0+0 -> out0 640x720+0+0\n"},
    {"yuy2/redact",
     {"YUY2", "YUY2", .settings = {REDACT}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: redact scratch0 1280x720+0+0 -> scratch0 scratch2 1280x720+0+0\n"
     "1: redact scratch1 640x720+0+0 -> scratch1 scratch3 640x720+0+0\n"
     "2: convert scratch0 1280x720+0+0 scratch1 640x720+0+0 -> out0 1280x720+0+0 copy copy copy\n"},
    {"yuy2/crop",
     {"YUY2", "YUY2", .settings = {CROP}},
     "0: move in0 600x700+40+20 -> out0 600x700+0+0\n"},
    {"yuy2/negate",
     {"YUY2", "YUY2", .settings = {NEGATE}},
     "0: move in0 640x720+0+0 -> out0 640x720+0+0 negate\n"},
    {"yuy2/blur",
     {"YUY2", "YUY2", .settings = {BLUR}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: separable scratch0 1280x720+0+0 -> scratch2 1280x720+0+0 13x13 taps of 14 bits\n"
     "1: separable scratch1 640x720+0+0 -> scratch3 640x720+0+0 7x13 taps of 14 bits\n"
     "2: convert scratch2 1280x720+0+0 scratch3 640x720+0+0 -> out0 1280x720+0+0 copy copy copy\n"
     "or: separable in0 640x720+0+0 -> out0 640x720+0+0 7x13 taps of 14 bits\n"},
    {"yuy2/reflect",
     {"YUY2", "YUY2", .settings = {REFLECT}},
     "0: move in0 640x720+0+0 -> out0 640x720+0+0 flip-x\n"},
    {"yuy2/turn",
     {"YUY2", "YUY2", .settings = {TURN}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: move scratch1 640x720+0+0 -> scratch2 720x640+0+0 transpose flip-x\n"
     "1: move scratch0 1280x720+0+0 -> scratch3 720x1280+0+0 transpose flip-x\n"
     "2: separable scratch2 720x640+0+0 -> scratch4 360x1280+0+0 3x2 taps of 14 bits\n"
     "3: convert scratch3 720x1280+0+0 scratch4 360x1280+0+0 -> out0 720x1280+0+0 copy copy "
     "copy\n"},
    {"yuy2/rotate",
     {"YUY2", "YUY2", .settings = {ROTATE}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: warp scratch0 1280x720+0+0 -> scratch2 1280x720+0+0\n"
     "1: warp scratch1 640x720+0+0 -> scratch3 640x720+0+0\n"
     "2: convert scratch2 1280x720+0+0 scratch3 640x720+0+0 -> out0 1280x720+0+0 copy copy copy\n"},
    {"yuy2/scale",
     {"YUY2", "YUY2", .settings = {SCALE(0.5)}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: separable scratch0 1280x720+0+0 -> scratch2 640x360+0+0 4x4 taps of 14 bits\n"
     "1: separable scratch1 640x720+0+0 -> scratch3 320x360+0+0 4x4 taps of 14 bits\n"
     "2: convert scratch2 640x360+0+0 scratch3 320x360+0+0 -> out0 640x360+0+0 copy copy copy\n"
     "or: separable in0 640x720+0+0 -> out0 320x360+0+0 4x4 taps of 14 bits\n"},
    {"yuy2/translate",
     {"YUY2", "YUY2", .settings = {TRANSLATE}},
     "0: move in0 620x710+0+10 -> out0 620x710+20+0\n"},
    {"yuy2/odd-crop",
     {"YUY2", "YUY2", .settings = {ODD_CROP}},
     "0: convert in0 1279x720+1+0 in0 640x720+0+0 -> out0 1279x720+0+0 copy copy copy\n"},
    {"yuy2/moves-and-scale",
     {"YUY2", "YUY2", .settings = {MOVES_AND(CIF_OP_SCALE), .scale_factor = 0.5, LINEAR}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: separable scratch0 1200x720+80+0 -> scratch2 600x360+0+0 negate flip-x 4x4 taps of 14 "
     "bits\n"
     "1: separable scratch1 600x720+40+0 -> scratch3 300x360+0+0 negate flip-x 4x4 taps of 14 "
     "bits\n"
     "2: convert scratch2 600x360+0+0 scratch3 300x360+0+0 -> out0 600x360+0+0 copy copy copy\n"
     "or: separable in0 600x720+40+0 -> out0 300x360+0+0 negate flip-x 4x4 taps of 14 bits\n"},
    {"yuy2/blur-and-scale",
     {"YUY2", "YUY2",
      .settings = {.ops = CIF_OP_BLUR | CIF_OP_SCALE, .sigma = 2, .scale_factor = 0.5, LINEAR}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: separable scratch0 1280x720+0+0 -> scratch2 1280x720+0+0 13x13 taps of 14 bits\n"
     "1: separable scratch1 640x720+0+0 -> scratch3 640x720+0+0 7x13 taps of 14 bits\n"
     "2: separable scratch2 1280x720+0+0 -> scratch4 640x360+0+0 4x4 taps of 14 bits\n"
     "2: separable scratch3 640x720+0+0 -> scratch5 320x360+0+0 4x4 taps of 14 bits\n"
     "3: convert scratch4 640x360+0+0 scratch5 320x360+0+0 -> out0 640x360+0+0 copy copy copy\n"},

    /* Crops, negation, flips and offsets ride on a neighbour. */
    {"fused/moves",
     {"NV12", "NV12", .settings = {MOVES_AND(CIF_OP_TRANSLATE), .offset_x = 40}},
     "0: move in0 1160x720+120+0 -> out0 1160x720+40+0 negate flip-x\n"
     "0: move in1 580x360+60+0 -> out1 580x360+20+0 negate flip-x\n"},
    {"fused/blur",
     {"NV12", "NV12",
      .settings = {MOVES_AND(CIF_OP_BLUR | CIF_OP_TRANSLATE), .sigma = 2, .offset_x = 40}},
     "0: separable in0 1200x720+80+0 -> out0 1160x720+40+0 negate flip-x 13x13 taps of 14 bits\n"
     "0: separable in1 600x360+40+0 -> out1 580x360+20+0 negate flip-x 7x7 taps of 14 bits\n"},
    {"fused/rotate",
     {"RGB", "RGB", .settings = {MOVES_AND(CIF_OP_ROTATE), .angle = 30, LINEAR}},
     "0: warp in0 1200x720+80+0 -> out0 1200x720+0+0 negate\n"},
    {"fused/letterbox",
     {"NV12", "NV12", .settings = {LETTERBOX}, .width = 640, .height = 640},
     "0: separable in0 1280x720+0+0 -> out0 640x360+0+140 4x4 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> out1 320x180+0+70 4x4 taps of 14 bits\n"},
    {"fused/conversion",
     {"NV12", "RGB", .settings = {MOVES_AND(0)}},
     "0: convert in0 1200x720+80+0 in1 600x360+40+0 -> out0 1200x720+0+0 flip-x levels "
     "resample(3>3)\n"},

    /* A conversion is one pass, with no more arithmetic than its formats need. */
    {"convert/nv12-i420",
     {"NV12", "I420", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> out0 out1 out2 1280x720+0+0 copy copy copy\n"},
    {"convert/rgb-bgrx",
     {"RGB", "BGRx", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 -> out0 1280x720+0+0 copy copy copy constant\n"},
    {"convert/yuy2-nv12",
     {"YUY2", "NV12", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> out0 out1 1280x720+0+0 copy resample "
     "resample\n"},
    {"convert/nv12-p010_10le",
     {"NV12", "P010_10LE", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> out0 out1 1280x720+0+0 copy copy copy\n"},
    {"rgb10a2/turn",
     {"RGB10A2_LE", "RGB10A2_LE", .settings = {TURN}},
     "0: move in0 1280x720+0+0 -> out0 720x1280+0+0 transpose flip-x\n"},
    {"convert/nv12-rgb",
     {"NV12", "RGB", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> out0 1280x720+0+0 resample(3>3)\n"},
    {"convert/rgb-nv12",
     {"RGB", "NV12", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 -> out0 out1 1280x720+0+0 matrix(3>1) resample(3>2)\n"},
    {"convert/v210-uyvy",
     {"v210", "UYVY", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> out0 1280x720+0+0 matrix matrix matrix\n"},
    {"convert/negated-grey",
     {"YUY2", "GRAY8", .settings = {NEGATE}},
     "0: convert in0 1280x720+0+0 -> out0 1280x720+0+0 levels matrix\n"},
    {"convert/sensor",
     {"GRAY16_LE", "GRAY8", .settings = {.black_level = 256, .white_level = 4095}},
     "0: convert in0 1280x720+0+0 -> out0 1280x720+0+0 levels matrix\n"},

    /* Conversion goes on the smaller side of a scale, and before a free rotation. */
    {"order/letterbox",
     {"NV12", "RGB", .settings = {LETTERBOX}, .width = 640, .height = 640},
     "0: separable in0 1280x720+0+0 -> scratch0 640x360+0+0 4x4 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> scratch1 640x360+0+0 2x1 taps of 14 bits\n"
     "1: convert scratch0 640x360+0+0 scratch1 640x360+0+0 -> out0 640x360+0+140 matrix(3>3)\n"},
    {"order/enlarge",
     {"RGB", "BGRx", .settings = {SCALE(2)}},
     "0: convert in0 1280x720+0+0 -> scratch0 1280x720+0+0 copy copy copy constant\n"
     "1: separable scratch0 1280x720+0+0 -> out0 2560x1440+0+0 2x2 taps of 14 bits\n"},
    {"order/shrink",
     {"RGB", "BGRx", .settings = {SCALE(0.5)}},
     "0: separable in0 1280x720+0+0 -> scratch0 640x360+0+0 4x4 taps of 14 bits\n"
     "1: convert scratch0 640x360+0+0 -> out0 640x360+0+0 copy copy copy constant\n"},
    {"order/rotate",
     {"NV12", "RGB", .settings = {ROTATE}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> scratch0 1280x720+0+0 resample(3>3)\n"
     "1: warp scratch0 1280x720+0+0 -> out0 1280x720+0+0\n"},
    {"order/turn",
     {"NV12", "RGB", .settings = {TURN}},
     "0: move in0 1280x720+0+0 -> scratch0 720x1280+0+0 transpose flip-x\n"
     "0: move in1 640x360+0+0 -> scratch1 360x640+0+0 transpose flip-x\n"
     "1: convert scratch0 720x1280+0+0 scratch1 360x640+0+0 -> out0 720x1280+0+0 resample(3>3)\n"},

    /* But chroma is resampled only once, by the scale, and an unused plane not at all. */
    {"order/enlarge-chroma",
     {"NV12", "RGB", .settings = {SCALE(2)}},
     "0: separable in0 1280x720+0+0 -> scratch0 2560x1440+0+0 2x2 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> scratch1 2560x1440+0+0 2x2 taps of 14 bits\n"
     "1: convert scratch0 2560x1440+0+0 scratch1 2560x1440+0+0 -> out0 2560x1440+0+0 "
     "matrix(3>3)\n"},
    {"order/shrink-chroma",
     {"RGB", "NV12", .settings = {SCALE(0.5)}},
     "0: convert in0 1280x720+0+0 -> scratch0 scratch1 1280x720+0+0 matrix(3>3)\n"
     "1: separable scratch0 1280x720+0+0 -> out0 640x360+0+0 4x4 taps of 14 bits\n"
     "1: separable scratch1 1280x720+0+0 -> out1 320x180+0+0 8x8 taps of 14 bits\n"},
    {"order/grey",
     {"NV12", "GRAY8", .settings = {SCALE(0.5)}},
     "0: separable in0 1280x720+0+0 -> scratch0 640x360+0+0 4x4 taps of 14 bits\n"
     "1: convert scratch0 640x360+0+0 -> out0 640x360+0+0 matrix\n"},
    {"order/packed",
     {"YUY2", "NV12", .settings = {SCALE(0.5)}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: separable scratch0 1280x720+0+0 -> out0 640x360+0+0 4x4 taps of 14 bits\n"
     "1: separable scratch1 640x720+0+0 -> out1 320x180+0+0 4x8 taps of 14 bits\n"},

    /* Demosaicing comes first, and light last. */
    {"bayer/alone",
     {"rggb", "RGB", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 -> out0 1280x720+0+0 demosaic copy copy copy\n"},
    {"bayer/moves",
     {"bggr12le", "NV12", .settings = {MOVES_AND(0), .white_level = 4095}},
     "0: convert in0 1200x720+80+0 -> out0 out1 1200x720+0+0 flip-x demosaic levels matrix(3>1) "
     "resample(3>2)\n"},
    {"bayer/scale",
     {"rggb", "RGB", .settings = {SCALE(0.5)}},
     "0: convert in0 1280x720+0+0 -> scratch0 1280x720+0+0 demosaic copy copy copy\n"
     "1: separable scratch0 1280x720+0+0 -> out0 640x360+0+0 4x4 taps of 14 bits\n"},
    {"bayer/blur",
     {"rggb", "RGB", .settings = {BLUR}},
     "0: convert in0 1280x720+0+0 -> scratch0 scratch1 scratch2 1280x720+0+0 demosaic copy copy "
     "copy\n"
     "1: separable scratch0 1280x720+0+0 -> scratch3 1280x720+0+0 13x13 taps of 14 bits\n"
     "1: separable scratch1 1280x720+0+0 -> scratch4 1280x720+0+0 13x13 taps of 14 bits\n"
     "1: separable scratch2 1280x720+0+0 -> scratch5 1280x720+0+0 13x13 taps of 14 bits\n"
     "2: convert scratch3 1280x720+0+0 scratch4 1280x720+0+0 scratch5 1280x720+0+0 -> out0 "
     "1280x720+0+0 copy copy copy\n"},
    {"hdr/to-sdr",
     {"P010_10LE bt2100-pq", "NV12 bt709", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> out0 out1 1280x720+0+0 light resample(3>1) "
     "resample(3>2)\n"},
    {"hdr/enlarge",
     {"P010_10LE bt2100-hlg", "NV12 bt709", .settings = {SCALE(2)}},
     "0: separable in0 1280x720+0+0 -> scratch0 2560x1440+0+0 2x2 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> scratch1 1280x720+0+0 2x2 taps of 14 bits\n"
     "1: convert scratch0 2560x1440+0+0 scratch1 1280x720+0+0 -> out0 out1 2560x1440+0+0 light "
     "resample(3>1) resample(3>2)\n"},
    {"hdr/stays",
     {"P010_10LE bt2100-pq", "I420_10LE bt2100-pq", .settings = {.ops = 0}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> out0 out1 out2 1280x720+0+0 copy copy copy\n"},

    /* Fields go apart only where chroma rows are shared. */
    {"interlaced/420",
     {"I420", "YUY2", .settings = {.ops = 0}, .is_interlaced = true},
     "0: convert in0.top 1280x360+0+0 in1.top 640x180+0+0 in2.top 640x180+0+0 -> out0.top "
     "1280x360+0+0 copy resample resample\n"
     "0: convert in0.bottom 1280x360+0+0 in1.bottom 640x180+0+0 in2.bottom 640x180+0+0 -> "
     "out0.bottom 1280x360+0+0 copy resample resample\n"},
    {"interlaced/422",
     {"UYVY", "RGB", .settings = {.ops = 0}, .is_interlaced = true},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> out0 1280x720+0+0 resample(3>3)\n"},

    /* Boxes are hidden before anything else reads them. */
    {"redact/convert",
     {"NV12", "RGB", .settings = {REDACT}},
     "0: move in0 1280x720+0+0 -> scratch0 1280x720+0+0\n"
     "0: move in1 640x360+0+0 -> scratch2 640x360+0+0\n"
     "1: redact scratch0 1280x720+0+0 -> scratch0 scratch1 1280x720+0+0\n"
     "1: redact scratch2 640x360+0+0 -> scratch2 scratch3 640x360+0+0\n"
     "2: convert scratch0 1280x720+0+0 scratch2 640x360+0+0 -> out0 1280x720+0+0 resample(3>3)\n"},
    {"redact/scale",
     {"RGB", "RGB",
      .settings = {.ops = CIF_OP_REDACT | CIF_OP_SCALE,
                   .redact_style = CIF_REDACT_BLUR,
                   .scale_factor = 0.5,
                   LINEAR}},
     "0: move in0 1280x720+0+0 -> scratch0 1280x720+0+0\n"
     "1: redact scratch0 1280x720+0+0 -> scratch0 scratch1 1280x720+0+0\n"
     "2: separable scratch0 1280x720+0+0 -> out0 640x360+0+0 4x4 taps of 14 bits\n"},

    /* A tensor pass does a conversion that is only a matrix. All boxes share one pass. */
    {"tensor/letterbox",
     {"NV12", "tensor", .settings = {TENSOR}, .width = 640, .height = 640},
     "0: separable in0 1280x720+0+0 -> scratch0 640x360+0+0 4x4 taps of 14 bits\n"
     "0: separable in1 640x360+0+0 -> scratch1 640x360+0+0 2x1 taps of 14 bits\n"
     "2: tensor scratch0 640x360+0+0 scratch1 640x360+0+0 -> out0 640x360+0+140\n"},
    {"tensor/rgb-at-its-size",
     {"BGRx", "tensor", .settings = {TENSOR}},
     "1: tensor in0 1280x720+0+0 -> out0 1280x720+0+0\n"},
    {"tensor/chroma-needs-a-conversion",
     {"NV12", "tensor", .settings = {TENSOR}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> scratch0 scratch1 scratch2 1280x720+0+0 "
     "resample(3>3)\n"
     "1: tensor scratch0 1280x720+0+0 scratch1 1280x720+0+0 scratch2 1280x720+0+0 -> out0 "
     "1280x720+0+0\n"},
    {"tensor/regions",
     {"NV12", "tensor", .settings = {TENSOR, .tensor.source = CIF_SOURCE_REGIONS}, .width = 224,
      .height = 224},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> scratch0 1280x720+0+0 resample(3>3) constant\n"
     "1: items scratch0 1280x720+0+0 -> out0 scratch1 224x224+0+0\n"},

    /* Four-byte pixels weigh by their own alpha, and planes by another plane. */
    {"alpha/packed",
     {"RGBA", "RGBA", .settings = {BLUR}},
     "0: separable in0 1280x720+0+0 -> out0 1280x720+0+0 weighted 13x13 taps of 14 bits\n"},
    {"alpha/dropped",
     {"RGBA", "RGB", .settings = {BLUR}},
     "0: separable in0 1280x720+0+0 -> scratch0 1280x720+0+0 13x13 taps of 14 bits\n"
     "1: convert scratch0 1280x720+0+0 -> out0 1280x720+0+0 copy copy copy\n"},

    /* A lens and a perspective are one warp. An adjustment rides on a conversion. */
    {"optics/both",
     {"NV12", "NV12",
      .settings = {.ops = CIF_OP_UNDISTORT | CIF_OP_PERSPECTIVE,
                   LENS,
                   .corners = {{90, 0, 1190, 0, 1280, 720, 0, 720}, 8}}},
     "0: warp in0 1280x720+0+0 -> out0 1280x726+0+0 mesh of 16\n"
     "0: warp in1 640x360+0+0 -> out1 640x363+0+0 mesh of 16\n"},
    {"adjust/with-a-conversion",
     {"NV12", "BGRx", .settings = {MOVES_AND(CIF_OP_ADJUST), ADJUSTED(1)}},
     "0: convert in0 1200x720+80+0 in1 600x360+40+0 -> out0 1200x720+0+0 flip-x levels "
     "resample(3>3) constant\n"},
    {"adjust/gamma-with-a-conversion",
     {"YUY2", "BGRx", .settings = {.ops = CIF_OP_ADJUST, ADJUSTED(2)}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> out0 1280x720+0+0 gamma resample(3>3) "
     "constant\n"},
    {"adjust/chroma-goes-around-a-gamma",
     {"NV12", "NV12", .settings = {.ops = CIF_OP_ADJUST, ADJUSTED(2)}},
     "0: convert in0 1280x720+0+0 in1 640x360+0+0 -> out0 out1 1280x720+0+0 gamma matrix matrix "
     "matrix\n"},
    {"sharpen/luma-alone",
     {"NV12", "NV12", .settings = {.ops = CIF_OP_SHARPEN | CIF_OP_NEGATE, SHARP}},
     "0: separable in0 1280x720+0+0 -> out0 1280x720+0+0 negate 7x7 taps of 14 bits sharpen\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0 negate\n"},
    {"webcam",
     {"YUY2", "BGRx",
      .settings = {.ops = CIF_OP_UNDISTORT | CIF_OP_ADJUST | CIF_OP_SHARPEN | CIF_OP_REFLECT,
                   LENS,
                   ADJUSTED(1),
                   SHARP}},
     "0: convert in0 1280x720+0+0 in0 640x720+0+0 -> scratch0 scratch1 1280x720+0+0 copy copy "
     "copy\n"
     "1: warp scratch0 1280x720+0+0 -> scratch2 1280x720+0+0 mesh of 16\n"
     "1: warp scratch1 640x720+0+0 -> scratch3 640x720+0+0 mesh of 16\n"
     "2: convert scratch2 1280x720+0+0 scratch3 640x720+0+0 -> scratch4 scratch5 1280x720+0+0 "
     "matrix matrix matrix\n"
     "3: separable scratch4 1280x720+0+0 -> scratch6 1280x720+0+0 7x7 taps of 14 bits sharpen\n"
     "4: convert scratch6 1280x720+0+0 scratch5 640x720+0+0 -> out0 1280x720+0+0 flip-x "
     "resample(3>3) constant\n"},

    /* Statistics need a pass only for samples that share bytes. */
    {"stats/plain",
     {"NV12", "NV12", .settings = {NEGATE, .post_stats = TRUE}},
     "0: move in0 1280x720+0+0 -> out0 1280x720+0+0 negate\n"
     "0: move in1 640x360+0+0 -> out1 640x360+0+0 negate\n"
     "measure 3 components\n"},
    {"stats/bit-packed",
     {"RGB", "RGB10A2_LE", .settings = {.post_stats = TRUE}},
     "0: convert in0 1280x720+0+0 -> out0 1280x720+0+0 matrix matrix matrix constant\n"
     "1: convert out0 1280x720+0+0 -> scratch0 scratch1 scratch2 scratch3 1280x720+0+0 copy copy "
     "copy matrix\n"
     "measure 4 components\n"},
};

static void check(gconstpointer data) {
  const Example *example = data;
  g_autoptr(CifPlan) plan = request_plan(&example->request);
  g_autofree char *text = cif_plan_to_string(plan);
  if (g_str_equal(text, example->text))
    return;
  g_test_message("expected:\n%splanned:\n%s", example->text, text);
  g_test_fail();
}

void add_examples(void) {
  for (const Example *example = examples; example < examples + G_N_ELEMENTS(examples); example++) {
    g_autofree char *path = g_strconcat("/examples/", example->name, NULL);
    g_test_add_data_func(path, example, check);
  }
}
