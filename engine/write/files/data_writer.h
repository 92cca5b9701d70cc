/* Writes the data or changelog files of one bucket, in the format, compression and statistics mode
 * that the options give their level, starting a new file at `target-file-size`. */
#pragma once

#include "engine/read/merge/visit.h"
#include "engine/write/commit/changes.h"

typedef struct pm_data_target {
  const pm_store *store; /* The files get its schema. It and `partition` outlive the writer. */
  pm_slice partition;
  int32_t bucket;
  int32_t total_buckets;
  int32_t level;
  int32_t source;   /* PM_SOURCE_APPEND or PM_SOURCE_COMPACT. */
  bool changelog;   /* Whether to write changelog files (named as data files if `bucket=-2`). */
  bool single_file; /* Whether to write one file however large it gets. */
  /* In a table with no primary key, the sequence number of the first row. */
  int64_t first_sequence;
  bool keeps_row_ids;   /* Whether batches bring the rows' existing ids (row tracking). */
  int64_t block_bytes;  /* If not 0, the default for `file.block-size`. */
  struct pm_pool *pool; /* The threads that help to encode, or NULL. */
} pm_data_target;

/* A batch has the schema's columns. Two more follow in these cases:
 * - In a primary-key table, BIGINT sequence numbers and TINYINT row kinds. The records must be in
 *   key order, and a data file takes only one for each key.
 * - With `keeps_row_ids`, BIGINT sequence numbers and row ids. A NULL sequence number stands for
 *   the id of the snapshot that will commit the file. */
enum { PM_EXTRA_SEQUENCE, PM_EXTRA_KIND, PM_EXTRA_ROW_ID = PM_EXTRA_KIND, PM_EXTRA_COUNT };

/* Prepares a read that gives the records of existing files as batches with those columns. */
paimon_status pm_read_records(pm_read *out, pm_arena *arena, const pm_store *store,
                              paimon_error *err);

typedef struct pm_data_writer pm_data_writer;

/* Each finished file is synced, and added to `changes->added` or `changes->changelog`. */
paimon_status pm_data_writer_new(pm_data_writer **out, pm_changes *changes,
                                 const pm_data_target *target, paimon_error *err);
/* Accepts an empty batch, even one with no columns. It may retain the batch. */
paimon_status pm_data_writer_write(pm_data_writer *writer, const paimon_vector *batch,
                                   paimon_error *err);
/* Like pm_data_writer_write, with `sequences` in place of the batch's sequence numbers. It releases
 * `sequences`. */
paimon_status pm_data_writer_write_renumbered(pm_data_writer *writer, const paimon_vector *batch,
                                              paimon_vector *sequences, paimon_error *err);
/* Whether the keys of the non-empty `batch` come after all those in the current file. */
bool pm_data_writer_continues(const pm_data_writer *writer, const paimon_vector *batch);
/* Finishes the current file, if there is one. A later write starts a new file. */
paimon_status pm_data_writer_finish(pm_data_writer *writer, paimon_error *err);
/* Frees the writer, and deletes its current file if that is unfinished. Accepts NULL. */
void pm_data_writer_free(pm_data_writer *writer);

/* Fails if the table's format, compression and column types do not work together. Writes
 * nothing. */
paimon_status pm_data_writer_check(const pm_store *store, paimon_error *err);
