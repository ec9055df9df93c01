#include "tools/picture/metadata.h"

#include "tools/picture/library.h"
#include "tools/report.h"

#define THUMBNAIL "jpeg-thumbnail-data"

typedef enum { KEPT_ALWAYS, KEPT_UNLESS_REDACTED, KEPT_NEVER } Keeping;

/* By the start of libvips's name for it. What is not listed is never copied. */
static const struct {
  const char *prefix, *description;
  Keeping keeping;
} FIELDS[] = {
    {VIPS_META_ICC_NAME, "colour profile", KEPT_ALWAYS},
    {VIPS_META_RESOLUTION_UNIT, NULL, KEPT_ALWAYS},
    {"exif-", "EXIF", KEPT_UNLESS_REDACTED},
    {VIPS_META_XMP_NAME, "XMP", KEPT_UNLESS_REDACTED},
    {VIPS_META_IPTC_NAME, "IPTC", KEPT_UNLESS_REDACTED},
    {"png-comment-", "comments", KEPT_UNLESS_REDACTED},
    {VIPS_META_IMAGEDESCRIPTION, "description", KEPT_UNLESS_REDACTED},
    /* These would show the picture as it was. */
    {THUMBNAIL, "thumbnail", KEPT_NEVER},
    {"gainmap-data", "HDR gain map", KEPT_NEVER},
};

static gboolean is_kept(const Job *job, guint field) {
  return FIELDS[field].keeping <= (job->redacts ? KEPT_ALWAYS : KEPT_UNLESS_REDACTED);
}

void metadata_copy(const Job *job, VipsImage *output) {
  g_auto(GStrv) names = vips_image_get_fields(job->picture);
  for (char **name = names; *name; name++) {
    for (guint i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
      g_auto(GValue) value = G_VALUE_INIT;
      if (g_str_has_prefix(*name, FIELDS[i].prefix) && is_kept(job, i) &&
          vips_image_get(job->picture, *name, &value) == 0)
        vips_image_set(output, *name, &value);
    }
  }
  /* An empty one takes the old thumbnail out of the EXIF block. */
  vips_image_set_blob(output, THUMBNAIL, NULL, "", 0);
  vips_autorot_remove_angle(output);
  gboolean swaps = vips_image_get_orientation_swap(job->picture);
  output->Xres = swaps ? job->picture->Yres : job->picture->Xres;
  output->Yres = swaps ? job->picture->Xres : job->picture->Yres;
}

static gboolean has_prefix(VipsImage *image, const char *prefix) {
  g_auto(GStrv) names = image ? vips_image_get_fields(image) : NULL;
  for (char **name = names; name && *name; name++)
    if (g_str_has_prefix(*name, prefix))
      return TRUE;
  return FALSE;
}

/* The file is asked, since what a format keeps differs between versions of libvips. */
void metadata_report_dropped(const Job *job) {
  AUTO_UNREF VipsSource *source = vips_source_new_from_file(job->destination.draft);
  AUTO_UNREF VipsImage *written = source && job->format.kind == KIND_PICTURE
                                      ? vips_image_new_from_source(source, "", NULL)
                                      : NULL;
  for (guint i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
    if (FIELDS[i].description && has_prefix(job->picture, FIELDS[i].prefix) &&
        !(is_kept(job, i) && has_prefix(written, FIELDS[i].prefix)))
      report_dropped("%s", FIELDS[i].description);
  }
}
