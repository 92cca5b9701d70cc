/* Time travel: finds a snapshot by its id, tag, commit time or watermark (event time reached). */
#pragma once

#include "engine/meta/history/branch.h"

/* Gives the snapshot that the `scan.*` options select, or NULL if they select none. The caller
 * releases it. */
paimon_status pm_travel(pm_snapshot **out, const pm_branch *branch, const pm_options *options,
                        paimon_error *err);

/* Loads a snapshot by its id. If it does not exist, the error says which ones do. */
paimon_status pm_travel_to_id(pm_snapshot **out, const pm_branch *branch, int64_t id,
                              paimon_error *err);
/* Gives the last snapshot that was committed at or before `millis`, or NULL. */
paimon_status pm_travel_to_time(pm_snapshot **out, const pm_branch *branch, int64_t millis,
                                paimon_error *err);

/* Gives the last snapshot whose schema id is at most `schema_id`, or NULL. `*expired` is set if
 * there is none now, but there may have been one among the expired snapshots. */
paimon_status pm_travel_to_schema(pm_snapshot **out, bool *expired, const pm_branch *branch,
                                  int64_t schema_id, paimon_error *err);

/* Parses milliseconds since 1970, or an ISO time, which is in UTC unless it has an offset. */
paimon_status pm_travel_parse_time(int64_t *out, const char *text, paimon_error *err);

/* Whether scan.mode is from-snapshot or from-timestamp. The selected snapshot or time is then where
 * a stream of changes starts, rather than the state to read. */
bool pm_travel_names_a_start(const pm_options *options);
