/* The state of a paimon_write.
 *
 * Each bucket numbers the rows written to it from 0. The first of them are in files, and the rest
 * in its buffer. A mark is the count of every bucket's rows, and no file straddles one, so a
 * rollback drops whole files and truncates buffers. In a table with no primary key, a deleted row
 * is a position in a file of the snapshot or a row number of a bucket, wherever that row is by
 * then. */
#pragma once

#include "engine/scan/overlay.h"
#include "engine/write/buffered.h"
#include "engine/write/files/data_writer.h"
#include "engine/write/files/records.h"
#include "engine/write/route/router.h"
#include "engine/write/workers.h"
#include "engine/write/write_builder.h"

/* A file as views list it, and how many of the deleted rows its vector has taken in. */
typedef struct pm_listed {
  pm_live_file file; /* Owns `deletions`. */
  int64_t first_row; /* In its bucket, if it is not of the snapshot. */
  size_t deleted_count;
} pm_listed;

/* Rows `start` to `end` of a bucket: in files, or copied into a run in memory for views. Shared
 * (engine/base/object.h) with views. */
typedef struct pm_segment {
  pm_object object;
  int64_t start;
  int64_t end;
  pm_changes changes;
  pm_buffer listed; /* Of pm_listed, once they have been asked for. */
  const pm_footer *run;

  bool open; /* Its last file is unfinished, and may take the next flush too. */

  /* Only for its jobs, until they are finished. */
  bool lane;
  pm_data_writer *data;
  pm_data_writer *changelog;
} pm_segment;

typedef struct pm_partition {
  pm_slice name;
  int32_t bucket_count; /* To hash by; 0 in unaware and dynamic tables. */
  bool rescaled;        /* Its files have another count. */
  int32_t first_writer;
  pm_assigner *assigner;
  pm_buffer buckets; /* Of `pm_bucket *`, two for each number: see `keeps_row_ids`. */
  pm_buffer stored;  /* Of pm_live_file: the snapshot's. */
} pm_partition;

typedef struct pm_bucket {
  size_t index; /* Among the write's. */
  pm_partition *partition;
  /* In a postpone table, the bucket that the rows will end up in. Their files are in none. */
  int32_t number;
  bool keeps_row_ids; /* It takes updated rows, which cannot share a file with new ones. */
  int64_t first_sequence;
  int64_t rows;
  int64_t flushed;
  paimon_vector *buffer; /* As pm_buffered describes it, or NULL. */
  size_t bytes;
  pm_buffer segments; /* Of `pm_segment *`: the files. */
  pm_buffer runs;     /* Of `pm_segment *`, from long to short. */
  pm_buffer deleted;  /* Of int64_t. */
  pm_buffer hashes;   /* Of uint32_t, in a dynamic table. */
  bool retracts;      /* The buffer may hold a retraction. */
  pm_map removed;     /* Keys whose buffered delete must not merge with a later insert. */

  /* For paimon_write_contains. */
  pm_map keys;
  bool has_keys;
  int64_t keys_end; /* The rows that `keys` reflects. */
  int64_t probes;

  size_t incoming; /* Scratch, while a batch is shared out. */
} pm_bucket;

/* A file of the snapshot that loses rows. */
typedef struct pm_masked {
  pm_listed listed;
  pm_buffer deleted; /* Of int64_t. */
} pm_masked;

/* Shared (engine/base/object.h). */
typedef struct pm_snapshot_files {
  pm_object object;
  pm_live live;
} pm_snapshot_files;

/* What lasts until the commit is prepared. */
typedef struct pm_pending {
  pm_arena arena;
  pm_snapshot_files *stored; /* NULL until it is needed. */
  bool has_hidden_rows;      /* Some of them are unseen until a compaction. */
  bool rescaled;             /* Some partition is. */
  /* Stored files that make a write unsafe, or NULL: one in the wrong bucket, and one whose
   * partition is in pypaimon's short form, which no row that we write would share. */
  const pm_entry *misplaced;
  const pm_entry *in_short_partition;
  pm_map partition_numbers;
  pm_buffer partitions;  /* Of `pm_partition *`. */
  pm_buffer buckets;     /* Of `pm_bucket *`. */
  pm_map masked_numbers; /* By ordinal. */
  pm_buffer masked;      /* Of `pm_masked *`. */
  pm_buffer marks;       /* Of pm_mark. */
  size_t bytes;          /* In buffers. */
  size_t key_count;      /* In the buckets' `keys`. */
  size_t hash_count;     /* Of all rows. Beyond a limit, the buckets drop their `hashes`. */
  int64_t next_ordinal;
  const pm_overwrite *overwrite;
  bool depends;
  int64_t seen;             /* The snapshot that the write began with. */
  int64_t edits;            /* Rows updated or deleted. */
  unsigned effects;         /* PM_INSERTS and the like. */
  const paimon_table *view; /* NULL after a change. */
  struct pm_editor *editor;
} pm_pending;

typedef struct pm_mark {
  size_t bucket_count;
  size_t masked_count;
  int64_t *counts; /* Each bucket's rows and deleted rows, then each masked file's. */
  int64_t edits;
  unsigned effects;
  bool overwrites;
} pm_mark;

struct paimon_write {
  const paimon_write_builder *builder;
  const pm_overwrite *overwrite; /* The builder's. */
  const paimon_table *table;     /* NULL between a prepared commit and the next use. */
  const pm_store *store;         /* That table's, or the builder's. */
  pm_write_rules rules;
  pm_router router;
  pm_workers workers;
  size_t memory;
  bool retraction_works[PM_DELETE + 1];
  uint64_t epoch; /* Changes when views go out of date for good. */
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
  pm_buffer_append(list, &pointer, sizeof pointer);
  return pm_buffer_check(list, err);
}

/* ---- write.c ---- */

/* Starts every public call: repeats an earlier failure, and moves on to the latest snapshot after a
 * prepared commit. */
paimon_status pm_write_enter(paimon_write *write, paimon_error *err);
/* Returns `status`; a failure then ends the write. */
paimon_status pm_write_end_on_failure(paimon_write *write, paimon_status status,
                                      const paimon_error *err);
void pm_write_invalidate_view(paimon_write *write);
/* Forgets all that is pending, and removes its files if asked. */
void pm_write_reset(paimon_write *write, bool remove_files);
paimon_status pm_write_load_stored(paimon_write *write, paimon_error *err);
paimon_status pm_write_partition(pm_partition **out, paimon_write *write, pm_slice name,
                                 paimon_error *err);
paimon_status pm_write_bucket(pm_bucket **out, paimon_write *write, pm_partition *partition,
                              int32_t number, bool keeps_row_ids, paimon_error *err);

/* ---- accept.c ---- */

/* Takes rows whose shape has been checked. `kinds` may be NULL. Rows that are `exact` get no
 * defaults, and their `rowkind.field` means nothing. `row_id` is of a single row, or -1. */
typedef struct pm_input_rows {
  pm_rows rows;
  const int8_t *kinds;
  int32_t bucket;
  bool exact;
  int64_t row_id;
} pm_input_rows;

paimon_status pm_write_accept(paimon_write *write, pm_input_rows input, paimon_error *err);

/* ---- flush.c ---- */

/* The most hashes that the buckets list. */
static inline size_t pm_write_most_hashes(const paimon_write *write) {
  return write->memory / 8 / sizeof(uint32_t);
}

paimon_status pm_segment_new(pm_segment **out, int64_t start, int64_t end, paimon_error *err);
/* Releases the segments of a list that end after row `end`, and removes their files if given a
 * store.
 */
void pm_segments_drop(pm_buffer *segments, int64_t end, const pm_store *store);
pm_data_target pm_bucket_target(const paimon_write *write, const pm_bucket *bucket);
/* Has the workers write the buffer and finish the file. */
paimon_status pm_bucket_flush(paimon_write *write, pm_bucket *bucket, paimon_error *err);
/* Has them finish the file, and leaves the buffer alone. */
paimon_status pm_bucket_close(paimon_write *write, pm_bucket *bucket, paimon_error *err);
/* Rows `start` to `end`, which are in the buffer. */
static inline pm_buffered pm_bucket_rows(const pm_bucket *bucket, int64_t start, int64_t end) {
  return (pm_buffered){bucket->buffer, (size_t)(start - bucket->flushed), (size_t)(end - start),
                       bucket->first_sequence + start};
}
/* Measures a buffer that has changed. */
void pm_bucket_measure(paimon_write *write, pm_bucket *bucket);
/* Flushes buffers if they have outgrown the write's memory. */
paimon_status pm_write_limit_memory(paimon_write *write, paimon_error *err);

/* ---- view.c ---- */

/* Brings the vector of a file up to date with the deleted rows of its bucket, or its own. */
paimon_status pm_listed_update(pm_listed *listed, const pm_store *store, const pm_buffer *deleted,
                               paimon_error *err);
/* The same for all files of a segment, which it lists if need be. */
paimon_status pm_segment_list(paimon_write *write, const pm_bucket *bucket, pm_segment *segment,
                              paimon_error *err);
/* Appends to `files`, of pm_live_file, those of the snapshot that readers see in a bucket. */
void pm_partition_list_stored(pm_buffer *files, const paimon_write *write,
                              const pm_partition *partition, int32_t bucket);
/* The same for the files and runs of the write, which last until it next changes. */
paimon_status pm_bucket_list_pending(pm_buffer *files, paimon_write *write, pm_bucket *bucket,
                                     paimon_error *err);

/* Where a file of a view comes from. */
typedef struct pm_origin {
  pm_bucket *bucket; /* NULL for a file of the snapshot. */
  int64_t first_row;
} pm_origin;

/* The file that holds the row at `locator`. It lives as long as the view and the pending state. */
paimon_status pm_view_locate(const pm_live_file **out, pm_origin *origin, paimon_write *write,
                             const paimon_table *view, int64_t locator, paimon_error *err);

/* ---- lookup.c ---- */

/* Fails unless changes may follow from what the write reads, and makes its commit depend on that.
 */
paimon_status pm_write_begin_reading(paimon_write *write, const char *action, paimon_error *err);
paimon_status pm_write_has_key(bool *out, paimon_write *write, const paimon_vector *const *columns,
                               size_t row, paimon_error *err);
void pm_bucket_forget_keys(paimon_write *write, pm_bucket *bucket);

/* ---- edit.c ---- */

void pm_editor_free(struct pm_editor *editor);
