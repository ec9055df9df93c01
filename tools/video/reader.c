#include "tools/video/reader.h"

#include "tools/caps-probe.h"
#include "tools/elements.h"
#include "tools/filter.h"
#include "tools/report.h"
#include "tools/video/autoplug.h"
#include "tools/video/decoders.h"
#include "tools/video/streams.h"
#include "tools/video/tags.h"
#include "tools/video/tracks.h"
#include "tools/video/transport.h"

#include <gst/audio/audio.h>

/* deinterlace would pass a decoder's GPU memory through untouched. videoconvert works only on
 * formats that the next elements lack, such as palettes and, when interlaced, 10 bits. */
#define PROGRESSIVE                                                                                \
  "capsfilter caps=video/x-raw ! videoconvert dither=none ! deinterlace mode=auto-strict"

static void note_video_codec(Job *job, const GstCaps *caps) {
  char *codec = stream_codec(caps);
  if (!g_atomic_pointer_compare_and_exchange(&job->video_codec, NULL, codec))
    g_free(codec);
}

static gboolean wants_decoding(GstElement *decoder, GstPad *pad, GstCaps *caps, Job *job) {
  StreamSize size = stream_size(caps);
  check_frame_size(job->options.input, size.width, size.height, 1);
  /* The other streams may be exposed before unknown-type tells of this one. */
  if (size.width > 0)
    note_video_codec(job, caps);
  return !track_is_ready(job, caps);
}

static void note_undecodable(GstElement *decoder, GstPad *pad, GstCaps *caps, Job *job) {
  g_autofree char *codec = stream_codec(caps);
  StreamKind kind = stream_kind(caps);
  if (kind == STREAM_VIDEO)
    note_video_codec(job, caps);
  report_dropped("%s (%s, which has no decoder)", stream_kind_name(kind), codec);
}

/* A decoder may end without a sample or a word. Its track is then left out, or is empty. */
static GstPadProbeReturn note_silence(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  if (!GST_IS_EVENT(info->data))
    return GST_PAD_PROBE_REMOVE;
  if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) {
    g_autoptr(GstCaps) caps = stream_caps(pad_named(GST_PAD_PARENT(pad), "sink"));
    g_autofree char *codec = stream_codec(caps);
    report_dropped("sound (%s, of which nothing could be decoded)", codec);
  }
  return GST_PAD_PROBE_OK;
}

static void note_element(GstBin *decoder, GstBin *parent, GstElement *element, Job *job) {
  GstElementFactory *factory = gst_element_get_factory(element);
  if (autoplug_is_video_decoder(factory))
    job->decoder = GST_OBJECT_NAME(factory);
  else if (GST_IS_AUDIO_DECODER(element))
    gst_pad_add_probe(pad_named(element, "src"), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_silence,
                      NULL, NULL);
}

/* As in players, the first that is not switched off. A later one may be a larger still. */
static GstPad *main_video(GList *pads) {
  GstPad *chosen = NULL;
  for (GList *link = g_list_last(pads); link; link = link->prev) {
    g_autoptr(GstCaps) caps = stream_caps(link->data);
    if (stream_kind(caps) == STREAM_VIDEO && !(chosen && stream_is_switched_off(link->data)))
      chosen = link->data;
  }
  return chosen;
}

/* avidemux gives a negative ratio where rows are stored from the top. */
static GstPadProbeReturn mend_aspect(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
  GstCaps *caps = probed_caps(info);
  int n, d;
  if (caps &&
      gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "pixel-aspect-ratio", &n, &d) &&
      n <= 0)
    gst_structure_set(edit_probed_caps(info), "pixel-aspect-ratio", GST_TYPE_FRACTION, n ? -n : d,
                      d, NULL);
  return GST_PAD_PROBE_OK;
}

static void connect_video(Job *job, GstPad *pad) {
  g_autoptr(GstCaps) caps = stream_caps(pad);
  GstElement *bin = add_bin(job->pipeline, PROGRESSIVE);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, mend_aspect, NULL, NULL);
  filter_start(job, pad_named(bin, "src"), decoders_want_gpu(job, pad, caps));
  gst_element_sync_state_with_parent(bin);
  link_pads(pad, pad_named(bin, "sink"));
}

/* No data flows until this returns, so the muxer has all its pads before it starts. */
static void connect_streams(GstElement *decoder, Job *job) {
  if (gst_pad_is_linked(pad_named(job->filter, "sink")))
    fail("cannot decode %s: other streams replace its first ones part-way", job->options.input);
  GstPad *video = main_video(decoder->srcpads);
  if (!video)
    video_reader_fail_without_picture(job);
  for (GList *link = decoder->srcpads; link; link = link->next) {
    GstPad *pad = link->data;
    progress_follow(&job->progress, pad);
    tags_filter(job, pad);
    if (pad == video)
      connect_video(job, pad);
    else
      track_connect(job, pad);
  }
}

void video_reader_fail_without_picture(const Job *job) {
  if (job->video_codec)
    fail("cannot decode %s: GStreamer has no decoder for %s", job->options.input, job->video_codec);
  fail("cannot decode %s: GStreamer finds no picture or video in it", job->options.input);
}

void video_reader_add(Job *job, GstElement *parser) {
  GstElement *source = add_element(job->pipeline, "filesrc"),
             *decoder = add_element(job->pipeline, "decodebin");
  g_object_set(source, "location", job->options.input, NULL);
  if (parser)
    gst_element_link(source, parser);
  gst_element_link(parser ? parser : source, decoder);
  g_signal_connect(decoder, "autoplug-continue", G_CALLBACK(wants_decoding), job);
  g_signal_connect(decoder, "unknown-type", G_CALLBACK(note_undecodable), job);
  g_signal_connect(decoder, "deep-element-added", G_CALLBACK(note_element), job);
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(connect_streams), job);
  decoders_choose_for(job, decoder);
  transport_watch(job->pipeline);
}
