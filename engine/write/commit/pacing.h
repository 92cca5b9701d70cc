/* Leaves a streaming job room to commit between our commits.
 *
 * Java gives up, and so restarts its job, when other commits have overtaken its own eleven times.
 * Our commits are much quicker than its, so a loop of them would win every time. Java doubles its
 * wait after each loss, from 10 ms to about 6 s. So one of its tries falls into any pause that is
 * somewhat longer than the burst of commits before it.
 *
 * The pauses follow from the snapshots alone, so all of our writers keep them at the same time. */
#pragma once

#include "engine/write/commit/owner.h"

/* Waits if `latest` ends a burst of commits that may be keeping an active owner from making its
 * own. `owners` must be up to date with `latest`. */
paimon_status pm_pause_for_owners(pm_owners *owners, const pm_store *store,
                                  const pm_snapshot *latest, paimon_error *err);
