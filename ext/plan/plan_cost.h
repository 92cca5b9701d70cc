/* Estimates a plan's cost and its number of rows for SQLite's planner. The unit of cost is one row
 * that a scan returns to SQLite. */
#pragma once

#include "ext/plan/plan.h"

/* The cost of finding the rows of one primary key. It is set low, because a join that does many
 * such lookups switches to a cheaper join index as it runs. */
enum { LOOKUP_COST = 10 };

/* Fills in the estimates for a plan that does not fix the whole primary key. `constants` has each
 * term's value, or NULL where that is not known. It also sets the plan's `stored_rows`. */
void plan_cost_estimate(sqlite3_index_info *info, const table *t, plan *p,
                        sqlite3_value **constants);
/* A lower bound on the average number of rows that share one value of the column, from the
 * manifests. It is 0 if they do not tell, or if the table has partitions and so may have many. */
double plan_cost_rows_per_value(const table *t, size_t column);
/* Replaces the cost for the system table $changes. Call it after choosing the constraints. */
void plan_cost_for_changes(const table *t, sqlite3_index_info *info);
