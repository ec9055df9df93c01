/* What the kernels that need no tiles have in common. Each takes one kind of conversion straight
 * from rows to rows, if the picture is aligned, fills the frame and is not mirrored left to right.
 * Their describe() functions return false for anything else. */
#pragma once

#include "cuda/kernels/common/launch.cuh"
#include "cuda/kernels/common/planes.cuh"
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
  /* In loops the compiler would widen both factors first. */
  int64_t row;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(row) : "r"(y), "r"(rows.stride));
  return *reinterpret_cast<T *>(rows.data + x + row);
}

/* A source's rows from the first of its flipped picture. */
static Rows flipped_rows(const CifWork &work, int source, CifRect picture) {
  bool flip_y = work.pass->orientation.flip_y;
  Rows rows = work.sources[source];
  rows.data += (picture.y + (flip_y ? picture.height - 1 : 0)) * ptrdiff_t(rows.stride);
  rows.stride *= flip_y ? -1 : 1;
  return rows;
}

/* The same from its corner, if that starts a chunk. */
static bool find_aligned_rows(const CifWork &work, int source, Rows &rows) {
  const CifPass &pass = *work.pass;
  CifLayout layout = pass.sources[source].layout;
  int x = pass.pictures[source].x, left = cif_row_bytes(layout, x);
  rows = flipped_rows(work, source, pass.pictures[source]);
  rows.data += left;
  return !pass.orientation.flip_x && !pass.conversion->is_mosaic && left % CHUNK_BYTES == 0 &&
         left < cif_row_bytes(layout, x + 1);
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

/* The weights of a pixel's four taps, a byte each: two in the row above, and two in that below. */
static uint32_t doubling_weights(uint32_t right, uint32_t lower) {
  return (CIF_SITE_ONE - right + (right << 8)) * (CIF_SITE_ONE - lower + (lower << 16));
}

static bool has_levels(const CifConversion &plan) {
  for (CifComponentSource from : plan.components)
    if (from.source != CIF_UNUSED && from.levels.apply)
      return true;
  return false;
}

/* Chroma as pairs of samples, in their order in memory: from one plane, or one from each of two. */
struct ChromaRows {
  Rows first, second; /* with one plane, the second has no data */

  /* The N words of pairs that start `x` bytes into a row of them. */
  template <int BYTES, int N> DEVICE Words<N> load(int x, int y) const {
    if (!second.data)
      return at_byte<Words<N>>(first, x, y);
    auto a = at_byte<Words<N / 2>>(first, x / 2, y), b = at_byte<Words<N / 2>>(second, x / 2, y);
    Words<N> pairs;
#pragma unroll
    for (int i = 0; i < N; i++)
      pairs.at[i] =
          __byte_perm(a.at[i / 2], b.at[i / 2], (BYTES == 1 ? 0x5140 : 0x5410) + i % 2 * 0x2222);
    return pairs;
  }

  /* The pairs for pixels from x on, a word each, with one more on each side. Those beyond a picture
   * of this width repeat its edge. */
  template <int BYTES, int COUNT>
  DEVICE void load_around(int x, int y, int width, uint32_t (&pairs)[COUNT]) const {
    using Sample = std::conditional_t<BYTES == 1, uint8_t, uint16_t>;
    using Pair = std::conditional_t<BYTES == 1, uint16_t, uint32_t>;
    constexpr int OWN = COUNT - 2;
    bool has_next = x + 2 * OWN < width;
    with_constant(second.data, [&](auto is_planar) {
      auto pair = [&](int i) -> uint32_t {
        if (!is_planar)
          return (&at_byte<Pair>(first, BYTES * x, y))[i];
        return (&at_byte<Sample>(first, BYTES * x / 2, y))[i] |
               uint32_t((&at_byte<Sample>(second, BYTES * x / 2, y))[i]) << 8 * BYTES;
      };
      auto own = load<BYTES, OWN * BYTES / 2>(BYTES * x, y);
#pragma unroll
      for (int i = 0; i < OWN; i++)
        pairs[i + 1] = BYTES == 1 ? half_of(own.at[i / 2], i % 2) : own.at[i * BYTES / 2];
      pairs[0] = x > 0 ? pair(-1) : 0;
      pairs[OWN + 1] = has_next ? pair(OWN) : 0;
    });
    if (x == 0)
      pairs[0] = pairs[1];
    if (!has_next)
#pragma unroll
      for (int i = 1; i <= OWN; i++)
        pairs[i + 1] = x + 2 * i < width ? pairs[i + 1] : pairs[i];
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

/* Whether the target is all picture, in planes of luma and of chroma with `sub` pixels a sample. */
static bool find_chroma_target(const CifWork &work, int2 sub, ChromaRows &rows,
                               bool has_alpha = false) {
  const CifPass &pass = *work.pass;
  int n_planes = pass.n_targets - has_alpha;
  if ((n_planes != 2 && n_planes != 3) || pass.target.layout.big_endian)
    return false;
  for (int i = 1; i < n_planes; i++) {
    const CifMix &mix = pass.conversion->mixes[pass.conversion->channels[i][0].mix];
    if (mix.sub_x != sub.x || mix.sub_y != sub.y || !fills(mix, pass.targets[i]) ||
        pass.targets[i].width != cif_divide_up(pass.target.width, sub.x) ||
        pass.targets[i].height != cif_divide_up(pass.target.height, sub.y))
      return false;
  }
  rows = {work.targets[1], n_planes == 3 ? Rows(work.targets[2]) : Rows{}};
  return fills(pass.conversion->mixes[0], pass.target);
}

/* Whether the source's U and V are likewise, and aligned, in a picture of the target's size. */
static bool find_chroma_source(const CifWork &work, int2 sub, ChromaRows &rows) {
  const CifPass &pass = *work.pass;
  int u = pass.conversion->components[1].source, v = pass.conversion->components[2].source;
  return pass.picture.width == pass.target.width && pass.picture.height == pass.target.height &&
         pass.pictures[u].width == cif_divide_up(pass.target.width, sub.x) &&
         pass.pictures[u].height == cif_divide_up(pass.target.height, sub.y) &&
         find_aligned_rows(work, u, rows.first) &&
         (v == u || find_aligned_rows(work, v, rows.second));
}

/* The selector for word 0 or 1 of packed 4:2:2, from a word of luma and one of pairs. */
static uint32_t packing_selector(CifLayout layout, int i) {
  return (cif_channel_is_paired(layout, 0) ? 0x5140 : 0x1504) + i * 0x2222;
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

  DEVICE int apply(int first, int second) const {
    return int(uint32_t(offset) + weights[0] * first + weights[1] * second) >> shift;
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

/* Whether both sides have such planes, with no more than such a matrix between their chroma. */
static bool find_recolouring(const CifWork &work, int2 sub, ChromaRows &from, ChromaRows &to,
                             PairRow (&rows)[2]) {
  CifMixInput input;
  return find_chroma_target(work, sub, to) && find_chroma_matrix(*work.pass, rows, input) &&
         stays(input) && find_chroma_source(work, sub, from);
}
