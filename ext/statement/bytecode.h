/* Answers questions about a running statement by reading its EXPLAIN listing. Each function
 * prepares the statement again, so callers should ask seldom and keep the answer. SQLite does not
 * promise the form of its bytecode; the tests check it on each version that they run on. */
#pragma once

#include "ext/host.h"

/* Whether the statement, or a trigger that it fires, changes a virtual table. */
paimon_status bytecode_writes_virtual_table(bool *out, sqlite3_stmt *statement, paimon_error *err);

/* False only if the statement and its triggers surely neither update nor delete rows of `vtab`,
 * which is the table `name` in `schema`. */
bool bytecode_may_edit(sqlite3_stmt *statement, const sqlite3_vtab *vtab, const char *schema,
                       const char *name);

/* How one result of a SELECT compares. */
typedef struct result_traits {
  const char *type;   /* A declared type that gives its affinity. It is empty for none. */
  char collation[32]; /* It is empty for BINARY. */
} result_traits;

/* Fills in `out` for each result of `query`, which need not be running. */
paimon_status bytecode_find_result_traits(result_traits *out, sqlite3_stmt *query,
                                          paimon_error *err);

/* What the bytecode shows about the calls of xFilter for one plan, identified by its idxStr. An IN
 * loop calls xFilter for each value of an IN. The masks have a bit for each argument. */
typedef struct in_loops {
  bool has_call;
  bool other_call_loops; /* Whether a call with another idxStr has an argument from an IN loop. */
  uint32_t looped;       /* The arguments that come from a loop over the rows of an IN. */
  /* The looped arguments that SQLite gets wrong. In the last pass of a RIGHT JOIN, it may loop over
   * a temporary table that it filled for another use of the same IN, and that has more columns than
   * this call takes. It then repeats rows, or reads the wrong column. */
  uint32_t misread;
} in_loops;

paimon_status bytecode_find_in_loops(in_loops *out, sqlite3_stmt *statement, const char *plan_text,
                                     paimon_error *err);
