/* Pauses our commits now and then, so that a streaming job can get its own commit in.
 *
 * Java gives up and restarts its job once a commit has lost the race for a snapshot id eleven
 * times. Our commits are much quicker than Java's, so a loop of them would win every time. Java
 * doubles its wait after each loss, from 10 ms to about 6 s. So one of its retries falls into any
 * pause that is somewhat longer than the burst of commits before it.
 *
 * The pauses are computed from the snapshots alone, so all of our writers pause at the same
 * time. */
#pragma once

#include "engine/write/commit/owner.h"

/* Waits if `latest` ends a burst of commits during which an active owner has not committed.
 * `owners` must be up to date with `latest`. */
paimon_status pm_pause_for_owners(pm_owners *owners, const pm_store *store,
                                  const pm_snapshot *latest, paimon_error *err);
