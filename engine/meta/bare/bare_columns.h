/* Finds the columns of bare files (bare_files.h). The table has the union of the files' columns.
 * Each distinct set of columns that differs from the union gets a schema of its own, so those files
 * are read in the same way as files that were written before an ALTER TABLE. */
#pragma once

#include "engine/meta/bare/bare_search.h"
#include "engine/meta/manifest/manifest.h"

/* Reads the files' footers, unless their columns are cached, and gives the union of their columns
 * as a ROW. A file with exactly those columns keeps the `schema_id` 0. The schemas of the others
 * are added to `listing`, whose arena also holds the results. `*clashes` reports conflicting types
 * (see pm_types_unite), and is NULL if all files are alike. A damaged file fails only the reads
 * that reach it, unless all files are damaged. */
paimon_status pm_bare_columns_find(const paimon_type **out, const char ***clashes,
                                   pm_manifest *listing, const pm_store *store, pm_bare_file *files,
                                   size_t count, paimon_error *err);

/* Finds a schema that pm_bare_columns_find added. Only its columns and its id are set. */
paimon_status pm_bare_columns_schema(const pm_schema **out, const pm_store *store, int64_t id,
                                     paimon_error *err);
