#include "tests/backends/frame.h"

#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTE = 0xa5 };

static size_t page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

static uint8_t *row_of(const TestFrame *frame, int plane, int y) {
  return frame->frame.planes[plane].data + y * frame->frame.planes[plane].stride;
}

static int often_zero(GRand *rand, int limit) {
  return g_rand_boolean(rand) ? 0 : g_rand_int_range(rand, 0, limit);
}

static void map_plane(TestFrame *frame, int plane, GRand *rand) {
  int row_bytes = frame->size.planes[plane].row_bytes, rows = frame->size.planes[plane].rows;
  /* Large planes whose rows allow it are aligned, which streamed stores need. */
  bool aligned = (gint64)row_bytes * rows > 8 << 20 && row_bytes % 64 == 0;
  ptrdiff_t stride = row_bytes + (aligned ? 64 : often_zero(rand, 70));
  size_t used = stride * (rows - 1) + row_bytes, margin = aligned ? 0 : often_zero(rand, 70);
  size_t size = GST_ROUND_UP_N(used + margin, page_size());
  uint8_t *data = mmap(NULL, size + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_assert_true(data != MAP_FAILED);
  data += page_size();
  g_assert_cmpint(mprotect(data, size, PROT_READ | PROT_WRITE), ==, 0);
  frame->mappings[plane].data = memset(data, GUARD_BYTE, size);
  frame->mappings[plane].size = size;

  data += g_rand_boolean(rand) ? margin : size - used - margin;
  bool bottom_up = g_rand_int_range(rand, 0, 4) == 0;
  frame->frame.planes[plane] =
      bottom_up ? (CifRows){data + stride * (rows - 1), -stride} : (CifRows){data, stride};
}

TestFrame test_frame_new(CifFrameSize size, GRand *rand) {
  TestFrame frame = {.size = size};
  for (int plane = 0; plane < size.n_planes; plane++)
    map_plane(&frame, plane, rand);
  return frame;
}

void test_frame_clear(TestFrame *frame) {
  for (int plane = 0; plane < frame->size.n_planes; plane++)
    munmap(frame->mappings[plane].data - page_size(),
           frame->mappings[plane].size + 2 * page_size());
}

void test_frame_randomise(TestFrame *frame, GRand *rand) {
  bool extreme = g_rand_boolean(rand);
  int run_x = 2 * g_rand_int_range(rand, 1, 9), run_y = g_rand_int_range(rand, 1, 5);
  for (int plane = 0; plane < frame->size.n_planes; plane++)
    for (int y = 0; y < frame->size.planes[plane].rows; y++) {
      uint8_t *row = row_of(frame, plane, y);
      for (int x = 0; x < frame->size.planes[plane].row_bytes; x++)
        row[x] = extreme ? (x / run_x + y / run_y) % 2 * 255 : (uint8_t)g_rand_int(rand);
    }
}

void test_frame_level_alpha(TestFrame *frame, const CifPass *pass, GRand *rand) {
  enum { PATCHES = 2 };
  /* Whatever the format, its last plane holds alpha, and one of 8 bytes ends with it. */
  int plane = frame->size.n_planes - 1, bytes = pass->target.layout.bytes;
  int step = plane > 0 ? 1 : 4 * bytes,
      first = pass->n_sources > 1 ? step - 1 : pass->alpha_channel;
  int row_bytes = frame->size.planes[plane].row_bytes, rows = frame->size.planes[plane].rows;
  uint8_t level = g_rand_boolean(rand) ? 0xff : often_zero(rand, 256);
  CifRect patches[PATCHES];
  for (CifRect *patch = patches; patch < patches + PATCHES; patch++)
    *patch = (CifRect){g_rand_int_range(rand, 0, row_bytes), g_rand_int_range(rand, 0, rows),
                       often_zero(rand, 9) + step, g_rand_int_range(rand, 0, 3)};
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < row_bytes; x++) {
      bool is_levelled = x % step <= first && x % step > first - bytes;
      for (const CifRect *patch = patches; patch < patches + PATCHES; patch++)
        is_levelled &= cif_rect_intersect(*patch, (CifRect){x, y, 1, 1}).width == 0;
      if (is_levelled)
        row_of(frame, plane, y)[x] = level;
    }
}

void test_frame_erase(TestFrame *frame) {
  for (int plane = 0; plane < frame->size.n_planes; plane++)
    memset(frame->mappings[plane].data, GUARD_BYTE, frame->mappings[plane].size);
}

void test_frame_make_read_only(TestFrame *frame) {
  for (int plane = 0; plane < frame->size.n_planes; plane++)
    g_assert_cmpint(mprotect(frame->mappings[plane].data, frame->mappings[plane].size, PROT_READ),
                    ==, 0);
}

static char *compare_plane(const TestFrame *actual, const TestFrame *expected, int plane) {
  const uint8_t *mapping = actual->mappings[plane].data;
  int row_bytes = actual->size.planes[plane].row_bytes;
  g_autofree uint8_t *around = g_memdup2(mapping, actual->mappings[plane].size);
  for (int y = 0; y < actual->size.planes[plane].rows; y++) {
    const uint8_t *got = row_of(actual, plane, y), *wanted = row_of(expected, plane, y);
    for (int x = 0; x < row_bytes; x++)
      if (got[x] != wanted[x])
        return g_strdup_printf("plane %d, row %d, byte %d is %d, not %d", plane, y, x, got[x],
                               wanted[x]);
    memset(around + (got - mapping), GUARD_BYTE, row_bytes);
  }
  for (size_t i = 0; i < actual->mappings[plane].size; i++)
    if (around[i] != GUARD_BYTE)
      return g_strdup_printf("a byte outside the rows of plane %d was written", plane);
  return NULL;
}

char *test_frame_compare(const TestFrame *actual, const TestFrame *expected) {
  char *fault = NULL;
  for (int plane = 0; plane < actual->size.n_planes && !fault; plane++)
    fault = compare_plane(actual, expected, plane);
  return fault;
}
