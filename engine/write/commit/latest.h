/* Finds the snapshot that a writer must build on, while others commit and expire snapshots. */
#pragma once

#include "engine/meta/history/branch.h"

/* The snapshot with the highest id, or NULL in an empty table. Readers trust the LATEST hint if no
 * snapshot follows it directly; a commit that did so could land in a gap, under later snapshots. */
paimon_status pm_highest_snapshot(pm_snapshot **out, const pm_branch *branch, paimon_error *err);

/* Whether `latest` is one of a rapid series of our own commits to a long history. Listing the
 * snapshots for each of those would make the series quadratic, and its first commit has done so. */
bool pm_snapshot_is_in_burst(const pm_snapshot *latest);

/* For work on `snapshot`, which may be NULL, that ended with `status`. If a file was missing and
 * the table has moved on, another's expiry may have taken the file: this then gives the latest
 * snapshot, for the caller to try again with and release. Otherwise it gives NULL. */
pm_snapshot *pm_snapshot_to_retry_with(paimon_status status, const pm_branch *branch,
                                       const pm_snapshot *snapshot);
/* Whether pm_snapshot_to_retry_with would give a snapshot. */
bool pm_was_overtaken(paimon_status status, const pm_branch *branch, const pm_snapshot *snapshot);

/* Writes the hint LATEST or EARLIEST. Readers do without hints, so a failure is passed over. */
void pm_hint_write(const pm_branch *branch, const char *name, int64_t id);
