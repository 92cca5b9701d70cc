/* Turns a condition on a table's columns into a predicate, with which a reader skips partitions,
 * files and pages, and decodes the other columns only for matching rows. */
#pragma once

#include "engine/exec/plan/query.h"

/* Gives a predicate that holds for exactly the rows in which `condition` is true, or NULL if there
 * is none. The caller frees it. */
paimon_status pm_scan_predicate(paimon_predicate **out, const pm_query *query,
                                const paimon_source *source, const paimon_expr *condition,
                                paimon_error *err);
