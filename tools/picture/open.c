#include "tools/picture/open.h"

#include "tools/picture/library.h"
#include "tools/picture/netpbm.h"
#include "tools/report.h"

#include <gst/base/gsttypefindhelper.h>

enum { SNIFFED_BYTES = 4096 };

static VipsImage *open_source(const Job *job, VipsSource *source, const char *options) {
  vips_error_clear();
  VipsImage *image = vips_image_new_from_source(source, options, "access", VIPS_ACCESS_SEQUENTIAL,
                                                "fail_on", VIPS_FAIL_ON_ERROR, NULL);
  library_check(!image, "decode", job->options.input);
  return image;
}

/* libvips reads one as a still, and does not say so. Its control chunk precedes the pixels. */
static gboolean is_animated_png(VipsSource *source) {
  static const char SIGNATURE[] = "\x89PNG\r\n\x1a\n";
  enum { FIRST_CHUNK = sizeof SIGNATURE - 1, CHUNK_FRAME = 12 }; /* its length, name and checksum */
  const guint8 *file = vips_source_sniff(source, FIRST_CHUNK);
  if (!file || memcmp(file, SIGNATURE, FIRST_CHUNK) != 0)
    return FALSE;
  size_t size = 0;
  file = vips_source_map(source, &size);
  for (guint64 at = FIRST_CHUNK;
       file && at + CHUNK_FRAME <= size && memcmp(file + at + 4, "IDAT", 4) != 0;
       at += CHUNK_FRAME + (guint64)GST_READ_UINT32_BE(file + at))
    if (memcmp(file + at + 4, "acTL", 4) == 0)
      return TRUE;
  return FALSE;
}

static VipsImage *open_pages(const Job *job, VipsSource *source) {
  if (is_animated_png(source))
    report_dropped("frames after the first");
  AUTO_UNREF VipsImage *first = open_source(job, source, "");
  if (int_field(first, VIPS_META_N_PAGES, 1) > 1) {
    gboolean is_animation = has_field(first, "delay");
    if (is_animation && format_has_frames(&job->format))
      return open_source(job, source, "n=-1");
    report_dropped(is_animation ? "frames after the first" : "other pages");
  }
  return g_steal_pointer(&first);
}

/* libvips 8.14 offers loaders that it then refuses to run. */
static gboolean has_loader(VipsSource *source) {
  const char *loader = vips_foreign_find_load_source(source);
  return loader && !(VIPS_OPERATION_CLASS(g_type_class_peek(g_type_from_name(loader)))->flags &
                     VIPS_OPERATION_BLOCKED);
}

/* libvips reads these through ImageMagick, which gets no other kind of file. */
static VipsImage *open_bmp(const Job *job, VipsSource *source) {
  VipsImage *image = NULL;
  VipsBlob *bytes = vips_source_map_blob(source);
  vips_block_untrusted_set(FALSE);
  vips_error_clear();
  library_check(!bytes || vips_call("magickload_buffer", bytes, &image, NULL), "decode",
                job->options.input);
  vips_area_unref(VIPS_AREA(bytes));
  return image;
}

/* GStreamer's decoders for the other kinds of picture get many of them wrong. */
static VipsImage *open_by_type(const Job *job, VipsSource *source) {
  unsigned char *start;
  gint64 size = vips_source_sniff_at_most(source, &start, SNIFFED_BYTES);
  g_autoptr(GstCaps) caps =
      size > 0 ? gst_type_find_helper_for_data(NULL, start, size, NULL) : NULL;
  const char *type = caps ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
  if (g_str_equal(type, "image/bmp"))
    return open_bmp(job, source);
  if (g_str_has_prefix(type, "image/") || g_str_equal(type, "application/pdf"))
    fail("cannot decode %s: %s is not among the formats that are read", job->options.input, type);
  return NULL;
}

VipsImage *picture_open(const Job *job) {
  VipsImage *image = netpbm_read(job->source, job->options.input);
  if (image)
    return image;
  AUTO_UNREF VipsSource *source = vips_source_new_from_descriptor(job->source);
  return has_loader(source) ? open_pages(job, source) : open_by_type(job, source);
}
