/* Writes the data or changelog files of one bucket, in the format, compression and statistics mode
 * that the options give their level, starting a new file at `target-file-size`. */
#pragma once

#include "engine/write/commit/changes.h"

typedef struct pm_data_target {
  const pm_store
      *store; /* Its schema is the files'. It outlives the writer, as `partition` does. */
  pm_slice partition;
  int32_t bucket;
  int32_t total_buckets;
  int32_t level;
  int32_t source;   /* PM_SOURCE_APPEND or PM_SOURCE_COMPACT. */
  bool changelog;   /* In the postponed bucket such a file is made like a data file. */
  bool single_file; /* Never start a second one. */
  /* For tables with no primary key: the sequence number of the first row; and, with row tracking,
   * whether the rows bring their ids along, in place of getting new ones at the commit. */
  int64_t first_sequence;
  bool keeps_row_ids;
  int64_t block_bytes;  /* If not 0, the `file.block-size` of a table that sets none. */
  struct pm_pool *pool; /* May be NULL. */
} pm_data_target;

/* A batch has the schema's columns, followed
 * - in a primary-key table, by BIGINT sequence numbers and TINYINT kinds (PM_SLOT_SEQUENCE and
 *   PM_SLOT_KIND). Records come in key order; in a data file, one for each key;
 * - with `keeps_row_ids`, by BIGINT sequence numbers and row ids (PM_SLOT_SEQUENCE and
 *   PM_SLOT_ROW_ID). A NULL sequence number stands for the snapshot that will commit the file. */
enum { PM_EXTRA_SEQUENCE, PM_EXTRA_KIND, PM_EXTRA_ROW_ID = PM_EXTRA_KIND, PM_EXTRA_COUNT };

typedef struct pm_data_writer pm_data_writer;

/* Each file, once complete and synced, joins `changes->added` or `changes->changelog`. */
paimon_status pm_data_writer_new(pm_data_writer **out, pm_changes *changes,
                                 const pm_data_target *target, paimon_error *err);
/* Accepts an empty batch, even one with no columns. It may retain the batch. */
paimon_status pm_data_writer_write(pm_data_writer *writer, const paimon_vector *batch,
                                   paimon_error *err);
/* Whether the batch, which has rows, can follow those in the current file in key order. */
bool pm_data_writer_continues(const pm_data_writer *writer, const paimon_vector *batch);
/* Completes the current file, if there is one. Writing may go on, into the next. */
paimon_status pm_data_writer_finish(pm_data_writer *writer, paimon_error *err);
/* Removes a file that is not complete. Accepts NULL. */
void pm_data_writer_free(pm_data_writer *writer);

/* Fails as writing would on a format, compression or column type that do not go together. */
paimon_status pm_data_writer_check(const pm_store *store, paimon_error *err);
