/* cudaimg: filters one picture or video into another. See cudaimg.1 for what it promises. */
#include "tools/elements.h"
#include "tools/filter.h"
#include "tools/picture/library.h"
#include "tools/picture/metadata.h"
#include "tools/picture/reader.h"
#include "tools/picture/writer.h"
#include "tools/raw-writer.h"
#include "tools/report.h"
#include "tools/run.h"
#include "tools/video/jpeg-stream.h"
#include "tools/video/reader.h"
#include "tools/video/transport.h"
#include "tools/video/writer.h"

/* The program is linked to the plugin, so it needs no plugin path under any prefix. */
GST_PLUGIN_STATIC_DECLARE(cudaimgfilter);

static void add_writer(Job *job) {
  if (job->format.kind == KIND_VIDEO)
    video_writer_add(job);
  else if (job->format.kind == KIND_RAW)
    raw_writer_add(job);
  else
    picture_writer_add(job);
  link_pads(pad_named(job->filter, "src"), pad_named(job->writer, "sink"));
}

int main(int argc, char **argv) {
  Job job = {.options = options_parse(argc, argv)};
  job.source = source_open(job.options.input);
  job.format = format_of_file(job.options.output);
  if (job.options.wants_rgb) {
    if (!(job.format.holds & TRAIT_COLOUR))
      fail("%s cannot hold RGB", job.options.output);
    job.format.holds &= ~(TRAIT_GREY | TRAIT_ALPHA | TRAIT_DEPTH | TRAIT_PROFILE);
  }

  gst_init(NULL, NULL);
  GST_PLUGIN_STATIC_REGISTER(cudaimgfilter);
  library_init();
  job.destination = destination_open(job.options.output, job.source);

  job.pipeline = gst_pipeline_new(NULL);
  filter_add(&job);
  add_writer(&job);
  gboolean is_jpeg_stream = jpeg_stream_is_in(job.source);
  if (is_jpeg_stream || !picture_reader_add(&job))
    video_reader_add(&job, is_jpeg_stream ? jpeg_stream_add_parser(job.pipeline) : NULL);
  g_autofree char *description = run_pipeline(&job);
  if (job.result)
    picture_writer_save(&job);
  if (job.picture)
    metadata_report_dropped(&job);
  else
    transport_report_dropped();
  destination_commit(&job.destination);

  report_all_dropped();
  report_line("Wrote %s: %s", job.options.output, description);
  gst_object_unref(job.pipeline);
  g_clear_object(&job.picture);
  g_free(job.video_codec);
  return 0;
}
