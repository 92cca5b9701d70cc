/* Makes views: tables that show a write's uncommitted files and buffers together with the snapshot.
 *
 * A buffer is shown as runs, which are sorted and merged copies of consecutive rows. New rows make
 * a new run, which absorbs the earlier runs that are at most twice as long. So a buffer has a
 * logarithmic number of runs, and a row is copied a logarithmic number of times. */
#include <inttypes.h>

#include "engine/meta/paths/paths.h"
#include "engine/read/file/open_file.h"
#include "engine/write/edit/memory_file.h"
#include "engine/write/write.h"

typedef struct view_part {
  pm_overlay_part part;
  pm_held held;
  pm_map positions;  /* From a file's ordinal to its index in `part.added`. */
  pm_buffer origins; /* A pm_origin for each file in `part.added`. */
  uint8_t name[];
} view_part;

typedef struct view_overlay {
  pm_overlay overlay;
  const pm_snapshot_files *stored;
  const paimon_write *write; /* Only compared, never dereferenced: the view may outlive it. */
  uint64_t epoch;
  const pm_overwrite *overwrite;
  const paimon_type *partition_row;
} view_overlay;

paimon_status pm_partition_set_stale(pm_pending *p, pm_partition *partition, paimon_error *err) {
  if (!partition->is_stale) {
    PM_TRY(pm_push_pointer(&p->stale, partition, err));
    partition->is_stale = true;
  }
  return PAIMON_OK;
}

paimon_status pm_listed_update(pm_listed *listed, const pm_store *store, const pm_buffer *deleted,
                               paimon_error *err) {
  pm_buffer positions = {0};
  pm_deletions *before = NULL;
  pm_deletions *after;
  paimon_status status;
  for (size_t i = listed->deleted_count; i < PM_ITEM_COUNT(*deleted, int64_t); i++) {
    const int64_t position = PM_ITEMS(*deleted, int64_t)[i] - listed->first_row;
    if (position >= 0 && position < listed->file.entry->file.rows) {
      pm_buffer_append(&positions, &position, sizeof position);
    }
  }
  PM_STEP(pm_buffer_check(&positions, err));
  if (positions.size > 0) {
    PM_STEP(pm_file_deletions(&before, store, &listed->file, err));
    PM_STEP(pm_deletions_add(&after, before, PM_ITEMS(positions, int64_t),
                             PM_ITEM_COUNT(positions, int64_t), err));
    pm_release(listed->file.deletions);
    listed->file.deletions = after;
  }
  listed->deleted_count = PM_ITEM_COUNT(*deleted, int64_t);

done:
  pm_release(before);
  pm_buffer_release(&positions);
  return status;
}

/* Copies a new file's manifest entry for a view. It is marked as compacted, so that readers use its
 * records' own sequence numbers even with `sequence.snapshot-ordering`. A file of the postpone
 * bucket is shown in the bucket that its rows will go to. */
static paimon_status show_entry(const pm_entry **out, const paimon_write *write,
                                const pm_bucket *bucket, pm_segment *segment, const pm_entry *entry,
                                paimon_error *err) {
  pm_entry *shown = pm_arena_copy(&segment->changes.arena, entry, sizeof *entry);
  PM_ALLOCATED(*out = shown);
  shown->file.source = PM_SOURCE_COMPACT;
  if (entry->bucket != PM_BUCKET_POSTPONE) {
    return PAIMON_OK;
  }
  pm_buffer path = {0};
  const paimon_status status = pm_path_of_data(&path, write->store, entry, NULL, err);
  shown->file.external_path = (const char *)pm_arena_take(&segment->changes.arena, &path).data;
  shown->bucket = bucket->number;
  shown->total_buckets = bucket->partition->bucket_count;
  PM_ALLOCATED(shown->file.external_path);
  return status;
}

paimon_status pm_segment_list(paimon_write *write, const pm_bucket *bucket, pm_segment *segment,
                              paimon_error *err) {
  int64_t first_row = segment->start;
  for (size_t i = 0; i < PM_ITEM_COUNT(segment->changes.added, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(segment->changes.added, pm_entry) + i;
    if (i == PM_ITEM_COUNT(segment->listed, pm_listed)) {
      const int64_t number = (int64_t)PM_POINTER_COUNT(write->pending.listed_in);
      if (number == PM_OVERLAY_ORDINALS) {
        return pm_unsupported(err, "one transaction has read its own writes too many times");
      }
      PM_TRY(pm_push_pointer(&write->pending.listed_in, bucket, err));
      pm_listed listed = {
          .file = {.ordinal = PM_OVERLAY_ORDINALS + number, .buffered = segment->run},
          .first_row = first_row};
      PM_TRY(show_entry(&listed.file.entry, write, bucket, segment, entry, err));
      PM_TRY(pm_buffer_push(&segment->listed, &listed, sizeof listed, err));
    }
    PM_TRY(pm_listed_update(PM_ITEMS(segment->listed, pm_listed) + i, write->store,
                            &bucket->deleted, err));
    first_row += entry->file.rows;
  }
  return PAIMON_OK;
}

static paimon_status describe_run(pm_segment *run, paimon_write *write, const pm_bucket *bucket,
                                  const paimon_vector *records, paimon_error *err) {
  const pm_data_target target = pm_bucket_target(write, bucket);
  const paimon_vector *const *columns = pm_rows_of(records, 0, 0).columns;
  pm_entry entry = {.partition = target.partition,
                    .bucket = target.bucket,
                    .total_buckets = target.total_buckets,
                    .file = {.name = "buffered rows",
                             .rows = (int64_t)records->length,
                             .min_sequence = bucket->first_sequence + run->start,
                             .max_sequence = bucket->first_sequence + run->end - 1,
                             .schema_id = write->store->schema->id,
                             .delete_rows = bucket->retracts ? -1 : 0,
                             .first_row_id = -1}};
  pm_slice first;
  PM_TRY(pm_router_key(&first, &write->router, columns, 0, err));
  entry.file.min_key =
      (pm_slice){pm_arena_copy(&run->changes.arena, first.data, first.size), first.size};
  PM_ALLOCATED(entry.file.min_key.data);
  PM_TRY(pm_router_key(&entry.file.max_key, &write->router, columns, records->length - 1, err));
  pm_footer *footer;
  PM_TRY(pm_memory_file_new(&footer, write->store->schema, records, err));
  run->run = footer;
  return pm_changes_add(&run->changes, &entry, err);
}

/* Whether the buffer must be shown as a single run, because merging it in pieces could give a
 * different result from the flush, which merges all of a key's records at once. */
static bool needs_one_run(const paimon_write *write, const pm_bucket *bucket) {
  const pm_write_rules *rules = &write->rules;
  return rules->engine != NULL && !pm_engine_keeps_last(rules->engine) &&
         (bucket->retracts || rules->sequence.fields.count > 0);
}

/* Makes a sorted run of the buffered rows that no run covers yet. */
static paimon_status extend_runs(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  pm_segment *const *runs = PM_POINTERS(bucket->runs, pm_segment);
  size_t count = PM_POINTER_COUNT(bucket->runs);
  int64_t start = count == 0 ? bucket->flushed : runs[count - 1]->end;
  if (start == bucket->rows) {
    return PAIMON_OK;
  }
  while (count > 0 && (needs_one_run(write, bucket) ||
                       start - runs[count - 1]->start <= 2 * (bucket->rows - start))) {
    start = runs[--count]->start;
  }
  pm_segments_drop(&bucket->runs, start, NULL);
  pm_segment *run;
  paimon_vector *records = NULL;
  paimon_status status;
  PM_TRY(pm_segment_new(&run, start, bucket->rows, err));
  PM_STEP(pm_buffered_emit(&write->rules, pm_bucket_rows(bucket, start, bucket->rows),
                           (pm_receiver){pm_collect_batch, &records}, (pm_receiver){0}, err));
  if (records != NULL) {
    PM_STEP(describe_run(run, write, bucket, records, err));
  }
  PM_STEP(pm_push_pointer(&bucket->runs, run, err));
  run = NULL;

done:
  pm_release(records);
  pm_release(run);
  return status;
}

/* Makes all the bucket's rows readable. A large buffer is flushed, not copied. */
static paimon_status make_readable(paimon_write *write, pm_bucket *bucket, paimon_error *err) {
  if (bucket->bytes > write->memory / 4) {
    PM_TRY(pm_write_end_on_failure(write, pm_bucket_flush(write, bucket, err), err));
  }
  if (bucket->segments.size > 0) {
    PM_TRY(pm_write_end_on_failure(write, pm_bucket_close(write, bucket, err), err));
    PM_TRY(pm_write_end_on_failure(write, pm_job_queue_finish(&write->jobs, err), err));
  }
  return extend_runs(write, bucket, err);
}

static paimon_status add_to_view(view_part *view, pm_bucket *bucket, const pm_listed *listed,
                                 paimon_error *err) {
  const pm_origin origin = {bucket, listed->first_row};
  const pm_slice ordinal = {(const uint8_t *)&listed->file.ordinal, sizeof listed->file.ordinal};
  PM_TRY(pm_map_put(&view->positions, ordinal, PM_ITEM_COUNT(view->origins, pm_origin), err));
  PM_TRY(pm_buffer_push(&view->origins, &origin, sizeof origin, err));
  return pm_hold(&view->held, pm_retain(listed->file.deletions), err);
}

/* Appends the bucket's pending files to `files`, and registers them with `view` unless that is
 * NULL. */
static paimon_status list_bucket(pm_buffer *files, view_part *view, paimon_write *write,
                                 pm_bucket *bucket, paimon_error *err) {
  PM_TRY(make_readable(write, bucket, err));
  const pm_buffer *lists[] = {&bucket->segments, &bucket->runs};
  for (size_t l = 0; l < PM_COUNT(lists); l++) {
    for (size_t i = 0; i < PM_POINTER_COUNT(*lists[l]); i++) {
      pm_segment *segment = PM_POINTERS(*lists[l], pm_segment)[i];
      PM_TRY(pm_segment_list(write, bucket, segment, err));
      if (view != NULL) {
        PM_TRY(pm_hold(&view->held, pm_retain(segment), err));
      }
      for (size_t j = 0; j < PM_ITEM_COUNT(segment->listed, pm_listed); j++) {
        const pm_listed *listed = PM_ITEMS(segment->listed, pm_listed) + j;
        pm_buffer_append(files, &listed->file, sizeof listed->file);
        if (view != NULL) {
          PM_TRY(add_to_view(view, bucket, listed, err));
        }
      }
    }
  }
  return pm_buffer_check(files, err);
}

paimon_status pm_bucket_list_pending(pm_buffer *files, paimon_write *write, pm_bucket *bucket,
                                     paimon_error *err) {
  return list_bucket(files, NULL, write, bucket, err);
}

void pm_partition_list_stored(pm_buffer *files, const paimon_write *write,
                              const pm_partition *partition, int32_t bucket) {
  for (size_t i = 0; i < PM_ITEM_COUNT(partition->stored, pm_live_file); i++) {
    const pm_live_file *file = PM_ITEMS(partition->stored, pm_live_file) + i;
    if (file->entry->bucket == bucket &&
        (file->entry->file.level > 0 || !write->store->settings.hides_level_zero)) {
      pm_buffer_append(files, file, sizeof *file);
    }
  }
}

static void part_clear(void *self) {
  view_part *view = self;
  pm_buffer_release(&view->part.added);
  pm_buffer_release(&view->part.masked);
  pm_buffer_release(&view->origins);
  pm_map_release(&view->positions);
  pm_held_release(&view->held);
}

static paimon_status fill_part(view_part *view, paimon_write *write, const pm_partition *partition,
                               paimon_error *err) {
  for (size_t i = 0; i < PM_POINTER_COUNT(partition->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(partition->buckets, pm_bucket)[i];
    if (bucket != NULL) {
      PM_TRY(list_bucket(&view->part.added, view, write, bucket, err));
      view->part.is_written |= bucket->rows > 0;
    }
  }
  pm_buffer *masked = &view->part.masked;
  for (size_t i = 0; i < PM_POINTER_COUNT(partition->masked); i++) {
    pm_masked *file = PM_POINTERS(partition->masked, pm_masked)[i];
    PM_TRY(pm_listed_update(&file->listed, write->store, &file->deleted, err));
    PM_TRY(pm_hold(&view->held, pm_retain(file->listed.file.deletions), err));
    pm_buffer_append(masked, &file->listed.file, sizeof(pm_live_file));
  }
  if (masked->size > 0) {
    qsort(masked->data, PM_ITEM_COUNT(*masked, pm_live_file), sizeof(pm_live_file),
          pm_live_file_by_ordinal);
  }
  return pm_buffer_check(masked, err);
}

static paimon_status renew_part(paimon_write *write, const pm_partition *partition,
                                paimon_error *err) {
  const pm_slice name = partition->name;
  view_part *view = pm_object_new(sizeof *view + name.size, part_clear);
  PM_ALLOCATED(view);
  view->part.partition = (pm_slice){memcpy(view->name, name.data, name.size), name.size};
  view->part.position = partition->index;
  pm_partition_hash(&view->part.hash, write->store->schema->partition_row, name);
  paimon_status status = fill_part(view, write, partition, err);
  if (status == PAIMON_OK) {
    status = pm_overlay_put(&write->pending.parts, &view->part, err);
  }
  pm_release(view);
  return status;
}

static paimon_status renew_stale_parts(paimon_write *write, paimon_error *err) {
  pm_buffer *stale = &write->pending.stale;
  for (size_t i = 0; i < PM_POINTER_COUNT(*stale); i++) {
    PM_TRY(renew_part(write, PM_POINTERS(*stale, pm_partition)[i], err));
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(*stale); i++) {
    PM_POINTERS(*stale, pm_partition)[i]->is_stale = false;
  }
  stale->size = 0;
  return PAIMON_OK;
}

static bool hides(const pm_overlay *overlay, pm_slice partition) {
  const view_overlay *view = (const view_overlay *)overlay;
  if (!view->overwrite->dynamic) {
    return pm_overwrite_matches(view->overwrite, view->partition_row, partition);
  }
  const pm_overlay_part *part = pm_overlay_find(&overlay->parts, view->partition_row, partition);
  return part != NULL && part->is_written;
}

/* Lets reads find a partition's committed files in the write's list. With a file in a wrong bucket
 * they must go through the manifests, where they look for such files in other partitions too. */
static paimon_status share_stored(view_overlay *view, const pm_pending *p, paimon_error *err) {
  pm_snapshot_files *stored = p->stored;
  view->stored = pm_retain(stored);
  if (stored == NULL || p->misplaced != NULL || view->partition_row->field_count == 0) {
    return PAIMON_OK;
  }
  if (!stored->is_indexed) {
    PM_TRY(pm_partition_index_build(&stored->index, &stored->live, view->partition_row, err));
    stored->is_indexed = true;
  }
  view->overlay.stored = stored->index.partition_count > 0 ? &stored->index : NULL;
  return PAIMON_OK;
}

static paimon_status fill_overlay(view_overlay *view, paimon_write *write, paimon_error *err) {
  const pm_pending *p = &write->pending;
  view->write = write;
  view->epoch = write->epoch;
  view->overwrite = pm_retain(p->overwrite);
  view->partition_row = write->store->schema->partition_row;
  PM_TRY(renew_stale_parts(write, err));
  view->overlay.parts = p->parts;
  pm_retain(p->parts.root);
  /* In an overwrite, the view hides the old rows only once new ones have been written, so that the
   * new rows can be computed from the old. */
  view->overlay.hides = p->overwrite != NULL && p->parts.written_partitions > 0 ? hides : NULL;
  return share_stored(view, p, err);
}

static void overlay_clear(void *self) {
  view_overlay *view = self;
  pm_release(view->overlay.parts.root);
  pm_release(view->overwrite);
  pm_release(view->stored);
}

static paimon_status make_view(paimon_table **out, paimon_write *write, paimon_error *err) {
  pm_store *store;
  paimon_status status;
  PM_TRY(pm_store_derive(&store, write->store, write->store->snapshot, err));
  view_overlay *view = pm_object_new(sizeof *view, overlay_clear);
  store->overlay = (pm_overlay *)view;
  PM_STEP(view == NULL ? pm_no_memory(err) : fill_overlay(view, write, err));
  const pm_overlay_parts *parts = &view->overlay.parts;
  if (parts->added_files + parts->masked_files == 0 && view->overlay.hides == NULL) {
    *out = pm_retain(write->table);
  } else if (write->table->fallback != NULL) {
    status = pm_unsupported(err,
                            "reading rows before their commit is not supported with "
                            "scan.fallback-branch or scan.primary-branch");
  } else {
    status = pm_table_of_store(out, store, NULL, err);
  }

done:
  pm_release(store);
  return status;
}

paimon_status paimon_write_view(paimon_table **out, paimon_write *write, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_write_enter(write, err));
  if (write->pending.view == NULL) {
    paimon_table *view;
    PM_TRY(make_view(&view, write, err));
    write->pending.view = view;
  }
  *out = pm_retain(write->pending.view);
  return PAIMON_OK;
}

static bool shows_write(const paimon_table *view, const paimon_write *write) {
  const pm_store *store = view->store;
  const view_overlay *overlay = (const view_overlay *)store->overlay;
  if (overlay != NULL) {
    return overlay->write == write && overlay->epoch == write->epoch &&
           store->snapshot == write->store->snapshot;
  }
  return view == write->table ||
         (view->view == PM_VIEW_ROWS &&
          strcmp(store->branch.path, write->store->branch.path) == 0 &&
          pm_store_snapshot_id(store) == pm_store_snapshot_id(write->store));
}

/* The new file with this ordinal, or NULL if the view does not show it. */
static const pm_live_file *find_added(pm_origin *origin, const pm_pending *p,
                                      const view_overlay *view, int64_t ordinal) {
  const size_t number = (size_t)(ordinal - PM_OVERLAY_ORDINALS);
  if (number >= PM_POINTER_COUNT(p->listed_in)) {
    return NULL;
  }
  const pm_slice partition = PM_POINTERS(p->listed_in, pm_bucket)[number]->partition->name;
  const view_part *found =
      (const view_part *)pm_overlay_find(&view->overlay.parts, view->partition_row, partition);
  const pm_slice name = {(const uint8_t *)&ordinal, sizeof ordinal};
  const size_t at = found != NULL ? pm_map_get(&found->positions, name) : PM_ABSENT;
  if (at == PM_ABSENT) {
    return NULL;
  }
  *origin = PM_ITEMS(found->origins, pm_origin)[at];
  return PM_ITEMS(found->part.added, pm_live_file) + at;
}

paimon_status pm_view_locate(const pm_live_file **out, pm_origin *origin, paimon_write *write,
                             const paimon_table *view, int64_t locator, paimon_error *err) {
  const view_overlay *overlay = (const view_overlay *)view->store->overlay;
  const int64_t ordinal = pm_locator_ordinal(locator);
  if (!shows_write(view, write)) {
    return pm_invalid(err, "the table is not a current view of this write");
  }
  PM_TRY(pm_write_load_stored(write, err));
  *origin = (pm_origin){0};
  *out = overlay == NULL || ordinal < PM_OVERLAY_ORDINALS
             ? pm_live_file_find(&write->pending.stored->live.files, ordinal)
             : find_added(origin, &write->pending, overlay, ordinal);
  if (*out == NULL || pm_locator_position(locator) >= (*out)->entry->file.rows) {
    return pm_fail(err, PAIMON_NOT_FOUND, "no row has the locator %" PRId64, locator);
  }
  return PAIMON_OK;
}
