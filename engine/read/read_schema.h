/* Works out which columns, and which parts of them, an Arrow schema selects from a table.
 *
 * The schema is first turned into a request: a ROW type whose field descriptions hold the map keys
 * or variant path that the Arrow metadata asks for, as in "keys:a,b". Serialized builders store
 * requests as JSON, so the syntax of those descriptions must not change. */
#pragma once

#include "engine/data/type/selection.h"

paimon_status pm_request_of_arrow(const paimon_type **out, pm_arena *arena,
                                  const struct ArrowSchema *schema, paimon_error *err);

/* Matches `request` against the fields of `row`. `*out` is never NULL, and borrows from both. */
paimon_status pm_request_resolve(const pm_selection **out, pm_arena *arena,
                                 const paimon_type *request, const paimon_type *row,
                                 paimon_error *err);
