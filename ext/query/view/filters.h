/* Passes the filters of the statement that reads a paimon_query table on to the table's SELECT, as
 * SQLite does for a view. SQLite still tests each row, so a filter may always be left out. */
#pragma once

#include "ext/query/rewrite/rewrite.h"

enum { MOST_FILTERS = 16 };

/* Asks for the values of the constraints on `keys`, and of the equalities that an index can serve
 * (row_index.h), and lists them at the end of idxStr. Without `takes_equalities`, it leaves out
 * every equality but those with a literal. */
paimon_status filters_choose(sqlite3_index_info *info, group_keys keys, bool takes_equalities,
                             paimon_error *err);

/* A plan's equalities whose values are not literals. */
typedef struct equalities {
  size_t count;
  size_t columns[MOST_FILTERS];
  size_t arguments[MOST_FILTERS]; /* Their places among xFilter's arguments. */
} equalities;

equalities filters_equalities(const char *plan_text, int argument_count);

/* Makes a condition from xFilter's arguments, or NULL if none is sure to mean the same inside the
 * SELECT. Free it with sqlite3_free. */
paimon_status filters_condition(char **out, const char *plan_text, group_keys keys, int count,
                                sqlite3_value **values, paimon_error *err);

/* A SELECT of the rows of `sql` that meet the condition. With `only_marks`, it has all the rows,
 * and the condition as one more result. It is NULL if memory runs out. */
char *filters_apply(const char *sql, size_t column_count, const char *condition, bool only_marks);
