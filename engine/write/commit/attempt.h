/* One attempt at a commit, on top of the snapshot that was the latest when the attempt began.
 * commit.c runs the steps below in order, and starts again if another writer publishes first. */
#pragma once

#include "engine/base/unique.h"
#include "engine/write/commit/commit.h"
#include "engine/write/commit/owner_rules.h"
#include "engine/write/commit/partition_set.h"

/* A snapshot property by which strict mode (strict_mode.c) recognises our own earlier commits. Java
 * uses the commit user for that, but each of our batch commits has a new one. The value is the id
 * of the context that committed, and the value of `commit.last-safe-snapshot`. */
#define PM_STRICT_PROPERTY "sqlite-paimon.strict-writer"

typedef struct pm_changed_bucket {
  pm_slice partition;
  int32_t bucket;
  pm_buffer staying; /* Of pm_live_file: the existing files that the commit does not remove. */
  pm_buffer added;   /* Of pm_entry. */
  pm_buffer hashes;  /* Of `const pm_key_hashes *`. */
  pm_buffer touched; /* Of `const pm_touched *`. */
} pm_changed_bucket;

typedef struct pm_attempt {
  const pm_commit_request *request;
  const pm_store *store;
  const pm_snapshot *latest; /* NULL in an empty table. */
  int64_t id;                /* The id that the new snapshot will have. */
  pm_changes made;       /* Files that this attempt writes, to delete if it fails; and its arena. */
  pm_changes superseded; /* The request's files that are unneeded once we have published. */
  pm_buffer scratch;

  pm_partitions partitions; /* The partitions of `buckets`. */
  pm_live live;        /* The latest snapshot's files in those partitions, if a check needs them. */
  pm_map copied_names; /* The added files' names, to detect a message committed twice. */
  pm_map bucket_numbers;      /* From a partition and bucket to its position in `buckets`. */
  pm_buffer buckets;          /* Of pm_changed_bucket. */
  pm_buffer delta;            /* Of pm_entry: the new manifest entries, DELETEs before ADDs. */
  const char *delta_manifest; /* The first manifest written for `delta`, or NULL. */
  int64_t next_row_id;
  const char *strict_mark; /* The value of PM_STRICT_PROPERTY, or NULL outside strict mode. */

  pm_uuid uuid;   /* Stored in the snapshot, so that we can recognise it as this attempt's. */
  pm_buffer text; /* The snapshot file's content; empty if there is nothing to publish. */
} pm_attempt;

/* ---- The steps ---- */

/* schema_check.c: gives the id of the latest schema, and fails if the new files do not fit it. */
paimon_status pm_attempt_check_schema(int64_t *latest_id, const pm_attempt *attempt,
                                      paimon_error *err);
/* file_conflicts.c: groups the changes by bucket, which fills `partitions` and `buckets`. */
paimon_status pm_attempt_group_changes(pm_attempt *attempt, paimon_error *err);
/* concurrent_commits.c: checks the request against what others have committed meanwhile. */
paimon_status pm_attempt_check_concurrent(pm_attempt *attempt, paimon_error *err);
/* strict_mode.c: makes the check that `commit.last-safe-snapshot` asks for. */
paimon_status pm_attempt_check_strict_mode(pm_attempt *attempt, paimon_error *err);
/* file_conflicts.c: checks the changes against the live files, and puts the DELETEs in `delta`. */
paimon_status pm_attempt_check_files(pm_attempt *attempt, paimon_error *err);
/* new_files.c: gives the added files their final sequence numbers, levels and row ids, and puts the
 * ADDs in `delta`. */
paimon_status pm_attempt_add_files(pm_attempt *attempt, paimon_error *err);
/* index_files.c: writes the hash indexes and deletion vectors that change, and gives the name of
 * the index manifest. pm_attempt_write_snapshot calls this. */
paimon_status pm_attempt_write_indexes(pm_manifest_name *out, pm_attempt *attempt,
                                       paimon_error *err);
/* snapshot_writer.c: writes the indexes and the manifests, and fills `uuid` and `text`. */
paimon_status pm_attempt_write_snapshot(pm_attempt *attempt, int64_t schema_id,
                                        const pm_owners *owners, paimon_error *err);
/* publish.c: publishes `text`. PAIMON_EXISTS means that another writer took the id, and that a new
 * attempt is safe. Sets `*keep_files` if the snapshot is in the table or may be. Java can overwrite
 * our snapshot file. Rapid commits skip the wait for that, unless `contended` says that other
 * writers have been seen. */
paimon_status pm_attempt_publish(bool *keep_files, pm_attempt *attempt, bool contended,
                                 paimon_error *err);

/* ---- What the steps share ---- */

static inline size_t pm_attempt_bucket_count(const pm_attempt *attempt) {
  return PM_ITEM_COUNT(attempt->buckets, pm_changed_bucket);
}

/* Whether the commit is an overwrite that replaces this partition. */
bool pm_attempt_overwrites(const pm_attempt *attempt, pm_slice partition);
/* Gives the commit's changes to a bucket, or NULL if it has none. */
paimon_status pm_attempt_find_bucket(pm_changed_bucket **out, pm_attempt *a, pm_slice partition,
                                     int32_t bucket, paimon_error *err);
/* Fails if the committed file `entry` is among those of a serialized message that we commit. */
paimon_status pm_attempt_check_not_added(const pm_attempt *a, const pm_entry *entry,
                                         paimon_error *err);
/* The commit kind that the snapshot records: APPEND, COMPACT or OVERWRITE. */
const char *pm_commit_kind_name(const pm_commit_request *request);

/* Calls `visit` with each file that the snapshot adds or deletes. */
typedef paimon_status (*pm_entry_visitor)(const pm_entry *entry, void *context, paimon_error *err);
paimon_status pm_delta_visit(const pm_store *store, const pm_snapshot *snapshot,
                             pm_entry_visitor visit, void *context, paimon_error *err);
/* Whether the snapshot only compacts, or only stores statistics (ANALYZE). */
bool pm_snapshot_changes_no_rows(const pm_snapshot *snapshot);
bool pm_snapshots_share_indexes(const pm_snapshot *a, const pm_snapshot *b);
/* Whether the key ranges of two files overlap. Malformed keys count as overlapping. */
bool pm_keys_overlap(const paimon_type *key, const pm_data_file *a, const pm_data_file *b);

#define pm_conflict(err, ...) pm_fail(err, PAIMON_CONFLICT, __VA_ARGS__)
