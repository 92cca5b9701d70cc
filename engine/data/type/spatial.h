/* The types GEOMETRY and GEOGRAPHY. Their values are Well-Known Binary, which we pass on as it is
 * stored. So we treat such a type as an unbounded VARBINARY, with its real name in `spatial`. */
#pragma once

#include "engine/data/type/tokens.h"
#include "engine/data/type/type.h"

bool pm_spatial_is_named(pm_slice word);

/* Parses what follows that name: nothing, `(crs)`, or for GEOGRAPHY also `(crs, algorithm)`. */
paimon_status pm_spatial_parse(const paimon_type **out, pm_parser *p, pm_slice word);

/* We only read these types. This fails if a column of `row` is or holds one, with a message that
 * starts with `action` and names the type and the column. */
paimon_status pm_spatial_refuse(const paimon_type *row, const char *action, paimon_error *err);
