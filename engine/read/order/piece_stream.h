/* Reads the rows of one piece (pieces.h) in order. It checks the order, so a file that is not
 * sorted as its table promises is an error. */
#pragma once

#include "engine/read/order/pieces.h"
#include "engine/read/order/sort_stream.h"

/* The resources that a piece may use. */
typedef struct pm_allowance {
  /* How many more runs of files a reader's pieces may have open, in total. NULL if this piece is
   * not merged with others. If none is left, the piece closes its files after each batch, and
   * reopens them for the next. */
  atomic_long *runs_left;
  pm_sort_space space; /* `most_bytes` also limits the batch given before closing files. */
  size_t limit;        /* No more rows than this will be used, so the piece may end after them. */
} pm_allowance;

/* `read` is a read of the piece's store, with the slots of its order. */
paimon_status pm_piece_stream_new(pm_stream **out, const pm_ordered_piece *piece,
                                  const pm_read *read, pm_allowance allowance, paimon_error *err);
