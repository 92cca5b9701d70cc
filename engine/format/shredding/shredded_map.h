/* Reads maps with shared shredding, which stores a top-level MAP as a ROW. The ROW has a fixed
 * number of value columns, a list that says which key each of them holds in this row, and an
 * overflow map for the other keys. Keys are stored as ids into a dictionary in the file's
 * metadata. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/format/format.h"

typedef struct pm_shredded_map pm_shredded_map;

/* If the file shreds the MAP `column`, sets `*out` to a plan and `*stored` to the type to read.
 * Otherwise it sets neither. If only some keys are `wanted`, the maps will have no others, and
 * value columns without a wanted key are not read. */
paimon_status pm_shredded_map_plan(const pm_shredded_map **out, const paimon_type **stored,
                                   pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                   const pm_selection *wanted, paimon_error *err);
/* Appends every row of `stored` to a MAP vector. */
paimon_status pm_shredded_map_append(paimon_vector *maps, const pm_shredded_map *plan,
                                     const paimon_vector *stored, paimon_error *err);
