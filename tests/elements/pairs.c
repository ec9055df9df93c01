/* Every format to every format. */
#include "tests/support/job.h"
#include "tests/support/runner.h"

static void check_pairs_from(Family family) {
  guint32 turn = 0;
  FOR_EACH (from, all_formats)
    FOR_EACH (to, all_formats) {
      turn++;
      if (from->family != family || from == to)
        continue;
      /* Wider than any vector, with every odd remainder of v210's groups. */
      const Job *job = CONVERSION(from->name, to->name, 67 + turn % 3 * 2, 7, "", .seed = turn);
      g_autoptr(Image) input = job_input(job);
      g_autoptr(Image) got = job_check_image(job, input);
      if (!test_on_cuda())
        assert_isa_agrees(job, input, cpu_isas[turn % 2], got);
    }
}

TEST(grey_becomes_every_format) {
  check_pairs_from(FAMILY_GRAY);
}

TEST(yuv_becomes_every_format) {
  check_pairs_from(FAMILY_YUV);
}

TEST(rgb_becomes_every_format) {
  check_pairs_from(FAMILY_RGB);
}

TEST(tiny_and_even_frames_convert) {
  static const int sizes[][2] = {{1, 1}, {2, 2}, {1, 4}, {3, 1}, {6, 3}, {64, 6}};
  guint turn = 0;
  FOR_EACH (from, storage_kinds) {
    FOR_EACH (to, storage_kinds) {
      const int *size = sizes[turn++ % G_N_ELEMENTS(sizes)];
      Layout tight = {.custom = TRUE};
      job_check(CONVERSION(*from, *to, size[0], size[1], "", .input = tight, .output = tight));
    }
    turn++;
  }
}

static gboolean differ_in_layout_alone(const Format *a, const Format *b) {
  return a != b && a->family == b->family && a->depth == b->depth && a->chroma_x == b->chroma_x &&
         a->chroma_y == b->chroma_y;
}

TEST(a_change_of_layout_keeps_every_sample) {
  FOR_EACH (from, all_formats)
    FOR_EACH (to, all_formats) {
      if (!differ_in_layout_alone(from, to))
        continue;
      const Job *job = CONVERSION(from->name, to->name, 34, 6, "");
      g_autoptr(Image) input = job_input(job);
      g_autoptr(GstSample) output = job_run(job, input, test_backend());
      g_autoptr(Image) got = image_from_sample(output);
      gboolean keeps_alpha = format_has_alpha(from) && format_has_alpha(to);
      for (int c = 0; c < (keeps_alpha ? 4 : MIN(from->n_channels, 3)); c++) {
        const Channel *in = &input->channels[c];
        gsize size = sizeof(guint16) * in->width * in->height;
        g_assert_cmpmem(got->channels[c].samples, size, in->samples, size);
      }
    }
}
