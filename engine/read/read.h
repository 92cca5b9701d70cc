/* What to read from the files of a store, and the streams that read it. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/scan/plan.h"

/* A slot is a position in the store's schema, PAIMON_ROW_LOCATOR, or one of these. */
#define PM_SLOT_KIND ((size_t)-3)     /* TINYINT; an append table's rows are all inserts. */
#define PM_SLOT_SEQUENCE ((size_t)-4) /* BIGINT. */
#define PM_SLOT_ROW_ID ((size_t)-5)   /* BIGINT, with row tracking. */
#define PM_SLOT_LEVEL ((size_t)-6)    /* BIGINT: the level of the row's file. */

/* In a table's `slots` alone: no file has it, and engine/read/merge/stamp_stream.h adds it. */
#define PM_SLOT_SNAPSHOT ((size_t)-7)

/* The switches of paimon_read_switch that concern files and workers. Zeros are the defaults. */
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

/* It lives in an arena, and outlives the streams that it is given to. */
typedef struct pm_read {
  const pm_store *store;
  size_t *slots; /* Distinct. */
  size_t slot_count;
  size_t output_count;        /* A stream's batches have the first so many slots. */
  const pm_predicate *filter; /* Over positions in `slots`, and applied exactly. */
  bool may_exceed_filter;     /* Whether a section reader may make a hint of the filter. */
  /* Like `filter`, but files only prune by it. pm_read_extend leaves it out, since a record that
   * fails it may hide an older one. */
  const pm_predicate *hint;
  /* If not NULL, for each column of the schema the parts that are wanted; the rest of its values
   * may be missing. pm_read_extend leaves it out, since whoever adds slots may compare values. */
  const pm_selection *const *parts;
  /* Whether the file is read beside one that may hold only some fields of a ROW (split_row.h). */
  bool splits_rows;
  /* Whether retractions are kept and PM_SLOT_KIND is as stored. Otherwise +U may read as +I. */
  bool exact_kinds;
  bool backward;         /* Whether a merge takes its runs last row first (engine/read/order/). */
  bool bypasses_cache;   /* For what is in local data files. */
  pm_counters *counters; /* May be NULL. */
  pm_read_tuning tuning;
  pm_prefetcher *prefetcher; /* For remote files. If NULL, each gets one of its own. */
  size_t *positions;         /* Private. */
} pm_read;

/* A read of no slots. */
paimon_status pm_read_init(pm_read *out, pm_arena *arena, const pm_store *store,
                           pm_counters *counters, paimon_error *err);
/* A copy of `base` to which slots can be added. */
paimon_status pm_read_extend(pm_read *out, pm_arena *arena, const pm_read *base, paimon_error *err);
/* The position of `slot`, which is added if it is new. */
size_t pm_read_add(pm_read *read, size_t slot);
/* The position of `slot`, or PM_ABSENT. */
size_t pm_read_position(const pm_read *read, size_t slot);
const paimon_type *pm_slot_type(const pm_store *store, size_t slot);
/* Narrows the filter to records that do not retract. */
paimon_status pm_read_drop_retractions(pm_read *read, pm_arena *arena, paimon_error *err);

/* The part of the read's filter that is about the key and the partition (see pm_is_key_column). */
paimon_status pm_read_key_filter(const pm_predicate **out, pm_arena *arena, const pm_read *read,
                                 paimon_error *err);

/* Keeps those of `rows` whose byte in `keep` is 1, and returns how many they are. */
size_t pm_rows_keep(uint32_t *rows, size_t count, const uint8_t *keep);

/* Applies the read's filter to a batch of all its slots, and keeps the output slots. `keep`, if not
 * NULL, has a 0 for each row to leave out in any case. */
paimon_status pm_read_finish(paimon_vector **out, const pm_read *read, const paimon_vector *batch,
                             const uint8_t *keep, paimon_error *err);

/* A source of batches, for one thread at a time. */
typedef struct pm_stream {
  /* Does a bounded amount of work. Gives a batch, which may have no rows and then has no columns
   * either, or NULL at the end. */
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

/* Ends a constructor: returns `status`, and frees the stream if that is a failure. */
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
