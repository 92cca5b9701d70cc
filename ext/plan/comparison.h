/* One SQL comparison as a predicate of the engine, by SQLite's rules of affinity and order. */
#pragma once

#include "ext/plan/plan.h"

typedef struct operand {
  sqlite3 *db;
  const paimon_table *opened;
  size_t position;
  const paimon_type *type;
  form shown;
  bool writes_paimon; /* Then a decimal is compared by all its digits wherever that can be done. */
} operand;

/* Whether the connection compares text by its UTF-8 bytes, as the engine does. */
bool is_utf8(sqlite3 *db);

/* A predicate that holds for every row that SQLite would accept, or NULL if nothing can be proved.
 * For a term that SQLite omits it is exact. */
paimon_status comparison_predicate(paimon_predicate **out, const operand *column, const term *t,
                                   sqlite3_value *value, paimon_error *err);

typedef struct rowid_range {
  int64_t start;
  int64_t end; /* Excluded. */
} rowid_range;

/* Narrows `range`, but keeps every rowid for which the comparison, an equality or a bound, holds.
 */
paimon_status comparison_narrow_rowids(rowid_range *range, sqlite3 *db, int op,
                                       sqlite3_value *value, paimon_error *err);
