#include "core/plan/mixes.h"

#include "core/math/light.h"
#include "core/plan/curves.h"

#include <math.h>

/* Values to a sample. */
static int unit_of(int depth) {
  return 1 << (CIF_VALUE_BITS - depth);
}

static int top_value(int depth) {
  return ((1 << depth) - 1) * unit_of(depth);
}

/* The levels that do cif_negate(). */
static CifLevels negating_levels(int depth, int pivot) {
  int max = top_value(depth), excess = pivot * unit_of(depth) - max, lift = MAX(excess, 0);
  return (CifLevels){true, max, MAX(-excess, 0), max - lift, 1, lift};
}

/* The range is stretched as far as it goes, so that no weight after it has to be large. */
static CifLevels sensor_levels(const CifRecolouring *recolouring) {
  int unit = unit_of(recolouring->from->depth), max = top_value(recolouring->from->depth);
  int black = recolouring->black * unit, white = recolouring->white * unit, range = white - black;
  bool swaps = recolouring->swaps_black_and_white;
  return (CifLevels){.apply = swaps || range < max,
                     .invert = swaps ? max : 0,
                     .cut = swaps ? max - white : black,
                     .top = range,
                     .scale = CIF_VALUE_MAX / range};
}

/* No weight is large enough to make a whole signal of a white below 1/256 of the maximum. */
static int stretch_for_gamma(const CifRecolouring *recolouring) {
  const CifAdjustment *by = recolouring->adjustment;
  return by && by->gamma != 1 ? (int)(1 / (128 * recolouring->grey_white)) : 1;
}

static bool has_sensor_range(const CifRecolouring *recolouring) {
  return recolouring->white > recolouring->black;
}

static CifLevels levels_of(const CifRecolouring *recolouring, int component) {
  if (has_sensor_range(recolouring) && component != CIF_COMPONENT_ALPHA)
    return sensor_levels(recolouring);
  int depth = recolouring->from->depth, pivot = recolouring->pivots[component];
  CifLevels levels = {.top = CIF_VALUE_MAX, .scale = 1};
  if (pivot)
    levels = negating_levels(depth, pivot);
  else if (recolouring->ceiling)
    levels = (CifLevels){.apply = true, .top = recolouring->ceiling * unit_of(depth), .scale = 1};
  int stretch = component == 0 ? stretch_for_gamma(recolouring) : 1;
  if (stretch > 1) {
    levels.apply = true;
    levels.top = MIN(levels.top, CIF_VALUE_MAX / stretch);
    levels.scale = stretch;
  }
  return levels;
}

static CifColourMap scaling(double factor) {
  return (CifColourMap){.weights = {{factor, 0, 0}, {0, factor, 0}, {0, 0, factor}}};
}

static CifColourMap to_values(const CifFormat *format) {
  return cif_colour_map_then(cif_colour_to_samples(format), scaling(unit_of(format->depth)));
}

/* Grey has luma alone, and so every matrix suits it. */
static CifColourMap without_chroma(CifColourMap map) {
  return cif_colour_map_then((CifColourMap){.weights = {{1}}}, map);
}

static CifColourMap own_to_rgb(const CifFormat *format) {
  CifColourMap map = cif_colour_map_invert(cif_colour_from_rgb(format));
  return format->family == CIF_FAMILY_GREY ? without_chroma(map) : map;
}

static CifColourMap own_to_own(const CifFormat *from, const CifFormat *to) {
  if (from->family == CIF_FAMILY_YUV && to->family == CIF_FAMILY_GREY)
    return scaling(1);
  return cif_colour_map_then(own_to_rgb(from), cif_colour_from_rgb(to));
}

/* From a format's own components to the luma and chroma that are adjusted. */
static CifColourMap own_to_yuv(const CifRecolouring *recolouring) {
  CifFormat yuv = {.family = CIF_FAMILY_YUV, .colour = recolouring->from->colour};
  return recolouring->from->family == CIF_FAMILY_RGB ? cif_colour_from_rgb(&yuv)
                                                     : scaling(1 / recolouring->grey_white);
}

/* videobalance's brightness counts in 255ths, on a luma of 219 steps. */
static CifColourMap balance(const CifAdjustment *by) {
  double cosine = by->saturation * cos(G_PI * by->hue), sine = by->saturation * sin(G_PI * by->hue);
  return (CifColourMap){.weights = {{by->contrast, 0, 0}, {0, cosine, sine}, {0, -sine, cosine}},
                        .offsets = {by->brightness * 255 / 219}};
}

/* A matrix row before rounding, over up to three inputs. */
typedef struct {
  double weights[3], offset;
} Row;

static Row row_of(const CifColourMap *map, int row) {
  Row result = {.offset = map->offsets[row]};
  for (int i = 0; i < 3; i++)
    result.weights[i] = fabs(map->weights[row][i]) < 1e-9 ? 0 : map->weights[row][i];
  return result;
}

static bool fits(const Row *rows, int n_rows, int shift) {
  enum { MARGIN = 1 << 20 }; /* for the rounding of weights */
  for (const Row *row = rows; row < rows + n_rows; row++) {
    double low = row->offset, high = row->offset;
    for (int i = 0; i < 3; i++) {
      if (fabs(ldexp(row->weights[i], shift)) > INT16_MAX - 1)
        return false;
      *(row->weights[i] < 0 ? &low : &high) += row->weights[i] * CIF_VALUE_MAX;
    }
    if (ldexp(MAX(high, -low), shift) > INT32_MAX - MARGIN)
      return false;
  }
  return true;
}

/* The inputs `black` come out exactly. With `sums_count`, each row's sum is rounded rather than its
 * weights, which keeps the greys of RGB neutral. */
static CifMatrix quantise(const Row *rows, int n_rows, const double black[3], bool sums_count) {
  CifMatrix matrix = {.shift = CIF_VALUE_BITS - 1};
  while (!fits(rows, n_rows, matrix.shift))
    matrix.shift--;
  for (int row = 0; row < n_rows; row++) {
    double offset = ldexp(rows[row].offset, matrix.shift), carried = 0;
    for (int i = 0; i < 3; i++) {
      double exact = ldexp(rows[row].weights[i], matrix.shift);
      double rounded = exact == 0 ? 0 : round(exact + carried);
      carried += sums_count ? exact - rounded : 0;
      offset += (exact - rounded) * black[i];
      matrix.weights[row][i] = (int32_t)rounded;
    }
    matrix.offsets[row] = (int32_t)round(offset);
  }
  return matrix;
}

/* What the rows of the last matrix take as their inputs. */
typedef struct {
  double black[3];
  bool is_rgb, is_light;
  int n_components; /* that light is made from */
} Inputs;

static int n_weights(Row row) {
  return (row.weights[0] != 0) + (row.weights[1] != 0) + (row.weights[2] != 0);
}

static bool only_copies(Row row, int from_depth, int to_depth) {
  return fabs(row.weights[0] - 1) < 1e-9 && fabs(row.offset) < 1e-6 && to_depth >= from_depth;
}

/* Adds a mix of the inputs that any of the rows weighs. Results are rounded for `depth`. */
static CifMix *add_mix(CifConversion *conversion, const Inputs *inputs, const Row *rows, int n_rows,
                       int from_depth, int depth) {
  CifMix *mix = &conversion->mixes[conversion->n_mixes++];
  Row packed[3] = {0};
  double black[3] = {0};
  for (int i = 0; i < 3; i++) {
    /* Luma with no contrast is still read, since the GPU takes it for the first source. */
    bool is_used = inputs->is_light || (i == 0 && conversion->n_mixes == 1);
    for (int row = 0; row < n_rows; row++)
      is_used = is_used || rows[row].weights[i] != 0;
    if (!is_used)
      continue;
    for (int row = 0; row < n_rows; row++)
      packed[row].weights[mix->n_inputs] = rows[row].weights[i];
    black[mix->n_inputs] = inputs->black[i];
    mix->inputs[mix->n_inputs++].component = i;
  }
  for (int row = 0; row < n_rows; row++)
    packed[row].offset = rows[row].offset;
  mix->copies = mix->n_inputs == 1 && n_rows == 1 && only_copies(packed[0], from_depth, depth);
  for (int row = 0; row < n_rows; row++)
    packed[row].offset += unit_of(depth) / 2.0;
  mix->n_results = n_rows;
  mix->matrix = quantise(packed, n_rows, black, inputs->is_rgb);
  mix->through_light = inputs->is_light;
  mix->n_inputs = inputs->is_light ? inputs->n_components : mix->n_inputs;
  return mix;
}

static bool any_blends(const Row *rows, int n_rows) {
  bool blends = false;
  for (int i = 0; i < n_rows; i++)
    blends = blends || n_weights(rows[i]) > 1;
  return blends;
}

/* The inputs of a last matrix, and the map from them. */
typedef struct {
  Inputs inputs;
  CifColourMap map;
} Route;

/* Makes the output's colours from `first` up to `end`. Rows share a mix if they share inputs and a
 * grid. Otherwise each by itself is less work. */
static void add_colour(CifConversion *conversion, const CifRecolouring *recolouring,
                       const Route *route, int first, int end, CifResult *results) {
  const CifFormat *from = recolouring->from, *to = recolouring->to;
  Row rows[] = {row_of(&route->map, 0), row_of(&route->map, 1), row_of(&route->map, 2)};
  bool is_grey = to->family == CIF_FAMILY_GREY ||
                 (from->family == CIF_FAMILY_GREY && to->family == CIF_FAMILY_RGB);
  /* Levels may stretch samples into the bits below them. */
  int from_depth = conversion->components[0].levels.scale > 1 ? CIF_VALUE_BITS : from->depth;
  for (int count; first < (is_grey ? 1 : end); first += count) {
    bool blends = route->inputs.is_light || any_blends(rows + first, end - first);
    count = is_grey || !blends || (recolouring->splits_chroma && first == 0) ? 1 : end - first;
    for (int i = first; i < (is_grey ? 3 : first + count); i++)
      results[i] = (CifResult){conversion->n_mixes, is_grey ? 0 : i - first};
    add_mix(conversion, &route->inputs, rows + first, count, from_depth, to->depth);
  }
}

static int alpha_depth(const CifFormat *format) {
  CifPlace place = cif_format_find(format, CIF_COMPONENT_ALPHA);
  return cif_channel_depth(format->planes[place.plane].layout, place.channel);
}

static void add_alpha(CifConversion *conversion, const CifFormat *from, const CifFormat *to,
                      CifResult *result) {
  int depth = alpha_depth(to);
  bool is_given = to->has_alpha ? from->has_alpha : from->has_padding;
  int from_depth = is_given ? alpha_depth(from) : depth;
  Row row = is_given ? (Row){.weights = {(double)top_value(depth) / top_value(from_depth)}}
                     : (Row){.offset = top_value(depth)};
  *result = (CifResult){conversion->n_mixes, 0};
  add_mix(conversion, &(Inputs){0}, &row, 1, from_depth, depth)->inputs[0].component =
      CIF_COMPONENT_ALPHA;
}

/* For a map from values to signals of 0 to 1. */
static CifMatrix signal_matrix(const Inputs *inputs, CifColourMap map) {
  map = cif_colour_map_then(map, scaling(1 << CIF_VALUE_BITS));
  Row rows[] = {row_of(&map, 0), row_of(&map, 1), row_of(&map, 2)};
  CifMatrix to_signal = quantise(rows, 3, inputs->black, inputs->is_rgb);
  to_signal.shift -= g_bit_nth_msf(CIF_SIGNAL_ONE, -1) - CIF_VALUE_BITS;
  return to_signal;
}

static Inputs after_light(const CifFormat *from, bool is_rgb) {
  return (Inputs){
      .is_rgb = is_rgb, .is_light = true, .n_components = MIN(cif_format_n_components(from), 3)};
}

/* From the luma and chroma that are adjusted to the output's values. */
static CifColourMap yuv_to_values(const CifRecolouring *recolouring) {
  CifColourMap map = cif_colour_map_then(cif_colour_map_invert(own_to_yuv(recolouring)),
                                         own_to_own(recolouring->from, recolouring->to));
  return cif_colour_map_then(map, to_values(recolouring->to));
}

/* Takes a route to adjusted luma and chroma. A gamma comes between two matrices, as light does. It
 * changes luma alone, so an output's chroma goes around it. */
static void add_gamma(CifConversion *conversion, const CifRecolouring *recolouring, Route route,
                      CifResult *results) {
  /* Chroma of any saturation, about the middle of a signal. */
  static const CifColourMap to_signals = {{{1, 0, 0}, {0, 0.25, 0}, {0, 0, 0.25}}, {0, 0.5, 0.5}};
  static const CifColourMap from_values = {
      {{1.0 / CIF_VALUE_MAX, 0, 0}, {0, 0x1p-14, 0}, {0, 0, 0x1p-14}}, {0, -2, -2}};
  const CifFormat *from = recolouring->from, *to = recolouring->to;
  CifMatrix to_signal = signal_matrix(&route.inputs, cif_colour_map_then(route.map, to_signals));
  conversion->light = cif_light_new_gamma(recolouring->adjustment->gamma, &to_signal);
  Route lit = {after_light(from, false),
               cif_colour_map_then(from_values, yuv_to_values(recolouring))};
  lit.inputs.black[1] = lit.inputs.black[2] = 1 << (CIF_VALUE_BITS - 1);
  if (to->family == CIF_FAMILY_RGB) {
    add_colour(conversion, recolouring, &lit, 0, 3, results);
    return;
  }
  if (from->family == CIF_FAMILY_YUV && n_weights(row_of(&lit.map, 0)) == 1)
    lit.inputs.n_components = 1;
  add_colour(conversion, recolouring, &lit, 0, 1, results);
  route.map = cif_colour_map_then(route.map, yuv_to_values(recolouring));
  add_colour(conversion, recolouring, &route, 1, 3, results);
}

/* Takes a route to the input's own components. */
static void add_recolouring(CifConversion *conversion, const CifRecolouring *recolouring,
                            Route route, CifResult *results) {
  const CifFormat *from = recolouring->from, *to = recolouring->to;
  if (recolouring->adjustment) {
    CifColourMap to_yuv = own_to_yuv(recolouring);
    route.map = cif_colour_map_then(
        route.map, from->family == CIF_FAMILY_GREY ? without_chroma(to_yuv) : to_yuv);
    route.map = cif_colour_map_then(route.map, balance(recolouring->adjustment));
    if (recolouring->adjustment->gamma != 1) {
      add_gamma(conversion, recolouring, route, results);
      return;
    }
    route.map = cif_colour_map_then(route.map, cif_colour_map_invert(to_yuv));
  }
  if (cif_colour_needs_light(from, to)) {
    CifMatrix to_signal =
        signal_matrix(&route.inputs, cif_colour_map_then(route.map, own_to_rgb(from)));
    conversion->light = cif_light_new(from, to, &to_signal);
    route = (Route){after_light(from, true),
                    cif_colour_map_then(scaling(1.0 / CIF_VALUE_MAX), cif_colour_from_rgb(to))};
  } else {
    route.map = cif_colour_map_then(route.map, own_to_own(from, to));
  }
  route.map = cif_colour_map_then(route.map, to_values(to));
  add_colour(conversion, recolouring, &route, 0, 3, results);
}

void cif_mixes_choose(CifConversion *conversion, const CifRecolouring *recolouring,
                      CifResult results[CIF_MAX_COMPONENTS]) {
  const CifFormat *from = recolouring->from, *to = recolouring->to;
  for (int i = 0; i < CIF_MAX_COMPONENTS; i++)
    conversion->components[i].levels = levels_of(recolouring, i);
  CifLevels levels = conversion->components[0].levels;
  CifColourMap own_to_values = has_sensor_range(recolouring)
                                   ? scaling(levels.top * levels.scale)
                                   : cif_colour_map_then(to_values(from), scaling(levels.scale));
  Route route = {{.is_rgb = from->family == CIF_FAMILY_RGB}, cif_colour_map_invert(own_to_values)};
  memcpy(route.inputs.black, own_to_values.offsets, sizeof route.inputs.black);
  add_recolouring(conversion, recolouring, route, results);
  if (to->has_alpha || to->has_padding)
    add_alpha(conversion, from, to, &results[CIF_COMPONENT_ALPHA]);
}
