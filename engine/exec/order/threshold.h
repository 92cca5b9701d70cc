/* While a read looks for the first few rows in some order, the threshold is a value of the first
 * key that enough rows are known to reach. No row beyond it is wanted, so it serves as a filter. */
#pragma once

#include "engine/data/predicate/predicate.h"

/* It is a shared object (engine/base/object.h), and thread-safe. */
typedef struct pm_threshold pm_threshold;

/* A threshold takes at most about this much memory for each wanted row. */
enum { PM_THRESHOLD_ROW_BYTES = 300 };

/* The order is that of a paimon_sort_key, and `limit` rows are wanted, which is at least 1. */
paimon_status pm_threshold_new(pm_threshold **out, size_t column, paimon_layout layout,
                               bool is_descending, size_t limit, paimon_error *err);

/* Tightens the threshold by some of these values, whose rows have not been offered before. */
paimon_status pm_threshold_offer(pm_threshold *threshold, const paimon_vector *values,
                                 paimon_error *err);
/* Keeps the threshold but forgets the rows that were offered, so that they may be offered again.
 * No other thread may be using the threshold. */
void pm_threshold_restart(pm_threshold *threshold);

/* Makes a filter for the rows that reach the threshold as it is now, or that come within `margin`
 * of it in an integer column. It is NULL if there is no threshold yet. */
paimon_status pm_threshold_filter(const pm_predicate **out, pm_arena *arena,
                                  pm_threshold *threshold, pm_int128 margin, paimon_error *err);
/* Makes a filter that tightens with the threshold. Unlike other filters it may pass a value and
 * later reject it, so it must not be used below a merge, which needs all records of a key. */
paimon_status pm_threshold_running_filter(const pm_predicate **out, pm_arena *arena,
                                          pm_threshold *threshold, paimon_error *err);
