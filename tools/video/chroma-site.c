#include "tools/video/chroma-site.h"

#include "tools/caps-probe.h"

#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>

/* By the standards' chroma_sample_loc_type. Caps cannot say "bottom", so the last two are centred
 * down the picture. */
static const char *const SITES[] = {"mpeg2", "jpeg", "dv", "v-cosited", "mpeg2", "jpeg"};

typedef struct {
  const char *site;       /* atomic; NULL unless the stream is MPEG */
  GstH264NalParser *h264; /* at most one of these two */
  GstH265Parser *h265;
  guint8 length_bytes; /* before each unit of a frame; 0 for start codes */
} Stream;

typedef struct {
  const guint8 *data;
  gsize size;
  guint offset;
  guint8 length_bytes;
} Cursor;

static void note_location(Stream *stream, guint type) {
  g_atomic_pointer_set(&stream->site, SITES[type < G_N_ELEMENTS(SITES) ? type : 0]);
}

/* These two read a unit and move on. They fail at a picture, since its parameters come first. */
static gboolean read_h264_unit(Stream *stream, Cursor *at) {
  GstH264NalUnit unit;
  GstH264SPS sps;
  GstH264ParserResult result =
      at->length_bytes ? gst_h264_parser_identify_nalu_avc(stream->h264, at->data, at->offset,
                                                           at->size, at->length_bytes, &unit)
                       : gst_h264_parser_identify_nalu_unchecked(stream->h264, at->data, at->offset,
                                                                 at->size, &unit);
  if (result != GST_H264_PARSER_OK || unit.type <= GST_H264_NAL_SLICE_IDR)
    return FALSE;
  if (unit.type == GST_H264_NAL_SPS && gst_h264_parse_sps(&unit, &sps) == GST_H264_PARSER_OK) {
    note_location(stream, sps.vui_parameters.chroma_sample_loc_type_top_field);
    gst_h264_sps_clear(&sps);
  }
  at->offset = unit.offset + (at->length_bytes ? unit.size : 0);
  return TRUE;
}

static gboolean read_h265_unit(Stream *stream, Cursor *at) {
  GstH265NalUnit unit;
  GstH265SPS sps;
  GstH265ParserResult result =
      at->length_bytes ? gst_h265_parser_identify_nalu_hevc(stream->h265, at->data, at->offset,
                                                            at->size, at->length_bytes, &unit)
                       : gst_h265_parser_identify_nalu_unchecked(stream->h265, at->data, at->offset,
                                                                 at->size, &unit);
  if (result != GST_H265_PARSER_OK || unit.type < GST_H265_NAL_VPS)
    return FALSE;
  if (unit.type == GST_H265_NAL_SPS && unit.layer_id == 0 &&
      gst_h265_parse_sps(stream->h265, &unit, &sps, TRUE) == GST_H265_PARSER_OK)
    note_location(stream, sps.vui_params.chroma_sample_loc_type_top_field);
  at->offset = unit.offset + (at->length_bytes ? unit.size : 0);
  return TRUE;
}

static void read_units(Stream *stream, Cursor *at, guint most) {
  while (most > 0 && (stream->h264 ? read_h264_unit(stream, at) : read_h265_unit(stream, at)))
    most--;
}

/* The records of ISO/IEC 14496-15. H.264's starts with its SPSs; H.265's has a list for each type.
 */
static void read_record(Stream *stream, const guint8 *data, gsize size) {
  enum { H264_UNITS = 6, H265_LISTS = 23, LIST_HEADER = 3 };
  Cursor at = {data, size, stream->h264 ? H264_UNITS : H265_LISTS, 2};
  if (size < at.offset)
    return;
  stream->length_bytes = (data[at.offset - 2] & 3) + 1;
  if (stream->h264)
    read_units(stream, &at, data[at.offset - 1] & 31);
  while (stream->h265 && at.offset + LIST_HEADER <= size) {
    at.offset += LIST_HEADER;
    read_units(stream, &at, data[at.offset - 2] << 8 | data[at.offset - 1]);
  }
}

static void clear_parsers(Stream *stream) {
  g_clear_pointer(&stream->h264, gst_h264_nal_parser_free);
  g_clear_pointer(&stream->h265, gst_h265_parser_free);
}

/* Chroma is left-sited from MPEG-2 on, unless the stream says otherwise. */
static void start_stream(Stream *stream, const GstStructure *codec) {
  int mpeg_version = 0;
  gst_structure_get_int(codec, "mpegversion", &mpeg_version);
  clear_parsers(stream);
  stream->h264 = gst_structure_has_name(codec, "video/x-h264") ? gst_h264_nal_parser_new() : NULL;
  stream->h265 = gst_structure_has_name(codec, "video/x-h265") ? gst_h265_parser_new() : NULL;
  stream->length_bytes = 0;
  /* Caps can change with no new parameters, so a site that is known stays. */
  if (!g_atomic_pointer_get(&stream->site) && (stream->h264 || stream->h265 || mpeg_version > 1))
    note_location(stream, 0);
}

static GstPadProbeReturn read_input(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Stream *stream = data;
  GstCaps *caps = probed_caps(info);
  g_autoptr(GstBuffer) buffer = GST_IS_BUFFER(info->data) ? gst_buffer_ref(info->data) : NULL;
  if (caps) {
    const GstStructure *codec = gst_caps_get_structure(caps, 0);
    start_stream(stream, codec);
    if (g_strcmp0(gst_structure_get_string(codec, "stream-format"), "byte-stream") != 0)
      gst_structure_get(codec, "codec_data", GST_TYPE_BUFFER, &buffer, NULL);
  }
  GstMapInfo map;
  if (!buffer || !(stream->h264 || stream->h265) || !gst_buffer_map(buffer, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;
  if (caps)
    read_record(stream, map.data, map.size);
  else
    read_units(stream, &(Cursor){map.data, map.size, 0, stream->length_bytes}, G_MAXUINT);
  gst_buffer_unmap(buffer, &map);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn name_site(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Stream *stream = data;
  const char *site = g_atomic_pointer_get(&stream->site);
  GstCaps *caps = probed_caps(info);
  if (caps && site && !gst_structure_has_field(gst_caps_get_structure(caps, 0), "chroma-site"))
    gst_structure_set(edit_probed_caps(info), "chroma-site", G_TYPE_STRING, site, NULL);
  return GST_PAD_PROBE_OK;
}

static void free_stream(gpointer stream) {
  clear_parsers(stream);
  g_free(stream);
}

/* The input is read at a probe because a decoder may name its output before it has accepted that.
 */
void chroma_site_name_for(GstElement *decoder) {
  if (decoder->numsinkpads != 1 || decoder->numsrcpads != 1)
    return;
  Stream *stream = g_new0(Stream, 1);
  gst_pad_add_probe(decoder->sinkpads->data,
                    GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_BUFFER, read_input,
                    stream, free_stream);
  gst_pad_add_probe(decoder->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, name_site, stream,
                    NULL);
}
