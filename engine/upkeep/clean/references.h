/* Follows snapshots to the files that they name. Any metadata that cannot be read is an error, but
 * for an absent changelog, which Java removes even from under a tag. */
#pragma once

#include "engine/upkeep/clean/sweep.h"

/* Which of a snapshot's files are meant. */
enum {
  PM_FILES_METADATA = 1, /* Lists, manifests, indexes and statistics. */
  PM_FILES_LIVE = 2,
  PM_FILES_ADDED = 4, /* By its delta. */
  PM_FILES_DELETED = 8,
  PM_FILES_MENTIONED = 16, /* By any line of its manifests. */
  PM_FILES_CHANGELOG = 32, /* With its list and manifests. */
};

paimon_status pm_keep_files(pm_sweep *sweep, const pm_snapshot *snapshot, int which,
                            paimon_error *err);
paimon_status pm_offer_files(pm_sweep *sweep, const pm_snapshot *snapshot, int which,
                             paimon_error *err);

/* What the table holds on to, beyond what the caller keeps itself. */
typedef struct pm_holders {
  int64_t own_from;     /* The first snapshot of the sweep's branch to count; INT64_MAX for none. */
  pm_names but_tags;    /* Tags of that branch that do not count. */
  bool whole_manifests; /* Keep every file that is mentioned, live or not. */
} pm_holders;

/* Keeps what the tags and snapshots of all branches need. A second call adds what is new. */
paimon_status pm_keep_held(pm_sweep *sweep, pm_holders holders, paimon_error *err);

/* Refuses a branch with changelog that has outlived its snapshots. */
paimon_status pm_refuse_old_changelog(pm_sweep *sweep, const pm_branch *branch, paimon_error *err);

/* The table's branches, with main first. */
paimon_status pm_all_branches(pm_branch **out, size_t *count, pm_sweep *sweep, paimon_error *err);
