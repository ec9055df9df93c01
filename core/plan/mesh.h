/* Makes the mesh for a lens and a perspective. */
#pragma once

#include "core/geometry/geometry.h"
#include "core/plan/plan.h"

/* For a plane whose samples lie on `from` in the input, and on `to` in the rectified picture. It is
 * the coarsest that keeps positions within 1/128 of a sample. The plan keeps its nodes. */
CifMesh cif_mesh_new(CifPlan *plan, const CifOptics *optics, CifGrid from, CifGrid to);
