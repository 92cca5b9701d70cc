/* Bounds on what a file may make us do. Each is far above what real tables need. */
#ifndef PAIMON_BASE_LIMITS_H
#define PAIMON_BASE_LIMITS_H

#include <stddef.h>

/* Nesting of types, JSON and variants. */
#define PM_MAX_DEPTH 100
/* A footer, schema, snapshot or index header. */
#define PM_MAX_METADATA_BYTES ((size_t)256 << 20)
/* One decompressed page or block. */
#define PM_MAX_BLOCK_BYTES ((size_t)1 << 30)
/* The values in one page, dictionary or batch, nested ones included. */
#define PM_MAX_VALUES ((size_t)1 << 26)

#endif
