/* Publishes a change set as the table's next snapshot.
 *
 * Commits are optimistic: they take no lock. An attempt reads the latest snapshot N, checks the
 * changes against it, writes manifests, and creates the file of snapshot N + 1 unless that exists.
 * If another writer created it first, a new attempt starts from the new latest snapshot. attempt.h
 * lists the steps.
 *
 * The commit fails with PAIMON_CONFLICT if other commits have invalidated the changes: for example,
 * if a file that it removes is gone or has lost more rows, if files would overlap in a level above
 * 0, or if a partition has a different number of buckets. */
#pragma once

#include "engine/write/commit/changes.h"
#include "engine/write/commit/overwrite.h"
#include "engine/write/commit/read_set.h"
#include "engine/write/writable.h"

typedef enum pm_commit_kind {
  /* Adds rows, renumbered if necessary to count as newer than what others committed meanwhile. The
   * snapshot says OVERWRITE if the commit also removes files or changes deletion vectors. */
  PM_COMMIT_APPEND,
  PM_COMMIT_COMPACT,
  PM_COMMIT_OVERWRITE,
} pm_commit_kind;

/* What to commit, and on which conditions. Everything that it points to must outlive the commit. */
typedef struct pm_commit_request {
  const pm_store *store;
  const pm_changes *changes;
  pm_commit_kind kind;
  const char *user; /* The job's name, stored in the snapshot; NULL for a random one. */
  int64_t identifier;
  bool even_if_empty;            /* Whether a snapshot is published although nothing changes. */
  const pm_overwrite *overwrite; /* For PM_COMMIT_OVERWRITE. */
  /* If `depends` is set, the rows were computed from what their buckets held in snapshot `since`,
   * and any later write to one of those buckets is a conflict. */
  bool depends;
  int64_t since;
  /* If `once` is set, it is a conflict if a snapshot after `once_since` has the same user and the
   * same or a higher identifier. This keeps a restarted job from committing the same rows twice. */
  bool once;
  int64_t once_since;
  /* If `copied` is set, the changes come from a serialized message, so another process may have
   * committed the same files in a snapshot after `copied_since`. That is a conflict. */
  bool copied;
  int64_t copied_since;
  /* What the transaction has read. It is a conflict if another commit has changed any of it. */
  const pm_reads *reads;
  size_t read_count;
  /* What Java's Snapshot.Operation calls the statement, such as WRITE or DELETE; or NULL. */
  const char *operation;
  /* Whether this is the compaction that follows a commit. That commit has passed the check in
   * strict_mode.c, so this one skips it. */
  bool follows_commit;
  /* Whether this is a compaction that makes the rows of the preceding commit visible. It then goes
   * ahead even if a streaming job is writing to the table (see owner.h). */
  bool completes_commit;
  /* An unpublished snapshot for the first attempt to build on, or NULL for the latest one. */
  const pm_snapshot *base;
} pm_commit_request;

typedef struct pm_commit_outcome {
  int64_t snapshot_id; /* 0 if none was published, as when there is nothing to change. */
  /* Whether a published snapshot refers to the new files, or might. If so, they must not be
   * deleted, even after a failure. */
  bool keep_files;
  bool as_staged; /* Whether the staged snapshot was published unchanged, with no retry. */
} pm_commit_outcome;

/* Returns a random commit user that starts with any `commit.user-prefix`, or NULL if memory runs
 * out. The caller frees it. */
char *pm_commit_user_new(const pm_store *store);

/* A commit that has written everything but its snapshot file. Readers cannot see it yet. */
typedef struct pm_staged pm_staged;

paimon_status pm_commit_stage(pm_staged **out, const pm_commit_request *request, paimon_error *err);
/* Gives the snapshot that is ready to publish, or NULL if none is. The caller releases it. */
paimon_status pm_staged_snapshot(pm_snapshot **out, const pm_staged *staged, paimon_error *err);
/* Publishes the snapshot, and stages again whenever another writer takes its id. Call it only once.
 * After a failure the caller discards the changes, unless `out->keep_files` is set. */
paimon_status pm_commit_publish(pm_commit_outcome *out, pm_staged *staged, paimon_error *err);
/* Deletes the files that staging wrote, unless they may have been published. Accepts NULL. */
void pm_staged_free(pm_staged *staged);
