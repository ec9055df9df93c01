/* What holds of the plans for every format, and for every pair of them. */
#include "tests/plan/request.h"

#define FOR_EACH_FORMAT(name) for (const char *const *(name) = formats(); *(name); (name)++)

static const char *const *formats(void) {
  static GPtrArray *known;
  if (!known) {
    known = g_ptr_array_new();
    g_auto(GStrv) names = g_strsplit_set(CIF_FORMATS, "{ ,}", 0);
    for (char **word = names; *word; word++) {
      const char *name = g_intern_string(*word);
      if (gst_video_format_from_string(name) != GST_VIDEO_FORMAT_UNKNOWN)
        g_ptr_array_add(known, (gpointer)name);
    }
    g_assert_cmpuint(known->len, >=, 47);
    g_ptr_array_add(known, NULL);
  }
  return (const char *const *)known->pdata;
}

static void expect(bool holds, const Request *request, const CifPlan *plan) {
  if (holds)
    return;
  g_autofree char *text = cif_plan_to_string(plan);
  g_test_message("%s to %s:\n%s", request->from, request->to, text);
  g_test_fail();
}

static void check_one_pass(const Request *request) {
  g_autoptr(CifPlan) plan = request_plan(request);
  expect(plan->passes->len == 1 && plan->scratch_bytes == 0, request, plan);
}

static void every_conversion_is_one_pass(gconstpointer settings) {
  FOR_EACH_FORMAT (to) {
    FOR_EACH_FORMAT (from) {
      if (from != to)
        check_one_pass(&(Request){*from, *to, .settings = *(const CifSettings *)settings});
    }
    check_one_pass(&(Request){"grbg", *to, .settings = *(const CifSettings *)settings});
    check_one_pass(&(Request){"rggb12be", *to, .settings = *(const CifSettings *)settings});
  }
}

static const CifSettings LONG_CHAIN = {
    .ops = CIF_OP_REDACT | CIF_OP_BLUR | CIF_OP_ROTATE | CIF_OP_SCALE,
    .sigma = 2,
    .angle = 30,
    .scale_factor = 0.5,
    .interpolation = CIF_INTERPOLATION_LINEAR,
};

static bool overlap(CifSurface a, CifSurface b) {
  return a.store == CIF_STORE_SCRATCH && b.store == CIF_STORE_SCRATCH && a.plane != b.plane &&
         a.offset < b.offset + (size_t)b.stride * b.height &&
         b.offset < a.offset + (size_t)a.stride * a.height;
}

/* Whether the writer spoils a plane that the other pass reads or writes. */
static bool spoils(const CifPass *writer, const CifPass *other) {
  for (int i = 0; i < writer->n_targets; i++) {
    for (int k = 0; k < other->n_sources; k++)
      if (overlap(writer->targets[i], other->sources[k]))
        return true;
    for (int k = 0; k < other->n_targets; k++)
      if (overlap(writer->targets[i], other->targets[k]))
        return true;
  }
  return false;
}

static bool stages_keep_apart(const CifPlan *plan) {
  const CifPass *first = cif_plan_pass(plan, 0), *end = first + plan->passes->len;
  for (const CifPass *writer = first; writer < end; writer++)
    for (const CifPass *other = first; other < end; other++)
      if (writer->stage == other->stage && spoils(writer, other))
        return false;
  return true;
}

static void planes_of_a_stage_keep_apart(void) {
  FOR_EACH_FORMAT (from) {
    FOR_EACH_FORMAT (to) {
      Request request = {*from, *to, .settings = LONG_CHAIN};
      g_autoptr(CifPlan) plan = request_plan(&request);
      expect(stages_keep_apart(plan) && cif_plan_check(plan, NULL), &request, plan);
    }
  }
}

/* The redacted, the blurred and the turned frame take turns in two places. */
static void scratch_is_reused(void) {
  g_autoptr(CifPlan) plan = request_plan(&(Request){"RGBA", "RGBA", .settings = LONG_CHAIN});
  g_assert_cmpuint(plan->passes->len, ==, 5);
  g_assert_cmpuint(plan->scratch_bytes, ==, (size_t)2 * 1280 * 720 * 4);
}

void add_rules(void) {
  static const CifSettings alone = {0};
  static const CifSettings with_moves = {
      .ops = CIF_OP_CROP | CIF_OP_NEGATE | CIF_OP_REFLECT | CIF_OP_TRANSLATE,
      .crop_left = 3,
      .crop_top = 5,
      .flip = CIF_FLIP_BOTH,
      .offset_x = 7,
      .offset_y = -9,
  };
  g_test_add_data_func("/rules/conversion-is-one-pass", &alone, every_conversion_is_one_pass);
  g_test_add_data_func("/rules/moves-ride-on-a-conversion", &with_moves,
                       every_conversion_is_one_pass);
  g_test_add_func("/rules/planes-of-a-stage-keep-apart", planes_of_a_stage_keep_apart);
  g_test_add_func("/rules/scratch-is-reused", scratch_is_reused);
}
