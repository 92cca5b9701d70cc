#include "engine/upkeep/check/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/advice.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/paths/paths.h"
#include "engine/read/table.h"
#include "engine/scan/statistics.h"
#include "engine/write/files/records.h"

void pm_check_fault(pm_check *check, const char *problem, const char *file, const char *format,
                    ...) {
  char detail[sizeof(paimon_error)];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(detail, sizeof detail, format, arguments);
  va_end(arguments);
  pm_buffer_format(&check->report, "%s{\"problem\":\"%s\",", check->faults++ > 0 ? "," : "",
                   problem);
  if (file != NULL) {
    pm_buffer_text(&check->report, "\"file\":");
    pm_json_quote(&check->report, pm_slice_of(file));
    pm_buffer_byte(&check->report, ',');
  }
  pm_buffer_text(&check->report, "\"detail\":");
  pm_json_quote(&check->report, pm_slice_of(detail));
  pm_buffer_byte(&check->report, '}');
}

/* Reports a failure to read `file` as a fault. Only one that says nothing of the file, such as an
 * interrupt, is passed on. */
static paimon_status absorb(pm_check *check, const char *file, paimon_status status,
                            const paimon_error *err) {
  if (status == PAIMON_OK || status == PAIMON_INTERRUPTED || status == PAIMON_NO_MEMORY) {
    return status;
  }
  check->unreadable = true;
  pm_check_fault(check, status == PAIMON_NOT_FOUND ? "missing_file" : "unreadable_file", file, "%s",
                 err->message);
  return PAIMON_OK;
}

paimon_status pm_check_point(const pm_predicate **out, pm_arena *arena, const pm_schema *schema,
                             size_t column, pm_value value, paimon_error *err) {
  const pm_interval point = {.low = value, .high = value};
  const pm_leaf leaf = {.column = column,
                        .layout = schema->row->fields[column].type->layout,
                        .intervals = &point,
                        .interval_count = !value.null,
                        .null = value.null};
  return pm_predicate_leaf(out, arena, &leaf, err);
}

/* Compares the size of a file, whose opening gave `status`, and releases it. */
static paimon_status check_size(pm_check *check, const char *name, pm_file *file, int64_t size,
                                paimon_status status, const paimon_error *err) {
  if (status == PAIMON_OK && size >= 0 && file->size != (uint64_t)size) {
    check->unreadable = true;
    pm_check_fault(check, "wrong_size", name, "it has %" PRIu64 " bytes, not %" PRId64, file->size,
                   size);
  }
  pm_release(file);
  return absorb(check, name, status, err);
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
    const paimon_status status = pm_open_data(&file, check->asking, &unsized, extra, err);
    PM_TRY(check_size(check, i == 0 ? about->name : extra, file, i == 0 ? about->size : -1, status,
                      err));
  }
  /* Under data evolution a file is only some columns of its rows, and is not pruned on its own. */
  if (check->faults > faults || store->settings.data_evolution) {
    return PAIMON_OK;
  }
  return absorb(check, about->name, pm_check_rows(check, live, err), err);
}

static paimon_status check_indexes(pm_check *check, pm_manifest_name name, paimon_error *err) {
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, check->asking, PM_MANIFEST_INDEX, name, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
    const pm_index_entry *entry = PM_ITEMS(manifest->lines, pm_index_entry) + i;
    /* Global indexes have locations of their own, and we never read them. */
    if (strcmp(entry->type, "HASH") == 0 || strcmp(entry->type, "DELETION_VECTORS") == 0) {
      pm_file *file;
      status = pm_open_index(&file, check->asking, entry, err);
      status = check_size(check, entry->name, file, entry->size, status, err);
    }
  }
  pm_release(manifest);
  return status;
}

/* With cross-partition upsert there is no hash index: writers read the keys themselves. */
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
  const size_t line = pm_map_get(&check->hash_indexes, pm_buffer_slice(&bytes));
  if (line != PM_ABSENT && line == check->loaded_line) {
    goto done;
  }
  pm_hash_table_release(&check->hashes);
  check->loaded_line = PM_ABSENT;
  bytes.size = 0;
  if (line != PM_ABSENT) {
    PM_STEP(pm_hash_index_read(&bytes, check->store,
                               PM_ITEMS(check->indexes->lines, pm_index_entry) + line, err));
  }
  PM_STEP(pm_hash_table_reserve(&check->hashes, bytes.size / sizeof(uint32_t), err));
  for (size_t at = 0; at < bytes.size; at += sizeof(uint32_t)) {
    pm_hash_table_put(&check->hashes, pm_load_be32(bytes.data + at), 1);
  }
  check->loaded_line = line;

done:
  pm_buffer_release(&bytes);
  return status;
}

/* Whether a scan for this line's partition, bucket and level would read its manifest. */
static paimon_status is_reachable(bool *out, const pm_schema *schema, const pm_manifest_meta *meta,
                                  const pm_entry *entry, paimon_error *err) {
  const int32_t level = entry->file.level;
  *out = (!meta->has_buckets ||
          (entry->bucket >= meta->min_bucket && entry->bucket <= meta->max_bucket)) &&
         (meta->max_level < 0 || (level >= meta->min_level && level <= meta->max_level));
  pm_arena arena = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; *out && i < schema->partition.count; i++) {
    const paimon_type *type = schema->partition_row->fields[i].type;
    const pm_predicate *point;
    pm_value value;
    if (pm_row_get(&value, entry->partition, i, type) &&
        (value.null || !pm_layout_is_real(type->layout) || !isnan(value.real))) {
      PM_STEP(pm_check_point(&point, &arena, schema, schema->partition.items[i], value, err));
      *out = pm_manifest_may_match(schema, meta, point);
    }
  }

done:
  pm_arena_release(&arena);
  return status;
}

static paimon_status check_manifest(pm_check *check, const pm_manifest_meta *meta,
                                    paimon_error *err) {
  pm_manifest *manifest;
  PM_TRY(pm_upkeep_step(&check->how, NULL, 0, 0, err));
  PM_TRY(pm_manifest_load(&manifest, check->asking, PM_MANIFEST_ENTRIES, meta->file, err));
  bool reachable = true;
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && reachable && i < manifest->count; i++) {
    const pm_entry *entry = PM_ITEMS(manifest->lines, pm_entry) + i;
    bool comparable;
    status = pm_store_same_partition_types(&comparable, check->store, entry->file.schema_id, err);
    if (status == PAIMON_OK && comparable) {
      status = is_reachable(&reachable, check->store->schema, meta, entry, err);
    }
  }
  if (!reachable) {
    pm_check_fault(check, "wrong_statistics", meta->file.name,
                   "the manifest has a partition, bucket or level outside its bounds");
  }
  pm_release(manifest);
  return status;
}

static paimon_status check_list(pm_check *check, pm_manifest_name name, paimon_error *err) {
  pm_manifest *list;
  paimon_status status = pm_manifest_load(&list, check->asking, PM_MANIFEST_LIST, name, err);
  if (status != PAIMON_OK) {
    return absorb(check, name.name, status, err);
  }
  for (size_t i = 0; status == PAIMON_OK && i < list->count; i++) {
    const pm_manifest_meta *meta = PM_ITEMS(list->lines, pm_manifest_meta) + i;
    status = absorb(check, meta->file.name, check_manifest(check, meta, err), err);
  }
  pm_release(list);
  return status;
}

static bool waits_unseen(const pm_store *store, const pm_entry *entry) {
  return entry->bucket == PM_BUCKET_POSTPONE ||
         (store->settings.hides_level_zero && entry->file.level == 0);
}

static paimon_status check_files(pm_check *check, const paimon_table *table, pm_live *live,
                                 paimon_error *err) {
  const pm_store *store = check->store;
  const pm_manifest_name index = store->snapshot->index;
  PM_TRY(pm_live_add_snapshot(live, store, store->snapshot, NULL, err));
  PM_TRY(absorb(check, index.name, check_indexes(check, index, err), err));
  if (!check->unreadable) {
    PM_TRY(pm_live_find_deletions(live, 0, store, store->snapshot, err));
    PM_TRY(find_hash_indexes(check, index, err));
  }
  uint64_t rows = 0;
  uint64_t waiting = 0;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_live_file *file = PM_ITEMS(live->files, pm_live_file) + i;
    PM_TRY(pm_upkeep_step(&check->how, "checking files", i, pm_live_count(live), err));
    PM_TRY(check_data_file(check, file, err));
    *(waits_unseen(store, file->entry) ? &waiting : &rows) += (uint64_t)file->entry->file.rows;
  }
  if (waiting > 0) {
    pm_check_fault(check, "waiting_rows", NULL,
                   "%" PRIu64 " rows are hidden from readers until you %s", waiting,
                   pm_advice()->compact);
  }
  if (check->unreadable || !pm_store_has_key(store)) {
    return PAIMON_OK;
  }
  const int64_t stored = (int64_t)PM_MIN(rows, (uint64_t)INT64_MAX);
  return absorb(check, NULL, pm_check_keys(check, table, stored, err), err);
}

/* A remote file whose name is known opens with no request, and the cache then hides its loss. This
 * file system has no such short cut. */
typedef struct asking_fs {
  pm_fs fs;
  const pm_fs *inner;
} asking_fs;

static paimon_status ask_to_open(pm_file **out, const pm_fs *fs, const char *path,
                                 paimon_error *err) {
  const pm_fs *inner = ((const asking_fs *)fs)->inner;
  return inner->open(out, inner, path, err);
}

/* Reports the snapshots after the one that is checked, none of which can be read. */
static paimon_status report_later_snapshots(pm_check *check, const char *damage,
                                            paimon_error *err) {
  const pm_branch *branch = &check->store->branch;
  pm_arena arena = {0};
  pm_ids ids = {0};
  const paimon_status status = pm_branch_ids(&ids, &arena, branch, "snapshot", err);
  for (size_t i = 0; status == PAIMON_OK && i < ids.count; i++) {
    pm_snapshot *snapshot = NULL;
    paimon_error fault;
    if (ids.items[i] > pm_store_snapshot_id(check->store) &&
        pm_branch_snapshot(&snapshot, branch, ids.items[i], &fault) != PAIMON_OK) {
      char name[32];
      (void)snprintf(name, sizeof name, "snapshot-%" PRId64, ids.items[i]);
      pm_check_fault(check, "unreadable_file", name, "%s",
                     i + 1 == ids.count ? damage : fault.message);
    }
    pm_release(snapshot);
  }
  pm_arena_release(&arena);
  return status;
}

/* `damage` is NULL, or says why `table` is not at the newest snapshot. */
static paimon_status check_table(paimon_text *report, const paimon_table *table, const char *damage,
                                 const paimon_upkeep *how, paimon_error *err) {
  const pm_store *store = table->store;
  const pm_fs *fs = store->branch.fs;
  const asking_fs plain = {{.wrapped = fs->wrapped != NULL ? fs->wrapped : fs, .open = ask_to_open},
                           fs};
  pm_store asking = *store;
  asking.branch.fs = &plain.fs;
  pm_check check = {.store = store, .asking = &asking, .loaded_line = PM_ABSENT};
  PM_TRY(pm_upkeep_accept(&check.how, how, err));
  const pm_interrupt interrupt = pm_upkeep_interrupt(&check.how);
  const pm_interrupt *outer = pm_io_watch(&interrupt);
  pm_live live = {0};
  paimon_status status = PAIMON_OK;
  pm_buffer_byte(&check.report, '[');
  PM_STEP(damage != NULL ? report_later_snapshots(&check, damage, err) : PAIMON_OK);
  if (store->snapshot != NULL) {
    PM_STEP(check_list(&check, store->snapshot->base, err));
    PM_STEP(check_list(&check, store->snapshot->delta, err));
    PM_STEP(check.unreadable ? PAIMON_OK : check_files(&check, table, &live, err));
  }
  pm_buffer_byte(&check.report, ']');
  status = pm_upkeep_report(report, &check.report, err);

done:
  pm_io_watch(outer);
  pm_live_release(&live);
  pm_buffer_release(&check.report);
  pm_release(check.indexes);
  pm_map_release(&check.hash_indexes);
  pm_hash_table_release(&check.hashes);
  return status;
}

paimon_status paimon_table_check(paimon_text *report, const paimon_table *table,
                                 const paimon_upkeep *how, paimon_error *err) {
  const pm_store *store = table->store;
  if (table->view != PM_VIEW_ROWS || store->listing != NULL) {
    return pm_invalid(err, "system tables and bare files cannot be checked");
  }
  if (store->damage == NULL) {
    return check_table(report, table, NULL, how, err);
  }
  /* What a rollback would return to is checked in the place of the damaged snapshot. */
  pm_snapshot *intact = NULL;
  pm_store *earlier = NULL;
  paimon_table *then = NULL;
  paimon_status status;
  PM_STEP(pm_branch_last_intact(&intact, &store->branch, err));
  PM_STEP(pm_store_derive(&earlier, store, intact, err));
  PM_STEP(pm_table_of_store(&then, earlier, NULL, err));
  status = check_table(report, then, store->damage, how, err);

done:
  pm_release(then);
  pm_release(earlier);
  pm_release(intact);
  return status;
}
