/* Costs for $changes. They are no estimates: they make SQLite choose the plans that keep the
 * stream's promises. */
#pragma once

#include "ext/table/table.h"

/* Replaces the cost in `info`, whose constraints have been claimed, if `t` is a stream. */
void stream_cost_apply(const table *t, sqlite3_index_info *info);
