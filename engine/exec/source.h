/* The two starts of a pipeline: a table, and rows that an earlier pipeline has kept. Both push from
 * all threads, and return once every frame has been pushed. Little work starts no thread. */
#pragma once

#include "engine/exec/operator.h"

/* Reads the splits of `scan` with the filter of `builder`, whose projection it sets. */
paimon_status pm_push_table(const pm_exec *exec, paimon_read_builder *builder,
                            const paimon_scan *scan, const paimon_source_column *columns,
                            size_t count, pm_operator *next, paimon_error *err);

/* The same read, but one batch at a time and on the caller's thread. */
typedef struct pm_table_cursor pm_table_cursor;

/* The cursor borrows all its arguments. The caller frees `*out`, even after a failure. */
paimon_status pm_table_cursor_open(pm_table_cursor **out, const pm_exec *exec,
                                   paimon_read_builder *builder, const paimon_scan *scan,
                                   const paimon_source_column *columns, size_t count,
                                   pm_operator *next, paimon_error *err);
/* Pushes the next batch, unless the table has ended. */
paimon_status pm_table_cursor_push(bool *has_pushed, pm_table_cursor *cursor, paimon_error *err);
/* Accepts NULL. */
void pm_table_cursor_free(pm_table_cursor *cursor);

/* An operator that keeps the variables `kept` in memory. It declines once they take more than the
 * budget grants, or more than `most_bytes`. */
paimon_status pm_collect_new(pm_operator **out, const pm_exec *exec, pm_variables kept,
                             size_t most_bytes, paimon_error *err);
/* Once nothing more is pushed: gives the frames, in their source's order, and returns their number.
 * The operator owns them. */
size_t pm_collect_frames(paimon_vector *const **out, pm_operator *collect);
size_t pm_collect_rows(const pm_operator *collect);
/* Pushes the kept frames. It may be called more than once. */
paimon_status pm_push_collected(const pm_exec *exec, pm_operator *collect, pm_operator *next,
                                paimon_error *err);
