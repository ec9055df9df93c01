#include "gst/filter/output-format.h"

#include "gst/common/caps.h"

/* What a conversion costs, the worst first, so that memcmp() ranks them. */
typedef struct {
  guint8 is_another_format;
  guint8 lost_colour, lost_chroma_height, lost_chroma_width, lost_alpha, lost_depth;

  /* Among formats that lose the same, the nearest: an encoder must not get 4:4:4 for no gain. */
  guint8 is_another_family, added_chroma, added_depth, added_alpha;
} Cost;

/* More than 8 count as 8, since the depth of colour then matters more. */
static int alpha_bits(const CifFormat *format) {
  if (!format->has_alpha)
    return 0;
  CifPlace place = cif_format_find(format, CIF_COMPONENT_ALPHA);
  return MIN(cif_channel_depth(format->planes[place.plane].layout, place.channel), 8);
}

static guint8 excess(int amount, int over) {
  return (guint8)MAX(amount - over, 0);
}

static Cost cost_of(const CifFormat *from, const CifFormat *to) {
  const char *kept = !from->is_mosaic ? from->name : from->depth > 8 ? "RGBA64_LE" : "RGB";
  Cost cost = {.is_another_format = !g_str_equal(kept, to->name),
               .lost_alpha = excess(alpha_bits(from), alpha_bits(to)),
               .lost_depth = excess(from->depth, to->depth),
               .is_another_family = from->family != to->family,
               .added_depth = excess(to->depth, from->depth),
               .added_alpha = to->has_alpha && !from->has_alpha};
  if (from->family != CIF_FAMILY_GREY) {
    cost.lost_colour = to->family == CIF_FAMILY_GREY;
    cost.lost_chroma_height = excess(to->sub_y, from->sub_y);
    cost.lost_chroma_width = excess(to->sub_x, from->sub_x);
    cost.added_chroma = excess(from->sub_x * from->sub_y, to->sub_x * to->sub_y);
  }
  return cost;
}

GstVideoFormat cif_output_format(const CifFormat *input, const GValue *allowed) {
  GstVideoFormat best = GST_VIDEO_FORMAT_UNKNOWN;
  Cost least = {0};
  const char *name;
  for (guint i = 0; (name = cif_caps_nth_string(allowed, i)); i++) {
    GstVideoFormat candidate = gst_video_format_from_string(name);
    CifFormat format = cif_format_of(candidate);
    Cost cost = cost_of(input, &format);
    if (i == 0 || memcmp(&cost, &least, sizeof cost) < 0) {
      best = candidate;
      least = cost;
    }
  }
  return best;
}
