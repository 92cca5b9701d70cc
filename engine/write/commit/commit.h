/* Publishes a change set as the next snapshot.
 *
 * Each try starts from the latest snapshot, whatever the store's is. It is PAIMON_CONFLICT if a
 * file to remove or mask is gone or has another deletion vector than it was seen with, if files
 * would overlap in a level above 0, or if a partition has another number of buckets. */
#pragma once

#include "engine/write/commit/changes.h"
#include "engine/write/commit/overwrite.h"
#include "engine/write/commit/read_set.h"
#include "engine/write/writable.h"

typedef enum pm_commit_kind {
  /* New rows, which are renumbered if need be to follow those of every earlier commit. Recorded as
   * OVERWRITE if it removes or masks files. */
  PM_COMMIT_APPEND,
  PM_COMMIT_COMPACT,
  PM_COMMIT_OVERWRITE,
} pm_commit_kind;

/* All of it outlives the commit. */
typedef struct pm_commit_request {
  const pm_store *store;
  const pm_changes *changes;
  pm_commit_kind kind;
  const char *user; /* NULL for a random one. */
  int64_t identifier;
  bool even_if_empty;            /* Whether a snapshot is published although nothing changes. */
  const pm_overwrite *overwrite; /* For PM_COMMIT_OVERWRITE. */
  /* With `depends`, no commit after snapshot `since` may have written to a bucket that this one
   * adds to. With `once`, none after `once_since` may have this user and identifier, or a later
   * one. */
  bool depends;
  int64_t since;
  bool once;
  int64_t once_since;
  /* The added files may have been committed by another process, after snapshot `copied_since`. */
  bool copied;
  int64_t copied_since;
  /* No other commit may have changed what these have read. */
  const pm_reads *reads;
  size_t read_count;
  /* What Java's Snapshot.Operation calls the statement, such as WRITE or DELETE; or NULL. */
  const char *operation;
  /* Whether it is the compaction after a commit, which has passed the check of strict mode. */
  bool follows_commit;
  /* Whether that commit's rows are hidden until this one. No owner of the table then stops it. */
  bool completes_commit;
  /* A snapshot that is staged, for the first try to build on in the place of the latest; or NULL.
   */
  const pm_snapshot *base;
} pm_commit_request;

typedef struct pm_commit_outcome {
  int64_t snapshot_id; /* 0 if none was published, as when there is nothing to change. */
  /* Whether a snapshot names the files, or may. If so they must stay, even after a failure. */
  bool keep_files;
  bool as_staged; /* Whether the snapshot is the one that pm_staged_snapshot gave. */
} pm_commit_outcome;

/* A random commit user, after any commit.user-prefix. The caller frees it. NULL if memory runs out.
 */
char *pm_commit_user_new(const pm_store *store);

/* A commit with all but its snapshot written. */
typedef struct pm_staged pm_staged;

paimon_status pm_commit_stage(pm_staged **out, const pm_commit_request *request, paimon_error *err);
/* The snapshot that would be published now, for the caller to release; NULL if there is none. */
paimon_status pm_staged_snapshot(pm_snapshot **out, const pm_staged *staged, paimon_error *err);
/* Once only. After a lost race it stages anew. The caller discards the changes after a failure,
 * unless `keep_files`. */
paimon_status pm_commit_publish(pm_commit_outcome *out, pm_staged *staged, paimon_error *err);
/* Removes what staging wrote, unless that may have been published. Accepts NULL. */
void pm_staged_free(pm_staged *staged);
