/* Limits on the sizes that a file may ask for. Each is far above what real tables need. */
#pragma once

#include "engine/base/status.h"

/* The deepest nesting of types and variants. */
#define PM_MAX_DEPTH 100
/* The same for JSON, in which each level of a type takes up to three. */
#define PM_MAX_JSON_DEPTH (3 * PM_MAX_DEPTH)
/* The size of a footer, schema, snapshot or index header. */
#define PM_MAX_METADATA_BYTES ((size_t)256 << 20)
/* The size of one decompressed page or block. */
#define PM_MAX_BLOCK_BYTES ((size_t)1 << 30)
/* The values in one page, dictionary or batch, nested ones included. */
#define PM_MAX_VALUES ((size_t)1 << 26)

/* Refuses `what`, such as "a page", if it has more bytes than `limit`. */
static inline paimon_status pm_check_size(const char *what, uint64_t size, size_t limit,
                                          paimon_error *err) {
  return size <= limit ? PAIMON_OK
                       : pm_unsupported(err, "%s of %llu bytes exceeds the limit of %zu MiB", what,
                                        (unsigned long long)size, limit >> 20);
}

/* Reports a failed allocation whose size came from a file, since the file may be the cause. */
#define pm_no_memory_for(err, what, size) \
  pm_fail(err, PAIMON_NO_MEMORY, "out of memory for %s of %zu bytes", what, (size_t)(size))
