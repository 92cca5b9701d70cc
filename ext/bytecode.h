/* What only the EXPLAIN of a running statement shows. Each function prepares that statement anew,
 * so callers ask seldom and keep the answer. SQLite does not promise the form of its bytecode; the
 * tests check it on each version that they run on. */
#ifndef PAIMON_EXT_BYTECODE_H
#define PAIMON_EXT_BYTECODE_H

#include "ext/host.h"

/* Whether the statement, or a trigger that it fires, changes a virtual table. */
paimon_status bytecode_writes_virtual_table(bool *out, sqlite3_stmt *statement, paimon_error *err);

/* Finds the calls of xFilter whose idxStr is `plan_text`. `*found` says whether there is one, and
 * `*arguments` gets a bit for each of their arguments that comes from a loop over an IN. */
paimon_status bytecode_find_in_loops(bool *found, uint32_t *arguments, sqlite3_stmt *statement,
                                     const char *plan_text, paimon_error *err);

#endif
