/* The read of one table within a query: its filter, its splits, and its columns. */
#pragma once

#include "engine/exec/plan/query.h"
#include "engine/exec/source.h"

typedef struct pm_table_scan {
  pm_query *query;
  const paimon_source *source;
  /* What the query's own conditions ask of the table, or NULL. The builder keeps this filter. */
  paimon_predicate *filter;
  /* That filter together with tests for the keys of other tables, or NULL if there are none. */
  paimon_predicate *narrowed;
  paimon_scan *planned; /* For `filter`. */
  double stored_rows;
} pm_table_scan;

/* Makes the scan, and describes its variables to the query. */
paimon_status pm_table_scan_new(pm_table_scan **out, pm_query *query, const paimon_source *source,
                                paimon_error *err);
/* Adds a condition to the filter, and sets `*taken`, if the reader can test it exactly. */
paimon_status pm_table_scan_offer(bool *taken, pm_table_scan *scan, const paimon_expr *condition,
                                  paimon_error *err);
/* Call it after the last offer. It finds the splits. */
paimon_status pm_table_scan_plan(pm_table_scan *scan, paimon_error *err);
/* Sets the estimates for its variables, from the statistics of the planned files. */
void pm_table_scan_estimate(const pm_table_scan *scan);

/* Lets the scan skip rows whose `column` is not among the values of the variable `key` in
 * `collect` (engine/exec/source.h). */
paimon_status pm_table_scan_narrow(pm_table_scan *scan, const pm_variable_info *column,
                                   pm_operator *collect, size_t key, paimon_error *err);

paimon_status pm_table_scan_push(pm_table_scan *scan, const pm_variable_set *wanted,
                                 pm_operator *next, paimon_error *err);
/* Opens a cursor instead. The scan must not have been narrowed. */
paimon_status pm_table_scan_open(pm_table_cursor **out, pm_table_scan *scan,
                                 const pm_variable_set *wanted, pm_operator *next,
                                 paimon_error *err);
