/* Writing and editing one row at a time, savepoints, and single values.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_write.h"

/* Inserts a copy of one row of `columns`, which has a vector for each column of the table; those of
 * paimon_builder_vector will do, here and below. It is cheap enough to call for every row. */
paimon_status paimon_write_row(paimon_write *write, const paimon_vector *const *columns, size_t row,
                               paimon_error *err);

/* Whether it would refuse no insert whose values its columns' types allow, as a paimon_builder's
 * do, until paimon_write_overwrite is called. Such rows can be gathered and written later. */
paimon_status paimon_write_takes_any_row(bool *out, paimon_write *write, paimon_error *err);

/* Marks form a stack, and count from 0. Setting one costs no I/O. */
paimon_status paimon_write_mark(size_t *out, paimon_write *write, paimon_error *err);

/* Undoes all since the mark, files included. The mark stays; later ones go. */
paimon_status paimon_write_rollback(paimon_write *write, size_t mark, paimon_error *err);

/* Forgets the mark and all later ones. */
void paimon_write_release(paimon_write *write, size_t mark);

/* Declares that the rows written follow from rows read. The commit then fails with PAIMON_CONFLICT
 * if another has written to one of the same buckets of a primary-key table since the builder's
 * snapshot. paimon_write_contains, _update and _delete imply it. */
void paimon_write_depend_on_snapshot(paimon_write *write);

/* Fails as update and delete would while committed rows wait unseen, and implies nothing. */
paimon_status paimon_write_check_editable(paimon_write *write, paimon_error *err);

/* Whether the table, with the changes so far, has the primary key of this row. False for a table
 * with no key. Like update and delete, it is refused while committed rows wait unseen. */
paimon_status paimon_write_contains(bool *out, paimon_write *write,
                                    const paimon_vector *const *columns, size_t row,
                                    paimon_error *err);

/* The row as a reader gives it: row `*row` of `*batch`, which has the table's type and is borrowed
 * until the next call on the write. */
paimon_status paimon_write_fetch(const paimon_vector **batch, size_t *row, paimon_write *write,
                                 const paimon_table *view, int64_t locator, paimon_error *err);

/* The rows so far, to read or measure until the next change. Not for export or for writing. */
const paimon_vector *paimon_builder_vector(const paimon_builder *builder);

/* Keeps at most the first `length` rows. */
void paimon_builder_truncate(paimon_builder *builder, size_t length);

/* ---- Single values ---- */

/* Writes a stored DECIMAL (with its full scale), DATE, TIME or TIMESTAMP as text ending in NUL,
 * such as 2026-01-02 03:04:05.25, and returns its length. Years outside 0 to 9999 have a sign. */
size_t paimon_scalar_text(char *out, const paimon_type *type, paimon_int128 value);

/* The double nearest to a decimal. */
double paimon_decimal_to_double(paimon_int128 unscaled, int32_t scale);
