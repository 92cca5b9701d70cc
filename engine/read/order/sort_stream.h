/* Sorts a stream of any length in bounded memory. The input is read once. Rows that do not fit in
 * memory are written to a spill file as sorted runs, which are then merged. */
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
