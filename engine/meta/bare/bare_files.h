/* Opens "bare files" as a table: one data file, or a directory of data files in key=value folders,
 * with no Paimon schema or snapshots. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* The table has the union of the files' columns, and then a column for each level of key=value
 * folders: BIGINT if its values are integers, each spelled in one way, and otherwise STRING.
 * bare_search.h says which files are included. Fails with PAIMON_NOT_FOUND if `path` has none. */
paimon_status pm_bare_files_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                                 const char *path, const pm_options *overrides, paimon_error *err);

/* Lists the files of a format table into `store->listing`. That is a directory of bare files with a
 * declared schema, which `store` must already hold. A missing directory has no files. */
paimon_status pm_format_table_list(pm_store *store, paimon_error *err);
