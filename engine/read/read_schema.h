/* What an Arrow schema asks of a table's columns.
 *
 * It is first put as a request: a ROW in which a field's description says what its Arrow metadata
 * selects. That has a JSON form, which serialized builders hold, so the descriptions must keep
 * their spelling. */
#pragma once

#include "engine/data/type/selection.h"

paimon_status pm_request_of_arrow(const paimon_type **out, pm_arena *arena,
                                  const struct ArrowSchema *schema, paimon_error *err);

/* The selection that `request` makes of the fields of `row`; never NULL. It borrows from both. */
paimon_status pm_request_resolve(const pm_selection **out, pm_arena *arena,
                                 const paimon_type *request, const paimon_type *row,
                                 paimon_error *err);
