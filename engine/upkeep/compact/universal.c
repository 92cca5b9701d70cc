#include "engine/upkeep/compact/universal.h"

static int newest_first(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  int order = PM_ORDER(a->entry->file.level, b->entry->file.level);
  order = order != 0 ? order : PM_ORDER(b->entry->file.max_sequence, a->entry->file.max_sequence);
  return order != 0 ? order : PM_ORDER(b->ordinal, a->ordinal);
}

paimon_status pm_levels_of(pm_levels *out, pm_arena *arena, const pm_store *store, pm_run files,
                           paimon_error *err) {
  pm_sorted_run *runs = PM_NEW(arena, pm_sorted_run, files.count);
  PM_ALLOCATED(runs);
  PM_TRY(pm_run_sort(&files, arena, newest_first, err));
  const pm_live_file *sorted = files.files;
  if (sorted->entry->file.level < 0) {
    return pm_corrupt(err, "'%s' has a negative level", sorted->entry->file.name);
  }
  size_t count = 0;
  for (size_t i = 0; i < files.count; i++) {
    const pm_data_file *file = &sorted[i].entry->file;
    if (i == 0 || file->level == 0 || file->level != runs[count - 1].level) {
      runs[count++] = (pm_sorted_run){{sorted + i, 0}, file->level, 0};
    }
    runs[count - 1].files.count++;
    runs[count - 1].size += (double)file->size;
  }
  if (store->settings.levels < 2) {
    return pm_invalid(err, "option 'num-levels' must be at least 2");
  }
  *out = (pm_levels){runs, count, PM_MAX(store->settings.levels - 1, runs[count - 1].level)};
  return PAIMON_OK;
}

double pm_size_of_newest(const pm_levels *levels, size_t count) {
  double size = 0;
  for (size_t i = 0; i < count; i++) {
    size += levels->runs[i].size;
  }
  return size;
}

static bool top_is_stale(const pm_levels *levels, int64_t made_before) {
  const pm_sorted_run *oldest = &levels->runs[levels->count - 1];
  bool stale = made_before >= 0;
  for (size_t i = 0; oldest->level == levels->top && i < oldest->files.count; i++) {
    stale &= oldest->files.files[i].entry->file.creation_time < made_before;
  }
  return stale;
}

static bool full_is_due(const pm_levels *levels, const pm_compact_policy *policy) {
  const pm_sorted_run *oldest = &levels->runs[levels->count - 1];
  const double newer = pm_size_of_newest(levels, levels->count - 1);
  const double increment = oldest->level == levels->top ? newer : newer + oldest->size;
  if (levels->count == 1) {
    return false;
  }
  return top_is_stale(levels, policy->full_if_made_before) ||
         newer + oldest->size < (double)policy->full_below_size ||
         (policy->full_above_increment >= 0 && increment > (double)policy->full_above_increment) ||
         ((int64_t)levels->count >= policy->run_trigger &&
          newer * 100 > (double)policy->amplification_percent * oldest->size);
}

/* Starts with the newest `count` runs, and adds the next older run for as long as it is not much
 * larger than all the chosen ones together. Returns how many are then chosen. */
static size_t extend(const pm_levels *levels, const pm_compact_policy *policy, size_t count) {
  const double growth = 1 + (double)policy->size_ratio_percent / 100;
  double size = pm_size_of_newest(levels, count);
  for (; count < levels->count && levels->runs[count].size <= size * growth; count++) {
    size += levels->runs[count].size;
  }
  return count;
}

static size_t runs_up_to(const pm_levels *levels, int32_t level) {
  size_t count = 0;
  while (count < levels->count && levels->runs[count].level <= level) {
    count++;
  }
  return count;
}

/* Chooses the level for a merge of the newest `count` runs: one less than that of the next run. If
 * that would be level 0, the merge also takes all runs up to the first above level 0, and goes into
 * its level. */
static pm_pick place(const pm_levels *levels, size_t count) {
  if (count < levels->count && levels->runs[count].level > 1) {
    return (pm_pick){count, levels->runs[count].level - 1};
  }
  count = PM_MAX(count, runs_up_to(levels, 0)) + 1;
  return count < levels->count ? (pm_pick){count, levels->runs[count - 1].level}
                               : (pm_pick){levels->count, levels->top};
}

pm_pick pm_level_zero_pick(const pm_levels *levels) {
  return place(levels, runs_up_to(levels, 0));
}

pm_pick pm_partial_pick(const pm_levels *levels, pm_compact_policy policy) {
  policy.lifts_level_zero = true;
  const pm_pick pick = pm_universal_pick(levels, &policy);
  const int32_t below = levels->top - 1;
  return pick.level == levels->top && below > 0 ? (pm_pick){runs_up_to(levels, below), below}
                                                : pick;
}

pm_pick pm_universal_pick(const pm_levels *levels, const pm_compact_policy *policy) {
  if (full_is_due(levels, policy)) {
    return (pm_pick){levels->count, levels->top};
  }
  const int64_t excess = (int64_t)levels->count - policy->run_trigger;
  size_t count = excess >= 0 ? extend(levels, policy, 1) : 0;
  if (count == 1 && excess > 0) {
    count = extend(levels, policy, (size_t)excess + 1);
  }
  if (count > 1) {
    return place(levels, count);
  }
  if (policy->lifts_level_zero && levels->runs[0].level == 0) {
    return place(levels, extend(levels, policy, runs_up_to(levels, 1)));
  }
  return (pm_pick){0, 0};
}
