#include "engine/write/route/router.h"

#include "engine/meta/binary_row.h"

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
  pm_router_release_assigners(router);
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
