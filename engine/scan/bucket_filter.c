#include "engine/scan/bucket_filter.h"

enum { MOST_KEYS = 1024 };

/* ORC trims CHAR, cuts VARCHAR and passes timestamps through the writer's zone and calendar, so
 * what was hashed need not be what is read. */
static bool reads_as_hashed(const paimon_type *type, const pm_store *store) {
  const char *by_level = pm_opt_given(&store->options, PM_OPT_FILE_FORMAT_PER_LEVEL);
  const bool has_orc = pm_opt_is(&store->options, PM_OPT_FILE_FORMAT, "orc") ||
                       (by_level != NULL && strcasestr(by_level, "orc") != NULL);
  const bool may_change = pm_type_is_timestamp(type) ||
                          (type->kind == PAIMON_VARCHAR && type->precision != PM_UNBOUNDED);
  return type->kind != PAIMON_CHAR && !(has_orc && may_change);
}

/* The number of keys that `predicate` allows, with a leaf for each column; 0 if it is unknown. */
static size_t count_keys(const pm_leaf **leaves, const pm_store *store,
                         const pm_predicate *predicate) {
  const pm_schema *schema = store->schema;
  size_t keys = 1;
  for (size_t i = 0; i < schema->bucket_key.count; i++) {
    const size_t column = schema->bucket_key.items[i];
    const pm_leaf *leaf = leaves[i] = pm_predicate_required(predicate, column);
    if (leaf == NULL || leaf->null || !pm_leaf_is_points(leaf) ||
        !reads_as_hashed(schema->row->fields[column].type, store) ||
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
  /* Reading needs no bucket function, so one that we do not know only prunes nothing. */
  if (keys == 0 || pm_bucket_function_of(&out->function, &store->options, key, err) != PAIMON_OK) {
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

static bool same_bucket_key(const pm_schema *a, const pm_schema *b) {
  bool same = a->bucket_key.count == b->bucket_key.count;
  for (size_t i = 0; same && a != b && i < a->bucket_key.count; i++) {
    const pm_field *left = &a->row->fields[a->bucket_key.items[i]];
    const pm_field *right = &b->row->fields[b->bucket_key.items[i]];
    same = left->id == right->id && pm_type_equal(left->type, right->type);
  }
  return same;
}

paimon_status pm_bucket_filter_test(bool *out, const pm_bucket_filter *filter,
                                    const pm_store *store, const pm_entry *entry,
                                    paimon_error *err) {
  *out = filter->hashes == NULL || entry->total_buckets <= 0;
  for (size_t i = 0; !*out && i < filter->count; i++) {
    *out = pm_bucket_of(filter->function, filter->hashes[i], entry->total_buckets) == entry->bucket;
  }
  if (!*out) {
    /* An append table's bucket key can change its type, and with it its hash. */
    const pm_schema *written_with;
    PM_TRY(pm_store_schema(&written_with, store, entry->file.schema_id, err));
    *out = !same_bucket_key(written_with, store->schema);
  }
  return PAIMON_OK;
}
