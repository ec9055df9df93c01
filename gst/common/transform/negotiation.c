#include "gst/common/transform/negotiation.h"

#include "core/error.h"
#include "core/format/colour.h"
#include "gst/common/caps.h"
#include "gst/common/transform/delivery.h"

gboolean cif_transform_follows_tags(CifTransform *self) {
  GST_OBJECT_LOCK(self);
  gboolean follows = self->properties.values.settings.direction == GST_VIDEO_ORIENTATION_AUTO;
  GST_OBJECT_UNLOCK(self);
  return follows;
}

/* The properties as they are now, with `auto` direction and canvas decided where they can be.
 * `regions`, unless NULL, is replaced by those of the same moment. */
static CifSettings read_settings(CifTransform *self, GArray **regions) {
  GST_OBJECT_LOCK(self);
  CifSettings settings = self->properties.values.settings;
  if (settings.direction == GST_VIDEO_ORIENTATION_AUTO)
    settings.direction = cif_tags_orientation(&self->tags);
  if (regions) {
    g_clear_pointer(regions, g_array_unref);
    *regions = g_array_ref(self->properties.values.regions.boxes);
  }
  GST_OBJECT_UNLOCK(self);

  /* An animated angle must not change the frame size as it passes a right angle. */
  if (settings.ops & CIF_OP_ROTATE && settings.canvas == CIF_CANVAS_AUTO) {
    g_autoptr(GstControlBinding) binding =
        gst_object_get_control_binding(GST_OBJECT(self), "angle");
    if (binding)
      settings.canvas = CIF_CANVAS_KEEP;
  }
  return settings;
}

static gboolean find_geometry(CifGeometry *geometry, const CifStream *stream, const CifVideo *input,
                              const CifVideo *output, GError **error) {
  return cif_geometry_init(geometry, &stream->settings, &input->format,
                           cif_shape_from_video(&input->info), &output->format, error);
}

/* Completes the geometry of the settings in force with the negotiated output, and publishes all. */
static gboolean put_in_force(CifTransform *self, CifGeometry geometry, const CifVideo *input,
                             const CifVideo *output, GError **error) {
  CifStream *stream = &self->stream;
  const CifTransformClass *klass = CIF_TRANSFORM_GET_CLASS(self);
  const GstVideoInfo *info = &output->info;
  stream->wanted_shape = geometry.output;
  g_clear_pointer(&stream->plan, cif_plan_unref);
  if (stream->settings.ops & CIF_OP_SCALE &&
      !cif_geometry_scale_to(&geometry, &stream->settings,
                             (CifShape){info->width, info->height, info->par_n, info->par_d},
                             error))
    return FALSE;
  if (output->item_bytes != stream->output.item_bytes && !stream->is_amid_frame)
    stream->pooled_items = 0;
  GST_OBJECT_LOCK(self);
  stream->geometry = geometry;
  stream->input = *input;
  stream->output = *output;
  stream->is_idle = klass->is_idle && klass->is_idle(stream);
  stream->is_negotiated = TRUE;
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean keeps_caps(CifTransform *self) {
  g_autoptr(GstCaps) input = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SINK_PAD(self));
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SRC_PAD(self));
  g_autoptr(GstCaps) next =
      input ? CIF_TRANSFORM_GET_CLASS(self)->choose_output(self, input, &self->stream.input, NULL)
            : NULL;
  return current && next && gst_caps_is_subset(current, next);
}

/* 0 without scaling; otherwise whether the factor or downstream decides the size. */
static int scale_mode(const CifSettings *settings) {
  return settings->ops & CIF_OP_SCALE ? 1 + (settings->scale_factor > 0) : 0;
}

/* A tensor's caps do not say all about it, and negotiating is also what checks its settings. */
static gboolean keeps_output(CifTransform *self, const CifSettings *old, CifShape wanted) {
  const CifStream *stream = &self->stream;
  gboolean wants_same = memcmp(&wanted, &stream->wanted_shape, sizeof wanted) == 0 &&
                        scale_mode(old) == scale_mode(&stream->settings);
  if (stream->output.item_bytes == 0)
    return wants_same || keeps_caps(self);
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
  return wants_same && memcmp(&old->tensor, &stream->settings.tensor, sizeof old->tensor) == 0;
}

gboolean cif_transform_follow_settings(CifTransform *self, GError **error) {
  CifStream *stream = &self->stream;
  CifSettings old = stream->settings;
  stream->settings = read_settings(self, &stream->regions);
  // A spurious difference costs only a new plan.
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
  if (!stream->is_negotiated || memcmp(&old, &stream->settings, sizeof old) == 0)
    return TRUE;

  CifGeometry geometry;
  CifVideo input = stream->input, output = stream->output;
  gboolean is_valid = find_geometry(&geometry, stream, &input, &output, error);
  if (is_valid && keeps_output(self, &old, geometry.output))
    return put_in_force(self, geometry, &input, &output, error);
  GST_OBJECT_LOCK(self);
  stream->is_negotiated = FALSE;
  GST_OBJECT_UNLOCK(self);
  gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(self));
  return is_valid;
}

static gboolean has_whole_frames(const GstCaps *caps, GError **error) {
  const char *mode = gst_structure_get_string(gst_caps_get_structure(caps, 0), "interlace-mode");
  return g_strcmp0(mode, "alternate") != 0 ||
         cif_fail(error, CIF_ERROR_INPUT,
                  "With interlace-mode=alternate each buffer is one field, but this element takes "
                  "whole frames; put deinterlace before it");
}

static GstCaps *negotiate(CifTransform *self, GstCaps *caps, GError **error) {
  CifVideo input, output;
  CifGeometry geometry;
  if (!has_whole_frames(caps, &self->stream.refusal) ||
      !cif_video_from_caps(&input, caps, "input", error))
    return NULL;
  const CifTransformClass *klass = CIF_TRANSFORM_GET_CLASS(self);
  g_autoptr(GstCaps) chosen = klass->choose_output(self, caps, &input, &self->stream.refusal);
  if (!chosen)
    return NULL;
  if (!klass->read_output(self, chosen, &input, &output, error) ||
      !find_geometry(&geometry, &self->stream, &input, &output, error) ||
      !put_in_force(self, geometry, &input, &output, error))
    return NULL;
  return g_steal_pointer(&chosen);
}

static void warn_of_unused_levels(CifTransform *self) {
  CifStream *stream = &self->stream;
  g_autofree char *warning = g_steal_pointer(&stream->unused_levels);
  if (warning && !cif_format_uses_levels(&stream->input.format, &stream->output.format))
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", warning), (NULL));
}

/* Caps queries are answered below, so the base class calls this only to negotiate: from the
 * streaming thread, with fixed input caps, on a caps event or a reconfigure. */
GstCaps *cif_transform_negotiate(GstBaseTransform *transform, GstPadDirection direction,
                                 GstCaps *caps, GstCaps *filter) {
  CifTransform *self = CIF_TRANSFORM(transform);
  CifStream *stream = &self->stream;
  cif_frame_queue_drain(self->queue);
  GST_OBJECT_LOCK(self);
  stream->is_negotiated = FALSE;
  GST_OBJECT_UNLOCK(self);
  if (!stream->is_amid_frame)
    stream->settings = read_settings(self, &stream->regions);

  g_autoptr(GError) error = NULL;
  g_clear_error(&stream->refusal);
  GstCaps *output = negotiate(self, caps, &error);
  /* A flushing pad's queries fail, whatever downstream would take. */
  if (GST_PAD_IS_FLUSHING(transform->srcpad))
    g_clear_error(&stream->refusal);
  if (error)
    cif_delivery_fail(self, self->queue, error);
  if (!output)
    return gst_caps_new_empty();
  stream->has_reported_refusal = FALSE;
  warn_of_unused_levels(self);
  /* An animation may start from settings that do nothing, as a zoom does from 1. */
  stream->needs_pool |= !stream->is_idle || stream->settings.ops & CIF_OP_REDACT ||
                        gst_object_has_active_control_bindings(GST_OBJECT(self));
  gst_base_transform_set_passthrough(transform, !stream->needs_pool);
  return output;
}

gboolean cif_transform_accept_caps(GstBaseTransform *transform, GstPadDirection direction,
                                   GstCaps *caps) {
  g_autoptr(GstCaps) usable =
      cif_engine_pad_caps(&CIF_TRANSFORM(transform)->engine,
                          direction == GST_PAD_SINK ? transform->sinkpad : transform->srcpad);
  g_autoptr(GstCaps) overlaid = cif_caps_take_feature(caps, CIF_OVERLAY);
  /* Single fields are never offered. They are let in, so that they get an error with the cause. */
  g_autoptr(GstCaps) fields = cif_caps_take_feature(caps, GST_CAPS_FEATURE_FORMAT_INTERLACED);
  return gst_caps_can_intersect(caps, usable) || gst_caps_can_intersect(overlaid, usable) ||
         (direction == GST_PAD_SINK && gst_caps_can_intersect(fields, usable));
}

static gboolean starts_with_cuda(const GstCaps *caps) {
  return gst_caps_get_size(caps) > 0 &&
         gst_caps_features_contains(gst_caps_get_features(caps, 0), CIF_CUDA_MEMORY);
}

/* Levels are in the input's units, so a converter upstream must not be led to take a conversion
 * that uses them. What stays is grey that `white-level` can describe with no conversion. */
static void drop_formats_that_lose_levels(GstCaps *preferred, const CifSettings *settings) {
  if (settings->black_level == 0 && settings->white_level == 0)
    return;
  g_autoptr(GstStructure) grey = gst_structure_new_from_string(
      settings->white_level > G_MAXUINT8 ? CIF_RAW ",format={GRAY16_LE,GRAY16_BE}"
                                         : CIF_RAW ",format=GRAY8");
  for (guint i = gst_caps_get_size(preferred); i-- > 0;)
    if (settings->black_level > 0 ||
        !gst_structure_can_intersect(gst_caps_get_structure(preferred, i), grey))
      gst_caps_remove_structure(preferred, i);
}

/* The other side's formats come first, since they need no conversion, and then all others. */
static GstCaps *caps_for(CifTransform *self, GstPad *pad, GstCaps *beyond) {
  const CifTransformClass *klass = CIF_TRANSFORM_GET_CLASS(self);
  gboolean is_sink = GST_PAD_IS_SINK(pad), with_cuda = cif_engine_takes_cuda_memory(&self->engine);
  CifSettings settings = read_settings(self, NULL);
  GstCaps *unconverted = (is_sink ? klass->inputs_for : klass->outputs_for)(
      &settings, cif_transform_follows_tags(self), beyond);
  GstCaps *converted = cif_caps_in_any_format(unconverted);
  if (is_sink)
    drop_formats_that_lose_levels(unconverted, &settings);

  /* Input is best on the GPU already, unless it only passes through to system memory. */
  gboolean has_work = settings.ops || settings.direction != GST_VIDEO_ORIENTATION_IDENTITY;
  GstCaps *all = cif_caps_in_any_memory(unconverted, with_cuda,
                                        is_sink && (has_work || starts_with_cuda(beyond)));
  gst_caps_append(all, cif_caps_in_any_memory(converted, with_cuda, is_sink));
  return all;
}

/* Overlays only pass through, so a pad has their feature where the peer on the other side has. */
static GstCaps *caps_like_other_side(CifTransform *self, GstPad *pad) {
  GstPad *other = GST_PAD_IS_SINK(pad) ? self->parent.srcpad : self->parent.sinkpad;
  g_autoptr(GstCaps) usable = cif_engine_pad_caps(&self->engine, other);
  g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(other, NULL);
  g_autoptr(GstCaps) beyond = gst_caps_intersect_full(peer, usable, GST_CAPS_INTERSECT_FIRST);
  g_autoptr(GstCaps) all = caps_for(self, pad, beyond);

  g_autoptr(GstCaps) overlaid = cif_caps_take_feature(peer, CIF_OVERLAY);
  gst_caps_take(&beyond, gst_caps_intersect_full(overlaid, usable, GST_CAPS_INTERSECT_FIRST));
  if (!gst_caps_is_empty(beyond)) {
    g_autoptr(GstCaps) own = caps_for(self, pad, beyond);
    gst_caps_append(all, cif_caps_with_overlay(own));
  }

  g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(pad);
  return gst_caps_intersect_full(all, template, GST_CAPS_INTERSECT_FIRST);
}

GstCaps *cif_transform_query_caps(CifTransform *self, GstPad *pad, GstCaps *filter) {
  const CifTransformClass *klass = CIF_TRANSFORM_GET_CLASS(self);
  GstCaps *caps = (klass->query_caps ? klass->query_caps : caps_like_other_side)(self, pad);
  if (filter)
    gst_caps_take(&caps, gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST));
  return caps;
}
