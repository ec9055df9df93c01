#include "cuda/kernels/warp/tiles.h"

#include "core/geometry/geometry.h"
#include "core/plan/reach.h"
#include "cuda/schedule/tables.h"

CifMeshTiling cif_mesh_tiling_add(GByteArray *tables, const CifPass *pass) {
  const CifMesh *mesh = &pass->warp.mesh;
  CifRect picture = {0, 0, pass->picture.width, pass->picture.height};
  CifMeshTiling tiling = {
      .nodes = cif_tables_add(tables, mesh->nodes, sizeof(CifNode) * mesh->columns * mesh->rows),
      .width = 1,
      .rows = 1};
  if (mesh->bits < CIF_MIN_TILED_MESH_BITS)
    return tiling;
  int width = CIF_WARP_TILE_WIDTH(cif_pixel_bytes(pass->target.layout));
  int columns = cif_divide_up(pass->window.width, width),
      rows = cif_divide_up(pass->window.height, CIF_WARP_TILE_ROWS);
  tiling.corners = cif_tables_add(tables, NULL, sizeof(CifPatchCorner) * columns * rows);
  CifPatchCorner *corners = (CifPatchCorner *)(tables->data + tiling.corners);
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      CifRect reach = cif_warp_reach(
          pass, (CifRect){x * width, y * CIF_WARP_TILE_ROWS, width, CIF_WARP_TILE_ROWS});
      /* A tile that is all fill gets a patch below the picture, and may reach as far as it likes.
       */
      if (cif_rect_intersect(reach, picture).width == 0)
        reach = (CifRect){.y = picture.height};
      *corners++ = (CifPatchCorner){reach.x, reach.y};
      tiling.width = MAX(tiling.width, reach.width);
      tiling.rows = MAX(tiling.rows, reach.height);
    }
  return tiling;
}
