/* Pieces: the sections of a read, each with its place in the wanted order. */
#pragma once

#include "engine/read/order/order.h"

/* How a piece's rows are brought into order. */
typedef enum pm_piece_way { PM_FORWARD, PM_BACKWARD, PM_SORTED_HERE } pm_piece_way;

typedef struct pm_ordered_piece {
  const pm_order *order;
  size_t split;
  const pm_store *store;
  const pm_section *section;
  /* The section's rows that are this piece's. To order by locator, each file has its own piece. */
  pm_range locators;
  pm_piece_way way;
  size_t lead;   /* The first term that is a column of the sort key and varies, or PM_ABSENT. */
  pm_edge start; /* No row comes before it, and none after `end`. */
  pm_edge end;
  size_t number; /* In the order of the splits. */
} pm_ordered_piece;

typedef struct pm_pieces {
  pm_ordered_piece *items; /* By their starts. Rows that tie come in this order. */
  size_t count;
} pm_pieces;

/* The result lives in `arena`. Of `read`, only the filter matters. */
paimon_status pm_pieces_plan(pm_pieces *out, pm_arena *arena, const pm_order *order,
                             const pm_read *read, const paimon_split *const *splits, size_t count,
                             paimon_error *err);

/* How many of the pieces, from the first, must be merged with each other. */
size_t pm_pieces_overlapping(pm_pieces pieces);

/* How many runs of files one reader keeps open for a merge. */
size_t pm_most_open_runs(const paimon_context *context, size_t column_count);
