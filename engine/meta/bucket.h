/* Computes the bucket of a key, for tables with a fixed number of buckets. */
#pragma once

#include "engine/base/options/option_table.h"
#include "engine/data/vector/value.h"

typedef enum pm_bucket_function {
  PM_BUCKET_DEFAULT,
  PM_BUCKET_MOD,
  PM_BUCKET_HIVE
} pm_bucket_function;

/* Reads the option `bucket-function.type`. Fails if the function is unknown, or cannot hash the
 * columns of `key`, which is a ROW. */
paimon_status pm_bucket_function_of(pm_bucket_function *out, const pm_options *options,
                                    const paimon_type *key, paimon_error *err);

/* Hashes a key for pm_bucket_of. The hash does not depend on the number of buckets. Afterwards the
 * caller checks `scratch` for a failed allocation. */
int64_t pm_bucket_hash(pm_bucket_function function, const paimon_type *key, const pm_value *values,
                       pm_buffer *scratch);

static inline int32_t pm_bucket_of(pm_bucket_function function, int64_t hash, int32_t buckets) {
  const int32_t remainder = (int32_t)(hash % buckets);
  if (remainder >= 0) {
    return remainder;
  }
  return function == PM_BUCKET_MOD ? remainder + buckets : -remainder;
}
