/* Keeps deleting and overwriting within a table's directory, whatever its metadata and its links
 * say. Only a file that we have just created, under a random name, is removed without asking here.
 */
#pragma once

#include "engine/base/os/file.h"
#include "engine/meta/history/branch.h"

/* Whether `path` lies in the directory of the branch's table, with neither ".." nor a link to a
 * directory on the way: those could lead out of the table, or to another part of it. The last name
 * may be a link, since removing or replacing that leaves its target alone. */
bool pm_confined(const pm_branch *branch, const char *path);
/* The same as a refusal. */
paimon_status pm_confined_check(const pm_branch *branch, const char *path, paimon_error *err);

/* As the file system's, after that check. */
paimon_status pm_confined_remove(const pm_branch *branch, const char *path, paimon_error *err);
paimon_status pm_confined_replace(const pm_branch *branch, const char *path, pm_slice bytes,
                                  bool durable, paimon_error *err);
