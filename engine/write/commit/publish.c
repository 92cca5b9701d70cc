/* Makes sure that a published snapshot is part of the table's history. Two things can prevent it:
 *
 * - The request to publish is held up. Others take its id meanwhile, that snapshot expires, and the
 *   request succeeds, but no later snapshot has its rows.
 * - Java checks that the id is free, we publish, and Java renames its own snapshot over ours. */
#include <inttypes.h>
#include <time.h>

#include "engine/meta/paths/confine.h"
#include "engine/write/commit/attempt.h"
#include "engine/write/commit/latest.h"

/* How long we wait for a Java writer that is about to rename its snapshot into place. */
enum { LONGEST_WAIT_MILLIS = 3000, PAUSE_MILLIS = 5 };

const char *pm_attempt_snapshot_path(pm_attempt *attempt, int64_t id) {
  return pm_arena_format(&attempt->made.arena, "%s/snapshot/snapshot-%" PRId64,
                         attempt->store->branch.path, id);
}

/* If the base is gone, the next id may be free only because it has expired too. */
paimon_status pm_attempt_check_still_latest(pm_attempt *a, paimon_error *err) {
  const pm_fs *fs = a->store->branch.fs;
  const char *next = pm_attempt_snapshot_path(a, a->id);
  const char *base = pm_attempt_snapshot_path(a, a->id - 1);
  pm_path_info next_info;
  pm_path_info base_info = {.kind = PM_PATH_FILE};
  PM_ALLOCATED(next);
  PM_ALLOCATED(base);
  PM_TRY(fs->stat(&next_info, fs, next, err));
  if (a->latest != NULL) {
    PM_TRY(fs->stat(&base_info, fs, base, err));
  } else {
    pm_ids ids;
    PM_TRY(pm_branch_ids(&ids, &a->made.arena, &a->store->branch, "snapshot", err));
    base_info.kind = ids.count == 0 ? PM_PATH_FILE : PM_PATH_ABSENT;
  }
  return next_info.kind == PM_PATH_ABSENT && base_info.kind != PM_PATH_ABSENT
             ? PAIMON_OK
             : pm_fail(err, PAIMON_EXISTS, "another commit came first");
}

static bool is_own(const pm_snapshot *snapshot, const pm_attempt *a) {
  const char *uuid = pm_json_string(snapshot->json, "uuid");
  return uuid != NULL && strcmp(uuid, a->uuid.text) == 0;
}

bool pm_attempt_find_outcome(bool *ours, const pm_attempt *a) {
  pm_snapshot *found;
  paimon_error ignored;
  if (pm_branch_snapshot(&found, &a->store->branch, a->id, &ignored) != PAIMON_OK) {
    return false;
  }
  *ours = is_own(found, a);
  pm_release(found);
  return true;
}

/* ---- Whether later snapshots stand on ours ---- */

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
  verdict result = later->id == a->id    ? (is_own(later, a) ? BUILT_ON : STRAY)
                   : builds_on(later, a) ? BUILT_ON
                                         : UNKNOWN;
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

static paimon_status confirm_id_was_new(pm_attempt *a, paimon_error *err) {
  /* Snapshots expire oldest first, so while the base is there, the id was never used. */
  const verdict result = a->latest != NULL && !is_gone(a, a->id - 1) ? BUILT_ON : judge(a);
  const bool local = !a->store->branch.fs->remote;
  bool ours = false;
  /* On a disk the request is made once and takes no time, so only a snapshot that is still there,
   * with none standing on it, is a sign of trouble. */
  if (result == BUILT_ON ||
      (local && (result == UNKNOWN || !pm_attempt_find_outcome(&ours, a) || !ours))) {
    return PAIMON_OK;
  }
  const char *path = pm_attempt_snapshot_path(a, a->id);
  paimon_error ignored;
  /* Left there, it would pass for a commit. */
  const bool removed = result == STRAY && path != NULL &&
                       pm_confined_remove(&a->store->branch, path, &ignored) == PAIMON_OK;
  /* A remote request may have arrived twice, and its first copy may have been a commit. */
  return local && removed ? pm_fail(err, PAIMON_EXISTS, "another commit came first")
                          : pm_fail(err, PAIMON_IO,
                                    "snapshot %" PRId64
                                    " may or may not have been published: others committed and "
                                    "expired snapshots while it was on its way",
                                    a->id);
}

/* ---- Whether Java has replaced ours ---- */

/* Java writes a snapshot to ".snapshot-N.UUID.tmp" before it makes its last check that the id is
 * free. So if that check came before our snapshot, the file is there now or has been renamed. */
static void wait_for_java(pm_attempt *a) {
  const pm_branch *branch = &a->store->branch;
  const pm_fs *fs = branch->fs;
  pm_arena *arena = &a->made.arena;
  const char *folder = pm_arena_format(arena, "%s/snapshot", branch->path);
  const char *prefix = pm_arena_format(arena, ".snapshot-%" PRId64 ".", a->id);
  const int64_t deadline = pm_now_millis() + LONGEST_WAIT_MILLIS;
  pm_listing listing;
  paimon_error ignored;
  if (folder == NULL || prefix == NULL ||
      fs->list(&listing, fs, arena, folder, &ignored) != PAIMON_OK) {
    return;
  }
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    const bool is_draft = strncmp(name, prefix, strlen(prefix)) == 0 &&
                          strlen(name) == strlen(prefix) + strlen(a->uuid.text) + strlen(".tmp");
    const char *path = is_draft ? pm_arena_format(arena, "%s/%s", folder, name) : NULL;
    pm_path_info info;
    while (path != NULL && pm_now_millis() < deadline &&
           fs->stat(&info, fs, path, &ignored) == PAIMON_OK && info.kind != PM_PATH_ABSENT) {
      nanosleep(&(struct timespec){.tv_nsec = PAUSE_MILLIS * 1000000L}, NULL);
    }
  }
}

static paimon_status report_replacement(const pm_attempt *a, const pm_snapshot *other,
                                        paimon_error *err) {
  const verdict result = judge(a);
  /* A third writer may have built on ours in time. The commit that is lost is then the other. */
  if (result == BUILT_ON) {
    return PAIMON_OK;
  }
  const paimon_status status = result == STRAY ? PAIMON_CONFLICT : PAIMON_IO;
  return pm_fail(err, status,
                 "snapshot %" PRId64
                 " was replaced by one of user '%.200s', who committed at the "
                 "same moment, so this commit %s in the table",
                 a->id, other->commit_user, result == STRAY ? "is not" : "may or may not be");
}

paimon_status pm_attempt_confirm(pm_attempt *a, bool contended, paimon_error *err) {
  if (contended || !pm_snapshot_is_in_burst(a->latest)) {
    wait_for_java(a);
  }
  pm_snapshot *found;
  paimon_error ignored;
  const bool replaced =
      pm_branch_snapshot(&found, &a->store->branch, a->id, &ignored) == PAIMON_OK &&
      !is_own(found, a);
  const paimon_status status =
      replaced ? report_replacement(a, found, err) : confirm_id_was_new(a, err);
  pm_release(found);
  return status;
}
