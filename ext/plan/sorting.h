/* Has the engine sort, for an ORDER BY, a GROUP BY or a max() whose order the files do not have.
 *
 * SQLite does not show us conditions such as f(x) = 1, and tests them only after we have sorted. So
 * the engine sorts only where that is likely to save much, and xFilter may yet hand the sort back
 * to SQLite (late_filter.h). */
#pragma once

#include "ext/plan/pushdown.h"
#include "paimonlite/sys/sorted.h"

/* Whether the engine can sort by `p->order` just as SQLite would. */
bool sorting_is_possible(const plan *p, const table *t);

/* If the engine should sort by `p->order`, marks the plan so, asks SQLite for the LIMIT and adds to
 * the estimated cost. Returns whether it did. `constants` is as for ordering_choose. */
bool sorting_choose(plan *p, const table *t, sqlite3_index_info *info, sqlite3_value **constants);

/* Whether the table is large, and its first rows do not show that these declared columns have few
 * combinations of values. There are from 1 to MOST_ORDER_TERMS of them. */
bool sorting_may_find_many_keys(const table *t, const size_t *columns, size_t count);
/* How many of a large table's first rows share their values in the columns, or 0 if very few do. */
size_t sorting_rows_per_key(const table *t, const size_t *columns, size_t count);

/* Sets the keys and the expected rows of `out`, for a plan that sorts. `keys` has room for
 * MOST_ORDER_TERMS, and `out` then points to it. */
paimon_status sorting_request(paimon_sort_request *out, paimon_sort_key *keys,
                              const pushdown *request, paimon_error *err);
