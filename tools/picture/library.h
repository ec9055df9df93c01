/* libvips, set up to be quiet and to fail with one line. */
#pragma once

#include <vips/vips.h>

/* In pixels a millimetre: 72 to the inch. */
#define DEFAULT_RESOLUTION (72 / 25.4)

/* g_autoptr for libvips's objects, which it does not know. */
#define AUTO_UNREF __attribute__((cleanup(unref_at)))
static inline void unref_at(void *variable) {
  g_clear_object((GObject **)variable);
}

void library_init(void);

/* Fails with libvips's reason unless `status` is 0: "cannot VERB NAME: ...". */
void library_check(int status, const char *verb, const char *name);

/* Replaces *image with what a libvips operation, such as vips_flatten, makes of it. The other
 * arguments follow the operation's output. Gives the operation's status. */
#define TRANSFORM(image, operation, ...)                                                           \
  ({                                                                                               \
    VipsImage *transformed = NULL;                                                                 \
    int transform_status = operation(*(image), &transformed, __VA_ARGS__);                         \
    if (transform_status == 0)                                                                     \
      g_set_object(image, transformed);                                                            \
    g_clear_object(&transformed);                                                                  \
    transform_status;                                                                              \
  })

gboolean has_field(VipsImage *image, const char *name);
int int_field(VipsImage *image, const char *name, int otherwise);

/* Grey for one or two bands, else RGB. */
VipsInterpretation plain_interpretation(int bands, gboolean is_deep);
