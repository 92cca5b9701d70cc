/* Where a decimal may become one of SQLite's numbers. A read may round far behind the point, but
 * never loses a digit before it. A statement that writes a Paimon table takes no rounded decimal at
 * all: it is exact, or fails and names decimals=text. */
#pragma once

#include "ext/plan/plan.h"

/* What one cursor knows about its statement. Zero-initialised is ready. */
typedef struct rounding_guard {
  const table *table;
  plan *plan;
  bool writes_paimon; /* The table has decimals, and the statement writes a Paimon table. */
  /* A bit for each text decimal, modulo 64, that SQLite will compare as a number. */
  uint64_t meets_numbers;
  bool knows_numbers;
  long_numbers numbers;
} rounding_guard;

/* For xFilter. Fails if SQLite has rounded the value of a term, or is about to. */
paimon_status rounding_start(rounding_guard *guard, const table *t, plan *p, sqlite3_value **values,
                             paimon_error *err);
/* Call it before SQLite is given a decimal that has a `loss`, or any decimal if `writes_paimon`. */
paimon_status rounding_check_read(rounding_guard *guard, size_t column, const cell *value,
                                  paimon_error *err);

/* For xUpdate, after `real` has become the last row of `builder`, a decimal of `type`. The error is
 * the reason alone. */
paimon_status rounding_check_stored(table *t, const paimon_type *type, paimon_builder *builder,
                                    sqlite3_value *real, paimon_error *err);
