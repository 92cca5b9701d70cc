/* Finds the snapshot that a writer must build on, while others commit and expire snapshots. */
#pragma once

#include "engine/meta/history/branch.h"

/* Gives the snapshot with the highest id, or NULL in an empty table. Readers trust the hint file
 * LATEST, but this lists the snapshots. If the hint is stale and the ids after it have a gap, a
 * commit that trusted it would take an id in the gap, and later snapshots would hide its rows. */
paimon_status pm_highest_snapshot(pm_snapshot **out, const pm_branch *branch, paimon_error *err);

/* Whether this library committed `latest` within the last second, to a table with a long history.
 * The next commit then skips listing the snapshots, which would make a loop of them quadratic. */
bool pm_snapshot_is_in_burst(const pm_snapshot *latest);

/* Decides whether to retry work that read `snapshot` (or NULL) and ended with `status`. If a file
 * was missing and there is a newer snapshot, another writer's expiry may have deleted the file.
 * This then returns the latest snapshot, which the caller releases. Otherwise it returns NULL. */
pm_snapshot *pm_snapshot_to_retry_with(paimon_status status, const pm_branch *branch,
                                       const pm_snapshot *snapshot);
/* Whether a failure with `status` may be due to another writer's expiry, as described above. */
bool pm_was_overtaken(paimon_status status, const pm_branch *branch, const pm_snapshot *snapshot);

/* Writes the hint file LATEST or EARLIEST. Readers can do without hints, so a failure is
 * ignored. */
void pm_hint_write(const pm_branch *branch, const char *name, int64_t id);

/* Whether snapshot `id`'s path is of this `kind`, such as a file or absent. False on an error. */
bool pm_snapshot_path_is(pm_path_kind kind, pm_arena *arena, const pm_branch *branch, int64_t id);
