/* Checks a snapshot's data files and index files. */
#include <inttypes.h>

#include "engine/base/advice.h"
#include "engine/meta/manifest/entry_names.h"
#include "engine/meta/paths/paths.h"
#include "engine/upkeep/check/check.h"
#include "engine/write/writable.h"

/* Finishes checking a file that the caller has tried to open, with the result `status`. Reports a
 * failure to open it, or a size other than `size` (unless that is -1). Releases `file`. */
static paimon_status check_size(pm_check *check, const char *name, pm_file *file, int64_t size,
                                paimon_status status, const paimon_error *err) {
  if (status == PAIMON_OK && size >= 0 && file->size != (uint64_t)size) {
    check->unreadable = true;
    pm_check_fault(check, "wrong_size", name, "it has %" PRIu64 " bytes, not %" PRId64, file->size,
                   size);
  }
  pm_release(file);
  return pm_check_absorb(check, name, status, err);
}

static paimon_status check_data_file(pm_check *check, const pm_live_file *live, paimon_error *err) {
  const pm_store *store = check->store;
  const pm_data_file *about = &live->entry->file;
  pm_entry unsized = *live->entry;
  unsized.file.size = -1;
  const size_t faults = check->faults;
  for (size_t i = 0; i <= about->extra_files.count; i++) {
    const char *extra = i == 0 ? NULL : about->extra_files.items[i - 1];
    pm_file *file;
    const paimon_status status = pm_open_data(&file, check->uncached, &unsized, extra, err);
    PM_TRY(check_size(check, i == 0 ? about->name : extra, file, i == 0 ? about->size : -1, status,
                      err));
  }
  /* Skip the rows of a faulty file. Skip them with data evolution too: a file then has only some of
   * a row's columns, and wrong statistics do no harm, as scans never use them to skip files. */
  if (check->faults > faults || store->settings.data_evolution) {
    return PAIMON_OK;
  }
  return pm_check_absorb(check, about->name, pm_check_rows(check, live, err), err);
}

static paimon_status check_indexes(pm_check *check, pm_manifest_name name, paimon_error *err) {
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, check->uncached, PM_MANIFEST_INDEX, name, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
    const pm_index_entry *entry = PM_ITEMS(manifest->lines, pm_index_entry) + i;
    /* We never read Paimon's other ("global") indexes, and they may be stored elsewhere. */
    if (strcmp(entry->type, "HASH") == 0 || strcmp(entry->type, "DELETION_VECTORS") == 0) {
      pm_file *file;
      status = pm_open_index(&file, check->uncached, entry, err);
      status = check_size(check, entry->name, file, entry->size, status, err);
    }
  }
  pm_release(manifest);
  return status;
}

/* Fills `check->hash_indexes`, if the table has dynamic buckets. A table whose primary key lacks a
 * partition column is skipped, because Paimon keeps no hash indexes for it. */
static paimon_status find_hash_indexes(pm_check *check, pm_manifest_name name, paimon_error *err) {
  const pm_schema *schema = check->store->schema;
  if (check->store->settings.buckets != PM_BUCKET_DYNAMIC || schema->key.count == 0 ||
      schema->key.count + schema->partition.count != schema->primary_key.count) {
    return PAIMON_OK;
  }
  PM_TRY(pm_manifest_load(&check->indexes, check->store, PM_MANIFEST_INDEX, name, err));
  pm_buffer bucket = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < check->indexes->count; i++) {
    const pm_index_entry *entry = PM_ITEMS(check->indexes->lines, pm_index_entry) + i;
    if (pm_is_hash_index_of(entry, entry->partition)) {
      PM_STEP(pm_bucket_name(&bucket, entry->partition, entry->bucket, err));
      PM_STEP(pm_map_put(&check->hash_indexes, pm_buffer_slice(&bucket), i, err));
    }
  }

done:
  pm_buffer_release(&bucket);
  return status;
}

paimon_status pm_check_hashes(const pm_hash_table **out, pm_check *check, const pm_entry *entry,
                              paimon_error *err) {
  pm_buffer bytes = {0};
  paimon_status status;
  *out = &check->hashes;
  PM_STEP(pm_bucket_name(&bytes, entry->partition, entry->bucket, err));
  const size_t position = pm_map_get(&check->hash_indexes, pm_buffer_slice(&bytes));
  if (position != PM_ABSENT && position == check->loaded_index) {
    goto done;
  }
  pm_hash_table_release(&check->hashes);
  check->loaded_index = PM_ABSENT;
  bytes.size = 0;
  if (position != PM_ABSENT) {
    PM_STEP(pm_hash_index_read(&bytes, check->store,
                               PM_ITEMS(check->indexes->lines, pm_index_entry) + position, err));
  }
  PM_STEP(pm_hash_table_reserve(&check->hashes, bytes.size / sizeof(uint32_t), err));
  for (size_t at = 0; at < bytes.size; at += sizeof(uint32_t)) {
    pm_hash_table_put(&check->hashes, pm_load_be32(bytes.data + at), 1);
  }
  check->loaded_index = position;

done:
  pm_buffer_release(&bytes);
  return status;
}

static paimon_status check_files(pm_check *check, const paimon_table *table, pm_live *live,
                                 paimon_error *err) {
  const pm_store *store = check->store;
  const pm_manifest_name index = store->snapshot->index;
  PM_TRY(pm_live_add_snapshot(live, store, store->snapshot, NULL, err));
  PM_TRY(pm_check_absorb(check, index.name, check_indexes(check, index, err), err));
  if (!check->unreadable) {
    PM_TRY(pm_live_find_deletions(live, 0, store, store->snapshot, err));
    PM_TRY(find_hash_indexes(check, index, err));
  }
  uint64_t rows = 0;
  uint64_t hidden = 0;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_live_file *file = PM_ITEMS(live->files, pm_live_file) + i;
    PM_TRY(pm_upkeep_step(&check->how, "checking files", i, pm_live_count(live), err));
    PM_TRY(check_data_file(check, file, err));
    *(pm_entry_is_hidden(store, file->entry) ? &hidden : &rows) += (uint64_t)file->entry->file.rows;
  }
  if (hidden > 0) {
    pm_check_fault(check, "waiting_rows", NULL,
                   "%" PRIu64 " rows are hidden from readers until you %s", hidden,
                   pm_advice()->compact);
  }
  if (check->unreadable || !pm_store_has_key(store)) {
    return PAIMON_OK;
  }
  const int64_t stored = (int64_t)PM_MIN(rows, (uint64_t)INT64_MAX);
  return pm_check_absorb(check, NULL, pm_check_keys(check, table, stored, err), err);
}

paimon_status pm_check_files(pm_check *check, const paimon_table *table, paimon_error *err) {
  pm_live live = {0};
  const paimon_status status = check_files(check, table, &live, err);
  pm_live_release(&live);
  return status;
}
