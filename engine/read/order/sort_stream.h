/* Sorts any number of rows in bounded memory. They come from a stream, or are added batch by batch.
 * Rows that do not fit in memory are written to a spill file as sorted runs, which are then merged.
 */
#pragma once

#include "engine/io/spill_file.h"
#include "engine/read/merge/key_merge.h"
#include "paimonlite/sys/budget.h"

typedef struct pm_sort_space {
  paimon_budget *budget;
  size_t most_bytes;   /* The most that the sort asks of the budget. */
  pm_spill_file *file; /* It must outlive the sort. Sorts on one thread may share it. */
  /* If the caller expects to want only this many rows, and they fit in half of the memory, the sort
   * drops the later rows instead of spilling them. It then sets `*was_cut`, and ends early. With
   * SIZE_MAX it gives every row. */
  size_t expected_rows;
  bool *was_cut;
} pm_sort_space;

/* Replaces `*stream` with a stream of its rows in `order`, whose `compare` is required. Equal rows
 * keep their order. On failure it frees the stream and leaves NULL. */
paimon_status pm_sort_stream(pm_stream **stream, pm_merge_order order, pm_sort_space space,
                             paimon_error *err);

/* ---- A sort to which the caller adds the rows ---- */

typedef struct pm_sorter pm_sorter;

typedef struct pm_sort_rules {
  pm_merge_order order; /* As for pm_sort_stream. */
  /* May be NULL. Like pm_refine_prefixes (engine/merge/key_sort.h), for rows of `batch`. It is
   * given the order's context. */
  void (*refine)(pm_keyed *items, size_t count, const paimon_vector *batch, const void *context);
  /* Only the first `limit` rows are wanted, or all with SIZE_MAX. It is at least 1. The sorter may
   * give more, but those that follow are then not the true next ones. */
  size_t limit;
} pm_sort_rules;

paimon_status pm_sorter_new(pm_sorter **out, pm_sort_rules rules, pm_sort_space space,
                            paimon_error *err);
/* Copies the rows of `batch`, which has at least one. */
paimon_status pm_sorter_add(pm_sorter *sorter, const paimon_vector *batch, paimon_error *err);
/* Gives a row such that no new row is wanted unless it comes before it, or NULL if there is none
 * yet. The batch is borrowed until more rows are added. */
const paimon_vector *pm_sorter_cutoff(size_t *row, const pm_sorter *sorter);
/* Call it after the last row. It sorts those that are in memory. */
paimon_status pm_sorter_end(pm_sorter *sorter, paimon_error *err);
/* The sorter as a stream, which gives the sorted rows after pm_sorter_end. Freeing it, at any time,
 * frees the sorter. */
pm_stream *pm_sorter_stream(pm_sorter *sorter);
