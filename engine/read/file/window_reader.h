/* Applies a read's filter to a window of a file's rows, and decodes the window's columns. Each
 * condition is tested, and each column decoded, only for the rows that have passed so far. */
#pragma once

#include "engine/read/file/open_file.h"

/* The caller sets and owns all members but the last two, which start zeroed. */
typedef struct pm_window_reader {
  const pm_open_file *file;
  size_t group;
  pm_group_reader *reader; /* The reader of `group`, or NULL. */
  size_t slot_count;
  paimon_vector **whole;  /* For each slot: its vector of the whole window, or NULL. */
  paimon_vector **picked; /* The same, but with only the rows that have passed so far. */
  pm_buffer picks;
  pm_buffer mask;
} pm_window_reader;

/* Narrows a whole window to the rows that match and are not deleted, which may be none. Its `picks`
 * stay NULL if all rows do. */
paimon_status pm_window_reader_filter(pm_window *window, pm_window_reader *r, paimon_error *err);
/* Lends the slot's vector for the rows that `window` wants, and keeps it for later calls. */
paimon_status pm_window_reader_column(paimon_vector **out, pm_window_reader *r, size_t position,
                                      const pm_window *window, paimon_error *err);
/* Gives pm_format.row_cost for a slot, or 0 if the slot has been decoded already. */
size_t pm_window_reader_cost(const pm_window_reader *r, size_t position, int64_t row);

/* Drops the vectors of the last window. Call it before the next. */
void pm_window_reader_clear(pm_window_reader *r);
void pm_window_reader_release(pm_window_reader *r);
