/* The rows of one piece, in order. They are checked, so a file that is not sorted as its table
 * promises is an error. */
#pragma once

#include "engine/read/order/pieces.h"
#include "engine/read/order/sort_stream.h"

/* What a piece may hold while it is merged with others. */
typedef struct pm_allowance {
  /* The runs of files that may still be kept open, which all of a reader's pieces draw on; NULL for
   * a piece that stands alone. One that finds none left closes its files after each batch. */
  atomic_long *runs_left;
  pm_sort_space space; /* For sorting. Its `most_bytes` also limits such a batch. */
} pm_allowance;

/* `read` is of the piece's store, with the slots of its order. */
paimon_status pm_piece_stream_new(pm_stream **out, const pm_ordered_piece *piece,
                                  const pm_read *read, pm_allowance allowance, paimon_error *err);
