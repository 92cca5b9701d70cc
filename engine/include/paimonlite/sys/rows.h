/* Writing and editing one row at a time, savepoints, and converting single values. Like all of
 * sys/, this header is only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_write.h"

/* Inserts a copy of row `row` of `columns`, which has a vector for each column of the table. Here
 * and below, the vectors may come from paimon_builder_vector. It is cheap enough to call per
 * row. */
paimon_status paimon_write_row(paimon_write *write, const paimon_vector *const *columns, size_t row,
                               paimon_error *err);

/* Tells whether the write will accept every inserted row whose values fit their column types. If
 * so, the caller can batch rows without delaying an error. Ask again after
 * paimon_write_overwrite. */
paimon_status paimon_write_takes_any_row(bool *out, paimon_write *write, paimon_error *err);

/* Sets a savepoint, called a mark, without any I/O. Marks form a stack, and are numbered from 0. */
paimon_status paimon_write_mark(size_t *out, paimon_write *write, paimon_error *err);

/* Undoes every change since the mark, deleting any files written since. Later marks are dropped. */
paimon_status paimon_write_rollback(paimon_write *write, size_t mark, paimon_error *err);

/* Forgets the mark and all later ones. */
void paimon_write_release(paimon_write *write, size_t mark);

/* Declares that the rows being written depend on rows that were read. In a primary-key table, the
 * commit then fails with PAIMON_CONFLICT if another commit has written to one of the same buckets
 * since the builder's snapshot. paimon_write_contains, _update and _delete declare this
 * themselves. */
void paimon_write_depend_on_snapshot(paimon_write *write);

/* Fails if the table has committed rows that are hidden until a compaction (as with bucket=-2),
 * since an update or delete would miss them. It does not call paimon_write_depend_on_snapshot. */
paimon_status paimon_write_check_editable(paimon_write *write, paimon_error *err);

/* Tells whether the table, with this write's changes, has the primary key of row `row` of
 * `columns`. A table with no key never does. Fails wherever paimon_write_check_editable would. */
paimon_status paimon_write_contains(bool *out, paimon_write *write,
                                    const paimon_vector *const *columns, size_t row,
                                    paimon_error *err);

/* Fetches the row that a read of `view` gave with this PAIMON_ROW_LOCATOR. It is row `*row` of
 * `*batch`, which has the table's type and is borrowed until the next call on the write. */
paimon_status paimon_write_fetch(const paimon_vector **batch, size_t *row, paimon_write *write,
                                 const paimon_table *view, int64_t locator, paimon_error *err);

/* Returns the builder's rows so far, without a copy. They are valid only until it changes, so do
 * not export them to Arrow or pass them to paimon_write_batch. */
const paimon_vector *paimon_builder_vector(const paimon_builder *builder);

void paimon_builder_truncate(paimon_builder *builder, size_t length);

/* ---- Single values ---- */

/* Writes a stored DECIMAL (with its full scale), DATE, TIME or TIMESTAMP as text ending in NUL,
 * such as 2026-01-02 03:04:05.25, and returns its length. Years outside 0 to 9999 have a sign. */
size_t paimon_scalar_text(char *out, const paimon_type *type, paimon_int128 value);

/* Returns the double that is nearest to a decimal. */
double paimon_decimal_to_double(paimon_int128 unscaled, int32_t scale);
