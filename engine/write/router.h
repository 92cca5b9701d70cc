/* Which partition and bucket a row belongs to. */
#ifndef PAIMON_WRITE_ROUTER_H
#define PAIMON_WRITE_ROUTER_H

#include "engine/meta/bucket.h"
#include "engine/write/rules.h"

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
  pm_map assigner_numbers; /* By partition. */
  pm_buffer assigners;     /* Of `pm_assigner *`. */
} pm_router;

/* The caller releases `*out` even after a failure. It borrows the store's schema. */
paimon_status pm_router_init(pm_router *out, const pm_store *store, paimon_error *err);
void pm_router_release(pm_router *router);

/* The row's partition, and its key without partition columns, as BinaryRows. */
paimon_status pm_router_partition(pm_slice *out, pm_router *router,
                                  const paimon_vector *const *columns, size_t row,
                                  paimon_error *err);
paimon_status pm_router_key(pm_slice *out, pm_router *router, const paimon_vector *const *columns,
                            size_t row, paimon_error *err);
/* Fills `out` with what the bucket of each row follows from. */
paimon_status pm_router_hash(int64_t *out, pm_router *router, pm_rows rows, paimon_error *err);

/* Loads a partition's assigner from the store's snapshot the first time. The router owns it. New
 * keys are spread over `spread` buckets at a time. */
paimon_status pm_router_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                 pm_slice partition, int32_t spread, paimon_error *err);
/* The bucket that has the hash, or -1. */
int32_t pm_assigner_find(const pm_assigner *assigner, uint32_t hash);
/* The same, but it gives a new hash a bucket: `wanted`, unless that is PAIMON_ANY_BUCKET. */
paimon_status pm_assigner_assign(int32_t *out, pm_assigner *assigner, uint32_t hash, int32_t wanted,
                                 paimon_error *err);

/* Java keeps the number of a dynamic bucket in 16 bits. */
#define PM_MOST_DYNAMIC_BUCKETS INT16_MAX

#endif
