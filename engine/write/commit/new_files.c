/* Orders a commit's new files after those of earlier commits. Their final sequence numbers, levels
 * and row ids depend on the latest snapshot, so they cannot be known when the files are written. */
#include "engine/meta/paths/confine.h"
#include "engine/meta/paths/paths.h"
#include "engine/write/commit/attempt.h"
#include "engine/write/files/data_writer.h"

/* Arranges for a file to be deleted once the commit is published. A deserialized message can name
 * any file, so its files are deleted only if they lie inside the table's directory. */
static paimon_status supersede(pm_attempt *a, const pm_entry *entry, paimon_error *err) {
  a->scratch.size = 0;
  PM_TRY(pm_path_of_data(&a->scratch, a->store, entry, NULL, err));
  const char *path = pm_buffer_string(&a->scratch);
  PM_ALLOCATED(path);
  return a->request->copied && !pm_confined(&a->store->branch, path)
             ? PAIMON_OK
             : pm_changes_track_entry(&a->superseded, a->store, entry, err);
}

typedef struct renumbering {
  pm_data_writer *writer;
  int64_t shift;
} renumbering;

static paimon_status write_shifted(const paimon_vector *batch, void *context, paimon_error *err) {
  const renumbering *job = context;
  const size_t at = batch->child_count - PM_EXTRA_COUNT + PM_EXTRA_SEQUENCE;
  paimon_vector *shifted;
  PM_TRY(pm_vector_new(&shifted, PAIMON_LAYOUT_INT64, 0, batch->length, err));
  int64_t *numbers = shifted->values;
  for (; shifted->length < batch->length; shifted->length++) {
    numbers[shifted->length] =
        PM_VALUES(batch->children[at], int64_t)[shifted->length] + job->shift;
  }
  return pm_data_writer_write_renumbered(job->writer, batch, shifted, err);
}

typedef enum rewriting {
  EACH_FILE_ALONE,
  MERGED_RECORDS, /* Merges the files into one sorted run. */
  MERGED_ROWS,    /* Also drops the records that delete a key. */
} rewriting;

/* Rewrites the bucket's added files, and raises their sequence numbers by `shift`. */
static paimon_status rewrite(pm_attempt *a, pm_changed_bucket *b, int64_t shift, rewriting how,
                             paimon_error *err) {
  pm_entry *entries = PM_ITEMS(b->added, pm_entry);
  const size_t count = PM_ITEM_COUNT(b->added, pm_entry);
  pm_live_file *files = PM_NEW(&a->made.arena, pm_live_file, count);
  PM_ALLOCATED(files);
  for (size_t i = 0; i < count; i++) {
    /* Mark it as compacted, so that its records' own sequence numbers are read. Otherwise
     * `sequence.snapshot-ordering` would give them all the same number. */
    entries[i].file.source = PM_SOURCE_COMPACT;
    files[i] = (pm_live_file){.entry = &entries[i], .ordinal = (int64_t)i};
    PM_TRY(supersede(a, &entries[i], err));
  }
  pm_read read;
  PM_TRY(pm_read_records(&read, &a->made.arena, a->store, err));
  read.exact_kinds = how != MERGED_ROWS;
  const pm_data_target target = {a->store, b->partition, b->bucket,
                                 .total_buckets = entries[0].total_buckets};
  renumbering job = {.shift = shift};
  a->made.added.size = 0;
  PM_TRY(pm_data_writer_new(&job.writer, &a->made, &target, err));
  paimon_status status;
  for (size_t i = 0, step = how == EACH_FILE_ALONE ? 1 : count; i < count; i += step) {
    PM_STEP(pm_files_visit(&read, (pm_run){files + i, step}, write_shifted, &job, err));
    PM_STEP(pm_data_writer_finish(job.writer, err));
  }
  b->added.size = 0;
  status = pm_buffer_push(&b->added, a->made.added.data, a->made.added.size, err);

done:
  pm_data_writer_free(job.writer);
  return status;
}

static bool overlaps_added(const pm_attempt *a, const pm_changed_bucket *b,
                           const pm_data_file *file) {
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    const pm_data_file *added = &PM_ITEMS(b->added, pm_entry)[i].file;
    if (added != file && pm_keys_overlap(a->store->schema->key_row, added, file)) {
      return true;
    }
  }
  return false;
}

static bool added_files_overlap(const pm_attempt *a, const pm_changed_bucket *b) {
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    if (overlaps_added(a, b, &PM_ITEMS(b->added, pm_entry)[i].file)) {
      return true;
    }
  }
  return false;
}

/* Makes the new rows of a bucket newer than any that others committed while they were being
 * written. A primary-key file stores a sequence number in each record, so it must be rewritten. */
static paimon_status raise_sequence_numbers(pm_attempt *a, pm_changed_bucket *b,
                                            paimon_error *err) {
  const bool keyed = pm_store_has_key(a->store);
  pm_entry *entries = PM_ITEMS(b->added, pm_entry);
  int64_t first = INT64_MAX;
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    first = PM_MIN(first, entries[i].file.min_sequence);
  }
  int64_t last = -1;
  bool overlaps = false;
  for (size_t i = 0; i < PM_ITEM_COUNT(b->staying, pm_live_file); i++) {
    const pm_data_file *file = &PM_ITEMS(b->staying, pm_live_file)[i].entry->file;
    last = PM_MAX(last, file->max_sequence);
    overlaps = overlaps || (file->max_sequence >= first && (!keyed || overlaps_added(a, b, file)));
  }
  if (!overlaps) {
    return PAIMON_OK;
  }
  if (last > INT64_MAX / 2) {
    return pm_unsupported(err, "a bucket has run out of sequence numbers");
  }
  if (keyed) {
    return rewrite(a, b, last + 1 - first, EACH_FILE_ALONE, err);
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    entries[i].file.min_sequence += last + 1 - first;
    entries[i].file.max_sequence += last + 1 - first;
  }
  return PAIMON_OK;
}

/* Compaction replays the files of the postpone bucket (`bucket=-2`) in order of their creation
 * times, so make ours later than those of all committed files. */
static void order_postponed(pm_changed_bucket *b) {
  int64_t time = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(b->staying, pm_live_file); i++) {
    time = PM_MAX(time, PM_ITEMS(b->staying, pm_live_file)[i].entry->file.creation_time);
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    pm_data_file *file = &PM_ITEMS(b->added, pm_entry)[i].file;
    time = file->creation_time = PM_MAX(file->creation_time, PM_MIN(time, INT64_MAX - 1) + 1);
  }
}

/* Puts the files of an overwritten bucket in the top level, where they need no compaction, if they
 * form one sorted run without deletes. If level 0 is hidden from readers, they are first merged
 * into such a run. Otherwise the old rows would vanish before the new ones became visible. */
static paimon_status move_to_top_level(pm_attempt *a, pm_changed_bucket *b, paimon_error *err) {
  const pm_settings *settings = &a->store->settings;
  bool upgrades;
  bool is_run = !added_files_overlap(a, b);
  PM_TRY(pm_opt_flag(&upgrades, &a->store->options, PM_OPT_OVERWRITE_UPGRADE, err));
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    is_run &= PM_ITEMS(b->added, pm_entry)[i].file.delete_rows == 0;
  }
  if (!(upgrades && is_run) && !settings->deletion_vectors && !settings->first_row) {
    return PAIMON_OK;
  }
  if (!is_run) {
    PM_TRY(rewrite(a, b, 0, MERGED_ROWS, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    PM_ITEMS(b->added, pm_entry)[i].file.level = PM_MAX(settings->levels - 1, 0);
  }
  return PAIMON_OK;
}

static paimon_status place_new_rows(pm_attempt *a, pm_changed_bucket *b, paimon_error *err) {
  const pm_settings *settings = &a->store->settings;
  const bool keyed = pm_store_has_key(a->store);
  if (b->bucket == PM_BUCKET_POSTPONE) {
    order_postponed(b);
    return PAIMON_OK;
  }
  if (keyed && a->request->kind == PM_COMMIT_OVERWRITE) {
    PM_TRY(move_to_top_level(a, b, err));
  }
  if (keyed && settings->snapshot_ordering) {
    /* With `sequence.snapshot-ordering`, every record gets the snapshot id as its sequence number.
     * Two records of one key would then have no order, so merge them first. */
    if (added_files_overlap(a, b)) {
      PM_TRY(rewrite(a, b, 0, MERGED_RECORDS, err));
    }
    for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
      pm_data_file *file = &PM_ITEMS(b->added, pm_entry)[i].file;
      file->min_sequence = file->max_sequence = a->id;
    }
  } else if (keyed || (settings->buckets > 0 && a->request->changes->removed.size == 0)) {
    PM_TRY(raise_sequence_numbers(a, b, err));
  }
  return PAIMON_OK;
}

/* With row tracking, each row has a permanent id, and its sequence number is the id of the snapshot
 * that last changed it. Fills in both, where the data writer left the placeholders -1 and 0. */
static void track_rows(pm_attempt *a, pm_data_file *file) {
  if (file->min_sequence == 0 || file->max_sequence == 0) {
    file->max_sequence = a->id;
    file->min_sequence = file->min_sequence == 0 ? a->id : file->min_sequence;
  }
  if (file->source == PM_SOURCE_APPEND && file->first_row_id < 0 &&
      !pm_names_contain(&file->write_columns, "_ROW_ID")) {
    file->first_row_id = a->next_row_id;
    a->next_row_id += file->rows;
  }
}

paimon_status pm_attempt_add_files(pm_attempt *attempt, paimon_error *err) {
  for (size_t i = 0; i < pm_attempt_bucket_count(attempt); i++) {
    pm_changed_bucket *b = PM_ITEMS(attempt->buckets, pm_changed_bucket) + i;
    if (attempt->request->kind != PM_COMMIT_COMPACT && b->added.size > 0) {
      PM_TRY(place_new_rows(attempt, b, err));
    }
    for (size_t j = 0;
         attempt->store->settings.row_tracking && j < PM_ITEM_COUNT(b->added, pm_entry); j++) {
      track_rows(attempt, &PM_ITEMS(b->added, pm_entry)[j].file);
    }
    pm_buffer_append(&attempt->delta, b->added.data, b->added.size);
  }
  /* An overwrite publishes no changelog, so delete the changelog files that were written for it. */
  const pm_buffer *changelog = &attempt->request->changes->changelog;
  for (size_t i = 0;
       attempt->request->kind == PM_COMMIT_OVERWRITE && i < PM_ITEM_COUNT(*changelog, pm_entry);
       i++) {
    PM_TRY(supersede(attempt, PM_ITEMS(*changelog, pm_entry) + i, err));
  }
  return pm_buffer_check(&attempt->delta, err);
}
