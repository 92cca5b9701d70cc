/* Plans a sorted read as a list of pieces. A piece is a section (engine/scan/section.h), with
 * bounds on where its rows fall in the wanted order. Pieces that do not overlap need no merge. */
#pragma once

#include "engine/read/order/order.h"

/* Whether a piece's rows are read as stored, read from last to first, or sorted. */
typedef enum pm_piece_way { PM_FORWARD, PM_BACKWARD, PM_NEEDS_SORT } pm_piece_way;

typedef struct pm_ordered_piece {
  const pm_order *order;
  size_t split;
  const pm_store *store;
  const pm_section *section;
  /* The piece has only the section's rows with these locators. In an order by locator, each file is
   * a piece of its own. */
  pm_range locators;
  pm_piece_way way;
  size_t lead;   /* The first term that is a key column and is not constant, or PM_ABSENT. */
  pm_edge start; /* No row comes before it, and none after `end`. */
  pm_edge end;
  size_t number; /* Its position in the scan, which breaks ties between starts. */
} pm_ordered_piece;

typedef struct pm_pieces {
  pm_ordered_piece *items; /* Sorted by `start`. Equal rows come in this order. */
  size_t count;
} pm_pieces;

/* The result lives in `arena`. Of `read`, only the filter matters. */
paimon_status pm_pieces_plan(pm_pieces *out, pm_arena *arena, const pm_order *order,
                             const pm_read *read, const paimon_split *const *splits, size_t count,
                             paimon_error *err);

/* How many of the first pieces must be merged, as they overlap directly or through others. */
size_t pm_pieces_overlapping(pm_pieces pieces);

/* How many runs of files one reader keeps open for a merge. */
size_t pm_most_open_runs(const paimon_context *context, size_t column_count);
