/* Works around wrong results that SQLite gives for a row-value IN, as in (a, b) IN (SELECT ...).
 *
 * xBestIndex is offered each column of such an IN as a plain equality, just like a parameter or a
 * join. If it uses one, SQLite loops over the IN's rows, and tests that column with the column's
 * own affinity and collation instead of the IN's. That is wrong when a TEXT column is compared with
 * a number, or when there is a COLLATE clause. ext/statement/bytecode.h describes a third fault.
 *
 * Only xFilter can detect these cases. It then has SQLite prepare the statement again and run it
 * from the start (replan.h). This time xBestIndex declines those columns. A
 * statement that cannot safely start over fails instead. */
#pragma once

#include "ext/plan/plan.h"

/* For xFilter: returns SQLITE_OK if the scan may go ahead. `text` is the plan's idxStr. */
int row_value_in_check(table *t, plan *p, const char *text, sqlite3_value **values);

/* The same for a module that would rather decline all its equalities than judge them. `possible`
 * has a bit for each of xFilter's arguments that may come from an IN. If the result is
 * SQLITE_SCHEMA, the module's next plans must leave those equalities to SQLite. */
int row_value_in_avoid(sqlite3_vtab *vtab, connection *c, const char *schema, const char *name,
                       const char *text, uint32_t possible);

/* For xBestIndex: whether equalities on the column must be left to SQLite. */
bool row_value_in_declines(const table *t, size_t column);
