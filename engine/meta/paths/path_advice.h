/* Explains why a path cannot be opened as a table, and suggests what the user may have meant. */
#pragma once

#include "engine/io/fs.h"

/* Fails, with advice, if `path` does not exist or is a directory inside a Paimon table. It examines
 * every parent directory, so it is too slow for a remote `fs`. */
paimon_status pm_path_check_bare(const pm_fs *fs, const char *path, paimon_error *err);

/* A Delta Lake, Iceberg or Hudi table cannot be read as bare files, because only its log says which
 * files are current. These functions fail with PAIMON_UNSUPPORTED and name the format: the first if
 * the `listing` of the directory `path` shows such a table, the second if a parent of `path` is
 * one. */
paimon_status pm_path_refuse_other_table(const pm_fs *fs, const char *path,
                                         const pm_listing *listing, paimon_error *err);
paimon_status pm_path_refuse_part_of_other_table(const pm_fs *fs, const char *path,
                                                 paimon_error *err);
