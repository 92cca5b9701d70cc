/* Keeps (a, b) IN (SELECT ...) right.
 *
 * xBestIndex is offered each column of such an IN as a plain equality, just like a parameter or a
 * join. If it claims one, SQLite loops over the IN's rows and tests that column with the column's
 * own affinity and collation, not with the IN's. That is wrong when a TEXT column meets a number,
 * or when a COLLATE takes part; ext/statement/bytecode.h describes a third fault. Only xFilter can
 * see these. It then returns SQLITE_SCHEMA, upon which SQLite prepares the statement again and runs
 * it from the start, and this time xBestIndex declines those columns. A statement that cannot
 * safely start over fails instead. */
#pragma once

#include "ext/plan/plan.h"

/* For xFilter, whose result code it gives. `text` is the plan's idxStr. */
int row_value_in_check(table *t, plan *p, const char *text, sqlite3_value **values);

/* For xBestIndex. */
void row_value_in_note_planning(connection *c);
bool row_value_in_declines(const table *t, size_t column);
