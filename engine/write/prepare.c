/* Turns a write's pending work into a commit message. */
#include "engine/write/write.h"
#include "paimonlite/sys/rows.h"

static paimon_status copy_batch(const paimon_vector *batch, void *writer, paimon_error *err) {
  return pm_data_writer_write(writer, batch, err);
}

/* Copies uncommitted rows, and leaves their sequence numbers NULL for the commit to assign. */
static paimon_status copy_unnumbered(const paimon_vector *batch, void *writer, paimon_error *err) {
  paimon_vector *nulls;
  PM_TRY(pm_vector_repeat(&nulls, &pm_type_bigint, PM_NULL_VALUE, batch->length, err));
  return pm_data_writer_write_renumbered(writer, batch, nulls, err);
}

static bool loses_all_rows(const pm_live_file *file) {
  return pm_deletions_count(file->deletions) >= file->entry->file.rows;
}

/* Adds a copy of the file without its deleted rows. It keeps the file's first sequence number. */
static paimon_status copy_survivors(pm_changes *changes, const pm_store *store,
                                    const pm_live_file *file, bool keeps_row_ids,
                                    paimon_error *err) {
  const pm_entry *entry = file->entry;
  const pm_data_target target = {store,
                                 entry->partition,
                                 entry->bucket,
                                 entry->total_buckets,
                                 .first_sequence = entry->file.min_sequence,
                                 .keeps_row_ids = keeps_row_ids};
  const bool is_new = file->ordinal >= PM_OVERLAY_ORDINALS;
  pm_data_writer *writer = NULL;
  if (loses_all_rows(file)) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  pm_read read;
  paimon_status status;
  PM_STEP(pm_read_records(&read, &arena, store, err));
  PM_STEP(pm_data_writer_new(&writer, changes, &target, err));
  PM_STEP(
      pm_files_visit(&read, (pm_run){file, 1}, is_new ? copy_unnumbered : copy_batch, writer, err));
  PM_STEP(pm_data_writer_finish(writer, err));

done:
  pm_data_writer_free(writer);
  pm_arena_release(&arena);
  return status;
}

/* Records the rows deleted from a committed file, in a deletion vector or by rewriting the file. */
static paimon_status add_masked(pm_changes *changes, const pm_store *store, pm_masked *masked,
                                paimon_error *err) {
  const pm_live_file *file = &masked->listed.file;
  PM_TRY(pm_listed_update(&masked->listed, store, &masked->deleted, err));
  if (file->deletions == NULL) {
    return PAIMON_OK;
  }
  if (store->settings.deletion_vectors && !loses_all_rows(file)) {
    return pm_changes_mask(changes, file, file->deletions, err);
  }
  PM_TRY(pm_changes_remove(changes, file, err));
  return copy_survivors(changes, store, file, store->settings.row_tracking, err);
}

/* With `bucket=-2`, the changelog is written later, by the compaction that moves rows to real
 * buckets. For `changelog-producer=input` it needs every record unmerged. So we commit our
 * changelog files, which have them, as the data. The merged files only served our own reads. */
static paimon_status add_unmerged(pm_changes *changes, pm_changes *unused, const pm_store *store,
                                  const pm_changes *made, paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(made->changelog, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(made->changelog, pm_entry) + i;
    PM_TRY(pm_changes_track_entry(changes, store, entry, err));
    PM_TRY(pm_changes_add(changes, entry, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(made->added, pm_entry); i++) {
    PM_TRY(pm_changes_track_entry(unused, store, PM_ITEMS(made->added, pm_entry) + i, err));
  }
  return PAIMON_OK;
}

/* Adds the segment's files to `changes`. If the write has deleted rows of one of its own files, we
 * rewrite the file without them: streaming readers would ignore a deletion vector, and see rows
 * that never were in the table. The replaced files are recorded in `unused`, to be deleted. */
static paimon_status add_segment(pm_changes *changes, pm_changes *unused, paimon_write *write,
                                 const pm_bucket *bucket, pm_segment *segment, paimon_error *err) {
  if (write->store->settings.buckets == PM_BUCKET_POSTPONE && write->rules.input_changelog) {
    return add_unmerged(changes, unused, write->store, &segment->changes, err);
  }
  if (bucket->deleted.size == 0) {
    return pm_changes_include(changes, &segment->changes, true, err);
  }
  PM_TRY(pm_segment_list(write, bucket, segment, err));
  for (size_t i = 0; i < PM_ITEM_COUNT(segment->listed, pm_listed); i++) {
    const pm_live_file *file = &PM_ITEMS(segment->listed, pm_listed)[i].file;
    const pm_entry *entry = PM_ITEMS(segment->changes.added, pm_entry) + i;
    PM_TRY(pm_changes_track_entry(file->deletions == NULL ? changes : unused, write->store, entry,
                                  err));
    PM_TRY(file->deletions == NULL
               ? pm_changes_add(changes, entry, err)
               : copy_survivors(changes, write->store, file, bucket->keeps_row_ids, err));
  }
  return PAIMON_OK;
}

static paimon_status gather(pm_changes *changes, pm_changes *unused, paimon_write *write,
                            paimon_error *err) {
  const pm_pending *p = &write->pending;
  paimon_write_release(write, 0);
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    PM_TRY(pm_bucket_flush(write, PM_POINTERS(p->buckets, pm_bucket)[i], err));
  }
  PM_TRY(pm_job_queue_finish(&write->jobs, err));
  for (size_t i = 0; i < PM_POINTER_COUNT(p->masked); i++) {
    PM_TRY(add_masked(changes, write->store, PM_POINTERS(p->masked, pm_masked)[i], err));
  }
  for (size_t i = 0; i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    for (size_t j = 0; j < PM_POINTER_COUNT(bucket->segments); j++) {
      PM_TRY(add_segment(changes, unused, write, bucket,
                         PM_POINTERS(bucket->segments, pm_segment)[j], err));
    }
    if (write->router.dynamic && bucket->rows > 0) {
      const pm_key_hashes hashes = {bucket->partition->name, bucket->number,
                                    PM_ITEMS(bucket->hashes, uint32_t),
                                    PM_ITEM_COUNT(bucket->hashes, uint32_t),
                                    pm_assigner_assignment(bucket->partition->assigner)};
      PM_TRY(pm_changes_add_hashes(changes, hashes, err));
      pm_buffer_release(&bucket->hashes);
    }
  }
  return PAIMON_OK;
}

paimon_status paimon_write_prepare_commit(paimon_commit_message **out, paimon_write *write,
                                          paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_write_enter(write, err));
  paimon_commit_message *message;
  PM_TRY(pm_message_new(&message, write->store, err));
  message->overwrite = pm_retain(write->pending.overwrite);
  message->seen = write->pending.seen;
  message->depends = write->pending.depends;
  message->effects = write->pending.effects;
  pm_changes unused = {0};
  const paimon_status status =
      pm_write_end_on_failure(write, gather(&message->changes, &unused, write, err), err);
  pm_changes_discard(&unused, write->store);
  pm_changes_release(&unused);
  if (status != PAIMON_OK) {
    pm_changes_discard(&message->changes, write->store);
    pm_release(message);
    return status;
  }
  pm_write_reset(write, false);
  *out = message;
  return PAIMON_OK;
}
