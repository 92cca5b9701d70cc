/* Translates one SQL comparison into a predicate of the engine, following SQLite's rules for
 * affinity and order. */
#pragma once

#include "ext/plan/plan.h"

typedef struct operand {
  sqlite3 *db;
  const paimon_table *opened;
  size_t position;
  const paimon_type *type;
  form shown;
  /* Whether the statement writes a Paimon table. SQLite sees a long decimal rounded to a double,
   * and could so change the wrong rows. We then compare decimals by all their digits if we can. */
  bool writes_paimon;
} operand;

/* Whether the connection compares text by its UTF-8 bytes, as the engine does. */
bool is_utf8(sqlite3 *db);

/* Makes a predicate that holds for every row that SQLite would accept. If the term is marked
 * TERM_OMITTED, SQLite will not recheck rows, and the predicate is exact. `*out` is NULL if no row
 * can be ruled out. */
paimon_status comparison_predicate(paimon_predicate **out, const operand *column, const term *t,
                                   sqlite3_value *value, paimon_error *err);

typedef struct rowid_range {
  int64_t start;
  int64_t end; /* The first rowid after the range. */
} rowid_range;

/* Narrows `range` to the rowids for which `rowid op value` holds. `op` is =, <, <=, > or >=. */
paimon_status comparison_narrow_rowids(rowid_range *range, sqlite3 *db, int op,
                                       sqlite3_value *value, paimon_error *err);
