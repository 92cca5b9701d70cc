/* Deletion vectors: the rows of a data file that no longer count. */
#pragma once

#include "engine/io/cache/cache.h"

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

/* ---- Writing ---- */

/* An index file of vectors is this byte, then the vectors one after another. */
#define PM_DELETIONS_FILE_VERSION 1

/* A new vector with the rows of `base`, which may be NULL, and `positions`, in any order and with
 * repeats. The caller releases `*out`. */
paimon_status pm_deletions_add(pm_deletions **out, const pm_deletions *base,
                               const int64_t *positions, size_t count, paimon_error *err);

/* Appends a vector as an index file holds it, in the 64-bit form if `wide`. For the index manifest,
 * its offset is where it starts and its length is `*length`, which is not always the number of
 * bytes appended. The 32-bit form refuses a position above INT32_MAX. */
paimon_status pm_deletions_serialize(pm_buffer *out, int64_t *length, const pm_deletions *deletions,
                                     bool wide, paimon_error *err);
