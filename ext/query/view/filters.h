/* Passes the filters of the statement that reads a paimon_query table on to the table's SELECT, as
 * SQLite does for a view. SQLite still tests each row, so a filter may always be left out. */
#pragma once

#include "ext/query/rewrite/rewrite.h"

/* Asks for the values of the constraints on `keys`, and lists those at the end of idxStr. */
paimon_status filters_choose(sqlite3_index_info *info, group_keys keys, paimon_error *err);

/* Makes a condition from xFilter's arguments, or NULL if none is sure to mean the same inside the
 * SELECT. Free it with sqlite3_free. */
paimon_status filters_condition(char **out, const char *plan_text, group_keys keys, int count,
                                sqlite3_value **values, paimon_error *err);

/* A SELECT of the rows of `sql` that meet the condition. With `only_marks`, it has all the rows,
 * and the condition as one more result. It is NULL if memory runs out. */
char *filters_apply(const char *sql, size_t column_count, const char *condition, bool only_marks);
