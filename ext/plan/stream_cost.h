/* The costs of plans for the system table $changes. They are not estimates. They make SQLite choose
 * a plan that returns changes in order, and that notices when some have expired. */
#pragma once

#include "ext/table/table.h"

/* If `t` is a $changes table, replaces the cost in `info`. Call it after choosing the
 * constraints. */
void stream_cost_apply(const table *t, sqlite3_index_info *info);
