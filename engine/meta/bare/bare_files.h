/* One data file, or a directory of them in key=value folders, as a table. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* The columns are those of all files, united, then one for each folder key: BIGINT if its values
 * are integers, each spelled in one way, else STRING. bare_search.h says which files count.
 * PAIMON_NOT_FOUND, with advice, if `path` holds no such table. */
paimon_status pm_bare_files_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                                 const char *path, const pm_options *overrides, paimon_error *err);

/* Fills the `listing` of a format table: such a directory with a schema of its own, which `store`
 * has, with its options. A directory that is absent has no files. */
paimon_status pm_format_table_list(pm_store *store, paimon_error *err);
