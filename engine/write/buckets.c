/* A write's state for each partition and bucket, and the committed files that it starts from. */
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"
#include "engine/scan/placement.h"
#include "engine/write/commit/latest.h"
#include "engine/write/write.h"

static void release_bucket(pm_bucket *bucket, const pm_store *remove_from) {
  pm_segments_drop(&bucket->segments, 0, remove_from);
  pm_segments_drop(&bucket->runs, 0, NULL);
  pm_release(bucket->buffer);
  pm_buffer_release(&bucket->segments);
  pm_buffer_release(&bucket->runs);
  pm_buffer_release(&bucket->deleted);
  pm_buffer_release(&bucket->hashes);
  pm_buffer_release(&bucket->history);
  pm_map_release(&bucket->removed);
  pm_map_release(&bucket->keys);
}

static void release_stored(pm_pending *p) {
  for (size_t i = 0; i < PM_POINTER_COUNT(p->partitions); i++) {
    pm_buffer_release(&PM_POINTERS(p->partitions, pm_partition)[i]->stored);
  }
  pm_release(p->stored);
  p->stored = NULL;
  p->misplaced = p->in_short_partition = NULL;
}

void pm_write_release_buckets(paimon_write *write, bool remove_files) {
  pm_pending *p = &write->pending;
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    release_bucket(PM_POINTERS(p->buckets, pm_bucket)[i], remove_files ? write->store : NULL);
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->partitions); i++) {
    pm_buffer_release(&PM_POINTERS(p->partitions, pm_partition)[i]->buckets);
    pm_buffer_release(&PM_POINTERS(p->partitions, pm_partition)[i]->masked);
  }
  release_stored(p);
  pm_buffer_release(&p->partitions);
  pm_buffer_release(&p->buckets);
  pm_map_release(&p->partition_numbers);
}

static paimon_status refuse_short_partitions(const paimon_write *write, paimon_error *err) {
  const pm_entry *entry = write->pending.in_short_partition;
  return entry == NULL
             ? PAIMON_OK
             : pm_unsupported(err,
                              "the partition of the file '%s' of '%s' is in the form of "
                              "pypaimon 1.4 or older, which new rows would not join; copy "
                              "the rows to a new table",
                              entry->file.name, write->store->path);
}

paimon_status pm_write_check_can_overwrite(paimon_write *write, paimon_error *err) {
  const paimon_type *row = write->store->schema->partition_row;
  for (size_t i = 0; i < row->field_count; i++) {
    if (pm_type_has_short_form(row->fields[i].type)) {
      PM_TRY(pm_write_load_stored(write, err));
    }
  }
  return refuse_short_partitions(write, err);
}

static paimon_status find_or_add_partition(pm_partition **out, paimon_write *write, pm_slice name,
                                           paimon_error *err) {
  pm_pending *p = &write->pending;
  const size_t number = pm_map_get(&p->partition_numbers, name);
  if (number != PM_ABSENT) {
    *out = PM_POINTERS(p->partitions, pm_partition)[number];
    return PAIMON_OK;
  }
  const int32_t buckets = write->store->settings.buckets;
  PM_ALLOCATED(*out = PM_NEW(&p->arena, pm_partition, 1));
  (*out)->name = (pm_slice){pm_arena_copy(&p->arena, name.data, name.size), name.size};
  PM_ALLOCATED((*out)->name.data);
  (*out)->index = PM_POINTER_COUNT(p->partitions);
  (*out)->first_writer = pm_router_first_writer(&write->router, name);
  (*out)->bucket_count = buckets == PM_BUCKET_POSTPONE ? 1 : PM_MAX(buckets, 0);
  PM_TRY(pm_push_pointer(&p->partitions, *out, err));
  return pm_map_put(&p->partition_numbers, name, PM_POINTER_COUNT(p->partitions) - 1, err);
}

static paimon_status group_stored_files(paimon_write *write, paimon_error *err) {
  const pm_store *store = write->store;
  pm_live *live = &write->pending.stored->live;
  PM_TRY(pm_live_add_state(live, store, store->snapshot, NULL, err));
  pm_partition *partition = NULL;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_live_file *file = PM_ITEMS(live->files, pm_live_file) + i;
    const pm_entry *entry = file->entry;
    if (partition == NULL || !pm_slice_equal(partition->name, entry->partition)) {
      PM_TRY(find_or_add_partition(&partition, write, entry->partition, err));
      if (pm_row_has_short_form(entry->partition, store->schema->partition_row)) {
        write->pending.in_short_partition = entry;
      }
    }
    if (entry->bucket >= 0 && entry->total_buckets > 0) {
      if (store->settings.buckets == PM_BUCKET_POSTPONE) {
        partition->bucket_count = entry->total_buckets;
      }
      partition->rescaled |= entry->total_buckets != partition->bucket_count;
      write->pending.rescaled |= partition->rescaled;
    }
    write->pending.has_hidden_rows |= pm_entry_is_hidden(store, entry);
    PM_TRY(pm_buffer_push(&partition->stored, file, sizeof *file, err));
  }
  return pm_find_misplaced(&write->pending.misplaced, store, live, err);
}

static void stored_clear(void *self) {
  pm_snapshot_files *files = self;
  pm_partition_index_release(&files->index);
  pm_live_release(&files->live);
}

paimon_status pm_write_load_stored(paimon_write *write, paimon_error *err) {
  pm_pending *p = &write->pending;
  while (p->stored == NULL) {
    PM_ALLOCATED(p->stored = pm_object_new(sizeof *p->stored, stored_clear));
    const paimon_status status = group_stored_files(write, err);
    if (status == PAIMON_OK) {
      break;
    }
    release_stored(p);
    /* If the write's snapshot has expired, move to the latest one. That is safe for plain inserts.
     * If the rows were computed from the old snapshot, the commit still checks for conflicts. */
    pm_snapshot *newer =
        pm_snapshot_to_retry_with(status, &write->store->branch, write->store->snapshot);
    PM_TRY(newer == NULL ? status : pm_write_move_to(write, newer, err));
  }
  return PAIMON_OK;
}

paimon_status pm_write_partition(pm_partition **out, paimon_write *write, pm_slice name,
                                 paimon_error *err) {
  if (pm_store_has_key(write->store) || write->store->settings.buckets > 0) {
    PM_TRY(pm_write_load_stored(write, err));
    PM_TRY(refuse_short_partitions(write, err));
  }
  /* A file in the wrong bucket stops any write but an overwrite, which places all rows anew. */
  if (write->pending.misplaced != NULL && write->pending.overwrite == NULL) {
    return pm_refuse_misplaced(write->store, write->pending.misplaced, err);
  }
  return find_or_add_partition(out, write, name, err);
}

static paimon_status start_bucket(pm_bucket *bucket, const paimon_write *write, paimon_error *err) {
  const pm_store *store = write->store;
  const pm_buffer *stored = &bucket->partition->stored;
  const bool numbered = pm_store_has_key(store) || store->settings.buckets > 0;
  for (size_t i = 0; numbered && i < PM_ITEM_COUNT(*stored, pm_live_file); i++) {
    const pm_entry *entry = PM_ITEMS(*stored, pm_live_file)[i].entry;
    if (entry->file.max_sequence > INT64_MAX / 2) {
      return pm_unsupported(err, "'%s' leaves no sequence numbers", entry->file.name);
    }
    if (entry->bucket == bucket->number) {
      bucket->first_sequence = PM_MAX(bucket->first_sequence, entry->file.max_sequence + 1);
    }
  }
  /* If the partition's values make no valid path, fail now and not when its rows are flushed. */
  pm_buffer path = {0};
  const paimon_status status = pm_path_of_partition(&path, store, bucket->partition->name, err);
  pm_buffer_release(&path);
  return status;
}

paimon_status pm_write_bucket(pm_bucket **out, paimon_write *write, pm_partition *partition,
                              int32_t number, bool keeps_row_ids, paimon_error *err) {
  const size_t at = 2 * (size_t)number + keeps_row_ids;
  if (at >= PM_POINTER_COUNT(partition->buckets)) {
    pm_buffer_zeros(&partition->buckets, (at + 1) * sizeof(void *) - partition->buckets.size);
    PM_TRY(pm_buffer_check(&partition->buckets, err));
  }
  *out = PM_POINTERS(partition->buckets, pm_bucket)[at];
  if (*out == NULL) {
    PM_ALLOCATED(*out = PM_NEW(&write->pending.arena, pm_bucket, 1));
    **out = (pm_bucket){.partition = partition, .number = number, .keeps_row_ids = keeps_row_ids};
    PM_TRY(start_bucket(*out, write, err));
    PM_TRY(pm_push_pointer(&write->pending.buckets, *out, err));
    PM_POINTERS(partition->buckets, pm_bucket)[at] = *out;
  }
  return PAIMON_OK;
}
