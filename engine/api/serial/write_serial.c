/* Serializes write builders, and commit messages (a writer's list of changed files). A message has
 * no paths, only each file's name, partition and bucket, which the committer finds in its table. */
#include <inttypes.h>

#include "engine/api/serial/table_serial.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/manifest/entry_names.h"
#include "engine/write/index/file_index.h"
#include "engine/write/route/router.h"
#include "engine/write/write_builder.h"

/* ---- Write builders ---- */

static void put_overwrite(pm_buffer *out, const pm_overwrite *overwrite) {
  pm_serial_put_int(out, overwrite != NULL);
  if (overwrite != NULL) {
    pm_serial_put_int(out, overwrite->dynamic);
    pm_serial_put_options(out, &overwrite->partition);
  }
}

static paimon_status read_overwrite(const pm_overwrite **out, pm_serial *serial,
                                    const pm_store *store, paimon_error *err) {
  *out = NULL;
  if (!pm_serial_flag(serial)) {
    return pm_serial_check(serial, err);
  }
  const bool dynamic = pm_serial_flag(serial);
  const pm_options partition = pm_serial_options(serial);
  pm_overwrite *overwrite;
  PM_TRY(pm_serial_check(serial, err));
  PM_TRY(pm_overwrite_new(&overwrite, store, partition.items, partition.count, err));
  overwrite->dynamic = dynamic;
  *out = overwrite;
  return PAIMON_OK;
}

enum { BUILDER_VERSION = 1 };

paimon_status paimon_write_builder_serialize(paimon_bytes *out, const paimon_write_builder *builder,
                                             paimon_error *err) {
  pm_buffer bytes = {0};
  pm_serial_begin(&bytes, PM_SERIAL_WRITE_BUILDER, BUILDER_VERSION);
  const paimon_status status = pm_serial_put_table(&bytes, builder->table, err);
  pm_serial_put_text(&bytes, builder->user);
  pm_serial_put_int(&bytes, builder->streams);
  put_overwrite(&bytes, builder->overwrite);
  return pm_serial_finish(out, &bytes, status, err);
}

paimon_status paimon_write_builder_deserialize(paimon_write_builder **out, paimon_context *context,
                                               const void *bytes, size_t size, paimon_error *err) {
  pm_arena arena = {0};
  pm_serial serial;
  paimon_table *table = NULL;
  paimon_write_builder *builder = NULL;
  paimon_status status;
  *out = NULL;
  PM_STEP(
      pm_serial_open(&serial, &arena, PM_SERIAL_WRITE_BUILDER, BUILDER_VERSION, bytes, size, err));
  PM_STEP(pm_serial_table(&table, &serial, context, err));
  PM_STEP(paimon_write_builder_new_stream(&builder, table, pm_serial_name(&serial), err));
  builder->streams = pm_serial_flag(&serial);
  PM_STEP(read_overwrite(&builder->overwrite, &serial, table->store, err));
  PM_STEP(pm_serial_end(&serial, err));
  *out = pm_retain(builder);

done:
  pm_release(builder);
  pm_release(table);
  pm_arena_release(&arena);
  return status;
}

/* ---- Commit messages ---- */

/* Version 1 lacks `effects`, which says whether the write inserts, updates or deletes. */
enum { VERSION = 2 };

static void put_entries(pm_buffer *out, const pm_buffer *entries) {
  pm_serial_put_int(out, (int64_t)PM_ITEM_COUNT(*entries, pm_entry));
  for (size_t i = 0; i < PM_ITEM_COUNT(*entries, pm_entry); i++) {
    pm_serial_put_entry(out, PM_ITEMS(*entries, pm_entry) + i);
  }
}

static paimon_status put_vector(pm_buffer *out, const pm_deletions *deletions, paimon_error *err) {
  pm_buffer vector = {0};
  int64_t length;
  const paimon_status status = pm_deletions_serialize(&vector, &length, deletions, true, err);
  pm_serial_put_bytes(out, pm_buffer_slice(&vector));
  pm_buffer_release(&vector);
  return status;
}

static paimon_status put_touched(pm_buffer *out, const pm_buffer *list, paimon_error *err) {
  pm_serial_put_int(out, (int64_t)PM_ITEM_COUNT(*list, pm_touched));
  for (size_t i = 0; i < PM_ITEM_COUNT(*list, pm_touched); i++) {
    const pm_touched *touched = PM_ITEMS(*list, pm_touched) + i;
    pm_serial_put_entry(out, &touched->entry);
    pm_serial_put_int(out, touched->seen_deleted);
    pm_serial_put_text(out, touched->seen_index);
    if (touched->deletions != NULL) {
      PM_TRY(put_vector(out, touched->deletions, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status put_changes(pm_buffer *out, const pm_changes *changes, paimon_error *err) {
  put_entries(out, &changes->added);
  put_entries(out, &changes->changelog);
  PM_TRY(put_touched(out, &changes->removed, err));
  PM_TRY(put_touched(out, &changes->masked, err));
  pm_serial_put_int(out, (int64_t)PM_ITEM_COUNT(changes->hashes, pm_key_hashes));
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->hashes, pm_key_hashes); i++) {
    const pm_key_hashes *hashes = PM_ITEMS(changes->hashes, pm_key_hashes) + i;
    pm_serial_put_bytes(out, hashes->partition);
    pm_serial_put_int(out, hashes->bucket);
    pm_serial_put_bytes(
        out, (pm_slice){(const uint8_t *)hashes->items, hashes->count * sizeof(uint32_t)});
  }
  return PAIMON_OK;
}

paimon_status paimon_commit_message_serialize(paimon_bytes *out, paimon_commit_message *message,
                                              paimon_error *err) {
  *out = (paimon_bytes){0};
  if (message->aborted || (message->keep_files && !message->uncertain)) {
    return pm_invalid(err, "the message has been committed or aborted");
  }
  const pm_store *store = message->store;
  pm_buffer bytes = {0};
  pm_serial_begin(&bytes, PM_SERIAL_COMMIT_MESSAGE, VERSION);
  pm_serial_put_text(&bytes, store->branch.name);
  pm_serial_put_int(&bytes, store->schema->id);
  pm_serial_put_int(&bytes, store->schema->time_millis);
  pm_serial_put_int(&bytes, message->seen);
  pm_serial_put_int(&bytes, message->depends);
  pm_serial_put_int(&bytes, message->uncertain);
  pm_serial_put_int(&bytes, message->effects);
  put_overwrite(&bytes, message->overwrite);
  message->copied = true;
  return pm_serial_finish(out, &bytes, put_changes(&bytes, &message->changes, err), err);
}

typedef struct reader {
  pm_serial serial;
  const pm_store *store;
  pm_changes *changes;
  pm_value *values;
  pm_buffer scratch;
  pm_map hashed; /* The buckets for which the message has key hashes. */
} reader;

/* Whether `row` is encoded exactly as we would encode its values. Manifests compare partitions by
 * their bytes, so another encoding of the same values would count as another partition. */
static bool is_exact_row(reader *r, pm_slice row, const paimon_type *type) {
  paimon_error ignored;
  if (pm_row_decode(r->values, row, type, &ignored) != PAIMON_OK) {
    return false;
  }
  r->scratch.size = 0;
  pm_row_encode(&r->scratch, type, r->values);
  r->serial.out_of_memory |= r->scratch.failed;
  return pm_slice_equal(row, pm_buffer_slice(&r->scratch));
}

static bool is_bucket(const pm_store *store, int32_t bucket) {
  const int32_t buckets = store->settings.buckets;
  if (buckets == PM_BUCKET_POSTPONE) {
    return bucket == buckets;
  }
  const int32_t unfixed = pm_store_has_key(store) ? PM_MOST_DYNAMIC_BUCKETS : 1;
  return bucket >= 0 && bucket < (buckets > 0 ? buckets : unfixed);
}

static bool has_only_its_index(const pm_data_file *file) {
  const pm_names *extra = &file->extra_files;
  const size_t size = strlen(file->name);
  return extra->count == 0 ||
         (extra->count == 1 && strncmp(extra->items[0], file->name, size) == 0 &&
          strcmp(extra->items[0] + size, PM_FILE_INDEX_SUFFIX) == 0);
}

/* Whether our writers could have made this manifest entry. A message with any other is damaged. */
static bool is_new_file(reader *r, const pm_entry *entry) {
  const pm_schema *schema = r->store->schema;
  const pm_data_file *file = &entry->file;
  return file->name[0] != 0 && file->name[0] != '.' && strchr(file->name, '/') == NULL &&
         file->external_path == NULL && has_only_its_index(file) && file->level == 0 &&
         file->rows > 0 && file->first_row_id < 0 && file->schema_id >= 0 &&
         file->schema_id <= schema->id && file->min_sequence >= 0 && file->max_sequence >= 0 &&
         PM_MAX(file->min_sequence, file->max_sequence) <= INT64_MAX / 4 * 3 &&
         is_bucket(r->store, entry->bucket) &&
         is_exact_row(r, entry->partition, schema->partition_row) &&
         is_exact_row(r, file->min_key, schema->key_row) &&
         is_exact_row(r, file->max_key, schema->key_row);
}

static size_t read_count(reader *r) {
  return (size_t)pm_serial_within(&r->serial, 0, (int64_t)r->serial.in.left);
}

static paimon_status read_entries(reader *r, bool changelog, paimon_error *err) {
  for (size_t count = read_count(r); count > 0; count--) {
    pm_entry entry;
    pm_serial_entry(&entry, &r->serial);
    PM_TRY(pm_serial_check(&r->serial, err));
    if (entry.total_buckets != r->store->settings.buckets) {
      return pm_fail(err, PAIMON_CONFLICT, "the message is for bucket=%d, not for bucket=%d",
                     entry.total_buckets, r->store->settings.buckets);
    }
    pm_serial_require(&r->serial, is_new_file(r, &entry));
    PM_TRY(pm_serial_check(&r->serial, err));
    PM_TRY((changelog ? pm_changes_add_changelog : pm_changes_add)(r->changes, &entry, err));
  }
  return PAIMON_OK;
}

static paimon_status read_vector(pm_deletions **out, reader *r, paimon_error *err) {
  const pm_slice bytes = pm_serial_bytes(&r->serial);
  pm_serial_require(&r->serial, r->store->settings.deletion_vectors);
  PM_TRY(pm_serial_check(&r->serial, err));
  pm_file *file;
  PM_TRY(pm_file_of_bytes(&file, "a commit message", bytes, err));
  const paimon_status status = pm_deletions_load(out, file, 0, (int64_t)bytes.size, NULL, err);
  pm_release(file);
  return status;
}

/* Reads the existing files that the message removes, or if `masked`, deletes rows from. Their
 * fields need no check, since the commit uses them only to find the table's own manifest
 * entries. */
static paimon_status read_touched(reader *r, bool masked, paimon_error *err) {
  for (size_t count = read_count(r); count > 0; count--) {
    pm_touched touched = {0};
    pm_deletions *deletions = NULL;
    pm_serial_entry(&touched.entry, &r->serial);
    touched.seen_deleted = pm_serial_int(&r->serial);
    touched.seen_index = pm_serial_text(&r->serial);
    pm_serial_require(&r->serial, !pm_store_has_key(r->store));
    PM_TRY(masked ? read_vector(&deletions, r, err) : pm_serial_check(&r->serial, err));
    touched.deletions = deletions;
    const paimon_status status = pm_changes_touch(r->changes, &touched, err);
    pm_release(deletions);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

/* With dynamic buckets, an index of key hashes records each key's bucket. So a bucket that gets a
 * new file must come with its hashes, or its keys would later be written to a second bucket. */
static paimon_status read_hashes(reader *r, paimon_error *err) {
  const bool dynamic =
      pm_store_has_key(r->store) && r->store->settings.buckets == PM_BUCKET_DYNAMIC;
  for (size_t count = read_count(r); count > 0; count--) {
    pm_key_hashes hashes = {.partition = pm_serial_bytes(&r->serial)};
    hashes.bucket = pm_serial_int32(&r->serial);
    const pm_slice items = pm_serial_bytes(&r->serial);
    pm_serial_require(&r->serial, dynamic && items.size % sizeof(uint32_t) == 0);
    PM_TRY(pm_serial_check(&r->serial, err));
    hashes.items = (const uint32_t *)(const void *)items.data;
    hashes.count = items.size / sizeof(uint32_t);
    PM_TRY(pm_changes_add_hashes(r->changes, hashes, err));
    PM_TRY(pm_bucket_name(&r->scratch, hashes.partition, hashes.bucket, err));
    PM_TRY(pm_map_put(&r->hashed, pm_buffer_slice(&r->scratch), 0, err));
  }
  for (size_t i = 0; dynamic && i < PM_ITEM_COUNT(r->changes->added, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(r->changes->added, pm_entry) + i;
    PM_TRY(pm_bucket_name(&r->scratch, entry->partition, entry->bucket, err));
    pm_serial_require(&r->serial,
                      pm_map_get(&r->hashed, pm_buffer_slice(&r->scratch)) != PM_ABSENT);
  }
  return PAIMON_OK;
}

/* Checks that the message is for this table. Machines may reach a table by different paths, so this
 * compares the creation time of its schema instead. */
static paimon_status check_table(reader *r, paimon_error *err) {
  const pm_store *store = r->store;
  const char *branch = pm_serial_name(&r->serial);
  const int64_t schema_id = pm_serial_within(&r->serial, 0, INT64_MAX);
  const int64_t made = pm_serial_int(&r->serial);
  PM_TRY(pm_serial_check(&r->serial, err));
  if (schema_id > store->schema->id) {
    return pm_invalid(err, "the message has schema %" PRId64 ", which is newer than the builder's",
                      schema_id);
  }
  const pm_schema *schema;
  PM_TRY(pm_store_schema(&schema, store, schema_id, err));
  return schema->time_millis == made && strcmp(branch, store->branch.name) == 0
             ? PAIMON_OK
             : pm_invalid(err, "the message is for another table or branch");
}

static paimon_status read_message(paimon_commit_message *message, reader *r,
                                  const paimon_write_builder *builder, paimon_error *err) {
  PM_ALLOCATED(r->values = PM_NEW(r->serial.arena, pm_value, r->store->schema->row->field_count));
  PM_TRY(check_table(r, err));
  message->copied = true;
  message->seen = pm_serial_within(&r->serial, 0, INT64_MAX - 1);
  message->depends = pm_serial_flag(&r->serial);
  message->keep_files = message->uncertain = pm_serial_flag(&r->serial);
  if (r->serial.version >= 2) {
    message->effects = (unsigned)pm_serial_within(&r->serial, 0, PM_ALL_EFFECTS);
  }
  PM_TRY(read_overwrite(&message->overwrite, &r->serial, r->store, err));
  if (message->overwrite != NULL &&
      (builder->overwrite == NULL ||
       !pm_overwrite_equal(message->overwrite, builder->overwrite, r->store))) {
    return pm_invalid(err, "the message belongs to an overwrite that the builder does not have");
  }
  PM_TRY(read_entries(r, false, err));
  PM_TRY(read_entries(r, true, err));
  PM_TRY(read_touched(r, false, err));
  PM_TRY(read_touched(r, true, err));
  PM_TRY(read_hashes(r, err));
  return pm_serial_end(&r->serial, err);
}

paimon_status paimon_commit_message_deserialize(paimon_commit_message **out,
                                                const paimon_write_builder *builder,
                                                const void *bytes, size_t size, paimon_error *err) {
  pm_arena arena = {0};
  reader r = {.store = builder->table->store};
  paimon_commit_message *message = NULL;
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_serial_open(&r.serial, &arena, PM_SERIAL_COMMIT_MESSAGE, VERSION, bytes, size, err));
  PM_STEP(pm_message_new(&message, r.store, err));
  r.changes = &message->changes;
  PM_STEP(read_message(message, &r, builder, err));
  *out = pm_retain(message);

done:
  pm_release(message);
  pm_map_release(&r.hashed);
  pm_buffer_release(&r.scratch);
  pm_arena_release(&arena);
  return pm_within(status, err, "table '%s'", r.store->path);
}
