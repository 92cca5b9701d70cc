/* ORDER BY and bounds on the rowid, where the engine can serve them. */
#pragma once

#include "ext/plan/pushdown.h"

/* Takes the statement's ORDER BY into `p`, whose terms are complete, if the engine's order is
 * SQLite's and costs less than a sort. `constants` has the terms' values where they are known. */
void ordering_choose(plan *p, const table *t, sqlite3_index_info *info, sqlite3_value **constants);

/* Gives the builder the plan's order, and the rowids that its terms leave. */
paimon_status ordering_apply(paimon_read_builder *builder, const pushdown *request,
                             paimon_error *err);
