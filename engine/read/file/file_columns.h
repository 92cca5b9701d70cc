/* Maps the slots of a read (read.h) to one data file. A slot's values come from a stored column,
 * which may need a cast, from the partition, or from what the manifest says about the file. */
#pragma once

#include "engine/read/read.h"

typedef struct pm_file_columns {
  const pm_read *read;
  const pm_live_file *file;
  struct pm_slot_source *sources; /* One for each slot. */
  /* The columns to ask of the format, with the names and types that the file was written with. */
  paimon_type stored;
  const pm_predicate *filter; /* The read's filter, less its tests of values that all rows share. */
  /* The filter for skipping rows by statistics, over `stored`. It may be weaker than `filter`. */
  const pm_predicate *stored_filter;
  /* Whether blobs come from other files, so that this file's size is no guide to a row's size. */
  bool fetches_blobs;
} pm_file_columns;

paimon_status pm_file_columns_init(pm_file_columns *out, pm_arena *arena, const pm_read *read,
                                   const pm_live_file *file, paimon_error *err);
/* Checks column names, and adapts `stored` to variants and maps that the file stores as several
 * columns (shredding). Call it once, before reading. */
paimon_status pm_file_columns_adapt(pm_file_columns *columns, pm_arena *arena,
                                    const pm_footer *footer, paimon_error *err);

/* Reads the window's rows of the slot at `position`. `reader` may be NULL if `stored` is empty. */
paimon_status pm_file_columns_read(paimon_vector **out, const pm_file_columns *columns,
                                   const pm_format *format, pm_group_reader *reader,
                                   size_t position, const pm_window *window, paimon_error *err);
/* Gives pm_format.row_cost for the slot at `position`, or 0 if the file does not store its values.
 */
size_t pm_file_columns_cost(const pm_file_columns *columns, const pm_format *format,
                            pm_group_reader *reader, size_t position, int64_t row);
