#include "tests/support/colour.h"

#include <string.h>

/* A code is `zero + span * value`. */
typedef struct {
  double zero, span;
} Scale;

typedef struct {
  double red, blue;
} LumaWeights;

static gboolean has_levels(const Coding *coding) {
  return coding->format->family == FAMILY_GRAY || coding->format->family == FAMILY_BAYER;
}

gboolean is_full_range(const Coding *coding) {
  return coding->format->family == FAMILY_YUV
             ? coding->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255
             : has_levels(coding) || coding->colorimetry.range != GST_VIDEO_COLOR_RANGE_16_235;
}

gboolean codes_are_equal(const Coding *a, const Coding *b) {
  return a->format->family == b->format->family && a->format->depth == b->format->depth &&
         is_full_range(a) == is_full_range(b) && !light_differs(&a->colorimetry, &b->colorimetry) &&
         (a->format->family != FAMILY_YUV || a->colorimetry.matrix == b->colorimetry.matrix);
}

static Scale scale_of(const Coding *coding, int channel) {
  int max = format_max(coding->format), unit = 1 << (coding->format->depth - 8);
  if (has_levels(coding))
    return (Scale){coding->black, coding->white - coding->black};
  if (coding->format->family == FAMILY_YUV && channel > 0)
    return (Scale){128 * unit, is_full_range(coding) ? max : 224 * unit};
  return is_full_range(coding) ? (Scale){0, max} : (Scale){16 * unit, 219 * unit};
}

static LumaWeights weights_of(const Coding *coding) {
  if (coding->format->family != FAMILY_YUV)
    return (LumaWeights){0.299, 0.114};
  switch (coding->colorimetry.matrix) {
  case GST_VIDEO_COLOR_MATRIX_BT601:
    return (LumaWeights){0.299, 0.114};
  case GST_VIDEO_COLOR_MATRIX_BT709:
    return (LumaWeights){0.2126, 0.0722};
  case GST_VIDEO_COLOR_MATRIX_BT2020:
    return (LumaWeights){0.2627, 0.0593};
  case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
    return (LumaWeights){0.212, 0.087};
  default:
    g_assert_not_reached();
  }
}

void encode_colour(const Coding *coding, const double rgb[3], double codes[3]) {
  LumaWeights k = weights_of(coding);
  double luma = k.red * rgb[0] + (1 - k.red - k.blue) * rgb[1] + k.blue * rgb[2];
  const double yuv[3] = {luma, (rgb[2] - luma) / (1 - k.blue) / 2,
                         (rgb[0] - luma) / (1 - k.red) / 2};
  for (int c = 0; c < 3; c++) {
    Scale scale = scale_of(coding, c);
    codes[c] = scale.zero + scale.span * (coding->format->family == FAMILY_RGB ? rgb : yuv)[c];
  }
}

static void yuv_to_rgb(LumaWeights k, double values[3]) {
  double luma = values[0];
  double red = luma + 2 * (1 - k.red) * values[2], blue = luma + 2 * (1 - k.blue) * values[1];
  values[0] = red;
  values[1] = (luma - k.red * red - k.blue * blue) / (1 - k.red - k.blue);
  values[2] = blue;
}

void convert_colour(const Coding *from, const double in[3], const Coding *to, double out[3]) {
  if (codes_are_equal(from, to)) {
    memcpy(out, in, 3 * sizeof *in);
    return;
  }
  Family family = from->format->family;
  gboolean needs_light = light_differs(&from->colorimetry, &to->colorimetry);
  gboolean takes_luma = family == FAMILY_GRAY ||
                        (family == FAMILY_YUV && to->format->family == FAMILY_GRAY && !needs_light);
  double values[3];
  for (int c = 0; c < 3; c++) {
    int channel = takes_luma ? 0 : c;
    Scale scale = scale_of(from, channel);
    values[c] = (in[channel] - scale.zero) / scale.span;
  }
  if (family == FAMILY_YUV && !takes_luma)
    yuv_to_rgb(weights_of(from), values);
  if (needs_light)
    convert_light(values, &from->colorimetry, &to->colorimetry, from->peak_nits);
  encode_colour(to, values, out);
}
