/* What the kernels that need no tiles have in common. Each takes one kind of conversion straight
 * from rows to rows, if the picture is aligned, fills the frame and is not mirrored left to right.
 * Their describe() functions return false for anything else. */
#pragma once

#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/convert/bytes.cuh"

#include <initializer_list>
#include <type_traits>
#include <utility>

/* CifRows, with a stride that takes one instruction to multiply. */
struct Rows {
  uint8_t *data;
  int stride;

  Rows() = default;
  Rows(CifRows rows) : data(rows.data), stride(int(rows.stride)) {}
};

template <class T> DEVICE T &at_byte(Rows rows, unsigned x, int y) {
  return *reinterpret_cast<T *>(rows.data + x + ptrdiff_t(y) * rows.stride);
}

/* A source's picture from its corner once flipped, if that starts a chunk. */
static bool find_aligned_rows(const CifWork &work, int source, Rows &rows) {
  const CifPass &pass = *work.pass;
  CifLayout layout = pass.sources[source].layout;
  CifRect picture = pass.pictures[source];
  int left = cif_row_bytes(layout, picture.x);
  bool flip_y = pass.orientation.flip_y;
  rows = work.sources[source];
  rows.data += (picture.y + (flip_y ? picture.height - 1 : 0)) * ptrdiff_t(rows.stride) + left;
  rows.stride *= flip_y ? -1 : 1;
  return !pass.orientation.flip_x && !pass.conversion->is_mosaic && left % CHUNK_BYTES == 0 &&
         left < cif_row_bytes(layout, picture.x + 1);
}

static bool fills(const CifMix &mix, CifSurface target) {
  CifRect window = mix.window;
  return window.x == 0 && window.y == 0 && window.width == target.width &&
         window.height == target.height;
}

static bool stays(CifSiting siting) {
  return siting.start == 0 && siting.step == CIF_SITE_ONE;
}

static bool stays(const CifMixInput &input) {
  return stays(input.x) && stays(input.y);
}

/* Whether each sample lies within the pair that it stands for. */
static bool halves_pairs(CifSiting siting) {
  return siting.step == 2 * CIF_SITE_ONE && unsigned(siting.start) < CIF_SITE_ONE;
}

/* Whether chroma doubles both ways, and how far a pair's first pixel then lies before its sample.
 */
static bool find_doubling(const CifMixInput &input, int2 &lead) {
  lead = {-input.x.start, -input.y.start};
  return input.x.step == CIF_SITE_ONE / 2 && unsigned(lead.x) <= CIF_SITE_ONE / 2 &&
         input.y.step == CIF_SITE_ONE / 2 && unsigned(lead.y) <= CIF_SITE_ONE / 2;
}

/* The weight of the later of two samples of chroma, for the first or second pixel of a pair. */
CIF_INLINE int later_weight(int lead, int parity) {
  return (parity ? CIF_SITE_ONE / 2 : CIF_SITE_ONE) - lead;
}

static bool has_levels(const CifConversion &plan) {
  for (CifComponentSource from : plan.components)
    if (from.source != CIF_UNUSED && from.levels.apply)
      return true;
  return false;
}

/* The selector that makes a pixel of four bytes from a word of the first mix's results and 255,
 * and the source's pixel. */
static uint32_t pixel_order(const CifConversion &plan) {
  uint32_t order = 0;
  for (int i = 0; i < 4; i++) {
    CifChannelSource channel = plan.channels[0][i];
    int byte = channel.mix == 0                        ? channel.result
               : plan.mixes[channel.mix].n_inputs == 0 ? 3
                                                       : 4 + plan.components[3].channel;
    order |= byte << 4 * i;
  }
  return order;
}

/* Chroma as pairs of samples, in their order in memory: from one plane, or one from each of two. */
struct ChromaRows {
  Rows first, second; /* with one plane, the second has no data */

  /* The N words of pairs that start `x` bytes into a row of them. */
  template <int N> DEVICE Words<N> load_bytes(int x, int y) const {
    if (!second.data)
      return at_byte<Words<N>>(first, x, y);
    auto a = at_byte<Words<N / 2>>(first, x / 2, y), b = at_byte<Words<N / 2>>(second, x / 2, y);
    Words<N> pairs;
#pragma unroll
    for (int i = 0; i < N; i++)
      pairs.at[i] = __byte_perm(a.at[i / 2], b.at[i / 2], i % 2 ? 0x7362 : 0x5140);
    return pairs;
  }

  /* Pair i of a row. `is_planar` says whether there are two planes. */
  template <int BYTES> DEVICE uint32_t load_pair(bool is_planar, int i, int y) const {
    using Sample = std::conditional_t<BYTES == 1, uint8_t, uint16_t>;
    using Pair = std::conditional_t<BYTES == 1, uint16_t, uint32_t>;
    if (!is_planar)
      return at_byte<Pair>(first, 2 * BYTES * i, y);
    return at_byte<Sample>(first, BYTES * i, y) | uint32_t(at_byte<Sample>(second, BYTES * i, y))
                                                      << 8 * BYTES;
  }

  template <int BYTES, int N> DEVICE void store(Words<N> pairs, int x, int y) const {
    if (!second.data) {
      at_byte<Words<N>>(first, x, y) = pairs;
    } else if constexpr (N == 1) {
      at_byte<uint16_t>(first, x / 2, y) = __byte_perm(pairs.at[0], 0, 0x20);
      at_byte<uint16_t>(second, x / 2, y) = __byte_perm(pairs.at[0], 0, 0x31);
    } else {
      Words<N / 2> a, b;
#pragma unroll
      for (int i = 0; i < N / 2; i++) {
        a.at[i] = __byte_perm(pairs.at[2 * i], pairs.at[2 * i + 1], BYTES == 1 ? 0x6420 : 0x5410);
        b.at[i] = __byte_perm(pairs.at[2 * i], pairs.at[2 * i + 1], BYTES == 1 ? 0x7531 : 0x7632);
      }
      at_byte<Words<N / 2>>(first, x / 2, y) = a;
      at_byte<Words<N / 2>>(second, x / 2, y) = b;
    }
  }
};

/* A target with planes of luma and chroma. Each store takes result(i) for eight pixels from x on.
 */
struct YuvRows {
  static constexpr int WIDTH = 8;
  Rows luma;
  ChromaRows chroma;
  int bytes;
  Wording wording;

  YuvRows() = default;

  /* Without its chroma. */
  explicit YuvRows(const CifWork &work)
      : luma(work.target), chroma{}, bytes(work.pass->target.layout.bytes),
        wording(work.pass->target.layout) {}

  template <class Result> DEVICE void store_luma(Result result, int x, int y) const {
    if (bytes == 1)
      at_byte<Words<2>>(luma, x, y) = saturated<1, WIDTH>(result);
    else
      at_byte<Chunk>(luma, 2 * x, y) = samples(result);
  }

  template <class Result> DEVICE void store_chroma(Result result, int x, int y) const {
    if (bytes == 1)
      chroma.store<1>(saturated<1, WIDTH>(result), x, y);
    else
      chroma.store<2>(samples(result), 2 * x, y);
  }

private:
  template <class Result> DEVICE Chunk samples(Result result) const {
    Chunk values = saturated<2, WIDTH>(result);
    return chunk_of([&](int i) { return wording.samples_of(values.at[i]); });
  }
};

/* Whether the target is all picture, in planes of luma and of chroma that is half as wide. */
static bool find_subsampled_target(const CifWork &work, int sub_y, ChromaRows &rows,
                                   bool has_alpha = false) {
  const CifPass &pass = *work.pass;
  int n_planes = pass.n_targets - has_alpha;
  if ((n_planes != 2 && n_planes != 3) || pass.target.layout.big_endian)
    return false;
  for (int i = 1; i < n_planes; i++) {
    const CifMix &mix = pass.conversion->mixes[pass.conversion->channels[i][0].mix];
    if (mix.sub_x != 2 || mix.sub_y != sub_y || !fills(mix, pass.targets[i]) ||
        pass.targets[i].width != cif_divide_up(pass.target.width, 2) ||
        pass.targets[i].height != cif_divide_up(pass.target.height, sub_y))
      return false;
  }
  rows = {work.targets[1], n_planes == 3 ? Rows(work.targets[2]) : Rows{}};
  return fills(pass.conversion->mixes[0], pass.target);
}

/* Whether the source's U and V are aligned, in a picture of the target's size. */
static bool find_420_source(const CifWork &work, ChromaRows &rows) {
  const CifPass &pass = *work.pass;
  int u = pass.conversion->components[1].source, v = pass.conversion->components[2].source;
  return pass.picture.width == pass.target.width && pass.picture.height == pass.target.height &&
         pass.pictures[u].width == cif_divide_up(pass.target.width, 2) &&
         pass.pictures[u].height == cif_divide_up(pass.target.height, 2) &&
         find_aligned_rows(work, u, rows.first) &&
         (v == u || find_aligned_rows(work, v, rows.second));
}

/* What makes the first or the second of such a target's pairs. */
static CifChannelSource chroma_channel(const CifPass &pass, int place) {
  if (pass.target.layout.paired)
    return pass.conversion->channels[0][2 * place + cif_channel_is_paired(pass.target.layout, 0)];
  return pass.n_targets == 2 ? pass.conversion->channels[1][place]
                             : pass.conversion->channels[1 + place][0];
}

/* The matrix of a mix that makes both of a pair, with the first one's row first. */
static CifMatrix chroma_matrix(const CifPass &pass, CifChannelSource first) {
  CifMatrix matrix =
      matrix_for(pass.target.layout.depth == 8 ? 1 : 2, pass.conversion->mixes[first.mix].matrix);
  std::swap(matrix.weights[0], matrix.weights[first.result]);
  std::swap(matrix.offsets[0], matrix.offsets[first.result]);
  return matrix;
}

/* A matrix's row for a source's pairs of chroma. Its shift gives the target's samples, or values
 * if those have two bytes. */
struct PairRow {
  int weights[2], offset, shift;

  PairRow() = default;
  PairRow(const CifPass &pass, const CifMix &mix, int row)
      : weights{}, offset(mix.matrix.offsets[row]),
        shift(matrix_for(pass.target.layout.bytes, mix.matrix).shift) {
    for (int i = 0; i < mix.n_inputs; i++) {
      int component = mix.inputs[i].component;
      CifComponentSource from = pass.conversion->components[component];
      int channels = pass.sources[from.source].layout.channels;
      if (component > 0)
        weights[channels == 1 ? component - 1 : 2 * from.channel / channels] =
            mix.matrix.weights[row][i];
    }
  }

  /* As dot_pair() takes them. */
  DEVICE uint32_t both_weights() const {
    return __byte_perm(weights[0], weights[1], 0x5410);
  }
};

/* Whether a subsampled target's chroma is only a matrix on U and V, sampled alike as `input` says.
 */
static bool find_chroma_matrix(const CifPass &pass, PairRow (&rows)[2], CifMixInput &input) {
  const CifConversion &plan = *pass.conversion;
  for (int place = 0; place < 2; place++) {
    CifChannelSource channel = chroma_channel(pass, place);
    const CifMix &mix = plan.mixes[channel.mix];
    CifComponentSource from = plan.components[1 + place];
    if (mix.through_light || mix.n_inputs == 0 || mix.inputs[0].component == 0 ||
        from.source == CIF_UNUSED || from.levels.apply)
      return false;
    rows[place] = {pass, mix, channel.result};
    input = mix.inputs[0];
  }
  return true;
}
