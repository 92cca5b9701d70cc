/* Compares a change set with the files of the latest snapshot, and finds the conflicts: changes
 * that other commits have made invalid since they were prepared. */
#include "engine/meta/binary_row.h"
#include "engine/write/commit/attempt.h"

bool pm_attempt_overwrites(const pm_attempt *attempt, pm_slice partition) {
  const pm_overwrite *overwrite = attempt->request->overwrite;
  if (attempt->request->kind != PM_COMMIT_OVERWRITE) {
    return false;
  }
  return overwrite->dynamic
             ? pm_map_get(&attempt->partitions.numbers, partition) != PM_ABSENT
             : pm_overwrite_matches(overwrite, attempt->store->schema->partition_row, partition);
}

static bool key_is_before(const paimon_type *key, pm_slice a, pm_slice b) {
  int order = 0;
  for (size_t c = 0; order == 0 && c < key->field_count; c++) {
    const paimon_type *type = key->fields[c].type;
    pm_value left;
    pm_value right;
    if (!pm_row_get(&left, a, c, type) || !pm_row_get(&right, b, c, type)) {
      return false;
    }
    order = pm_value_compare(type->layout, &left, &right);
  }
  return order < 0;
}

bool pm_keys_overlap(const paimon_type *key, const pm_data_file *a, const pm_data_file *b) {
  return !key_is_before(key, a->max_key, b->min_key) && !key_is_before(key, b->max_key, a->min_key);
}

paimon_status pm_attempt_find_bucket(pm_changed_bucket **out, pm_attempt *a, pm_slice partition,
                                     int32_t bucket, paimon_error *err) {
  PM_TRY(pm_bucket_name(&a->scratch, partition, bucket, err));
  const size_t number = pm_map_get(&a->bucket_numbers, pm_buffer_slice(&a->scratch));
  *out = number == PM_ABSENT ? NULL : PM_ITEMS(a->buckets, pm_changed_bucket) + number;
  return PAIMON_OK;
}

static paimon_status find_or_add_bucket(pm_changed_bucket **out, pm_attempt *a, pm_slice partition,
                                        int32_t bucket, paimon_error *err) {
  PM_TRY(pm_attempt_find_bucket(out, a, partition, bucket, err));
  if (*out != NULL) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(*out = pm_buffer_extend(&a->buckets, sizeof **out));
  **out = (pm_changed_bucket){.partition = partition, .bucket = bucket};
  PM_TRY(pm_partitions_add(&a->partitions, partition, err));
  return pm_map_put(&a->bucket_numbers, pm_buffer_slice(&a->scratch), a->bucket_numbers.count, err);
}

paimon_status pm_attempt_group_changes(pm_attempt *a, paimon_error *err) {
  const pm_changes *changes = a->request->changes;
  pm_changed_bucket *b;
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->added, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(changes->added, pm_entry) + i;
    PM_TRY(find_or_add_bucket(&b, a, entry->partition, entry->bucket, err));
    PM_TRY(pm_buffer_push(&b->added, entry, sizeof *entry, err));
    if (a->request->copied) {
      PM_TRY(pm_map_put(&a->copied_names, pm_slice_of(entry->file.name), 0, err));
    }
  }
  const pm_buffer *lists[] = {&changes->removed, &changes->masked};
  for (size_t l = 0; l < PM_COUNT(lists); l++) {
    for (size_t i = 0; i < PM_ITEM_COUNT(*lists[l], pm_touched); i++) {
      const pm_touched *touched = PM_ITEMS(*lists[l], pm_touched) + i;
      PM_TRY(find_or_add_bucket(&b, a, touched->entry.partition, touched->entry.bucket, err));
      PM_TRY(pm_buffer_push(&b->touched, &touched, sizeof(void *), err));
    }
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->hashes, pm_key_hashes); i++) {
    const pm_key_hashes *hashes = PM_ITEMS(changes->hashes, pm_key_hashes) + i;
    PM_TRY(pm_attempt_find_bucket(&b, a, hashes->partition, hashes->bucket, err));
    if (b != NULL) {
      PM_TRY(pm_buffer_push(&b->hashes, &hashes, sizeof(void *), err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_attempt_check_not_added(const pm_attempt *a, const pm_entry *entry,
                                         paimon_error *err) {
  return pm_map_get(&a->copied_names, pm_slice_of(entry->file.name)) == PM_ABSENT
             ? PAIMON_OK
             : pm_conflict(err, "the file '%s' has been committed before", entry->file.name);
}

/* Whether the file still has the deletion vector that it had when we read it. */
static bool has_same_vector(const pm_live_file *file, const pm_touched *touched) {
  if (file->deletion_file == NULL || touched->seen_index == NULL) {
    return file->deletion_file == NULL && touched->seen_index == NULL;
  }
  /* An unchanged deletion vector moves to a new index file when another in its bucket changes. So
   * compare the row counts too: vectors only grow, so an equal count means an equal vector. */
  return strcmp(file->deletion_file->name, touched->seen_index) == 0 ||
         (touched->seen_deleted >= 0 && file->deletion_range->cardinality == touched->seen_deleted);
}

static bool adds_file(const pm_changed_bucket *b, const char *name) {
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    if (strcmp(PM_ITEMS(b->added, pm_entry)[i].file.name, name) == 0) {
      return true;
    }
  }
  return false;
}

static paimon_status delete_file(pm_attempt *a, const pm_entry *entry, paimon_error *err) {
  pm_entry deletion = *entry;
  deletion.deletes = true;
  return pm_buffer_push(&a->delta, &deletion, sizeof deletion, err);
}

/* Checks that the files to remove, or to give a new deletion vector, are unchanged. Takes those to
 * remove out of `staying`. `by_name` is an empty map for this function's use. */
static paimon_status check_touched(pm_attempt *a, pm_changed_bucket *b, pm_map *by_name,
                                   paimon_error *err) {
  pm_live_file *files = PM_ITEMS(b->staying, pm_live_file);
  const size_t count = PM_ITEM_COUNT(b->staying, pm_live_file);
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_map_put(by_name, pm_slice_of(files[i].entry->file.name), i, err));
  }
  for (size_t t = 0; t < PM_ITEM_COUNT(b->touched, void *); t++) {
    const pm_touched *touched = PM_ITEMS(b->touched, const pm_touched *)[t];
    const char *name = touched->entry.file.name;
    const size_t at = pm_map_get(by_name, pm_slice_of(name));
    if (touched->deletions != NULL && adds_file(b, name)) {
      continue;
    }
    if (at == PM_ABSENT || files[at].entry == NULL ||
        files[at].entry->file.level != touched->entry.file.level) {
      return pm_conflict(err, "another commit has replaced the file '%s'", name);
    }
    if (!has_same_vector(&files[at], touched)) {
      return pm_conflict(err, "another commit has deleted rows of the file '%s'", name);
    }
    if (touched->deletions == NULL) {
      PM_TRY(delete_file(a, files[at].entry, err));
      files[at].entry = NULL;
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    files[kept] = files[i];
    kept += files[i].entry != NULL;
  }
  b->staying.size = kept * sizeof *files;
  return PAIMON_OK;
}

/* In a level above 0, the files of a bucket must not have overlapping key ranges. */
static paimon_status check_levels(const pm_attempt *a, const pm_changed_bucket *b,
                                  paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    const pm_data_file *file = &PM_ITEMS(b->added, pm_entry)[i].file;
    for (size_t j = 0; file->level > 0 && j < PM_ITEM_COUNT(b->staying, pm_live_file); j++) {
      const pm_data_file *other = &PM_ITEMS(b->staying, pm_live_file)[j].entry->file;
      if (other->level == file->level && pm_keys_overlap(a->store->schema->key_row, file, other)) {
        return pm_conflict(err, "another commit has added the overlapping file '%s' at level %d",
                           other->name, file->level);
      }
    }
  }
  return PAIMON_OK;
}

/* All files of a partition that record a number of buckets must record the same number. */
static paimon_status check_bucket_counts(pm_attempt *a, paimon_error *err) {
  const pm_changes *changes = a->request->changes;
  int32_t *counts = PM_NEW(&a->made.arena, int32_t, a->partitions.numbers.count);
  PM_ALLOCATED(counts);
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->added, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(changes->added, pm_entry) + i;
    counts[pm_map_get(&a->partitions.numbers, entry->partition)] = entry->total_buckets;
  }
  for (size_t i = 0; i < pm_live_count(&a->live); i++) {
    const pm_entry *entry = PM_ITEMS(a->live.files, pm_live_file)[i].entry;
    const size_t at = pm_map_get(&a->partitions.numbers, entry->partition);
    if (at != PM_ABSENT && counts[at] > 0 && entry->total_buckets > 0 && entry->bucket >= 0 &&
        entry->total_buckets != counts[at]) {
      return pm_conflict(err, "a partition has %d buckets, but this commit is for %d",
                         entry->total_buckets, counts[at]);
    }
  }
  return PAIMON_OK;
}

/* Loads the live files that the checks need, and sorts them into each bucket's `staying`. Those in
 * a partition that is overwritten become DELETEs instead. */
static paimon_status load_files(pm_attempt *a, paimon_error *err) {
  const pm_commit_request *request = a->request;
  const bool touches = pm_changes_touch_files(request->changes);
  if (request->kind == PM_COMMIT_OVERWRITE && !request->overwrite->dynamic) {
    PM_TRY(pm_live_add_snapshot(&a->live, a->store, a->latest, NULL, err));
  } else if (touches || request->copied || request->kind == PM_COMMIT_OVERWRITE ||
             pm_store_has_key(a->store) || a->store->settings.buckets > 0) {
    PM_TRY(pm_live_add_partitions(&a->live, a->store, a->latest, &a->partitions, err));
  }
  if (touches) {
    PM_TRY(pm_live_find_deletions(&a->live, 0, a->store, a->latest, err));
  }
  for (size_t i = 0; i < pm_live_count(&a->live); i++) {
    const pm_live_file *file = PM_ITEMS(a->live.files, pm_live_file) + i;
    pm_changed_bucket *b;
    PM_TRY(pm_attempt_check_not_added(a, file->entry, err));
    PM_TRY(pm_attempt_find_bucket(&b, a, file->entry->partition, file->entry->bucket, err));
    if (pm_attempt_overwrites(a, file->entry->partition)) {
      PM_TRY(delete_file(a, file->entry, err));
    } else if (b != NULL) {
      PM_TRY(pm_buffer_push(&b->staying, file, sizeof *file, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_attempt_check_files(pm_attempt *attempt, paimon_error *err) {
  PM_TRY(load_files(attempt, err));
  if (attempt->request->kind != PM_COMMIT_OVERWRITE) {
    PM_TRY(check_bucket_counts(attempt, err));
  }
  for (size_t i = 0; i < pm_attempt_bucket_count(attempt); i++) {
    pm_changed_bucket *b = PM_ITEMS(attempt->buckets, pm_changed_bucket) + i;
    if (b->touched.size > 0) {
      pm_map by_name = {0};
      const paimon_status status = check_touched(attempt, b, &by_name, err);
      pm_map_release(&by_name);
      PM_TRY(status);
    }
    if (pm_store_has_key(attempt->store)) {
      PM_TRY(check_levels(attempt, b, err));
    }
  }
  return PAIMON_OK;
}
