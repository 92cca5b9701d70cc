/* Which bucket a key belongs to, in a table with a fixed number of them. */
#pragma once

#include "engine/base/options/option_table.h"
#include "engine/data/vector/value.h"

typedef enum pm_bucket_function {
  PM_BUCKET_DEFAULT,
  PM_BUCKET_MOD,
  PM_BUCKET_HIVE
} pm_bucket_function;

/* Reads `bucket-function.type`. Refuses an unknown one, and one that cannot take `key`, a ROW. */
paimon_status pm_bucket_function_of(pm_bucket_function *out, const pm_options *options,
                                    const paimon_type *key, paimon_error *err);

/* What the bucket follows from, whatever the number of buckets. Check `scratch` afterwards. */
int64_t pm_bucket_hash(pm_bucket_function function, const paimon_type *key, const pm_value *values,
                       pm_buffer *scratch);

static inline int32_t pm_bucket_of(pm_bucket_function function, int64_t hash, int32_t buckets) {
  const int32_t remainder = (int32_t)(hash % buckets);
  if (remainder >= 0) {
    return remainder;
  }
  return function == PM_BUCKET_MOD ? remainder + buckets : -remainder;
}
