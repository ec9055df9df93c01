/* On the host: describes a conversion pass tile by tile, and lays out a block's shared memory. */
#pragma once

#include "cuda/kernels/convert/direct.cuh"
#include "cuda/kernels/convert/tile.cuh"

#include <limits.h>
#include <math.h>

/* Of a mosaic, the whole plane. */
static CifRect fetched_picture(const CifPass &pass, int source) {
  return pass.conversion->is_mosaic ? CifRect{0, 0, pass.source.width, pass.source.height}
                                    : pass.pictures[source];
}

class Arrangement {
public:
  Conversion conversion = {};
  int shared_bytes = 0;
  int value_bytes, tile_height;

  Arrangement(const CifPass &pass, int tile_height, int threads)
      : value_bytes(is_shallow(pass) ? 1 : 2), tile_height(tile_height), pass(pass),
        plan(*pass.conversion), group(CHUNK_BYTES / value_bytes), tile_width(tile_width_of(pass)) {
    conversion.inner_tiles = {0, 0, INT_MAX, INT_MAX};
    conversion.n_sources = pass.n_sources;
    conversion.n_outputs = pass.n_targets;
    conversion.flip_x = pass.orientation.flip_x;
    conversion.is_mosaic = plan.is_mosaic;
    if (plan.light)
      add_light();
    conversion.constants_offset = take(CONSTANT_BYTES, CIF_MAX_MIXES).offset;
    for (int i = 0; i < pass.n_sources; i++)
      add_source(i);
    /* The fetched bytes are done with before the first result is made. */
    int results_start = shared_bytes;
    for (int i = pass.n_sources - 1; i >= 0; i--)
      if (i > 0 || !has_two_views() || !borrow_bytes(conversion.sources[0], conversion.sources[1]))
        add_bytes(conversion.sources[i]);
    int fetched_end = shared_bytes;
    shared_bytes = results_start;
    for (int i = 0; i < plan.n_mixes; i++)
      add_mix(i);
    share_threads(threads);
    /* Skewed loads take up to a chunk more than they use. */
    shared_bytes = cif_max(shared_bytes, fetched_end) + CHUNK_BYTES;
    for (int i = 0; i < pass.n_targets; i++)
      add_output(i);
  }

  static int tiles_across(const CifPass &pass) {
    return cif_divide_up(pass.window.width, tile_width_of(pass));
  }

  bool only_moves_bytes() const {
    bool has_margins = false;
    for (int i = 0; i < conversion.n_sources; i++)
      has_margins = has_margins || conversion.sources[i].margin != MARGIN_UNUSED;
    return value_bytes == 1 && conversion.n_mixes == 0 && !has_margins;
  }

  bool has_rim() const {
    return conversion.inner_tiles.width != INT_MAX;
  }

private:
  const CifPass &pass;
  const CifConversion &plan;
  int group, tile_width;
  Region regions[CIF_MAX_PLANES];
  Sheet components[CIF_MAX_COMPONENTS], results[CIF_MAX_MIXES][3];

  /* A word of a sheet with one value in it. */
  uint32_t word_of(int value) const {
    return value_bytes == 1 ? (value >> 8) * 0x01010101u : value * 0x10001u;
  }

  static Storage storage_of(CifLayout layout) {
    if (layout.packing != CIF_PACKING_BYTES)
      return layout.packing == CIF_PACKING_THREES ? THREES : TENS_AND_TWO;
    if (layout.bytes == 2)
      return Storage(BYTES_2_2 + layout.channels / 2);
    return layout.paired ? PAIRS : Storage(BYTES_1_1 + layout.channels - 1);
  }

  static int tile_width_of(const CifPass &pass) {
    return storage_of(pass.target.layout) == THREES ? THREES_TILE_WIDTH : TILE_WIDTH;
  }

  static Region region_of(int left, int top, int groups, int rows, int width, int height) {
    return {left, top, groups, rows, width, height, cif_divide_up(1 << 16, groups)};
  }

  Sheet take(int pitch, int rows) {
    shared_bytes += pitch * rows;
    return {shared_bytes - pitch * rows, pitch};
  }

  template <class Visit> void for_inputs(Visit visit) const {
    for (const CifMix *mix = plan.mixes; mix < plan.mixes + plan.n_mixes; mix++)
      for (const CifMixInput *input = mix->inputs; input < mix->inputs + mix->n_inputs; input++)
        visit(*mix, *input);
  }

  static int last_tap(CifSiting siting, bool copies, int count) {
    CifTriangle triangle = cif_triangle(siting, count - 1);
    return triangle.first + (copies ? 0 : triangle.count - 1);
  }

  void add_light() {
    conversion.light_steps = plan.light->steps;
    conversion.light_bytes = table_bytes(kind_of(plan.light->steps));
    take(conversion.light_bytes, 1);
  }

  /* All that the mixes take from a source. Groups start where the mix that changes the width wants
   * them to, since only that needs whole words. */
  Region find_region(int source, Margin &margin) const {
    int left = INT_MAX, top = INT_MAX, right = INT_MIN, bottom = INT_MIN;
    int start = INT_MAX, sub_x = 1, sub_y = 1;
    bool halves = false;
    margin = MARGIN_UNUSED;
    for_inputs([&](const CifMix &mix, const CifMixInput &input) {
      if (plan.components[input.component].source != source)
        return;
      if (start == INT_MAX || input.x.step != CIF_SITE_ONE)
        start = input.x.start >> CIF_SITE_BITS;
      /* Shifted chroma can lie a whole sample outside the picture. */
      int first = cif_triangle(input.x, mix.window.x).first;
      bool copies = cif_siting_copies(input.x) && first >= 0 &&
                    first + mix.window.width <= pass.pictures[source].width;
      halves = halves || input.x.step > CIF_SITE_ONE;
      if (!copies && !halves)
        margin = MARGIN_REPEATS;
      left = cif_min(left, cif_triangle(input.x, 0).first);
      top = cif_min(top, cif_triangle(input.y, 0).first);
      right = cif_max(right, last_tap(input.x, copies, TILE_WIDTH / mix.sub_x));
      bottom =
          cif_max(bottom, last_tap(input.y, cif_siting_copies(input.y), tile_height / mix.sub_y));
      sub_x = mix.sub_x * CIF_SITE_ONE / input.x.step;
      sub_y = mix.sub_y * CIF_SITE_ONE / input.y.step;
    });
    left = left < start ? start - group : start;
    /* Halving spreads its loads over the banks by way of an odd pitch. */
    int groups = ((right - left) / group + 1) | halves;
    /* The demosaic makes pairs of rows. */
    int rows = plan.is_mosaic ? (bottom + 2 - top) & ~1 : bottom + 1 - top;
    return region_of(left, top, groups, rows, tile_width / sub_x, tile_height / sub_y);
  }

  void add_source(int index) {
    Source &source = conversion.sources[index];
    CifSurface surface = pass.sources[index];
    source.row_bytes = cif_row_bytes(surface.layout, surface.width);
    source.storage = storage_of(surface.layout);
    Region region = regions[index] = source.region = find_region(index, source.margin);
    source.wording = Wording(surface.layout);
    for (int &sheet : source.sheets)
      sheet = NO_SHEET;
    for (int i = 0; i < CIF_MAX_COMPONENTS; i++) {
      CifComponentSource from = plan.components[i];
      /* The demosaic makes all three colours, whether or not a mix takes them. */
      if (from.source != index && !(plan.is_mosaic && i < 3))
        continue;
      components[i] = take(region.groups * CHUNK_BYTES, region.rows);
      source.sheets[from.channel] = components[i].offset;
      source.levels[from.channel] = {from.levels, value_bytes};
    }
    if (plan.is_mosaic)
      add_mosaic(source, surface);
    CifRect picture = fetched_picture(pass, index);
    source.width = picture.width;
    source.height = picture.height;
    find_bytes(source, surface.layout, picture);
  }

  /* The demosaic takes over the source's region, and the source becomes the plane around that. */
  void add_mosaic(Source &source, CifSurface surface) {
    CifRect picture = pass.picture;
    Region region = source.region;
    bool flip_x = conversion.flip_x, flip_y = pass.orientation.flip_y;
    int left = region.left + (flip_x ? surface.width - picture.x - picture.width : picture.x);
    int top = region.top + (flip_y ? surface.height - picture.y - picture.height : picture.y);
    int off_x = ((flip_x ? surface.width - 1 - left : left) ^ plan.red_x) & 1;
    int off_y = ((flip_y ? surface.height - 1 - top : top) ^ plan.red_y) & 1;
    conversion.mosaic = {
        region,
        off_x != off_y,
        source.wording.mask,
        {components[2 * off_y].offset, components[1].offset, components[2 - 2 * off_y].offset},
        source.levels[0]};
    source.region = region_of(left - group, top - CIF_DEMOSAIC_REACH, region.groups + 2,
                              region.rows + 2 * CIF_DEMOSAIC_REACH, tile_width, tile_height);
    source.margin = MARGIN_MIRRORS;
    source.levels[0] = {};
    source.sheets[0] = take((region.groups + 2) * CHUNK_BYTES, source.region.rows).offset;
  }

  void find_bytes(Source &source, CifLayout layout, CifRect picture) const {
    Region region = source.region;
    int pixels = region.groups * group;
    source.pixel =
        picture.x + (conversion.flip_x ? picture.width - region.left - pixels : region.left);
    source.pixel_step = conversion.flip_x ? -region.tile_width : region.tile_width;
    auto in_chunks = [&](int pixels) {
      constexpr int WHOLE = 48; /* pixels that fill chunks in any layout */
      return int(floor(ldexp(pixels, CHUNK_FRACTION_BITS) * cif_row_bytes(layout, WHOLE) /
                       (WHOLE * CHUNK_BYTES)));
    };
    source.chunk = in_chunks(source.pixel);
    source.chunk_step = in_chunks(source.pixel_step);
    int skew = source.pixel * cif_pixel_bytes(layout) & (CHUNK_BYTES - 1);
    source.is_plain =
        !conversion.flip_x && skew % (group * cif_pixel_bytes(layout) % 16 ? 8 : 16) == 0;
    for (const Levels &levels : source.levels)
      source.is_plain = source.is_plain && !levels.scale;
    if (source.storage == THREES || source.chunk_step % (1 << CHUNK_FRACTION_BITS) != 0)
      skew = 2 * CHUNK_BYTES;
    source.bytes.pitch =
        cif_divide_up(skew + cif_row_bytes(layout, pixels), CHUNK_BYTES) * CHUNK_BYTES;
    source.is_direct = value_bytes == 1 && source.storage == BYTES_1_1 && source.is_plain;
  }

  void add_bytes(Source &source) {
    source.bytes.offset =
        source.is_direct ? source.sheets[0] : take(source.bytes.pitch, source.region.rows).offset;
  }

  /* Whether the first two sources are the same rows of one plane, as in packed 4:2:2. */
  bool has_two_views() const {
    const CifSurface *views = pass.sources;
    return pass.n_sources >= 2 && views[0].store == views[1].store &&
           views[0].plane == views[1].plane && pass.pictures[0].y == pass.pictures[1].y;
  }

  /* Chroma's view usually has all of luma's bytes. */
  static bool borrow_bytes(Source &source, const Source &owner) {
    constexpr int ONE = 1 << CHUNK_FRACTION_BITS;
    int top = source.region.top - owner.region.top, chunks = source.chunk - owner.chunk;
    int left = chunks / ONE * CHUNK_BYTES;
    source.is_borrowed = source.chunk_step == owner.chunk_step &&
                         source.row_bytes <= owner.row_bytes && source.height == owner.height &&
                         chunks % ONE == 0 && left >= 0 &&
                         left + source.bytes.pitch <= owner.bytes.pitch && top >= 0 &&
                         top + source.region.rows <= owner.region.rows;
    if (source.is_borrowed)
      source.bytes = {owner.bytes.offset + top * owner.bytes.pitch + left, owner.bytes.pitch};
    return source.is_borrowed;
  }

  /* Two-byte values take weights in quarters, two values' or four taps to a word. One-byte values
   * take a word for each of four neighbours, and weights so large that their sums need no shift:
   * all but the narrowest, whose largest would not fit a byte, and which make half a value. */
  void set_weights(Sampling &sampling, int weights_down) const {
    bool halves = sampling.across == ACROSS_HALVES,
         is_wide = halves || sampling.down == DOWN_HALVES;
    int exact = halves ? 32 : CIF_SITE_ONE, first = cif_triangle(sampling.x, 0).first;
    int total = value_bytes == 2 ? exact / 2 : (is_wide ? 256 : 128) / weights_down;
    sampling.shift = __builtin_ctz(total * weights_down);
    sampling.makes_halves = value_bytes == 1 && !is_wide && !sampling.copies();
    for (int i = 0; i < (halves ? 1 : 4 / value_bytes); i++) {
      CifTriangle taps = cif_triangle(sampling.x, i);
      int lane = sampling.across == ACROSS_SHIFTS ? i % 2 : taps.first - first;
      if (value_bytes == 2)
        lane = sampling.across == ACROSS_COPIES ? 3 * i : 2 * i;
      for (int k = 0; k < taps.count; k++)
        if (taps.at[k])
          sampling.weights[value_bytes == 1 ? i : 0] |= taps.at[k] * total / exact
                                                        << 8 * (lane + k);
    }
  }

  /* Also gives the offset of the word that holds its first tap. */
  Sampling sampling_of(const CifMixInput &from, int &offset) const {
    int source = plan.components[from.component].source;
    Region region = regions[source];
    CifTriangle even = cif_triangle(from.x, 0), down = cif_triangle(from.y, 0);
    int first = (even.first - region.left) * value_bytes;
    Sheet sheet = components[from.component];
    offset = sheet.offset + (down.first - region.top) * sheet.pitch + first / 4 * 4;
    Sampling sampling = {};
    sampling.across = from.x.step > CIF_SITE_ONE                              ? ACROSS_HALVES
                      : from.x.step < CIF_SITE_ONE                            ? ACROSS_DOUBLES
                      : cif_siting_copies(from.x) && first % CHUNK_BYTES == 0 ? ACROSS_COPIES
                                                                              : ACROSS_SHIFTS;
    sampling.down = cif_siting_copies(from.y) ? DOWN_COPIES
                    : down.count == 2         ? DOWN_BLENDS
                                              : DOWN_HALVES;
    sampling.pitch = sheet.pitch;
    sampling.skew_bits = sampling.across == ACROSS_DOUBLES
                             ? 16 * (cif_triangle(from.x, 1).first - even.first)
                             : first % 4 * 8;
    sampling.rows = {from.y.start & (CIF_SITE_ONE - 1), from.y.step};
    sampling.halving = down.at[0] | down.at[1] << 8 | down.at[2] << 16 | down.at[3] << 24;
    sampling.x = from.x;
    sampling.y = from.y;
    sampling.width = pass.pictures[source].width;
    sampling.height = pass.pictures[source].height;
    set_weights(sampling, down.count == 2 ? CIF_SITE_ONE : 32);
    return sampling;
  }

  /* The part of its sheet that an input takes, if it takes that value by value. */
  bool find_copied(const CifMixInput &input, Sheet &sheet) const {
    Sampling sampling = sampling_of(input, sheet.offset);
    sheet.pitch = sampling.pitch;
    return sampling.copies();
  }

  /* The tiles strictly between those that hold a window's rim. */
  void keep_inner(const Mix &mix) {
    CifRect rim = mix.rim;
    int left = rim.x / mix.tile_width + 1, top = rim.y / mix.rows + 1;
    conversion.inner_tiles = {left, top,
                              cif_max((rim.x + rim.width - 1) / mix.tile_width - left, 0),
                              cif_max((rim.y + rim.height - 1) / mix.rows - top, 0)};
  }

  int count_takers(int component) const {
    int count = 0;
    for_inputs(
        [&](const CifMix &, const CifMixInput &input) { count += input.component == component; });
    return count;
  }

  void add_mix(int index) {
    const CifMix &from = plan.mixes[index];
    cover(from);
    if (from.n_inputs == 0) {
      conversion.constants[index] =
          word_of(cif_clamp(cif_matrix_row(&from.matrix, 0, 0, 0, 0), 0, CIF_VALUE_MAX));
      results[index][0] = {conversion.constants_offset + index * CONSTANT_BYTES, 0};
      return;
    }
    if (from.copies && find_copied(from.inputs[0], results[index][0]))
      return;
    Mix &mix = conversion.mixes[conversion.n_mixes++];
    mix = {from.n_inputs, from.n_results, __builtin_ctz(TILE_WIDTH / group / from.sub_x),
           tile_height / from.sub_y, tile_width / from.sub_x};
    mix.matrix = matrix_for(value_bytes, from.matrix);
    conversion.n_lit_mixes += from.through_light;
    /* All but the first of three are sampled alike, and so are two, which take those places. */
    int skipped = from.n_inputs == 2;
    for (int i = 0; i < 3; i++) {
      Sampling &sampling = i == 0 ? mix.first : mix.rest;
      sampling =
          sampling_of(from.inputs[cif_clamp(i - skipped, 0, from.n_inputs - 1)], mix.inputs[i]);
      for (int row = 0; row < 3; row++)
        mix.matrix.weights[row][i] =
            from.matrix.weights[row][(i + 3 - skipped) % 3] * (1 + sampling.makes_halves);
      if (sampling.across == ACROSS_HALVES || sampling.down == DOWN_HALVES)
        mix.rim = from.window;
    }
    /* Only chroma halves, so every rim is the same. */
    if (mix.rim.width > 0)
      keep_inner(mix);
    mix.takes_bytes =
        value_bytes == 1 && from.n_inputs == 3 && mix.first.copies() && mix.rest.copies();
    mix.is_from_yuv = from.n_results == 3 && !mix.matrix.weights[0][1] && !mix.matrix.weights[2][2];
    /* A result takes the place of an input that nothing else needs. */
    int placed = 0;
    for (int i = 0; i < from.n_inputs; i++)
      placed += placed < from.n_results && mix.rim.width == 0 &&
                count_takers(from.inputs[i].component) == 1 &&
                find_copied(from.inputs[i], mix.results[placed]);
    for (; placed < from.n_results; placed++)
      mix.results[placed] = take(CHUNK_BYTES << mix.group_bits, mix.rows);
    memcpy(results[index], mix.results, sizeof mix.results);
  }

  /* Chroma may have too few groups for a block. Its mixes then run side by side, and one that
   * halves three inputs runs beside luma, which takes as long. */
  void share_threads(int threads) {
    int next = 0;
    for (Mix *mix = conversion.mixes; mix < conversion.mixes + conversion.n_mixes; mix++) {
      mix->threads = cif_clamp(mix->rows << mix->group_bits, 32, threads);
      mix->first_thread = next + mix->threads <= threads ? next : 0;
      next = mix->first_thread + mix->threads;
    }
    Mix *luma = conversion.mixes, *chroma = luma + 1;
    if (conversion.n_mixes == 2 && chroma->n_inputs == 3 && chroma->rim.width > 0 && !plan.light &&
        2 * chroma->threads == threads)
      luma->first_thread = luma->threads = chroma->threads;
  }

  /* Adds the tiles that a mix's window reaches into. */
  void cover(const CifMix &mix) {
    CifRect window = mix.window, &tiles = conversion.covered_tiles;
    int width = tile_width / mix.sub_x, height = tile_height / mix.sub_y;
    if (window.width == 0)
      return;
    int left = window.x / width, right = cif_divide_up(window.x + window.width, width);
    int top = window.y / height, bottom = cif_divide_up(window.y + window.height, height);
    if (tiles.width > 0) {
      right = cif_max(right, tiles.x + tiles.width), left = cif_min(left, tiles.x);
      bottom = cif_max(bottom, tiles.y + tiles.height), top = cif_min(top, tiles.y);
    }
    tiles = {left, top, right - left, bottom - top};
  }

  void add_output(int index) {
    Output &output = conversion.outputs[index];
    CifSurface surface = pass.targets[index];
    CifLayout layout = surface.layout;
    int paired = cif_channel_is_paired(layout, 1);
    const CifMix &grid = plan.mixes[plan.channels[index][layout.paired ? 1 - paired : 0].mix];
    output = {nullptr,
              0,
              0,
              surface.height,
              tile_width / grid.sub_x,
              tile_height / grid.sub_y,
              __builtin_ctz(tile_width / grid.sub_x),
              surface.width,
              !paired,
              plan.mixes[plan.channels[index][paired].mix].width,
              storage_of(layout),
              Wording(layout)};
    int left = 0, top = 0, right = INT_MAX, bottom = INT_MAX;
    for (int i = 0; i < layout.channels; i++) {
      CifChannelSource from = plan.channels[index][i];
      const CifMix &mix = plan.mixes[from.mix];
      CifRect window = mix.window;
      output.channels[output.storage == PAIRS ? i ^ paired : i] = {results[from.mix][from.result],
                                                                   window, word_of(from.fill)};
      int width = tile_width / mix.sub_x, end = window.x + window.width;
      left = cif_max(left, cif_divide_up(window.x, width));
      top = cif_max(top, cif_divide_up(window.y, output.tile_height));
      /* What lies beyond the target needs no fill, but for the zeros of threes. */
      if (end < mix.width || output.storage == THREES)
        right = cif_min(right, end / width);
      if (window.y + window.height < surface.height)
        bottom = cif_min(bottom, (window.y + window.height) / output.tile_height);
    }
    output.plain_tiles = {left, top, cif_max(right - left, 0), cif_max(bottom - top, 0)};
  }
};

/* Gives an arranged conversion the rows of a launch. */
static void place(Conversion &conversion, const CifWork &work) {
  const CifPass &pass = *work.pass;
  for (int i = 0; i < pass.n_sources; i++) {
    Rows rows = flipped_rows(work, i, fetched_picture(pass, i));
    conversion.sources[i].data = rows.data;
    conversion.sources[i].stride = rows.stride;
  }
  for (int i = 0; i < pass.n_targets; i++) {
    Output &output = conversion.outputs[i];
    CifSurface surface = pass.targets[i];
    output.data = work.targets[i].data;
    output.stride = int(work.targets[i].stride);
    output.row_bytes = output.storage == THREES ? cif_row_bytes(surface.layout, surface.width)
                                                : writable_bytes(surface, work.targets[i]);
  }
}
