/* Choosing a snapshot of the past. */
#pragma once

#include "engine/meta/history/branch.h"

/* The snapshot that the `scan.*` options ask for, which the caller releases; NULL if they ask for
 * none. */
paimon_status pm_travel(pm_snapshot **out, const pm_branch *branch, const pm_options *options,
                        paimon_error *err);

/* A snapshot by id; if it is gone, the error says which ones remain. */
paimon_status pm_travel_to_id(pm_snapshot **out, const pm_branch *branch, int64_t id,
                              paimon_error *err);
/* The last snapshot committed at or before `millis`, or NULL. */
paimon_status pm_travel_to_time(pm_snapshot **out, const pm_branch *branch, int64_t millis,
                                paimon_error *err);

/* The last snapshot whose schema id is at most `schema_id`, or NULL. `*expired` says whether it is
 * NULL although there may have been one. */
paimon_status pm_travel_to_schema(pm_snapshot **out, bool *expired, const pm_branch *branch,
                                  int64_t schema_id, paimon_error *err);

/* Epoch milliseconds, or ISO text, which is in UTC unless it has an offset. */
paimon_status pm_travel_parse_time(int64_t *out, const char *text, paimon_error *err);

/* Whether scan.mode makes the chosen snapshot or time the start of a table's changes, and not their
 * end. */
bool pm_travel_names_a_start(const pm_options *options);
