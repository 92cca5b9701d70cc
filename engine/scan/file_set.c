#include "engine/scan/file_set.h"

#include "engine/base/map.h"
#include "engine/meta/manifest/entry_names.h"

bool pm_file_set_admits(const pm_file_set *set, const pm_entry *entry) {
  if (entry->bucket == PM_BUCKET_POSTPONE) {
    return set->kind == PM_SET_POSTPONED || set->kind == PM_SET_DELTA;
  }
  return set->kind != PM_SET_POSTPONED && entry->file.level >= set->lowest_level;
}

static paimon_status add_state(pm_live *live, const pm_store *store, const pm_snapshot *snapshot,
                               const pm_live_filter *filter, paimon_error *err) {
  const size_t first = pm_live_count(live);
  PM_TRY(pm_live_add_snapshot(live, store, snapshot, filter, err));
  return pm_live_find_deletions(live, first, store, snapshot, err);
}

/* Whether `other`, the same file in another snapshot, may have deleted rows that `file` has not. */
static bool may_delete_more(const pm_live_file *other, const pm_live_file *file) {
  return other->deletion_file != NULL &&
         (file->deletion_file == NULL ||
          strcmp(other->deletion_file->name, file->deletion_file->name) != 0 ||
          other->deletion_range->offset != file->deletion_range->offset);
}

/* `live` has the files of two snapshots, those of the later from index `boundary` on. Keeps what
 * the snapshot that the set asks for has and the other lacks. */
static paimon_status subtract(pm_live *live, size_t boundary, const pm_file_set *set,
                              paimon_error *err) {
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  const size_t count = pm_live_count(live);
  const bool keeps_later = set->kind == PM_SET_NEW;
  const size_t own_start = keeps_later ? boundary : 0;
  const size_t own_end = keeps_later ? count : boundary;
  pm_map others = {0};
  pm_buffer name = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = keeps_later ? 0 : boundary; i < (keeps_later ? boundary : count); i++) {
    PM_STEP(pm_entry_name(&name, files[i].entry, err));
    PM_STEP(pm_map_put(&others, pm_buffer_slice(&name), i, err));
  }
  for (size_t i = own_start; i < own_end; i++) {
    PM_STEP(pm_entry_name(&name, files[i].entry, err));
    const size_t same = pm_map_get(&others, pm_buffer_slice(&name));
    if (same != PM_ABSENT && !set->merged && may_delete_more(&files[same], &files[i])) {
      files[i].only_file = files[same].deletion_file;
      files[i].only_range = files[same].deletion_range;
    } else if (same != PM_ABSENT) {
      files[i].entry = NULL;
    }
  }
  size_t kept = 0;
  for (size_t i = own_start; i < own_end; i++) {
    if (files[i].entry != NULL) {
      files[kept++] = files[i];
    }
  }
  live->files.size = kept * sizeof *files;

done:
  pm_buffer_release(&name);
  pm_map_release(&others);
  return status;
}

static paimon_status add_changelog(pm_live *live, const pm_file_set *set, const pm_store *store,
                                   const pm_live_filter *filter, paimon_error *err) {
  static const char packed[] = "compacted-changelog-";
  PM_TRY(pm_live_add_lists(live, store, &set->snapshot->changelog, 1, filter, err));
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const char *name = PM_ITEMS(live->files, pm_live_file)[i].entry->file.name;
    if (strncmp(name, packed, sizeof packed - 1) == 0) {
      return pm_unsupported(err, "the packed changelog '%s' is not supported (precommit-compact)",
                            name);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_file_set_list(pm_live *live, const pm_file_set *set, const pm_store *store,
                               const pm_live_filter *filter, paimon_error *err) {
  live->next_ordinal = 0;
  switch (set->kind) {
    case PM_SET_STATE:
    case PM_SET_POSTPONED:
      return add_state(live, store, set->snapshot, filter, err);
    case PM_SET_DELTA:
      return pm_live_add_lists(live, store, &set->snapshot->delta, 1, filter, err);
    case PM_SET_CHANGELOG:
      return add_changelog(live, set, store, filter, err);
    default:
      break;
  }
  PM_TRY(add_state(live, store, set->before, filter, err));
  const size_t boundary = pm_live_count(live);
  PM_TRY(add_state(live, store, set->snapshot, filter, err));
  return subtract(live, boundary, set, err);
}
