/* Which partition and bucket a row belongs to. */
#pragma once

#include "engine/meta/bucket.h"
#include "engine/write/commit/changes.h"
#include "engine/write/route/hash_map.h"
#include "engine/write/write_rules.h"

/* The dynamic buckets of one partition. */
typedef struct pm_assigner pm_assigner;

/* For one thread at a time. Slices that it gives last until the next call of the same function. */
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
  int32_t writer; /* The only one whose rows it takes, or PM_ALL_WRITERS. */
  int32_t lanes;  /* Dynamic buckets that fill side by side: a lane has every `lanes`th. */
  int32_t most_buckets;
  int64_t target_rows;
  pm_hash_maps hashes;
  pm_map assigner_numbers; /* By partition. */
  pm_buffer assigners;     /* Of `pm_assigner *`. */
} pm_router;

enum { PM_ALL_WRITERS = -1 };

/* The caller releases `*out` even after a failure. It borrows the store's schema. */
paimon_status pm_router_init(pm_router *out, const pm_store *store, int32_t writer,
                             int32_t writer_count, paimon_error *err);
void pm_router_release(pm_router *router);

/* The row's partition, and its key without partition columns, as BinaryRows. */
paimon_status pm_router_partition(pm_slice *out, pm_router *router,
                                  const paimon_vector *const *columns, size_t row,
                                  paimon_error *err);
paimon_status pm_router_key(pm_slice *out, pm_router *router, const paimon_vector *const *columns,
                            size_t row, paimon_error *err);
/* Fills `out` with what the bucket of each row follows from. */
paimon_status pm_router_hash(int64_t *out, pm_router *router, pm_rows rows, paimon_error *err);

/* The writer of a partition's first bucket or lane. As in Java, the others go round from there. */
int32_t pm_router_first_writer(const pm_router *router, pm_slice partition);

static inline int32_t pm_router_writer(const pm_router *router, int32_t first, int32_t step) {
  return (int32_t)(((int64_t)first + step) % router->writer_count);
}

static inline int32_t pm_router_lane(const pm_router *router, uint32_t hash) {
  return (int32_t)(((uint64_t)hash * (uint64_t)router->lanes) >> 32);
}

/* Loads a partition's assigner from the store's snapshot the first time, with the keys of the
 * router's writer. The router owns it. */
paimon_status pm_router_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                 pm_slice partition, paimon_error *err);
/* The bucket that has the hash, or -1. */
paimon_status pm_assigner_find(int32_t *out, const pm_assigner *assigner, uint32_t hash,
                               paimon_error *err);
/* The same, but it gives a new hash a bucket: `wanted`, unless that is PAIMON_ANY_BUCKET. */
paimon_status pm_assigner_assign(int32_t *out, pm_assigner *assigner, uint32_t hash, int32_t wanted,
                                 paimon_error *err);

void pm_assigner_prefetch(const pm_assigner *assigner, uint32_t hash);
/* Accepts NULL. */
pm_assignment pm_assigner_assignment(const pm_assigner *assigner);

/* Java keeps the number of a dynamic bucket in 16 bits. */
#define PM_MOST_DYNAMIC_BUCKETS INT16_MAX
