/* Finds primary keys that a reader gets twice, as when a key is in two buckets, files of one level
 * overlap, or a deletion vector is missing. Keys are compared by a 128-bit hash. If the hashes do
 * not fit in memory, the table is read several times, and each pass takes a part of them. */
#include <inttypes.h>
#include <xxhash.h>

#include "engine/meta/binary_row.h"
#include "engine/upkeep/check/check.h"
#include "paimonlite/paimon_read.h"
#include "paimonlite/sys/budget.h"

enum { MOST_PASSES = 4096, LEAST_PASS_ROWS = 1 << 16 };

typedef struct key_search {
  pm_check *check;
  paimon_read_builder *builder;
  paimon_scan *scan;
  pm_value *key;
  pm_buffer encoded;
  pm_buffer hashes; /* Of XXH128_hash_t. */
  size_t passes;
  int64_t duplicates;
} key_search;

static paimon_status hash_batch(key_search *c, const paimon_vector *batch, const paimon_type *type,
                                size_t pass, paimon_error *err) {
  for (size_t row = 0; row < batch->length; row++) {
    for (size_t i = 0; i < type->field_count; i++) {
      c->key[i] = pm_vector_get(batch->children[i], row);
    }
    c->encoded.size = 0;
    pm_row_encode(&c->encoded, type, c->key);
    PM_TRY(pm_buffer_check(&c->encoded, err));
    const XXH128_hash_t hash = XXH3_128bits(c->encoded.data, c->encoded.size);
    if (hash.low64 % c->passes == pass) {
      pm_buffer_append(&c->hashes, &hash, sizeof hash);
    }
  }
  return pm_buffer_check(&c->hashes, err);
}

static paimon_status run_pass(key_search *c, size_t pass, paimon_error *err) {
  const paimon_split *const *splits;
  const size_t split_count = paimon_scan_splits(c->scan, &splits);
  paimon_reader *reader;
  PM_TRY(pm_upkeep_step(&c->check->how, "checking keys", pass, c->passes, err));
  PM_TRY(paimon_reader_open(&reader, c->builder, splits, split_count, err));
  paimon_vector *batch;
  paimon_status status;
  c->hashes.size = 0;
  do {
    status = paimon_reader_next_batch(&batch, reader, err);
    if (batch != NULL) {
      status = hash_batch(c, batch, paimon_reader_type(reader), pass, err);
      pm_release(batch);
    }
  } while (status == PAIMON_OK && batch != NULL);
  paimon_reader_free(reader);
  XXH128_hash_t *hashes = PM_ITEMS(c->hashes, XXH128_hash_t);
  const size_t count = PM_ITEM_COUNT(c->hashes, XXH128_hash_t);
  if (status == PAIMON_OK && count > 1) {
    qsort(hashes, count, sizeof *hashes, XXH128_cmp);
    for (size_t i = 1; i < count; i++) {
      c->duplicates += XXH128_isEqual(hashes[i - 1], hashes[i]);
    }
  }
  return status;
}

paimon_status pm_check_keys(pm_check *check, const paimon_table *table, int64_t stored_rows,
                            paimon_error *err) {
  const pm_schema *schema = check->store->schema;
  const pm_columns *key = &schema->primary_key;
  for (size_t i = 0; i < key->count; i++) {
    if (pm_type_is_nested(schema->row->fields[key->items[i]].type)) {
      return PAIMON_OK;
    }
  }
  key_search c = {.check = check};
  PM_ALLOCATED(c.key = calloc(key->count + 1, sizeof *c.key));
  /* Each hash needs twice its size, for growing the buffer and for sorting. */
  const size_t row_bytes = 2 * sizeof(XXH128_hash_t);
  const size_t wanted = (PM_MIN((size_t)stored_rows, SIZE_MAX / row_bytes - 1) + 1) * row_bytes;
  paimon_reservation memory = paimon_reservation_of(check->store->context->budget);
  const size_t granted = paimon_reservation_resize(&memory, LEAST_PASS_ROWS * row_bytes, wanted);
  c.passes = PM_MIN((size_t)stored_rows / (granted / row_bytes), (size_t)MOST_PASSES) + 1;
  paimon_status status;
  PM_STEP(paimon_read_builder_new(&c.builder, table, err));
  PM_STEP(paimon_read_builder_set_projection(c.builder, key->items, key->count, err));
  paimon_read_builder_set_interrupt(c.builder, check->how.interrupted, check->how.context);
  PM_STEP(paimon_scan_plan(&c.scan, c.builder, err));
  for (size_t pass = 0; pass < c.passes; pass++) {
    PM_STEP(run_pass(&c, pass, err));
  }
  if (c.duplicates > 0) {
    pm_check_fault(check, "duplicate_keys", NULL,
                   "%" PRId64 " rows have the primary key of another", c.duplicates);
  }

done:
  paimon_scan_free(c.scan);
  paimon_read_builder_free(c.builder);
  pm_buffer_release(&c.encoded);
  pm_buffer_release(&c.hashes);
  paimon_reservation_release(&memory);
  free(c.key);
  return status;
}
