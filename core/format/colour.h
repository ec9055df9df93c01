/* What a format's numbers mean, and what it takes to get from one format's to another's. */
#pragma once

#include "core/format/format.h"

/* PQ or HLG. */
bool cif_transfer_is_hdr(GstVideoTransferFunction transfer);

/* BT.709's for those that count as equal to them, and for unknown ones. */
GstVideoColorPrimaries cif_distinct_primaries(GstVideoColorPrimaries primaries);

/* Whether colours must go by way of linear light. */
bool cif_colour_needs_light(const CifFormat *from, const CifFormat *to);

/* Whether equal samples mean the same colour in both. */
bool cif_colour_is_alike(const CifFormat *from, const CifFormat *to);

/* Whether frames differ in any way but their labels. */
bool cif_format_converts(const CifFormat *from, const CifFormat *to);

/* Whether `black-level` and `white-level` map the input to the output. */
bool cif_format_uses_levels(const CifFormat *from, const CifFormat *to);

/* The sample that `white-level` stands for. */
int cif_format_white(const CifFormat *format, guint white_level);

/* Fails, naming the cause, if there is no conversion between the two. */
gboolean cif_check_conversion(const CifFormat *from, const CifFormat *to, GError **error);

/* y = weights x + offsets, on three components. */
typedef struct {
  double weights[3][3], offsets[3];
} CifColourMap;

CifColourMap cif_colour_map_then(CifColourMap first, CifColourMap second);
CifColourMap cif_colour_map_invert(CifColourMap map);

/* To a format's samples, from its own components: luma and R'G'B' from 0 to 1, chroma about 0. */
CifColourMap cif_colour_to_samples(const CifFormat *format);

/* From R'G'B' to a format's own components. Grey's first is luma. */
CifColourMap cif_colour_from_rgb(const CifFormat *format);

/* The sample of each of a plane's channels for an ARGB colour. */
void cif_format_fill(const CifFormat *format, const CifPlane *plane, guint32 argb,
                     guint white_level, int samples[CIF_MAX_CHANNELS]);

/* The pivot of each of a plane's channels for cif_negate(). */
void cif_format_pivots(const CifFormat *format, const CifPlane *plane, guint white_level,
                       int pivots[CIF_MAX_CHANNELS]);
