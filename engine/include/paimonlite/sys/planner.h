/* What a query planner asks about tables and scans, and fast lookups by key. Like all of sys/, this
 * header is only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_order.h"

/* Tells whether the table can be read in sorted order. A system table cannot. */
bool paimon_table_can_order(const paimon_table *table);

/* Gives the range of stored DATE, TIME or TIMESTAMP values that sort the same as text as they do in
 * time: the years 0 to 9999, or the times of one day. `*start` is inclusive, `*end` exclusive. */
void paimon_type_text_range(paimon_int128 *start, paimon_int128 *end, const paimon_type *type);

/* Tells whether a reader can give all rows of `scan`, which was planned with `builder`, in the
 * order set on `builder` just by merging files, without sorting rows or reading a file twice. If
 * not, a caller that wants many rows does better to sort them itself. */
paimon_status paimon_scan_orders_in_one_pass(bool *out, const paimon_scan *scan,
                                             const paimon_read_builder *builder, paimon_error *err);

/* Says that the caller will probably stop after the first rows, although it can set no limit. A
 * sort then keeps only the first rows that fit in memory, and reads again if more are asked for. */
void paimon_read_builder_expect_early_stop(paimon_read_builder *builder);

/* Returns the sum of paimon_split_stored_rows over the splits of `scan`. */
int64_t paimon_scan_stored_rows(const paimon_scan *scan);

/* Returns an upper bound on the number of distinct values in an integer or DATE column, from the
 * minimum and maximum in the manifests of `scan`. It reads no file. Returns 0 if the manifests have
 * no bounds, if there are no files, or if the number does not fit in an int64_t. */
int64_t paimon_scan_most_values(const paimon_scan *scan, const paimon_table *table, size_t column);

/* Reads only the rows whose PAIMON_ROW_LOCATOR is at least `start` and below `end`. The table must
 * pass paimon_table_can_order. */
paimon_status paimon_read_builder_set_locators(paimon_read_builder *builder, int64_t start,
                                               int64_t end, paimon_error *err);

/* Returns true only if reopening the table would give the same schema and snapshot. It is much
 * cheaper than reopening. Where there is no cheap test, as on remote storage, it returns false. */
bool paimon_table_is_current(const paimon_table *table);

/* A fast path that finds rows by key without a scan or a reader. The builder's filter must fix the
 * partition columns and the leading columns of PAIMON_SORT_KEY. If `*answered` is set, `*out` is
 * one batch of all the rows that a reader would give, in the same order, or NULL if there are none.
 * Otherwise plan and read as usual. It relies on what earlier calls have cached about where keys
 * are stored, so keep the paimon_table open, and expect the first calls not to answer. */
paimon_status paimon_look_up(paimon_vector **out, bool *answered,
                             const paimon_read_builder *builder, paimon_error *err);
