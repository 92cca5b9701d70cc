/* Merges sorted streams into one order: that of a table's key, or any order that the caller
 * defines. The result comes in chunks, which say where each record is and copy no values. */
#pragma once

#include "engine/merge/key_prefix.h"
#include "engine/read/read.h"

typedef struct pm_key_merge pm_key_merge;

/* The next records in merged order. It is valid until the next call of pm_key_merge_next. */
typedef struct pm_chunk {
  const paimon_vector *const *batches; /* The current batch of each input; NULL if it has ended. */
  const pm_live_file *const *files;    /* The file that each batch is from; NULL if unknown. */
  size_t stream_count;
  pm_place *places; /* The input and row of each record. The caller may reorder them. */
  size_t count;
  /* In a merge by key, the records of one key are a group, and a chunk has only whole groups. This
   * has the index in `places` where each group starts, followed by `count`. */
  uint32_t *group_starts;
  size_t group_count;
  bool one_source; /* Whether the records are consecutive rows of one batch. */
  bool waits;      /* Whether the chunk was cut short by the order's `must_wait`. */
  bool at_end;     /* Whether every input has ended. The chunk is then empty. */
} pm_chunk;

/* An order of rows. Each function is given `context`. */
typedef struct pm_merge_order {
  /* Fills `out` with sort prefixes (engine/merge/key_prefix.h). A smaller one comes first. */
  void (*prefixes)(pm_keyed *out, const paimon_vector *batch, uint32_t source, const void *context);
  /* Orders two rows whose prefixes are equal. NULL if such rows are always equal. */
  int (*compare)(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row,
                 const void *context);
  /* Whether an input that is yet to be added may have a row before this one. A chunk ends before
   * the first such row. NULL if all inputs are added before the first chunk. */
  bool (*must_wait)(const paimon_vector *batch, size_t row, const void *context);
  const void *context;
} pm_merge_order;

/* A merge by primary key of `count` streams of `read`, whose output must have the key's columns.
 * The caller sets the streams through pm_key_merge_input before the first chunk. */
paimon_status pm_key_merge_new(pm_key_merge **out, const pm_read *read, size_t count,
                               paimon_error *err);
/* A merge of up to `most` streams that are sorted by `order`. Equal rows come in the order in which
 * their inputs were added, wherever the batches end. */
paimon_status pm_key_merge_in_order(pm_key_merge **out, pm_merge_order order, size_t most,
                                    paimon_error *err);
/* Adds an input to a merge from pm_key_merge_in_order, which then owns it. Call it at any time
 * between chunks, even after `at_end`. Ended inputs are replaced, so they add no cost. */
void pm_key_merge_add(pm_key_merge *merge, pm_stream *stream);
void pm_key_merge_free(pm_key_merge *merge);

/* Where the merge keeps an input, which it owns. NULL is stored there once the input has ended. */
pm_stream **pm_key_merge_input(pm_key_merge *merge, size_t index);
/* Gives the file that a stream's last batch was from. */
typedef const pm_live_file *(*pm_stream_origin)(const pm_stream *stream);
/* Replaces an input that has not ended with `relay`, between two chunks. Returns the old input,
 * which the caller then owns. */
pm_stream *pm_key_merge_divert(pm_key_merge *merge, size_t index, pm_stream *relay,
                               pm_stream_origin origin);

/* Gives the next chunk. Each call does bounded work, so any chunk may be empty. */
paimon_status pm_key_merge_next(pm_chunk *out, pm_key_merge *merge, paimon_error *err);
/* Copies column `position` of the current chunk's records at `places`; `count` is at least 1. */
paimon_status pm_key_merge_column(paimon_vector **out, pm_key_merge *merge, size_t position,
                                  const pm_place *places, size_t count, paimon_error *err);
/* Sets those columns of `batch` that are still NULL to the `batch->length` records of the current
 * chunk at `places`. If these are `consecutive` rows of one batch, nothing is copied. */
paimon_status pm_key_merge_fill(paimon_vector *batch, pm_key_merge *merge, const pm_place *places,
                                bool consecutive, paimon_error *err);
