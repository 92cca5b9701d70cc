#include "engine/scan/file_set.h"

bool pm_file_set_admits(const pm_file_set *set, const pm_entry *entry) {
  if (entry->bucket == PM_BUCKET_POSTPONE) {
    return set->kind == PM_SET_POSTPONED || set->kind == PM_SET_DELTA;
  }
  return set->kind != PM_SET_POSTPONED && entry->file.level >= set->lowest_level;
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
      return pm_live_add_state(live, store, set->snapshot, filter, err);
    case PM_SET_DELTA:
      return pm_live_add_lists(live, store, &set->snapshot->delta, 1, filter, err);
    case PM_SET_CHANGELOG:
      return add_changelog(live, set, store, filter, err);
    default:
      break;
  }
  PM_TRY(pm_live_add_state(live, store, set->before, filter, err));
  size_t boundary = pm_live_count(live);
  PM_TRY(pm_live_add_state(live, store, set->snapshot, filter, err));
  PM_TRY(pm_live_drop_common(live, &boundary, !set->merged, err));
  const size_t earlier_bytes = boundary * sizeof(pm_live_file);
  if (set->kind == PM_SET_GONE) {
    live->files.size = earlier_bytes;
  } else if (earlier_bytes > 0) {
    live->files.size -= earlier_bytes;
    memmove(live->files.data, live->files.data + earlier_bytes, live->files.size);
  }
  return PAIMON_OK;
}
