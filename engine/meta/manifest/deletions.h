/* Reads and writes deletion vectors, which mark the deleted rows of a data file. */
#pragma once

#include "engine/io/cache/cache.h"

/* Reference-counted (engine/base/object.h). */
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

/* An index file of deletion vectors starts with this byte, and the vectors follow it. */
#define PM_DELETIONS_FILE_VERSION 1

/* Makes a vector with the rows of `base`, which may be NULL, and those at `positions`, which may be
 * in any order and have duplicates. The caller releases `*out`. */
paimon_status pm_deletions_add(pm_deletions **out, const pm_deletions *base,
                               const int64_t *positions, size_t count, paimon_error *err);

/* Appends a vector as an index file stores it, in the 64-bit form if `wide`. `*length` is the
 * length to record in the index manifest, which is not always the number of bytes appended. The
 * 32-bit form refuses a position above INT32_MAX. */
paimon_status pm_deletions_serialize(pm_buffer *out, int64_t *length, const pm_deletions *deletions,
                                     bool wide, paimon_error *err);
