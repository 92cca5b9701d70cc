/* The operator that sorts rows, or keeps the first few in some order. Rows that do not fit in the
 * memory budget go to a spill file. Rows that tie keep the order of their source. */
#pragma once

#include "engine/exec/operator.h"

typedef struct pm_sort_column {
  size_t variable; /* It has its domain's layout. */
  paimon_domain domain;
  bool is_descending;
} pm_sort_column;

typedef struct pm_sort_plan {
  /* The rows are sorted by the first `term_count` of these, which is at least 1. The others are
   * only carried along. No variable is listed twice. */
  const pm_sort_column *columns;
  size_t column_count;
  size_t term_count;
  int64_t limit; /* Negative for none. */
} pm_sort_plan;

paimon_status pm_sort_new(pm_operator **out, const pm_exec *exec, const pm_sort_plan *plan,
                          paimon_error *err);
/* After the last push, gives the next frame of sorted rows, or NULL at the end. It never declines.
 * The caller releases the frame. */
paimon_status pm_sort_next(paimon_vector **out, pm_operator *sort, paimon_error *err);
