#include "tools/picture/load.h"

#include "tools/picture/library.h"
#include "tools/picture/netpbm.h"
#include "tools/picture/open.h"
#include "tools/report.h"

#define APPLY(job, ...)                                                                            \
  library_check(TRANSFORM(&(job)->picture, __VA_ARGS__), "decode", (job)->options.input)

static gboolean is_deep(const VipsImage *image) {
  return image->BandFmt == VIPS_FORMAT_USHORT;
}

static double white_of(const VipsImage *image) {
  return is_deep(image) ? G_MAXUINT16 : G_MAXUINT8;
}

/* To grey or RGB of 8 or 16 bits, labelled as such. */
static void make_plain(Job *job) {
  VipsInterpretation space = job->picture->Type;
  if (space == VIPS_INTERPRETATION_CMYK) {
    APPLY(job, vips_icc_transform, "srgb", "embedded", TRUE, "input_profile", "cmyk", "depth",
          is_deep(job->picture) ? 16 : 8, NULL);
    report_dropped("CMYK (now sRGB)");
  } else if (space == VIPS_INTERPRETATION_LAB || space == VIPS_INTERPRETATION_LABQ ||
             space == VIPS_INTERPRETATION_LABS) {
    APPLY(job, vips_colourspace, VIPS_INTERPRETATION_sRGB, NULL);
    report_dropped("Lab (now sRGB)");
  }
  const VipsImage *image = job->picture;
  if (image->BandFmt != VIPS_FORMAT_UCHAR && !is_deep(image))
    fail("cannot filter %s: its samples are of type %s, not unsigned and of up to 16 bits",
         job->options.input, vips_enum_nick(VIPS_TYPE_BAND_FORMAT, image->BandFmt));
  if (image->Bands > 4)
    fail("cannot filter %s: it has %d channels, and the limit is 4", job->options.input,
         image->Bands);
  APPLY(job, vips_copy, "interpretation", plain_interpretation(image->Bands, is_deep(image)), NULL);
}

/* What the output cannot hold is applied to the pixels, so that they look the same. */
static void suit_output(Job *job) {
  Traits holds = job->format.holds;
  gboolean is_colour = job->picture->Bands >= 3;
  gboolean suits_profile = holds & TRAIT_PROFILE && (is_colour || holds & TRAIT_GREY);
  if (has_field(job->picture, VIPS_META_ICC_NAME) && !suits_profile) {
    if (is_colour)
      APPLY(job, vips_icc_transform, "srgb", "embedded", TRUE, "input_profile", "srgb", "depth",
            is_deep(job->picture) ? 16 : 8, NULL);
    APPLY(job, vips_copy, NULL);
    vips_image_remove(job->picture, VIPS_META_ICC_NAME);
    report_dropped(is_colour ? "colour profile (now sRGB)" : "grey profile");
  }
  if (job->picture->Bands % 2 == 0 && !(holds & TRAIT_ALPHA)) {
    double white = white_of(job->picture);
    VipsArrayDouble *background = vips_array_double_new(&white, 1);
    APPLY(job, vips_flatten, "background", background, "max_alpha", white, NULL);
    vips_area_unref(VIPS_AREA(background));
    report_dropped("transparency (now white)");
  }
}

static int triple_grey(VipsImage *image, VipsImage **result, void *unused) {
  AUTO_UNREF VipsImage *grey = NULL;
  return vips_extract_band(image, &grey, 0, NULL) ||
         vips_bandjoin((VipsImage *[]){grey, grey, image}, result, 3, NULL);
}

/* GStreamer has no grey with alpha, and no packed RGB of 16 bits without it. */
static void suit_element(Job *job) {
  int bands = job->picture->Bands;
  job->input_traits = (bands >= 3 ? TRAIT_COLOUR : TRAIT_GREY) |
                      (bands % 2 == 0 ? TRAIT_ALPHA : 0) |
                      (is_deep(job->picture) ? TRAIT_DEPTH : 0);
  if (bands == 2)
    APPLY(job, triple_grey, NULL);
  else if (bands == 3 && is_deep(job->picture))
    APPLY(job, vips_bandjoin_const1, G_MAXUINT16, NULL);
}

/* The user gives levels in the file's units, but its samples have been stretched. */
static void stretch_level(const Job *job, const char *property) {
  double white = white_of(job->picture);
  guint level, maximum = int_field(job->picture, NETPBM_MAXIMUM, (int)white);
  g_object_get(job->element, property, &level, NULL);
  if (level > 0)
    g_object_set(job->element, property, (guint)(MIN(level, maximum) * white / maximum + 0.5),
                 NULL);
}

gboolean picture_load(Job *job) {
  job->picture = picture_open(job);
  if (!job->picture)
    return FALSE;
  make_plain(job);
  suit_output(job);
  suit_element(job);
  check_frame_size(job->options.input, job->picture->Xsize,
                   vips_image_get_page_height(job->picture),
                   (int)VIPS_IMAGE_SIZEOF_PEL(job->picture));
  stretch_level(job, "black-level");
  stretch_level(job, "white-level");
  return TRUE;
}
