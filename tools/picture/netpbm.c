#include "tools/picture/netpbm.h"

#include "tools/formats.h"
#include "tools/picture/library.h"
#include "tools/report.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
  const char *name;
  const guint8 *start, *at, *end;
  gboolean is_text, is_bitmap;
  guint width, height, bands, maximum;
} Reader;

static guint rescale(guint value, guint from, guint to) {
  return (value * to + from / 2) / from;
}

static guint full_scale(guint maximum) {
  return maximum > G_MAXUINT8 ? G_MAXUINT16 : G_MAXUINT8;
}

G_NORETURN static void refuse(const Reader *reader, const char *cause) {
  fail("cannot decode %s: %s", reader->name, reader->at < reader->end ? cause : "it is cut short");
}

static void skip_comment(Reader *reader) {
  if (reader->at < reader->end && *reader->at == '#')
    while (reader->at < reader->end && *reader->at != '\n' && *reader->at != '\r')
      reader->at++;
}

static guint read_number(Reader *reader, int max_digits) {
  for (skip_comment(reader); reader->at < reader->end && g_ascii_isspace(*reader->at);) {
    reader->at++;
    skip_comment(reader);
  }
  guint value = 0;
  int n_digits = 0;
  for (; n_digits < max_digits && reader->at < reader->end && g_ascii_isdigit(*reader->at);
       n_digits++)
    value = 10 * value + (*reader->at++ - '0');
  if (n_digits == 0)
    refuse(reader, "it has something else where a number belongs");
  return value;
}

static gsize stored_row_size(const Reader *reader) {
  return reader->is_bitmap ? (reader->width + 7) / 8
                           : reader->width * reader->bands * (reader->maximum > G_MAXUINT8 ? 2 : 1);
}

/* One space precedes binary samples. It is a CRLF only if the file has a byte to spare. */
static void find_binary_samples(Reader *reader) {
  gssize size = (gssize)(stored_row_size(reader) * reader->height);
  skip_comment(reader);
  gboolean is_crlf = reader->end - reader->at >= size + 2 && memcmp(reader->at, "\r\n", 2) == 0;
  if (reader->end - reader->at <= size)
    fail("cannot decode %s: it is cut short", reader->name);
  reader->at += is_crlf ? 2 : 1;
}

static void read_header(Reader *reader) {
  int kind = reader->start[1] - '1';
  reader->at = reader->start + 2;
  reader->is_text = kind < 3;
  reader->is_bitmap = kind % 3 == 0;
  reader->bands = kind % 3 == 2 ? 3 : 1;
  reader->width = read_number(reader, 9);
  reader->height = read_number(reader, 9);
  reader->maximum = reader->is_bitmap ? 1 : read_number(reader, 9);
  if (!reader->width || !reader->height || !reader->maximum || reader->maximum > G_MAXUINT16)
    refuse(reader, "its size or maximum value is out of range");
  Traits traits = (reader->bands == 3 ? TRAIT_COLOUR : TRAIT_GREY) |
                  (reader->maximum > G_MAXUINT8 ? TRAIT_DEPTH : 0);
  check_frame_size(reader->name, reader->width, reader->height,
                   gst_video_format_get_info(pixel_format_for(traits))->pixel_stride[0]);
  if (!reader->is_text)
    find_binary_samples(reader);
}

/* Text must be read in order. In a bitmap, 1 is black. */
static guint read_sample(Reader *reader, gsize y, gsize i) {
  if (reader->is_text)
    return reader->is_bitmap ? !read_number(reader, 1) : read_number(reader, 9);
  const guint8 *row = reader->at + y * stored_row_size(reader);
  if (reader->is_bitmap)
    return !(row[i / 8] & 0x80 >> i % 8);
  return reader->maximum > G_MAXUINT8 ? row[2 * i] << 8 | row[2 * i + 1] : row[i];
}

static VipsImage *read_samples(Reader *reader) {
  guint full = full_scale(reader->maximum);
  gboolean is_deep = full > G_MAXUINT8;
  g_autofree guint16 *stretched = g_new(guint16, reader->maximum + 1);
  for (guint value = 0; value <= reader->maximum; value++)
    stretched[value] = rescale(value, reader->maximum, full);

  VipsImage *image = vips_image_new_memory();
  vips_image_init_fields(image, (int)reader->width, (int)reader->height, (int)reader->bands,
                         is_deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR, VIPS_CODING_NONE,
                         VIPS_INTERPRETATION_MULTIBAND, DEFAULT_RESOLUTION, DEFAULT_RESOLUTION);
  library_check(vips_image_write_prepare(image), "decode", reader->name);
  for (gsize y = 0; y < reader->height; y++) {
    guint8 *row = image->data + y * VIPS_IMAGE_SIZEOF_LINE(image);
    for (gsize i = 0; i < reader->width * reader->bands; i++) {
      guint value = read_sample(reader, y, i);
      if (value > reader->maximum)
        fail("cannot decode %s: a sample is above its maximum of %u", reader->name,
             reader->maximum);
      if (is_deep)
        ((guint16 *)row)[i] = stretched[value];
      else
        row[i] = stretched[value];
    }
  }
  return image;
}

VipsImage *netpbm_read(int source, const char *name) {
  char magic[3];
  if (pread(source, magic, 3, 0) != 3 || magic[0] != 'P' || magic[1] < '1' || magic[1] > '6' ||
      !(g_ascii_isspace(magic[2]) || magic[2] == '#'))
    return NULL;
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(source, FALSE, NULL);
  if (!file)
    fail("cannot read %s: %s", name, g_strerror(errno));
  const guint8 *start = (const guint8 *)g_mapped_file_get_contents(file);
  Reader reader = {.name = name, .start = start, .end = start + g_mapped_file_get_length(file)};
  read_header(&reader);
  VipsImage *image = read_samples(&reader);
  if (!reader.is_bitmap)
    vips_image_set_int(image, NETPBM_MAXIMUM, (int)reader.maximum);
  return image;
}

void netpbm_write(VipsImage *image, int maximum, const Destination *destination) {
  gboolean is_deep = image->BandFmt == VIPS_FORMAT_USHORT;
  guint full = is_deep ? G_MAXUINT16 : G_MAXUINT8;
  guint top = maximum > 0 && full_scale(maximum) == full ? (guint)maximum : full;
  g_autofree char *header = g_strdup_printf("P%d\n%d %d\n%u\n", image->Bands == 1 ? 5 : 6,
                                            image->Xsize, image->Ysize, top);
  destination_write(destination, header, strlen(header));

  size_t size;
  g_autofree guint8 *samples = vips_image_write_to_memory(image, &size);
  if (!samples)
    fail("cannot write %s: %s", destination->name, vips_error_buffer());
  for (gsize i = 0; is_deep && i < size; i += 2)
    GST_WRITE_UINT16_BE(samples + i, rescale(GST_READ_UINT16_LE(samples + i), full, top));
  for (gsize i = 0; !is_deep && top != full && i < size; i++)
    samples[i] = rescale(samples[i], full, top);
  destination_write(destination, samples, size);
}
