/* Reads Paimon's "shared shredding" layout, which stores a top-level MAP as a ROW. The ROW has a
 * fixed number of value columns, a list that says which key each of them holds in this row, and an
 * overflow map for other keys. Keys are stored as ids into a dictionary in the file's metadata. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/format/format.h"

typedef struct pm_shredded_map pm_shredded_map;

/* If the file shreds the MAP `column`, sets `*out` to a plan and `*stored` to the type to read.
 * Otherwise it sets neither. If `wanted` lists keys, the maps will have only those, and value
 * columns that never hold one of them are not read. */
paimon_status pm_shredded_map_plan(const pm_shredded_map **out, const paimon_type **stored,
                                   pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                   const pm_selection *wanted, paimon_error *err);
/* Rebuilds a map from each row of `stored`, and appends it to `maps`. */
paimon_status pm_shredded_map_append(paimon_vector *maps, const pm_shredded_map *plan,
                                     const paimon_vector *stored, paimon_error *err);
