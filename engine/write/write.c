/* The life of a write: its partitions and buckets, and its marks. */
#include "engine/write/write.h"

#include "engine/base/forks.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"
#include "engine/scan/placement.h"
#include "engine/write/commit/latest.h"
#include "engine/write/commit/owner_rules.h"
#include "paimonlite/sys/rows.h"

static paimon_status init(paimon_write *write, int32_t writer, int32_t writer_count,
                          paimon_error *err) {
  const pm_store *store = write->store;
  PM_TRY(pm_write_memory(&write->memory, store, err));
  PM_TRY(pm_write_rules_init(&write->rules, store, err));
  return pm_router_init(&write->router, store, writer, writer_count, err);
}

static paimon_status write_new(paimon_write **out, const paimon_write_builder *builder,
                               int32_t writer, int32_t writer_count, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_store_permits_for_now(
      builder->table->store, builder->overwrite != NULL ? PM_ACTION_OVERWRITE : PM_ACTION_INSERT,
      err));
  paimon_write *write = *out = calloc(1, sizeof *write);
  PM_ALLOCATED(write);
  write->fork_depth = pm_fork_depth();
  write->builder = pm_retain(builder);
  write->overwrite = pm_retain(builder->overwrite);
  write->pending.overwrite = pm_retain(builder->overwrite);
  write->table = pm_retain(builder->table);
  write->store = builder->table->store;
  write->pending.seen = pm_store_snapshot_id(write->store);
  pm_workers_init(&write->workers, (size_t)write->store->context->threads);
  const paimon_status status =
      pm_within(init(write, writer, writer_count, err), err, "table '%s'", write->store->path);
  if (status != PAIMON_OK) {
    paimon_write_free(write);
    *out = NULL;
  }
  return status;
}

paimon_status paimon_write_new(paimon_write **out, const paimon_write_builder *builder,
                               paimon_error *err) {
  return write_new(out, builder, PM_ALL_WRITERS, 1, err);
}

paimon_status paimon_write_new_share(paimon_write **out, const paimon_write_builder *builder,
                                     int32_t writer, int32_t writer_count, paimon_error *err) {
  *out = NULL;
  return writer < 0 || writer >= writer_count
             ? pm_invalid(err, "there is no writer %d among %d", writer, writer_count)
             : write_new(out, builder, writer, writer_count, err);
}

static void release_bucket(pm_bucket *bucket, const pm_store *remove_from) {
  pm_segments_drop(&bucket->segments, 0, remove_from);
  pm_segments_drop(&bucket->runs, 0, NULL);
  pm_release(bucket->buffer);
  pm_buffer_release(&bucket->segments);
  pm_buffer_release(&bucket->runs);
  pm_buffer_release(&bucket->deleted);
  pm_buffer_release(&bucket->hashes);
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

void pm_write_reset(paimon_write *write, bool remove_files) {
  pm_pending *p = &write->pending;
  paimon_write_release(write, 0);
  pm_editor_free(p->editor);
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    release_bucket(PM_POINTERS(p->buckets, pm_bucket)[i], remove_files ? write->store : NULL);
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->partitions); i++) {
    pm_buffer_release(&PM_POINTERS(p->partitions, pm_partition)[i]->buckets);
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->masked); i++) {
    pm_masked *masked = PM_POINTERS(p->masked, pm_masked)[i];
    pm_release(masked->listed.file.deletions);
    pm_buffer_release(&masked->deleted);
  }
  release_stored(p);
  pm_release(p->view);
  pm_release(p->overwrite);
  pm_buffer_release(&p->partitions);
  pm_buffer_release(&p->buckets);
  pm_buffer_release(&p->masked);
  pm_buffer_release(&p->marks);
  pm_map_release(&p->partition_numbers);
  pm_map_release(&p->masked_numbers);
  pm_arena_release(&p->arena);
  *p = (pm_pending){0};
  pm_release(write->table);
  write->table = NULL;
  write->store = write->builder->table->store;
  write->epoch++;
}

void paimon_write_free(paimon_write *write) {
  /* After fork() its memory is as the parent's workers left it, and its files are the parent's. */
  if (write != NULL && write->fork_depth == pm_fork_depth()) {
    pm_workers_release(&write->workers);
    pm_write_reset(write, true);
    pm_router_release(&write->router);
    pm_write_rules_release(&write->rules);
    pm_buffer_release(&write->scratch);
    pm_release(write->overwrite);
    pm_release(write->builder);
    free(write);
  }
}

/* Makes `snapshot`, which it releases, the one that the write builds on. */
static paimon_status move_to(paimon_write *write, pm_snapshot *snapshot, paimon_error *err) {
  pm_store *store = NULL;
  paimon_table *table;
  paimon_status status;
  PM_STEP(pm_store_derive(&store, write->store, snapshot, err));
  PM_STEP(pm_table_of_store(&table, store, write->builder->table->fallback, err));
  pm_release(write->table);
  write->table = table;
  write->store = store;
  pm_write_invalidate_view(write);

done:
  pm_release(store);
  pm_release(snapshot);
  return status;
}

static paimon_status move_to_latest(paimon_write *write, paimon_error *err) {
  pm_snapshot *latest;
  PM_TRY(pm_branch_latest_snapshot(&latest, &write->store->branch, err));
  PM_TRY(move_to(write, latest, err));
  write->pending.seen = pm_store_snapshot_id(write->store);
  write->pending.overwrite = pm_retain(write->overwrite);
  return PAIMON_OK;
}

paimon_status pm_write_enter(paimon_write *write, paimon_error *err) {
  if (write->fork_depth != pm_fork_depth()) {
    return pm_invalid(err, "a write that began before fork() cannot go on in the child");
  }
  if (write->failure.status != PAIMON_OK) {
    *err = write->failure;
    return err->status;
  }
  if (write->table != NULL) {
    return PAIMON_OK;
  }
  return write->builder->streams ? move_to_latest(write, err)
                                 : pm_invalid(err, "a batch write prepares only one commit");
}

paimon_status pm_write_end_on_failure(paimon_write *write, paimon_status status,
                                      const paimon_error *err) {
  if (status != PAIMON_OK && write->failure.status == PAIMON_OK) {
    write->failure = *err;
  }
  return status;
}

void pm_write_invalidate_view(paimon_write *write) {
  if (write->pending.view != NULL) {
    pm_release(write->pending.view);
    write->pending.view = NULL;
  }
}

void paimon_write_depend_on_snapshot(paimon_write *write) {
  write->pending.depends = true;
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

/* An overwrite would leave the rows of such partitions in place. */
static paimon_status check_partitions_can_go(paimon_write *write, paimon_error *err) {
  const paimon_type *row = write->store->schema->partition_row;
  for (size_t i = 0; i < row->field_count; i++) {
    PM_TRY(pm_type_has_short_form(row->fields[i].type) ? pm_write_load_stored(write, err)
                                                       : PAIMON_OK);
  }
  return refuse_short_partitions(write, err);
}

paimon_status paimon_write_overwrite(paimon_write *write, const paimon_option *partition,
                                     size_t count, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  if (p->overwrite != NULL || p->edits > 0) {
    return pm_invalid(err,
                      "an overwrite cannot follow another, an update or a delete in one commit");
  }
  PM_TRY(pm_store_permits_for_now(write->store, PM_ACTION_OVERWRITE, err));
  PM_TRY(check_partitions_can_go(write, err));
  pm_overwrite *overwrite;
  paimon_status status = pm_overwrite_new(&overwrite, write->store, partition, count, err);
  for (size_t i = 0; status == PAIMON_OK && i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    pm_bucket_forget_keys(write, bucket);
    if (bucket->rows > 0) {
      status = pm_overwrite_check_partition(overwrite, write->store, bucket->partition->name, err);
    }
  }
  if (status == PAIMON_OK) {
    p->overwrite = pm_retain(overwrite);
    pm_write_invalidate_view(write);
  }
  pm_release(overwrite);
  return status;
}

/* ---- Partitions and buckets ---- */

static paimon_status enter_partition(pm_partition **out, paimon_write *write, pm_slice name,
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
  (*out)->first_writer = pm_router_first_writer(&write->router, name);
  (*out)->bucket_count = buckets == PM_BUCKET_POSTPONE ? 1 : PM_MAX(buckets, 0);
  PM_TRY(pm_push_pointer(&p->partitions, *out, err));
  return pm_map_put(&p->partition_numbers, name, PM_POINTER_COUNT(p->partitions) - 1, err);
}

static paimon_status sort_stored(paimon_write *write, paimon_error *err) {
  const pm_store *store = write->store;
  pm_live *live = &write->pending.stored->live;
  PM_TRY(pm_live_add_snapshot(live, store, store->snapshot, NULL, err));
  PM_TRY(pm_live_find_deletions(live, 0, store, store->snapshot, err));
  pm_partition *partition = NULL;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_live_file *file = PM_ITEMS(live->files, pm_live_file) + i;
    const pm_entry *entry = file->entry;
    if (partition == NULL || !pm_slice_equal(partition->name, entry->partition)) {
      PM_TRY(enter_partition(&partition, write, entry->partition, err));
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
    pm_buffer_append(&partition->stored, file, sizeof *file);
    PM_TRY(pm_buffer_check(&partition->stored, err));
  }
  return pm_find_misplaced(&write->pending.misplaced, store, live, err);
}

static void stored_clear(void *self) {
  pm_live_release(&((pm_snapshot_files *)self)->live);
}

paimon_status pm_write_load_stored(paimon_write *write, paimon_error *err) {
  pm_pending *p = &write->pending;
  while (p->stored == NULL) {
    PM_ALLOCATED(p->stored = pm_object_new(sizeof *p->stored, stored_clear));
    const paimon_status status = sort_stored(write, err);
    if (status == PAIMON_OK) {
      break;
    }
    release_stored(p);
    /* If the snapshot has expired, any later one serves rows that do not depend on it. For those
     * that do, the commit finds a conflict. */
    pm_snapshot *newer =
        pm_snapshot_to_retry_with(status, &write->store->branch, write->store->snapshot);
    PM_TRY(newer == NULL ? status : move_to(write, newer, err));
  }
  return PAIMON_OK;
}

paimon_status pm_write_partition(pm_partition **out, paimon_write *write, pm_slice name,
                                 paimon_error *err) {
  if (pm_store_has_key(write->store) || write->store->settings.buckets > 0) {
    PM_TRY(pm_write_load_stored(write, err));
    PM_TRY(refuse_short_partitions(write, err));
  }
  /* An overwrite puts every row that it writes in the right bucket. */
  if (write->pending.misplaced != NULL && write->pending.overwrite == NULL) {
    return pm_refuse_misplaced(write->store, write->pending.misplaced, err);
  }
  return enter_partition(out, write, name, err);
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
  /* A partition that can have no directory is refused before it has a row. */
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
    **out = (pm_bucket){.index = PM_POINTER_COUNT(write->pending.buckets),
                        .partition = partition,
                        .number = number,
                        .keeps_row_ids = keeps_row_ids};
    PM_TRY(start_bucket(*out, write, err));
    PM_TRY(pm_push_pointer(&write->pending.buckets, *out, err));
    PM_POINTERS(partition->buckets, pm_bucket)[at] = *out;
  }
  return PAIMON_OK;
}

/* ---- Marks ---- */

paimon_status paimon_write_mark(size_t *out, paimon_write *write, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  pm_mark mark = {
      PM_POINTER_COUNT(p->buckets), PM_POINTER_COUNT(p->masked), NULL, p->edits, p->effects,
      p->overwrite != NULL};
  if (!pm_buffer_reserve(&p->marks, sizeof mark)) {
    return pm_no_memory(err);
  }
  int64_t *count = mark.counts =
      malloc((2 * mark.bucket_count + mark.masked_count + 1) * sizeof *count);
  PM_ALLOCATED(count);
  for (size_t i = 0; i < mark.bucket_count; i++) {
    const pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    *count++ = bucket->rows;
    *count++ = (int64_t)bucket->deleted.size;
  }
  for (size_t i = 0; i < mark.masked_count; i++) {
    *count++ = (int64_t)PM_POINTERS(p->masked, pm_masked)[i]->deleted.size;
  }
  *out = PM_ITEM_COUNT(p->marks, pm_mark);
  PM_ITEMS(p->marks, pm_mark)[*out] = mark;
  p->marks.size += sizeof mark;
  return PAIMON_OK;
}

void paimon_write_release(paimon_write *write, size_t mark) {
  pm_buffer *marks = &write->pending.marks;
  for (; PM_ITEM_COUNT(*marks, pm_mark) > mark; marks->size -= sizeof(pm_mark)) {
    free(PM_ITEMS(*marks, pm_mark)[PM_ITEM_COUNT(*marks, pm_mark) - 1].counts);
  }
}

static void forget_vector(pm_listed *listed) {
  pm_release(listed->file.deletions);
  listed->file.deletions = NULL;
  listed->deleted_count = 0;
}

static void forget_vectors(const pm_buffer *segments) {
  for (size_t i = 0; i < PM_POINTER_COUNT(*segments); i++) {
    const pm_buffer *listed = &PM_POINTERS(*segments, pm_segment)[i]->listed;
    for (size_t j = 0; j < PM_ITEM_COUNT(*listed, pm_listed); j++) {
      forget_vector(PM_ITEMS(*listed, pm_listed) + j);
    }
  }
}

/* Returns whether that changed anything. */
static bool roll_bucket_back(paimon_write *write, pm_bucket *bucket, int64_t rows, size_t deleted) {
  const bool changed = rows < bucket->rows || deleted < bucket->deleted.size;
  if (deleted < bucket->deleted.size) {
    bucket->deleted.size = deleted;
    forget_vectors(&bucket->segments);
    forget_vectors(&bucket->runs);
  }
  if (rows < bucket->rows) {
    pm_segments_drop(&bucket->segments, rows, write->store);
    pm_segments_drop(&bucket->runs, rows, NULL);
    bucket->rows = rows;
    bucket->flushed = PM_MIN(bucket->flushed, rows);
    if (bucket->buffer != NULL) {
      pm_vector_truncate(bucket->buffer, (size_t)(rows - bucket->flushed));
    }
    pm_bucket_measure(write, bucket);
  }
  return changed;
}

paimon_status paimon_write_rollback(paimon_write *write, size_t mark, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  if (mark >= PM_ITEM_COUNT(p->marks, pm_mark)) {
    return pm_invalid(err, "the write has no mark %zu", mark);
  }
  PM_TRY(pm_write_end_on_failure(write, pm_workers_finish(&write->workers, err), err));
  paimon_write_release(write, mark + 1);
  const pm_mark *m = PM_ITEMS(p->marks, pm_mark) + mark;
  const bool ends_overwrite = p->overwrite != NULL && !m->overwrites;
  bool changed = ends_overwrite;
  if (ends_overwrite) {
    pm_release(p->overwrite);
    p->overwrite = NULL;
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    const bool known = i < m->bucket_count;
    changed |= roll_bucket_back(write, bucket, known ? m->counts[2 * i] : 0,
                                known ? (size_t)m->counts[2 * i + 1] : 0);
    if (ends_overwrite || bucket->keys_end > bucket->rows) {
      pm_bucket_forget_keys(write, bucket);
    }
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->masked); i++) {
    pm_masked *masked = PM_POINTERS(p->masked, pm_masked)[i];
    const size_t size = i < m->masked_count ? (size_t)m->counts[2 * m->bucket_count + i] : 0;
    if (size < masked->deleted.size) {
      masked->deleted.size = size;
      forget_vector(&masked->listed);
      changed = true;
    }
  }
  p->edits = m->edits;
  p->effects = m->effects;
  if (changed) {
    pm_editor_free(p->editor);
    p->editor = NULL;
    write->epoch++;
    pm_write_invalidate_view(write);
  }
  return PAIMON_OK;
}
