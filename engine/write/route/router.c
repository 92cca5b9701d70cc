#include "engine/write/route/router.h"

#include "engine/base/unique.h"
#include "engine/meta/binary_row.h"
#include "engine/write/commit/latest.h"
#include "paimonlite/paimon_write.h"

struct pm_assigner {
  pm_hash_map *buckets; /* Maps a key hash to its bucket plus 1. */
  pm_buffer counts;     /* Of int64_t: the number of keys in each bucket. */
  pm_assignment assignment;
  const pm_router *router;
  int32_t first_writer;
  int32_t *filling; /* For each hash range, the first bucket that may have room. */
};

static paimon_status read_dynamic_options(pm_router *r, const pm_options *options,
                                          paimon_error *err) {
  int64_t most;
  int64_t initial = r->writer_count;
  PM_TRY(pm_opt_number(&r->target_rows, options, PM_OPT_DYNAMIC_BUCKET_TARGET_ROW_NUM, err));
  PM_TRY(pm_opt_number(&most, options, PM_OPT_DYNAMIC_BUCKET_MAX_BUCKETS, err));
  PM_TRY(pm_opt_number(&initial, options, PM_OPT_DYNAMIC_BUCKET_INITIAL_BUCKETS, err));
  r->most_buckets =
      most < 1 || most > PM_MOST_DYNAMIC_BUCKETS ? PM_MOST_DYNAMIC_BUCKETS : (int32_t)most;
  r->hash_ranges = PM_MIN(r->writer_count, r->most_buckets);
  r->hash_ranges = initial < 1 || initial > r->hash_ranges ? r->hash_ranges : (int32_t)initial;
  return PAIMON_OK;
}

static paimon_status init(pm_router *out, const pm_store *store, int32_t writer,
                          int32_t writer_count, paimon_error *err) {
  const pm_schema *schema = store->schema;
  const bool dynamic = store->settings.buckets == PM_BUCKET_DYNAMIC;
  *out = (pm_router){.schema = schema,
                     .dynamic = dynamic && pm_store_has_key(store),
                     .writer_count = writer_count,
                     .writer = writer};
  PM_TRY(pm_write_memory(&out->hashes.memory, store, err));
  out->hashes.memory = out->hashes.memory / 8 * 3;
  out->hashed = dynamic || schema->bucket_key.count == 0 ? schema->key : schema->bucket_key;
  if (!dynamic && out->hashed.count == 0 && store->settings.buckets > 1) {
    return pm_invalid(err, "a table with buckets and no primary key needs a bucket-key");
  }
  PM_ALLOCATED(out->hashed_row = pm_columns_type(&out->arena, schema->row, &out->hashed));
  PM_ALLOCATED(out->values = PM_NEW(&out->arena, pm_value, schema->row->field_count));
  return dynamic ? read_dynamic_options(out, &store->options, err)
                 : pm_bucket_function_of(&out->function, &store->options, out->hashed_row, err);
}

paimon_status pm_router_init(pm_router *out, const pm_store *store, int32_t writer,
                             int32_t writer_count, paimon_error *err) {
  const paimon_status status = init(out, store, writer, writer_count, err);
  if (status != PAIMON_OK) {
    pm_router_release(out);
    *out = (pm_router){0};
  }
  return status;
}

void pm_router_release(pm_router *router) {
  for (size_t i = 0; i < PM_ITEM_COUNT(router->assigners, void *); i++) {
    pm_buffer_release(&PM_ITEMS(router->assigners, pm_assigner *)[i]->counts);
  }
  pm_buffer_release(&router->assigners);
  pm_map_release(&router->assigner_numbers);
  pm_hash_maps_release(&router->hashes);
  pm_buffer_release(&router->partition);
  pm_buffer_release(&router->key);
  pm_buffer_release(&router->scratch);
  pm_arena_release(&router->arena);
}

static void take_values(pm_router *router, pm_columns chosen, const paimon_vector *const *columns,
                        size_t row) {
  for (size_t i = 0; i < chosen.count; i++) {
    router->values[i] = pm_vector_get(columns[chosen.items[i]], row);
  }
}

static paimon_status encode(pm_slice *out, pm_buffer *buffer, const paimon_type *type,
                            const pm_value *values, paimon_error *err) {
  buffer->size = 0;
  pm_row_encode(buffer, type, values);
  *out = pm_buffer_slice(buffer);
  return pm_buffer_check(buffer, err);
}

paimon_status pm_router_partition(pm_slice *out, pm_router *router,
                                  const paimon_vector *const *columns, size_t row,
                                  paimon_error *err) {
  take_values(router, router->schema->partition, columns, row);
  return encode(out, &router->partition, router->schema->partition_row, router->values, err);
}

paimon_status pm_router_key(pm_slice *out, pm_router *router, const paimon_vector *const *columns,
                            size_t row, paimon_error *err) {
  take_values(router, router->schema->key, columns, row);
  return encode(out, &router->key, router->schema->key_row, router->values, err);
}

/* Whether all hashed columns are integers without NULLs, which a BinaryRow stores unchanged in its
 * 8-byte fields. */
static bool hashes_plain_numbers(const pm_router *router, pm_rows rows) {
  bool plain = router->function == PM_BUCKET_DEFAULT;
  for (size_t c = 0; c < router->hashed.count; c++) {
    const paimon_type *type = router->hashed_row->fields[c].type;
    plain &= (type->layout == PAIMON_LAYOUT_INT32 || type->layout == PAIMON_LAYOUT_INT64) &&
             !pm_type_is_timestamp(type) && rows.columns[router->hashed.items[c]]->validity == NULL;
  }
  return plain;
}

/* A fast path for plain integers: encodes one BinaryRow, and overwrites its fields for each row. */
static paimon_status hash_numbers(int64_t *out, pm_router *router, pm_rows rows,
                                  paimon_error *err) {
  enum { STEP = 32 };
  const size_t count = router->hashed.count;
  pm_slice first;
  take_values(router, router->hashed, rows.columns, rows.start);
  PM_TRY(encode(&first, &router->scratch, router->hashed_row, router->values, err));
  const size_t size = first.size;
  PM_ALLOCATED(pm_buffer_extend(&router->scratch, (STEP - 1) * size));
  uint8_t *copies = router->scratch.data;
  for (size_t i = 1; i < STEP; i++) {
    memcpy(copies + i * size, copies, size);
  }
  for (size_t start = 0; start < rows.count; start += STEP) {
    const size_t step = PM_MIN(rows.count - start, (size_t)STEP);
    for (size_t c = 0; c < count; c++) {
      const paimon_vector *column = rows.columns[router->hashed.items[c]];
      uint8_t *slot = copies + size - (count - c) * sizeof(uint64_t);
      for (size_t i = 0, row = rows.start + start; i < step; i++, row++) {
        pm_store_le64(slot + i * size, column->layout == PAIMON_LAYOUT_INT32
                                           ? PM_VALUES(column, uint32_t)[row]
                                           : PM_VALUES(column, uint64_t)[row]);
      }
    }
    for (size_t i = 0; i < step; i++) {
      out[start + i] = pm_row_hash((pm_slice){copies + i * size, size});
    }
  }
  return PAIMON_OK;
}

paimon_status pm_router_hash(int64_t *out, pm_router *router, pm_rows rows, paimon_error *err) {
  enum { FEW_ROWS = 8 };
  if (rows.count > FEW_ROWS && hashes_plain_numbers(router, rows)) {
    return hash_numbers(out, router, rows, err);
  }
  for (size_t i = 0; i < rows.count; i++) {
    take_values(router, router->hashed, rows.columns, rows.start + i);
    out[i] = pm_bucket_hash(router->function, router->hashed_row, router->values, &router->scratch);
  }
  return pm_buffer_check(&router->scratch, err);
}

int32_t pm_router_first_writer(const pm_router *router, pm_slice partition) {
  return (int32_t)(PM_MIN(llabs(pm_row_hash(partition)), (long long)INT32_MAX) %
                   router->writer_count);
}

static bool is_ours(const pm_assigner *a, uint32_t hash) {
  const pm_router *r = a->router;
  return r->writer == PM_ALL_WRITERS ||
         r->writer == pm_router_writer(r, a->first_writer, pm_router_hash_range(r, hash));
}

static paimon_status count_of(int64_t **out, pm_assigner *a, int32_t bucket, paimon_error *err) {
  const size_t size = ((size_t)bucket + 1) * sizeof(int64_t);
  if (size > a->counts.size) {
    pm_buffer_zeros(&a->counts, size - a->counts.size);
    PM_TRY(pm_buffer_check(&a->counts, err));
  }
  *out = PM_ITEMS(a->counts, int64_t) + bucket;
  return PAIMON_OK;
}

static paimon_status load_bucket(pm_assigner *a, pm_buffer *content, const pm_store *store,
                                 const pm_index_entry *line, paimon_error *err) {
  if (line->bucket < 0 || line->bucket > PM_MOST_DYNAMIC_BUCKETS) {
    return pm_corrupt(err, "the hash index '%s' has the impossible bucket number %d", line->name,
                      line->bucket);
  }
  int64_t *count;
  PM_TRY(pm_hash_index_read(content, store, line, err));
  PM_TRY(count_of(&count, a, line->bucket, err));
  *count += (int64_t)PM_ITEM_COUNT(*content, uint32_t);
  for (size_t at = 0; at < content->size; at += sizeof(uint32_t)) {
    const uint32_t hash = pm_load_be32(content->data + at);
    if (is_ours(a, hash)) {
      PM_TRY(pm_hash_map_add(a->buckets, hash, (uint32_t)line->bucket + 1, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status load(pm_assigner *a, const pm_store *store, const pm_snapshot *snapshot,
                          pm_slice partition, paimon_error *err) {
  a->assignment.assigner = pm_random() | 1;
  if (snapshot == NULL) {
    return PAIMON_OK;
  }
  pm_manifest *index;
  PM_TRY(pm_manifest_load(&index, store, PM_MANIFEST_INDEX, snapshot->index, err));
  const pm_index_entry *entries = PM_ITEMS(index->lines, pm_index_entry);
  pm_buffer content = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < index->count; i++) {
    if (pm_is_hash_index_of(&entries[i], partition)) {
      PM_STEP(load_bucket(a, &content, store, &entries[i], err));
    }
  }
  a->assignment.index_digest = pm_hash_index_digest(entries, index->count, partition);

done:
  pm_buffer_release(&content);
  pm_release(index);
  return status;
}

static paimon_status add_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                  const pm_snapshot *snapshot, pm_slice partition,
                                  paimon_error *err) {
  pm_assigner *a = PM_NEW(&router->arena, pm_assigner, 1);
  PM_ALLOCATED(a);
  PM_ALLOCATED(a->filling = PM_NEW(&router->arena, int32_t, (size_t)router->hash_ranges));
  /* From here on, the router frees the assigner, even if it fails to load. */
  const size_t number = PM_ITEM_COUNT(router->assigners, void *);
  pm_assigner **entry = pm_buffer_extend(&router->assigners, sizeof(void *));
  PM_ALLOCATED(entry);
  *entry = a;
  a->router = router;
  a->first_writer = pm_router_first_writer(router, partition);
  for (int32_t range = 0; range < router->hash_ranges; range++) {
    a->filling[range] = range;
  }
  PM_TRY(pm_hash_map_new(&a->buckets, &router->hashes, err));
  PM_TRY(load(a, store, snapshot, partition, err));
  *out = a;
  return pm_map_put(&router->assigner_numbers, partition, number, err);
}

paimon_status pm_router_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                 pm_slice partition, paimon_error *err) {
  const size_t number = pm_map_get(&router->assigner_numbers, partition);
  if (number != PM_ABSENT) {
    *out = PM_ITEMS(router->assigners, pm_assigner *)[number];
    return PAIMON_OK;
  }
  /* If the index files of the store's snapshot have expired, a later snapshot will do, since a key
   * never moves to another bucket. */
  pm_snapshot *snapshot = pm_retain(store->snapshot);
  paimon_status status;
  do {
    status = add_assigner(out, router, store, snapshot, partition, err);
    pm_snapshot *newer = pm_snapshot_to_retry_with(status, &store->branch, snapshot);
    pm_release(snapshot);
    snapshot = newer;
  } while (snapshot != NULL);
  return status;
}

pm_assignment pm_assigner_assignment(const pm_assigner *assigner) {
  return assigner != NULL ? assigner->assignment : (pm_assignment){0};
}

void pm_assigner_prefetch(const pm_assigner *assigner, uint32_t hash) {
  pm_hash_map_prefetch(assigner->buckets, hash);
}

paimon_status pm_assigner_find(int32_t *out, const pm_assigner *assigner, uint32_t hash,
                               paimon_error *err) {
  uint32_t number;
  PM_TRY(pm_hash_map_get(&number, assigner->buckets, hash, err));
  *out = (int32_t)number - 1;
  return PAIMON_OK;
}

/* Chooses a new key's bucket: the first of its hash range (see `hash_ranges`) that has room. Once
 * all of those are full, the hash picks one of them. */
static int32_t choose_bucket(pm_assigner *a, uint32_t hash) {
  const pm_router *r = a->router;
  const int32_t range = pm_router_hash_range(r, hash);
  int32_t *bucket = &a->filling[range];
  while ((size_t)*bucket < PM_ITEM_COUNT(a->counts, int64_t) &&
         PM_ITEMS(a->counts, int64_t)[*bucket] >= r->target_rows) {
    *bucket += r->hash_ranges;
  }
  if (*bucket < r->most_buckets) {
    return *bucket;
  }
  const int32_t in_range = (r->most_buckets - range + r->hash_ranges - 1) / r->hash_ranges;
  return range + r->hash_ranges * (int32_t)(hash % (uint32_t)in_range);
}

paimon_status pm_assigner_assign(int32_t *out, pm_assigner *assigner, uint32_t hash, int32_t wanted,
                                 paimon_error *err) {
  PM_TRY(pm_assigner_find(out, assigner, hash, err));
  if (*out >= 0) {
    return PAIMON_OK;
  }
  int64_t *count;
  *out = wanted != PAIMON_ANY_BUCKET ? wanted : choose_bucket(assigner, hash);
  PM_TRY(count_of(&count, assigner, *out, err));
  PM_TRY(pm_hash_map_add(assigner->buckets, hash, (uint32_t)*out + 1, err));
  ++*count;
  return PAIMON_OK;
}
