/* What someone probably meant by a path that is no table, or none that we can read. */
#pragma once

#include "engine/io/fs.h"

/* Fails, with advice, on a path that is absent or a directory within a Paimon table, and so cannot
 * be opened as bare files. It looks at each directory above, so it is not for a remote `fs`. */
paimon_status pm_path_check_bare(const pm_fs *fs, const char *path, paimon_error *err);

/* Only the log of a Delta Lake, Iceberg or Hudi table says which of its files count. These fail
 * with PAIMON_UNSUPPORTED and the format's name: the first if the `listing` of the directory `path`
 * is that of such a table, the second if a directory above `path` is one. */
paimon_status pm_path_refuse_other_table(const pm_fs *fs, const char *path,
                                         const pm_listing *listing, paimon_error *err);
paimon_status pm_path_refuse_part_of_other_table(const pm_fs *fs, const char *path,
                                                 paimon_error *err);
