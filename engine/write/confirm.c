/* A request to publish a snapshot can be under way for minutes. If others take its id meanwhile and
 * that snapshot expires, the request succeeds, but no later snapshot has its rows. */
#include <inttypes.h>

#include "engine/meta/confine.h"
#include "engine/write/attempt.h"

const char *pm_attempt_snapshot_path(pm_attempt *attempt, int64_t id) {
  return pm_arena_format(&attempt->made.arena, "%s/snapshot/snapshot-%" PRId64,
                         attempt->store->branch.path, id);
}

static bool is_gone(pm_attempt *a, int64_t id) {
  const pm_fs *fs = a->store->branch.fs;
  const char *path = pm_attempt_snapshot_path(a, id);
  pm_path_info info;
  paimon_error ignored;
  return path != NULL && fs->stat(&info, fs, path, &ignored) == PAIMON_OK &&
         info.kind == PM_PATH_ABSENT;
}

/* Whether `later` is seen to stand on the attempt. */
static bool builds_on(const pm_snapshot *later, const pm_attempt *a) {
  pm_manifest *base;
  paimon_error ignored;
  if (a->delta_manifest == NULL ||
      pm_manifest_load(&base, a->store, PM_MANIFEST_LIST, later->base, &ignored) != PAIMON_OK) {
    return false;
  }
  bool found = false;
  for (size_t i = 0; !found && i < base->count; i++) {
    found = strcmp(PM_ITEMS(base->lines, pm_manifest_meta)[i].file.name, a->delta_manifest) == 0;
  }
  pm_release(base);
  return found;
}

typedef enum verdict { UNKNOWN, BUILT_ON, STRAY } verdict;

/* The base of the next snapshot has the very files of the one that it followed. */
static verdict judge_by_next(const pm_snapshot *next, const pm_attempt *a) {
  const size_t count = PM_ITEM_COUNT(a->delta, pm_entry);
  const pm_entry *last = count == 0 ? NULL : PM_ITEMS(a->delta, pm_entry) + count - 1;
  if (last == NULL || last->deletes) {
    return builds_on(next, a) ? BUILT_ON : UNKNOWN;
  }
  pm_live live = {0};
  paimon_error ignored;
  verdict result = pm_live_add_lists(&live, a->store, &next->base, 1, NULL, &ignored) == PAIMON_OK
                       ? STRAY
                       : UNKNOWN;
  for (size_t i = 0; result == STRAY && i < pm_live_count(&live); i++) {
    const pm_data_file *file = &PM_ITEMS(live.files, pm_live_file)[i].entry->file;
    if (file->level == last->file.level && strcmp(file->name, last->file.name) == 0) {
      result = BUILT_ON;
    }
  }
  pm_live_release(&live);
  return result;
}

static verdict judge(const pm_attempt *a) {
  const pm_branch *branch = &a->store->branch;
  pm_snapshot *later;
  paimon_error ignored;
  if (pm_branch_latest_snapshot(&later, branch, &ignored) != PAIMON_OK || later == NULL) {
    return a->latest == NULL ? BUILT_ON : UNKNOWN; /* A first commit has had no sign of trouble. */
  }
  const bool overtaken = later->id > a->id;
  verdict result = later->id == a->id || builds_on(later, a) ? BUILT_ON : UNKNOWN;
  pm_release(later);
  if (result == UNKNOWN && overtaken) {
    const paimon_status status = pm_branch_snapshot(&later, branch, a->id + 1, &ignored);
    result = status == PAIMON_OK          ? judge_by_next(later, a)
             : status == PAIMON_NOT_FOUND ? STRAY
                                          : UNKNOWN;
    pm_release(later);
  }
  return result;
}

paimon_status pm_attempt_confirm(pm_attempt *a, paimon_error *err) {
  /* Snapshots expire oldest first, so while the base is there, the id was never used. */
  const verdict result = a->latest != NULL && !is_gone(a, a->id - 1) ? BUILT_ON : judge(a);
  if (result == BUILT_ON) {
    return PAIMON_OK;
  }
  const char *path = pm_attempt_snapshot_path(a, a->id);
  paimon_error ignored;
  /* Left there, it would pass for a commit. An earlier copy may have been one, and expired. */
  if (result == STRAY && path != NULL) {
    pm_confined_remove(&a->store->branch, path, &ignored);
  }
  return pm_fail(err, PAIMON_IO,
                 "snapshot %" PRId64
                 " may or may not have been published: others committed and expired snapshots "
                 "while it was on its way",
                 a->id);
}
