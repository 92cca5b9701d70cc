/* One try at a commit, on top of the snapshot that was the latest when it began. Its steps are in
 * schema_check.c, conflicts.c, history.c, delta.c, indexes.c, snapshot_writer.c and confirm.c;
 * commit.c runs them. */
#pragma once

#include "engine/base/unique.h"
#include "engine/write/commit/commit.h"
#include "engine/write/commit/owner_rules.h"
#include "engine/write/files/records.h"

/* In strict mode, Java knows a job's own commits by their user. Each of our batch commits has a new
 * user, so this property of the snapshot names the context that made it, and its safe snapshot. */
#define PM_STRICT_PROPERTY "sqlite-paimon.strict-writer"

/* A bucket that the commit changes. */
typedef struct pm_changed_bucket {
  pm_slice partition;
  int32_t bucket;
  pm_buffer staying; /* Of pm_live_file: those that it has, and that the commit does not remove. */
  pm_buffer added;   /* Of pm_entry. */
  pm_buffer hashes;  /* Of `const pm_key_hashes *`. */
  pm_buffer touched; /* Of `const pm_touched *`. */
} pm_changed_bucket;

typedef struct pm_attempt {
  const pm_commit_request *request;
  const pm_store *store;
  const pm_snapshot *latest; /* NULL in an empty table. */
  int64_t id;                /* Of the snapshot to be. */
  pm_changes made;           /* Owns the files of this try, and its memory. */
  pm_changes superseded;     /* Owns the request's files that this try does without. */
  pm_buffer scratch;

  pm_partitions partitions;
  pm_live live;        /* The latest snapshot's files, in those partitions at least. */
  pm_map copied_names; /* Of the added files, if the request is `copied`. */
  pm_map bucket_numbers;
  pm_buffer buckets;          /* Of pm_changed_bucket. */
  pm_buffer delta;            /* Of pm_entry: the DELETEs, then the ADDs. */
  const char *delta_manifest; /* One of those that hold it, once written; NULL if it is empty. */
  int64_t next_row_id;
  const char *strict_mark; /* For PM_STRICT_PROPERTY; NULL unless in strict mode. */

  pm_uuid uuid;
  pm_buffer text; /* The snapshot; empty if there is nothing to publish. */
} pm_attempt;

static inline size_t pm_attempt_bucket_count(const pm_attempt *attempt) {
  return PM_ITEM_COUNT(attempt->buckets, pm_changed_bucket);
}

/* Whether the commit is an overwrite that replaces this partition. */
bool pm_attempt_replaces(const pm_attempt *attempt, pm_slice partition);

/* Gives NULL if the commit leaves the bucket alone. */
paimon_status pm_attempt_find_bucket(pm_changed_bucket **out, pm_attempt *a, pm_slice partition,
                                     int32_t bucket, paimon_error *err);
/* Fails if the entry, which is in the table, is for a file that a copied message adds. */
paimon_status pm_attempt_check_not_added(const pm_attempt *a, const pm_entry *entry,
                                         paimon_error *err);

/* Gives the id of the table's latest schema, and fails if the commit's files do not suit it. */
paimon_status pm_attempt_check_schema(int64_t *latest_id, const pm_attempt *attempt,
                                      paimon_error *err);
/* Fills `partitions`, `live` and `buckets`, puts the DELETEs in `delta`, and finds conflicts. */
paimon_status pm_attempt_load_files(pm_attempt *attempt, paimon_error *err);
/* The part of that survey which looks at others' commits, once `partitions` and `buckets` are full.
 */
paimon_status pm_attempt_check_history(pm_attempt *attempt, paimon_error *err);
/* Gives the added files their final sequence numbers, levels and row ids, and puts them in `delta`.
 */
paimon_status pm_attempt_add_files(pm_attempt *attempt, paimon_error *err);
/* Writes the hash indexes and deletion vectors that change, and gives the index manifest. */
paimon_status pm_attempt_write_indexes(pm_manifest_name *out, pm_attempt *attempt,
                                       paimon_error *err);
/* Writes the indexes and the manifests, and fills `uuid` and `text`. */
paimon_status pm_attempt_write_snapshot(pm_attempt *attempt, int64_t schema_id,
                                        const pm_owners *owners, paimon_error *err);

/* Just before publishing: PAIMON_EXISTS if the attempt no longer builds on the latest snapshot. */
paimon_status pm_attempt_check_still_latest(pm_attempt *a, paimon_error *err);
/* After a failure to publish that leaves the outcome open: sets `*ours` by what the table has under
 * the attempt's id, and returns false if that cannot be read. */
bool pm_attempt_find_outcome(bool *ours, const pm_attempt *a);
/* After publishing: fails unless the snapshot is part of the table's history. PAIMON_EXISTS means
 * that it never was and has been taken back, and PAIMON_CONFLICT that another has replaced it.
 * `contended` says that other writers have been seen. */
paimon_status pm_attempt_confirm(pm_attempt *a, bool contended, paimon_error *err);
/* In the attempt's memory; NULL when there is none left. */
const char *pm_attempt_snapshot_path(pm_attempt *attempt, int64_t id);

/* APPEND, COMPACT or OVERWRITE. */
const char *pm_commit_kind_name(const pm_commit_request *request);

/* Calls `visit` with each file that the snapshot adds or deletes. */
typedef paimon_status (*pm_entry_visitor)(const pm_entry *entry, void *context, paimon_error *err);
paimon_status pm_delta_visit(const pm_store *store, const pm_snapshot *snapshot,
                             pm_entry_visitor visit, void *context, paimon_error *err);
/* Whether the snapshot is of a kind that commits no new or changed row. */
bool pm_snapshot_changes_no_rows(const pm_snapshot *snapshot);
bool pm_snapshots_share_indexes(const pm_snapshot *a, const pm_snapshot *b);

/* Whether a file's keys overlap another's. Malformed keys count as overlapping. */
bool pm_keys_overlap(const paimon_type *key, const pm_data_file *a, const pm_data_file *b);

#define pm_conflict(err, ...) pm_fail(err, PAIMON_CONFLICT, __VA_ARGS__)
