/* Passes LIKE and GLOB to the engine, as long as they have SQLite's own meaning. */
#pragma once

#include "ext/plan/comparison.h"
#include "ext/query/bind/builtins.h"

/* Whether the operator, LIKE or GLOB, is the built-in one, and LIKE ignores case. If an application
 * replaces it later, or sets case_sensitive_like, SQLite plans its statements again. */
bool pattern_is_built_in(builtins *host, int op);
/* Whether SQLite can be told not to test the rows against this pattern again. */
bool pattern_may_be_omitted(sqlite3 *db, int op, sqlite3_value *literal);

/* Works like comparison_predicate, for a term that is marked TERM_PATTERN. */
paimon_status pattern_predicate(paimon_predicate **out, const operand *column, const term *t,
                                sqlite3_value *value, paimon_error *err);
