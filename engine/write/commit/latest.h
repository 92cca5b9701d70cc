/* Finds the snapshot that a writer must build on, while others commit and expire snapshots. */
#pragma once

#include "engine/meta/history/branch.h"

/* Gives the snapshot with the highest id, or NULL in an empty table. Unlike a reader, this lists
 * the snapshots instead of trusting the LATEST hint. If the ids after a stale hint have a gap, a
 * commit that trusted it would land in the gap, below later snapshots that lack its rows. */
paimon_status pm_highest_snapshot(pm_snapshot **out, const pm_branch *branch, paimon_error *err);

/* Whether we committed `latest` within the last second, to a table with a long history. Listing the
 * snapshots for each of many rapid commits would take quadratic time, so only the first does. */
bool pm_snapshot_is_in_burst(const pm_snapshot *latest);

/* Decides whether to retry work that read `snapshot` (or NULL) and ended with `status`. If a file
 * was missing and there is a newer snapshot, another writer's expiry may have deleted the file.
 * This then returns the latest snapshot, which the caller releases. Otherwise it returns NULL. */
pm_snapshot *pm_snapshot_to_retry_with(paimon_status status, const pm_branch *branch,
                                       const pm_snapshot *snapshot);
/* Whether pm_snapshot_to_retry_with would give a snapshot. */
bool pm_was_overtaken(paimon_status status, const pm_branch *branch, const pm_snapshot *snapshot);

/* Writes the hint file LATEST or EARLIEST. Readers can do without hints, so a failure is
 * ignored. */
void pm_hint_write(const pm_branch *branch, const char *name, int64_t id);

/* Returns the path of a snapshot's file, or NULL if memory runs out. */
const char *pm_snapshot_path(pm_arena *arena, const pm_branch *branch, int64_t id);
/* Whether the snapshot's path is known to be of this kind. A failure to find out gives false. */
bool pm_snapshot_path_is(pm_path_kind kind, pm_arena *arena, const pm_branch *branch, int64_t id);
