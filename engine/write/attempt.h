/* One try at a commit, on top of the snapshot that was the latest when it began. Its steps are in
 * schema_check.c, conflicts.c, delta.c, indexes.c and confirm.c; commit.c runs them. */
#ifndef PAIMON_WRITE_ATTEMPT_H
#define PAIMON_WRITE_ATTEMPT_H

#include "engine/write/commit.h"
#include "engine/write/records.h"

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
} pm_attempt;

static inline size_t pm_attempt_bucket_count(const pm_attempt *attempt) {
  return PM_ITEM_COUNT(attempt->buckets, pm_changed_bucket);
}

/* Whether the commit is an overwrite that replaces this partition. */
bool pm_attempt_replaces(const pm_attempt *attempt, pm_slice partition);

/* Gives the id of the table's latest schema, and fails if the commit's files do not suit it. */
paimon_status pm_attempt_check_schema(int64_t *latest_id, const pm_attempt *attempt,
                                      paimon_error *err);
/* Fills `partitions`, `live` and `buckets`, puts the DELETEs in `delta`, and finds conflicts. */
paimon_status pm_attempt_survey(pm_attempt *attempt, paimon_error *err);
/* Gives the added files their final sequence numbers, levels and row ids, and puts them in `delta`.
 */
paimon_status pm_attempt_add_files(pm_attempt *attempt, paimon_error *err);
/* Writes the hash indexes and deletion vectors that change, and gives the index manifest. */
paimon_status pm_attempt_write_indexes(pm_manifest_name *out, pm_attempt *attempt,
                                       paimon_error *err);

/* After the snapshot has been published: fails if its id may have been free only
 * because others used it and it expired, while the request was on its way. */
paimon_status pm_attempt_confirm(pm_attempt *a, paimon_error *err);
/* In the attempt's memory; NULL when there is none left. */
const char *pm_attempt_snapshot_path(pm_attempt *attempt, int64_t id);

/* Whether a file's keys overlap another's. Malformed keys count as overlapping. */
bool pm_keys_overlap(const paimon_type *key, const pm_data_file *a, const pm_data_file *b);

#define pm_conflict(err, ...) pm_fail(err, PAIMON_CONFLICT, __VA_ARGS__)

#endif
