/* The kinds of file that can be written, and what each can hold. */
#pragma once

#include <gst/video/video.h>

/* The element's limits. */
#define MAX_FRAME_SIDE 32768
#define MAX_FRAME_BYTES (G_GINT64_CONSTANT(1) << 31)

typedef enum {
  TRAIT_GREY = 1 << 0,
  TRAIT_COLOUR = 1 << 1,
  TRAIT_ALPHA = 1 << 2,
  TRAIT_DEPTH = 1 << 3, /* more than 8 bits */
  TRAIT_PROFILE = 1 << 4,
  TRAIT_SUBTITLES = 1 << 5,
  TRAIT_CHAPTERS = 1 << 6,
  TRAIT_DATE = 1 << 7,
} Traits;

typedef enum { KIND_PICTURE, KIND_NETPBM, KIND_RAW, KIND_VIDEO } Kind;

typedef struct {
  const char *suffix;
  Kind kind;
  Traits holds;
  const char *encoder; /* a suffix with options for libvips, or a launch line */
  const char *sound_encoder, *muxer;
} Format;

/* By the name's suffix; fails if there is none such. */
Format format_of_file(const char *name);

char *format_list_suffixes(void);

gboolean format_has_frames(const Format *format);

/* The grey or RGB format in which the element takes or gives a picture with these traits. */
GstVideoFormat pixel_format_for(Traits traits);

/* Fails if such a frame is past the element's limits. */
void check_frame_size(const char *name, gint64 width, gint64 height, int bytes_per_pixel);
