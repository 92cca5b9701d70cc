/* Checks incoming rows and distributes them among the buckets' buffers. Every check that can refuse
 * a batch runs before its first row is stored, so a refused batch leaves nothing behind. */
#include "engine/data/arrow/arrow.h"
#include "engine/write/write.h"
#include "paimonlite/sys/rows.h"

/* Arrays with an item for each incoming row. They live in the write's scratch buffer. */
typedef struct routes {
  int64_t *hashes;
  pm_bucket **buckets; /* NULL for a row that is ignored. */
  pm_bucket **used;    /* The distinct buckets among those. */
  uint32_t *order;     /* Row numbers, grouped by bucket. */
  int8_t *kinds;
} routes;

static paimon_status make_routes(routes *out, paimon_write *write, size_t count,
                                 paimon_error *err) {
  write->scratch.size = 0;
  PM_ALLOCATED(
      out->hashes = pm_buffer_extend(
          &write->scratch, count * (sizeof(int64_t) + 2 * sizeof(void *) + sizeof(uint32_t) + 1)));
  out->buckets = (pm_bucket **)(out->hashes + count);
  out->used = out->buckets + count;
  out->order = (uint32_t *)(out->used + count);
  out->kinds = (int8_t *)(out->order + count);
  return PAIMON_OK;
}

/* Fails if the merge engine cannot apply this `kind`, an update-before (-U) or a delete (-D), as
 * storing one would make the table unreadable. It tests by merging `row` with an insert of it. */
static paimon_status try_retraction(paimon_write *write, pm_rows row, int8_t kind,
                                    paimon_error *err) {
  const pm_write_rules *rules = &write->rules;
  if (rules->engine == NULL) {
    return pm_invalid(err, "a table with no primary key takes no -U or -D rows");
  }
  paimon_vector *pair;
  paimon_vector *merged = NULL;
  int8_t merged_kind;
  paimon_status status;
  PM_TRY(pm_vector_of_type(&pair, rules->schema->row, 2, err));
  for (size_t i = 0; i < 2 * rules->width; i++) {
    PM_STEP(pm_vector_append_range(pair->children[i / 2], row.columns[i / 2], row.start, 1, err));
  }
  pair->length = 2;
  PM_STEP(pm_rules_merge_pair(&merged, &merged_kind, rules, pair, kind, err));
  write->retraction_works[kind] = true;

done:
  pm_release(merged);
  pm_release(pair);
  return status;
}

static paimon_status find_kinds(int8_t *kinds, paimon_write *write, const pm_input_rows *input,
                                paimon_error *err) {
  const pm_rows rows = input->rows;
  if (write->rules.kind_field != PM_ABSENT && !input->exact) {
    PM_TRY(pm_rules_read_kinds(kinds, &write->rules, rows, err));
  } else if (input->kinds != NULL) {
    memcpy(kinds, input->kinds, rows.count);
  } else {
    memset(kinds, PM_INSERT, rows.count);
    return PAIMON_OK;
  }
  for (size_t i = 0; i < rows.count; i++) {
    if (kinds[i] < PM_INSERT || kinds[i] > PM_DELETE) {
      return pm_invalid(err, "%d is not a row kind", kinds[i]);
    }
    if (pm_kind_retracts(kinds[i]) && !write->rules.ignored[kinds[i]] &&
        !write->retraction_works[kinds[i]]) {
      PM_TRY(try_retraction(write, (pm_rows){rows.columns, rows.start + i, 1}, kinds[i], err));
    }
  }
  return PAIMON_OK;
}

/* Finds the partition of a row. On entry `*partition` is that of the previous row, or NULL. */
static paimon_status find_partition(pm_partition **partition, paimon_write *write,
                                    const paimon_vector *const *columns, size_t row,
                                    paimon_error *err) {
  pm_slice name;
  PM_TRY(pm_router_partition(&name, &write->router, columns, row, err));
  if (*partition != NULL && pm_slice_equal((*partition)->name, name)) {
    return PAIMON_OK;
  }
  PM_TRY(pm_overwrite_check_partition(write->pending.overwrite, write->store, name, err));
  PM_TRY(pm_write_partition(partition, write, name, err));
  if ((*partition)->rescaled && write->pending.overwrite == NULL) {
    return pm_unsupported(err,
                          "a partition of '%s' has another number of buckets than bucket=%d; "
                          "overwrite it to rescale it",
                          write->store->path, write->store->settings.buckets);
  }
  return PAIMON_OK;
}

/* When several writers divide the buckets among them, fails if the row belongs to another one. */
static paimon_status check_writer(const paimon_write *write, const pm_partition *partition,
                                  int64_t hash, paimon_error *err) {
  const pm_router *router = &write->router;
  const int32_t buckets = write->store->settings.buckets;
  if (!router->dynamic && buckets < 1) {
    return PAIMON_OK;
  }
  const int32_t step = router->dynamic ? pm_router_hash_range(router, (uint32_t)hash)
                                       : pm_bucket_of(router->function, hash, buckets);
  const int32_t writer = pm_router_writer(router, partition->first_writer, step);
  return writer == router->writer
             ? PAIMON_OK
             : pm_invalid(err, "a row belongs to writer %d of %d, not to writer %d", writer,
                          router->writer_count, router->writer);
}

/* `hashes` has the `count` hashes of the row and those after it. */
static paimon_status find_bucket_number(int32_t *out, paimon_write *write, pm_partition *partition,
                                        const int64_t *hashes, size_t count,
                                        const pm_input_rows *input, paimon_error *err) {
  const int64_t hash = hashes[0];
  const int32_t given = input->bucket;
  *out = 0;
  if (write->router.writer != PM_ALL_WRITERS) {
    PM_TRY(check_writer(write, partition, hash, err));
  }
  if (partition->bucket_count > 1) {
    *out = pm_bucket_of(write->router.function, hash, partition->bucket_count);
  } else if (input->exact && given != PAIMON_ANY_BUCKET) {
    *out = given; /* An edited row keeps its bucket, so we need not load the hash index. */
  } else if (write->router.dynamic) {
    if (given != PAIMON_ANY_BUCKET && (given < 0 || given >= PM_MOST_DYNAMIC_BUCKETS)) {
      return pm_invalid(err, "there is no bucket %d", given);
    }
    if (partition->assigner == NULL) {
      PM_TRY(pm_router_assigner(&partition->assigner, &write->router, write->store, partition->name,
                                err));
    }
    PM_TRY(pm_assigner_prepare(partition->assigner, write->store, hashes, count, err));
    PM_TRY(pm_assigner_assign(out, partition->assigner, (uint32_t)hash, given, err));
  }
  const int32_t shown =
      write->store->settings.buckets == PM_BUCKET_POSTPONE ? PM_BUCKET_POSTPONE : *out;
  return given == PAIMON_ANY_BUCKET || given == shown
             ? PAIMON_OK
             : pm_invalid(err, "a row belongs to bucket %d, not to bucket %d", shown, given);
}

static paimon_status route(const routes *r, paimon_write *write, const pm_input_rows *input,
                           paimon_error *err) {
  const pm_rows rows = input->rows;
  const bool partitioned = write->rules.schema->partition.count > 0;
  const bool hashed = write->router.hashed.count > 0 && write->store->settings.buckets != 1;
  if (hashed) {
    PM_TRY(pm_router_hash(r->hashes, &write->router, rows, err));
  }
  pm_partition *partition = NULL;
  pm_bucket *last = NULL;
  for (size_t i = 0; i < rows.count; i++) {
    if (write->rules.ignored[r->kinds[i]]) {
      r->buckets[i] = NULL;
      continue;
    }
    if (partitioned || partition == NULL) {
      PM_TRY(find_partition(&partition, write, rows.columns, rows.start + i, err));
    }
    if (hashed || partitioned || last == NULL) {
      enum { AHEAD = 12 };
      int32_t number;
      if (partition->assigner != NULL && i + AHEAD < rows.count) {
        pm_assigner_prefetch(partition->assigner, (uint32_t)r->hashes[i + AHEAD]);
      }
      PM_TRY(find_bucket_number(&number, write, partition, hashed ? r->hashes + i : &(int64_t){0},
                                hashed ? rows.count - i : 1, input, err));
      PM_TRY(pm_write_bucket(&last, write, partition, number, input->row_id >= 0, err));
    }
    r->buckets[i] = last;
  }
  return PAIMON_OK;
}

static paimon_status make_buffer(pm_bucket *bucket, const pm_write_rules *rules,
                                 paimon_error *err) {
  const bool has_extra = rules->engine != NULL || bucket->keeps_row_ids;
  PM_TRY(pm_batch_new(&bucket->buffer, rules->width + has_extra, 0, err));
  for (size_t c = 0; c < bucket->buffer->child_count; c++) {
    const paimon_type *extra = bucket->keeps_row_ids ? &pm_type_bigint : &pm_type_tinyint;
    PM_TRY(pm_vector_of_type(&bucket->buffer->children[c],
                             c < rules->width ? rules->schema->row->fields[c].type : extra, 0,
                             err));
  }
  return PAIMON_OK;
}

/* Saves the keys' hashes, which the commit adds to the dynamic bucket's hash index. Beyond
 * pm_write_most_hashes it drops them all, and the commit recomputes them from the files. */
static paimon_status note_hashes(paimon_write *write, pm_bucket *bucket, const routes *r,
                                 size_t first_row, const uint32_t *picks, size_t count,
                                 paimon_error *err) {
  pm_pending *p = &write->pending;
  const size_t most = pm_write_most_hashes(write);
  const size_t before = p->hash_count;
  p->hash_count += count;
  if (p->hash_count > most) {
    for (size_t i = 0; before <= most && i < PM_POINTER_COUNT(p->buckets); i++) {
      pm_buffer_release(&PM_POINTERS(p->buckets, pm_bucket)[i]->hashes);
    }
    return PAIMON_OK;
  }
  uint32_t *hashes = pm_buffer_extend(&bucket->hashes, count * sizeof *hashes);
  PM_ALLOCATED(hashes);
  for (size_t i = 0; i < count; i++) {
    hashes[i] = (uint32_t)r->hashes[picks[i] - first_row];
  }
  return PAIMON_OK;
}

/* Fills the buffer's last column, which holds row kinds or row ids, if it has one. */
static paimon_status store_extras(paimon_write *write, pm_bucket *bucket, const routes *r,
                                  const pm_input_rows *input, const uint32_t *picks, size_t count,
                                  paimon_error *err) {
  if (bucket->buffer->child_count == write->rules.width) {
    return PAIMON_OK;
  }
  paimon_vector *extra = bucket->buffer->children[write->rules.width];
  if (bucket->keeps_row_ids) {
    return pm_vector_append(extra, (pm_value){.integer = input->row_id}, err);
  }
  PM_TRY(pm_vector_reserve(extra, count, err));
  int8_t *kinds = PM_VALUES(extra, int8_t) + extra->length;
  int all = 0;
  for (size_t i = 0; i < count; i++) {
    all |= kinds[i] = r->kinds[picks[i] - input->rows.start];
  }
  extra->length += count;
  bucket->retracts |= pm_kind_retracts(all);
  return write->router.dynamic ? note_hashes(write, bucket, r, input->rows.start, picks, count, err)
                               : PAIMON_OK;
}

/* Flushes the buffer if it holds a delete of one of these keys. Otherwise the delete and the new
 * insert would merge into just the insert, which readers would combine with the deleted row. */
static paimon_status flush_before_reinsert(paimon_write *write, pm_bucket *bucket, pm_rows rows,
                                           const uint32_t *picks, size_t count, paimon_error *err) {
  for (size_t i = 0; bucket->removed.count > 0 && i < count; i++) {
    pm_slice key;
    PM_TRY(pm_router_key(&key, &write->router, rows.columns, picks[i], err));
    if (pm_map_get(&bucket->removed, key) != PM_ABSENT) {
      PM_TRY(pm_bucket_flush(write, bucket, err));
    }
  }
  return PAIMON_OK;
}

/* Appends the rows numbered `picks`, which are in ascending order, to the bucket's buffer. */
static paimon_status store(paimon_write *write, pm_bucket *bucket, const routes *r,
                           const pm_input_rows *input, const uint32_t *picks, size_t count,
                           paimon_error *err) {
  const paimon_vector *const *columns = input->rows.columns;
  PM_TRY(flush_before_reinsert(write, bucket, input->rows, picks, count, err));
  PM_TRY(pm_bucket_will_change(write, bucket, err));
  if (bucket->buffer == NULL) {
    PM_TRY(make_buffer(bucket, &write->rules, err));
  }
  paimon_vector *buffer = bucket->buffer;
  const bool consecutive = picks[count - 1] - picks[0] == count - 1;
  for (size_t c = 0; c < write->rules.width; c++) {
    PM_TRY(consecutive
               ? pm_vector_append_range(buffer->children[c], columns[c], picks[0], count, err)
               : pm_vector_append_rows(buffer->children[c], columns[c], picks, count, err));
  }
  PM_TRY(store_extras(write, bucket, r, input, picks, count, err));
  buffer->capacity = buffer->length += count;
  bucket->rows += (int64_t)count;
  pm_bucket_measure(write, bucket);
  return PAIMON_OK;
}

/* Groups the rows `start` to `end` by bucket with a counting sort, and stores each group. */
static paimon_status distribute(paimon_write *write, const routes *r, const pm_input_rows *input,
                                size_t start, size_t end, paimon_error *err) {
  size_t used = 0;
  for (size_t i = start; i < end; i++) {
    if (r->buckets[i] != NULL && r->buckets[i]->incoming++ == 0) {
      r->used[used++] = r->buckets[i];
    }
  }
  for (size_t b = 0, first = 0; b < used; b++) {
    const size_t count = r->used[b]->incoming;
    r->used[b]->incoming = first;
    first += count;
  }
  for (size_t i = start; i < end; i++) {
    if (r->buckets[i] != NULL) {
      r->order[r->buckets[i]->incoming++] = (uint32_t)(input->rows.start + i);
    }
  }
  for (size_t b = 0, first = 0; b < used; b++) {
    const size_t last = r->used[b]->incoming;
    r->used[b]->incoming = 0;
    PM_TRY(store(write, r->used[b], r, input, r->order + first, last - first, err));
    first = last;
  }
  return pm_write_limit_memory(write, err);
}

paimon_status pm_write_accept(paimon_write *write, pm_input_rows input, paimon_error *err) {
  enum { STEP_ROWS = 8192 };
  const size_t count = input.rows.count;
  paimon_vector *filled = NULL;
  routes r;
  paimon_status status;
  PM_TRY(pm_rules_check_nulls(&write->rules, input.rows, err));
  if (!input.exact && write->rules.defaults != NULL) {
    PM_TRY(pm_rules_fill_defaults(&filled, &write->rules, input.rows, err));
    input.rows = filled != NULL ? pm_rows_of(filled, 0, count) : input.rows;
  }
  PM_STEP(make_routes(&r, write, count, err));
  PM_STEP(find_kinds(r.kinds, write, &input, err));
  PM_STEP(route(&r, write, &input, err));
  for (size_t start = 0; start < count; start += STEP_ROWS) {
    PM_STEP(pm_write_end_on_failure(
        write, distribute(write, &r, &input, start, PM_MIN(count, start + STEP_ROWS), err), err));
  }

done:
  pm_release(filled);
  return status;
}

static paimon_status accept_given(paimon_write *write, pm_rows rows, const int8_t *kinds,
                                  int32_t bucket, paimon_error *err) {
  PM_TRY(pm_write_enter(write, err));
  for (size_t c = 0; c < write->rules.width; c++) {
    PM_TRY(pm_rules_check_shape(&write->rules, c, rows.columns[c], rows.start + rows.count, err));
  }
  PM_TRY(pm_write_accept(write, (pm_input_rows){rows, kinds, bucket, false, -1}, err));
  write->pending.effects |= rows.count > 0 ? PM_INSERTS : 0;
  return PAIMON_OK;
}

paimon_status paimon_write_takes_any_row(bool *out, paimon_write *write, paimon_error *err) {
  const pm_schema *schema = write->rules.schema;
  const pm_pending *p = &write->pending;
  *out = false;
  PM_TRY(pm_write_enter(write, err));
  if (pm_store_has_key(write->store) || write->store->settings.buckets > 0) {
    PM_TRY(pm_write_load_stored(write, err));
  }
  *out = write->rules.kind_field == PM_ABSENT && write->router.writer == PM_ALL_WRITERS &&
         p->in_short_partition == NULL &&
         (p->overwrite != NULL ? p->overwrite->partition.count == 0
                               : !p->rescaled && p->misplaced == NULL);
  for (size_t i = 0; i < write->rules.required.count; i++) {
    *out &= !schema->row->fields[write->rules.required.items[i]].type->nullable;
  }
  /* A binary partition value may make no valid directory name, and its row would be refused. */
  for (size_t i = 0; i < schema->partition.count; i++) {
    const paimon_type *type = schema->partition_row->fields[i].type;
    *out &= type->layout != PAIMON_LAYOUT_BYTES || pm_type_is_string(type);
  }
  return PAIMON_OK;
}

paimon_status paimon_write_row(paimon_write *write, const paimon_vector *const *columns, size_t row,
                               paimon_error *err) {
  return accept_given(write, (pm_rows){columns, row, 1}, NULL, PAIMON_ANY_BUCKET, err);
}

paimon_status paimon_write_batch(paimon_write *write, const paimon_vector *batch,
                                 const int8_t *kinds, int32_t bucket, paimon_error *err) {
  if (batch->layout != PAIMON_LAYOUT_ROW || batch->child_count != write->rules.width) {
    return pm_invalid(err, "the batch does not have the table's %zu columns", write->rules.width);
  }
  if (batch->validity != NULL && pm_bits_count(batch->validity, batch->length) < batch->length) {
    return pm_invalid(err, "a whole row of the batch is NULL");
  }
  return accept_given(write, pm_rows_of(batch, 0, batch->length), kinds, bucket, err);
}

paimon_status paimon_write_arrow(paimon_write *write, const struct ArrowArray *array,
                                 const struct ArrowSchema *schema, const int8_t *kinds,
                                 int32_t bucket, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(pm_arrow_import(&batch, array, schema, write->rules.schema->row, err));
  const paimon_status status = paimon_write_batch(write, batch, kinds, bucket, err);
  pm_release(batch);
  return status;
}
