/* Rewrites a SELECT statement so that the engine runs as much of it as pays. The new statement has
 * the same parameters, column names and rows. It reads paimon_rows (ext/query/rows/rows.h), and
 * holds for the schema as it is now. */
#pragma once

#include "ext/connection.h"

/* A bit for each of the first 64 results that is a Paimon table's column and a key of GROUP BY. A
 * filter on such a result can be applied to the table's scan. */
typedef struct group_keys {
  uint64_t integers;
  uint64_t strings;
  uint64_t times;
  size_t result_count; /* Of all the results. */
} group_keys;

typedef struct rewritten {
  char *sql;    /* NULL if the statement is best run as written. */
  char *report; /* What the engine takes over, or why it takes nothing. */
  group_keys keys;
} rewritten;

/* Any text may be given. It fails only for lack of memory or on an interrupt, and leaves other
 * errors for SQLite to report when the statement is prepared. Release `out` even after a failure.
 */
paimon_status rewrite_statement(rewritten *out, connection *c, const char *sql, paimon_error *err);
void rewritten_release(rewritten *result);
