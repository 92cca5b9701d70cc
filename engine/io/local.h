/* What the local file system, pm_local_fs, can do beyond the members of pm_fs. */
#pragma once

#include "engine/base/os/file.h"
#include "engine/io/schemes.h"

extern const pm_scheme pm_local_scheme;

/* Gives a file's pm_file.identity without opening it. Fails with PAIMON_NOT_FOUND or PAIMON_IO. */
paimon_status pm_local_identify(uint64_t identity[2], const char *path);

/* Opens a file if no name in its path is a symbolic link. If one is, or the system cannot tell,
 * this returns PAIMON_UNSUPPORTED and leaves `err` alone. */
paimon_status pm_local_open_without_links(pm_file **out, const char *path, paimon_error *err);
