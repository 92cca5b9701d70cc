/* Keeps a table from reading files outside its warehouse, whatever its metadata, its data and its
 * symbolic links say. Every file that a table leads us to is opened through these functions.
 *
 * A table may use its own directory, and the prefixes in the context's setting "allow_paths". If it
 * was opened as W/NAME.db/TABLE, it may also use the rest of W. A table of a catalog service may
 * not, because the service grants access table by table. Deleting has a stricter rule, in
 * confine.h. */
#pragma once

#include "engine/meta/history/branch.h"

/* Fails unless the branch's table may use the file at `path` on `fs`. The file need not exist. The
 * message names the path, and says how to allow it. */
paimon_status pm_allowed_check(const pm_branch *branch, const pm_fs *fs, const char *path,
                               paimon_error *err);

/* Opens the file at `path` on `fs` if it passes that check. The caller releases `*out`. */
paimon_status pm_allowed_open(pm_file **out, const pm_branch *branch, const pm_fs *fs,
                              const char *path, paimon_error *err);

/* Replaces the content of `out` with a whole metadata file from the branch's file system. */
paimon_status pm_allowed_read_all(pm_buffer *out, const pm_branch *branch, const char *path,
                                  paimon_error *err);
