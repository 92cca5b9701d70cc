/* Passes ORDER BY and bounds on the rowid to the engine, where it can serve them. */
#pragma once

#include "ext/plan/pushdown.h"

/* Puts the statement's ORDER BY into `p` if the engine's order is the same as SQLite's and costs
 * less than a sort. Fill in `p->terms` first. `constants` has each term's value, or NULL if
 * unknown. */
void ordering_choose(plan *p, const table *t, sqlite3_index_info *info, sqlite3_value **constants);

/* Whether SQLite orders the values of this type as the engine does. Different long decimals may be
 * shown as one double. SQLite would then expect those rows in the order of the next ORDER BY term,
 * so such a column can only be the last term. */
bool ordering_is_alike(const table *t, const paimon_type *type, bool is_last);

/* Gives the builder the range of rowids that the plan's constraints allow, and the plan's order
 * unless that takes a sort (sorting.h). */
paimon_status ordering_apply(paimon_read_builder *builder, const pushdown *request,
                             paimon_error *err);
