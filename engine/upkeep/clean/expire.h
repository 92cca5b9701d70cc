/* Expires old snapshots, and deletes the files that only they needed. */
#pragma once

#include "engine/upkeep/clean/sweep.h"

/* Expires the snapshots that the table's options allow, unless `write-only` is set. Errors are
 * ignored, since the commit has succeeded. paimon_table_expire reports them. */
void pm_expire_after_commit(const pm_store *store);

/* Gives the tags of the sweep's branch that are older than the retention time stored in them. */
paimon_status pm_find_expired_tags(pm_names *out, pm_sweep *sweep, paimon_error *err);
/* Gives the consumers (saved positions of streaming readers) that have not advanced for
 * `consumer.expiration-time`. `*needed` is the oldest snapshot that the rest need, or INT64_MAX. */
paimon_status pm_find_expired_consumers(pm_names *out, int64_t *needed, pm_sweep *sweep,
                                        paimon_error *err);
