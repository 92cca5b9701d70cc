/* Deletion vectors: the rows of a data file that no longer count. */
#ifndef PAIMON_META_DELETIONS_H
#define PAIMON_META_DELETIONS_H

#include "engine/io/cache.h"

/* Shared (engine/base/object.h). */
typedef struct pm_deletions pm_deletions;

/* Loads the 32- or 64-bit vector that an index manifest places at `offset` with `length`, and
 * checks its checksum. Errors name the file. */
paimon_status pm_deletions_load(pm_deletions **out, pm_file *file, int64_t offset, int64_t length,
                                pm_cache *cache, paimon_error *err);

int64_t pm_deletions_count(const pm_deletions *deletions);

/* Sets `mask[i]` to 0 where row `start + i` is deleted, for i below `count`, and leaves the rest.
 * Returns how many of those rows are deleted. */
size_t pm_deletions_mask(const pm_deletions *deletions, uint8_t *mask, int64_t start, size_t count);

#endif
