/* The columns of bare files. Each way in which some of the files differ from the united columns
 * becomes a schema of its own, so that they are read as a table's older files are. */
#pragma once

#include "engine/meta/bare/bare_search.h"
#include "engine/meta/manifest/manifest.h"

/* Reads the files' footers, unless the cache knows what they say, and gives a ROW of their united
 * columns (see pm_types_unite). A file that is read as just that ROW keeps the
 * `schema_id` 0. The schemas of the others go into `listing`, whose arena also holds `*out`, and
 * `*clashes` unless that is NULL because all files are alike.
 *
 * A damaged file fails only the reads that reach it, unless all are damaged. */
paimon_status pm_bare_columns_find(const paimon_type **out, const char ***clashes,
                                   pm_manifest *listing, const pm_store *store, pm_bare_file *files,
                                   size_t count, paimon_error *err);

/* One of those schemas of the store's listing. It has only the columns and the id. */
paimon_status pm_bare_columns_schema(const pm_schema **out, const pm_store *store, int64_t id,
                                     paimon_error *err);
