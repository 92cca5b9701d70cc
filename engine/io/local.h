/* The parts of pm_local_fs. */
#pragma once

#include "engine/io/fs.h"

/* Describes `errno`. */
paimon_status pm_local_failure(const char *action, const char *path, paimon_error *err);

/* The identity that the file would have if it were opened; else PAIMON_NOT_FOUND or PAIMON_IO. */
paimon_status pm_local_identify(uint64_t identity[2], const char *path);

/* Opens a file if no name in its path is a symbolic link. If one is, or the system cannot tell,
 * this returns PAIMON_UNSUPPORTED and leaves `err` alone. */
paimon_status pm_local_open_without_links(pm_file **out, const char *path, paimon_error *err);

paimon_status pm_local_create(pm_output **out, const pm_fs *fs, const char *path,
                              paimon_error *err);
paimon_status pm_local_publish(bool *uncertain, const pm_fs *fs, const char *path, pm_slice bytes,
                               paimon_error *err);
paimon_status pm_local_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                               paimon_error *err);
paimon_status pm_local_remove(const pm_fs *fs, const char *path, paimon_error *err);
