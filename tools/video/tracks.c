#include "tools/video/tracks.h"

#include "tools/caps-probe.h"
#include "tools/elements.h"
#include "tools/report.h"
#include "tools/video/streams.h"
#include "tools/video/subtitles.h"
#include "tools/video/writer.h"

#include <gst/audio/audio.h>

static const char *template_for(StreamKind kind) {
  return kind == STREAM_SOUND ? "audio_%u" : "subtitle_%u";
}

static gboolean is_wanted(const Job *job, StreamKind kind) {
  if (kind == STREAM_SUBTITLES)
    return job->format.holds & TRAIT_SUBTITLES && !job->redacts;
  return kind == STREAM_SOUND && job->muxer;
}

static gboolean is_aac(const GstStructure *structure) {
  int version;
  return gst_structure_has_name(structure, "audio/mpeg") &&
         gst_structure_get_int(structure, "mpegversion", &version) && version > 1;
}

static gboolean can_copy(const Job *job, const GstCaps *caps) {
  StreamKind kind = stream_kind(caps);
  if (!is_wanted(job, kind))
    return FALSE;
  g_autoptr(GstCaps) offered = gst_caps_copy_nth(caps, 0);
  GstStructure *structure = gst_caps_get_structure(offered, 0);
  /* Matroska lists these, but cannot name their codec. */
  if (gst_structure_has_name(structure, "application/x-subtitle-unknown"))
    return FALSE;
  /* The headers of Vorbis, Opus and FLAC can hold comments and a cover. */
  if (job->redacts && gst_structure_has_field(structure, "streamheader"))
    return FALSE;
  if (is_aac(structure) && !g_strcmp0(gst_structure_get_string(structure, "stream-format"), "adts"))
    gst_structure_set(structure, "stream-format", G_TYPE_STRING, "raw", NULL);
  if (subtitles_are_text(caps))
    gst_structure_set(structure, "format", G_TYPE_STRING, "utf8", NULL);
  g_autoptr(GstCaps) taken =
      gst_pad_template_get_caps(gst_element_get_pad_template(job->muxer, template_for(kind)));
  return gst_caps_is_subset(offered, taken);
}

/* Sound needs to be in whole frames, which some containers do not bother with. */
static gboolean awaits_parser(const GstCaps *caps) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  gboolean is_whole = FALSE;
  gst_structure_get_boolean(structure, "parsed", &is_whole);
  gst_structure_get_boolean(structure, "framed", &is_whole);
  GList *parsers = gst_element_factory_list_get_elements(
      GST_ELEMENT_FACTORY_TYPE_PARSER | GST_ELEMENT_FACTORY_TYPE_MEDIA_AUDIO, GST_RANK_MARGINAL);
  GList *fitting = gst_element_factory_list_filter(parsers, caps, GST_PAD_SINK, FALSE);
  gboolean has_parser = fitting != NULL;
  gst_plugin_feature_list_free(fitting);
  gst_plugin_feature_list_free(parsers);
  return has_parser && !is_whole;
}

gboolean track_is_ready(const Job *job, const GstCaps *caps) {
  return can_copy(job, caps) && !awaits_parser(caps);
}

/* Encoders need to know which channel is which. Files that do not say have the usual order. */
static GstPadProbeReturn place_channels(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstCaps *caps = probed_caps(info);
  int channels = 0;
  guint64 mask = 0;
  if (caps)
    gst_structure_get(gst_caps_get_structure(caps, 0), "channels", G_TYPE_INT, &channels,
                      "channel-mask", GST_TYPE_BITMASK, &mask, NULL);
  if (channels > 1 && mask == 0)
    gst_structure_set(edit_probed_caps(info), "channel-mask", GST_TYPE_BITMASK,
                      gst_audio_channel_get_fallback_mask(channels), NULL);
  return GST_PAD_PROBE_OK;
}

static GstElement *add_copier(Job *job, GstPad *pad, const GstCaps *caps) {
  GstElement *branch = add_bin(
      job->pipeline, is_aac(gst_caps_get_structure(caps, 0)) ? "aacparse ! " TO_MUXER : TO_MUXER);
  if (subtitles_are_text(caps)) {
    gboolean is_matroska = g_str_equal(job->format.suffix, ".mkv");
    subtitles_make_plain(pad, is_matroska);
    if (!is_matroska)
      subtitles_start_at_zero(pad_named(branch, "sink"));
  }
  return branch;
}

static GstElement *add_sound_encoder(Job *job, GstPad *pad) {
  g_autofree char *line =
      g_strdup_printf("audioconvert ! audioresample ! %s ! " TO_MUXER, job->format.sound_encoder);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, place_channels, NULL, NULL);
  return add_bin(job->pipeline, line);
}

void track_connect(Job *job, GstPad *pad) {
  g_autoptr(GstCaps) caps = stream_caps(pad);
  StreamKind kind = stream_kind(caps);
  gboolean is_copied = can_copy(job, caps);
  GstElement *branch;
  if (is_copied || (kind == STREAM_SOUND && is_wanted(job, kind))) {
    branch = is_copied ? add_copier(job, pad, caps) : add_sound_encoder(job, pad);
    video_writer_connect(job, branch, template_for(kind));
  } else {
    branch = add_bin(job->pipeline, "fakesink async=false");
    report_dropped("%s", stream_kind_name(kind));
  }
  gst_element_sync_state_with_parent(branch);
  link_pads(pad, pad_named(branch, "sink"));
}
