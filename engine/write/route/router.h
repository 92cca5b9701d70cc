/* Finds a row's partition and bucket, and which of several parallel writers it belongs to. */
#pragma once

#include "engine/meta/bucket.h"
#include "engine/write/commit/changes.h"
#include "engine/write/route/hash_map.h"
#include "engine/write/write_rules.h"

/* Assigns the keys of one partition to dynamic buckets, and remembers where each key hash went. */
typedef struct pm_assigner pm_assigner;

/* Use it from one thread at a time. A slice that it gives lasts until the same function is called
 * again. */
typedef struct pm_router {
  pm_arena arena;
  const pm_schema *schema;
  pm_bucket_function function;
  pm_columns hashed;
  const paimon_type *hashed_row;
  pm_value *values;
  pm_buffer partition;
  pm_buffer key;
  pm_buffer scratch;
  bool dynamic;
  int32_t writer_count;
  int32_t writer; /* The writer whose rows it accepts, or PM_ALL_WRITERS. */
  /* With dynamic buckets, key hashes are divided into this many ranges, so that several writers can
   * assign buckets independently. Range r fills the buckets r, r + hash_ranges, and so on. */
  int32_t hash_ranges;
  int32_t most_buckets;
  int64_t target_rows;
  pm_hash_maps hashes;
  pm_map assigner_numbers; /* Maps a partition to its position in `assigners`. */
  pm_buffer assigners;     /* Of `pm_assigner *`. */
} pm_router;

enum { PM_ALL_WRITERS = -1 };

/* The router borrows the store's schema. */
paimon_status pm_router_init(pm_router *out, const pm_store *store, int32_t writer,
                             int32_t writer_count, paimon_error *err);
void pm_router_release(pm_router *router);

/* These give a row's partition, and its key without the partition columns, as BinaryRows. */
paimon_status pm_router_partition(pm_slice *out, pm_router *router,
                                  const paimon_vector *const *columns, size_t row,
                                  paimon_error *err);
paimon_status pm_router_key(pm_slice *out, pm_router *router, const paimon_vector *const *columns,
                            size_t row, paimon_error *err);
/* Fills `out` with the hash that decides the bucket of each row. */
paimon_status pm_router_hash(int64_t *out, pm_router *router, pm_rows rows, paimon_error *err);

/* Returns the writer that gets a partition's bucket 0, or its hash range 0. As in Java, the rest
 * are dealt to the writers in turn: pm_router_writer gives the writer of bucket or range `step`. */
int32_t pm_router_first_writer(const pm_router *router, pm_slice partition);

static inline int32_t pm_router_writer(const pm_router *router, int32_t first, int32_t step) {
  return (int32_t)(((int64_t)first + step) % router->writer_count);
}

static inline int32_t pm_router_hash_range(const pm_router *router, uint32_t hash) {
  return (int32_t)(((uint64_t)hash * (uint64_t)router->hash_ranges) >> 32);
}

/* ---- assigner.c ---- */

void pm_router_release_assigners(pm_router *router);
/* Gives a partition's assigner, which the router owns. It starts from the store's snapshot. */
paimon_status pm_router_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                 pm_slice partition, paimon_error *err);
/* Call it before asking the assigner about `hashes[0]`; the other hashes may be asked about next.
 * For a write of few rows it searches the partition's index files. Otherwise it loads them. */
paimon_status pm_assigner_prepare(pm_assigner *assigner, const pm_store *store,
                                  const int64_t *hashes, size_t count, paimon_error *err);
/* The bucket that has the hash, or -1. */
paimon_status pm_assigner_find(int32_t *out, const pm_assigner *assigner, uint32_t hash,
                               paimon_error *err);
/* Like pm_assigner_find, but puts a new hash in the bucket `wanted`. If that is PAIMON_ANY_BUCKET,
 * the assigner chooses one. */
paimon_status pm_assigner_assign(int32_t *out, pm_assigner *assigner, uint32_t hash, int32_t wanted,
                                 paimon_error *err);

void pm_assigner_prefetch(const pm_assigner *assigner, uint32_t hash);
/* Identifies the assigner to the commit. Gives zeros for a NULL `assigner`. */
pm_assignment pm_assigner_assignment(const pm_assigner *assigner);

/* Java keeps the number of a dynamic bucket in 16 bits. */
#define PM_MOST_DYNAMIC_BUCKETS INT16_MAX
