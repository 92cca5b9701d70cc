/* The compactions that follow a commit: one that makes its rows visible, where level 0 is hidden,
 * and one that is merely due.
 *
 * Java's streaming readers take a commit's records from its own snapshot, unmerged, so the rows
 * cannot be lifted in that snapshot. The next best is to prepare the second snapshot before the
 * first is published. A failure then leaves nothing, and the two appear within a moment. */
#pragma once

#include "engine/base/interrupt.h"
#include "engine/write/commit/commit.h"

typedef struct pm_follow_up pm_follow_up;

/* For the staged commit of `request`, which outlives `*out`. The caller frees `*out` even after a
 * failure, and otherwise makes the calls below in their order. */
paimon_status pm_follow_up_stage(pm_follow_up **out, const pm_commit_request *request,
                                 const pm_staged *staged, paimon_error *err);
/* Publishes what was prepared, if the commit was published `as_staged`. */
void pm_follow_up_publish(pm_follow_up *follow_up, bool as_staged);
/* Makes the rows visible, if that has not done so. */
paimon_status pm_follow_up_reveal(pm_follow_up *follow_up, paimon_error *err);
/* Compacts what is due, unless the table is write-only or a streaming job owns it. `interrupt` does
 * not stop a compaction that a changelog waits for. */
paimon_status pm_follow_up_compact(pm_follow_up *follow_up, pm_interrupt interrupt,
                                   paimon_error *err);
/* Accepts NULL. */
void pm_follow_up_free(pm_follow_up *follow_up);

/* Makes the rows of all commits so far visible, unless the table is made to leave them waiting. */
paimon_status pm_reveal_latest(const pm_store *store, paimon_error *err);
