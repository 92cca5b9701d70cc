/* The state of a paimon_write, which turns rows into data files for a commit.
 *
 * add_rows.c routes each row to the buffer of its bucket, flush.c writes buffers to files when
 * memory runs short, and prepare.c makes the commit message. A "view" (edit/view.c) is a table
 * handle that also shows the uncommitted rows, so that the caller can read, update and delete them.
 *
 * Each bucket numbers the rows written to it from 0. The first rows are in files, and the rest in
 * its buffer. A "mark" is a savepoint: a bucket records its row count when it first changes after
 * one. No file spans a mark, so rolling back only deletes whole files and truncates buffers.
 *
 * In a table with no primary key, a deleted row is recorded as a position in a committed file, or
 * as a row number of a bucket, which stays valid when the row moves from the buffer to a file. */
#pragma once

#include "engine/scan/overlay.h"
#include "engine/write/buffered.h"
#include "engine/write/files/data_writer.h"
#include "engine/write/job_queue.h"
#include "engine/write/route/router.h"
#include "engine/write/write_builder.h"
#include "paimonlite/sys/budget.h"

/* A data file as a view sees it, with a deletion vector for the rows that the write has deleted. */
typedef struct pm_listed {
  pm_live_file file;    /* This struct holds the reference to `file.deletions`. */
  int64_t first_row;    /* For a new file, the number of its first row in the bucket. */
  size_t deleted_count; /* How many deletions the vector reflects: see pm_listed_update. */
} pm_listed;

/* A segment holds the rows `start` to `end` of a bucket, either in files or as an in-memory copy (a
 * "run") that views can read. Views share it, so it is reference-counted (engine/base/object.h). */
typedef struct pm_segment {
  pm_object object;
  int64_t start;
  int64_t end;
  pm_changes changes;
  pm_buffer listed; /* Of pm_listed. It is filled when it is first needed. */
  const pm_footer *run;

  bool open; /* Whether its last file is unfinished, so that the next flush can continue it. */

  /* The members below belong to the segment's flush jobs until those have finished. */
  pm_job_series series;
  pm_data_writer *data;
  pm_data_writer *changelog;
} pm_segment;

typedef struct pm_partition {
  size_t index;         /* Its position in pm_pending.partitions. */
  pm_slice name;        /* The partition's values, as a BinaryRow. */
  int32_t bucket_count; /* The number of buckets to hash into, or 0 if that is not fixed. */
  bool rescaled;        /* Whether its committed files have a different number of buckets. */
  int32_t first_writer;
  pm_assigner *assigner;
  pm_buffer buckets; /* Of `pm_bucket *`, indexed by 2 * number + keeps_row_ids. */
  pm_buffer stored;  /* Of pm_live_file: its committed files. */
  pm_buffer masked;  /* Of `pm_masked *`: those that the write deletes rows from. */
  bool is_stale;     /* Whether it is in pm_pending.stale. */
} pm_partition;

typedef struct pm_bucket {
  pm_partition *partition;
  /* With `bucket = -2` (postpone), this is the bucket that a compaction will move the rows to.
   * Their files are written to the postpone bucket. */
  int32_t number;
  bool keeps_row_ids; /* Whether it is only for updated rows that keep their row ids. */
  int64_t first_sequence;
  int64_t rows;          /* How many rows have been written to it. */
  int64_t flushed;       /* How many of those have left the buffer. */
  paimon_vector *buffer; /* The other rows, with the columns that pm_buffered describes, or NULL. */
  size_t bytes;
  pm_buffer segments; /* Of `pm_segment *`: the flushed rows. */
  pm_buffer runs;     /* Of `pm_segment *`: copies of buffered rows, the longest first. */
  pm_buffer deleted;  /* Of int64_t: the numbers of its deleted rows. */
  pm_buffer hashes;   /* Of uint32_t: the hashes of its keys, in a dynamic-bucket table. */
  pm_buffer history;  /* Its sizes at the marks: see marks.c. */
  bool retracts;      /* Whether the buffer may hold a delete or update-before record. */
  pm_map removed;     /* The keys whose buffered delete must not be merged with a later insert. */

  /* The set of keys in the bucket, which speeds up paimon_write_contains. */
  pm_map keys;
  bool has_keys;
  int64_t keys_end; /* How many of the bucket's rows `keys` reflects. */
  int64_t probes;

  size_t incoming; /* Scratch space for distributing a batch among the buckets. */
} pm_bucket;

/* A committed file from which the write deletes rows. */
typedef struct pm_masked {
  pm_listed listed;
  pm_buffer deleted; /* Of int64_t: the positions of the deleted rows. */
  pm_buffer history; /* Its sizes at the marks: see marks.c. */
  pm_partition *partition;
} pm_masked;

/* The files of the write's snapshot. It is reference-counted (engine/base/object.h). */
typedef struct pm_snapshot_files {
  pm_object object;
  pm_live live;
  bool is_indexed; /* Whether `index` has been built, which the first view does. */
  pm_partition_index index;
} pm_snapshot_files;

/* The write's uncommitted work. Preparing a commit empties it. */
typedef struct pm_pending {
  pm_arena arena;
  pm_snapshot_files *stored; /* NULL until it is needed. */
  bool has_hidden_rows;      /* Whether some of those files are hidden until a compaction. */
  bool rescaled;             /* Whether any partition is `rescaled`. */
  /* Committed files that make writing unsafe, or NULL: one with keys of another bucket, and one
   * whose partition value is in an old pypaimon encoding, which our rows would not match. */
  const pm_entry *misplaced;
  const pm_entry *in_short_partition;
  pm_map partition_numbers;
  pm_buffer partitions;  /* Of `pm_partition *`. */
  pm_buffer buckets;     /* Of `pm_bucket *`. */
  pm_map masked_numbers; /* From a file's pm_live_file.ordinal to its position in `masked`. */
  pm_buffer masked;      /* Of `pm_masked *`. */
  pm_buffer marks;       /* Of pm_mark. */
  uint64_t marks_made;
  size_t bytes;           /* The size of all buffers. */
  size_t key_count;       /* The number of keys in all buckets' `keys`. */
  size_t hash_count;      /* The number of key hashes seen: see pm_write_most_hashes. */
  pm_buffer listed_in;    /* Of `pm_bucket *`: the bucket of each new file, by its ordinal. */
  pm_overlay_parts parts; /* What the next view shows of all but the `stale` partitions. */
  pm_buffer stale;        /* Of `pm_partition *`: those that changed since the last view. */
  const pm_overwrite *overwrite;
  bool depends;             /* Whether the rows were derived from what the table held. */
  int64_t seen;             /* The id of the snapshot that the write began with. */
  int64_t edits;            /* The number of rows that were updated or deleted. */
  unsigned effects;         /* PM_INSERTS, PM_UPDATES and PM_DELETES. */
  const paimon_table *view; /* The cached view, or NULL if the rows have changed since. */
  struct pm_editor *editor;
} pm_pending;

typedef struct pm_mark {
  uint64_t serial; /* Greater than that of any earlier mark, even one that was released. */
  int64_t edits;
  unsigned effects;
  bool overwrites;
} pm_mark;

struct paimon_write {
  const paimon_write_builder *builder;
  const pm_overwrite *overwrite; /* The builder's, which applies to every commit. */
  const paimon_table *table;     /* NULL between a prepared commit and the next use. */
  const pm_store *store;         /* The store of `table`, or else of the builder. */
  pm_write_rules rules;
  pm_router router;
  pm_job_queue jobs;
  size_t memory;         /* The most that the write may buffer. */
  size_t memory_allowed; /* Less than `memory` while others hold the rest of the budget. */
  paimon_reservation reservation;
  bool retraction_works[PM_DELETE + 1]; /* Row kinds that the merge engine has accepted. */
  uint64_t epoch; /* Rises whenever earlier views become unusable: on a rollback or a commit. */
  paimon_error failure;
  unsigned fork_depth;
  pm_pending pending;
  pm_buffer scratch;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot stand in parentheses here. */
#define PM_POINTERS(buffer, type) PM_ITEMS(buffer, type *)
#define PM_POINTER_COUNT(buffer) PM_ITEM_COUNT(buffer, void *)

static inline paimon_status pm_push_pointer(pm_buffer *list, const void *pointer,
                                            paimon_error *err) {
  return pm_buffer_push(list, &pointer, sizeof pointer, err);
}

/* ---- write.c ---- */

/* Every public call starts with this. If the write has failed, it returns that failure again. After
 * a commit has been prepared, it moves the write to the latest snapshot. */
paimon_status pm_write_enter(paimon_write *write, paimon_error *err);
/* Returns `status`. If that is a failure, every later call on the write fails in the same way. */
paimon_status pm_write_end_on_failure(paimon_write *write, paimon_status status,
                                      const paimon_error *err);
void pm_write_invalidate_view(paimon_write *write);
/* Forgets all pending work. With `remove_files`, it also deletes the files written for it. */
void pm_write_reset(paimon_write *write, bool remove_files);
/* Makes the write build on `snapshot`, and takes over the caller's reference to it. */
paimon_status pm_write_move_to(paimon_write *write, pm_snapshot *snapshot, paimon_error *err);

/* ---- buckets.c ---- */

/* Frees the partitions and buckets. With `remove_files`, it also deletes their new files. */
void pm_write_release_buckets(paimon_write *write, bool remove_files);
/* Loads the list of committed files, unless that has been done, and groups it by partition. */
paimon_status pm_write_load_stored(paimon_write *write, paimon_error *err);
/* Fails if a partition value is in an old pypaimon encoding, which an overwrite would not match. */
paimon_status pm_write_check_can_overwrite(paimon_write *write, paimon_error *err);
/* These two find the write's state for a partition or a bucket, and create it on first use. */
paimon_status pm_write_partition(pm_partition **out, paimon_write *write, pm_slice name,
                                 paimon_error *err);
paimon_status pm_write_bucket(pm_bucket **out, paimon_write *write, pm_partition *partition,
                              int32_t number, bool keeps_row_ids, paimon_error *err);

/* ---- marks.c ---- */

/* Call these before adding or deleting rows. They keep what a rollback needs, and make the next
 * view show the change. */
paimon_status pm_bucket_will_change(paimon_write *write, pm_bucket *bucket, paimon_error *err);
paimon_status pm_masked_will_change(paimon_write *write, pm_masked *masked, paimon_error *err);
/* How many rows had been written to the bucket when the mark was made. */
int64_t pm_bucket_rows_at(const pm_pending *p, const pm_bucket *bucket, size_t mark);

/* ---- add_rows.c ---- */

/* Rows to add, whose vectors are known to have the right types. */
typedef struct pm_input_rows {
  pm_rows rows;
  const int8_t *kinds; /* NULL if all are inserts. */
  int32_t bucket;      /* The bucket that the caller expects, or PAIMON_ANY_BUCKET. */
  bool exact;     /* Whether to store them as they are, ignoring defaults and `rowkind.field`. */
  int64_t row_id; /* The id that a single updated row keeps, or -1. */
} pm_input_rows;

paimon_status pm_write_accept(paimon_write *write, pm_input_rows input, paimon_error *err);

/* ---- flush.c ---- */

/* The most key hashes that a write keeps for the hash indexes of dynamic buckets. If there are
 * more, the commit recomputes them from the files. */
static inline size_t pm_write_most_hashes(const paimon_write *write) {
  return write->memory / 8 / sizeof(uint32_t);
}

paimon_status pm_segment_new(pm_segment **out, int64_t start, int64_t end, paimon_error *err);
/* Releases the segments that end after row `end`, and deletes their files if `store` is given. */
void pm_segments_drop(pm_buffer *segments, int64_t end, const pm_store *store);
pm_data_target pm_bucket_target(const paimon_write *write, const pm_bucket *bucket);
/* Starts writing the buffer to a file in the background, and finishes that file. */
paimon_status pm_bucket_flush(paimon_write *write, pm_bucket *bucket, paimon_error *err);
/* Finishes the bucket's open file in the background, and leaves the buffer as it is. */
paimon_status pm_bucket_close(paimon_write *write, pm_bucket *bucket, paimon_error *err);
/* The bucket's rows `start` to `end`, which must be in its buffer. */
static inline pm_buffered pm_bucket_rows(const pm_bucket *bucket, int64_t start, int64_t end) {
  return (pm_buffered){bucket->buffer, (size_t)(start - bucket->flushed), (size_t)(end - start),
                       bucket->first_sequence + start};
}
void pm_bucket_measure(paimon_write *write, pm_bucket *bucket);
/* Flushes buffers if they have outgrown the write's memory. */
paimon_status pm_write_limit_memory(paimon_write *write, paimon_error *err);

/* ---- edit/view.c ---- */

/* Makes the next view list the partition's files again. */
paimon_status pm_partition_set_stale(pm_pending *p, pm_partition *partition, paimon_error *err);
/* Brings a listed file's deletion vector up to date with `deleted`, which is the list of that name
 * in its pm_bucket, or in its pm_masked if the file is committed. */
paimon_status pm_listed_update(pm_listed *listed, const pm_store *store, const pm_buffer *deleted,
                               paimon_error *err);
/* Adds the segment's new files to `segment->listed`, and updates the deletion vectors of all. */
paimon_status pm_segment_list(paimon_write *write, const pm_bucket *bucket, pm_segment *segment,
                              paimon_error *err);
/* Appends to `files`, a buffer of pm_live_file, the snapshot's files in a bucket that are not
 * hidden from readers. */
void pm_partition_list_stored(pm_buffer *files, const paimon_write *write,
                              const pm_partition *partition, int32_t bucket);
/* Appends the bucket's uncommitted files and in-memory runs, valid until the write next changes. */
paimon_status pm_bucket_list_pending(pm_buffer *files, paimon_write *write, pm_bucket *bucket,
                                     paimon_error *err);

/* Where a file of a view comes from. */
typedef struct pm_origin {
  pm_bucket *bucket; /* NULL for a file of the snapshot. */
  int64_t first_row; /* The number in that bucket of the file's first row. */
} pm_origin;

/* Gives the file with the row at `locator`. It is valid while the view and `write->pending` are. */
paimon_status pm_view_locate(const pm_live_file **out, pm_origin *origin, paimon_write *write,
                             const paimon_table *view, int64_t locator, paimon_error *err);

/* ---- edit/key_exists.c ---- */

/* Call before a change that depends on the table's current rows; `action` names it in messages.
 * Fails if the write cannot see all those rows. Otherwise the commit will be checked against
 * concurrent changes to them. */
paimon_status pm_write_begin_reading(paimon_write *write, const char *action, paimon_error *err);
/* Whether the table, with the write's changes, has a row with the key of `row`. */
paimon_status pm_write_has_key(bool *out, paimon_write *write, const paimon_vector *const *columns,
                               size_t row, paimon_error *err);
/* Frees the keys that pm_write_has_key has loaded for a bucket. */
void pm_bucket_forget_keys(paimon_write *write, pm_bucket *bucket);

/* ---- edit/edit.c ---- */

void pm_editor_free(struct pm_editor *editor);
