/* Follows snapshots to the files that they refer to, either to make those candidates for deletion
 * or to mark them as needed. Metadata that cannot be read is an error, because it could refer to
 * any file. The exception is a missing changelog, which Java deletes even while a tag refers to
 * it. */
#pragma once

#include "engine/upkeep/clean/candidates.h"

/* Selects files of a snapshot, as bits. */
enum {
  PM_FILES_METADATA = 1,   /* Lists, manifests, indexes and statistics. */
  PM_FILES_LIVE = 2,       /* The data files that a reader of the snapshot sees. */
  PM_FILES_ADDED = 4,      /* The data files that its commit added. */
  PM_FILES_DELETED = 8,    /* The data files that its commit removed. */
  PM_FILES_MENTIONED = 16, /* The data files in any entry of its manifests, live or not. */
  PM_FILES_CHANGELOG = 32, /* Its changelog files, with their list and manifests. */
};

/* Marks as needed the snapshot's files that the PM_FILES_ bits in `which` select. */
paimon_status pm_keep_files(pm_sweep *sweep, const pm_snapshot *snapshot, int which,
                            paimon_error *err);
/* Makes the files that `which` selects candidates for deletion. */
paimon_status pm_add_candidates_of(pm_sweep *sweep, const pm_snapshot *snapshot, int which,
                                   paimon_error *err);

/* Limits what pm_keep_referenced looks at. A zeroed one includes every snapshot and tag. */
typedef struct pm_keep_scope {
  int64_t first_snapshot; /* The sweep's own branch is read from this id; INT64_MAX for none. */
  pm_names except_tags;   /* Tags of the sweep's own branch that are skipped. */
  bool whole_manifests;   /* Whether to keep every file that a manifest mentions, live or not. */
  bool is_repeat; /* Whether an earlier call has marked files, which must all stay marked. */
} pm_keep_scope;

/* Marks the files that the snapshots and tags of all branches need. A second call reads only the
 * snapshots and tags that are new. */
paimon_status pm_keep_referenced(pm_sweep *sweep, pm_keep_scope scope, paimon_error *err);

/* Fails if the branch keeps changelogs of expired snapshots. We do not read those to learn which
 * files they need, and so could delete such files. */
paimon_status pm_refuse_old_changelog(pm_sweep *sweep, const pm_branch *branch, paimon_error *err);

/* Gives the table's branches, with main first. */
paimon_status pm_all_branches(pm_branch **out, size_t *count, pm_sweep *sweep, paimon_error *err);
