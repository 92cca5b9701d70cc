/* Tells a write whether a key exists. The first few keys in a bucket are each found by a "probe", a
 * search of its files for that key. Once the probes have cost as much as reading all the bucket's
 * keys would, those are loaded into a hash map, if they fit in memory. */
#include "engine/base/advice.h"
#include "engine/read/lookup/probe.h"
#include "engine/write/write.h"
#include "paimonlite/sys/rows.h"

/* The values in `pm_bucket.keys`. For KEY_UNKNOWN, only a probe can tell whether the key exists. */
enum { KEY_ABSENT, KEY_PRESENT, KEY_UNKNOWN };
/* A probe costs about as much as loading KEYS_PER_PROBE keys. A loaded key takes KEY_BYTES. */
enum { KEYS_PER_PROBE = 256, KEY_BYTES = 96 };

static paimon_status check_readable(paimon_write *write, const char *action, paimon_error *err) {
  if (write->router.writer != PM_ALL_WRITERS) {
    return pm_invalid(err, "%s is not possible in a write that has only a share of the rows",
                      action);
  }
  if (write->table->fallback != NULL) {
    return pm_unsupported(
        err, "%s is not supported with scan.fallback-branch or scan.primary-branch", action);
  }
  PM_TRY(pm_write_load_stored(write, err));
  return write->pending.has_hidden_rows && write->pending.overwrite == NULL
             ? pm_refuse_hidden_rows(write->store, action, err)
             : PAIMON_OK;
}

paimon_status pm_write_begin_reading(paimon_write *write, const char *action, paimon_error *err) {
  PM_TRY(check_readable(write, action, err));
  write->pending.depends = true;
  return PAIMON_OK;
}

paimon_status paimon_write_check_editable(paimon_write *write, paimon_error *err) {
  PM_TRY(pm_write_enter(write, err));
  return pm_store_has_key(write->store) ? check_readable(write, "an update or delete", err)
                                        : PAIMON_OK;
}

typedef struct search {
  paimon_write *write;
  pm_bucket *bucket;
  pm_rows wanted;
  bool found;
  const paimon_vector **columns; /* Room for the columns of the schema, for load_batch. */
} search;

/* The probe's filter may let other keys through, such as -0.0 for 0.0, so each is compared. */
static paimon_status match_batch(const paimon_vector *keys, void *context, paimon_error *err) {
  search *s = context;
  const pm_columns *key = &s->write->rules.schema->key;
  (void)err;
  for (size_t row = 0; row < keys->length && !s->found; row++) {
    s->found = true;
    for (size_t i = 0; s->found && i < key->count; i++) {
      const paimon_vector *wanted = s->wanted.columns[key->items[i]];
      s->found = pm_vector_compare(keys->children[i], row, wanted, s->wanted.start) == 0;
    }
  }
  return PAIMON_OK;
}

static paimon_status note_key(paimon_write *write, pm_bucket *bucket,
                              const paimon_vector *const *columns, size_t row, size_t state,
                              paimon_error *err) {
  pm_slice key;
  const size_t before = bucket->keys.count;
  PM_TRY(pm_router_key(&key, &write->router, columns, row, err));
  PM_TRY(pm_map_put(&bucket->keys, key, state, err));
  write->pending.key_count += bucket->keys.count - before;
  return PAIMON_OK;
}

static paimon_status load_batch(const paimon_vector *keys, void *context, paimon_error *err) {
  search *s = context;
  const pm_columns *key = &s->write->rules.schema->key;
  for (size_t i = 0; i < key->count; i++) {
    s->columns[key->items[i]] = keys->children[i];
  }
  for (size_t row = 0; row < keys->length; row++) {
    PM_TRY(note_key(s->write, s->bucket, s->columns, row, KEY_PRESENT, err));
  }
  return PAIMON_OK;
}

void pm_bucket_forget_keys(paimon_write *write, pm_bucket *bucket) {
  write->pending.key_count -= bucket->keys.count;
  pm_map_release(&bucket->keys);
  bucket->has_keys = false;
  bucket->keys_end = bucket->probes = 0;
}

static bool keys_fit(const paimon_write *write, int64_t more) {
  return (double)write->pending.key_count + (double)more <= (double)write->memory / KEY_BYTES;
}

static paimon_status load_keys_if_due(search *s, pm_arena *arena, const pm_read *keys, pm_run files,
                                      paimon_error *err) {
  pm_bucket *bucket = s->bucket;
  const int64_t rows = pm_run_rows(files);
  if (bucket->has_keys || ++bucket->probes <= rows / KEYS_PER_PROBE + 1 ||
      !keys_fit(s->write, 2 * rows)) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(s->columns = PM_NEW(arena, const paimon_vector *, s->write->rules.width));
  const paimon_status status = pm_files_visit(keys, files, load_batch, s, err);
  bucket->has_keys = true;
  bucket->keys_end = bucket->rows;
  if (status != PAIMON_OK) {
    pm_bucket_forget_keys(s->write, bucket);
  }
  return status;
}

static paimon_status search_files(search *s, paimon_error *err) {
  const pm_store *store = s->write->store;
  pm_arena arena = {0};
  pm_buffer files = {0};
  pm_read keys;
  pm_probe probe;
  paimon_status status;
  if (s->write->pending.overwrite == NULL) {
    pm_partition_list_stored(&files, s->write, s->bucket->partition, s->bucket->number);
  }
  PM_STEP(pm_bucket_list_pending(&files, s->write, s->bucket, err));
  PM_STEP(pm_read_keys(&keys, &arena, store, err));
  PM_STEP(pm_probe_rows(&probe, &arena, store, pm_run_of(&files), s->wanted.columns,
                        s->wanted.start, 1, err));
  PM_STEP(pm_probe_visit(&probe, &keys, match_batch, s, err));
  PM_STEP(load_keys_if_due(s, &arena, &keys, probe.bucket, err));

done:
  pm_buffer_release(&files);
  pm_arena_release(&arena);
  return status;
}

/* Updates the bucket's map of keys with the rows written since its last update. Drops the map if
 * some of those rows have been flushed already, or would not fit. */
static paimon_status catch_up(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  const pm_write_rules *rules = &write->rules;
  if (bucket->keys_end < bucket->flushed || !keys_fit(write, bucket->rows - bucket->keys_end)) {
    pm_bucket_forget_keys(write, bucket);
    return PAIMON_OK;
  }
  for (; bucket->keys_end < bucket->rows; bucket->keys_end++) {
    const size_t row = (size_t)(bucket->keys_end - bucket->flushed);
    const int8_t kind = PM_VALUES(bucket->buffer->children[rules->width], int8_t)[row];
    size_t state = KEY_PRESENT;
    if (rules->sequence.fields.count > 0 ||
        (pm_kind_retracts(kind) && !pm_engine_keeps_last(rules->engine))) {
      state = KEY_UNKNOWN;
    } else if (pm_kind_retracts(kind)) {
      state = KEY_ABSENT;
    }
    PM_TRY(note_key(write, bucket, pm_rows_of(bucket->buffer, 0, 0).columns, row, state, err));
  }
  return PAIMON_OK;
}

/* The bucket that the row's key belongs in; NULL if the hash index shows that no bucket has it. */
static paimon_status find_bucket(pm_bucket **out, paimon_write *write, pm_rows row,
                                 paimon_error *err) {
  pm_slice name;
  pm_partition *partition;
  int64_t hash;
  int32_t number;
  *out = NULL;
  PM_TRY(pm_router_partition(&name, &write->router, row.columns, row.start, err));
  PM_TRY(pm_write_partition(&partition, write, name, err));
  PM_TRY(pm_router_hash(&hash, &write->router, row, err));
  if (partition->bucket_count > 0) {
    number = pm_bucket_of(write->router.function, hash, partition->bucket_count);
  } else {
    PM_TRY(pm_router_assigner(&partition->assigner, &write->router, write->store, partition->name,
                              err));
    PM_TRY(pm_assigner_prepare(partition->assigner, write->store, &hash, 1, err));
    PM_TRY(pm_assigner_find(&number, partition->assigner, (uint32_t)hash, err));
  }
  if (partition->rescaled && write->pending.overwrite == NULL) {
    return pm_unsupported(err, "a partition of '%s' must be overwritten to rescale its buckets",
                          write->store->path);
  }
  return number < 0 ? PAIMON_OK : pm_write_bucket(out, write, partition, number, false, err);
}

paimon_status pm_write_has_key(bool *out, paimon_write *write, const paimon_vector *const *columns,
                               size_t row, paimon_error *err) {
  const pm_rows wanted = {columns, row, 1};
  pm_bucket *bucket;
  *out = false;
  PM_TRY(find_bucket(&bucket, write, wanted, err));
  if (bucket == NULL) {
    return PAIMON_OK;
  }
  if (bucket->has_keys) {
    PM_TRY(catch_up(write, bucket, err));
  }
  if (bucket->has_keys) {
    pm_slice key;
    PM_TRY(pm_router_key(&key, &write->router, columns, row, err));
    const size_t state = pm_map_get(&bucket->keys, key);
    *out = state == KEY_PRESENT;
    if (state != KEY_UNKNOWN) {
      return PAIMON_OK;
    }
  }
  search s = {.write = write, .bucket = bucket, .wanted = wanted};
  PM_TRY(search_files(&s, err));
  *out = s.found;
  return PAIMON_OK;
}

paimon_status paimon_write_contains(bool *out, paimon_write *write,
                                    const paimon_vector *const *columns, size_t row,
                                    paimon_error *err) {
  const pm_columns *key = &write->rules.schema->primary_key;
  *out = false;
  PM_TRY(pm_write_enter(write, err));
  if (key->count == 0) {
    return PAIMON_OK;
  }
  PM_TRY(pm_write_begin_reading(write, pm_advice()->key_check, err));
  for (size_t i = 0; i < key->count; i++) {
    PM_TRY(
        pm_rules_check_shape(&write->rules, key->items[i], columns[key->items[i]], row + 1, err));
    if (pm_vector_is_null(columns[key->items[i]], row)) {
      return PAIMON_OK;
    }
  }
  return pm_write_has_key(out, write, columns, row, err);
}
