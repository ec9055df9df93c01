#include "tools/picture/library.h"

#include "tools/report.h"

static void ignore(const char *domain, GLogLevelFlags level, const char *text, gpointer data) {}

void library_init(void) {
  g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, ignore, NULL);
  library_check(VIPS_INIT("cudaimg"), "start", "libvips");
  vips_cache_set_max(0);
  /* Its loaders of documents run other programs or open other files, and one claims videos. */
  vips_block_untrusted_set(TRUE);
  vips_operation_block_set("VipsForeignLoadJxl", FALSE);
  vips_operation_block_set("VipsForeignLoadJp2k", FALSE);
}

void library_check(int status, const char *verb, const char *name) {
  if (status != 0)
    fail("cannot %s %s: %s", verb, name, vips_error_buffer());
}

gboolean has_field(VipsImage *image, const char *name) {
  return vips_image_get_typeof(image, name) != 0;
}

int int_field(VipsImage *image, const char *name, int otherwise) {
  int value;
  return has_field(image, name) && vips_image_get_int(image, name, &value) == 0 ? value : otherwise;
}

VipsInterpretation plain_interpretation(int bands, gboolean is_deep) {
  if (bands < 3)
    return is_deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  return is_deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
}
