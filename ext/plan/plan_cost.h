/* What SQLite is told that a plan costs, and how many rows it gives. Costs are in rows handed to
 * SQLite by a scan. */
#pragma once

#include "ext/plan/plan.h"

/* Of finding the rows of a key. Many lookups give way to a join index, so each costs little. */
enum { LOOKUP_COST = 10 };

/* For a plan that does not fix the primary key. `constants` has NULL where a term has none. */
void plan_cost_estimate(sqlite3_index_info *info, const table *t, const plan *p,
                        sqlite3_value **constants);
