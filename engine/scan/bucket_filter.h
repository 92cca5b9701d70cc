/* Rules out buckets by a filter. A row's bucket follows from the hash of its bucket key, so a
 * filter that allows only a few values of that key can match in only a few buckets. */
#pragma once

#include "engine/meta/bucket.h"
#include "engine/meta/manifest/manifest.h"

typedef struct pm_bucket_filter {
  pm_bucket_function function;
  const int64_t *hashes; /* NULL if any bucket may match. */
  size_t count;
} pm_bucket_filter;

paimon_status pm_bucket_filter_init(pm_bucket_filter *out, pm_arena *arena, const pm_store *store,
                                    const pm_predicate *predicate, paimon_error *err);
paimon_status pm_bucket_filter_test(bool *out, const pm_bucket_filter *filter,
                                    const pm_store *store, const pm_entry *entry,
                                    paimon_error *err);

/* The number of keys, made of `columns`, that `predicate` allows; 0 if they are unknown or too
 * many. Stores the condition on each of the columns in `leaves`. */
size_t pm_count_keys(const pm_leaf **leaves, const pm_columns *columns,
                     const pm_predicate *predicate);
/* Gives the values of one of the keys that pm_count_keys has counted. */
void pm_key_at(pm_value *out, const pm_leaf *const *leaves, size_t column_count, size_t number);
