/* Shared shredding: a top-level MAP stored as a ROW. That has a fixed number of value columns, a
 * list that says which key each of them holds in this row, and a map for the rest. Keys are ids
 * into a dictionary in the file's metadata. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/format/format.h"

typedef struct pm_shredded_map pm_shredded_map;

/* If the file stores the MAP `column` this way, sets both results; otherwise neither. If only some
 * keys are `wanted`, the maps will have no others, and columns that hold none are left out. */
paimon_status pm_shredded_map_plan(const pm_shredded_map **out, const paimon_type **stored,
                                   pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                   const pm_selection *wanted, paimon_error *err);
/* Appends every row of `stored` to a MAP vector. */
paimon_status pm_shredded_map_append(paimon_vector *maps, const pm_shredded_map *plan,
                                     const paimon_vector *stored, paimon_error *err);
