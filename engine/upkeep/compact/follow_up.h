/* The two compactions that may follow a commit. The first makes its rows visible, in a table whose
 * level 0 is hidden from readers. The second does what the table's options say is due.
 *
 * The first needs its own snapshot, because Java's streaming readers expect the commit's snapshot
 * to hold the new records unmerged. We prepare both snapshots before publishing either. If that
 * fails, nothing is published; otherwise the two appear in quick succession. */
#pragma once

#include "engine/base/interrupt.h"
#include "engine/write/commit/commit.h"

typedef struct pm_follow_up pm_follow_up;

/* Prepares the first compaction for the staged commit of `request`, which must outlive `*out`. The
 * caller then makes the calls below in their order. */
paimon_status pm_follow_up_stage(pm_follow_up **out, const pm_commit_request *request,
                                 const pm_staged *staged, paimon_error *err);
/* Publishes the prepared compaction. Drops it instead if `as_staged` is false, which means that the
 * commit was retried, and so did not publish the snapshot that the compaction builds on. */
void pm_follow_up_publish(pm_follow_up *follow_up, bool as_staged);
/* Makes the commit's rows visible, unless pm_follow_up_publish has done so. */
paimon_status pm_follow_up_reveal(pm_follow_up *follow_up, paimon_error *err);
/* Runs the second compaction, unless `write-only` is set or another program's streaming job writes
 * to the table. `interrupt` does not stop a compaction that has to produce a changelog. */
paimon_status pm_follow_up_compact(pm_follow_up *follow_up, pm_interrupt interrupt,
                                   paimon_error *err);
/* Accepts NULL. */
void pm_follow_up_free(pm_follow_up *follow_up);

/* Makes the rows of all commits so far visible, unless the table's options leave that to a separate
 * compaction. */
paimon_status pm_reveal_latest(const pm_store *store, paimon_error *err);
