/* The two types on which all reading is built. A pm_read says which columns and rows to read from a
 * table's data files, and a pm_stream delivers them as batches. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/scan/plan.h"

/* A slot names a column that can be read from files: a position in the store's schema,
 * PAIMON_ROW_LOCATOR, or one of these. A record's kind is +I (insert), -U (the row before an
 * update), +U (the row after it) or -D (delete). */
#define PM_SLOT_KIND ((size_t)-3)     /* TINYINT: the record's kind; +I in an append table. */
#define PM_SLOT_SEQUENCE ((size_t)-4) /* BIGINT: the sequence number. */
#define PM_SLOT_ROW_ID ((size_t)-5)   /* BIGINT: the row id, if the table tracks rows. */
#define PM_SLOT_LEVEL ((size_t)-6)    /* BIGINT: the level of the row's file. */

/* The snapshot id in a row of $changes. It may be in the `slots` of a paimon_table, but not of a
 * pm_read: no file stores it, and engine/read/merge/stamp_stream.h adds it afterwards. */
#define PM_SLOT_SNAPSHOT ((size_t)-7)

/* The settings of paimon_read_switch that concern files and threads. Zeros are the defaults. */
typedef struct pm_read_tuning {
  bool no_prefetch;
  bool no_late_materialization;
  bool no_read_ahead;
  enum { PM_WARM_DECODED, PM_WARM_RAW, PM_WARM_NONE } warm_up;
  size_t prefetch_batches;
  size_t prefetch_threads;
  uint64_t range_size;
  uint64_t hole_size;
  uint64_t buffer_size;
} pm_read_tuning;

/* What to read. It lives in an arena, and must outlive the streams that it is given to. */
typedef struct pm_read {
  const pm_store *store;
  size_t *slots; /* The slots to read, each once. */
  size_t slot_count;
  /* Batches have only this many of the first slots. The rest are for the filter or a merge. */
  size_t output_count;
  const pm_predicate *filter; /* Its columns are positions in `slots`. It is applied exactly. */
  /* Whether rows that fail `filter` may be returned, so that it need only serve as a `hint`. */
  bool may_exceed_filter;
  /* Like `filter`, but used only to skip parts of files. pm_read_extend drops it, since in a merge,
   * skipping a key's newest record could expose an older one. */
  const pm_predicate *hint;
  /* If not NULL, says which nested fields are wanted of each column of the schema. The others may
   * be missing from the values. pm_read_extend drops it, since a caller that adds slots may need to
   * compare whole values. */
  const pm_selection *const *parts;
  /* Whether the fields of one ROW column may be spread over several files (file/split_row.h). */
  bool splits_rows;
  /* Whether a merged read gives PM_SLOT_KIND as stored, and keeps the records that retract a row
   * (-U and -D). Otherwise it drops those, and may give +U as +I. */
  bool exact_kinds;
  /* If set, PM_SLOT_SEQUENCE is not read. It is the file's lowest number plus the row's position.
   */
  bool counts_sequence;
  bool backward;         /* Whether a merge reads its runs from the last row to the first. */
  bool bypasses_cache;   /* Whether to read local data files without using the cache. */
  pm_counters *counters; /* May be NULL. */
  pm_read_tuning tuning;
  pm_prefetcher *prefetcher; /* For remote files. If NULL, each file gets its own. */
  size_t *positions;         /* Private: maps slots to their positions in `slots`. */
} pm_read;

paimon_status pm_read_init(pm_read *out, pm_arena *arena, const pm_store *store,
                           pm_counters *counters, paimon_error *err);
/* A copy of `base` to which slots can be added. */
paimon_status pm_read_extend(pm_read *out, pm_arena *arena, const pm_read *base, paimon_error *err);
/* The position of `slot`, which is added if it is new. */
size_t pm_read_add(pm_read *read, size_t slot);
/* The position of `slot`, or PM_ABSENT. */
size_t pm_read_position(const pm_read *read, size_t slot);
const paimon_type *pm_slot_type(const pm_store *store, size_t slot);
/* Narrows the filter to rows that also pass `leaf`. */
paimon_status pm_read_narrow(pm_read *read, pm_arena *arena, const pm_leaf *leaf,
                             paimon_error *err);
/* Narrows the filter so that it rejects retractions (-U and -D). */
paimon_status pm_read_drop_retractions(pm_read *read, pm_arena *arena, paimon_error *err);

/* Gives the part of the read's filter that tests only key and partition columns. */
paimon_status pm_read_key_filter(const pm_predicate **out, pm_arena *arena, const pm_read *read,
                                 paimon_error *err);

/* Removes from `rows` each row number r for which `keep[r]` is 0. Returns how many remain. */
size_t pm_rows_keep(uint32_t *rows, size_t count, const uint8_t *keep);

/* Applies the read's filter to a batch that has all its slots, and keeps only the output slots. If
 * `keep` is not NULL, it has a byte for each row, and the rows with a 0 are dropped too. */
paimon_status pm_read_finish(paimon_vector **out, const pm_read *read, const paimon_vector *batch,
                             const uint8_t *keep, paimon_error *err);

/* A source of batches, for one thread at a time. */
typedef struct pm_stream {
  /* Gives the next batch, or NULL at the end. Each call does a bounded amount of work, so the batch
   * may be empty; it then has no columns either. */
  paimon_status (*next)(paimon_vector **out, struct pm_stream *stream, paimon_error *err);
  void (*free)(struct pm_stream *stream);
} pm_stream;

static inline void pm_stream_free(pm_stream *stream) {
  if (stream != NULL) {
    stream->free(stream);
  }
}

/* The `free` of a stream that is part of another struct, or on the stack. */
static inline void pm_stream_free_nothing(pm_stream *stream) {
  (void)stream;
}

/* For the end of a stream's constructor: returns `status`, and frees the stream on failure. */
static inline paimon_status pm_stream_opened(pm_stream **stream, paimon_status status) {
  if (status != PAIMON_OK) {
    pm_stream_free(*stream);
    *stream = NULL;
  }
  return status;
}

/* A stream's current batch, and how much of it has been used. */
typedef struct pm_feed {
  pm_stream *stream; /* NULL once it has ended. */
  paimon_vector *batch;
  size_t used;
} pm_feed;

static inline size_t pm_feed_left(const pm_feed *feed) {
  return feed->batch == NULL ? 0 : feed->batch->length - feed->used;
}

/* Moves on to the stream's next batch, which may be empty. */
paimon_status pm_feed_advance(pm_feed *feed, paimon_error *err);
void pm_feed_release(pm_feed *feed);
