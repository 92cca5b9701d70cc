#include "engine/scan/bucket_filter.h"

#include "engine/scan/placement.h"

enum { MOST_KEYS = 1024 };

/* The number of bucket keys that `predicate` allows, or 0 if they are unknown or too many. Stores
 * the condition on each column of the bucket key in `leaves`. */
static size_t count_keys(const pm_leaf **leaves, const pm_store *store,
                         const pm_predicate *predicate) {
  const pm_schema *schema = store->schema;
  size_t keys = 1;
  for (size_t i = 0; i < schema->bucket_key.count; i++) {
    const size_t column = schema->bucket_key.items[i];
    const pm_leaf *leaf = leaves[i] = pm_predicate_required(predicate, column);
    if (leaf == NULL || leaf->null || !pm_leaf_is_points(leaf) ||
        leaf->interval_count > MOST_KEYS / PM_MAX(keys, (size_t)1)) {
      return 0;
    }
    keys *= leaf->interval_count;
  }
  return keys;
}

paimon_status pm_bucket_filter_init(pm_bucket_filter *out, pm_arena *arena, const pm_store *store,
                                    const pm_predicate *predicate, paimon_error *err) {
  const pm_columns *columns = &store->schema->bucket_key;
  *out = (pm_bucket_filter){0};
  if (predicate == NULL || store->settings.buckets <= 0 || columns->count == 0) {
    return PAIMON_OK;
  }
  const pm_leaf **leaves = PM_NEW(arena, const pm_leaf *, columns->count);
  pm_value *values = PM_NEW(arena, pm_value, columns->count);
  const paimon_type *key = pm_columns_type(arena, store->schema->row, columns);
  if (leaves == NULL || values == NULL || key == NULL) {
    return pm_no_memory(err);
  }
  const size_t keys = count_keys(leaves, store, predicate);
  /* If we lack the hash function that the options name, read every bucket instead of failing. */
  if (keys == 0 || !pm_bucket_key_reads_as_hashed(store) ||
      pm_bucket_function_of(&out->function, &store->options, key, err) != PAIMON_OK) {
    return PAIMON_OK;
  }
  int64_t *hashes = PM_NEW(arena, int64_t, keys);
  PM_ALLOCATED(hashes);
  pm_buffer scratch = {0};
  for (size_t k = 0; k < keys; k++) {
    for (size_t i = 0, rest = k; i < columns->count; rest /= leaves[i++]->interval_count) {
      values[i] = leaves[i]->intervals[rest % leaves[i]->interval_count].low;
    }
    hashes[k] = pm_bucket_hash(out->function, key, values, &scratch);
  }
  out->hashes = hashes;
  out->count = keys;
  const paimon_status status = pm_buffer_check(&scratch, err);
  pm_buffer_release(&scratch);
  return status;
}

paimon_status pm_bucket_filter_test(bool *out, const pm_bucket_filter *filter,
                                    const pm_store *store, const pm_entry *entry,
                                    paimon_error *err) {
  *out = filter->hashes == NULL || entry->total_buckets <= 0;
  for (size_t i = 0; !*out && i < filter->count; i++) {
    *out = pm_bucket_of(filter->function, filter->hashes[i], entry->total_buckets) == entry->bucket;
  }
  if (!*out) {
    /* The file may still match if it was hashed with another bucket key. That happens when the
     * key's type is altered, which a table with no primary key allows. */
    bool same;
    PM_TRY(pm_has_same_bucket_key(&same, store, entry, err));
    *out = !same;
  }
  return PAIMON_OK;
}
