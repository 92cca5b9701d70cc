#include "engine/scan/bucket_filter.h"

#include "engine/scan/placement.h"

enum { MOST_KEYS = 1024 };

size_t pm_count_keys(const pm_leaf **leaves, const pm_columns *columns,
                     const pm_predicate *predicate) {
  size_t keys = 1;
  for (size_t i = 0; i < columns->count; i++) {
    const pm_leaf *leaf = leaves[i] = pm_predicate_required(predicate, columns->items[i]);
    if (leaf == NULL || leaf->null || !pm_leaf_is_points(leaf) ||
        leaf->interval_count > MOST_KEYS / PM_MAX(keys, (size_t)1)) {
      return 0;
    }
    keys *= leaf->interval_count;
  }
  return keys;
}

void pm_key_at(pm_value *out, const pm_leaf *const *leaves, size_t column_count, size_t number) {
  for (size_t i = 0; i < column_count; number /= leaves[i++]->interval_count) {
    out[i] = leaves[i]->intervals[number % leaves[i]->interval_count].low;
  }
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
  const size_t keys = pm_count_keys(leaves, columns, predicate);
  /* If we lack the hash function that the options name, read every bucket instead of failing. */
  if (keys == 0 || !pm_bucket_key_reads_as_hashed(store) ||
      pm_bucket_function_of(&out->function, &store->options, key, err) != PAIMON_OK) {
    return PAIMON_OK;
  }
  int64_t *hashes = PM_NEW(arena, int64_t, keys);
  PM_ALLOCATED(hashes);
  pm_buffer scratch = {0};
  for (size_t k = 0; k < keys; k++) {
    pm_key_at(values, leaves, columns->count, k);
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
