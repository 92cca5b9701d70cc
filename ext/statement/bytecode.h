/* What only the EXPLAIN of a running statement shows. Each function prepares that statement anew,
 * so callers ask seldom and keep the answer. SQLite does not promise the form of its bytecode; the
 * tests check it on each version that they run on. */
#pragma once

#include "ext/host.h"

/* Whether the statement, or a trigger that it fires, changes a virtual table. */
paimon_status bytecode_writes_virtual_table(bool *out, sqlite3_stmt *statement, paimon_error *err);

/* False only if the statement and its triggers surely neither update nor delete rows of `vtab`,
 * which is the table `name` in `schema`. */
bool bytecode_may_edit(sqlite3_stmt *statement, const sqlite3_vtab *vtab, const char *schema,
                       const char *name);

/* About the calls of xFilter that have one idxStr; the masks have a bit for each argument. */
typedef struct in_loops {
  bool has_call;
  bool other_call_loops; /* Whether a call with another idxStr has an argument from a loop. */
  uint32_t looped;       /* These come from a loop over the rows of an IN. */
  /* Of those, the ones whose loop is over rows that were gathered for another test of that IN, with
   * more columns than this call takes. SQLite then repeats rows, or reads the wrong column. It does
   * so in the last pass of a RIGHT JOIN. */
  uint32_t misread;
} in_loops;

paimon_status bytecode_find_in_loops(in_loops *out, sqlite3_stmt *statement, const char *plan_text,
                                     paimon_error *err);
