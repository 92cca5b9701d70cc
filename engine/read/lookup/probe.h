/* A probe finds the records of a batch of keys in one bucket of a primary-key table.
 *
 * The keys become a filter, and from there on a probe takes the same steps as a query that filters
 * on the key. The manifests' statistics rule out files, and each file's own statistics and indexes
 * rule out rows. For one key, the files that are left are searched newest first (newest_stream.h);
 * for several they are merged. A read that includes PAIMON_ROW_LOCATOR gets each record's file and
 * position. Repeated lookups by queries try a cache first (key_directory.h). */
#pragma once

#include "engine/read/merge/merge_stream.h"
#include "engine/read/merge/visit.h"

/* Its files and filter live in the arena that it was made with. */
typedef struct pm_probe {
  pm_run bucket; /* The files to search. */
  pm_run files;  /* Those of them that may have one of the keys. */
  /* A filter on the table's columns. It holds for each of the keys, and may hold for others. */
  const pm_predicate *filter;
} pm_probe;

/* Makes a probe for the keys of `count` rows from `start` on. `columns` follows the schema, but
 * only key columns need be set. It is quick only if the keys lie close together, since its filter
 * has one range for each key column. */
paimon_status pm_probe_rows(pm_probe *out, pm_arena *arena, const pm_store *store, pm_run bucket,
                            const paimon_vector *const *columns, size_t start, size_t count,
                            paimon_error *err);
/* Makes a probe for the keys of all records in the files `sources`. It reads the keys of small
 * files, and uses the key ranges of large ones. */
paimon_status pm_probe_files(pm_probe *out, pm_arena *arena, const pm_store *store, pm_run bucket,
                             pm_run sources, paimon_error *err);

/* Calls `visit` with the merged rows that pass both the probe's filter and that of `read`, in key
 * order. The columns that `read` decodes must include the key's. */
paimon_status pm_probe_visit(const pm_probe *probe, const pm_read *read, pm_batch_visitor visit,
                             void *context, paimon_error *err);

/* A read of the key's columns alone, in the key's order. */
paimon_status pm_read_keys(pm_read *out, pm_arena *arena, const pm_store *store, paimon_error *err);
/* Narrows the filter of `read` to the rows whose locators (file and position) are in `range`, which
 * is not empty. Makes `read` decode the locator too, if it did not. */
paimon_status pm_read_keep_locators(pm_read *read, pm_arena *arena, pm_range range,
                                    paimon_error *err);

/* ---- Checks for whether a search for one key can replace a merge of the files ---- */

/* The only value that `filter` allows in a column, or NULL if it allows several. */
const pm_value *pm_fixed_value(const pm_predicate *filter, size_t column);

/* Whether the table's files are sorted by its key, and the key has only integers and byte strings.
 * Floats do not qualify, since equal values may differ in their bits. */
bool pm_has_plain_key(const pm_store *store);

/* False if the file's format may not store keys exactly, so that they may be unsorted or repeat. */
bool pm_file_keeps_keys(const pm_store *store, const pm_data_file *file);

/* Whether a key's row is always its record with the highest sequence number. */
bool pm_newest_wins(const pm_merging *merging);
