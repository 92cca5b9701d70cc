/* Reads the rows of one piece in order. It checks the order, so a file that is not sorted as its
 * table promises is an error. */
#pragma once

#include "engine/read/order/pieces.h"
#include "engine/read/order/sort_stream.h"

/* The resources that a piece may use. */
typedef struct pm_allowance {
  /* How many more runs of files all the pieces of a reader may keep open; NULL if the piece is
   * merged with no other. A piece that finds none left closes its files after each batch, and
   * reopens them. */
  atomic_long *runs_left;
  pm_sort_space space; /* For sorting. Its `most_bytes` also limits such a batch. */
  size_t limit;        /* No more rows than this will be used, so the piece may end after them. */
} pm_allowance;

/* `read` is a read of the piece's store, with the slots of its order. */
paimon_status pm_piece_stream_new(pm_stream **out, const pm_ordered_piece *piece,
                                  const pm_read *read, pm_allowance allowance, paimon_error *err);
