/* What a query planner asks of tables and scans, and lookups by key.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_order.h"

/* Whether the table can be read in order: it is no system table. */
bool paimon_table_can_order(const paimon_table *table);

/* The stored values of a DATE, TIME or TIMESTAMP, from `*start` up to but not including `*end`,
 * whose text orders as they do: the years 0 to 9999, and the times of one day. */
void paimon_type_text_range(paimon_int128 *start, paimon_int128 *end, const paimon_type *type);

/* Whether all of `scan`, which was planned with `builder`, can be given in its order by reading
 * each file once. If not, a caller that wants more than the first rows does better to sort. */
paimon_status paimon_scan_orders_in_one_pass(bool *out, const paimon_scan *scan,
                                             const paimon_read_builder *builder, paimon_error *err);

/* For a query planner: how many values lie between the bounds that the manifests give for an
 * integer or DATE column of `table`, for which the scan was planned. 0 if they do not say, if there
 * are no files, or if the number does not fit. It reads no file. */
int64_t paimon_scan_most_values(const paimon_scan *scan, const paimon_table *table, size_t column);

/* Only rows whose PAIMON_ROW_LOCATOR is at least `start` and below `end`, of a table that can be
 * read in order. */
paimon_status paimon_read_builder_set_locators(paimon_read_builder *builder, int64_t start,
                                               int64_t end, paimon_error *err);

/* True only if opening the table again would give the same schema and snapshot. It costs a fraction
 * of that, and is always false where it could not: off the local file system, for one. */
bool paimon_table_is_current(const paimon_table *table);

/* A short cut past planning and reading, for a filter that fixes the partition and the start of
 * PAIMON_SORT_KEY. If it sets `*answered`, `*out` is one batch of all the rows that a reader would
 * give, in the same order, or NULL for none. If not, plan and read as usual. The table remembers
 * where keys lie, so the first calls do not answer, and it pays to keep the table open. */
paimon_status paimon_look_up(paimon_vector **out, bool *answered,
                             const paimon_read_builder *builder, paimon_error *err);
