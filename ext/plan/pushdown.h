/* Turns a plan, and the values of its terms, into a read builder of the engine. */
#pragma once

#include "ext/plan/comparison.h"

typedef struct pushdown {
  const table *table;
  const paimon_table *opened;
  const size_t *positions; /* Each declared column's position in `opened`. */
  const plan *plan;
  sqlite3_value **values; /* Each term's value, or NULL where that is not known. */
  uint16_t required;      /* Only terms that have all of these TERM_ flags are pushed. */
  bool writes_paimon; /* Whether the statement writes a Paimon table; see ext/values/rounding.h. */
} pushdown;

/* Makes a builder with the filter, the table's `shard` option and the interrupt callback. Unless
 * NULL, `*is_lookup` tells whether the filter seeks a key that varies by outer row, as in a
 * join. */
paimon_status pushdown_builder(paimon_read_builder **out, bool *is_lookup, const pushdown *request,
                               paimon_error *err);
/* Plans the same read, to find the files that it would open. The caller frees `*out`. */
paimon_status pushdown_plan(paimon_scan **out, const pushdown *request, paimon_error *err);

/* Whether each pushed term makes a predicate. Some do not, for some values or in some statements.
 * An error counts as no. */
bool pushdown_uses_all(const pushdown *request);
