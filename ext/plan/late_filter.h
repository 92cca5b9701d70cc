/* Hands a sort back to SQLite if SQLite would filter the rows after the engine has sorted them.
 *
 * xBestIndex is not told of conditions such as x % 1000 = 0 or a < b, nor of the tables that follow
 * ours in a join. If they leave few rows, it is much cheaper for SQLite to sort just those. xFilter
 * can see them in the bytecode, and has the statement planned again (replan.h) without our sort. If
 * the application could notice that, the engine sorts after all, which gives the same rows. */
#pragma once

#include "ext/plan/plan.h"

/* For xFilter: returns SQLITE_OK if the scan may go ahead. `text` is the plan's idxStr. */
int late_filter_check(table *t, plan *p, const char *text, sqlite3_value **values);
