/* Keeps blocks of remote files in a local directory, which several processes of one user may share.
 * Each entry appears whole and has a checksum. Any fault in an entry or in the disk only causes a
 * cache miss. Thread-safe. */
#pragma once

#include "engine/io/fs.h"

/* Reference-counted (engine/base/object.h). */
typedef struct pm_disk_cache pm_disk_cache;

/* Makes the directory if need be. Refuses one that another user could write to. */
paimon_status pm_disk_cache_open(pm_disk_cache **out, const char *path, uint64_t limit,
                                 paimon_error *err);
const char *pm_disk_cache_path(const pm_disk_cache *cache);
void pm_disk_cache_set_limit(pm_disk_cache *cache, uint64_t limit);

/* Replaces `*file` with a wrapper that owns it and reads through the cache. Blocks are found by
 * `(*file)->identity`, which must therefore stand for the same content in every process. */
paimon_status pm_disk_cache_wrap(pm_file **file, pm_disk_cache *cache, paimon_error *err);
