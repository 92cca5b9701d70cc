/* Passes ORDER BY and bounds on the rowid to the engine, where it can serve them. */
#pragma once

#include "ext/plan/pushdown.h"

/* Puts the statement's ORDER BY into `p` if the engine's order is the same as SQLite's and costs
 * less than a sort. Fill in `p->terms` first. `constants` has each term's value, or NULL if
 * unknown. */
void ordering_choose(plan *p, const table *t, sqlite3_index_info *info, sqlite3_value **constants);

/* Gives the builder the plan's ORDER BY, and the range of rowids that its constraints allow. */
paimon_status ordering_apply(paimon_read_builder *builder, const pushdown *request,
                             paimon_error *err);
