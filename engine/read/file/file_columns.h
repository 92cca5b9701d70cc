/* How one data file supplies the slots of a read: schema evolution, partition values, and the
 * columns that Paimon adds. */
#pragma once

#include "engine/read/read.h"

typedef struct pm_file_columns {
  const pm_read *read;
  const pm_live_file *file;
  struct pm_slot_source *sources; /* One for each slot. */
  /* The columns to ask of the format, with the names and types that the file was written with. */
  paimon_type stored;
  const pm_predicate *filter;        /* The read's, less what constants decide. */
  const pm_predicate *stored_filter; /* Over `stored`; it may hold for more rows. */
  bool fetches_blobs; /* From other files, so that this one's size says nothing of a row's. */
} pm_file_columns;

paimon_status pm_file_columns_init(pm_file_columns *out, pm_arena *arena, const pm_read *read,
                                   const pm_live_file *file, paimon_error *err);
/* Adapts `stored` to columns that the file holds taken apart. Call it once, before reading. */
paimon_status pm_file_columns_adapt(pm_file_columns *columns, pm_arena *arena,
                                    const pm_footer *footer, paimon_error *err);

/* The wanted rows of the slot at `position`. `reader` may be NULL if `stored` has no columns. */
paimon_status pm_file_columns_read(paimon_vector **out, const pm_file_columns *columns,
                                   const pm_format *format, pm_group_reader *reader,
                                   size_t position, const pm_window *window, paimon_error *err);
