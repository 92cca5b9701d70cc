/* One SQL comparison as a predicate of the engine, by SQLite's rules of affinity and order. */
#ifndef PAIMON_EXT_COMPARISON_H
#define PAIMON_EXT_COMPARISON_H

#include "ext/plan.h"

typedef struct operand {
  sqlite3 *db;
  const paimon_table *opened;
  size_t position;
  const paimon_type *type;
  form shown;
} operand;

static inline bool is_null_test(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
}

/* A predicate that holds for every row that SQLite would accept, or NULL if nothing can be proved.
 * For NULL tests and for numeric columns it is exact. */
paimon_status comparison_predicate(paimon_predicate **out, const operand *column, const term *t,
                                   sqlite3_value *value, paimon_error *err);

#endif
