#include "gst/common/redactor.h"

#include "gst/common/metas.h"

#include <math.h>

typedef struct {
  CifRect box;
  int width, height; /* of the frame in whose pixels it is */
  GstClockTime seen;
} Held;

void cif_redactor_init(CifRedactor *redactor) {
  *redactor = (CifRedactor){.labels = g_array_new(FALSE, FALSE, sizeof(GQuark)),
                            .detected = g_array_new(FALSE, FALSE, sizeof(CifNamedBox)),
                            .names = g_array_new(FALSE, FALSE, sizeof(CifBoxName)),
                            .held = g_array_new(FALSE, FALSE, sizeof(Held)),
                            .running_time = GST_CLOCK_TIME_NONE};
}

void cif_redactor_clear(CifRedactor *redactor) {
  g_clear_pointer(&redactor->regions, g_array_unref);
  g_array_unref(redactor->labels);
  g_array_unref(redactor->detected);
  g_array_unref(redactor->names);
  g_array_unref(redactor->held);
}

void cif_redactor_flush(CifRedactor *redactor) {
  g_array_set_size(redactor->held, 0);
}

static void meet_regions(CifRedactor *redactor, const CifArrival *frame) {
  if (redactor->regions == frame->regions)
    return;
  g_clear_pointer(&redactor->regions, g_array_unref);
  redactor->regions = g_array_ref(frame->regions);
  redactor->width = frame->video->info.width;
  redactor->height = frame->video->info.height;
}

/* The whole text counts too, since a detector's label may have commas in it. */
static void parse_labels(CifRedactor *redactor, GQuark region_type) {
  if (redactor->region_type == region_type)
    return;
  redactor->region_type = region_type;
  g_array_set_size(redactor->labels, 0);
  g_auto(GStrv) names = g_strsplit(region_type ? g_quark_to_string(region_type) : "", ",", -1);
  for (char **name = names; *name; name++) {
    GQuark label = g_quark_from_string(g_strstrip(*name));
    if (**name)
      g_array_append_val(redactor->labels, label);
  }
  if (redactor->labels->len > 0)
    g_array_append_val(redactor->labels, region_type);
}

/* Where timestamps do not tell, a frame comes one period after the last. */
static void advance_time(CifRedactor *redactor, const CifArrival *frame) {
  enum { USUAL_RATE = 30 };
  const GstVideoInfo *info = &frame->video->info;
  GstClockTime last = redactor->running_time, time = frame->running_time;
  if (GST_CLOCK_TIME_IS_VALID(last) && GST_CLOCK_TIME_IS_VALID(time) && time > last)
    redactor->now += time - last;
  else if (info->fps_n > 0 && info->fps_d > 0)
    redactor->now += gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n);
  else
    redactor->now += GST_SECOND / USUAL_RATE;
  redactor->running_time = time;
}

/* One axis of a box: grown by the margin, stretched from one frame's side to another's, rounded
 * outwards and clipped. */
static void fit_span(int *start, int *length, double margin, int from, int to) {
  /* A tenth of 30 is 3 as typed, though a hair more in binary. */
  const double hair = 1e-7;
  double grown = margin * *length;
  double low = floor((*start - grown) * to / from + hair);
  double high = ceil((*start + grown + *length) * to / from - hair);
  *start = (int)CLAMP(low, 0, to);
  *length = (int)CLAMP(high, 0, to) - *start;
}

/* Demosaicing has spread what was in a box over the pixels around it. */
static CifRect add_demosaic_reach(CifRect box, const GstVideoInfo *info) {
  enum { REACH = 2 };
  return cif_rect_intersect(
      (CifRect){box.x - REACH, box.y - REACH, box.width + 2 * REACH, box.height + 2 * REACH},
      (CifRect){0, 0, info->width, info->height});
}

/* For a box in a frame of width x height. */
static void add_box(GArray *boxes, const CifArrival *frame, CifRect box, int width, int height) {
  const CifSettings *settings = frame->settings;
  const GstVideoInfo *info = &frame->video->info;
  if (box.width <= 0 || box.height <= 0)
    return;
  if (settings->redact_margin == 0 && width == info->width && height == info->height) {
    box = cif_rect_intersect(box, (CifRect){0, 0, width, height});
  } else {
    fit_span(&box.x, &box.width, settings->redact_margin, width, info->width);
    fit_span(&box.y, &box.height, settings->redact_margin, height, info->height);
  }
  if (box.width == 0 || box.height == 0)
    return;
  if (frame->video->format.is_mosaic && settings->redact_style == CIF_REDACT_FILL)
    box = add_demosaic_reach(box, info);
  g_array_append_val(boxes, box);
}

static void add_named_box(CifRedactor *redactor, GArray *boxes, const CifArrival *frame,
                          CifNamedBox named, int width, int height) {
  add_box(boxes, frame, named.box, width, height);
  if (redactor->names->len < boxes->len)
    g_array_append_val(redactor->names, named.name);
}

/* A CifNamedBox starts with its box. */
static int compare_boxes(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(CifRect));
}

/* Those that are detected again go too, so that a box that stays put is held only once. */
static void release_boxes(CifRedactor *redactor, const CifArrival *frame) {
  const GstVideoInfo *info = &frame->video->info;
  GArray *held = redactor->held;
  guint kept = 0;
  g_array_sort(redactor->detected, compare_boxes);
  for (guint i = 0; i < held->len; i++) {
    Held one = g_array_index(held, Held, i);
    gboolean is_renewed = one.width == info->width && one.height == info->height &&
                          g_array_binary_search(redactor->detected, &one.box, compare_boxes, NULL);
    if (!is_renewed && redactor->now - one.seen <= frame->settings->redact_hold)
      g_array_index(held, Held, kept++) = one;
  }
  g_array_set_size(held, kept);
}

static void hold_boxes(CifRedactor *redactor, const CifArrival *frame, GArray *boxes) {
  const GstVideoInfo *info = &frame->video->info;
  release_boxes(redactor, frame);
  for (guint i = 0; i < redactor->held->len; i++) {
    const Held *one = &g_array_index(redactor->held, Held, i);
    add_box(boxes, frame, one->box, one->width, one->height);
  }
  for (guint i = 0; i < redactor->detected->len; i++) {
    Held one = {g_array_index(redactor->detected, CifNamedBox, i).box, info->width, info->height,
                redactor->now};
    g_array_append_val(redactor->held, one);
  }
}

void cif_redactor_find_boxes(CifRedactor *redactor, const CifArrival *frame, GArray *boxes) {
  const CifSettings *settings = frame->settings;
  const GstVideoInfo *info = &frame->video->info;
  gboolean redacts = (settings->ops & CIF_OP_REDACT) != 0;
  g_array_set_size(boxes, 0);
  g_array_set_size(redactor->names, 0);
  meet_regions(redactor, frame);
  if (!redacts || settings->redact_hold == 0)
    cif_redactor_flush(redactor);
  if (!redacts)
    return;
  advance_time(redactor, frame);
  parse_labels(redactor, settings->region_type);
  g_array_set_size(redactor->detected, 0);
  cif_metas_collect_boxes(frame->buffer, redactor->labels, redactor->detected);
  for (guint i = 0; i < redactor->regions->len; i++) {
    CifNamedBox region = {g_array_index(redactor->regions, CifRect, i), CIF_NO_BOX_NAME};
    add_named_box(redactor, boxes, frame, region, redactor->width, redactor->height);
  }
  for (guint i = 0; i < redactor->detected->len; i++)
    add_named_box(redactor, boxes, frame, g_array_index(redactor->detected, CifNamedBox, i),
                  info->width, info->height);
  if (settings->redact_hold > 0)
    hold_boxes(redactor, frame, boxes);
}

char *cif_redactor_take_warning(CifRedactor *redactor) {
  CifRect frame = {0, 0, redactor->width, redactor->height};
  for (guint i = 0; i < redactor->regions->len && !redactor->has_warned; i++) {
    CifRect box = g_array_index(redactor->regions, CifRect, i);
    if (box.width == 0 || box.height == 0 || cif_rect_intersect(box, frame).width > 0)
      continue;
    redactor->has_warned = TRUE;
    return g_strdup_printf("Box %u of regions, <%d,%d,%d,%d>, is wholly off the %dx%d frame; "
                           "boxes are in input pixels",
                           i + 1, box.x, box.y, box.width, box.height, frame.width, frame.height);
  }
  return NULL;
}
