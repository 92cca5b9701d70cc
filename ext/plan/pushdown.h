/* A plan and its values as a read of the engine. */
#pragma once

#include "ext/plan/comparison.h"

typedef struct pushdown {
  const table *table;
  const paimon_table *opened;
  const size_t *positions; /* Of the declared columns in `opened`. */
  const plan *plan;
  sqlite3_value **values; /* One for each term. */
  uint16_t required;      /* Only terms with these uses are pushed. */
  bool writes_paimon; /* Whether the statement writes a Paimon table; see ext/values/rounding.h. */
} pushdown;

/* A builder with the filter, the table's shard and the connection's interrupt. `is_lookup`, if not
 * NULL, says whether the plan's lookup term narrowed it. */
paimon_status pushdown_builder(paimon_read_builder **out, bool *is_lookup, const pushdown *request,
                               paimon_error *err);
/* The files that such a read would open. The caller frees `*out`. */
paimon_status pushdown_plan(paimon_scan **out, const pushdown *request, paimon_error *err);
int64_t stored_rows_of(const paimon_scan *planned);
