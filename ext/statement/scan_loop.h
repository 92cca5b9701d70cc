/* Reads from a statement's bytecode what SQLite does with the rows of one of our plans. The remarks
 * at the top of bytecode.h apply here too. */
#pragma once

#include "ext/connection.h"

/* Conditions that SQLite tests for each row. */
typedef struct row_tests {
  int count;
  uint64_t columns; /* The columns that they read: column n is bit n % 64. */
} row_tests;

/* What the bytecode shows about the loops over a plan, which is identified by its idxStr. */
typedef struct scan_loop {
  bool has_call;
  bool has_other_call; /* Whether xFilter is called with another idxStr. */
  /* Whether a loop makes more tests than expected, or joins the rows with another table. */
  bool filters;
} scan_loop;

paimon_status scan_loop_find(scan_loop *out, sqlite3_stmt *statement, const char *plan_text,
                             row_tests expected, paimon_error *err);

/* Whether the statement may have returned a row, or called a function of the application's, by the
 * time that a loop over the plan first starts. An error counts as yes. */
bool scan_loop_may_follow_effects(connection *c, sqlite3_stmt *statement, const char *plan_text);

typedef struct min_call {
  uint32_t column;
  char collation[32];
} min_call;

/* Whether the statement's only loop over a virtual table is over the plan, and does nothing but
 * pass a column to an aggregate named min. If so, it fills in `out`. An error counts as no. With
 * several loops we could mistake one for another, since EXPLAIN may choose other plans than are
 * running. */
bool scan_loop_only_feeds_min(min_call *out, sqlite3_stmt *statement, const char *plan_text);
