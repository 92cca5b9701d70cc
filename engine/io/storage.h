/* The file systems that one context can reach. */
#ifndef PAIMON_IO_STORAGE_H
#define PAIMON_IO_STORAGE_H

#include "engine/io/fs.h"

/* Shared (engine/base/object.h). */
typedef struct pm_storage pm_storage;

paimon_status pm_storage_new(pm_storage **out, paimon_error *err);

/* The file system that serves `location`, a path or URL, and the path within it, which is a
 * suffix of `location`. It lives as long as `storage`. Refuses an unknown scheme by name. */
paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err);

#endif
