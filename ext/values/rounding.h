/* Checks the places where SQLite could round a decimal by converting it to a double.
 *
 * A query may round digits far after the decimal point, but never loses a digit before it. A
 * statement that writes a Paimon table may not round a decimal at all. Where a rule would be
 * broken, the statement fails with the advice to use decimals=text. */
#pragma once

#include "ext/plan/plan.h"

/* What one cursor knows about its statement. Start with all zeros. */
typedef struct rounding_guard {
  const table *table;
  plan *plan;
  bool writes_paimon; /* The table has decimals, and the statement writes a Paimon table. */
  /* Columns with decimals=text that SQLite may compare as numbers: column n is bit n % 64. */
  uint64_t meets_numbers;
  bool knows_numbers;
  long_numbers numbers;
} rounding_guard;

/* False only if no running statement writes a Paimon table, so that decimals may be rounded. */
bool rounding_may_be_refused(const connection *c);

/* For xFilter. Fails if SQLite has rounded the value of one of the plan's terms, or is about to. */
paimon_status rounding_start(rounding_guard *guard, const table *t, plan *p, sqlite3_value **values,
                             paimon_error *err);
/* For xColumn. Call it for each decimal with a `loss`, or for every one if `writes_paimon`. */
paimon_status rounding_check_read(rounding_guard *guard, size_t column, const cell *value,
                                  paimon_error *err);

/* For xUpdate. Call it after appending `real` to `builder`, whose decimals are of `type`. The error
 * gives only the reason; the caller adds the column and the value. */
paimon_status rounding_check_stored(table *t, const paimon_type *type, paimon_builder *builder,
                                    sqlite3_value *real, paimon_error *err);
