/* Keeps deletes and overwrites inside a table's directory, whatever its metadata and symbolic links
 * say. The only files that are removed without this check are those that we have just created under
 * a random name. */
#pragma once

#include "engine/base/os/file.h"
#include "engine/meta/history/branch.h"

/* Whether `path` lies in the directory of the branch's table, with no ".." and no symbolic link
 * among its folders. Those could lead out of the table, or to another part of it. The last
 * component may be a link, since removing or replacing a link leaves its target alone. */
bool pm_confined(const pm_branch *branch, const char *path);
paimon_status pm_confined_check(const pm_branch *branch, const char *path, paimon_error *err);

/* These make that check, and then call the file system's `remove` or `replace`. */
paimon_status pm_confined_remove(const pm_branch *branch, const char *path, paimon_error *err);
paimon_status pm_confined_replace(const pm_branch *branch, const char *path, pm_slice bytes,
                                  bool durable, paimon_error *err);
