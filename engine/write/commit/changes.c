#include "engine/write/commit/changes.h"

#include "engine/meta/paths/paths.h"
#include "paimonlite/sys/os.h"

/* Copies into an arena, and remembers running out of memory. NULL stays NULL. */
typedef struct copier {
  pm_arena *arena;
  bool failed;
} copier;

static void *copy_memory(copier *c, const void *data, size_t size) {
  void *copy = data == NULL ? NULL : pm_arena_copy(c->arena, data, size);
  c->failed |= data != NULL && copy == NULL;
  return copy;
}

static void copy_slice(copier *c, pm_slice *slice) {
  slice->data = copy_memory(c, slice->data, slice->size);
}

static void copy_text(copier *c, const char **text) {
  *text = copy_memory(c, *text, *text == NULL ? 0 : strlen(*text));
}

static void copy_names(copier *c, pm_names *names) {
  names->items = copy_memory(c, names->items, names->count * sizeof *names->items);
  for (size_t i = 0; names->items != NULL && i < names->count; i++) {
    copy_text(c, &names->items[i]);
  }
}

static void copy_stats(copier *c, pm_stats *stats) {
  copy_slice(c, &stats->min);
  copy_slice(c, &stats->max);
  stats->null_counts =
      copy_memory(c, stats->null_counts, stats->null_count_count * sizeof *stats->null_counts);
}

static paimon_status copy_entry(pm_entry *out, pm_arena *arena, const pm_entry *entry,
                                paimon_error *err) {
  copier c = {arena, false};
  pm_data_file *file = &out->file;
  *out = *entry;
  copy_slice(&c, &out->partition);
  copy_text(&c, &file->name);
  copy_slice(&c, &file->min_key);
  copy_slice(&c, &file->max_key);
  copy_stats(&c, &file->key_stats);
  copy_stats(&c, &file->value_stats);
  copy_names(&c, &file->extra_files);
  copy_slice(&c, &file->embedded_index);
  copy_names(&c, &file->stats_columns);
  copy_text(&c, &file->external_path);
  copy_names(&c, &file->write_columns);
  file->column_sequences = copy_memory(
      &c, file->column_sequences, file->column_sequence_count * sizeof *file->column_sequences);
  return c.failed ? pm_no_memory(err) : PAIMON_OK;
}

static paimon_status add_entry(pm_changes *changes, pm_buffer *list, const pm_entry *entry,
                               paimon_error *err) {
  pm_entry copy;
  PM_TRY(copy_entry(&copy, &changes->arena, entry, err));
  copy.deletes = false;
  return pm_buffer_push(list, &copy, sizeof copy, err);
}

paimon_status pm_changes_add(pm_changes *changes, const pm_entry *entry, paimon_error *err) {
  return add_entry(changes, &changes->added, entry, err);
}

paimon_status pm_changes_add_changelog(pm_changes *changes, const pm_entry *entry,
                                       paimon_error *err) {
  return add_entry(changes, &changes->changelog, entry, err);
}

paimon_status pm_changes_touch(pm_changes *changes, const pm_touched *touched, paimon_error *err) {
  pm_touched copy = *touched;
  pm_buffer *list = touched->deletions == NULL ? &changes->removed : &changes->masked;
  PM_TRY(copy_entry(&copy.entry, &changes->arena, &touched->entry, err));
  if (touched->seen_index != NULL) {
    PM_ALLOCATED(copy.seen_index = pm_arena_text(&changes->arena, touched->seen_index));
  }
  PM_TRY(pm_hold(&changes->held, pm_retain(touched->deletions), err));
  return pm_buffer_push(list, &copy, sizeof copy, err);
}

paimon_status pm_changes_mask(pm_changes *changes, const pm_live_file *file,
                              const pm_deletions *deletions, paimon_error *err) {
  pm_touched touched = {.entry = *file->entry, .deletions = deletions};
  if (file->deletion_file != NULL) {
    touched.seen_deleted = file->deletion_range->cardinality;
    touched.seen_index = file->deletion_file->name;
  }
  return pm_changes_touch(changes, &touched, err);
}

paimon_status pm_changes_remove(pm_changes *changes, const pm_live_file *file, paimon_error *err) {
  return pm_changes_mask(changes, file, NULL, err);
}

paimon_status pm_changes_add_hashes(pm_changes *changes, pm_key_hashes hashes, paimon_error *err) {
  copier c = {&changes->arena, false};
  copy_slice(&c, &hashes.partition);
  hashes.items = copy_memory(&c, hashes.items, hashes.count * sizeof *hashes.items);
  if (c.failed) {
    return pm_no_memory(err);
  }
  return pm_buffer_push(&changes->hashes, &hashes, sizeof hashes, err);
}

paimon_status pm_changes_track(pm_changes *changes, const char *path, paimon_error *err) {
  const char *copy = pm_arena_text(&changes->arena, path);
  PM_ALLOCATED(copy);
  changes->fork_depth = paimon_os_fork_depth();
  return pm_buffer_push(&changes->created, &copy, sizeof copy, err);
}

paimon_status pm_changes_track_entry(pm_changes *changes, const pm_store *store,
                                     const pm_entry *entry, paimon_error *err) {
  pm_buffer path = {0};
  const pm_names *extra = &entry->file.extra_files;
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i <= extra->count; i++) {
    path.size = 0;
    PM_STEP(pm_path_of_data(&path, store, entry, i == 0 ? NULL : extra->items[i - 1], err));
    const char *text = pm_buffer_string(&path);
    PM_STEP(text == NULL ? pm_no_memory(err) : pm_changes_track(changes, text, err));
  }

done:
  pm_buffer_release(&path);
  return status;
}

paimon_status pm_changes_include(pm_changes *changes, const pm_changes *from, bool with_files,
                                 paimon_error *err) {
  for (size_t i = 0; with_files && i < PM_ITEM_COUNT(from->created, const char *); i++) {
    PM_TRY(pm_changes_track(changes, PM_ITEMS(from->created, const char *)[i], err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(from->added, pm_entry); i++) {
    PM_TRY(pm_changes_add(changes, PM_ITEMS(from->added, pm_entry) + i, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(from->changelog, pm_entry); i++) {
    PM_TRY(pm_changes_add_changelog(changes, PM_ITEMS(from->changelog, pm_entry) + i, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(from->removed, pm_touched); i++) {
    PM_TRY(pm_changes_touch(changes, PM_ITEMS(from->removed, pm_touched) + i, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(from->masked, pm_touched); i++) {
    PM_TRY(pm_changes_touch(changes, PM_ITEMS(from->masked, pm_touched) + i, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(from->hashes, pm_key_hashes); i++) {
    PM_TRY(pm_changes_add_hashes(changes, PM_ITEMS(from->hashes, pm_key_hashes)[i], err));
  }
  return PAIMON_OK;
}

void pm_changes_discard(pm_changes *changes, const pm_store *store) {
  const pm_fs *fs = store->branch.fs;
  const bool ours = changes->fork_depth == paimon_os_fork_depth();
  for (size_t i = 0; ours && i < PM_ITEM_COUNT(changes->created, const char *); i++) {
    paimon_error ignored; /* A file that is left behind harms no reader. */
    fs->remove(fs, PM_ITEMS(changes->created, const char *)[i], &ignored);
  }
  changes->created.size = 0;
}

void pm_changes_release(pm_changes *changes) {
  pm_buffer_release(&changes->added);
  pm_buffer_release(&changes->changelog);
  pm_buffer_release(&changes->removed);
  pm_buffer_release(&changes->masked);
  pm_buffer_release(&changes->hashes);
  pm_buffer_release(&changes->created);
  pm_held_release(&changes->held);
  pm_arena_release(&changes->arena);
}
