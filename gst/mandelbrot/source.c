/**
 * SECTION:element-cudamandelbrotsrc
 * @title: cudamandelbrotsrc
 *
 * Draws the Mandelbrot set: moving test video that is born on the GPU.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 cudamandelbrotsrc center-x=-0.7436 center-y=0.1318 zoom-rate=2 ! autovideosink
 * ]|
 */
#include "gst/common/caps.h"
#include "gst/common/pools.h"
#include "gst/plugin.h"

#include <gst/base/gstpushsrc.h>
#include <math.h>

/* The limits keep every square far from overflow and underflow. */
#define MIN_SPAN 1e-100
#define MAX_SPAN 1e6
#define MAX_CENTER 1e3

/* One frame being drawn, one downloading and one waiting to be pushed keep the bus busy. */
enum { FRAMES_AHEAD = 3 };

enum {
  PROP_CENTER_X = CIF_PROP_FIRST_OWN,
  PROP_CENTER_Y,
  PROP_SPAN,
  PROP_ZOOM_RATE,
  PROP_MAX_ITERATIONS,
  PROP_SMOOTH,
  PROP_IS_LIVE,
};

G_DECLARE_FINAL_TYPE(GstCudaMandelbrotSrc, gst_cuda_mandelbrot_src, GST, CUDA_MANDELBROT_SRC,
                     GstPushSrc)

struct _GstCudaMandelbrotSrc {
  GstPushSrc parent;
  CifEngine engine;

  /* Under the object lock. */
  CifMandelbrotSettings settings;
  double zoom_rate;
  gboolean settings_changed;
  CifVideo video;
  gboolean is_unlocked; /* by a flush or a stop, which must not wait for a slow frame */
  int *is_abandoned;    /* what the back end reads; NULL while stopped */

  /* The streaming thread's. Frames are numbered from the time of the last change of caps. */
  GstClockTime start_time;
  gint64 next_frame;
  int direction; /* 1 or -1 */
  GQueue ahead;  /* CifRun, from `next_frame` on */
  CifPlan *plan;
  double plan_span;
};

G_DEFINE_TYPE(GstCudaMandelbrotSrc, gst_cuda_mandelbrot_src, GST_TYPE_PUSH_SRC)
GST_ELEMENT_REGISTER_DEFINE(cudamandelbrotsrc, "cudamandelbrotsrc", GST_RANK_NONE,
                            gst_cuda_mandelbrot_src_get_type())

static double *number_property(GstCudaMandelbrotSrc *self, guint id) {
  return id == PROP_CENTER_X   ? &self->settings.center_x
         : id == PROP_CENTER_Y ? &self->settings.center_y
         : id == PROP_SPAN     ? &self->settings.span
                               : &self->zoom_rate;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(object);
  if (id == PROP_IS_LIVE) {
    gst_base_src_set_live(GST_BASE_SRC(self), g_value_get_boolean(value));
    return;
  }
  GST_OBJECT_LOCK(self);
  if (id < CIF_PROP_FIRST_OWN)
    cif_engine_set_property(&self->engine, id, value);
  else if (id == PROP_MAX_ITERATIONS)
    self->settings.max_iterations = g_value_get_int(value);
  else if (id == PROP_SMOOTH)
    self->settings.smooth = g_value_get_boolean(value);
  else
    *number_property(self, id) = g_value_get_double(value);
  self->settings_changed = TRUE;
  GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(object);
  if (id == PROP_IS_LIVE) {
    g_value_set_boolean(value, gst_base_src_is_live(GST_BASE_SRC(self)));
    return;
  }
  GST_OBJECT_LOCK(self);
  if (id < CIF_PROP_FIRST_OWN)
    cif_engine_get_property(&self->engine, id, value);
  else if (id == PROP_MAX_ITERATIONS)
    g_value_set_int(value, self->settings.max_iterations);
  else if (id == PROP_SMOOTH)
    g_value_set_boolean(value, self->settings.smooth);
  else
    g_value_set_double(value, *number_property(self, id));
  GST_OBJECT_UNLOCK(self);
}

/* Under the object lock. */
static void abandon_frames(GstCudaMandelbrotSrc *self, gboolean is_abandoned) {
  if (self->is_abandoned)
    g_atomic_int_set(self->is_abandoned, is_abandoned);
}

static void discard_ahead(GstCudaMandelbrotSrc *self) {
  GST_OBJECT_LOCK(self);
  abandon_frames(self, TRUE);
  GST_OBJECT_UNLOCK(self);
  for (CifRun *run; (run = g_queue_pop_head(&self->ahead));) {
    GstBuffer *buffer = cif_run_finish(run, NULL);
    gst_clear_buffer(&buffer);
    cif_run_free(run);
  }
  GST_OBJECT_LOCK(self);
  abandon_frames(self, self->is_unlocked);
  GST_OBJECT_UNLOCK(self);
}

static gboolean is_unlocked(GstCudaMandelbrotSrc *self) {
  GST_OBJECT_LOCK(self);
  gboolean is_unlocked = self->is_unlocked;
  GST_OBJECT_UNLOCK(self);
  return is_unlocked;
}

static gboolean unlock(GstBaseSrc *base) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  GST_OBJECT_LOCK(self);
  self->is_unlocked = TRUE;
  abandon_frames(self, TRUE);
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

/* The base class holds the stream lock. */
static gboolean unlock_stop(GstBaseSrc *base) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  GST_OBJECT_LOCK(self);
  self->is_unlocked = FALSE;
  GST_OBJECT_UNLOCK(self);
  discard_ahead(self);
  return TRUE;
}

static GstClockTime frame_time(const GstCudaMandelbrotSrc *self, gint64 frame) {
  const GstVideoInfo *info = &self->video.info;
  return self->start_time +
         (info->fps_n > 0 ? gst_util_uint64_scale(frame, info->fps_d * GST_SECOND, info->fps_n)
                          : 0);
}

static CifPlan *plan_for(GstCudaMandelbrotSrc *self, CifMandelbrotSettings settings,
                         double zoom_rate, GstClockTime time) {
  const GstVideoInfo *info = &self->video.info;
  double zoom = pow(zoom_rate, (double)time / GST_SECOND);
  settings.span = CLAMP(settings.span / zoom, MIN_SPAN, MAX_SPAN);
  if (!self->plan || self->plan_span != settings.span) {
    g_autoptr(CifPlan) previous = self->plan;
    CifFormat format = cif_format_from_video(info);
    self->plan = cif_plan_new_mandelbrot(&settings, &format, info->width, info->height, previous);
    self->plan_span = settings.span;
  }
  return self->plan;
}

/* Starts frames until enough are under way, or a bounded pool has no buffer to spare. */
static GstFlowReturn draw_ahead(GstCudaMandelbrotSrc *self, GError **error) {
  GstBaseSrc *base = GST_BASE_SRC(self);
  GST_OBJECT_LOCK(self);
  CifMandelbrotSettings settings = self->settings;
  settings.is_abandoned = self->is_abandoned;
  double zoom_rate = self->zoom_rate;
  gboolean changed = self->settings_changed;
  self->settings_changed = FALSE;
  GST_OBJECT_UNLOCK(self);
  if (changed) {
    discard_ahead(self);
    self->plan_span = 0;
  }

  g_autoptr(GstBufferPool) pool = gst_base_src_get_buffer_pool(base);
  if (!pool)
    return GST_FLOW_NOT_NEGOTIATED;
  gboolean overlaps =
      self->engine.context && !gst_base_src_is_live(base) && self->video.info.fps_n > 0;
  while (self->ahead.length < (overlaps ? FRAMES_AHEAD : 1)) {
    gint64 frame = self->next_frame + (gint64)self->direction * self->ahead.length;
    GstBuffer *buffer = NULL;
    GstFlowReturn flow =
        frame < 0 ? GST_FLOW_EOS
                  : cif_pools_acquire(pool, &self->video, self->ahead.length == 0, &buffer, error);
    if (flow != GST_FLOW_OK)
      return flow == GST_FLOW_EOS && self->ahead.length > 0 ? GST_FLOW_OK : flow;
    CifPlan *plan = plan_for(self, settings, zoom_rate, frame_time(self, frame));
    CifRun *run =
        cif_engine_run(&self->engine, plan, (CifBoxes){0}, NULL, NULL, buffer, &self->video, error);
    if (!run)
      return GST_FLOW_ERROR;
    g_queue_push_tail(&self->ahead, run);
  }
  return GST_FLOW_OK;
}

static GstFlowReturn create(GstPushSrc *source, GstBuffer **buffer) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(source);
  gboolean is_still = self->video.info.fps_n == 0;
  if (is_still && self->next_frame != 0)
    return GST_FLOW_EOS;
  g_autoptr(GError) error = NULL;
  GstFlowReturn flow = draw_ahead(self, &error);
  if (flow == GST_FLOW_OK) {
    CifRun *run = g_queue_pop_head(&self->ahead);
    *buffer = cif_run_finish(run, &error);
    cif_run_free(run);
  }
  if (error) {
    cif_post_error(self, error);
    return GST_FLOW_ERROR;
  }
  if (flow != GST_FLOW_OK)
    return flow;
  if (is_unlocked(self)) {
    gst_clear_buffer(buffer);
    return GST_FLOW_FLUSHING;
  }

  GST_BUFFER_PTS(*buffer) = frame_time(self, self->next_frame);
  GST_BUFFER_DURATION(*buffer) =
      is_still ? GST_CLOCK_TIME_NONE
               : frame_time(self, self->next_frame + 1) - GST_BUFFER_PTS(*buffer);
  GST_BUFFER_OFFSET(*buffer) = self->next_frame;
  GST_BUFFER_OFFSET_END(*buffer) = self->next_frame + 1;
  self->next_frame += self->direction;
  return GST_FLOW_OK;
}

static gboolean do_seek(GstBaseSrc *base, GstSegment *segment) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  const GstVideoInfo *info = &self->video.info;
  discard_ahead(self);
  segment->time = segment->start;
  self->direction = segment->rate < 0 ? -1 : 1;
  self->start_time = info->fps_n > 0 ? 0 : segment->position;
  /* A frame's time is rounded down, so the frame for a time is the last that starts by then. */
  GstClockTime time = self->direction > 0 ? segment->position + 1 : segment->position;
  self->next_frame =
      info->fps_n > 0
          ? (gint64)gst_util_uint64_scale_ceil(time, info->fps_n, info->fps_d * GST_SECOND) - 1
          : 0;
  return TRUE;
}

static gboolean is_seekable(GstBaseSrc *base) {
  return TRUE;
}

static void get_times(GstBaseSrc *base, GstBuffer *buffer, GstClockTime *start, GstClockTime *end) {
  *start = *end = GST_CLOCK_TIME_NONE;
  if (!gst_base_src_is_live(base))
    return;
  *start = GST_BUFFER_PTS(buffer);
  if (GST_BUFFER_DURATION_IS_VALID(buffer))
    *end = *start + GST_BUFFER_DURATION(buffer);
}

static GstCaps *get_caps(GstBaseSrc *base, GstCaps *filter) {
  GstCaps *caps = cif_engine_pad_caps(&GST_CUDA_MANDELBROT_SRC(base)->engine, base->srcpad);
  if (filter)
    gst_caps_take(&caps, gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST));
  return caps;
}

/* The base class would filter its query, and so lose downstream's preference for CUDA memory. */
static gboolean negotiate(GstBaseSrc *base) {
  g_autoptr(GstCaps) ours = get_caps(base, NULL);
  g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(base->srcpad, NULL);
  g_autoptr(GstCaps) caps = cif_caps_choose(ours, peer);
  if (!caps)
    return FALSE;
  GstStructure *structure = gst_caps_get_structure(caps, 0);
  gst_structure_fixate_field_nearest_int(structure, "width", 1000);
  gst_structure_fixate_field_nearest_int(structure, "height", 1000);
  gst_structure_fixate_field_nearest_fraction(structure, "framerate", 30, 1);
  gst_structure_fixate_field_string(structure, "format", "RGBA");
  if (gst_structure_has_field(structure, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction(structure, "pixel-aspect-ratio", 1, 1);
  if (gst_structure_has_field(structure, "interlace-mode"))
    gst_structure_fixate_field_string(structure, "interlace-mode", "progressive");
  caps = gst_caps_fixate(caps);
  return gst_base_src_set_caps(base, caps);
}

static gboolean set_caps(GstBaseSrc *base, GstCaps *caps) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  g_autoptr(GError) error = NULL;
  CifVideo video;
  if (!cif_video_from_caps(&video, caps, "output", &error)) {
    cif_post_error(self, error);
    return FALSE;
  }
  g_clear_pointer(&self->plan, cif_plan_unref);
  if (video.info.fps_n != self->video.info.fps_n || video.info.fps_d != self->video.info.fps_d) {
    self->start_time = frame_time(self, MAX(self->next_frame, 0));
    self->next_frame = 0;
  }
  GST_OBJECT_LOCK(self);
  self->video = video;
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean decide_allocation(GstBaseSrc *base, GstQuery *query) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  discard_ahead(self);
  g_autoptr(GError) error = NULL;
  if (!cif_pools_decide(&self->engine, query, &error))
    cif_post_error(self, error);
  return error == NULL;
}

static gboolean query(GstBaseSrc *base, GstQuery *query) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
    return cif_engine_answer_query(&self->engine, query) ||
           GST_BASE_SRC_CLASS(gst_cuda_mandelbrot_src_parent_class)->query(base, query);

  /* A live frame is drawn when it is due, so it may take up to a frame's time to arrive. */
  GST_OBJECT_LOCK(self);
  const GstVideoInfo *info = &self->video.info;
  GstClockTime frame =
      info->fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n) : 0;
  GST_OBJECT_UNLOCK(self);
  gst_query_set_latency(query, gst_base_src_is_live(base), frame, GST_CLOCK_TIME_NONE);
  return TRUE;
}

static gboolean start(GstBaseSrc *base) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  if (!cif_engine_start(&self->engine))
    return FALSE;
  /* If nothing can be pinned, frames are drawn all the same, each to its end. */
  CifContext *context = self->engine.context;
  int *flag = context ? cif_pinned_alloc(context, sizeof *flag) : g_new(int, 1);
  GST_OBJECT_LOCK(self);
  self->is_abandoned = flag;
  abandon_frames(self, self->is_unlocked);
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean stop(GstBaseSrc *base) {
  GstCudaMandelbrotSrc *self = GST_CUDA_MANDELBROT_SRC(base);
  discard_ahead(self);
  g_clear_pointer(&self->plan, cif_plan_unref);
  GST_OBJECT_LOCK(self);
  self->video = (CifVideo){0};
  int *flag = g_steal_pointer(&self->is_abandoned);
  GST_OBJECT_UNLOCK(self);
  if (flag && self->engine.context)
    cif_pinned_free(self->engine.context, flag, sizeof *flag);
  else
    g_free(flag);
  cif_engine_stop(&self->engine);
  return TRUE;
}

static void gst_cuda_mandelbrot_src_init(GstCudaMandelbrotSrc *self) {
  cif_engine_init(&self->engine, GST_ELEMENT(self));
  gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}

static void install_properties(GObjectClass *klass) {
  GParamFlags live = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | GST_PARAM_MUTABLE_PLAYING;
  GParamSpec *specs[] = {
      g_param_spec_double("center-x", "Centre x",
                          "The real part of the point at the frame's centre", -MAX_CENTER,
                          MAX_CENTER, -0.5, live),
      g_param_spec_double("center-y", "Centre y", "Its imaginary part, which grows upwards",
                          -MAX_CENTER, MAX_CENTER, 0, live),
      g_param_spec_double("span", "Span", "The frame's width in the complex plane at time 0",
                          MIN_SPAN, MAX_SPAN, 3.4, live),
      g_param_spec_double("zoom-rate", "Zoom rate",
                          "The factor by which the view narrows each second", 1e-6, 1e6, 1, live),
      g_param_spec_int("max-iterations", "Maximum iterations",
                       "Steps after which a point that has not escaped counts as in the set", 1,
                       1000000, 500, live),
      g_param_spec_boolean("smooth", "Smooth", "Shade without colour bands", TRUE, live),
      g_param_spec_boolean("is-live", "Is live", "Give frames at the clock's pace, like a camera",
                           FALSE, G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY),
  };
  klass->set_property = set_property;
  klass->get_property = get_property;
  cif_engine_install_properties(klass);
  for (guint i = 0; i < G_N_ELEMENTS(specs); i++)
    g_object_class_install_property(klass, PROP_CENTER_X + i, specs[i]);
}

static void gst_cuda_mandelbrot_src_class_init(GstCudaMandelbrotSrcClass *klass) {
  install_properties(G_OBJECT_CLASS(klass));

  GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
  g_autoptr(GstCaps) caps = cif_caps_template("{ RGBA, NV12, GRAY8 }");
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  gst_element_class_set_static_metadata(element_class, "CUDA Mandelbrot source", "Source/Video",
                                        "Draws the Mandelbrot set", CIF_AUTHOR);

  GstBaseSrcClass *base_class = GST_BASE_SRC_CLASS(klass);
  base_class->start = start;
  base_class->stop = stop;
  base_class->unlock = unlock;
  base_class->unlock_stop = unlock_stop;
  base_class->get_caps = get_caps;
  base_class->negotiate = negotiate;
  base_class->set_caps = set_caps;
  base_class->decide_allocation = decide_allocation;
  base_class->is_seekable = is_seekable;
  base_class->do_seek = do_seek;
  base_class->get_times = get_times;
  base_class->query = query;
  GST_PUSH_SRC_CLASS(klass)->create = create;
}
