/* From samples to numbers: `type`, `mean` and `std`. */
#include "core/error.h"
#include "core/math/lanes.h"
#include "core/tensor/tensor.h"

#include <float.h>
#include <math.h>

enum { HALF_MAX = 65504 };

int cif_tensor_channels(const CifTensorSettings *settings) {
  return settings->color == CIF_COLOR_GRAY ? 1 : 3;
}

int cif_tensor_number_bytes(const CifTensorSettings *settings) {
  return settings->type == CIF_TYPE_FLOAT32 ? 4 : settings->type == CIF_TYPE_FLOAT16 ? 2 : 1;
}

static double for_channel(const CifNumbers *numbers, int channel) {
  return numbers->at[numbers->count == 1 ? 0 : channel];
}

static double normalised(const CifTensorSettings *settings, int channel, double value) {
  return (value - for_channel(&settings->mean, channel)) / for_channel(&settings->std, channel);
}

static gboolean check_list(const CifTensorSettings *settings, const char *name,
                           const CifNumbers *numbers, double idle, GError **error) {
  const double *at = numbers->at;
  if (numbers->count != 1 && numbers->count != 3)
    return cif_fail(error, CIF_ERROR_INPUT,
                    "%s must be one number or three; write \"<0.5>\" or \"<0.5,0.4,0.3>\"", name);
  bool are_equal = numbers->count == 1 || (at[0] == at[1] && at[0] == at[2]);
  if (settings->color == CIF_COLOR_GRAY && !are_equal)
    return cif_fail(error, CIF_ERROR_INPUT, "%s has three numbers, but color=gray has one channel",
                    name);
  if (settings->type == CIF_TYPE_UINT8 && !(are_equal && at[0] == idle))
    return cif_fail(error, CIF_ERROR_INPUT, "%s needs type=float32 or float16, not uint8", name);
  return TRUE;
}

gboolean cif_tensor_check_numbers(const CifTensorSettings *settings, GError **error) {
  if (!check_list(settings, "mean", &settings->mean, 0, error) ||
      !check_list(settings, "std", &settings->std, 1, error))
    return FALSE;
  double max = settings->type == CIF_TYPE_FLOAT16 ? HALF_MAX : FLT_MAX;
  for (int channel = 0; channel < cif_tensor_channels(settings); channel++) {
    double mean = for_channel(&settings->mean, channel), std = for_channel(&settings->std, channel);
    if (std <= 0)
      return cif_fail(error, CIF_ERROR_INPUT, "std has %g; it must be above 0", std);
    if (normalised(settings, channel, 0) < -max || normalised(settings, channel, 1) > max)
      return cif_fail(error, CIF_ERROR_INPUT,
                      "A mean of %g and a std of %g give numbers that the type cannot hold", mean,
                      std);
  }
  return TRUE;
}

/* Straight from the double: going through a float would round twice. */
static int32_t half_bits(double value) {
  enum { FRACTION_BITS = 10, LEAST_EXPONENT = -14, SIGN = 0x8000 };
  int exponent = value == 0 ? LEAST_EXPONENT : MAX(ilogb(value), LEAST_EXPONENT);
  /* Its leading one, and any carry, add to the exponent. */
  int fraction = (int)rint(ldexp(fabs(value), FRACTION_BITS - exponent));
  return (value < 0 ? SIGN : 0) + ((exponent - LEAST_EXPONENT) << FRACTION_BITS) + fraction;
}

static int32_t number_bits(CifTensorType type, double value) {
  if (type == CIF_TYPE_UINT8)
    return (int32_t)lround(value * UINT8_MAX);
  return type == CIF_TYPE_FLOAT16 ? half_bits(value) : cif_bits_of((float)value);
}

int32_t *cif_tensor_numbers_new(const CifTensorSettings *settings, int depth) {
  int channels = cif_tensor_channels(settings), max = (1 << depth) - 1;
  int32_t *numbers = g_new(int32_t, channels << depth);
  for (int channel = 0; channel < channels; channel++)
    for (int sample = 0; sample <= max; sample++)
      numbers[(channel << depth) + sample] =
          number_bits(settings->type, normalised(settings, channel, (double)sample / max));
  return numbers;
}
