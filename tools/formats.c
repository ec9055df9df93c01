#include "tools/formats.h"

#include "tools/report.h"

#define ANY_PICTURE (TRAIT_GREY | TRAIT_COLOUR | TRAIT_ALPHA | TRAIT_DEPTH | TRAIT_PROFILE)
#define JPEG KIND_PICTURE, TRAIT_GREY | TRAIT_COLOUR | TRAIT_PROFILE, .encoder = ".jpg[Q=92]"
#define TIFF KIND_PICTURE, ANY_PICTURE, .encoder = ".tif[compression=deflate]"

/* Both encoders aim at a quality, not at these bit rates. With B-frames and an uneven frame
 * rate, mp4mux ends its edit list before the last frame. */
#define H264 "x264enc speed-preset=veryfast pass=qual quantizer=20 bitrate=100000 bframes=0"
#define VP9                                                                                        \
  "vp9enc deadline=1 cpu-used=6 row-mt=true threads=8 end-usage=cq cq-level=20 "                   \
  "max-quantizer=24 target-bitrate=20000000"

static const Format FORMATS[] = {
    {".png", KIND_PICTURE, ANY_PICTURE, .encoder = ".png"},
    {".jpg", JPEG},
    {".jpeg", JPEG},
    {".tif", TIFF},
    {".tiff", TIFF},
    {".webp", KIND_PICTURE, TRAIT_COLOUR | TRAIT_ALPHA | TRAIT_PROFILE, .encoder = ".webp[Q=92]"},
    {".pgm", KIND_NETPBM, .holds = TRAIT_GREY | TRAIT_DEPTH},
    {".ppm", KIND_NETPBM, .holds = TRAIT_COLOUR | TRAIT_DEPTH},
    {".rgb", KIND_RAW, .holds = TRAIT_COLOUR},
    {".mp4", KIND_VIDEO, TRAIT_COLOUR | TRAIT_SUBTITLES, H264, "avenc_aac", "mp4mux"},
    {".mov", KIND_VIDEO, TRAIT_COLOUR | TRAIT_SUBTITLES, H264, "avenc_aac", "qtmux"},
    {".mkv", KIND_VIDEO, TRAIT_COLOUR | TRAIT_SUBTITLES | TRAIT_CHAPTERS | TRAIT_DATE, H264,
     "avenc_aac", "matroskamux"},
    {".webm", KIND_VIDEO, TRAIT_COLOUR | TRAIT_DATE, VP9, "opusenc", "webmmux"},
};

char *format_list_suffixes(void) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++)
    g_string_append_printf(list, "%s%s", i ? " " : "", FORMATS[i].suffix);
  return g_string_free(list, FALSE);
}

Format format_of_file(const char *name) {
  const char *suffix = strrchr(name, '.');
  for (guint i = 0; suffix && i < G_N_ELEMENTS(FORMATS); i++)
    if (g_ascii_strcasecmp(suffix, FORMATS[i].suffix) == 0)
      return FORMATS[i];
  fail("%s must end in one of %s", name, format_list_suffixes());
}

gboolean format_has_frames(const Format *format) {
  return format->kind == KIND_RAW || format->kind == KIND_VIDEO;
}

GstVideoFormat pixel_format_for(Traits traits) {
  if (!(traits & (TRAIT_COLOUR | TRAIT_ALPHA)))
    return traits & TRAIT_DEPTH ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8;
  if (traits & TRAIT_DEPTH)
    return GST_VIDEO_FORMAT_RGBA64_LE;
  return traits & TRAIT_ALPHA ? GST_VIDEO_FORMAT_RGBA : GST_VIDEO_FORMAT_RGB;
}

void check_frame_size(const char *name, gint64 width, gint64 height, int bytes_per_pixel) {
  if (MAX(width, height) > MAX_FRAME_SIDE || width * height * bytes_per_pixel > MAX_FRAME_BYTES)
    fail("%s is %" G_GINT64_FORMAT "x%" G_GINT64_FORMAT
         "; the limit is %d pixels a side, or 2 GiB a frame",
         name, width, height, MAX_FRAME_SIDE);
}
