#include "tests/plan/request.h"

#include "core/tensor/tensor.h"

static const CifShape INPUT = {1280, 720, 1, 1};

static CifFormat format_of(const char *description) {
  CifFormat format;
  if (cif_format_from_bayer(&format, description))
    return format;
  g_auto(GStrv) words = g_strsplit(description, " ", 2);
  /* GStreamer declares this function const, so it may be called after `words` is freed. */
  GstVideoFormat known = gst_video_format_from_string(g_intern_string(words[0]));
  GstVideoInfo video;
  gst_video_info_set_format(&video, known, INPUT.width, INPUT.height);
  if (words[1])
    g_assert_true(gst_video_colorimetry_from_string(&video.colorimetry, words[1]));
  return cif_format_from_video(&video);
}

CifPlan *request_plan(const Request *request) {
  const CifSettings *settings = &request->settings;
  bool is_tensor = g_str_equal(request->to, "tensor");
  CifFormat from = format_of(request->from);
  CifFormat to = is_tensor ? cif_tensor_format(&settings->tensor, &from) : format_of(request->to);
  CifGeometry geometry;
  g_assert_true(cif_geometry_init(&geometry, settings, &from, INPUT, &to, NULL));
  if (request->width)
    g_assert_true(cif_geometry_scale_to(&geometry, settings,
                                        (CifShape){request->width, request->height, 1, 1}, NULL));
  if (is_tensor)
    return cif_plan_new_tensor(settings, &geometry, 1, request->is_interlaced);
  return cif_plan_new(settings, &geometry, settings->ops & CIF_OP_REDACT, request->is_interlaced);
}
