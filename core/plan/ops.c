#include "core/plan/ops.h"

#include "core/plan/steps.h"

static bool always(const CifSettings *settings) {
  return true;
}

static bool expands(const CifSettings *settings) {
  return cif_settings_free_angle(settings) != 0 && settings->canvas == CIF_CANVAS_EXPAND;
}

static bool crops(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->crop.width != geometry->input.width ||
         geometry->crop.height != geometry->input.height;
}

static bool crops_top(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->crop.y != 0;
}

static bool negates(const CifSettings *settings, const CifGeometry *geometry) {
  return settings->ops & CIF_OP_NEGATE;
}

static bool blurs(const CifSettings *settings, const CifGeometry *geometry) {
  return settings->ops & CIF_OP_BLUR && settings->sigma > 0;
}

static bool orients_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->orientation.transpose || geometry->orientation.flip_y;
}

static bool orients(const CifSettings *settings, const CifGeometry *geometry) {
  return orients_rows(settings, geometry) || geometry->orientation.flip_x;
}

static bool rotates(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->angle != 0;
}

static bool scales(const CifSettings *settings, const CifGeometry *geometry) {
  return cif_geometry_scales(geometry) || geometry->output.width != geometry->rotated.width ||
         geometry->output.height != geometry->rotated.height;
}

static bool scales_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->scaled.height != geometry->rotated.height || geometry->scaled.y != 0;
}

static bool translates(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->offset_x != 0 || geometry->offset_y != 0;
}

static bool translates_rows(const CifSettings *settings, const CifGeometry *geometry) {
  return geometry->offset_y != 0;
}

/* Reflection's row also does `video-direction` and exact turns, which the geometry joins to it. */
const CifOpRow cif_ops[] = {
    {CIF_OP_REDACT, "redact", "Make boxes unreadable", NULL, NULL, NULL, cif_step_redact},
    {CIF_OP_CROP, "crop", "Remove edges", always, crops, crops_top, cif_step_crop},
    {CIF_OP_NEGATE, "negate", "Invert brightness and colour", NULL, negates, NULL, cif_step_negate},
    {CIF_OP_BLUR, "blur", "Gaussian blur", NULL, blurs, blurs, cif_step_blur},
    {CIF_OP_REFLECT, "reflect", "Mirror", NULL, orients, orients_rows, cif_step_orient},
    {CIF_OP_ROTATE, "rotate", "Turn about the centre", expands, rotates, rotates, cif_step_rotate},
    {CIF_OP_SCALE, "scale", "Resize", always, scales, scales_rows, cif_step_scale},
    {CIF_OP_TRANSLATE, "translate", "Move on the canvas", NULL, translates, translates_rows, NULL},
};

const int cif_n_ops = G_N_ELEMENTS(cif_ops);

bool cif_ops_resize(const CifSettings *settings) {
  CIF_FOR_EACH_OP (row) {
    if (settings->ops & row->op && row->resizes && row->resizes(settings))
      return true;
  }
  return false;
}

bool cif_ops_are_idle(const CifSettings *settings, const CifGeometry *geometry) {
  CIF_FOR_EACH_OP (row) {
    if (row->acts && row->acts(settings, geometry))
      return false;
  }
  return !cif_format_converts(&geometry->input_format, &geometry->output_format);
}

bool cif_ops_keep_rows(const CifSettings *settings, const CifGeometry *geometry) {
  CIF_FOR_EACH_OP (row) {
    if (row->mixes_rows && row->mixes_rows(settings, geometry))
      return false;
  }
  return true;
}
